"""Let one run of the cycle work on a store at a time, and record when the last one ran.

The cycle is the scheduled command that loads exports, monitors and retrains. Its lock ends with its
process, so a run that is killed leaves nothing to clean up.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa

from claimsift.desk.errors import StoreUnavailable
from claimsift.desk.storage.store import Store, write_setting
from claimsift.reading.databases.store_claims import read_setting

# The key of the PostgreSQL advisory lock, which differs from that of the store's writers.
_CYCLE_LOCK = int.from_bytes(b"cs-cycle")


@dataclass(frozen=True)
class LastRun:
    """When the latest run started, and how many steps failed, which is None until it ends."""

    started: datetime
    failures: int | None


@contextmanager
def _file_lock(store_file: Path) -> Iterator[bool]:
    """Try to lock an empty database beside a SQLite store, which works on every system."""
    path = f"{store_file.resolve()}-cycle"
    try:
        connection = sqlite3.connect(path, timeout=0, isolation_level=None)
    except sqlite3.Error as error:
        raise StoreUnavailable(f"{path} could not be opened.", "check its folder.") from error
    with closing(connection):
        try:
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                message = f"{path} could not be locked: {error}."
                raise StoreUnavailable(message, "delete it while no cycle runs.") from error
            is_ours = False
        else:
            is_ours = True
        yield is_ours


@contextmanager
def cycle_lock(store: Store) -> Iterator[bool]:
    """Yield whether this run got the lock. It does not wait for another run, or block a writer."""
    if store.address.file:
        with _file_lock(store.address.file) as is_ours:
            yield is_ours
        return
    # The lock belongs to a transaction, because a pooler may give a session to another client.
    with store.connected() as connection:
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        yield bool(connection.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(_CYCLE_LOCK))))


def record_run(store: Store, run: LastRun) -> None:
    """Store that a run has started or ended."""
    with store.writing() as connection:
        value = {"started": run.started.isoformat(), "failures": run.failures}
        write_setting(connection, "cycle", value)


def last_run(store: Store) -> LastRun | None:
    """Return the latest run, or None if there has been none."""
    with store.reading() as connection:
        stored = read_setting(connection, "cycle")
    return (
        LastRun(datetime.fromisoformat(stored["started"]), stored["failures"]) if stored else None
    )
