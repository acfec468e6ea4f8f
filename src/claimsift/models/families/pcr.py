"""Logistic regression on the first principal components."""

from claimsift.models.encodings.standard import standard_encoding
from claimsift.models.extraction import principal_components
from claimsift.models.families.penalised import fit_ridge, has_converged
from claimsift.models.family import Design, Family, LearnedClassifier, Settings, whole
from claimsift.scoring.model_file.scorers.linear import Linear


def _learn(design: Design, settings: Settings, seed: int) -> LearnedClassifier:
    """Fit a ridge logistic regression on the components, and export it as one linear scorer."""
    centre, directions = principal_components(design.values, settings["components"])
    model = fit_ridge((design.values - centre) @ directions, design, 1.0)
    coefficients = directions @ model.coef_[0]
    return LearnedClassifier(
        lambda values: model.decision_function((values - centre) @ directions),
        lambda: Linear(
            coefficients=coefficients, intercept=model.intercept_[0] - centre @ coefficients
        ),
        has_converged(model),
    )


PCR = Family(
    "pcr",
    standard_encoding,
    _learn,
    parameters={"components": whole(30, 1, 1_000)},
    tuning=({}, {"components": 10}, {"components": 60}),
)
