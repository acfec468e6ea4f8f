"""Read the numbers of investigations and files, which the pages and the JSON routes both get."""

from claimsift.errors import InputError
from claimsift.web.desk.forms import parse_whole_number


def parse_number(text: str, label: str = "number") -> int:
    """Return the number of an investigation or a file from a URL, and refuse a blank."""
    if (number := parse_whole_number(text, label)) is None:
        raise InputError(f"The address has no {label}.", "start from the investigations.", label)
    return number
