"""Rules alone, the model alone, and both, each with the same number of checks."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from claimsift.evaluation.ranges import Estimate
from claimsift.monitoring.rule_review.judged import JudgedClaims, SelectedClaims
from claimsift.scoring.rules.fired import CLEAR, REFER, FiredRules

Way = Literal["rules", "model", "both"]


@dataclass(frozen=True)
class Catch:
    referred: float
    frauds_caught: Estimate | None
    hit_rate: Estimate | None
    saving: Estimate | None


@dataclass(frozen=True)
class StrategyComparison:
    """What each way catches in `referred` claims.

    The leads are paired differences in the `measure`. `rules_unaided` is the catch of the claims
    that rules refer, however many, and `model_alike` that of as many of the model's best.
    """

    referred: float
    measure: Literal["frauds", "saving"]
    ways: dict[Way, Catch]
    model_over_rules: Estimate
    both_over_model: Estimate
    rules_unaided: Catch | None
    model_alike: Catch | None


def _catch(selection: SelectedClaims) -> Catch:
    return Catch(selection.size, selection.frauds, selection.hit_rate(), selection.saving)


def _by_red_flags(fired: FiredRules) -> np.ndarray:
    """With no model, claims go by their ruling and then by how many red flags they raise."""
    raising = [rule.action != "clear" for rule in fired.rules]
    return fired.ruling * (len(raising) + 1.0) + fired.matrix[:, raising].sum(axis=1)


def _by_both(claims: JudgedClaims, fired: FiredRules) -> np.ndarray:
    places = np.unique(claims.priority, return_inverse=True)[1]
    return fired.ruling * float(len(places)) + places


def compare_ways(
    claims: JudgedClaims, fired: FiredRules, share: float
) -> StrategyComparison | None:
    """None where the outcomes cannot tell. Tied claims count at their expected value."""
    # No way may reach a cleared claim, so all have only as many places as that leaves.
    share = min(share, float(claims.size @ (fired.ruling != CLEAR)) / claims.total)
    priorities: dict[Way, np.ndarray] = {
        "rules": _by_red_flags(fired),
        "model": claims.priority,
        "both": _by_both(claims, fired),
    }
    ways = {way: claims.select(claims.best(share, order)) for way, order in priorities.items()}
    if not claims.complete or not all(selection.is_measured for selection in ways.values()):
        return None
    unaided = claims.select(fired.ruling == REFER)
    alike = claims.select(claims.best(unaided.size / claims.total))
    measured = unaided.is_measured and alike.is_measured
    return StrategyComparison(
        referred=share * claims.total,
        measure="saving" if claims.money else "frauds",
        ways={way: _catch(selection) for way, selection in ways.items()},
        model_over_rules=ways["model"].lead_over(ways["rules"]),
        both_over_model=ways["both"].lead_over(ways["model"]),
        rules_unaided=_catch(unaided) if measured else None,
        model_alike=_catch(alike) if measured else None,
    )
