"""Text that names a setting, which each front end words in its own way.

    hint = "choose one with " + setting("sheet") + "."

reads `--sheet` on the command line and `sheet` in Python. Join a phrase with `+`: an f-string
keeps only its command-line words.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

# A row of stacked files is numbered as in its own file, plus this times the file's place.
FILE_STEP = 10**10


def row_name(row: int) -> str:
    """A row's number as a message gives it: "17", or "17 of file 2" where files are stacked."""
    file, number = divmod(int(row), FILE_STEP)
    return f"{number} of file {file}" if file else str(number)


def abbreviate_list(texts: Sequence[str], most: int, separator: str = ", ") -> str:
    """The first of a list, and how many more it has: "a, b and 3 more"."""
    more = len(texts) - most
    return separator.join(texts[:most]) + f" and {more:,} more" * (more > 0)


def format_count(count: float, noun: str) -> str:
    """Such as "1 claim" or "1,200 claims"."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


@dataclass(frozen=True)
class Setting:
    """`name` is spelt as a keyword argument is, such as "date_format"."""

    name: str
    value: str | None = None


FrontEnd = Callable[[Setting], str]


def as_flag(setting: Setting) -> str:
    flag, value = "--" + setting.name.replace("_", "-"), setting.value
    if value is None:
        return flag
    shown = value if re.fullmatch(r"-?\w[\w.%-]*", value) else f'"{value}"'
    return f"{flag}{'=' if value.startswith('-') else ' '}{shown}"


def as_keyword(setting: Setting) -> str:
    return f"`{setting.name}`" if setting.value is None else f'{setting.name}="{setting.value}"'


class Phrase(str):
    """A string that remembers which of its parts are settings."""

    parts: tuple[str | Setting, ...]
    front_end: FrontEnd

    def __add__(self, other: str) -> str:
        return _phrase((*self.parts, *_parts(other)), self.front_end)

    def __radd__(self, other: str) -> str:
        return _phrase((other, *self.parts), self.front_end)


def _parts(text: str) -> tuple[str | Setting, ...]:
    return text.parts if isinstance(text, Phrase) else (text,)


def _phrase(parts: tuple[str | Setting, ...], front_end: FrontEnd) -> Phrase:
    phrase = Phrase("".join(part if isinstance(part, str) else front_end(part) for part in parts))
    phrase.parts, phrase.front_end = parts, front_end
    return phrase


def setting(name: str, value: object = None) -> str:
    """A mention of a setting, with the value to give it if there is one."""
    return _phrase((Setting(name, None if value is None else str(value)),), as_flag)


def joined(separator: str, texts: list[str]) -> str:
    """Like `separator.join(texts)`, but keeps the settings of phrases."""
    parts = (part for text in texts for part in (separator, *_parts(text)))
    return _phrase(tuple(parts)[1:], as_flag)


def worded(text: str, front_end: FrontEnd) -> str:
    """The text in a front end's words. Plain text is the same for all."""
    return _phrase(text.parts, front_end) if isinstance(text, Phrase) else text
