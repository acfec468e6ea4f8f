"""Check text that people and programs send, which a database may not be able to hold."""

import re

from claimsift.errors import InputError

LONGEST_NOTE = 10_000
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def is_storable(text: str) -> bool:
    """Return whether a text has no NUL, which PostgreSQL refuses, and no lone surrogate."""
    return _UNSTORABLE.search(text) is None


def validate_note(note: str | None) -> str:
    """Return a note with plain line ends and no outer spaces, or refuse it. None gives ""."""
    note = (note or "").replace("\r\n", "\n").strip()
    if len(note) > LONGEST_NOTE:
        message = f"The note has {len(note):,} characters, and the limit is {LONGEST_NOTE:,}."
        raise InputError(message, "split it into several notes.")
    if not is_storable(note):
        raise InputError("The note holds a NUL or half of a character.", "take that out.")
    return note
