"""A tree, a random forest and gradient boosting, for amounts and for classes."""

from collections.abc import Sequence
from typing import Any

import lightgbm
import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from claimsift.models.encodings.binned import with_blanks
from claimsift.models.families.lightgbm_trees import deterministic_parameters, export_trees
from claimsift.models.families.tree import export_splits
from claimsift.models.methods.method import LearnedPredictor, Problem
from claimsift.scoring.model_file.scorers.trees import Trees

_FOREST_TREES, _MIN_IN_A_LEAF = 60, 5
_MAX_TREES, _PATIENCE, _HELD_OUT = 600, 25, 0.2


def _mean_of(trees: Sequence[DecisionTreeRegressor], output: int) -> Trees:
    splits = [export_splits(tree) for tree in trees]
    nodes: dict[str, Any] = {name: np.concatenate([s[name] for s in splits]) for name in splits[0]}
    values = np.concatenate([tree.tree_.value[:, output, 0] for tree in trees])
    return Trees(**nodes, value=values / len(trees))


def _averaged(kind: Any, problem: Problem, leaf_share: float, **settings: Any) -> LearnedPredictor:
    """Trees of the mean. On the marks of classes, the squared error is Gini's impurity."""
    wanted, skewed = problem.wanted, not problem.classes and problem.power > 0
    model = kind(
        criterion="poisson" if skewed else "squared_error",
        min_samples_leaf=max(round(leaf_share * len(wanted)), _MIN_IN_A_LEAF),
        random_state=problem.seed,
        **settings,
    ).fit(with_blanks(problem.values), (wanted.clip(0) if skewed else wanted).squeeze())
    trees = getattr(model, "estimators_", [model])
    return LearnedPredictor(
        "identity",
        lambda values: model.predict(with_blanks(values)).reshape(len(values), -1),
        lambda: [_mean_of(trees, output) for output in range(wanted.shape[1])],
    )


def tree(problem: Problem, leaf_share: float) -> LearnedPredictor:
    return _averaged(DecisionTreeRegressor, problem, leaf_share)


def forest(problem: Problem, leaf_share: float) -> LearnedPredictor:
    settings = {"n_estimators": _FOREST_TREES, "max_features": 0.4}
    return _averaged(RandomForestRegressor, problem, leaf_share, **settings)


def _objective(problem: Problem) -> dict[str, Any]:
    if problem.classes:
        return {"objective": "multiclass", "num_class": problem.classes, "learning_rate": 0.08}
    name = {0: "regression", 1.5: "tweedie", 2: "gamma"}[problem.power]
    return {"objective": name, "learning_rate": 0.05}


def boosting(problem: Problem, leaves: float) -> LearnedPredictor:
    """Trees are added while they improve on a random part of the training claims."""
    values, target = with_blanks(problem.values), problem.target
    target = target.clip(0) if problem.power else target
    # Dealt in order of the target, so that both parts have every class and size.
    random = np.random.default_rng(problem.seed)
    held = np.zeros(len(target), bool)
    held[np.lexsort((random.random(len(target)), target))[2 :: round(1 / _HELD_OUT)]] = True
    parameters = _objective(problem) | {
        "num_leaves": int(leaves),
        "min_data_in_leaf": int(np.clip(len(target) // 100, 5, 20 if problem.classes else 100)),
        "lambda_l2": 5.0,
        "feature_fraction_bynode": 0.6,
        "bagging_fraction": 0.7,
        "bagging_freq": 1,
        "early_stopping_round": _PATIENCE,
        **deterministic_parameters(problem.seed),
    }
    fitted = lightgbm.Dataset(values[~held], target[~held])
    judged = fitted.create_valid(values[held], target[held])
    booster = lightgbm.train(parameters, fitted, _MAX_TREES, [judged])

    def decide(values: np.ndarray) -> np.ndarray:
        scores = booster.predict(with_blanks(values), raw_score=True, num_threads=1)
        return np.asarray(scores).reshape(len(values), -1)

    def export() -> list[Trees]:
        trees, outputs = booster.dump_model()["tree_info"], problem.classes or 1
        return [export_trees(trees[output::outputs]) for output in range(outputs)]

    return LearnedPredictor(
        "log" if problem.classes or problem.power else "identity", decide, export
    )
