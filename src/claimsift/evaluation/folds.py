"""Divide claims into those that a model is fitted on and those that it is tested on.

`fraud` is true or false for each claim. `groups`, if given, holds a label for each claim, and
claims with the same label stay together.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Split:
    """The row positions to `fit` a model on, and those to `judge` (test) it on, in rising order."""

    fit: np.ndarray
    judge: np.ndarray


def stratified_parts(
    fraud: np.ndarray, parts: int, seed: int, groups: np.ndarray | None = None
) -> np.ndarray:
    """Deal the claims at random into `parts` of equal fraud rate, and return each one's part."""
    if groups is not None:
        _, group = np.unique(groups, return_inverse=True)
        return stratified_parts(np.bincount(group, fraud) > 0, parts, seed)[group]
    shuffled = np.random.default_rng(seed).permutation(len(fraud))
    dealt = shuffled[np.argsort(~fraud[shuffled], kind="stable")]
    part = np.empty(len(fraud), np.intp)
    part[dealt] = np.arange(len(fraud)) % parts
    return part


def stratified_splits(
    fraud: np.ndarray, folds: int, seed: int, groups: np.ndarray | None = None
) -> list[Split]:
    """Return the splits of stratified k-fold cross-validation. Groups stay whole."""
    part = stratified_parts(fraud, folds, seed, groups)
    return [Split(np.flatnonzero(part != k), np.flatnonzero(part == k)) for k in range(folds)]


def time_blocks(time: np.ndarray, fraud: np.ndarray, most: int, fewest: int) -> np.ndarray:
    """Return each claim's block of consecutive time, numbered from 0.

    There are at most `most` blocks, of similar size. One value of time is never split. A block with
    under `fewest` frauds or honest claims joins its neighbour. Claims with no time go into the
    first block, so they fit models and test none.
    """
    times, time_index = np.unique(np.where(np.isnan(time), -np.inf, time), return_inverse=True)
    if len(times) > 1 and np.isinf(times[0]):
        time_index = np.maximum(time_index - 1, 0)
    claims, frauds = np.bincount(time_index), np.bincount(time_index, fraud)
    # First cut the distinct times into at most `most` slices, by the claims that came before them.
    midpoint = (claims.cumsum() - claims / 2) / len(time)
    slice_of_time = np.arange(len(claims)) if len(claims) <= most else (midpoint * most).astype(int)
    # Then join slices until each block has enough of both classes.
    block_of_slice = np.zeros(slice_of_time[-1] + 1, np.intp)
    block = 0
    class_counts = np.zeros(2)
    for position in range(len(block_of_slice)):
        inside = slice_of_time == position
        block_of_slice[position] = block
        class_counts += frauds[inside].sum(), (claims - frauds)[inside].sum()
        if class_counts.min() >= fewest:
            block += 1
            class_counts = np.zeros(2)
    last_full_block = max(block - 1, 0)
    return np.minimum(block_of_slice, last_full_block)[slice_of_time][time_index]


def forward_splits(blocks: np.ndarray) -> list[Split]:
    """Return a split for each time block after the first, which fits on all earlier blocks."""
    return [
        Split(np.flatnonzero(blocks < block), np.flatnonzero(blocks == block))
        for block in range(1, int(blocks.max()) + 1)
    ]
