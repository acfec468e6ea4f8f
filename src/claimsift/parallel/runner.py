"""Running independent tasks over shared data. Results never depend on where they ran."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from claimsift.parallel.cluster import open_cluster
from claimsift.parallel.processes import open_processes
from claimsift.parallel.tasks import Result, Runner, Task

Shared = TypeVar("Shared")


class _Threads(Runner[Shared]):
    def __init__(self, shared: Shared, jobs: int, libraries: ThreadpoolController) -> None:
        self._shared, self._jobs, self._libraries = shared, jobs, libraries

    def completed(
        self, function: Callable[[Shared, Task], Result], tasks: Sequence[Task]
    ) -> Generator[tuple[int, Result], None, None]:
        def run(position: int) -> tuple[int, Result]:
            return position, function(self._shared, tasks[position])

        jobs = min(self._jobs, len(tasks))
        if jobs <= 1:
            yield from map(run, range(len(tasks)))
            return
        with ThreadPool(jobs, self._limit_thread) as pool:
            yield from pool.imap_unordered(run, range(len(tasks)))

    def _limit_thread(self) -> None:
        # OpenMP keeps a limit for each thread, and a new thread does not inherit it.
        self._libraries.select(user_api="openmp").limit(limits=1)


@contextmanager
def open_runner(
    shared: Shared, jobs: int | None = None, scheduler: str | None = None, processes: bool = False
) -> Iterator[Runner[Shared]]:
    """Run on the Dask cluster at `scheduler`, or else on `jobs` cores (default: all).

    Threads start at once and share memory. `processes` suit tasks that spend their time in Python.
    """
    jobs = jobs or cpu_count()
    libraries = ThreadpoolController()
    place: AbstractContextManager[Runner[Shared]]
    if scheduler is not None:
        place = open_cluster(shared, scheduler)
    elif processes and jobs > 1:
        place = open_processes(shared, jobs)
    else:
        place = nullcontext(_Threads(shared, jobs, libraries))
    # Each task gets one thread: BLAS sums in another order with more.
    with libraries.limit(limits=1), place as runner:
        yield runner
