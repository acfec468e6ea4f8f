"""Ways to divide claims into those that fit a model and those that judge it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Split:
    """Row positions, each in rising order."""

    fit: np.ndarray
    judge: np.ndarray


def stratified_parts(
    fraud: np.ndarray, parts: int, seed: int, groups: np.ndarray | None = None
) -> np.ndarray:
    """Deal claims at random into parts with equal fraud rates. A group stays in one part."""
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
    part = stratified_parts(fraud, folds, seed, groups)
    return [Split(np.flatnonzero(part != k), np.flatnonzero(part == k)) for k in range(folds)]


def time_blocks(time: np.ndarray, fraud: np.ndarray, most: int, fewest: int) -> np.ndarray:
    """Number claims by consecutive stretches of time, from 0: at most `most`, of like size.

    One value of time is never split. A stretch with under `fewest` frauds or honest claims joins
    its neighbour. Claims with no time go into the first, so they fit models and judge none.
    """
    values, moment = np.unique(np.where(np.isnan(time), -np.inf, time), return_inverse=True)
    if len(values) > 1 and np.isinf(values[0]):
        moment = np.maximum(moment - 1, 0)
    claims, frauds = np.bincount(moment), np.bincount(moment, fraud)
    middle = (claims.cumsum() - claims / 2) / len(time)
    stretch = np.arange(len(claims)) if len(claims) <= most else (middle * most).astype(int)
    block_of = np.zeros(stretch[-1] + 1, np.intp)
    block, held = 0, np.zeros(2)
    for position in range(len(block_of)):
        inside = stretch == position
        block_of[position] = block
        held += frauds[inside].sum(), (claims - frauds)[inside].sum()
        if held.min() >= fewest:
            block, held = block + 1, np.zeros(2)
    return np.minimum(block_of, max(block - 1, 0))[stretch][moment]


def forward_splits(blocks: np.ndarray) -> list[Split]:
    """Judge each stretch of time after the first by a fit on all before it."""
    return [
        Split(np.flatnonzero(blocks < block), np.flatnonzero(blocks == block))
        for block in range(1, int(blocks.max()) + 1)
    ]
