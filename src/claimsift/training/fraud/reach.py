"""How many of the next period's claims, and of its referrals, a forecast can speak for."""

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
_SHARE_OF_CAPACITY = 0.2


@dataclass(frozen=True)
class Reach:
    """`curve` counts the claims like those checked, from the highest priority down.

    Without one, all claims are like those checked.
    """

    curve: GainsCurve | None = None

    @property
    def share(self) -> float:
        """Of all claims, the share that is like those checked."""
        return float(self.curve.frauds[-1] / self.curve.claims[-1]) if self.curve else 1.0

    def referred(self, share: np.ndarray | float) -> np.ndarray:
        """The share of those claims that is among the best `share` of all."""
        return self.curve.recall(share) if self.curve else np.asarray(share)


def audit_advice(
    scope: CheckedScope, reach: Reach, share: float, budget: Budget, fraud_rate: float
) -> dict[str, float]:
    """What the forecast speaks for, and the random checks that would measure the rest.

    The other claims are presumed to hold fraud at half the rate of those checked.
    """
    claims = budget.period_claims
    capacity = max(budget.capacity or 0, share) * claims
    found, hidden = fraud_rate * (1 - scope.unchecked), fraud_rate / 2 * scope.unchecked
    needed = math.ceil(hidden * (Z90 / _MARGIN / (found + hidden)) ** 2)
    each_period = max(min(round(_SHARE_OF_CAPACITY * capacity), needed), 2)
    return {
        "share": reach.share,
        "referrals": float(reach.referred(share)) * reach.share * claims,
        "audit_needed": needed,
        "audit_each_period": each_period,
        "audit_periods": math.ceil(needed / each_period),
    }


def with_audit_hint(finding: Finding, advice: dict[str, float], period: str) -> Finding:
    each, periods = advice["audit_each_period"], advice["audit_periods"]
    hint = (
        f"About {advice['audit_needed']:,} random checks would give the total fraud to within "
        f"a quarter. At {each:,} a {period}, out of the same capacity, that takes {periods:,} "
        f"{period}{'s' * (periods > 1)}: score with "
        + setting("audit", each)
        + " and "
        + setting("audit_in_capacity")
        + "."
    )
    return replace(finding, hint=hint)
