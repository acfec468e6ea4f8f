"""A file's outcomes as evidence: which are known, and how many claims each one stands for.

Training and monitoring both read outcomes through here.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import numpy as np

from claimsift.dataset.outcomes.audit_weights import AuditWeights, audit_weights
from claimsift.dataset.outcomes.check_plan import CheckPlan
from claimsift.dataset.outcomes.maturity import KnownOutcomes, known_outcomes, settled, settled_part
from claimsift.dataset.outcomes.outcome_record import OutcomeRecord
from claimsift.evaluation.collapse import find_collapse, fits_better
from claimsift.evaluation.development import Development
from claimsift.findings import Finding
from claimsift.links.timeline import Timeline

# How the development is known: from outcome dates, a stated delay, or a collapse in the rate.
Basis = Literal["dates", "delay", "collapse"]
_NEARLY_ALL = 0.8
_MIN_FOUND, _STRAY_FRAUDS = 15, 0.02
# If the older half of the ages still adds this share of the frauds, longer delays are likely.
_STILL_RISING = 0.15


@dataclass(frozen=True)
class Maturing:
    """How outcomes develop, and how old each claim is. `timeline` has the dates, if any do.

    An `assumed` development was stated or learned in training, and not estimated from these claims.
    """

    basis: Basis
    development: Development
    age: np.ndarray
    timeline: Timeline | None
    assumed: bool

    @property
    def is_incomplete(self) -> bool:
        """Whether these claims are too young to have shown the longest delays."""
        oldest = self.age[np.isfinite(self.age)].max(initial=0)
        return not self.assumed and bool(1 - self.development.at(oldest / 2) > _STILL_RISING)

    def take(self, rows: np.ndarray | slice) -> "Maturing":
        timeline = self.timeline and self.timeline.take(rows)
        return replace(self, age=self.age[rows], timeline=timeline)


@dataclass(frozen=True)
class Outcomes:
    """For each row, `outcome` is 1, 0 or NaN. A `pending` claim is open, and has 0 so far.

    `weight` is the number of claims that the outcome stands for, 0 where it is no evidence.
    `maturity` is the factor in it that allows for frauds still to be confirmed. `row_weight` is the
    number of claims that the row itself stands for. Rows of one `claim` share a number, and only
    one of them is `counted`. An `unchecked` claim has no outcome because nobody looked.
    A referral that no audit goes with has a `referral_weight` in place of a `weight`.
    """

    outcome: np.ndarray
    pending: np.ndarray
    weight: np.ndarray
    maturity: np.ndarray
    row_weight: np.ndarray
    claim: np.ndarray
    counted: np.ndarray
    unchecked: np.ndarray
    referral_weight: np.ndarray
    maturing: Maturing | None

    def with_referrals(self) -> "Outcomes":
        """These outcomes with weight on every checked referral. They are then no fair sample."""
        return replace(self, weight=self.weight + self.referral_weight)

    @property
    def decided(self) -> np.ndarray:
        return ~np.isnan(self.outcome) & ~self.pending

    def take(self, rows: np.ndarray | slice) -> "Outcomes":
        arrays: dict[str, Any] = {
            field.name: getattr(self, field.name)[rows]
            for field in fields(self)
            if field.name != "maturing"
        }
        return Outcomes(**arrays, maturing=self.maturing and self.maturing.take(rows))


def outcomes_on_record(outcome: np.ndarray, record: OutcomeRecord) -> np.ndarray:
    """The outcomes without those of open claims, and without an unchecked "No"."""
    later = record.still_to_come()
    if timeline := record.timeline(outcome):
        outcome = np.where(timeline.outcome_known, outcome, np.nan)
    if record.investigated is not None:
        outcome = np.where(record.investigated | (outcome == 1), outcome, np.nan)
    return np.where(later, np.nan, outcome)


def max_per_claim(values: np.ndarray, claim: np.ndarray) -> np.ndarray:
    """For each row, the highest of its claim's values: fraud, say, if any row says so."""
    highest = np.full(claim.max() + 1, np.nan)
    np.fmax.at(highest, claim, values)
    return highest[claim]


def _up_for_a_check(
    outcome: np.ndarray, record: OutcomeRecord, plan: CheckPlan | None, refer: np.ndarray | None
) -> np.ndarray:
    """The claims that have an outcome coming: all, unless only referrals and audits get one."""
    if record.investigated is not None:
        return record.investigated
    unplanned = np.zeros(len(outcome), bool) if refer is None else ~refer
    if plan is not None:
        unplanned = (plan.refer == 0) & ~plan.audit
    if unplanned.any() and np.isnan(outcome[unplanned]).mean() > _NEARLY_ALL:
        return ~unplanned | ~np.isnan(outcome)
    return np.ones(len(outcome), bool)


