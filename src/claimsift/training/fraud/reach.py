"""How much of the next period a forecast can speak for, if only some claims were checked.

Fraud is known only among claims like those that investigators checked. An audit, which checks
claims at random, would measure it among the rest.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from claimsift.dataset.outcomes.scope import CheckedScope
from claimsift.evaluation.ranges import Z90
from claimsift.evaluation.ranking import GainsCurve
from claimsift.findings import Finding
from claimsift.training.settings import Budget
from claimsift.wording import setting

# An audit is to give the total fraud to within this share of it.
_MARGIN = 0.25
# Random checks may take up this share of the capacity for referrals.
_SHARE_OF_CAPACITY = 0.2


@dataclass(frozen=True)
class Reach:
    """Where the claims like those checked lie in the model's ranking.

    `curve` is a gains curve that counts such claims in place of frauds, from the highest priority
    down. It is None if all claims are like those checked.
    """

    curve: GainsCurve | None = None

    @property
    def share(self) -> float:
        """Of all claims, the share that is like those checked."""
        return float(self.curve.frauds[-1] / self.curve.claims[-1]) if self.curve else 1.0

    def referred(self, share: np.ndarray | float) -> np.ndarray:
        """Return the share of the claims like those checked that lie in the top `share` of all."""
        return self.curve.recall(share) if self.curve else np.asarray(share)


def audit_advice(
    scope: CheckedScope, reach: Reach, share: float, budget: Budget, fraud_rate: float
) -> dict[str, float]:
    """Return what the forecast speaks for, and the random checks that would measure the rest.

    `share` is the share of claims referred, and `fraud_rate` is that among the checked claims. The
    others are presumed to hold fraud at half that rate.
    """
    claims = budget.period_claims
    capacity = max(budget.capacity or 0, share) * claims
    visible, hidden = fraud_rate * (1 - scope.unchecked), fraud_rate / 2 * scope.unchecked
    needed = math.ceil(hidden * (Z90 / _MARGIN / (visible + hidden)) ** 2)
    each_period = max(min(round(_SHARE_OF_CAPACITY * capacity), needed), 2)
    return {
        "share": reach.share,
        "referrals": float(reach.referred(share)) * reach.share * claims,
        "audit_needed": needed,
        "audit_each_period": each_period,
        "audit_periods": math.ceil(needed / each_period),
    }


def with_audit_hint(finding: Finding, advice: dict[str, float], period: str) -> Finding:
    """Return the finding with `audit_advice` as its hint. `period` is a word such as "month"."""
    checks, periods = advice["audit_each_period"], advice["audit_periods"]
    unit = f"{period}s" if periods > 1 else period
    hint = (
        f"About {advice['audit_needed']:,} random checks would give the total fraud to within "
        f"a quarter. At {checks:,} a {period}, out of the same capacity, that takes {periods:,} "
        f"{unit}: score with "
        + setting("audit", checks)
        + " and "
        + setting("audit_in_capacity")
        + "."
    )
    return replace(finding, hint=hint)
