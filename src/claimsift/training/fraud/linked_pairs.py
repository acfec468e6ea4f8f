"""Judged claims that are tied to each other, and so are no independent evidence."""

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.links.groups import find_ties
from claimsift.links.network import LinkNetwork


def linked_pairs(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """Pair each claim with each one of its group, as two rows of places in `rows`.

    Two claims of the same time are in each other's group, and still make one pair.
    """
    pairs = [np.empty((2, 0), np.intp)]
    if dataset.linking is not None and dataset.history_rows is not None:
        timed = np.flatnonzero(dataset.history_rows[rows] >= 0)
        history = dataset.linking.history.take(dataset.history_rows[rows[timed]])
        network = LinkNetwork(dataset.linking, history)
        for part, ties in find_ties(network, np.arange(len(timed))):
            pairs.append(timed[[part.start + ties.owner, network.claims.row[ties.claim]]])
    found = np.hstack(pairs)
    unordered = found.min(axis=0) * len(rows) + found.max(axis=0)
    first_occurrences = np.unique(unordered, return_index=True)[1]
    return found[:, np.sort(first_occurrences)]
