"""Working out all that a file or a request would add to the store, without writing anything."""

from collections.abc import Set
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np
import sqlalchemy as sa

from claimsift.desk import log
from claimsift.desk.calendar import stored_zone
from claimsift.desk.claim_ids import claim_numbers, erased_marks
from claimsift.desk.errors import TooManyClosures
from claimsift.desk.ledger.facts import Fact, Heard
from claimsift.desk.ledger.state import ClaimState
from claimsift.desk.ledger.stored_states import read_states
from claimsift.desk.loading.arrivals import Arrivals
from claimsift.desk.loading.fields import Cells
from claimsift.desk.loading.given_outcomes import check_outcome_dates
from claimsift.desk.loading.new_claims import NewClaims, derive_rows, find_near_frauds, new_claims
from claimsift.desk.loading.reports import (
    Message,
    closes_case,
    new_reports,
    report_fact,
    reports_in,
    too_early_notice,
)
from claimsift.desk.loading.revisions import (
    ChangedClaims,
    Revision,
    changed_claims,
    differing_scores,
    group_to_rescore,
)
from claimsift.desk.loading.scoring import score_groups, with_notices
from claimsift.desk.models import DeskModel
from claimsift.findings import Finding
from claimsift.reading.cells import limits
from claimsift.reading.cells.table import find_name
from claimsift.reading.databases.store_claims import read_setting
from claimsift.scoring.pipeline.unusable_inputs import UnusableInputs


@dataclass
class PreparedLoad:
    """All that a message adds to the store, as it stood just after the event `after_event`.

    `rescored` has other claims' new scores, and `erased` the ids of claims that are left out.
    """

    desk: DeskModel
    message: Message
    ids: list[str]
    is_history: bool
    heard: Heard
    after_event: int
    columns: list[str] = field(default_factory=list)
    new: NewClaims = field(default_factory=NewClaims)
    changed: ChangedClaims = field(default_factory=ChangedClaims)
    rescored: list[Revision] = field(default_factory=list)
    reports: list[Fact] = field(default_factory=list)
    erased: list[str] = field(default_factory=list)
    notices: list[Finding] = field(default_factory=list)


def _stored_cells(connection: sa.Connection, arrivals: Arrivals) -> dict[str, Cells]:
    """Return the cells under the spelling that the store has for each column."""
    known, names = read_setting(connection, "columns") or [], list(arrivals.cells)
    spelt = [find_name(name, known) or name for name in names]
    spelt = [
        own if spelt.count(found) > 1 else found for found, own in zip(spelt, names, strict=True)
    ]
    limits.check("With these claims, the store", len({*known, *spelt}), limits.COLUMNS, "columns")
    return dict(zip(spelt, arrivals.cells.values(), strict=True))


def _prepare_reports(
    connection: sa.Connection,
    prepared: PreparedLoad,
    arrivals: Arrivals,
    stored: dict[int, ClaimState],
) -> np.ndarray:
    """Check all outcomes, and keep those of stored claims that are news. Marks default outcomes."""
    layout, today, message = prepared.desk.layout, prepared.heard.day, prepared.message
    dates = [
        stored[row].claim_date if day is None and row in stored else day
        for row, day in enumerate(arrivals.dates)
    ]
    check_outcome_dates(arrivals.outcomes, arrivals.claims.table, layout, dates, today)
    too_early = arrivals.outcomes.too_early(layout, dates, today)
    rows = np.array(sorted(stored), np.intp)
    undecided = np.ones(len(arrivals), bool)
    undecided[rows] = [stored[row].outcome is None for row in rows.tolist()]
    # A message that says "No" of claims that are merely new contradicts no fraud by saying it.
    if (too_early & undecided).any():
        rows = rows[~too_early[rows]]
    facts = [
        report_fact(stored[int(rows[at])].number, details, day, message)
        for at, details, day in reports_in(arrivals.outcomes.take(rows), too_early[rows], message)
    ]
    states = {state.number: state for state in stored.values()}
    prepared.reports = new_reports(connection, facts, states, message.restore)
    refuse_closing(message, sum(closes_case(states[fact.claim], fact) for fact in prepared.reports))
    return too_early


