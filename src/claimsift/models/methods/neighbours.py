"""The mean amount, or the share of each class, among the nearest claims."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from claimsift.models.methods.method import LearnedPredictor, Problem
from claimsift.scoring.model_file.scorers.neighbours import Neighbours


def nearest(problem: Problem, neighbours: float) -> LearnedPredictor:
    rows, into = np.unique(problem.values, axis=0, return_inverse=True)
    # A score is the log of the second votes over the first: here, of a sum over a count.
    scorers = [
        Neighbours(
            rows=rows,
            votes=np.c_[np.bincount(into), np.bincount(into, wanted)],
            prior=(1.0, wanted.mean()),
            neighbours=min(int(neighbours), len(rows) - 1, max(len(into) // 5, 1)),
        )
        for wanted in problem.wanted.clip(0).T
    ]
    search = NearestNeighbors(n_neighbors=scorers[0].neighbours + 1, algorithm="brute").fit(rows)

    def decide(values: np.ndarray) -> np.ndarray:
        distances, places = search.kneighbors(values)
        return np.column_stack([scorer.tally(distances**2, places) for scorer in scorers])

    return LearnedPredictor("log", decide, lambda: scorers)
