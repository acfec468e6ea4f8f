"""Run independent tasks over shared data. Results never depend on where the tasks ran."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any, Generic, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from claimsift.parallel.cluster import open_cluster
from claimsift.parallel.processes import open_processes

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Runner(Generic[Shared]):
    """Runs `function(shared, task)`. All three must pickle, and so must the result.

    `completed(function, tasks)` yields each task's position and result, as soon as it is there.
    """

    completed: Callable[[Callable, Sequence], Generator[tuple[int, Any], None, None]]

    def map(
        self, function: Callable[[Shared, Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        """Run the tasks, and yield their results in the order of the tasks."""
        finished: dict[int, Result] = {}
        next_position = 0
        with closing(self.completed(function, list(tasks))) as results:
            for position, result in results:
                finished[position] = result
                while next_position in finished:
                    yield finished.pop(next_position)
                    next_position += 1


def _in_threads(
    shared: object,
    jobs: int,
    libraries: ThreadpoolController,
    pools: list[ThreadPool],
    function: Callable,
    tasks: Sequence,
) -> Generator[tuple[int, Any], None, None]:
    """Run tasks on at most `jobs` threads, and yield each position and result as it finishes.

    The pool of threads is added to `pools`.
    """

    def run(position: int) -> tuple[int, Any]:
        return position, function(shared, tasks[position])

    jobs = min(jobs, len(tasks))
    if jobs <= 1:
        yield from map(run, range(len(tasks)))
        return
    # OpenMP keeps a limit for each thread, and a new thread does not inherit it. So the pool's
    # initialiser sets it in each.
    with ThreadPool(jobs, lambda: libraries.select(user_api="openmp").limit(limits=1)) as pool:
        pools.append(pool)
        yield from pool.imap_unordered(run, range(len(tasks)))


@contextmanager
def open_runner(
    shared: Shared,
    jobs: int | None = None,
    scheduler: str | None = None,
    processes: bool = False,
    joins_threads: bool = False,
) -> Iterator[Runner[Shared]]:
    """Yield a runner on the Dask cluster at `scheduler`, or else on `jobs` cores (default: all).

    Threads start at once and share memory. `processes` suit tasks that spend their time in Python.
    After an interruption, threads are abandoned, unless `joins_threads` waits for the tasks that
    have begun. OpenCV needs that, since it aborts the process if Python ends during a call.
    """
    jobs = jobs or cpu_count()
    libraries = ThreadpoolController()
    pools: list[ThreadPool] = []
    backend: AbstractContextManager[Callable]
    if scheduler is not None:
        backend = open_cluster(shared, scheduler)
    elif processes and jobs > 1:
        backend = open_processes(shared, jobs)
    else:
        backend = nullcontext(partial(_in_threads, shared, jobs, libraries, pools))
    # Each task gets one thread: BLAS sums in another order with more.
    with libraries.limit(limits=1), backend as completed:
        try:
            yield Runner(completed)
        finally:
            if joins_threads:
                for pool in pools:
                    pool.terminate()
                    pool.join()
