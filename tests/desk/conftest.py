import itertools
import shutil
from functools import cache
from pathlib import Path

import pytest

from claimsift.demo.exports import as_exported, closing_dates
from claimsift.demo.rings import with_rings
from claimsift.demo.synthetic import make_claims
from claimsift.desk.intake import load_claims

from .sample import LINKED, MONEY, install_model, open_at_monday, saved_model

_databases = itertools.count()


@pytest.fixture(scope="session")
def book():
    """Two years as exported at their end, and the third with all that will be known of it."""
    history, later = with_rings(make_claims(3_000, seed=3, fraud_rate=0.1), 3, share=0.08).split()
    closed = closing_dates(later.claims, (later.claims["fraud"] == "Yes").to_numpy(), 3, 40)
    return as_exported(history.claims, 3, median_days=40), later.claims.assign(closed=closed)


@pytest.fixture(scope="session")
def linked_model(book, tmp_path_factory):
    return saved_model(book[0], tmp_path_factory.mktemp("linked"), **MONEY, **LINKED)


@pytest.fixture(scope="session")
def plain_model(book, tmp_path_factory):
    """It has no links and no outcome dates, and ranks by probability."""
    claims = book[0].dropna(subset="closed").drop(columns="closed")
    return saved_model(claims, tmp_path_factory.mktemp("plain"), id="claim_id", capacity="10%")


@pytest.fixture(scope="session")
def new_claims(book):
    return book[1].drop(columns=["fraud", "closed"]).reset_index(drop=True)


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def location(request, tmp_path):
    """Where a new store can go, in each kind of database."""
    if request.param == "sqlite":
        return str(tmp_path / "desk.db")
    return request.getfixturevalue("postgres").new_database(f"desk{next(_databases)}")


def _fill(store, model, rules, claims):
    install_model(store, model, rules)
    if len(claims):
        load_claims(store, claims, "manager")


@pytest.fixture(scope="session")
def store_to_copy(new_claims, tmp_path_factory):
    """Gives a SQLite store with a model and the first new claims, and builds each only once."""

    @cache
    def build(model, loaded):
        path = tmp_path_factory.mktemp("store") / "desk.db"
        with open_at_monday(path) as store:
            _fill(store, model, None, new_claims[:loaded])
        return path

    return build


@pytest.fixture
def new_desk(store_to_copy, new_claims):
    """Opens a store with a model, and with the first `loaded` of the new claims."""
    opened = []

    def make(location, model, rules=None, loaded=0):
        is_copy = rules is None and "://" not in str(location) and not Path(location).exists()
        if is_copy:
            shutil.copy(store_to_copy(model, loaded), location)
        opened.append(store := open_at_monday(location))
        if not is_copy:
            _fill(store, model, rules, new_claims[:loaded])
        return store

    yield make
    for store in opened:
        store.close()


@pytest.fixture
def desk(new_desk, location, plain_model):
    return new_desk(location, plain_model)


@pytest.fixture
def linked_desk(new_desk, location, linked_model):
    return new_desk(location, linked_model)


@pytest.fixture
def sqlite_desk(new_desk, tmp_path, plain_model):
    """For what happens before the database is reached."""
    return new_desk(tmp_path / "desk.db", plain_model)
