"""A backup that is killed, that runs beside other work, or that meets a table with a sequence."""

import shutil
import signal
import subprocess
import sys

import pytest
import sqlalchemy as sa

from claimsift.desk import backup
from claimsift.desk.backup import back_up
from claimsift.desk.incomplete_backups import FOLDER_PREFIX, new_backup_file
from claimsift.desk.intake import post_claims
from claimsift.desk.storage.store import open_store
from claimsift.errors import InputError

from .sample import add_person, everything, records

# Runs a backup, and sends itself a signal once part of the copy has been written.
INTERRUPTED_BACKUP = """
import os, pathlib, sys
import sqlalchemy as sa
from claimsift.desk import backup
from claimsift.desk.storage import store

source, destination, signal_number = sys.argv[1:]
# With a small cache, SQLite writes to the file long before it commits.
store._SQLITE_SETTINGS += ("cache_size = 2",)

def interrupt_if_written():
    copies = pathlib.Path(destination).parent.rglob("*.incomplete")
    if any(copy.stat().st_size > 100_000 for copy in copies):
        os.kill(os.getpid(), int(signal_number))

def insert_and_interrupt(connection, table, *rows, insert=backup.insert_rows):
    insert(connection, table, *rows)
    if table.name == "versions":
        os.kill(os.getpid(), int(signal_number))

@sa.event.listens_for(sa.Engine, "before_cursor_execute")
def watch_vacuum(connection, cursor, statement, *_):
    if statement.startswith("VACUUM INTO"):
        cursor.connection.set_progress_handler(interrupt_if_written, 100)

backup.insert_rows = insert_and_interrupt
backup.back_up(store.open_store(source), destination, "manager")
"""


def interrupt_backup(source, destination, signal_number):
    arguments = [source, str(destination), str(int(signal_number))]
    process = subprocess.run([sys.executable, "-c", INTERRUPTED_BACKUP, *arguments], timeout=120)
    assert process.returncode == -signal_number


@pytest.fixture
def filled_desk(desk, new_claims):
    post_claims(desk, records(new_claims[:300]), "feed")
    return desk


@pytest.mark.slow
def test_a_killed_backup_is_plain_to_see_and_the_next_one_removes_it(
    filled_desk, location, tmp_path
):
    backups = tmp_path / "backups"
    interrupt_backup(location, backups / "monday.db", signal.SIGKILL)

    (remains,) = backups.iterdir()
    assert remains.name.startswith(FOLDER_PREFIX)
    assert list(backups.rglob(".*")) == []
    (copy,) = remains.glob("*.incomplete")
    assert copy.stat().st_size > 0, "the signal must come while the copy is being written"
    with pytest.raises(InputError, match="did not finish"):
        open_store(copy, create=True)
    with pytest.raises(InputError, match="not a desk's store"):
        open_store(shutil.copy(copy, tmp_path / "renamed.db"))

    expected = everything(filled_desk)
    back_up(filled_desk, backups / "tuesday.db", "manager")
    assert [path.name for path in backups.iterdir()] == ["tuesday.db"]
    with open_store(backups / "tuesday.db") as restored:
        assert everything(restored) == expected


def test_a_killed_backup_into_postgresql_leaves_no_store(sqlite_desk, postgres):
    url = postgres.new_database("killed_backup")
    interrupt_backup(str(sqlite_desk.address.file), url, signal.SIGKILL)
    with pytest.raises(InputError, match="There is no store"):
        open_store(url)
    back_up(sqlite_desk, url, "manager")
    open_store(url).close()


@pytest.mark.slow
def test_a_terminated_backup_leaves_nothing(filled_desk, location, tmp_path):
    interrupt_backup(location, tmp_path / "backups" / "monday.db", signal.SIGTERM)
    assert list((tmp_path / "backups").iterdir()) == []


def test_a_running_backup_is_not_taken_for_an_abandoned_one(sqlite_desk, tmp_path):
    with new_backup_file(tmp_path / "first.db") as running:
        running.write_text("first")
        back_up(sqlite_desk, tmp_path / "second.db", "manager")
    assert (tmp_path / "first.db").read_text() == "first"


def test_a_file_that_appears_during_a_backup_is_not_replaced(tmp_path):
    path = tmp_path / "backup.db"
    with pytest.raises(InputError, match="is there already"), new_backup_file(path):
        path.write_text("another backup")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "another backup"


def test_a_backup_needs_no_hard_links(sqlite_desk, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError("Operation not permitted")

    monkeypatch.setattr("pathlib.Path.hardlink_to", refuse)
    expected = everything(sqlite_desk)
    back_up(sqlite_desk, tmp_path / "backup.db", "manager")
    with open_store(tmp_path / "backup.db") as restored:
        assert everything(restored) == expected


def test_a_backup_copies_while_another_server_holds_the_write_lock(
    desk, location, tmp_path, monkeypatch
):
    # Only the entry in the log, which follows the copy, has to wait for the lock.
    monkeypatch.setattr(backup, "_log_backup", lambda *_: None)
    add_person(desk, "investigator")
    expected = everything(desk)
    with open_store(location) as other_server, other_server.writing() as connection:
        connection.exec_driver_sql("UPDATE people SET role = 'manager'")
        back_up(desk, tmp_path / "backup.db", "manager")
    with open_store(tmp_path / "backup.db") as restored:
        assert everything(restored) == expected


def test_the_sequence_of_any_declared_table_is_advanced(postgres):
    metadata = sa.MetaData()
    table = sa.Table("Later Table", metadata, sa.Column("id", sa.Integer, primary_key=True))
    url = postgres.new_database("sequences")
    with open_store(url, create=True) as store, store.writing() as connection:
        metadata.create_all(connection)
        connection.execute(table.insert().values(id=41))
        backup._advance_sequences(connection, metadata)
        assert connection.scalar(table.insert().returning(table.c.id)) == 42
