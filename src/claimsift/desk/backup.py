"""A copy of a store as it stood at one moment, made while the desk runs."""

import os
from pathlib import Path

import sqlalchemy as sa

from claimsift.desk import log
from claimsift.desk.bulk import analyse, insert_rows
from claimsift.desk.store import Store, open_store, store_address
from claimsift.desk.tables import events, failed_sign_ins, metadata, people, settings
from claimsift.errors import InputError
from claimsift.files import check_outputs, replacing
from claimsift.io.sources import input_files

_ROWS_AT_ONCE = 5_000


def _copy_tables(store: Store, copy: Store) -> None:
    with store.reading() as source, copy.writing() as target:
        if any(target.scalar(sa.select(sa.exists().select_from(t))) for t in (events, people)):
            raise InputError(f"The store {copy} is not empty.", "copy into a new database.")
        target.execute(settings.delete())
        for table in metadata.sorted_tables:
            query = table.select().execution_options(yield_per=_ROWS_AT_ONCE)
            with source.execute(query) as rows:
                insert_rows(target, table, table.c.keys(), rows)
        if target.dialect.name == "postgresql":
            for counter in (events.c.number, people.c.id, failed_sign_ins.c.id):
                sequence = sa.func.pg_get_serial_sequence(counter.table.name, counter.name)
                target.execute(sa.select(sa.func.setval(sequence, sa.func.max(counter))))
        analyse(target)


def _copy_to_file(store: Store, path: Path) -> None:
    # Whoever reads a backup reads every claim.
    path.touch()
    path.chmod(0o600)
    if store.address.file:
        with store.connected() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(path.absolute()),))
    else:
        with open_store(path, create=True) as copy:
            _copy_tables(store, copy)


def back_up(store: Store, destination: str | os.PathLike[str], actor: str) -> None:
    """Copy the store to a new SQLite file, or into an empty PostgreSQL database.

    The copy is itself a store, so the same function restores it.
    """
    address = store_address(destination)
    if file := address.file:
        check_outputs([file], input_files(store.address))
        # It may be a store in use, or the only good backup.
        if any(map(os.path.lexists, input_files(address))):
            raise InputError(
                f"{file} is there already.", "give a new name, such as one with the date."
            )
        with replacing(file) as partial:
            _copy_to_file(store, partial)
    else:
        with open_store(destination, create=True) as copy:
            _copy_tables(store, copy)
    with store.writing() as connection:
        log.append(connection, store.now(), actor, "backed-up", {"to": str(address)})
