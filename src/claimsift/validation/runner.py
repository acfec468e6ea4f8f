"""Running independent tasks over shared data. Results never depend on where they ran."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

Shared = TypeVar("Shared")
Given = TypeVar("Given", covariant=True)
Task = TypeVar("Task")
Result = TypeVar("Result")


class Runner(Protocol[Given]):
    def map(
        self, function: Callable[[Given, Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        """`function(shared, task)` for each task, in order. All three must pickle."""


@dataclass(frozen=True)
class _Threads(Generic[Shared]):
    shared: Shared
    jobs: int

    def map(
        self, function: Callable[[Shared, Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        parallel = Parallel(self.jobs, backend="threading", return_as="generator", batch_size=1)
        return parallel(delayed(function)(self.shared, task) for task in tasks)


@contextmanager
def open_runner(
    shared: Shared, jobs: int | None = None, scheduler: str | None = None
) -> Iterator[Runner[Shared]]:
    """`jobs` defaults to every core."""
    # Each task gets one thread: BLAS sums in another order with more.
    with threadpool_limits(1):
        yield _Threads(shared, jobs or cpu_count())
