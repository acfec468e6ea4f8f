"""Risk measures, shared by the transform and the simulation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Risk:
    """The risk measures of a loss.

    The value at risk is the least loss that is not exceeded at the confidence level.
    The tail value at risk adds the expected excess over it, divided by 1 − level.
    Capital is the value at risk less the mean.
    """

    mean: float
    standard_deviation: float
    value_at_risk: float
    tail_value_at_risk: float
    capital: float


def risk_of(
    mean: float, variance: float, value_at_risk: float, excess: float, level: float
) -> Risk:
    """Build the risk measures. `excess` is the expected loss beyond the value at risk."""
    tail = value_at_risk + max(excess, 0) / (1 - level)
    # Thirteen digits drop the float noise that would print 26,125,000 as 26,124,999.999999996.
    mean, deviation, value_at_risk, tail = (
        float(f"{amount:.13g}") for amount in (mean, max(variance, 0) ** 0.5, value_at_risk, tail)
    )
    return Risk(mean, deviation, value_at_risk, tail, float(f"{value_at_risk - mean:.13g}"))
