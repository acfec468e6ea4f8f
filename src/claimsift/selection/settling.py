"""From what a method explored, or ranked, to the columns that it selects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from claimsift.selection.judge import Judge
from claimsift.selection.showing import Showing, Subset, best_of

_EVERY_SIZE_UP_TO = 12
_GROWTH = 1.25


@dataclass(frozen=True)
class Outcome:
    """`ranking` pairs columns with their scores, best first."""

    subset: Subset
    ranking: Sequence[tuple[int, float]] = ()


def trimmed(judge: Judge, showing: Showing) -> Showing:
    """Drop columns, weakest first, until each one left earns its place. One always stays."""
    names = judge.sample.features.names
    while len(showing.subset) > 1:
        start = showing
        smaller = judge.all(start.subset.flipped([own]) for own in judge.chosen(start.subset))
        for without in sorted(smaller, key=start.lead):
            if start.lead(without) > judge.bar or len(showing.subset) == 1:
                break
            (column,) = set(start.subset.columns) - set(without.subset.columns)
            # Two columns that say the same each look useless, until one of them has gone.
            tried = judge.one(showing.subset.flipped([column]))
            if tried is not None and showing.lead(tried) <= judge.bar:
                showing = tried
                judge.note(f"drop {names[column]}", showing)
        if showing is start:
            break
    return showing


@dataclass(frozen=True)
class Exploring:
    """A method that tries subsets. Its best is partly luck, so the noise is then trimmed off."""

    explore: Callable[[Judge], None]

    def __call__(self, judge: Judge, top: int | None) -> Outcome:
        with judge.reserving():
            self.explore(judge)
        best = best_of(own for own in judge.seen.values() if own.subset.columns)
        judge.note("take the best", best)
        return Outcome(trimmed(judge, best).subset)


def _sizes(columns: int, room: int) -> list[int]:
    sizes = list(range(1, min(columns, _EVERY_SIZE_UP_TO) + 1))
    while sizes[-1] < columns:
        sizes.append(min(round(sizes[-1] * _GROWTH), columns))
    if len(sizes) <= room:
        return sizes
    return [sizes[int((at + 0.5) * len(sizes) / room)] for at in range(room)]


def _enough(judge: Judge, order: Sequence[int]) -> Subset:
    """The top of a ranking, as far down as more columns bring a gain beyond noise."""
    sizes = [0] * bool(judge.kept) + _sizes(len(order), judge.room)
    showings = judge.all(judge.subset(order[:size]) for size in sizes)
    if not showings:
        judge.cut_short = True
        return judge.subset(order[:1])
    leader = showings[0]
    for showing in showings:
        judge.note(f"top {len(judge.chosen(showing.subset))}", showing)
        if showing.advantage(leader, judge.bar) > 0:
            leader = showing
    return leader.subset


@dataclass(frozen=True)
class Ranking:
    """A method that scores each free column. Scores are signed by `judge.criterion` if `signed`."""

    rank: Callable[[Judge], Sequence[float] | np.ndarray]
    signed: bool = False

    def __call__(self, judge: Judge, top: int | None) -> Outcome:
        scores = np.asarray(self.rank(judge), dtype=float)
        places = np.argsort(-scores, kind="stable")
        order = [judge.free[place] for place in places]
        shown = scores[places] * (judge.criterion.sign if self.signed else 1)
        subset = _enough(judge, order) if top is None else judge.subset(order[:top])
        return Outcome(subset, list(zip(order, shown.tolist(), strict=True)))