def _filled_in_unchecked(outcome: np.ndarray, plan: CheckPlan) -> np.ndarray | None:
    """A worklist's unplanned claims, if they were all written down as honest without a check."""
    unplanned = (plan.refer == 0) & ~plan.audit
    honest, frauds = (np.sum(unplanned & (outcome == side)) for side in (0, 1))
    found = np.sum(~np.isnan(plan.refer) & ~unplanned & (outcome == 1))
    too_clean = found >= _MIN_FOUND and frauds <= _STRAY_FRAUDS * found
    return unplanned if too_clean and honest >= _NEARLY_ALL * unplanned.sum() > found else None


def _as_known(
    outcome: np.ndarray,
    rows: np.ndarray,
    record: OutcomeRecord,
    timeline: Timeline | None,
    usual: Development | None,
) -> tuple[KnownOutcomes, Maturing | None]:
    """The outcomes at `rows`, weighted for their age."""
    if timeline is not None:
        stated = None if record.outcome_date else Development((record.delay or 0,), (1.0,))
        known = known_outcomes(outcome[rows], timeline.take(rows), stated or usual)
        basis: Basis = "delay" if stated else "dates"
        if known.development is None:
            return known, None
        return known, Maturing(
            basis, known.development, timeline.age, timeline, bool(stated or usual)
        )
    labelled = rows[~np.isnan(outcome[rows])]
    if record.delay is None and (aged := record.ages(labelled)):
        age, year = aged
        timed = labelled[np.isfinite(age[labelled]) & (age[labelled] > 0)]
        seen = age[timed], outcome[timed] == 1
        found = usual if usual and fits_better(usual, *seen) else find_collapse(*seen, year)
        if found:
            known = settled_part(outcome[rows], age[rows], found, found is usual)
            return known, Maturing("collapse", found, age, None, found is usual)
    return settled(outcome[rows]), None


def weigh_outcomes(
    outcome: np.ndarray,
    record: OutcomeRecord,
    plan: CheckPlan | None,
    claim: np.ndarray,
    counted: np.ndarray,
    *,
    refer: np.ndarray | None = None,
    usual: Development | None = None,
) -> tuple[Outcomes, AuditWeights]:
    """Weight the outcomes as written for their age, and for their chance of being checked.

    Only `counted` rows are evidence. `refer` is a model's decision, for a file that is no worklist.
    `usual` is how outcomes developed in training, which a young batch cannot show for itself.
    """
    filled_in = (
        _filled_in_unchecked(outcome, plan) if plan and record.investigated is None else None
    )
    if filled_in is not None:
        record = replace(record, investigated=~filled_in)
    timeline = record.timeline(outcome)
    outcome = max_per_claim(outcomes_on_record(outcome, record), claim)
    if timeline is not None:
        first_known = np.full(claim.max() + 1, np.inf)
        np.minimum.at(first_known, claim, timeline.outcome_day)
        timeline = replace(timeline, outcome_day=first_known[claim])
    due = max_per_claim(_up_for_a_check(outcome, record, plan, refer), claim) == 1
    rows = np.flatnonzero(counted & due)
    known, maturing = _as_known(outcome, rows, record, timeline, usual)

    def spread(values: np.ndarray, others: np.ndarray | float) -> np.ndarray:
        """From the counted rows to every row of their claims."""
        place = np.full(claim.max() + 1, -1)
        place[claim[rows]] = np.arange(len(rows))
        return np.where(place[claim] >= 0, np.r_[values, 0][place[claim]], others)

    outcome, maturity = spread(known.outcome, outcome), spread(known.weight, 1.0)
    # A fraud that came to light without a check was found for a reason, so it is no fair sample.
    fair = np.where(due | (record.investigated is None), outcome, np.nan)
    too_young = np.zeros(len(outcome), bool)
    if maturing is not None:
        too_young = np.isnan(outcome) & due & (maturing.development.at(maturing.age) < 1)
    audit = audit_weights(plan, fair, refer, ~too_young)
    if record.investigated is not None and plan is None and due[counted].mean() < _NEARLY_ALL:
        audit = replace(audit, weight=np.ones(len(fair)), representative=False)
    if filled_in is not None:
        message = (
            f"The {filled_in.sum():,} claims that the worklist did not mark for a check are honest "
            "almost without exception. They are taken as unchecked."
        )
        finding = Finding(
            "outside-the-audit", "warning", None, message, "Leave their outcome blank."
        )
        audit = replace(audit, findings=(finding, *audit.findings))
    referral_weight = 0.0 if audit.referral_weight is None else audit.referral_weight
    outcomes = Outcomes(
        outcome=outcome,
        pending=spread(known.pending, 0) == 1,
        weight=np.where(np.isnan(fair), 0, audit.weight * maturity * counted),
        maturity=maturity,
        row_weight=counted * (1.0 if audit.row_weight is None else audit.row_weight),
        claim=claim,
        counted=counted,
        unchecked=np.isnan(fair) & ~too_young,
        referral_weight=referral_weight * maturity * counted,
        maturing=maturing,
    )
    return outcomes, audit
