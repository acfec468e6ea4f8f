"""Locks that let only one process at a time do a job for a store, such as sending webhooks.

A lock belongs to a database connection and has no expiry, so it is free as soon as its holder dies.
It is apart from the writers' lock, so a slow job delays nobody's work.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Literal

import sqlalchemy as sa

from claimsift.desk.errors import StoreUnavailable
from claimsift.desk.storage.store import Store

# The jobs are sending webhooks, running the cycle, and checking claims' files.
JobName = Literal["sender", "cycle", "photos"]
# A function that raises an error if the lock has been lost.
LockCheck = Callable[[], object]

_ADVISORY_KEYS = {"sender": b"webhooks", "cycle": b"cs-cycle", "photos": b"cs-photo"}


@contextmanager
def _file_lock(store_file: Path, job: JobName) -> Iterator[LockCheck | None]:
    """Lock an empty SQLite database beside the store's file, which works on every system."""
    path = f"{store_file.resolve()}-{job}"
    try:
        connection = sqlite3.connect(path, timeout=0, isolation_level=None)
    except sqlite3.Error as error:
        raise StoreUnavailable(f"{path} could not be opened.", "check its folder.") from error
    with closing(connection):
        check: LockCheck | None = partial(connection.execute, "SELECT 1")
        try:
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                message = f"{path} could not be locked: {error}."
                raise StoreUnavailable(message, "delete it while nothing uses it.") from error
            check = None
        yield check


@contextmanager
def _advisory_lock(store: Store, job: JobName) -> Iterator[LockCheck | None]:
    """Take PostgreSQL's lock for one transaction, which also works behind a connection pooler."""
    key = int.from_bytes(_ADVISORY_KEYS[job])
    with store.idle_transaction() as connection:
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        is_taken = connection.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(key)))
        yield partial(connection.exec_driver_sql, "SELECT 1") if is_taken else None


@contextmanager
def job_lock(store: Store, job: JobName) -> Iterator[LockCheck | None]:
    """Take a job's lock without waiting, and yield a check of it, or None if another has it."""
    file = store.address.file
    with _file_lock(file, job) if file else _advisory_lock(store, job) as check:
        yield check
