"""A network with several hidden layers, stopped when claims that it does not fit gain no more."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
from sklearn.neural_network import MLPClassifier

from claimsift.evaluation.folds import stratified_parts
from claimsift.models.encodings.standard import standard_encoding
from claimsift.models.families.naive_bayes import prior_log_odds
from claimsift.models.families.network import learned_network, log_odds
from claimsift.models.family import Design, Family, LearnedClassifier, Settings, number, whole

_PARTS = 5
# An epoch of few steps would use up the patience before the units have begun to bend.
_STEPS_IN_AN_EPOCH, _BATCH_LIMITS = 20, (32, 256)
_LEAST_GAIN = 1e-4


def _parted(design: Design, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows to fit, and those to watch. Balancing's copies of a claim stay on one side."""
    copies = np.unique(np.c_[design.values, design.fraud], axis=0, return_inverse=True)[1]
    distinct = min(len(np.unique(copies[members])) for members in (design.fraud, ~design.fraud))
    everything = np.arange(len(copies))
    if min(design.fraud.sum(), (~design.fraud).sum()) < _PARTS:
        return everything, everything
    # Where few rows differ, as with one category, holding out alike ones would hide whole values.
    groups = copies if distinct >= 10 * _PARTS else None
    watched = stratified_parts(design.fraud, _PARTS, seed, groups) == 0
    return everything[~watched], everything[watched]


def _learn(design: Design, settings: Settings, seed: int) -> LearnedClassifier:
    centre = np.average(design.values, axis=0, weights=design.weight)
    fit, watch = _parted(design, seed)
    weight = design.weight / design.weight.mean()
    fitting = design.values[fit] - centre, design.fraud[fit], weight[fit]
    watched, signs = design.values[watch] - centre, np.where(design.fraud[watch], -1, 1)
    batch = min(int(np.clip(len(fit) // _STEPS_IN_AN_EPOCH, *_BATCH_LIMITS)), len(fit))
    model = MLPClassifier(
        (settings["hidden"],) * settings["layers"],
        activation="tanh",
        alpha=settings["penalty"] * batch / len(fit),
        batch_size=batch,
        learning_rate_init=settings["learning_rate"],
        # A generator, as a seed would give every epoch the same order.
        random_state=np.random.RandomState(seed),
    )
    # One step on one claim makes the layers, so that the output can start at the fraud rate.
    model.partial_fit(*(part[:1] for part in fitting), classes=[False, True])
    model.intercepts_[-1][:] = prior_log_odds(design)
    model.coefs_[-1] *= 0.1

    # The library's own early stopping watches accuracy, which is best when nobody is referred.
    least, best, kept = np.inf, 0, (model.coefs_, model.intercepts_)
    for epoch in range(1, settings["epochs"] + 1):
        model.partial_fit(*fitting)
        if len(model.loss_curve_) <= epoch:
            raise KeyboardInterrupt  # The library swallows it, and leaves the epoch unfinished.
        loss = np.average(np.logaddexp(0, signs * log_odds(model, watched)), weights=weight[watch])
        if loss < least - _LEAST_GAIN:
            least, best, kept = loss, epoch, deepcopy((model.coefs_, model.intercepts_))
        if epoch - best >= settings["patience"]:
            break
    model.coefs_, model.intercepts_ = kept
    facts = {"early_stopping": {"epochs": epoch, "best_epoch": best, "log_loss": float(least)}}
    learned = learned_network(model, centre, epoch - best >= settings["patience"])
    return replace(learned, describe=lambda: facts)


DEEP_NETWORK = Family(
    "deep-network",
    standard_encoding,
    _learn,
    parameters={
        "penalty": number(3.0, 0, 1e6),
        "layers": whole(2, 1, 10),
        "hidden": whole(32, 1, 1_000),
        "learning_rate": number(0.01, 1e-6, 1),
        "patience": whole(8, 1, 1_000),
        "epochs": whole(300, 1, 10_000),
    },
    tuning=({}, {"penalty": 1.0}, {"penalty": 10.0}),
    fraud_weights=(1.0,),
    most_claims=100_000,
)
