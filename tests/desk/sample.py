"""What the desk's tests share."""

import json

import sqlalchemy as sa

from claimsift.desk.installation import Installation, install
from claimsift.desk.performance import performances
from claimsift.desk.queue import case_page
from claimsift.scoring.model_file.storage import read_model_files
from claimsift.store_schema import metadata, people

MONEY = {"amount": "amount", "review_cost": 200, "capacity": "15%"}
LINKED = {"id": "claim_id", "outcome_date": "closed", "link": "auto", "text": "description"}


def records(frame):
    """The rows as a program would post them."""
    dates = frame.select_dtypes("datetime")
    written = frame.assign(**{name: dates[name].dt.strftime("%Y-%m-%d") for name in dates})
    return json.loads(written.to_json(orient="records"))


def install_model(store, path, rules=None):
    """Install the model at a path with just these rules."""
    wanted = Installation(read_model_files(path), path.name, rules, removes_rules=rules is None)
    return install(store, wanted, "manager")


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
