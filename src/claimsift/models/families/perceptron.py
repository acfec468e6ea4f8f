"""The perceptron, averaged over its steps: on overlapping classes it never converges.

`epochs` is the number of passes over the claims.

A `Design` holds the encoded training claims, with their labels and weights. A fit returns `decide`,
which scores encoded claims, and `export`, which gives the model as plain arrays. Training tries
each of a family's `tuning` settings and `fraud_weights` (how many times a fraud counts), and fits
on a sample if there are more than `most_claims` claims.
"""

from sklearn.linear_model import SGDClassifier

from claimsift.models.encodings.standard import standard_encoding
from claimsift.models.family import Design, Family, LearnedClassifier, Settings, whole
from claimsift.scoring.model_file.scorers.linear import Linear


def _learn(design: Design, settings: Settings, seed: int) -> LearnedClassifier:
    """Fit the averaged perceptron on centred columns."""
    centre = design.column_means
    model = SGDClassifier(
        "perceptron",
        penalty=None,
        learning_rate="constant",
        eta0=0.1,
        average=True,
        max_iter=settings["epochs"],
        tol=None,
        random_state=seed,
    ).fit(design.values - centre, design.fraud, sample_weight=design.weight / design.weight.max())
    coefficients = model.coef_[0]
    intercept = model.intercept_[0] - centre @ coefficients
    return LearnedClassifier(
        decide=lambda values: model.decision_function(values - centre),
        export=lambda: Linear(coefficients=coefficients, intercept=intercept),
    )


PERCEPTRON = Family(
    name="perceptron",
    encode=standard_encoding,
    learn=_learn,
    parameters={"epochs": whole(default=5, low=1, high=10_000)},
    tuning=({}, {"epochs": 1}, {"epochs": 20}),
    fraud_weights=("balanced",),
    gives_log_odds=False,
)
