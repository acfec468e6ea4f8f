"""Claims with their cases, and the queue in pages."""

import json
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal

import sqlalchemy as sa

from claimsift.desk.bulk import rows_among
from claimsift.desk.store import Store
from claimsift.desk.tables import cases, claims, latest_version, versions
from claimsift.desk.typed_text import is_storable
from claimsift.desk.values import Case, Claim, Page, Status

Which = Literal["open", "unowned", "due", "closed"]

# A list is counted this far, so that a long backlog does not slow its page.
MOST_COUNTED = 1_000
BEST_FIRST = cases.c["tier", "place", "claim"]
_FRAUD = claims.alias("fraud")
_CLAIMS = (
    sa.select(*claims.c["number", "id", "amount", "outcome", "outcome_date", "saved"])
    .add_columns(versions.c.answer, _FRAUD.c.id.label("linked_to"))
    .add_columns(*cases.c["status", "reason", "owner", "follow_up", "opened_at", "closed_at"])
    .add_columns(cases.c.version)
    .join_from(claims, versions, latest_version)
    .outerjoin(cases, cases.c.claim == claims.c.number)
    .outerjoin(_FRAUD, _FRAUD.c.number == cases.c.linked_to)
)
_WHY = {
    "score": "The model ranked it among the most suspect claims.",
    "rule": "A rule referred it.",
    "audit": "It was drawn at random, to measure the fraud that the model misses.",
    "linked": "It is linked to {}, which was confirmed as a fraud.",
    "by-hand": "It was opened by hand.",
}


def _claim(row: Any) -> Claim:
    case = None
    if row.status is not None:
        why = _WHY[row.reason].format(row.linked_to or "a claim that has since been erased")
        times = (row.follow_up, row.opened_at, row.closed_at)
        case = Case(row.status, row.reason, why, row.linked_to, row.owner, *times, row.version)
    status: Status = "open" if row.status == "open" else "closed" if row.outcome else "not-referred"
    settled = (row.outcome, row.outcome_date, row.saved)
    return Claim(row.number, row.id, status, json.loads(row.answer), row.amount, *settled, case)


def claims_at(connection: sa.Connection, numbers: Sequence[int]) -> list[Claim]:
    """The claims with these numbers, in their order."""
    found = {row.number: row for row in rows_among(connection, _CLAIMS, claims.c.number, numbers)}
    return [_claim(found[number]) for number in numbers]


def queue_query(which: Which, owner: str | None, today: date) -> sa.Select[Any]:
    """The numbers of a list's claims, in an order that an index has."""
    query = sa.select(cases.c.claim).where(
        cases.c.status == ("closed" if which == "closed" else "open")
    )
    if owner is not None:
        query = query.where(cases.c.owner == owner if is_storable(owner) else sa.false())
    if which == "closed":
        return query.order_by(cases.c.closed_at.desc(), cases.c.claim.desc())
    if which == "due":
        return query.where(cases.c.follow_up <= today).order_by(cases.c.follow_up, cases.c.claim)
    if which == "unowned":
        return query.where(cases.c.owner.is_(None)).order_by(cases.c.owner, *BEST_FIRST)
    return query.order_by(*BEST_FIRST)


def case_page(
    store: Store, which: Which = "open", owner: str | None = None, offset: int = 0, limit: int = 50
) -> Page[Claim]:
    """Open cases come best first, follow-ups that are `due` oldest first, and closed latest."""
    query = queue_query(which, owner, store.now().date())
    with store.reading() as connection:
        found = connection.scalars(
            query.offset(min(max(offset, 0), 2**31 - 1)).limit(limit + 1)
        ).all()
        return Page(claims_at(connection, found[:limit]), len(found) > limit)


def list_sizes(store: Store, lists: Mapping[str, tuple[Which, str | None]]) -> dict[str, int]:
    """The cases in each list, which is a kind and an owner, up to `MOST_COUNTED`."""
    today = store.now().date()
    counts = [
        sa.select(sa.func.count())
        .select_from(queue_query(which, owner, today).limit(MOST_COUNTED).subquery())
        .scalar_subquery()
        for which, owner in lists.values()
    ]
    with store.reading() as connection:
        return dict(zip(lists, connection.execute(sa.select(*counts)).one(), strict=True))
