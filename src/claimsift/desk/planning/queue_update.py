"""Bring the queue in line with the facts, at the end of each transaction that adds some.

The desk opens cases for links to frauds, for referrals by score or rule, and for the random audit.
These functions decide them in that order. Claims are given by their numbers.
"""

from collections.abc import Iterable, Sequence, Set
from datetime import date

import numpy as np
import sqlalchemy as sa

from claimsift.desk.calendar import monday_of
from claimsift.desk.ledger.change import Change
from claimsift.desk.ledger.facts import Fact
from claimsift.desk.planning.audit import audits_drawn, draw_newcomers, redraw_week
from claimsift.desk.planning.link_cases import (
    StateReader,
    link_facts,
    neighbours,
    neighbours_of_all_frauds,
)
from claimsift.desk.planning.referrals import capacity_facts, cutoff_facts
from claimsift.desk.storage.store import write_setting
from claimsift.desk.values import WeeklyCapacity
from claimsift.links.linking import Linking
from claimsift.reading.databases.store_claims import read_setting


def stored_capacity(connection: sa.Connection) -> WeeklyCapacity | None:
    """Return the weekly capacity, or None if the model's cutoff decides the referrals."""
    stored = read_setting(connection, "capacity")
    return None if stored is None else WeeklyCapacity(**stored)


def planned_on(connection: sa.Connection) -> date | None:
    """Return the day on which the week's referrals were last decided, or None if never."""
    written = read_setting(connection, "planned_on")
    return None if written is None else date.fromisoformat(written)


def referral_facts(
    connection: sa.Connection, today: date, states: StateReader, scored: Sequence[int]
) -> list[Fact]:
    """Return the facts that bring the week's referrals in line with its claims.

    Without a capacity, only the claims that were just `scored` are looked at.
    """
    if (capacity := stored_capacity(connection)) is None:
        return cutoff_facts(connection, today, states, scored)
    audits = audits_drawn(connection, monday_of(today))
    return capacity_facts(connection, today, states, capacity, audits)


def update_links(
    change: Change,
    linking: Linking | None,
    changed: Iterable[int],
    others: Iterable[int] = (),
    corrected: Set[int] = frozenset(),
) -> None:
    """Decide the link cases of some claims, and of the claims that share values with them.

    Neighbours are included for the claims whose outcome has `changed`, and for those whose link
    values were `corrected`. They are not for `others`.
    """
    changed = {*changed, *corrected}
    concerned = {*changed, *others} | neighbours(change.connection, linking, changed)
    change.record(link_facts(change.connection, linking, concerned, change.states, corrected))


def update_all_links(change: Change, linking: Linking | None) -> None:
    """Decide every link case, as after a change of model."""
    update_links(change, linking, (), neighbours_of_all_frauds(change.connection, linking))


def update_week(change: Change, generator: np.random.Generator, scored: Sequence[int] = ()) -> None:
    """Decide the week's referrals and audits. `scored` has the claims that have just arrived."""
    scored = [*scored, *{fact.claim for fact in change.facts}.difference(scored)]
    change.record(referral_facts(change.connection, change.today, change.states, scored))
    if (capacity := stored_capacity(change.connection)) and capacity.audit:
        draw_newcomers(change, capacity, generator)
    if planned_on(change.connection) != change.today:
        write_setting(change.connection, "planned_on", change.today.isoformat())


def decide_week_anew(change: Change, generator: np.random.Generator) -> None:
    """Decide all of the week that nobody has touched, as after a change of capacity."""
    connection, today = change.connection, change.today
    if (capacity := stored_capacity(connection)) is None:
        change.record(cutoff_facts(connection, today, change.states, None))
    else:
        audits = audits_drawn(connection, change.monday, fixed_only=True)
        change.record(capacity_facts(connection, today, change.states, capacity, audits, anew=True))
    redraw_week(change, capacity, generator)
    update_week(change, generator)
