"""Learning bounds: how far the true error can lie above the training error.

A bound fails with probability at most δ, the `risk`. n is the number of claims. h is the
Vapnik–Chervonenkis (VC) dimension: the most claims that a class of rules can label in every way.

A rule is a classifier, and a candidate is a model with its settings. A candidate's `steps` are its
preprocessing, such as PCA, and its `balance` is how it resamples the classes.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from claimsift.dataset.sample import Sample
from claimsift.errors import InputError
from claimsift.evaluation.ranking import effective_count
from claimsift.models.family import Candidate
from claimsift.models.fitting import FittedCandidate
from claimsift.study.capacity import ModelCapacity, capacity_of

# The default δ: each bound holds with 95% confidence.
_RISK = 0.05


def hoeffding_term(rules: int, claims: float, risk: float = _RISK) -> float:
    """Return √(ln(2M/δ) / 2n), for M rules that were fixed before the n claims were seen."""
    return math.sqrt(math.log(2 * rules / risk) / (2 * claims))


@dataclass(frozen=True)
class HoeffdingBounds:
    """Bounds on the true rates of one of several `rules`, however it was picked among them.

    `total_error` and `miss_rate` are the upper bounds. `claims` and `frauds` are the effective
    numbers of test claims and of frauds on which they rest.
    """

    rules: int
    claims: float
    frauds: float
    total_error: float
    miss_rate: float


def hoeffding_bounds(
    rules: int, claims: float, frauds: float, total_error: float, miss_rate: float
) -> HoeffdingBounds:
    """Bound the true error and miss rate, given those measured on held-out claims."""
    error = total_error + hoeffding_term(rules, claims)
    return HoeffdingBounds(rules, claims, frauds, error, miss_rate + hoeffding_term(rules, frauds))


def growth_function(claims: int, dimension: int) -> int:
    """Return Σ C(n, i) for i ≤ h: the most labellings of n claims by rules of dimension h."""
    if dimension >= claims:
        return 2**claims
    total = ways = 1
    for chosen in range(dimension):
        ways = ways * (claims - chosen) // (chosen + 1)
        total += ways
    return total


def growth_term(dimension: int, claims: int, risk: float = _RISK) -> float:
    """Return √((ln G(2n) − ln(δ/4)) / n), with G the growth function. It is at most `vc_term`."""
    labellings = growth_function(2 * claims, dimension)
    return math.sqrt((math.log(labellings) - math.log(risk / 4)) / claims)


def vc_term(dimension: int, claims: int, risk: float = _RISK) -> float:
    """Return the VC bound's addition to the training error: √((h·(ln(2n/h) + 1) − ln(δ/4)) / n)."""
    # Past 2n the formula would fall again, though such rules can label the claims in any way.
    dimension = min(dimension, 2 * claims)
    log_growth = dimension * (math.log(2 * claims / dimension) + 1)
    return math.sqrt((log_growth - math.log(risk / 4)) / claims)


def margin_dimension(radius: float, margin: float, columns: int | None = None) -> int:
    """Bound the VC dimension of hyperplanes with margin ρ, on p columns in a ball of radius R.

    The bound is min(⌈R²/ρ²⌉, p) + 1.

    `columns` is None where the space has no finite dimension, as with the radial kernel.
    """
    if not (0 <= radius < math.inf and margin > 0):
        raise InputError(
            f"A radius of {radius:g} and a margin of {margin:g} give no bound.",
            "the margin must be positive, and the radius finite and not negative.",
        )
    # Rounding must not lift a whole ratio, such as (0.9 / 0.3)², to the next number.
    ratio = math.ceil(min(radius / margin, 1e9) ** 2 * (1 - 1e-12))
    return (ratio if columns is None else min(ratio, columns)) + 1


def _bound_values(
    capacity: ModelCapacity, claims: int, training_error: float
) -> dict[str, tuple[float, int | None]]:
    """Map the name of each bound that applies to its value and the VC dimension that it used."""
    values: dict[str, tuple[float, int | None]] = {}
    if dimension := capacity.dimension:
        values["vc"] = training_error + vc_term(dimension, claims), dimension
        # The exact sum is slow for large h, where it differs least from the VC term.
        if dimension <= 2_000:
            values["growth"] = training_error + growth_term(dimension, claims), dimension
    if margin := capacity.margin:
        # A hyperplane's VC dimension is its number of columns plus 1.
        margin_vc = margin_dimension(
            margin.radius, margin.width, dimension - 1 if dimension else None
        )
        values["margin"] = margin.margin_error + vc_term(margin_vc, claims), margin_vc
    if capacity.support_vectors is not None:
        # Leaving out a claim that is not a support vector changes nothing.
        values["leave-one-out"] = capacity.support_vectors / claims, None
    return values


def learning_bounds(
    candidate: Candidate, fitted: FittedCandidate, sample: Sample, training_error: float
) -> dict[str, Any]:
    """Return each bound on the total error that applies to a fit, ready for JSON.

    `sample` is the training part before any balancing, and `training_error` the fit's total error
    on it. `bounds` lists `name`, `value`, `dimension` and `empty`: a bound of 1 or more says
    nothing. `notes` say why a bound is missing, and what the others speak of.
    """
    capacity = capacity_of(candidate, fitted, sample)
    equal_weights = np.ptp(sample.weight) == 0
    claims = round(effective_count(sample.weight))
    bounds = [
        {"name": name, "value": float(value), "dimension": dimension, "empty": bool(value >= 1)}
        for name, (value, dimension) in _bound_values(capacity, claims, training_error).items()
    ]
    notes = list(capacity.notes)
    if bounds and (candidate.balance != "none" or candidate.weight != 1):
        notes.append(
            "The bounds speak of total error at the true fraud rate, which balancing and fraud "
            "weights raise on purpose. They say nothing of the miss rate."
        )
    if bounds and candidate.steps:
        notes.append("The steps are taken as fixed, though they were fitted to the same claims.")
    if bounds and not equal_weights:
        notes.append("The claims have unequal weights, so their effective number stands for n.")
    return {
        "claims": claims,
        "risk": _RISK,
        "training_error": float(training_error),
        "bounds": bounds,
        "notes": notes,
    }


def structural_risk(bounds: dict[str, Any]) -> float:
    """Return the lesser of the VC bound and the margin bound on the total error.

    `bounds` comes from `learning_bounds`. The risk is infinite where neither applies.
    """
    values = (bound["value"] for bound in bounds["bounds"] if bound["name"] in ("vc", "margin"))
    return min(values, default=math.inf)
