"""Finding the leaves that claims reach, without walking any tree.

Each leaf is one bit. For every column and bin, a mask clears the leaves that such a claim cannot
reach. The AND over a claim's columns leaves one bit in each tree. In numpy this is many times
faster than following nodes, for one claim and for a million.
"""

from dataclasses import dataclass

import numpy as np

from claimsift.artifact.terms import BLANK_BIN


@dataclass(frozen=True)
class LeafMasks:
    """The bit masks of a set of trees.

    `tables` maps a column to bins × words; its last row is for a blank.
    A word of b bits has b + 1 places in `nodes`: its leaves, then −1 for a word with no bit left.
    """

    tables: dict[int, np.ndarray]
    start: np.ndarray
    nodes: np.ndarray
    parents: np.ndarray

    @property
    def words(self) -> int:
        return len(self.start)

    def reached(self, bins: np.ndarray) -> np.ndarray:
        """From columns × claims of bins to claims × words of places in `nodes`."""
        mask = np.tile(self.start, (bins.shape[1], 1))
        for column, table in self.tables.items():
            column_bins = bins[column]
            mask &= table[
                np.where(column_bins == BLANK_BIN, -1, np.minimum(column_bins, len(table) - 2))
            ]
        # Below the one set bit, subtracting 1 sets as many bits as that bit's position.
        mask -= 1
        return np.bitwise_count(mask) + np.arange(0, len(self.nodes), mask.itemsize * 8 + 1)


def _structure(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's parent (−1 for a root), and the position just past its subtree."""
    parents, ends = [-1] * len(column), [0] * len(column)
    open_splits: list[int] = []
    for node, is_leaf in enumerate((column < 0).tolist()):
        if open_splits:
            parents[node] = open_splits[-1]
        if not is_leaf:
            open_splits.append(node)
            continue
        done = node
        ends[done] = node + 1
        while open_splits and done != open_splits[-1] + 1:
            done = open_splits.pop()
            ends[done] = node + 1
    return np.array(parents), np.array(ends)


def leaf_masks(column: np.ndarray, last_left: np.ndarray, blank_left: np.ndarray) -> LeafMasks:
    parents, ends = _structure(column)
    leaves = np.flatnonzero(column < 0)
    leaves_before = np.r_[0, (column < 0).cumsum()]
    tree = (parents < 0).cumsum() - 1
    sizes = np.bincount(tree[leaves])
    bits = next((width for width in (8, 16, 32) if sizes.max() <= width), 64)
    padded = -(-sizes // bits) * bits
    # Each tree starts a new word, which moves its leaves' bits up by this much.
    shift = ((padded.cumsum() - padded) - (sizes.cumsum() - sizes))[tree]
    first, past = leaves_before[:-1] + shift, leaves_before[ends] + shift

    def pack(allowed: np.ndarray) -> np.ndarray:
        return np.packbits(allowed, axis=-1, bitorder="little").view(f"<u{bits // 8}")

    tables = {}
    for used in np.unique(column[column >= 0]).tolist():
        splits = np.flatnonzero(column == used)
        allowed = np.ones((int(last_left[splits].max()) + 3, padded.sum()), bool)
        for split in splits.tolist():
            left = slice(first[split], past[split + 1])
            right = slice(past[split + 1], past[split])
            above = int(last_left[split]) + 1
            allowed[:above, right] = allowed[above:-1, left] = False
            allowed[-1, right if blank_left[split] else left] = False
        tables[used] = pack(allowed)
    nodes = np.full(padded.sum(), -1)
    nodes[first[leaves]] = leaves
    places = np.pad(nodes.reshape(-1, bits), ((0, 0), (0, 1)), constant_values=-1)
    return LeafMasks(tables, pack(nodes >= 0), places.ravel(), parents)
