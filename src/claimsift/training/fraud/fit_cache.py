"""Fit models on parts of one sample of claims, and cache the results so that no fit is repeated.

A candidate is a type of model with its settings. Rows and columns are positions in the sample.
"""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from claimsift.dataset.sample import Sample
from claimsift.models.family import Candidate
from claimsift.models.fitting import fit_candidate
from claimsift.parallel.runner import Runner

Result = TypeVar("Result")


@dataclass(frozen=True)
class FitTask:
    """A request to fit a candidate on these rows and columns of the sample."""

    candidate: Candidate
    columns: tuple[int, ...]
    rows: np.ndarray
    seed: int

    @cached_property
    def key(self) -> Hashable:
        """What identifies the fit in the cache."""
        return self.candidate, self.columns, hashlib.sha256(self.rows.tobytes()).digest()


def scores_of(sample: Sample, task: FitTask) -> np.ndarray:
    """Fit the task's candidate, and return its raw score for every claim of the sample."""
    chosen = sample.keep(task.columns)
    return fit_candidate(task.candidate, chosen.take(task.rows), task.seed).score(chosen.features)


@dataclass(frozen=True)
class FitCache:
    """Runs tasks on the workers of `runner`, which hold `sample`, and remembers the results."""

    sample: Sample
    runner: Runner[Sample]
    seed: int
    _results: dict[Hashable, Any] = field(default_factory=dict)

    def task(self, candidate: Candidate, columns: Sequence[int], rows: np.ndarray) -> FitTask:
        """Return the request to fit this candidate, with the cache's seed."""
        return FitTask(candidate, tuple(columns), rows, self.seed)

    def run(
        self, function: Callable[[Sample, FitTask], Result], tasks: Sequence[FitTask]
    ) -> list[Result]:
        """Return `function(sample, task)` for each task, computing only those not yet known."""
        new = {
            (function, task.key): task
            for task in tasks
            if (function, task.key) not in self._results
        }
        self._results.update(zip(new, self.runner.map(function, list(new.values())), strict=True))
        return [self._results[function, task.key] for task in tasks]
