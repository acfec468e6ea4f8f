"""Deterrence and solvency capital."""

from claimsift.actuarial.individual import success_threshold
from claimsift.actuarial.portfolio import deterrence
from claimsift.actuarial.solvency import capital

__all__ = ["capital", "deterrence", "success_threshold"]
