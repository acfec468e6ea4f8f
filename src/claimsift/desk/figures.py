"""Compute a manager's figures: the queue, each person's load, and the model's performance."""

import json
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from claimsift.desk.calendar import monday_of, start_of_day, time_zone_of
from claimsift.desk.ledger.facts import FACT_ACTIONS
from claimsift.desk.linking.index import read_rows
from claimsift.desk.linking.neighbourhood import history_around
from claimsift.desk.models import DeskModel, model_in_use
from claimsift.desk.planning.audit import in_week
from claimsift.desk.planning.queue_update import stored_capacity
from claimsift.desk.storage.store import Store
from claimsift.desk.values import PersonLoad, Workload
from claimsift.files import json_text
from claimsift.monitoring.monitor import monitor_claims
from claimsift.monitoring.settings import MonitorOptions
from claimsift.reading.databases.store_claims import StoredClaims
from claimsift.scoring.history import with_own_history
from claimsift.store_schema import (
    IS_DRAWN,
    cases,
    claims,
    claims_with_cases,
    events,
    link_rows,
    people,
)

# The least age in days of each band of open cases.
_AGES = {"Under 2 days": 0, "2 to 7 days": 2, "1 to 4 weeks": 7, "Over 4 weeks": 28}
# The verdict is on this many of the latest claims at most, so that it takes seconds.
MAX_MONITORED = 100_000
# These actions change neither scores nor outcomes, so the cached performance outlasts them.
_CASE_WORK = {"taken", "released", "handed-over", "follow-up", "noted", "upheld"}
_CHANGING_FIGURES = ["capacity", *(action for action in FACT_ACTIONS if action not in _CASE_WORK)]
_count = sa.func.count


def _person_loads(connection: sa.Connection, now: datetime, zone: ZoneInfo) -> list[PersonLoad]:
    """Count the open, due and newly closed cases of each investigator and each other owner."""
    monday = start_of_day(monday_of(now.date()), zone)
    owners = sa.select(cases.c.owner, _count()).where(cases.c.owner.is_not(None))
    owners, is_open = owners.group_by(cases.c.owner), cases.c.status == "open"
    owned, due, closed = (
        {row[0]: row[1] for row in connection.execute(owners.where(condition))}
        for condition in (
            is_open,
            is_open & (cases.c.follow_up <= now.date()),
            (cases.c.status == "closed") & (cases.c.closed_at >= monday),
        )
    )
    team = sa.select(people.c.name).where(~people.c.disabled, people.c.role == "investigator")
    names = sorted({*owned, *closed, *connection.scalars(team)})
    return [
        PersonLoad(name, *(counts.get(name, 0) for counts in (owned, due, closed)))
        for name in names
    ]


def workload(store: Store) -> Workload:
    """Return the size and age of the queue, this week's cases, and what closed cases have found."""
    zone = time_zone_of(store)
    now = store.now().astimezone(zone)
    monday = monday_of(now.date())
    older = [
        _count().filter(cases.c.opened_at <= now - timedelta(days))
        for days in [*_AGES.values()][1:]
    ]
    waiting = sa.select(
        _count().filter(cases.c.owner.is_(None)),
        _count().filter(cases.c.follow_up <= now.date()),
        sa.func.min(cases.c.opened_at),
        *(_count(), *older),
    ).where(cases.c.status == "open")
    results = sa.select(
        _count(), _count().filter(claims.c.outcome == "fraud"), sa.func.sum(claims.c.saved)
    ).join_from(cases, claims, cases.c.claim == claims.c.number)
    placed = sa.select(_count().filter(claims.c.refer), _count()).select_from(claims_with_cases)
    placed = placed.where(cases.c.week == monday)
    audits = (
        sa.select(_count()).select_from(claims).where(IS_DRAWN, in_week(monday), claims.c.audit)
    )
    with store.reading() as connection:
        unowned, due, oldest, *at_least_as_old = connection.execute(waiting).one()
        closed, frauds, saved = connection.execute(results.where(cases.c.status == "closed")).one()
        referred, places = connection.execute(placed).one()
        audited = connection.execute(audits).scalar_one()
        loads, capacity = _person_loads(connection, now, zone), stored_capacity(connection)
    bands = zip(_AGES, at_least_as_old, [*at_least_as_old[1:], 0], strict=True)
    return Workload(
        open=at_least_as_old[0],
        unowned=unowned,
        due=due,
        oldest=oldest,
        ages={name: count - beyond for name, count, beyond in bands},
        people=loads,
        capacity=capacity,
        week=monday,
        referred_this_week=referred,
        linked_this_week=places - referred,
        audited_this_week=audited,
        closed=closed,
        frauds=frauds,
        saved=saved or 0.0,
    )


def _monitor_report(connection: sa.Connection, desk: DeskModel) -> dict[str, Any] | None:
    """Run `monitor` on the latest claims that the current model scored live, if there are any."""
    live = sa.select(claims.c.number).where(claims.c.number > desk.since, claims.c.day.is_not(None))
    numbers = connection.scalars(live.order_by(claims.c.number.desc()).limit(MAX_MONITORED)).all()
    if not numbers:
        return None
    chosen = (claims.c.number >= numbers[-1]) & claims.c.day.is_not(None)
    table, model = StoredClaims(connection, desk.layout, chosen).table(), desk.model
    if linking := model.linking:
        monitored = read_rows(connection, linking, link_rows.c.number, numbers)[1]
        model = with_own_history(model, history_around(connection, linking, monitored, numbers))
    return json.loads(json_text(monitor_claims(model, table, MonitorOptions())))


def performance(store: Store) -> dict[str, Any] | None:
    """Return the JSON that `monitor` gives for the claims that came in under the current model.

    It is None before there are any. The result is cached until an event could change it.
    """
    latest = sa.select(events.c.number).where(events.c.action.in_(_CHANGING_FIGURES))
    with store.reading() as connection:
        desk = model_in_use(store, connection)
        state = desk.sha256, connection.scalar(latest.order_by(events.c.number.desc()).limit(1))
        return store.remembered("performance", state, lambda: _monitor_report(connection, desk))
