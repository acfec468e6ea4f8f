"""What the desk's tests share."""

import json
from datetime import UTC, datetime

import sqlalchemy as sa

import claimsift
from claimsift.desk.books import book_to_install
from claimsift.desk.installation import Installation, install
from claimsift.desk.performance import performances
from claimsift.desk.queue import case_page
from claimsift.desk.storage.store import open_store
from claimsift.scoring.model_file.storage import read_model_files
from claimsift.store_schema import metadata, people

MONEY = {"amount": "amount", "review_cost": 200, "capacity": "15%"}
LINKED = {"id": "claim_id", "outcome_date": "closed", "link": "auto", "text": "description"}
# Enough for a model whose inputs are beside the point.
FEW_COLUMNS = ["claim_id", "claim_date", "amount", "fault", "police_report", "fraud"]


def saved_model(claims, folder, **settings):
    """Train a logistic model, save it in a folder without a report, and return its path."""
    folder.mkdir(exist_ok=True)
    path = folder / "model.claimsift"
    claimsift.train(claims, "fraud", **{"model": "logistic", "jobs": 1} | settings).save(path)
    return path


def records(frame):
    """The rows as a program would post them."""
    dates = frame.select_dtypes("datetime")
    written = frame.assign(**{name: dates[name].dt.strftime("%Y-%m-%d") for name in dates})
    return json.loads(written.to_json(orient="records"))


def open_at_monday(location):
    """Open or make a store, whose clock stands on a Monday after all claims and outcomes."""
    return open_store(location, create=True, now=lambda: datetime(2026, 6, 1, 9, tzinfo=UTC))


def install_model(store, path, rules=None):
    """Install the model at a path with just these rules."""
    wanted = Installation(read_model_files(path), path.name, rules, removes_rules=rules is None)
    return install(store, wanted, "manager")


def add_book(store, name, path):
    """Add a book with the model at a path, and return the store for that book."""
    install_model(book := book_to_install(store, name), path)
    return book


def open_cases(store):
    return case_page(store, limit=10_000).items


def performance(store):
    """What the Team page shows of the current model."""
    return performances(store, 1).items[0].result


def everything(store):
    """Every row of every table."""
    with store.reading() as connection:
        return {
            name: connection.execute(sa.select(table).order_by(*table.primary_key)).all()
            for name, table in metadata.tables.items()
        }


def add_person(store, name, role="investigator", disabled=False):
    with store.writing() as connection:
        row = {"name": name, "role": role, "disabled": disabled, "created_at": store.now()}
        connection.execute(people.insert(), row)
