"""Judging subsets of columns within a budget of fits, each subset once."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, product
from typing import Any

import numpy as np

from claimsift.dataset.sample import Sample, subsample
from claimsift.evaluation.folds import Split
from claimsift.models.family import Candidate
from claimsift.parallel.runner import Runner
from claimsift.selection.criteria import Criterion
from claimsift.selection.fold import MAX_CLAIMS, SearchFold
from claimsift.selection.precoded import can_precode
from claimsift.selection.subsets import Subset, SubsetScore, pooled, z_threshold

_SUBSETS_IN_A_TASK = 12


def _score_batch(
    criterion: Criterion, seed: int, sample: Sample, task: tuple[Split, Sequence[Subset]]
) -> list[SubsetScore]:
    split, subsets = task
    return SearchFold(sample, split, subsets[0].candidate, seed).score(criterion, subsets)


@dataclass
class Judge:
    """Scores subsets of columns for one search, and counts its fits against the budget.

    The search chooses among `free`, and `kept` are in every subset. `reserve` is the part of the
    budget that cannot be spent yet.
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
    seen: dict[Subset, SubsetScore] = field(default_factory=dict)
    trace: list[dict[str, Any]] = field(default_factory=list)

    @cached_property
    def folds(self) -> list[SearchFold]:
        return [SearchFold(self.sample, split, self.candidate, self.seed) for split in self.splits]

    @cached_property
    def claims(self) -> Sample:
        """The claims whose labels the search may see."""
        rows = [rows for split in self.splits for rows in (split.fit, split.judge)]
        return subsample(self.sample.take(np.unique(np.concatenate(rows))), MAX_CLAIMS, self.seed)

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @property
    def threshold(self) -> float:
        return z_threshold(len(self.free))

    @property
    def subsets_left(self) -> int:
        """How many more subsets the budget allows."""
        return max(self.budget - self.reserve - self.fits, 0) // len(self.splits)

    @contextmanager
    def reserving(self) -> Iterator[None]:
        """Hold back up to a quarter of the budget in this block, for trimming the result."""
        self.reserve = min(self.subsets_left // 4, 2 * len(self.free)) * len(self.splits)
        yield
        self.reserve = 0

    def allowance(self, usual: int) -> int:
        """How many subsets an open-ended search tries: the whole budget, if one was given."""
        return self.subsets_left if self.budget_given else min(usual, self.subsets_left)

    def subset(self, columns: Iterable[int]) -> Subset:
        return Subset(tuple(sorted({*self.kept, *map(int, columns)})), self.candidate)

    def chosen(self, subset: Subset) -> list[int]:
        """The subset's columns that may be dropped."""
        return [column for column in subset.columns if column not in self.kept]

    def spend(self, fits: int) -> None:
        self.fits += fits
        for _ in range(fits):
            self.advance()

    def score_all(self, subsets: Iterable[Subset]) -> list[SubsetScore]:
        """The scores of these subsets in order, leaving out those beyond the budget."""
        asked = list(subsets)
        new = [subset for subset in dict.fromkeys(asked) if subset not in self.seen]
        fitted = [subset for subset in new if subset.columns][: self.subsets_left]
        batch = fitted + [subset for subset in new if not subset.columns]
        self.cut_short |= len(batch) < len(new)
        for subset, *scores in zip(batch, *self._run(batch), strict=True):
            self.seen[subset] = pooled(scores)
        self.spend(len(fitted) * len(self.splits))
        return [self.seen[subset] for subset in asked if subset in self.seen]

    def score_one(self, subset: Subset) -> SubsetScore | None:
        return next(iter(self.score_all([subset])), None)

    def record(self, move: str, score: SubsetScore, **more: Any) -> None:
        """Add a step to the trace."""
        names, settings = self.sample.features.names, score.subset.candidate.settings
        earlier = [self.criterion.sign * step["best"] for step in self.trace[-1:]]
        best = max([score.merit, *earlier, *(seen.merit for seen in self.seen.values())])
        step = {
            "step": len(self.trace),
            "fits": self.fits,
            "move": move,
            "columns": [names[column] for column in score.subset.columns],
            "value": self.criterion.sign * score.merit,
            "best": self.criterion.sign * best,
        }
        self.trace.append(step | ({"C": settings["C"]} if "C" in settings else {}) | more)

    def _run(self, subsets: Sequence[Subset]) -> list[list[SubsetScore]]:
        """Scores by split and subset. A few quick fits run here, on columns already encoded."""
        few = _SUBSETS_IN_A_TASK if can_precode(self.candidate) else 0
        if self.runner is None or len(subsets) <= few:
            return [fold.score(self.criterion, subsets) for fold in self.folds]
        parts = max(math.ceil(len(subsets) / _SUBSETS_IN_A_TASK), 2)
        size = math.ceil(len(subsets) / parts)
        batches = [subsets[start : start + size] for start in range(0, len(subsets), size)]
        function = partial(_score_batch, self.criterion, self.seed)
        flat = list(chain(*self.runner.map(function, product(self.splits, batches))))
        return [flat[start : start + len(subsets)] for start in range(0, len(flat), len(subsets))]
