"""Fits on parts of one sample, each made once however often it is asked for."""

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
    """A candidate, fitted on these rows and columns."""

    candidate: Candidate
    columns: tuple[int, ...]
    rows: np.ndarray
    seed: int

    @cached_property
    def key(self) -> Hashable:
        return self.candidate, self.columns, hashlib.sha256(self.rows.tobytes()).digest()


def scores_of(sample: Sample, task: FitTask) -> np.ndarray:
    """The fitted task's score for every claim of the sample."""
    chosen = sample.keep(task.columns)
    return fit_candidate(task.candidate, chosen.take(task.rows), task.seed).score(chosen.features)


@dataclass(frozen=True)
class FitCache:
    """Runs each task on the sample once, and remembers its result."""

    sample: Sample
    runner: Runner[Sample]
    seed: int
    _done: dict[Hashable, Any] = field(default_factory=dict)

    def task(self, candidate: Candidate, columns: Sequence[int], rows: np.ndarray) -> FitTask:
        return FitTask(candidate, tuple(columns), rows, self.seed)

    def run(
        self, function: Callable[[Sample, FitTask], Result], tasks: Sequence[FitTask]
    ) -> list[Result]:
        new = {(function, t.key): t for t in tasks if (function, t.key) not in self._done}
        self._done.update(zip(new, self.runner.map(function, list(new.values())), strict=True))
        return [self._done[function, task.key] for task in tasks]
