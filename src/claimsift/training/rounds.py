"""Which claims each run of the procedure may see, and which then judge it."""

from dataclasses import dataclass, replace

import numpy as np

from claimsift.dataset.labelled import LabelledClaims
from claimsift.evaluation.folds import (
    Split,
    forward_splits,
    stratified_parts,
    stratified_splits,
    time_blocks,
)

MIN_PER_BLOCK = 8
_MAX_BLOCKS = 5
_FRAUDS_FOR_A_BLOCK = 30
_MAX_INNER_SPLITS = 3
_ENOUGH_TO_CHOOSE, _ENOUGH_TO_JUDGE = 1_000, 2_000


@dataclass(frozen=True)
class Round:
    """Choices are made on the `inner` splits, the model is fitted on `history`, and `judge` is
    scored. Rounds that judge the same stretch of time share a `stretch`. The inner splits are
    `forward` in time, or else shuffled.
    """

    history: np.ndarray
    inner: list[Split]
    judge: np.ndarray
    forward: bool
    stretch: int = 0


@dataclass(frozen=True)
class Schedule:
    """`blocks` numbers claims by stretch of time; it is None where validation is not forward."""

    blocks: np.ndarray | None
    backtest: list[Round]
    final: Round

    @property
    def validation(self) -> str:
        return "stratified" if self.blocks is None else "forward"


def _enough(splits: list[Split], fraud: np.ndarray, frauds: int) -> list[Split]:
    """The last few splits that judge this many frauds. More would only cost time."""
    counts = np.cumsum([fraud[split.judge].sum() for split in reversed(splits)])
    return splits[-1 - int(np.searchsorted(counts, frauds)) :]


def _forward(claims: LabelledClaims, blocks: np.ndarray, seed: int) -> Schedule:
    fraud, splits = claims.sample.fraud, forward_splits(blocks)

    def inner(earlier: list[Split]) -> list[Split]:
        return _enough(earlier[-_MAX_INNER_SPLITS:], fraud, _ENOUGH_TO_CHOOSE)

    backtest = [
        Round(split.fit, inner(splits[:k]), split.judge, True, k)
        for k, split in enumerate(splits)
        if k
    ]
    if len(splits) == 1:
        earlier, later = splits[0].fit, splits[0].judge
        half = stratified_parts(fraud[later], 2, seed) == 0
        backtest = [
            Round(earlier, [Split(earlier, later[~judged])], later[judged], True)
            for judged in (half, ~half)
        ]
    everything = np.arange(len(fraud))
    return Schedule(blocks, backtest, Round(everything, inner(splits), everything[:0], True))


def shuffled_splits(claims: LabelledClaims, rows: np.ndarray, folds: int, seed: int) -> list[Split]:
    """Stratified folds of these rows. Copies of a claim stay together, if enough frauds differ."""
    fraud, copies = claims.sample.fraud[rows], claims.copies
    groups = None if copies is None else copies[rows]
    if (
        groups is not None
        and min(len(set(groups[members])) for members in (fraud, ~fraud)) < 4 * folds
    ):
        groups = None
    splits = stratified_splits(fraud, folds, seed, groups)
    return [Split(rows[split.fit], rows[split.judge]) for split in splits]


def _stratified(claims: LabelledClaims, seed: int) -> Schedule:
    fraud, everything = claims.sample.fraud, np.arange(len(claims.rows))

    def inner(rows: np.ndarray) -> list[Split]:
        return _enough(shuffled_splits(claims, rows, 3, seed), fraud, _ENOUGH_TO_CHOOSE // 2)

    outer = _enough(shuffled_splits(claims, everything, 4, seed), fraud, _ENOUGH_TO_JUDGE)
    backtest = [Round(split.fit, inner(split.fit), split.judge, False) for split in outer]
    return Schedule(None, backtest, Round(everything, inner(everything), everything[:0], False))


def schedule_for(claims: LabelledClaims, seed: int) -> Schedule:
    if claims.time is not None:
        fraud = claims.sample.fraud
        most = int(np.clip(fraud.sum() // _FRAUDS_FOR_A_BLOCK, 2, _MAX_BLOCKS))
        blocks = time_blocks(claims.time, fraud, most, MIN_PER_BLOCK)
        if blocks.any():
            return _forward(claims, blocks, seed)
    return _stratified(claims, seed)


def as_known_then(
    claims: LabelledClaims, round_: Round, seed: int
) -> tuple[LabelledClaims, Round] | None:
    """A round with only the outcomes that were known when its first judged claim came in.

    It is None if too few were known to train on.
    """
    assert claims.time is not None, "outcomes have dates only where claims do"
    known = claims.as_known_before(claims.time[round_.judge].min())
    history = round_.history[known.sample.weight[round_.history] > 0]
    frauds = known.sample.fraud[history].sum()
    if min(frauds, len(history) - frauds) < 2 * MIN_PER_BLOCK:
        return None
    final = schedule_for(known.take(history), seed).final
    inner = [Split(history[split.fit], history[split.judge]) for split in final.inner]
    return known, replace(round_, history=history, inner=inner, forward=final.forward)
