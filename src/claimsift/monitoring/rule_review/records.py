"""Each rule's record: how often it fires, how often rightly, and whether it pays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from claimsift.evaluation.ranges import Estimate
from claimsift.monitoring.rule_review.bars import BarKind, ReviewCapacity, bars_for, critical_z
from claimsift.monitoring.rule_review.judged import JudgedClaims, SelectedClaims, clearly_below
from claimsift.scoring.rules.declarations import Action, Rule
from claimsift.scoring.rules.fired import CLEAR, FiredRules

RuleVerdict = Literal[
    "pays", "beats-chance", "does-not-pay", "undecided", "changes-nothing", "never-fired"
]

# The chance that luck alone condemns any sound rule of a file.
_FALSE_VERDICT = 0.05
_MIN_OUTCOMES = 10


@dataclass(frozen=True)
class Shortfall:
    """What one check of a rule's claims brings, and what it brings at the `bar`."""

    bar: BarKind
    gain: float
    gain_at_bar: float
    claims: float


@dataclass(frozen=True)
class RuleRecord:
    """A `clear` rule is `right` about an honest claim, and any other about a fraud.

    `frauds_alone` are those that no other rule of its action, nor any `refer` rule, fired for.
    `frauds_only` are those of them about which the model, at capacity, decides otherwise.
    """

    name: str
    action: Action
    fired: float
    share: float
    checked: int
    right: Estimate | None
    frauds: Estimate | None
    frauds_alone: Estimate | None
    frauds_only: Estimate | None
    verdict: RuleVerdict
    shortfall: Shortfall | None


def _bars_of(rule: Rule, bars: Mapping[BarKind, Estimate]) -> dict[BarKind, Estimate]:
    """A flag need only tell something, and a referral that displaces none only earn its cost."""
    if rule.action == "flag":
        return {kind: bar for kind, bar in bars.items() if kind == "random"}
    if "review-cost" in bars and "borderline" not in bars:
        return {"review-cost": bars["review-cost"]}
    return dict(bars)


def _verdict(
    rule: Rule, decided: SelectedClaims, bars: Mapping[BarKind, Estimate], z: float
) -> tuple[RuleVerdict, Shortfall | None]:
    """`decided` are the claims that the rule puts forward, or that it keeps from a check."""
    if not decided.size:
        return "changes-nothing", None
    gain, bars = decided.gain(z), _bars_of(rule, bars)
    if not (gain and bars and decided.is_measured and decided.evidence >= _MIN_OUTCOMES):
        return "undecided", None
    above = all(clearly_below(bar, gain) for bar in bars.values())
    below = next((kind for kind, bar in bars.items() if clearly_below(gain, bar)), None)
    if rule.action == "clear":
        if not above:
            return ("pays" if below else "undecided"), None
        below = max(bars, key=lambda kind: bars[kind].value)
    elif above:
        return "pays", None
    elif below is None:
        telling = "random" in bars and clearly_below(bars["random"], gain)
        return ("beats-chance" if telling else "undecided"), None
    return "does-not-pay", Shortfall(below, gain.value, bars[below].value, decided.size)


def _rightly(rule: Rule, selection: SelectedClaims) -> Estimate | None:
    rate = selection.hit_rate()
    if rate is None or rule.action != "clear":
        return rate
    return Estimate(1 - rate.value, 1 - rate.high, 1 - rate.low)


def rule_records(
    claims: JudgedClaims, fired: FiredRules, capacity: ReviewCapacity
) -> Iterator[RuleRecord]:
    z = critical_z(_FALSE_VERDICT, len(fired.rules))
    bars, picked = bars_for(claims, capacity, z), claims.best(capacity.share)
    rivals = {
        action: fired.matrix[:, [r.action in (action, "refer") for r in fired.rules]].sum(axis=1)
        for action in {rule.action for rule in fired.rules}
    }
    for rule, column in zip(fired.rules, fired.matrix.T, strict=True):
        fires = np.ascontiguousarray(column)
        selection, alone = claims.select(fires), fires & (rivals[rule.action] == 1)
        clears = rule.action == "clear"
        decided = claims.select(picked * (fires & (fired.ruling == CLEAR))) if clears else selection
        verdict, shortfall = _verdict(rule, decided, bars, z)
        only = claims.select(alone * (picked if clears else 1 - picked))
        yield RuleRecord(
            name=rule.name,
            action=rule.action,
            fired=selection.size,
            share=selection.size / claims.total,
            checked=int(np.count_nonzero(claims.weight[selection.rows])),
            right=_rightly(rule, selection),
            frauds=selection.frauds,
            frauds_alone=claims.select(alone).frauds,
            frauds_only=only.frauds if claims.complete else None,
            verdict=verdict if selection.size else "never-fired",
            shortfall=shortfall,
        )
