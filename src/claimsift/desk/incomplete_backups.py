"""Write a backup file in a folder of its own, until it is complete.

SQLite writes only to a file that has a name, and keeps its journal beside it. A backup that is
killed therefore leaves files behind. They stay together in a folder whose name says what it is,
and the next backup into the same place removes that folder.
"""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from claimsift.errors import InputError
from claimsift.files import cleaning_up

FOLDER_PREFIX = "claimsift-incomplete-backup-"
_COPY_NAME = "copy.incomplete"


def name_is_taken(path: Path) -> InputError:
    """Return the error for a backup whose file exists already."""
    return InputError(f"{path} is there already.", "give a new name, such as one with the date.")


def refuse_incomplete_backup(path: Path) -> None:
    """Refuse to open the remains of a killed backup as a store."""
    if path.name == _COPY_NAME:
        raise InputError(
            f"{path} is part of a backup that did not finish.",
            "use an earlier backup, or make a new one.",
        )


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Mark a folder as in use, or raise `sqlite3.Error` if it already is.

    SQLite's file lock works on every system, and ends with the process that holds it.
    """
    with closing(sqlite3.connect(folder / "lock", timeout=0, isolation_level=None)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        yield


def _remove_abandoned_folders(parent: Path) -> None:
    """Delete the folders that killed backups have left in `parent`."""
    for folder in parent.glob(f"{FOLDER_PREFIX}*"):
        if folder.is_symlink():
            continue
        # The lock is refused if a backup is still running there, or if the folder is not ours.
        with suppress(sqlite3.Error):
            with _locked(folder):
                pass
            shutil.rmtree(folder, ignore_errors=True)


def _publish(copy: Path, path: Path) -> None:
    """Give the complete copy its final name, without replacing a file that has appeared since."""
    with copy.open("rb+") as written:
        os.fsync(written.fileno())
    try:
        path.hardlink_to(copy)
    except OSError:
        if os.path.lexists(path):
            raise name_is_taken(path) from None
        # Some file systems have no hard links.
        copy.rename(path)
    # This puts the new name on disk. Windows cannot open a folder, and does not need to.
    with suppress(OSError):
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def new_backup_file(path: Path) -> Iterator[Path]:
    """Yield an empty, private file, which becomes `path` if the block ends without an error."""
    try:
        with cleaning_up() as cleanup:
            path.parent.mkdir(parents=True, exist_ok=True)
            _remove_abandoned_folders(path.parent)
            folder = Path(tempfile.mkdtemp(prefix=FOLDER_PREFIX, dir=path.parent))
            cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
            cleanup.enter_context(_locked(folder))
            copy = folder / _COPY_NAME
            # Whoever can read a backup can read every claim.
            copy.touch(0o600)
            yield copy
            _publish(copy, path)
    except (OSError, sqlite3.Error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(
            f"{path} could not be written: {reason}.",
            "check its name, the folder's permissions and the free space.",
        ) from error
