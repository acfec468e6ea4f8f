"""Project the detection gap over years, as risk aversion shifts and fraudsters adapt.

A policyholder is tempted if staging a claim would pay, which is when its chance of success (1 less
the detection rate) is above their success threshold. The needed detection rate leaves at most the
share `tolerated` tempted, and the gap is that rate less the actual one. A `CostCurve` gives the
yearly spend that buys each rate. Rates within `TIE` of each other count as equal.
"""

from dataclasses import dataclass, replace

from claimsift.actuarial.policies import parse_number
from claimsift.actuarial.prevention import CostCurve
from claimsift.actuarial.temptation import target_threshold, temptation_of
from claimsift.actuarial.utility import TIE, Policyholders
from claimsift.errors import InputError
from claimsift.wording import setting

# The longest projection that a user may ask for.
MAX_YEARS = 50


@dataclass(frozen=True)
class ProjectedYear:
    """One year of a projection.

    `detection`, `share_tempted` and `fraud_loss` are what comes if nothing is done.
    `detection_to_buy` is the rate which, after the decay up to this year, still equals the needed
    rate. It is None if it would be above 100%. `spend` is its cost, or None if no curve reaches it.
    """

    year: int
    detection: float
    detection_needed: float
    gap: float
    share_tempted: float
    fraud_loss: float
    detection_to_buy: float | None
    spend: float | None


def read_drift(value: str | float) -> float:
    """Parse a yearly change in risk aversion, such as "-2%" or -0.02."""
    text = str(value).strip().replace("−", "-").replace(",", ".")
    drift = parse_number(text.removesuffix("%"))
    if drift is not None and text.endswith("%"):
        drift /= 100
    if drift is None or not -1 < drift < 1:
        raise InputError(
            setting("aversion_drift")
            + f' is "{value}", and must be between -100% and 100% a year.',
            "write it as -2% or -0.02.",
        )
    return drift


def project(
    holders: Policyholders,
    detection: float,
    tolerated: float,
    curve: CostCurve | None,
    *,
    years: int,
    drift: float,
    decay: float,
) -> list[ProjectedYear]:
    """Project each year t, with risk aversion × (1 + drift)^t, and detection × (1 − decay)^t."""
    projection = []
    for year in range(years + 1):
        aversion = holders.risk_aversion * (1 + drift) ** year
        temptation = temptation_of(replace(holders, risk_aversion=aversion))
        needed = 1 - target_threshold(temptation.thresholds, tolerated)
        retained = (1 - decay) ** year
        decayed = detection * retained
        to_buy = None
        if needed <= retained + TIE:
            to_buy = min(needed / retained, 1) if retained else 0.0
        spend = curve.at(to_buy) if curve and to_buy is not None else None
        share, loss = float(temptation.share(decayed)), float(temptation.fraud_loss(decayed))
        projection.append(
            ProjectedYear(year, decayed, needed, gap(needed, decayed), share, loss, to_buy, spend)
        )
    return projection


def gap(needed: float, detection: float) -> float:
    """Return the needed rate less the actual one, which is positive when detection falls short."""
    return 0.0 if abs(needed - detection) <= TIE else needed - detection
