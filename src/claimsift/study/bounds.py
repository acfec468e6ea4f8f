"""Learning bounds: how far the true error can lie above the training error."""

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


def hoeffding_term(rules: int, claims: float, risk: float = 0.05) -> float:
    """√(ln(2M/δ) / 2n), for M rules that were fixed before the n claims were seen."""
    return math.sqrt(math.log(2 * rules / risk) / (2 * claims))


@dataclass(frozen=True)
class Hoeffding:
    """Bounds on the true rates of one of several `rules`, however it was picked among them."""

    rules: int
    claims: float
    frauds: float
    total_error: float
    miss_rate: float


def hoeffding_bounds(
    rules: int, claims: float, frauds: float, total_error: float, miss_rate: float
) -> Hoeffding:
    """From the rates measured on claims that no rule was fitted on."""
    error = total_error + hoeffding_term(rules, claims)
    return Hoeffding(rules, claims, frauds, error, miss_rate + hoeffding_term(rules, frauds))


def growth_function(claims: int, dimension: int) -> int:
    """Σ C(n, i) for i ≤ h: the most ways in which rules of VC dimension h can label n claims."""
    if dimension >= claims:
        return 2**claims
    total = ways = 1
    for chosen in range(dimension):
        ways = ways * (claims - chosen) // (chosen + 1)
        total += ways
    return total


def growth_term(dimension: int, claims: int, risk: float = 0.05) -> float:
    """√((ln G(2n) − ln(δ/4)) / n), with G the growth function. The VC term rounds it up."""
    labellings = growth_function(2 * claims, dimension)
    return math.sqrt((math.log(labellings) - math.log(risk / 4)) / claims)


def vc_term(dimension: int, claims: int, risk: float = 0.05) -> float:
    """√((h·(ln(2n/h) + 1) − ln(δ/4)) / n)."""
    # Past 2n the formula would fall again, though such rules can label the claims in any way.
    dimension = min(dimension, 2 * claims)
    spread = dimension * (math.log(2 * claims / dimension) + 1)
    return math.sqrt((spread - math.log(risk / 4)) / claims)


def margin_dimension(radius: float, margin: float, columns: int | None = None) -> int:
    """min(⌈R²/ρ²⌉, p) + 1, for hyperplanes of margin ρ in a ball of radius R.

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


def _values(
    capacity: ModelCapacity, claims: int, training_error: float, risk: float
) -> dict[str, tuple[float, int | None]]:
    values: dict[str, tuple[float, int | None]] = {}
    if dimension := capacity.dimension:
        values["vc"] = training_error + vc_term(dimension, claims, risk), dimension
        # The exact sum is slow for large h, where it differs least from the VC term.
        if dimension <= 2_000:
            values["growth"] = training_error + growth_term(dimension, claims, risk), dimension
    if margin := capacity.margin:
        narrowed = margin_dimension(
            margin.radius, margin.width, dimension - 1 if dimension else None
        )
        values["margin"] = margin.margin_error + vc_term(narrowed, claims, risk), narrowed
    if capacity.support_vectors is not None:
        # Leaving out a claim that is not a support vector changes nothing.
        values["leave-one-out"] = capacity.support_vectors / claims, None
    return values


def learning_bounds(
    candidate: Candidate,
    fitted: FittedCandidate,
    sample: Sample,
    training_error: float,
    risk: float = 0.05,
) -> dict[str, Any]:
    """Each bound on the total error that applies to a fit, ready for JSON.

    `sample` is the training part before any balancing, and `training_error` the fit's total error
    on it. `bounds` lists `name`, `value`, `dimension` and `empty`: a bound of 1 or more says
    nothing. `notes` say why a bound is missing, and what the others speak of.
    """
    capacity = capacity_of(candidate, fitted, sample)
    equal = np.ptp(sample.weight) == 0
    claims = round(effective_count(sample.weight))
    bounds = [
        {"name": name, "value": float(value), "dimension": dimension, "empty": bool(value >= 1)}
        for name, (value, dimension) in _values(capacity, claims, training_error, risk).items()
    ]
    notes = list(capacity.notes)
    if bounds and (candidate.balance != "none" or candidate.weight != 1):
        notes.append(
            "The bounds speak of total error at the true fraud rate, which balancing and fraud "
            "weights raise on purpose. They say nothing of the miss rate."
        )
    if bounds and candidate.steps:
        notes.append("The steps are taken as fixed, though they were fitted to the same claims.")
    if bounds and not equal:
        notes.append("The claims have unequal weights, so their effective number stands for n.")
    return {
        "claims": claims,
        "risk": risk,
        "training_error": float(training_error),
        "bounds": bounds,
        "notes": notes,
    }


def structural_risk(bounds: dict[str, Any]) -> float:
    """Training error + the VC term, or the margin's form of it where that is less.

    `bounds` comes from `learning_bounds`. The risk is infinite where neither applies.
    """
    values = (bound["value"] for bound in bounds["bounds"] if bound["name"] in ("vc", "margin"))
    return min(values, default=math.inf)
