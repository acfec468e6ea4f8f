"""New rules, found on earlier claims and kept only if later ones bear them out."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from claimsift.evaluation.ranges import Z90, Estimate
from claimsift.monitoring.rule_review.bars import ReviewCapacity, bars_for
from claimsift.monitoring.rule_review.drafts import Draft, as_pasted, draft_rule
from claimsift.monitoring.rule_review.judged import JudgedClaims, SelectedClaims
from claimsift.monitoring.rule_review.search import RuleSearch, excess_divergence
from claimsift.scoring.rules.declarations import Action, RuleSet
from claimsift.scoring.rules.fired import REFER, FiredRules

_DRAFTS_FROM_A_SEARCH, _MAX_SUGGESTED = 4, 3
# The chance of any suggestion where outcomes have nothing to do with the columns.
_FALSE_SUGGESTION = 0.01
# Two rules are much the same if they share this much of their claims.
_SAME_CLAIMS = 0.7


@dataclass(frozen=True)
class Suggestion:
    """A rule's text, and its record on claims that did not suggest it.

    `frauds_new` are those that no `refer` rule of the file finds, and `frauds_only` those of them
    that the model misses too.
    """

    name: str
    action: Action
    toml: str
    fired: float
    hit_rate: Estimate | None
    frauds_new: Estimate | None
    frauds_only: Estimate | None


@dataclass(frozen=True)
class Suggestions:
    """Rules that were sought in `searched` claims with outcomes, and judged on `claims` others."""

    searched: int
    claims: float
    fraud_rate: float
    rules: list[Suggestion]


def _chance(some: SelectedClaims, others: SelectedClaims) -> float:
    """A bound on the chance that `some` of the `others` hold so many frauds by luck."""
    rate, usual = some.hit_rate(), others.hit_rate()
    if rate is None or usual is None:
        return 1.0
    return math.exp(-some.evidence * excess_divergence(rate.value, usual.value))


def _alike(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(np.sum(one & other) >= _SAME_CLAIMS * np.sum(one | other))


def _borne_out(
    drafts: Sequence[Draft],
    new: FiredRules,
    claims: JudgedClaims,
    fired: FiredRules,
    capacity: ReviewCapacity,
) -> Iterator[Suggestion]:
    """Each draft must hold on the claims that neither the file nor an earlier draft has taken.

    It is to `refer` if its claims fit the capacity and reach every bar, and else to `flag`.
    """
    bars = {kind: bar.value for kind, bar in bars_for(claims, capacity, Z90).items()}
    uncovered, missed = fired.ruling != REFER, 1 - claims.best(capacity.share)
    known = [fired.matrix[:, at] for at, rule in enumerate(fired.rules) if rule.action != "clear"]
    still_open, everyone = uncovered.copy(), claims.select(np.ones(len(uncovered)))
    for draft, fires in zip(drafts, new.matrix.T, strict=True):
        added, selection = claims.select(fires & still_open), claims.select(fires)
        gain = added.gain()
        if gain is None or gain.value < bars["random"] or any(_alike(fires, k) for k in known):
            continue
        if _chance(added, everyone) < _FALSE_SUGGESTION / len(drafts):
            still_open &= ~fires
            fits = selection.size <= capacity.share * claims.total
            action: Action = "refer" if fits and gain.value >= max(bars.values()) else "flag"
            yield Suggestion(
                draft.name,
                action,
                draft.toml(action),
                selection.size,
                selection.hit_rate(),
                claims.select(fires & uncovered).frauds,
                claims.select((fires & uncovered) * missed).frauds,
            )


def suggest_rules(
    search: RuleSearch,
    among: Sequence[np.ndarray],
    rules: RuleSet,
    fire: Callable[[RuleSet], FiredRules],
    claims: JudgedClaims,
    fired: FiredRules,
    capacity: ReviewCapacity,
) -> Suggestions | None:
    """Search each group `among` the search's claims, and judge the drafts on `claims`.

    `fire` applies rules to those as scoring would, so a figure is for the very text that is shown.
    The result is None where no outcome could judge a rule.
    """
    usual = claims.select(np.ones(len(claims.size))).hit_rate()
    if usual is None or not (claims.representative and claims.complete):
        return None
    found = [terms for group in among for terms in search.rules(group, _DRAFTS_FROM_A_SEARCH)]
    drafts: list[Draft] = []
    for terms in {frozenset(terms): terms for terms in found}.values():
        drafts.append(draft_rule(terms, search.features.inputs, rules, drafts))
    kept = []
    if drafts:
        kept = list(_borne_out(drafts, fire(as_pasted(drafts, rules)), claims, fired, capacity))
    return Suggestions(len(search.fraud), claims.total, usual.value, kept[:_MAX_SUGGESTED])
