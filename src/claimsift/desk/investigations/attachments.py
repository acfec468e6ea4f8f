"""Attach files to an investigation, read them back, and delete them.

The store keeps a file's bytes as they came, and the log has its name, size and SHA-256. A file is
known by the number of the event that attached it.
"""

import hashlib
import re
import unicodedata

import sqlalchemy as sa

from claimsift.desk.claim_ids import number_of
from claimsift.desk.errors import Conflict, NotFound
from claimsift.desk.investigations.editing import InvestigationEdit, editing
from claimsift.desk.investigations.legal_holds import UnderLegalHold, refuse_if_held
from claimsift.desk.investigations.state import Attachment, InvestigationState
from claimsift.desk.loading.staging import erasing
from claimsift.desk.storage.store import Store
from claimsift.desk.typed_text import validate_note
from claimsift.errors import InputError
from claimsift.store_schema.investigation_tables import investigation_files

MAX_FILE_MEGABYTES = 20
MAX_FILE_BYTES = MAX_FILE_MEGABYTES * 2**20
FILE_TOO_LARGE = (
    f"The file is larger than {MAX_FILE_MEGABYTES} MB, which is the limit.",
    "split or compress it, or say in a note where it is kept.",
)
_LONGEST_FILE_NAME = 200


def _file_name(given: str) -> str:
    """Return a file's name without folders, and without characters that could disguise it."""
    last_part = re.split(r"[/\\]", given)[-1]
    # The categories that begin with C are control characters, direction marks and the like.
    name = "".join(letter for letter in last_part if unicodedata.category(letter)[0] != "C").strip()
    if not name.strip(".") or len(name) > _LONGEST_FILE_NAME:
        message = f"A file needs a name of 1 to {_LONGEST_FILE_NAME} characters."
        raise InputError(message, "rename it.", "name")
    return name


def attach(
    store: Store,
    number: int,
    actor: str,
    name: str,
    content: bytes,
    claim_id: str | None = None,
    note: str = "",
) -> None:
    """Attach a file to an open investigation. If it is on one claim, it is erased with that."""
    name, note = _file_name(name), validate_note(note)
    if not content:
        raise InputError(f"{name} is empty.", "check the file.")
    if len(content) > MAX_FILE_BYTES:
        raise InputError(*FILE_TOO_LARGE)
    sha256 = hashlib.sha256(content).hexdigest()
    with editing(store, number, actor) as edit:
        edit.require_open()
        claim = number_of(edit.connection, claim_id) if claim_id else None
        if claim is not None and claim not in edit.state.claims:
            raise InputError(f"The investigation lacks claim {claim_id}.", "add it first.", "claim")
        for file in edit.state.files.values():
            if (file.sha256, file.claim) == (sha256, claim):
                raise Conflict(f"That file is attached already, as {file.name}.", "see the files.")
        details = {"file": name, "bytes": len(content), "sha256": sha256, "note": note}
        event = edit.record("file-attached", claim, **details)
        edit.connection.execute(investigation_files.insert(), {"event": event, "content": content})


def stored_content(connection: sa.Connection, file_number: int) -> bytes | None:
    """Return the bytes that the store has under a file's number, without checking them."""
    is_wanted = investigation_files.c.event == file_number
    return connection.scalar(sa.select(investigation_files.c.content).where(is_wanted))


def checked_content(connection: sa.Connection, file: Attachment) -> bytes:
    """Return a file's bytes, or refuse if they are not those that were attached."""
    content = stored_content(connection, file.number)
    if content is None or hashlib.sha256(content).hexdigest() != file.sha256:
        message = f"The stored copy of {file.name} no longer has its checksum."
        raise Conflict(message, "a manager can delete it, and attach it again from a backup.")
    return content


def _attachment(state: InvestigationState, file_number: int) -> Attachment:
    """Return one of an investigation's files, or raise `NotFound`."""
    if file_number not in state.files:
        message = f"Investigation {state.number} has no such file."
        raise NotFound(message, "it may have been deleted. See the timeline.")
    return state.files[file_number]


def download(store: Store, number: int, file_number: int, actor: str) -> tuple[Attachment, bytes]:
    """Return a file with its bytes, and log who took it."""
    with editing(store, number, actor) as edit:
        file = _attachment(edit.state, file_number)
        content = checked_content(edit.connection, file)
        edit.record("file-downloaded", file.claim, file=file.name)
        return file, content


def discard(edit: InvestigationEdit, file: Attachment, note: str = "") -> None:
    """Delete a file's bytes and log that. The caller must have allowed deletions with `erasing`."""
    if edit.state.legal_hold:
        raise UnderLegalHold(edit.state, f"deleting {file.name}")
    if file.claim is not None:
        refuse_if_held(edit.connection, [file.claim], f"deleting {file.name}, which is on")
    is_file = investigation_files.c.event == file.number
    edit.connection.execute(investigation_files.delete().where(is_file))
    edit.record("file-deleted", file.claim, file_number=file.number, file=file.name, note=note)


def delete(store: Store, number: int, file_number: int, actor: str, note: str) -> None:
    """Delete a file for good, which only a manager may do. Its name and checksum stay logged."""
    with editing(store, number, actor) as edit:
        edit.require_manager("deletes a file")
        file = _attachment(edit.state, file_number)
        if not (note := validate_note(note)):
            raise InputError("Deleting a file needs a reason.", "give it in the note.", "note")
        with erasing(edit.connection):
            discard(edit, file, note)
