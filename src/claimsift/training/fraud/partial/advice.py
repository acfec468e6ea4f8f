"""Say what a forecast from partial checks assumes, and how many random checks would narrow it.

With partial checks, only some claims were ever checked for fraud: those that were "picked", usually
by people, and a few that were "passed over" and checked all the same. The dataset's `scope` marks
them. The "gap" is how far the log-odds of fraud of a passed-over claim lie below those of a like
claim that was picked. A scenario assumes one fraud rate among the passed-over claims, and the
"catch" is the number of frauds among the claims that would be referred.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.evaluation.ranges import Estimate
from claimsift.findings import Finding
from claimsift.scoring.model_file.forecast import Forecast
from claimsift.training.fraud.partial.gap import GapEstimate
from claimsift.wording import setting

# The sizes of audit that are tried: round numbers from 20 to 150,000.
_AUDIT_SIZES = [
    int(size * 10**power) for power in range(4) for size in (20, 30, 40, 60, 80, 100, 150)
]
# Random checks may take up this share of the capacity for referrals.
_SHARE_OF_CAPACITY = 0.2


def checks_to_halve(estimate: GapEstimate, catches: list[Estimate]) -> int | None:
    """Return how many more random checks would halve the range of the catch, or None if none would.

    `catches` has the catch in the central, the low and the high scenario.

    More checks narrow the plausible fraud rates. The catch's range at the narrower ends is
    interpolated between those of the three scenarios.
    """
    central, low, high = catches
    now = estimate.passed_over_rate()
    rates = [now.low, now.value, now.high]
    width = high.high - low.low
    for checks in _AUDIT_SIZES:
        then = estimate.passed_over_rate(checks)
        bottom = np.interp(then.low, rates, [low.low, central.low, high.low])
        top = np.interp(then.high, rates, [low.high, central.high, high.high])
        if top - bottom <= width / 2:
            return checks
    return None


def checks_summary(
    dataset: Dataset, estimate: GapEstimate | None, forecasts: list[Forecast], capacity: float
) -> dict[str, Any]:
    """Return the summary's entry on who was checked, what is assumed, and the audit to make.

    `estimate` is None if it is only presumed that some claims went unchecked. `forecasts` are those
    of the central, the low and the high scenario. `capacity` is the number of checks in a period.

    In the result, `unchecked` is the share of claims that nobody checked. `odds_ratio` compares the
    odds of fraud of a picked claim with those of a like claim that was passed over. The three audit
    entries give the random checks that would halve the range, in all and in each period, and the
    periods that this takes. They are None if no audit would halve it.
    """
    scope, outcomes = dataset.scope, dataset.outcomes
    assert scope is not None
    fraud = (outcomes.outcome == 1) & outcomes.counted
    passed_over = scope.checked & ~scope.picked
    catches = [forecast.over(forecast.claims)["frauds_at_capacity"] for forecast in forecasts]
    checks = checks_to_halve(estimate, catches) if estimate and len(catches) > 1 else None
    # An audit has at least two checks in a period.
    per_period = checks and max(min(round(_SHARE_OF_CAPACITY * capacity), checks), 2)
    return {
        "unchecked": scope.unchecked_share,
        "basis": estimate.basis if estimate else "presumed",
        "odds_ratio": math.exp(estimate.gap) if estimate else None,
        "picked": int(scope.picked.sum()),
        "picked_frauds": int(np.sum(scope.picked & fraud)),
        "passed_over_checks": int(passed_over.sum()),
        "passed_over_frauds": int(np.sum(passed_over & fraud)),
        "audit_needed": checks,
        "audit_each_period": per_period,
        "audit_periods": math.ceil(checks / per_period) if checks and per_period else None,
    }


def with_audit_hint(finding: Finding, plan: dict[str, Any], period: str) -> Finding:
    """Return a warning to the user, with advice on the audit to make as its hint.

    `plan` is the result of `checks_summary`, and `period` is a word such as "month".
    """
    if plan["audit_needed"] is None:
        return finding
    checks, periods = plan["audit_each_period"], plan["audit_periods"]
    unit = f"{period}s" if periods > 1 else period
    hint = (
        f"About {plan['audit_needed']:,} random checks would halve the forecast's range. At "
        f"{checks:,} a {period}, out of the same capacity, that takes {periods:,} {unit}: "
        "score with " + setting("audit", checks) + " and " + setting("audit_in_capacity") + "."
    )
    return replace(finding, hint=hint)
