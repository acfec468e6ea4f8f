"""The week's random checks, drawn as claims come in.

Each claim's chance is fixed before its draw, and stored. So one outcome stands for the inverse of
that chance, however wrong the guess at the week's number of claims turns out to be.
"""

import math
from collections.abc import Sequence
from datetime import timedelta

import numpy as np
import sqlalchemy as sa

from claimsift.desk.bulk import change_among
from claimsift.desk.case_changes import Change, open_cases
from claimsift.desk.tables import audit_days, cases, claims


def _still_to_come(change: Change, arriving: int) -> int:
    """A guess at the claims that the rest of the week brings: as many as last week's did.

    Without a last week, it is as many again as were drawn from before the `arriving` ones.
    """
    today, week_ago = change.today, change.today - timedelta(7)
    recent = sa.select(audit_days).where(audit_days.c.day.between(week_ago - timedelta(7), today))
    counts = {row.day: row.claims for row in change.connection.execute(recent)}
    if not any(day < change.monday for day in counts):
        drawn = sa.exists().where(cases.c.week == change.monday, cases.c.reason == "audit")
        is_first = not change.connection.scalar(sa.select(drawn))
        return 0 if is_first else max(sum(counts.values()) - arriving, 0)
    rest_of_today = max(counts.get(week_ago, 0) - counts.get(today, 0), 0)
    return rest_of_today + sum(n for day, n in counts.items() if week_ago < day < change.monday)


def count_for_audit(change: Change, arrived: int) -> None:
    """Count today's unreferred claims, also while there is no audit."""
    more = audit_days.update().where(audit_days.c.day == change.today)
    if not change.connection.execute(more.values(claims=audit_days.c.claims + arrived)).rowcount:
        change.connection.execute(audit_days.insert().values(day=change.today, claims=arrived))


def _chance(places: int, arriving: int, later: int) -> float:
    chance = min(places / (arriving + later), 1.0)
    # Claims with one chance are weighted together, so those that come one by one get few chances.
    if later and chance:
        return min(2 ** (round(2 * math.log2(chance)) / 2), places / arriving, 1.0)
    return chance


def draw_audit(
    change: Change, numbers: Sequence[int], places: int, generator: np.random.Generator
) -> None:
    """Draw among these unreferred and counted claims, for their share of the free `places`."""
    if not numbers:
        return
    chance = _chance(max(places, 0), len(numbers), _still_to_come(change, len(numbers)))
    count = math.floor(round(chance * len(numbers), 9) + generator.random())
    drawn = generator.choice(numbers, count, replace=False).tolist()
    for chosen, values in ((numbers, {"check_probability": chance}), (drawn, {"audit": True})):
        change_among(change.connection, claims.update().values(values), claims.c.number, chosen)
    open_cases(change, drawn, "audit", chance=chance)
