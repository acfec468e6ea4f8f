"""Nearest neighbours."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from claimsift.artifact.scorers.neighbours import Neighbours
from claimsift.models.encodings.ranges import evidence
from claimsift.models.family import Design, Family, Learned, Settings, whole


def _learn(design: Design, settings: Settings, seed: int) -> Learned:
    rows, into = np.unique(design.values, axis=0, return_inverse=True)
    votes = np.stack(
        [np.bincount(into, design.weight * members) for members in (~design.fraud, design.fraud)],
        axis=1,
    )
    scorer = Neighbours(
        rows=rows,
        votes=votes,
        # One more neighbour, of the average kind, keeps every score finite.
        prior=tuple(votes.sum(axis=0) / len(into)),
        neighbours=min(settings["neighbours"], len(rows) - 1, max(len(into) // 5, 1)),
    )
    search = NearestNeighbors(n_neighbors=scorer.neighbours + 1, algorithm="brute").fit(rows)

    def decide(values: np.ndarray) -> np.ndarray:
        distances, nearest = search.kneighbors(values)
        return scorer.tally(distances**2, nearest)

    return Learned(decide, lambda: scorer)


KNN = Family(
    "knn",
    evidence,
    _learn,
    parameters={"neighbours": whole(300, 1, 10_000)},
    tuning=({}, {"neighbours": 75}),
    fraud_weights=(1.0,),
    most_claims=6_000,
)
