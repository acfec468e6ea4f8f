"""Find the claims of a backtest that are linked, such as by a shared phone or account.

Linked claims are not independent evidence, so the forecast's ranges are widened for them.
"""

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.links.groups import find_ties
from claimsift.links.network import LinkNetwork


def linked_pairs(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """Return the linked pairs among the dataset's `rows`, as a 2 × pairs array of positions.

    Each claim is paired with every claim of its linked group. Two claims of the same time are in
    each other's group, and still make one pair.
    """
    pairs = [np.empty((2, 0), np.intp)]
    if dataset.linking is not None and dataset.history_rows is not None:
        # A claim without a time is not in the history of linked claims, and has -1 there.
        timed = np.flatnonzero(dataset.history_rows[rows] >= 0)
        history = dataset.linking.history.take(dataset.history_rows[rows[timed]])
        network = LinkNetwork(dataset.linking, history)
        for part, ties in find_ties(network, np.arange(len(timed))):
            # A tie's `owner` is a position within the slice `part`. The other end is a claim, which
            # `network.claims.row` turns into a position too.
            pairs.append(timed[[part.start + ties.owner, network.claims.row[ties.claim]]])
    all_pairs = np.hstack(pairs)
    # One number for each pair, the same in either order.
    pair_keys = all_pairs.min(axis=0) * len(rows) + all_pairs.max(axis=0)
    _, first_occurrences = np.unique(pair_keys, return_index=True)
    return all_pairs[:, np.sort(first_occurrences)]
