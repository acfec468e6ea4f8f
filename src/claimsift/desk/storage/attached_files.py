"""Name, store and read back the files that are attached to claims and to investigations.

The store keeps a file's bytes as they came, and the log has its name, size and SHA-256. A file is
known by the number of the event that attached it.
"""

import hashlib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

import sqlalchemy as sa

from claimsift.desk.errors import Conflict
from claimsift.desk.storage.bulk import change_among
from claimsift.errors import InputError
from claimsift.store_schema.attachment_tables import attached_files

# The start of the name of a difference in a file's bytes, which no repair can derive.
FILE_CHECKSUM = "checksum of"
_LONGEST_FILE_NAME = 200


@dataclass(frozen=True)
class Attachment:
    """An attached file. `number` is that of its event, and `claim` is the claim that it is on."""

    number: int
    name: str
    size: int
    sha256: str
    claim: int | None
    note: str
    attached_by: str
    attached_at: datetime

    @classmethod
    def from_event(cls, event: sa.Row, details: Mapping[str, Any]) -> Self:
        """Return the file that a row of the log attached, given that row's parsed details."""
        return cls(
            number=event.number,
            name=details["file"],
            size=details["bytes"],
            sha256=details["sha256"],
            claim=event.claim,
            note=details.get("note", ""),
            attached_by=event.actor,
            attached_at=event.at,
        )


def _file_name(given: str) -> str:
    """Return a file's name without folders, and without characters that could disguise it."""
    last_part = re.split(r"[/\\]", given)[-1]
    # The categories that begin with C are control characters, direction marks and the like.
    name = "".join(letter for letter in last_part if unicodedata.category(letter)[0] != "C").strip()
    if not name.strip(".") or len(name) > _LONGEST_FILE_NAME:
        message = f"A file needs a name of 1 to {_LONGEST_FILE_NAME} characters."
        raise InputError(message, "rename it.", "name")
    return name


def file_details(given_name: str, content: bytes) -> dict[str, Any]:
    """Return a new file's safe name, size and checksum for the log, or refuse an empty file."""
    name = _file_name(given_name)
    if not content:
        raise InputError(f"{name} is empty.", "check the file.")
    return {"file": name, "bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}


def store_content(connection: sa.Connection, file_number: int, content: bytes) -> None:
    """Store a file's bytes under the number of the event that has just attached it."""
    connection.execute(attached_files.insert(), {"event": file_number, "content": content})


def stored_content(connection: sa.Connection, file_number: int) -> bytes | None:
    """Return the bytes that the store has under a file's number, without checking them."""
    is_wanted = attached_files.c.event == file_number
    return connection.scalar(sa.select(attached_files.c.content).where(is_wanted))


def stored_checksum(connection: sa.Connection, file_number: int) -> str:
    """Return the SHA-256 of the bytes that the store has under a file's number, or "absent"."""
    content = stored_content(connection, file_number)
    return "absent" if content is None else hashlib.sha256(content).hexdigest()


def checked_content(connection: sa.Connection, file: Attachment) -> bytes:
    """Return a file's bytes, or refuse if they are not those that were attached."""
    content = stored_content(connection, file.number)
    if content is None or hashlib.sha256(content).hexdigest() != file.sha256:
        message = f"The stored copy of {file.name} no longer has its checksum."
        raise Conflict(message, "a manager can delete it, and attach it again from a backup.")
    return content


def delete_contents(connection: sa.Connection, file_numbers: Sequence[int]) -> None:
    """Delete the bytes of these files. The caller must have allowed deletions with `erasing`."""
    change_among(connection, attached_files.delete(), attached_files.c.event, file_numbers)
