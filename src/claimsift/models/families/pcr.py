"""Logistic regression on the first principal components.

`components` is the most components to keep.

A `Design` holds the encoded training claims, with their labels and weights. A fit returns `decide`,
which scores encoded claims, and `export`, which gives the model as plain arrays. Training tries
each of a family's `tuning` settings and `fraud_weights` (how many times a fraud counts), and fits
on a sample if there are more than `most_claims` claims.
"""

from claimsift.models.encodings.standard import standard_encoding
from claimsift.models.extraction import principal_components
from claimsift.models.families.penalised import fit_ridge, has_converged
from claimsift.models.family import Design, Family, LearnedClassifier, Settings, whole
from claimsift.scoring.model_file.scorers.linear import Linear


def _learn(design: Design, settings: Settings, seed: int) -> LearnedClassifier:
    """Fit a ridge logistic regression on the components, and export it as one linear scorer."""
    centre, directions = principal_components(design.values, settings["components"])
    model = fit_ridge((design.values - centre) @ directions, design, cost=1.0)
    coefficients = directions @ model.coef_[0]
    intercept = model.intercept_[0] - centre @ coefficients
    return LearnedClassifier(
        decide=lambda values: model.decision_function((values - centre) @ directions),
        export=lambda: Linear(coefficients=coefficients, intercept=intercept),
        converged=has_converged(model),
    )


PCR = Family(
    name="pcr",
    encode=standard_encoding,
    learn=_learn,
    parameters={"components": whole(default=30, low=1, high=1_000)},
    tuning=({}, {"components": 10}, {"components": 60}),
)
