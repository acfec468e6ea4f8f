"""The steps that open, change and close a case, each with its line in the log."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from claimsift.artifact.model import ModelArtifact
from claimsift.desk import log
from claimsift.desk.bulk import insert_rows, rows_among, update_each
from claimsift.desk.link_index import sharing_claims
from claimsift.desk.tables import cases, claims, events
from claimsift.desk.values import Outcome, Reason

# The tiers of the queue: what a rule refers or a fraud brings up, the rest, and what a rule clears.
FIRST, USUAL, CLEARED = range(3)
# Audits come next after the first tier, oldest first. By their scores they would never be reached,
# or only the highest would, which is no random sample.
_AUDITS_PLACE = 1e300


@dataclass(frozen=True)
class Change:
    """A write transaction, with its time and the person who acts."""

    connection: sa.Connection
    at: datetime
    actor: str

    @property
    def today(self) -> date:
        return self.at.date()

    @property
    def monday(self) -> date:
        return monday_of(self.today)

    def log(self, action: str, claim: int | None, **details: object) -> None:
        log.append(self.connection, self.at, self.actor, action, details, claim)


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


def edit_case(change: Change, number: int, **values: object) -> None:
    """Give a case its next version. A claim without a case is left as it is."""
    values = {"version": cases.c.version + 1, "changed_by": change.actor, "touched": True, **values}
    change.connection.execute(cases.update().where(cases.c.claim == number).values(values))


def open_cases(
    change: Change,
    numbers: Sequence[int],
    reason: Reason,
    linked_to: int | None = None,
    **details: object,
) -> None:
    """Open a case for each claim, or open its old one again. A rule's referrals get "rule"."""
    if not numbers:
        return
    connection, by_hand = change.connection, reason == "by-hand"
    query = sa.select(
        *claims.c["number", "version", "tier", "place"], cases.c.version.label("case")
    )
    query = query.outerjoin(cases, cases.c.claim == claims.c.number)
    found = sorted(rows_among(connection, query, claims.c.number, numbers))
    actor = change.actor if by_hand else log.DESK
    same: dict[str, Any] = {"status": "open", "opened_at": change.at, "changed_by": actor}
    same |= {"linked_to": linked_to, "owner": actor if by_hand else None, "touched": by_hand}
    same |= {"week": change.monday} if reason in ("score", "audit") else {}
    by_claim: dict[int, dict[str, Any]] = {
        row.number: {
            "reason": "rule" if reason == "score" and row.tier == FIRST else reason,
            "tier": FIRST if reason in ("linked", "audit") else row.tier,
            "place": _AUDITS_PLACE if reason == "audit" else row.place,
            "version": (row.case or 0) + 1,
        }
        for row in found
    }
    new = (
        (number, *values.values()) for number, values in by_claim.items() if values["version"] == 1
    )
    insert_rows(connection, cases, ("claim", "reason", "tier", "place", "version"), new, **same)
    same |= {"closed_at": None, "follow_up": None}
    again = {number: values | same for number, values in by_claim.items() if values["version"] > 1}
    update_each(connection, cases.c.claim, again)
    told = {name: value for name, value in details.items() if value}
    lines = (
        (row.number, row.version, log.as_json({"reason": by_claim[row.number]["reason"], **told}))
        for row in found
    )
    names = ("claim", "version", "details")
    insert_rows(connection, events, names, lines, at=change.at, actor=actor, action="opened")


def rank_as_claims() -> sa.Update:
    """A statement that moves cases to where their claims now rank."""
    of_case = claims.c.number == cases.c.claim
    tier, place = (sa.select(c).where(of_case).scalar_subquery() for c in claims.c["tier", "place"])
    moved = {"tier": sa.case((cases.c.reason == "linked", FIRST), else_=tier), "place": place}
    return cases.update().where(cases.c.reason != "audit").values(moved)


def withdraw_case(change: Change, number: int) -> None:
    """Give up an untouched referral, whose place in the week is needed."""
    by_desk = Change(change.connection, change.at, log.DESK)
    edit_case(by_desk, number, status="withdrawn", week=None, touched=False, closed_at=change.at)
    change.connection.execute(claims.update().where(claims.c.number == number).values(refer=False))
    by_desk.log("withdrawn", number, reason="The week's capacity is taken by better claims.")


def record_outcome(
    change: Change,
    number: int,
    outcome: Outcome,
    day: date | None,
    saved: float | None = None,
    note: str = "",
    investigated: bool = True,
) -> None:
    """Record a claim's outcome, and close its case if that is open. Links are not told yet."""
    connection = change.connection
    values = {"outcome": outcome, "outcome_date": day, "saved": saved, "investigated": investigated}
    connection.execute(claims.update().where(claims.c.number == number).values(values))
    status = connection.scalar(sa.select(cases.c.status).where(cases.c.claim == number))
    closing = {"status": "closed", "closed_at": change.at, "follow_up": None}
    edit_case(change, number, **(closing if status == "open" else {}))
    action = "closed" if status == "open" else "outcome"
    change.log(action, number, outcome=outcome, date=day, saved=saved, note=note)


def bring_up_linked(change: Change, model: ModelArtifact, number: int) -> None:
    """Open a case for each claim that shares a value, such as a phone, with this fraud.

    A claim that was cleared comes up too, since that was before this was known, but only once.
    """
    if model.linking is None:
        return
    connection = change.connection
    query = (
        sa.select(claims.c.number)
        .outerjoin(cases, cases.c.claim == claims.c.number)
        .where(claims.c.outcome.is_distinct_from("fraud"), cases.c.linked_to.is_(None))
        .where(cases.c.status.is_distinct_from("open"))
    )
    sharing = sharing_claims(connection, model.linking, number)
    due = [row.number for row in rows_among(connection, query, claims.c.number, sharing)]
    fraud = connection.scalar(sa.select(claims.c.id).where(claims.c.number == number))
    open_cases(change, due, "linked", number, fraud=fraud)
