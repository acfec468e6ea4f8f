"""The store, and databases as sources of claims, behind a real PgBouncer in transaction mode."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from claimsift.desk.backup import back_up
from claimsift.desk.erasing.erasure import compact
from claimsift.desk.errors import StoreUnavailable
from claimsift.desk.intake import post_claims
from claimsift.desk.storage.store import open_store, write_setting
from claimsift.reading.databases.store_claims import read_setting
from claimsift.reading.sources.reader import read_table

from ..postgres_server import pgbouncer_program, pooling
from .sample import add_person, everything, records

psycopg = pytest.importorskip("psycopg")

SESSIONS = 3
database_numbers = itertools.count()


@pytest.fixture(scope="module")
def pgbouncer(postgres):
    if (program := pgbouncer_program()) is None:
        pytest.skip("PgBouncer is not installed")
    with pooling(program, postgres) as pooler:
        yield pooler


@contextmanager
def server_sessions(url):
    """Hold several transactions open at once, each in a different session of the server."""
    with ExitStack() as stack:
        clients = [stack.enter_context(psycopg.connect(url)) for _ in range(SESSIONS)]
        for client in clients:
            client.execute("SELECT 1")
        yield clients


def session_state(url):
    """List the settings and prepared statements that clients have left in the pool's sessions."""
    query = """
        SELECT name FROM pg_settings WHERE source = 'session'
            -- PgBouncer sets these for each client.
            AND name NOT IN ('application_name', 'client_encoding')
            -- PostgreSQL resets these as each transaction begins.
            AND NOT starts_with(name, 'transaction_')
        UNION ALL SELECT statement FROM pg_prepared_statements
    """
    with server_sessions(url) as clients:
        return [row for client in clients for row in client.execute(query)]


@pytest.fixture
def new_pooled_database(pgbouncer):
    def create():
        url = pgbouncer.new_database(f"pooled{next(database_numbers)}")
        with server_sessions(url):
            return url

    return create


def test_a_desk_works_and_leaves_nothing_in_the_pool(
    new_pooled_database, new_desk, linked_model, new_claims, tmp_path
):
    url = new_pooled_database()
    desk = new_desk(url, linked_model)
    claims = records(new_claims[:60])
    post_claims(desk, claims[:50], "feed")
    # By default, psycopg prepares a statement once it has run five times.
    for claim in claims[50:]:
        post_claims(desk, [claim], "feed")
    assert compact(desk)
    assert len(read_table(url)) == len(read_table(f"{url}#claims")) == 60

    before = everything(desk)
    restored_url = new_pooled_database()
    back_up(desk, tmp_path / "backup.db", "manager")
    with open_store(tmp_path / "backup.db") as backup:
        back_up(backup, restored_url, "manager")
    with open_store(restored_url) as restored:
        assert everything(restored) == before
        add_person(restored, "investigator")
    assert session_state(url) == session_state(restored_url) == []


def test_every_transaction_has_the_stores_settings(new_pooled_database):
    query = "SELECT current_setting('lock_timeout'), current_setting('jit'), pg_backend_pid()"
    with open_store(new_pooled_database(), create=True) as store:
        for transaction in (store.reading, store.writing):
            seen = set()
            for _ in range(2 * SESSIONS):
                with transaction() as connection:
                    seen.add(tuple(connection.exec_driver_sql(query).one()))
            assert len(seen) > 1, "the transactions must run in different sessions"
            assert {(timeout, jit) for timeout, jit, _ in seen} == {("20s", "off")}


def test_servers_still_write_one_at_a_time(new_pooled_database):
    url = new_pooled_database()

    def count_to_ten(_):
        with open_store(url, create=True) as store:
            for _ in range(10):
                with store.writing() as connection:
                    count = read_setting(connection, "count") or 0
                    write_setting(connection, "count", count + 1)

    with ThreadPoolExecutor(3) as servers:
        list(servers.map(count_to_ten, range(3)))
    with open_store(url) as store, store.reading() as connection:
        assert read_setting(connection, "count") == 30


def test_a_write_gives_up_waiting_for_another_server(new_pooled_database, monkeypatch):
    monkeypatch.setattr("claimsift.desk.storage.store._WAIT_SECONDS", 0.2)
    url = new_pooled_database()
    with open_store(url, create=True) as first, open_store(url) as second:
        with first.writing(), pytest.raises(StoreUnavailable, match="lock timeout"):
            add_person(second, "investigator")
        add_person(second, "investigator")


def test_without_a_pooler_vacuum_gives_up_waiting_too(postgres):
    url = postgres.new_database(f"direct{next(database_numbers)}")
    with open_store(url, create=True) as store, store.connected() as connection:
        assert connection.exec_driver_sql("SHOW lock_timeout").scalar() == "20s"
