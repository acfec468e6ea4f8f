"""The one error that users meet."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from claimsift.wording import FILE_STEP, as_keyword, worded

# A database's URL may have been given in the place of any file or setting.
_PASSWORD = re.compile(
    r"(?i)(\b[a-z][\w+]{1,40}:[/\\]+[^\s:/\\]*:)\S*(?=@)|(\b(?:password|pwd)=)[^\s&;]+"
)


class InputError(ValueError):
    """Input that claimsift cannot use, with a hint on what to do about it.

    `column` and `row` locate the fault where one cell or column is to blame. Settings are named
    as keyword arguments; other front ends reword them with `wording.worded`.
    """

    def __init__(
        self, message: str, hint: str = "", column: str | None = None, row: int | None = None
    ) -> None:
        message, hint = (mask_passwords(worded(text, as_keyword)) for text in (message, hint))
        row = row and row % FILE_STEP
        super().__init__(message, hint, column, row)
        self.message = message
        self.hint = hint
        self.column = column
        self.row = row

    def __str__(self) -> str:
        return f"{self.message}\nHint: {self.hint}" if self.hint else self.message


def mask_passwords(text: str) -> str:
    """The text without the password of any URL in it."""
    return _PASSWORD.sub(r"\1\2***", text) if _PASSWORD.search(text) else text


def nearest_hint(wrong: str, known: Iterable[str]) -> str:
    """A hint that names the known word nearest to `wrong`, or else lists the known ones."""
    spellings = {word.casefold(): word for word in known}
    if near := get_close_matches(wrong.casefold(), spellings, n=1):
        return f'did you mean "{spellings[near[0]]}"?'
    listed = ", ".join(list(spellings.values())[:40])
    return f"choose from {listed}{', …' if len(spellings) > 40 else '.'}"
