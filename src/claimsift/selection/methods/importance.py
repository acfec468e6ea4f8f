"""Ranking columns by their importance in a random forest.

The `Judge` holds the claims, and counts model fits. Its `free` columns are those to rank, and its
`kept` columns are in every model.
"""

from dataclasses import replace

import numpy as np

from claimsift.models.family import Candidate
from claimsift.models.fitting import fit_candidate
from claimsift.scoring.inputs.features import Features
from claimsift.selection.judge import Judge


def forest_importance(judge: Judge) -> np.ndarray:
    """Score each free column by the gain of its splits, less that of a shuffled copy.

    A column of many values offers many splits, and gains by chance alone. So does its copy.
    The scores are scaled so that the best is 100.
    """
    claims = judge.claims.keep([*judge.free, *judge.kept])
    values, inputs = claims.features.values, claims.features.inputs
    # Importances come keyed by name, so each column and each copy needs a name of its own.
    numbered = tuple(
        item.model_copy(update={"name": str(number)}) for number, item in enumerate(inputs + inputs)
    )
    shuffled = judge.random.permutation(values)
    doubled = Features(np.asfortranarray(np.hstack([values, shuffled])), numbered)
    fit = fit_candidate(Candidate("forest"), replace(claims, features=doubled), judge.seed)
    judge.spend(1)
    (forest,) = fit.parts
    real, copied = np.reshape([*forest.learned.describe()["importance"].values()], (2, -1))
    gain = (real - copied)[: len(judge.free)].clip(0)
    return 100 * (gain / (gain.max() or 1))
