"""The lock that lets only one of a desk's servers send webhooks at a time.

It belongs to a database connection and has no expiry, so it is free as soon as its holder dies. It
is apart from the writers' lock, so a slow receiver delays nobody's work.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from claimsift.desk.storage.store import Store

_ADVISORY_LOCK = int.from_bytes(b"webhooks")

# A function that raises an error if the lock has been lost.
LockCheck = Callable[[], object]


@contextmanager
def _file_lock(store_file: Path) -> Iterator[LockCheck | None]:
    """Lock an empty SQLite database beside the store's file."""
    path = f"{store_file.resolve()}-sender"
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as connection:
        check: LockCheck | None = partial(connection.execute, "SELECT 1")
        try:
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            check = None
        yield check


@contextmanager
def _advisory_lock(store: Store) -> Iterator[LockCheck | None]:
    """Take PostgreSQL's lock for one transaction, which also works behind a connection pooler."""
    with store.idle_transaction() as connection:
        is_taken = connection.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(_ADVISORY_LOCK)))
        yield partial(connection.exec_driver_sql, "SELECT 1") if is_taken else None


@contextmanager
def sender_lock(store: Store) -> Iterator[LockCheck | None]:
    """Take the lock without waiting, and yield a check of it, or None if another server has it."""
    file = store.address.file
    with _file_lock(file) if file else _advisory_lock(store) as check:
        yield check
