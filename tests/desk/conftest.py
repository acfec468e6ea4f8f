import itertools
from datetime import UTC, datetime

import pytest

import claimsift
from claimsift.demo.exports import as_exported, closing_dates
from claimsift.demo.rings import with_rings
from claimsift.demo.synthetic import make_claims
from claimsift.desk.storage.store import open_store

from .sample import LINKED, MONEY, install_model

_databases = itertools.count()


@pytest.fixture(scope="session")
def book():
    """Two years as exported at their end, and the third with all that will be known of it."""
    history, later = with_rings(make_claims(3_000, seed=3, fraud_rate=0.1), 3, share=0.08).split()
    closed = closing_dates(later.claims, (later.claims["fraud"] == "Yes").to_numpy(), 3, 40)
    return as_exported(history.claims, 3, median_days=40), later.claims.assign(closed=closed)


def _trained(claims, folder, **settings):
    claimsift.train(claims, "fraud", out=folder, model="logistic", jobs=1, **MONEY, **settings)
    return folder / "model.claimsift"


@pytest.fixture(scope="session")
def linked_model(book, tmp_path_factory):
    return _trained(book[0], tmp_path_factory.mktemp("linked"), **LINKED)


@pytest.fixture(scope="session")
def plain_model(book, tmp_path_factory):
    """It has no links and no outcome dates, and ranks by probability."""
    claims = book[0].dropna(subset="closed").drop(columns="closed")
    folder = tmp_path_factory.mktemp("plain")
    claimsift.train(claims, "fraud", out=folder, model="logistic", id="claim_id", capacity="10%")
    return folder / "model.claimsift"


@pytest.fixture(scope="session")
def new_claims(book):
    return book[1].drop(columns=["fraud", "closed"]).reset_index(drop=True)


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def location(request, tmp_path):
    """Where a new store can go, in each kind of database."""
    if request.param == "sqlite":
        return str(tmp_path / "desk.db")
    return request.getfixturevalue("postgres").new_database(f"desk{next(_databases)}")


@pytest.fixture
def new_desk():
    """Opens a store with a model. Its clock stands on a Monday after all claims and outcomes."""
    opened = []

    def make(location, model, rules=None):
        store = open_store(location, create=True, now=lambda: datetime(2026, 6, 1, 9, tzinfo=UTC))
        opened.append(store)
        install_model(store, model, rules)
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
