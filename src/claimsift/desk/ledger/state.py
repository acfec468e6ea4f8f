"""The state of one claim and of its case, as the derived tables hold it.

A case is a claim's place in the investigators' queue. A claim is up for referral while the desk may
still open a case for its score. The audit is a random sample of the claims that are not referred,
which measures the fraud that the model misses.

A fact is an event in the log that changes a claim's state. A claim is linked to a fraud if they
share a personal value, such as a phone. A history is a file of old claims. The capacity is the
number of cases that may open in a week.
"""

from dataclasses import dataclass
from datetime import date, datetime

from claimsift.desk.values import CaseStatus, Outcome, OutcomeSource, Reason

# The tiers of the queue: what a rule, a link, a shared picture or a handler brings, the rest, and
# what a rule clears.
FIRST, USUAL, CLEARED = range(3)
# Audits come last in the first tier, oldest first. By their scores they would never be reached, or
# only the highest would, which is no random sample.
_AUDITS_PLACE = 1e300


@dataclass(frozen=True, slots=True)
class Score:
    """The figures of one score. Claims rank by `tier`, and then by falling `priority`.

    `score_number` counts the claim's scores from 1, and `version` is the version that was scored.
    `over_cutoff` says whether the model's cutoff or a rule would refer the claim.
    """

    score_number: int
    version: int
    claim_date: date | None
    tier: int
    priority: float
    score: float
    probability: float | None
    amount: float | None
    over_cutoff: bool


@dataclass(slots=True)
class CaseState:
    """A claim's case.

    `week` is the Monday of the week in whose capacity it takes a place as a referral or a link.
    A case is `touched` once a person has acted on it, and the desk then never withdraws it.
    If a link or a handler has opened a closed case again, `earlier` holds the closed case as JSON.
    """

    status: CaseStatus
    opened_for: Reason
    opened_at: datetime
    changed_by: str
    week: date | None = None
    owner: str | None = None
    follow_up: date | None = None
    closed_at: datetime | None = None
    touched: bool = False
    version: int = 0
    earlier: str | None = None


@dataclass(slots=True)
class ClaimState:
    """All that follows from one claim's facts.

    `first_day` is when the claim was first up for referral, and `day` is when it last was. Both are
    None for a claim that arrived as history or with its outcome. `score` is that of version 1.
    `place` is minus the latest score's priority, so that the best claim of a tier sorts first.

    A claim can be chosen for a check on four grounds, each independent of the others: it is
    referred for its score or by a rule (`refer`), `drawn` for the audit with the probability
    `chance`, `linked_to` the fraud with that number, or `matched_to` a claim with which it shares a
    picture. `checker` is who chose a check that the desk did not: "person", or "audit", "model" or
    "rule" if a file says so. `handler` is the first claims handler who referred the claim while it
    was not known as a fraud.

    The `outcome_date` of an undated fraud is the day of its load. `reported` is the last outcome
    that a file gave, whether or not it counts. `heard_batch` is the transaction that brought the
    outcome, or else the claim. A claim is `disputed` while a file disagrees with its outcome.
    """

    number: int
    id: str | None = None
    version: int = 0
    score_number: int = 0
    claim_date: date | None = None
    first_day: date | None = None
    day: date | None = None
    tier: int | None = None
    place: float | None = None
    score: float | None = None
    amount: float | None = None
    over_cutoff: bool = False
    refer: bool | None = None
    drawn: bool = False
    chance: float | None = None
    linked_to: int | None = None
    matched_to: int | None = None
    outcome: Outcome | None = None
    outcome_source: OutcomeSource | None = None
    outcome_date: date | None = None
    date_is_stated: bool = False
    investigated: bool | None = None
    checker: str | None = None
    handler: str | None = None
    saved: float | None = None
    reported: Outcome | None = None
    disputed: bool = False
    heard_batch: int = 0
    case: CaseState | None = None

    def use_score(self, score: Score) -> None:
        """Make a score the claim's latest."""
        self.score_number, self.version = score.score_number, score.version
        self.claim_date, self.amount = score.claim_date, score.amount
        self.tier, self.place = score.tier, -score.priority
        self.over_cutoff = score.over_cutoff
        if score.version == 1:
            self.score = score.score

    @property
    def key(self) -> str | None:
        """The id as a search compares it."""
        return None if self.id is None else self.id.casefold()

    @property
    def has_case(self) -> bool:
        """Whether the claim has an open or a closed case."""
        return self.case is not None and self.case.status != "withdrawn"

    @property
    def is_open(self) -> bool:
        """Whether the claim has an open case."""
        return self.case is not None and self.case.status == "open"

    @property
    def is_being_worked(self) -> bool:
        """Whether the claim has an open case on which a person has acted."""
        return self.case is not None and self.case.status == "open" and self.case.touched

    @property
    def is_flagged(self) -> bool:
        """Whether the claim is chosen for its link to a fraud, or for a picture that it shares."""
        return self.linked_to is not None or self.matched_to is not None

    @property
    def _is_opened_for_a_picture(self) -> bool:
        """Whether the claim's latest case was opened because it shares a picture."""
        return self.case is not None and self.case.opened_for == "photo"

    @property
    def is_certain(self) -> bool:
        """Whether the claim is checked whatever the audit draws."""
        return bool(self.refer) or self.is_flagged

    @property
    def grounds(self) -> set[Reason]:
        """The reasons for which the desk wants the case open."""
        reasons: set[Reason] = set()
        if self.linked_to is not None:
            reasons.add("linked")
        # A claim that was cleared in spite of a picture does not need a later case for it.
        if self.matched_to is not None and (self.outcome is None or self._is_opened_for_a_picture):
            reasons.add("photo")
        if self.day is not None and self.outcome is None:
            if self.refer:
                reasons.add("score")
            if self.drawn:
                reasons.add("audit")
        return reasons

    @property
    def case_reason(self) -> Reason:
        """The reason that the case shows: its strongest ground, or else why it was opened."""
        assert self.case is not None
        if self.matched_to is not None and (
            self.linked_to is None or self._is_opened_for_a_picture
        ):
            return "photo"
        if self.linked_to is not None:
            return "linked"
        if self.case.opened_for in ("by-hand", "handler") or self.day is None:
            return self.case.opened_for
        if self.refer:
            return "rule" if self.tier == FIRST else "score"
        if self.drawn:
            return "audit"
        return self.case.opened_for if self.handler is None else "handler"

    @property
    def case_rank(self) -> tuple[int | None, float | None]:
        """The case's tier and place in the queue."""
        if self.is_flagged:
            return FIRST, self.place
        if self.case_reason == "audit":
            return FIRST, _AUDITS_PLACE
        # A handler knows what the score does not, so a low score must not leave the case unreached.
        if self.handler is not None or self.case_reason == "handler":
            return FIRST, self.place
        return self.tier, self.place

    # The rest of the properties are columns of the store as a source of claims.

    @property
    def known_on(self) -> date | None:
        """The outcome's date, unless it is merely the day on which a history was loaded."""
        is_unknown = self.outcome_source == "history" and not self.date_is_stated
        return None if is_unknown else self.outcome_date

    @property
    def audit(self) -> bool | None:
        """Whether the claim is checked for the audit alone, or None if it was in no plan."""
        return None if self.refer is None else self.drawn and not self.refer

    @property
    def check_probability(self) -> float | None:
        """The chance by which the outcome is weighted.

        A link that is found after the draw leaves it as it was. Such a link may follow from the
        draw itself, as when an audit finds a ring, so counting it as certain would bias the rates.
        """
        return 1.0 if self.refer and self.chance is not None else self.chance
