"""Read what the pages and the JSON routes of investigations both get: numbers and uploads."""

from collections.abc import Iterator
from contextlib import contextmanager

from claimsift.desk.investigations.attachments import FILE_TOO_LARGE
from claimsift.errors import InputError
from claimsift.web.desk.forms import parse_whole_number
from claimsift.web.refusals import TooLarge


def parse_number(text: str, label: str = "number") -> int:
    """Return the number of an investigation or a file from a URL, and refuse a blank."""
    if (number := parse_whole_number(text, label)) is None:
        raise InputError(f"The address has no {label}.", "start from the investigations.", label)
    return number


@contextmanager
def stating_the_file_limit() -> Iterator[None]:
    """Word the refusal of a body that is too large as the limit on an attached file."""
    try:
        yield
    except TooLarge:
        raise TooLarge(*FILE_TOO_LARGE) from None
