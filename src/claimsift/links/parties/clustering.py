"""Join the records of a whole file into parties, strongest match first, as far as vetoes allow.

A veto votes on each compared pair, with a positive vote to keep it apart. Two groups of records
are joined only if no veto's votes on the pairs between them add up to more than 0.
"""

from collections import defaultdict

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from claimsift.links.parties.comparison import ComparedPairs
from claimsift.links.parties.scoring import PairScores


def connect(size: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Number the groups of records that the pairs connect, and return each record's number."""
    graph = coo_array((np.ones(len(left), bool), (left, right)), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1])


def cluster(pairs: ComparedPairs, scores: PairScores) -> np.ndarray:
    """Return a party's number for each record of the pairs' table."""
    left, right, is_match = pairs.left, pairs.right, scores.is_match
    groups = connect(pairs.table.size, left[is_match], right[is_match])
    is_inside = groups[left] == groups[right]
    # Most groups have no conflict, and need no further look.
    is_disputed = is_inside & np.isin(groups[left], groups[left[is_inside & scores.is_vetoed]])
    disputed = np.flatnonzero(is_disputed)
    votes = np.column_stack([vote[disputed] for vote in scores.votes.values()]).astype(np.int32)
    merger = _Merger(left[disputed], right[disputed], votes)

    accepted = is_match & ~is_disputed
    matches = disputed[is_match[disputed]]
    for pair in matches[np.argsort(-scores.log_odds[matches], kind="stable")].tolist():
        accepted[pair] = merger.join(int(left[pair]), int(right[pair]))
    return connect(pairs.table.size, left[accepted], right[accepted])


class _Merger:
    """Groups of records that grow by joining, with the sum of the votes between each two groups.

    A group is named by one of its records. `votes` has a row for each pair and a column for each
    veto.
    """

    def __init__(self, left: np.ndarray, right: np.ndarray, votes: np.ndarray) -> None:
        self._joined_to: dict[int, int] = {}
        self._votes: dict[int, dict[int, np.ndarray]] = defaultdict(dict)
        for first, second, pair_votes in zip(left.tolist(), right.tolist(), votes, strict=True):
            self._votes[first][second] = self._votes[second][first] = pair_votes

    def _group_of(self, record: int) -> int:
        while record in self._joined_to:
            record = self._joined_to[record]
        return record

    def join(self, first_record: int, second_record: int) -> bool:
        """Join the groups of two compared records unless a veto objects, and say if they were."""
        kept, absorbed = self._group_of(first_record), self._group_of(second_record)
        if kept == absorbed or self._votes[kept][absorbed].max() > 0:
            return False
        if len(self._votes[kept]) < len(self._votes[absorbed]):
            kept, absorbed = absorbed, kept
        self._joined_to[absorbed] = kept
        for other, votes in self._votes.pop(absorbed).items():
            del self._votes[other][absorbed]
            if other != kept:
                total = votes + self._votes[kept].get(other, 0)
                self._votes[kept][other] = self._votes[other][kept] = total
        return True
