"""A network with one hidden layer, kept smooth by weight decay.

`hidden` is the number of units, and `penalty` the strength of the decay.

A `Design` holds the encoded training claims, with their labels and weights. A fit returns `decide`,
which scores encoded claims, and `export`, which gives the model as plain arrays. Training tries
each of a family's `tuning` settings and `fraud_weights` (how many times a fraud counts), and fits
on a sample if there are more than `most_claims` claims.
"""

from copy import copy

import numpy as np
from sklearn.neural_network import MLPClassifier

from claimsift.models.encodings.standard import standard_encoding
from claimsift.models.family import Design, Family, LearnedClassifier, Settings, number, whole
from claimsift.scoring.model_file.scorers.network import Layer, NeuralNetwork

# The most iterations of the optimiser.
_MAX_STEPS = 300


def log_odds(model: MLPClassifier, values: np.ndarray) -> np.ndarray:
    """Return the network's output before its final sigmoid."""
    # Large log-odds cannot be had back from a probability, so the last step is taken off.
    raw = copy(model)
    raw.out_activation_ = "identity"
    return raw.predict_proba(values)[:, 1]


def learned_network(model: MLPClassifier, centre: np.ndarray, converged: bool) -> LearnedClassifier:
    """Wrap a network of tanh units that was fitted on encoded claims minus `centre`."""
    further = zip(model.coefs_[1:-1], model.intercepts_[1:-1], strict=True)
    scorer = NeuralNetwork(
        weights=model.coefs_[0],
        biases=model.intercepts_[0] - centre @ model.coefs_[0],
        layers=tuple(Layer(weights=weights, biases=biases) for weights, biases in further),
        coefficients=model.coefs_[-1][:, 0],
        intercept=model.intercepts_[-1][0],
    )
    return LearnedClassifier(
        decide=lambda values: log_odds(model, values - centre),
        export=lambda: scorer,
        converged=converged,
    )


def _learn(design: Design, settings: Settings, seed: int) -> LearnedClassifier:
    """Fit one hidden layer by L-BFGS."""
    centre = design.column_means
    model = MLPClassifier(
        (settings["hidden"],),
        activation="tanh",
        solver="lbfgs",
        # Decay counts claims, so a fraud weight must not weaken it.
        alpha=settings["penalty"] * design.weight[design.fraud].mean() ** 0.5,
        tol=2e-4,
        max_iter=_MAX_STEPS,
        random_state=seed,
    ).fit(design.values - centre, design.fraud, design.weight)
    return learned_network(model, centre, converged=model.n_iter_ < _MAX_STEPS)


NETWORK = Family(
    name="network",
    encode=standard_encoding,
    learn=_learn,
    parameters={
        "hidden": whole(default=8, low=1, high=1_000),
        "penalty": number(default=20.0, low=1e-6, high=1e6),
    },
    tuning=({}, {"penalty": 8.0}, {"penalty": 50.0}),
    fraud_weights=(1.0,),
    most_claims=50_000,
)
