"""Score subsets of columns within a budget of model fits, fitting each subset only once.

A `Split` has the rows to `fit` on, and the held-out rows that `judge` the fit. A `Candidate` is a
model with its settings. The criterion is the figure to optimise, such as the AUC. A score's `merit`
is that figure times `criterion.sign`, so that more is always better.
"""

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
from claimsift.selection.subsets import Subset, SubsetScore, pool_splits, z_threshold

# Subsets are sent to a worker in batches of at most this many.
_SUBSETS_IN_A_TASK = 12


def _score_batch(
    criterion: Criterion, seed: int, sample: Sample, task: tuple[Split, Sequence[Subset]]
) -> list[SubsetScore]:
    """Score a batch of subsets on one split. This is what a worker runs."""
    split, subsets = task
    return SearchFold(sample, split, subsets[0].candidate, seed).score(criterion, subsets)


@dataclass
class Judge:
    """Scores subsets of columns for one search, and counts its model fits against the budget.

    Columns are given by position. Scoring a subset takes one fit for each split.

    Attributes:
        runner: Spreads the fits over workers, or None to run them here.
        free: The columns that the search may take or leave.
        kept: The columns that are in every subset.
        budget, budget_given: The most fits to make, and whether the user set that number.
        advance: Reports one fit to the progress bar.
        reserve: The part of the budget that is held back for later.
        fits: The number of fits made so far.
        cut_short: Whether the budget has left a subset unscored.
        seen: Every score so far.
        trace: The steps of the search, for the report.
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
        """The gain, in standard errors, that a column must bring to count as useful."""
        return z_threshold(len(self.free))

    @property
    def subsets_left(self) -> int:
        """How many more subsets the budget allows."""
        return max(self.budget - self.reserve - self.fits, 0) // len(self.splits)

    @contextmanager
    def reserving(self) -> Iterator[None]:
        """Hold back up to a quarter of the budget in this block, to drop weak columns later."""
        self.reserve = min(self.subsets_left // 4, 2 * len(self.free)) * len(self.splits)
        yield
        self.reserve = 0

    def allowance(self, usual: int) -> int:
        """Return how many subsets an open-ended search may try.

        That is all that remain of a budget that the user gave, and otherwise at most `usual`.
        """
        return self.subsets_left if self.budget_given else min(usual, self.subsets_left)

    def subset(self, columns: Iterable[int]) -> Subset:
        """Return the subset of these columns together with the kept ones."""
        return Subset(tuple(sorted({*self.kept, *map(int, columns)})), self.candidate)

    def chosen(self, subset: Subset) -> list[int]:
        """Return the subset's columns that may be dropped: all but the kept ones."""
        return [column for column in subset.columns if column not in self.kept]

    def spend(self, fits: int) -> None:
        """Count fits against the budget, and report them as progress."""
        self.fits += fits
        for _ in range(fits):
            self.advance()

    def score_all(self, subsets: Iterable[Subset]) -> list[SubsetScore]:
        """Return the scores of these subsets in order, leaving out those beyond the budget.

        A subset that was scored before, or that has no columns, costs no fit.
        """
        asked = list(subsets)
        new = [subset for subset in dict.fromkeys(asked) if subset not in self.seen]
        fitted = [subset for subset in new if subset.columns][: self.subsets_left]
        batch = fitted + [subset for subset in new if not subset.columns]
        self.cut_short |= len(batch) < len(new)
        for subset, *scores in zip(batch, *self._run(batch), strict=True):
            self.seen[subset] = pool_splits(scores)
        self.spend(len(fitted) * len(self.splits))
        return [self.seen[subset] for subset in asked if subset in self.seen]

    def score_one(self, subset: Subset) -> SubsetScore | None:
        """Return a subset's score, or None if the budget does not allow it."""
        return next(iter(self.score_all([subset])), None)

    def score_neighbours(self, subset: Subset, columns: Iterable[int]) -> list[SubsetScore]:
        """Score the subsets that differ from this one by adding or dropping one of `columns`."""
        return self.score_all(subset.toggled([column]) for column in columns)

    def record(self, move: str, score: SubsetScore, **details: Any) -> None:
        """Add a step to the trace, with its `move`, its score and the best score so far."""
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
        # The inverse penalty C is the one setting that a search (annealing) may change.
        if "C" in settings:
            step["C"] = settings["C"]
        self.trace.append(step | details)

    def _run(self, subsets: Sequence[Subset]) -> list[list[SubsetScore]]:
        """Return a list of the subsets' scores for each split.

        The work goes to the runner in batches. A few quick fits run here instead, where the columns
        are already encoded.
        """
        few = _SUBSETS_IN_A_TASK if can_precode(self.candidate) else 0
        if self.runner is None or len(subsets) <= few:
            return [fold.score(self.criterion, subsets) for fold in self.folds]
        # Even a few subsets go in two batches, which can run side by side.
        batch_count = max(math.ceil(len(subsets) / _SUBSETS_IN_A_TASK), 2)
        size = math.ceil(len(subsets) / batch_count)
        batches = [subsets[start : start + size] for start in range(0, len(subsets), size)]
        function = partial(_score_batch, self.criterion, self.seed)
        flat = list(chain(*self.runner.map(function, product(self.splits, batches))))
        return [flat[start : start + len(subsets)] for start in range(0, len(flat), len(subsets))]
