"""Recomputing the derived tables from the facts, to find or to repair any difference."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import sqlalchemy as sa

from claimsift.desk.calendar import monday_of
from claimsift.desk.ledger.change import Change
from claimsift.desk.ledger.facts import Fact
from claimsift.desk.ledger.replay import replayed_states
from claimsift.desk.ledger.stored_states import (
    CASE_COLUMNS,
    CLAIM_COLUMNS,
    case_row,
    claim_row,
    read_states,
)
from claimsift.desk.linking.history import rebuild_links, stored_histories
from claimsift.desk.linking.index import value_rows
from claimsift.desk.loading.staging import discard_pending
from claimsift.desk.models import DeskModel, kept_model, model_in_use
from claimsift.desk.planning.link_cases import link_facts, neighbours_of_all_frauds
from claimsift.desk.planning.queue_update import (
    planned_on,
    referral_facts,
    update_all_links,
    update_week,
)
from claimsift.desk.storage.bulk import analyse, insert_rows
from claimsift.desk.storage.store import Store
from claimsift.desk.storage.tables import cases, claims, link_rows, link_values, pending_loads

_LINK_FACTS = ("time", "amount", "known_from", "fraud")


@dataclass(frozen=True)
class Discrepancy:
    """Something that the store holds of a claim, and what its facts give instead."""

    claim: str
    field: str
    stored: Any
    derived: Any


@dataclass(frozen=True)
class Verification:
    claims: int
    differences: list[Discrepancy]


def _row_differences(
    name: str, prefix: str, columns: Sequence[str], stored: Any, derived: Any
) -> Iterator[Discrepancy]:
    if stored is None or derived is None:
        if stored is not derived:
            presence = ("absent" if row is None else "present" for row in (stored, derived))
            yield Discrepancy(name, prefix.rstrip(".") or "claim", *presence)
        return
    for column, held, due in zip(columns, stored, derived, strict=True):
        if held != due:
            yield Discrepancy(name, prefix + column, held, due)


def _rows_in(connection: sa.Connection, columns: Any, numbers: range) -> dict[int, Any]:
    query = sa.select(*columns).where(columns[0].between(numbers.start, numbers.stop - 1))
    return {row[0]: row for row in connection.execute(query)}


def _state_differences(connection: sa.Connection, desk: DeskModel) -> Iterator[Discrepancy]:
    checked = 0
    for numbers, states in replayed_states(connection, desk):
        derived, checked = {state.number: state for state in states}, numbers.stop - 1
        stored_claims = _rows_in(connection, claims.c[tuple(CLAIM_COLUMNS)], numbers)
        stored_cases = _rows_in(connection, cases.c[tuple(CASE_COLUMNS)], numbers)
        for number in sorted(derived.keys() | stored_claims.keys() | stored_cases.keys()):
            state = derived.get(number)
            name = (state and state.id) or f"number {number}"
            held, due = stored_claims.get(number), state and claim_row(state)
            yield from _row_differences(name, "", CLAIM_COLUMNS, held, due)
            held, due = stored_cases.get(number), state and case_row(state)
            yield from _row_differences(name, "case.", CASE_COLUMNS, held, due)
    for number in connection.scalars(sa.select(claims.c.number).where(claims.c.number > checked)):
        yield Discrepancy(f"number {number}", "claim", "present", "absent")


def _link_differences(connection: sa.Connection, desk: DeskModel) -> Iterator[Discrepancy]:
    if (linking := desk.model.linking) is None:
        return
    is_pending = sa.exists().where(
        link_values.c.number.between(pending_loads.c.first_number, pending_loads.c.last_number)
    )
    for numbers, history in stored_histories(connection, desk.model):
        span = range(numbers[0], numbers[-1] + 1)
        names = dict(zip(numbers.tolist(), history.ids.to_pylist(), strict=True))
        stored = _rows_in(connection, link_rows.c[("number", *_LINK_FACTS)], span)
        facts = (getattr(history, name).tolist() for name in _LINK_FACTS)
        for due in zip(numbers.tolist(), *facts, strict=True):
            held = stored.get(due[0])
            yield from _row_differences(names[due[0]], "links.", ("", *_LINK_FACTS), held, due)
        query = sa.select(link_values.c.value, link_values.c.number).where(~is_pending)
        in_span = link_values.c.number.between(span.start, span.stop - 1)
        indexed = set(map(tuple, connection.execute(query.where(in_span))))
        wanted = set(map(tuple, value_rows(linking, numbers, history)[:, :2].tolist()))
        for number in sorted({number for _, number in indexed ^ wanted}):
            name = names.get(number, f"number {number}")
            yield Discrepancy(name, "links.values", "other values", "those of its last version")


def _pending_facts(connection: sa.Connection, desk: DeskModel) -> list[Fact]:
    """Return the choices that the desk should have made, and has not."""
    states, linking = partial(read_states, connection), desk.model.linking
    facts = link_facts(connection, linking, neighbours_of_all_frauds(connection, linking), states)
    if (day := planned_on(connection)) is not None:
        of_week = sa.select(claims.c.number).where(claims.c.day >= monday_of(day))
        facts += referral_facts(connection, day, states, connection.scalars(of_week).all())
    return facts


def _queue_differences(connection: sa.Connection, desk: DeskModel) -> Iterator[Discrepancy]:
    facts = _pending_facts(connection, desk)
    states = read_states(connection, {fact.claim for fact in facts})
    for fact in facts:
        is_due = fact.action in ("opened", "chosen")
        field = f"chosen for the reason {fact.details['reason']}"
        yield Discrepancy(states[fact.claim].id or "", field, not is_due, is_due)


def verify(store: Store) -> Verification:
    """Compare each claim's outcome, case, links and place in the queue with its facts."""
    with store.reading() as connection:
        desk = model_in_use(store, connection)
        differences = list(_state_differences(connection, desk))
        # Links and the queue are derived from the states, so those must be sound first.
        if not differences:
            differences += _link_differences(connection, desk)
        if not differences:
            differences += _queue_differences(connection, desk)
        stored = sa.select(sa.func.count()).where(claims.c.id.is_not(None))
        return Verification(connection.execute(stored).scalar_one(), differences)


def rebuild(change: Change, desk: DeskModel) -> None:
    """Derive the states, the link index and the link cases anew."""
    connection = change.connection
    discard_pending(connection)
    connection.execute(claims.delete())
    connection.execute(cases.delete())
    for _, states in replayed_states(connection, desk):
        insert_rows(connection, claims, CLAIM_COLUMNS, map(claim_row, states))
        insert_rows(connection, cases, CASE_COLUMNS, filter(None, map(case_row, states)))
    rebuild_links(connection, kept_model(connection, desk.sha256))
    analyse(connection)
    update_all_links(change, desk.model.linking)


def repair(store: Store, actor: str) -> None:
    """Replace the derived tables by what the facts give."""
    with store.writing() as connection:
        change = Change(connection, store.now(), actor)
        change.log("repaired")
        rebuild(change, model_in_use(store, connection))
        of_week = sa.select(claims.c.number).where(claims.c.day >= change.monday)
        update_week(change, store.random, connection.scalars(of_week).all())
