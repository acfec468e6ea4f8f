"""Which claims get a case: those that the cutoff refers, or as many as the week has room for.

Under a capacity, a claim is referred while it is among the best of the last seven days. Once the
week is full, it takes the place of the weakest referral that nobody has touched, if it is better.
"""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import date, timedelta
from typing import Any

import sqlalchemy as sa

from claimsift.desk.audit import count_for_audit, draw_audit
from claimsift.desk.bulk import change_among
from claimsift.desk.case_changes import CLEARED, FIRST, Change, open_cases, withdraw_case
from claimsift.desk.store import Store, write_setting
from claimsift.desk.tables import cases, claims
from claimsift.desk.values import Capacity
from claimsift.errors import InputError
from claimsift.io.store_claims import read_setting

MOST_CASES = 100_000
_RANK = claims.c["tier", "place", "number"]
_WITH_CASES = claims.outerjoin(cases, cases.c.claim == claims.c.number)
_UNDECIDED = claims.c.outcome.is_(None) & (
    sa.func.coalesce(cases.c.status, "withdrawn") == "withdrawn"
)


def stored_capacity(connection: sa.Connection) -> Capacity | None:
    stored = read_setting(connection, "capacity")
    return stored and Capacity(**stored)


def capacity_of(store: Store) -> Capacity | None:
    with store.reading() as connection:
        return stored_capacity(connection)


def places_taken(connection: sa.Connection, monday: date) -> tuple[int, int]:
    """The week's referrals and audits."""
    counts = sa.select(
        sa.func.count().filter(claims.c.refer), sa.func.count().filter(claims.c.audit)
    )
    counts = counts.join_from(cases, claims, cases.c.claim == claims.c.number)
    referred, audited = connection.execute(counts.where(cases.c.week == monday)).one()
    return referred, audited


def _deserving(change: Change, places: int) -> list[Any]:
    """This week's claims that are among the best of seven days and not yet referred, best first."""
    days = (
        sa.select(*_RANK, claims.c.day, claims.c.refer)
        .where(claims.c.day == change.today - timedelta(back), claims.c.tier < CLEARED)
        .order_by(*_RANK)
        .limit(places)
        .subquery()
        .select()
        for back in range(7)
    )
    recent = sa.union_all(*days).subquery()
    best = recent.select().order_by(*recent.c["tier", "place", "number"]).limit(places).subquery()
    wanted = sa.select(best.c.number).where(best.c.day >= change.monday, ~best.c.refer)
    query = sa.select(*_RANK, claims.c.audit).select_from(_WITH_CASES)
    query = query.where(claims.c.number.in_(wanted), claims.c.audit | _UNDECIDED)
    return sorted(change.connection.execute(query))


def _refer(change: Change, numbers: Sequence[int]) -> None:
    certain = sa.case((claims.c.check_probability.is_not(None), 1.0))
    values = {"refer": True, "audit": False, "check_probability": certain}
    change_among(change.connection, claims.update().values(values), claims.c.number, numbers)


def _fill_week(change: Change, capacity: Capacity) -> tuple[list[int], list[int]]:
    """Refer and withdraw until the week has the best claims that fit. Gives those of each kind."""
    connection = change.connection
    referred, audited = places_taken(connection, change.monday)
    places = max(capacity.cases - max(capacity.audit, audited), 0)
    wanted = _deserving(change, places)
    untouched: list[Any] = []
    if referred + len(wanted) > places:
        query = sa.select(*_RANK).join_from(cases, claims, cases.c.claim == claims.c.number)
        query = query.where(cases.c.week == change.monday, claims.c.refer, ~cases.c.touched)
        untouched = list(connection.execute(query.where(cases.c.linked_to.is_(None))))
    room = max(places - referred + len(untouched), 0)
    kept = {row.number for row in sorted([*untouched, *wanted], key=lambda row: row[:3])[:room]}
    withdrawn = [row.number for row in untouched if row.number not in kept]
    for number in withdrawn:
        withdraw_case(change, number)
    chosen = [row for row in wanted if row.number in kept]
    _refer(change, [row.number for row in chosen])
    opening = [row.number for row in chosen if not row.audit]
    open_cases(change, opening, "score", capacity=capacity.cases)
    # Who is referred must not depend on the draw, so an audit's case becomes a referral too.
    for row in (row for row in chosen if row.audit):
        audit_case = cases.update().where(cases.c.claim == row.number, cases.c.reason == "audit")
        reason = "rule" if row.tier == FIRST else "score"
        connection.execute(audit_case.values(reason=reason, tier=row.tier, place=row.place))
    return [row.number for row in chosen], withdrawn


def _audit(
    store: Store, change: Change, capacity: Capacity, referred: list[int], others: list[int]
) -> None:
    connection = change.connection
    certain = claims.update().values(check_probability=1.0 if capacity.audit else None)
    change_among(connection, certain, claims.c.number, referred)
    if capacity.audit:
        taken, audited = places_taken(connection, change.monday)
        free = min(capacity.audit, capacity.cases - taken) - audited
        draw_audit(change, others, free, store.random)
    else:
        change_among(connection, certain, claims.c.number, others)


def refer_arrivals(
    store: Store, change: Change, by_cutoff: dict[int, bool], new: Sequence[int]
) -> set[int]:
    """Open the cases that today's claims call for, and give the numbers of those referred.

    `by_cutoff` has what the model and rules say of each. Only `new` ones are drawn for the audit.
    """
    if not by_cutoff:
        return set()
    capacity = stored_capacity(change.connection)
    withdrawn: list[int] = []
    if capacity is None:
        referred = [number for number, refer in by_cutoff.items() if refer]
        _refer(change, referred)
        open_cases(change, referred, "score")
    else:
        referred, withdrawn = _fill_week(change, capacity)
    others = sorted(set(new).difference(referred)) + withdrawn
    count_for_audit(change, len(others))
    if capacity is not None:
        _audit(store, change, capacity, referred, others)
    return set(referred)


def _check(capacity: Capacity) -> None:
    if not 1 <= capacity.cases <= MOST_CASES:
        hint = f"give the cases that the team can check in a week, from 1 to {MOST_CASES:,}."
        raise InputError(f"The capacity is {capacity.cases:,}.", hint)
    if not 0 <= capacity.audit < capacity.cases:
        raise InputError(
            f"The audit is {capacity.audit:,} of a capacity of {capacity.cases:,} cases.",
            "it is a part of the capacity, so give a smaller number, or 0 for no audit.",
        )


def set_capacity(store: Store, capacity: Capacity | None, actor: str) -> None:
    """Set the cases of each week, from this one on. With None, the model's cutoff decides."""
    if capacity is not None:
        _check(capacity)
    with store.writing() as connection:
        change, stored = Change(connection, store.now(), actor), capacity and asdict(capacity)
        write_setting(connection, "capacity", stored)
        change.log("capacity", None, **(stored or {}))
        if capacity is None:
            return
        referred, withdrawn = _fill_week(change, capacity)
        if capacity.audit:
            # The week's claims from before there was an audit get their chance now.
            week = sa.select(claims.c.number).where(claims.c.day >= change.monday)
            week = week.where(claims.c.check_probability.is_(None))
            referred += connection.scalars(week.where(claims.c.refer))
            undrawn = week.select_from(_WITH_CASES).where(~claims.c.refer, _UNDECIDED)
            withdrawn = sorted({*withdrawn, *connection.scalars(undrawn)})
        _audit(store, change, capacity, referred, withdrawn)