def refuse_closing(message: Message, closing: int) -> None:
    if message.may_close is not None and closing > message.may_close:
        raise TooManyClosures(closing)


def _with_early_notices(
    prepared: PreparedLoad, arrivals: Arrivals, too_early: np.ndarray
) -> Arrivals:
    if not too_early.any():
        return arrivals
    posted = prepared.message.file is None
    notice = too_early_notice(prepared.desk.layout, int(too_early.sum()), posted)
    if not posted:
        prepared.notices.append(notice)
        return arrivals
    noticed = [[notice] if is_early else [] for is_early in too_early]
    return replace(arrivals, claims=with_notices(arrivals.claims, noticed))


def _score(connection: sa.Connection, prepared: PreparedLoad) -> None:
    """Score the new and the changed claims together with the stored ones that would see them."""
    desk, new, changed = prepared.desk, prepared.new, prepared.changed
    arrived = [group for group in (new.group, changed.group) if group is not None]
    if not arrived:
        return
    others = group_to_rescore(connection, desk, arrived, changed.scored_numbers)
    results = iter(score_groups(connection, desk, [*arrived, others] if others else arrived))
    if new.group is not None:
        scored, notices = next(results)
        derive_rows(new, scored, prepared.message.actor, prepared.heard)
        find_near_frauds(connection, desk, new)
        prepared.notices += notices
    if changed.group is not None:
        scored, notices = next(results)
        by_number = dict(zip(changed.scored_numbers, scored, strict=True))
        changed.revisions = [
            replace(revision, scored=by_number.get(revision.number))
            for revision in changed.revisions
        ]
        prepared.notices += notices
    if others is not None:
        prepared.rescored = differing_scores(connection, others, next(results)[0])


def refuse_unusable(desk: DeskModel, arrivals: Arrivals, stored_ids: Set[str]) -> None:
    """Refuse a file that `score` would refuse.

    Blanks count only in claims that are up for referral, since a stored claim keeps its values
    and old history may predate a column.
    """
    new_rows = np.flatnonzero([claim_id not in stored_ids for claim_id in arrivals.ids])
    checks = [(arrivals.claims, True)]
    if len(new_rows):
        checks.append((arrivals.claims.take(new_rows), arrivals.outcomes.is_history))
    for claims, allow_blanks in checks:
        unusable = UnusableInputs(desk.model, allow_blanks)
        unusable.see(claims.table.source, len(claims), claims.typed)
        unusable.refuse()


def prepare(
    connection: sa.Connection, desk: DeskModel, arrivals: Arrivals, message: Message, now: datetime
) -> PreparedLoad:
    """Compare and score claims, whose ids all differ, against the store as it stands."""
    heard = Heard(now, now.astimezone(stored_zone(connection)).date(), 0)
    is_history = arrivals.outcomes.is_history
    prepared = PreparedLoad(
        desk, message, arrivals.ids, is_history, heard, log.last_event(connection)
    )
    numbers = claim_numbers(connection, arrivals.ids)
    is_erased = erased_marks(connection, arrivals.ids)
    is_erased &= np.array([claim_id not in numbers for claim_id in arrivals.ids])
    prepared.erased = [arrivals.ids[row] for row in np.flatnonzero(is_erased)]
    arrivals = arrivals.take(np.flatnonzero(~is_erased))
    states = read_states(connection, numbers.values())
    stored = {
        row: states[numbers[claim_id]]
        for row, claim_id in enumerate(arrivals.ids)
        if claim_id in numbers
    }
    arrivals.require_complete(numbers.keys(), is_file=message.file is not None)
    if message.file is not None:
        refuse_unusable(desk, arrivals, numbers.keys())

    too_early = _prepare_reports(connection, prepared, arrivals, stored)
    arrivals = _with_early_notices(prepared, arrivals, too_early)
    cells = _stored_cells(connection, arrivals)
    prepared.columns = list(cells)
    prepared.changed = changed_claims(connection, desk, arrivals, cells, stored, message)
    rows = np.array([row for row in range(len(arrivals)) if row not in stored], np.intp)
    cells = {name: column.take(rows) for name, column in cells.items()}
    prepared.new = new_claims(
        connection, desk, arrivals.take(rows), cells, too_early[rows], message, heard
    )
    _score(connection, prepared)
    return prepared
