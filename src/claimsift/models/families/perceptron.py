"""The perceptron, averaged over its steps: on overlapping classes it never converges."""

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
    return LearnedClassifier(
        lambda values: model.decision_function(values - centre),
        lambda: Linear(
            coefficients=coefficients, intercept=model.intercept_[0] - centre @ coefficients
        ),
    )


PERCEPTRON = Family(
    "perceptron",
    standard_encoding,
    _learn,
    parameters={"epochs": whole(5, 1, 10_000)},
    tuning=({}, {"epochs": 1}, {"epochs": 20}),
    fraud_weights=("balanced",),
    gives_log_odds=False,
)
