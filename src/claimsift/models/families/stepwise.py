"""Logistic regression on columns that are added and dropped one at a time, by AIC or BIC."""

import numpy as np

from claimsift.evaluation.probability import logit, sigmoid
from claimsift.models.encodings.standard import standard_encoding
from claimsift.models.families.penalised import fit_ridge, has_converged
from claimsift.models.family import Design, Family, LearnedClassifier, Settings, one_of
from claimsift.scoring.model_file.scorers.linear import Linear
from claimsift.scoring.model_file.terms import design_column_inputs

# A light ridge, because a value with no fraud would otherwise have no finite coefficient.
_COST = 2.0


def _fit(design: Design, used: np.ndarray) -> tuple[Linear, bool]:
    coefficients = np.zeros(len(used))
    if not used.any():
        level = float(logit(np.average(design.fraud, weights=design.weight)))
        return Linear(coefficients=coefficients, intercept=level), True
    model = fit_ridge(design.values[:, used], design, _COST)
    coefficients[used] = model.coef_[0]
    return Linear(coefficients=coefficients, intercept=model.intercept_[0]), has_converged(model)


def _gains(design: Design, fit: Linear, kept: list[int], price: float) -> np.ndarray:
    """For each input, how far the criterion falls if it enters (Rao's test) or leaves (Wald's)."""
    source = design_column_inputs(design.terms)
    probability = sigmoid(fit.score(design.values))
    information = design.weight * probability * (1 - probability)
    centred = design.values - information @ design.values / information.sum()
    slope = (design.weight * (design.fraud - probability)) @ centred
    centred *= np.sqrt(information)[:, None]
    curvature = centred.T @ centred + np.eye(len(source)) / _COST
    used = np.isin(source, kept)
    covariance = np.linalg.inv(curvature[np.ix_(used, used)])
    unexplained = curvature - curvature[:, used] @ covariance @ curvature[used]
    gains = np.full(len(design.inputs), -np.inf)
    for position in np.unique(source):
        if position in kept:
            block = source[used] == position
            spread, effect = covariance[np.ix_(block, block)], fit.coefficients[used][block]
            change = -effect @ np.linalg.solve(spread, effect)
        else:
            block = source == position
            spread = np.linalg.inv(unexplained[np.ix_(block, block)])
            change = slope[block] @ spread @ slope[block]
        freedom = max(len(spread) - spread.trace() / _COST, 1.0)
        gains[position] = change + price * freedom * (1 if position in kept else -1)
    return gains


def _learn(design: Design, settings: Settings, seed: int) -> LearnedClassifier:
    # Where one class is rare, its count is the sample size that BIC should see.
    rarer = min(design.fraud.sum(), (~design.fraud).sum())
    price = 2.0 if settings["stop"] == "aic" else max(float(np.log(rarer)), 2.0)
    kept: list[int] = []
    visited = set()
    while True:
        visited.add(frozenset(kept))
        fit, converged = _fit(design, np.isin(design_column_inputs(design.terms), kept))
        gains = _gains(design, fit, kept, price)
        best = int(gains.argmax())
        moved = (
            [position for position in kept if position != best] if best in kept else [*kept, best]
        )
        if gains[best] <= 0 or frozenset(moved) in visited:
            break
        kept = moved
    names = [design.inputs[position].label for position in kept]
    facts = {"stop": settings["stop"], "kept": names, "columns": len(design.inputs)}
    return LearnedClassifier(fit.score, lambda: fit, converged, lambda: {"stepwise": facts})


STEPWISE = Family(
    "stepwise",
    standard_encoding,
    _learn,
    parameters={"stop": one_of("aic", "bic")},
    tuning=({}, {"stop": "bic"}),
    fraud_weights=(1.0,),
    most_claims=100_000,
)
