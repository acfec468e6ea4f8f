"""Ranking columns by their importance in a random forest."""

from dataclasses import replace

import numpy as np

from claimsift.models.family import Candidate
from claimsift.models.fitting import fit_candidate
from claimsift.scoring.inputs.features import Features
from claimsift.selection.judge import Judge


def forest_importance(judge: Judge) -> np.ndarray:
    """The gain of the splits on each column, less that on a shuffled copy. The best has 100.

    A column of many values offers many splits, and gains by chance alone. So does its copy.
    """
    claims = judge.claims.keep([*judge.free, *judge.kept])
    values, inputs = claims.features.values, claims.features.inputs
    doubled = Features(
        np.asfortranarray(np.hstack([values, judge.random.permutation(values)])),
        tuple(item.model_copy(update={"name": str(at)}) for at, item in enumerate(2 * inputs)),
    )
    fit = fit_candidate(Candidate("forest"), replace(claims, features=doubled), judge.seed)
    judge.spend(1)
    real, copied = np.reshape([*fit.parts[0].learned.describe()["importance"].values()], (2, -1))
    gain = (real - copied)[: len(judge.free)].clip(0)
    return 100 * (gain / (gain.max() or 1))
