"""Judging subsets of columns within a budget of fits, each subset once."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from claimsift.dataset.sample import Sample, thin
from claimsift.models.family import Candidate
from claimsift.parallel.runner import Runner
from claimsift.selection.criteria import Criterion
from claimsift.selection.fold import MOST_CLAIMS, Fold
from claimsift.selection.precoded import can_precode
from claimsift.selection.showing import Showing, Subset, Verdict, noise_bar, pooled
from claimsift.splits.folds import Split

_SUBSETS_IN_A_TASK = 12


@dataclass(frozen=True)
class _Task:
    split: Split
    subsets: Sequence[Subset]
    criterion: Criterion
    seed: int


def _verdicts(sample: Sample, task: _Task) -> list[Verdict]:
    fold = Fold(sample, task.split, task.subsets[0].candidate, task.seed)
    return [fold.verdict(task.criterion, fold.scored(subset)) for subset in task.subsets]


@dataclass
class Judge:
    """One search's view of the claims. It chooses among `free`; `kept` are in every subset.

    `reserve` is the part of the budget that cannot be spent yet.
    """

    sample: Sample
    splits: Sequence[Split]
    seed: int
    runner: Runner[Sample] | None
    candidate: Candidate
    criterion: Criterion
    free: tuple[int, ...]
    kept: tuple[int, ...]
    budget: int
    budget_given: bool
    advance: Callable[[], None]
    reserve: int = 0
    fits: int = 0
    cut_short: bool = False
    seen: dict[Subset, Showing] = field(default_factory=dict)
    trace: list[dict[str, Any]] = field(default_factory=list)

    @cached_property
    def folds(self) -> list[Fold]:
        return [Fold(self.sample, split, self.candidate, self.seed) for split in self.splits]

    @cached_property
    def claims(self) -> Sample:
        """The claims whose labels the search may see."""
        rows = [rows for split in self.splits for rows in (split.fit, split.judge)]
        return thin(self.sample.take(np.unique(np.concatenate(rows))), MOST_CLAIMS, self.seed)

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @property
    def bar(self) -> float:
        return noise_bar(len(self.free))

    @property
    def room(self) -> int:
        """How many more subsets the budget allows."""
        return max(self.budget - self.reserve - self.fits, 0) // len(self.splits)

    @contextmanager
    def reserving(self) -> Iterator[None]:
        """Hold back up to a quarter of the budget in this block, for trimming the result."""
        self.reserve = min(self.room // 4, 2 * len(self.free)) * len(self.splits)
        yield
        self.reserve = 0

    def allowance(self, usual: int) -> int:
        """How many subsets a search with no end of its own tries: all that it was told to."""
        return self.room if self.budget_given else min(usual, self.room)

    def subset(self, columns: Iterable[int]) -> Subset:
        return Subset(tuple(sorted({*self.kept, *map(int, columns)})), self.candidate)

    def chosen(self, subset: Subset) -> list[int]:
        """The subset's columns that may be dropped."""
        return [column for column in subset.columns if column not in self.kept]

    def spend(self, fits: int) -> None:
        self.fits += fits
        for _ in range(fits):
            self.advance()

    def all(self, subsets: Iterable[Subset]) -> list[Showing]:
        """The showings of these subsets in order, leaving out those beyond the budget."""
        asked = list(subsets)
        new = [subset for subset in dict.fromkeys(asked) if subset not in self.seen]
        fitted = [subset for subset in new if subset.columns][: self.room]
        batch = fitted + [subset for subset in new if not subset.columns]
        self.cut_short |= len(batch) < len(new)
        for subset, *verdicts in zip(batch, *self._run(batch), strict=True):
            self.seen[subset] = pooled(subset, verdicts)
        self.spend(len(fitted) * len(self.splits))
        return [self.seen[subset] for subset in asked if subset in self.seen]

    def one(self, subset: Subset) -> Showing | None:
        return next(iter(self.all([subset])), None)

    def note(self, move: str, showing: Showing, **more: Any) -> None:
        """Add a step to the trace."""
        names, settings = self.sample.features.names, showing.subset.candidate.settings
        earlier = [self.criterion.sign * step["best"] for step in self.trace[-1:]]
        best = max([showing.merit, *earlier, *(own.merit for own in self.seen.values())])
        step = {
            "step": len(self.trace),
            "fits": self.fits,
            "move": move,
            "columns": [names[column] for column in showing.subset.columns],
            "value": self.criterion.sign * showing.merit,
            "best": self.criterion.sign * best,
        }
        self.trace.append(step | ({"C": settings["C"]} if "C" in settings else {}) | more)

    def _run(self, subsets: Sequence[Subset]) -> list[list[Verdict]]:
        """Splits × subsets. A few quick fits stay here, where the columns are already encoded."""
        few = _SUBSETS_IN_A_TASK if can_precode(self.candidate) else 0
        if self.runner is None or len(subsets) <= few:
            return [
                [fold.verdict(self.criterion, fold.scored(own)) for own in subsets]
                for fold in self.folds
            ]
        parts = max(math.ceil(len(subsets) / _SUBSETS_IN_A_TASK), 2)
        size = math.ceil(len(subsets) / parts)
        lots = [subsets[start : start + size] for start in range(0, len(subsets), size)]
        tasks = [_Task(own, lot, self.criterion, self.seed) for own in self.splits for lot in lots]
        flat = [own for done in self.runner.map(_verdicts, tasks) for own in done]
        return [flat[start : start + len(subsets)] for start in range(0, len(flat), len(subsets))]
