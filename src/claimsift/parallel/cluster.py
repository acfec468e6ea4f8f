"""Run tasks on a Dask cluster. The shared data is sent once, and a lost worker does no harm."""

import asyncio
import operator
import pickle
import secrets
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import metadata
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from threadpoolctl import threadpool_limits

from claimsift.errors import InputError
from claimsift.wording import setting

if TYPE_CHECKING:
    from distributed import Client, Future

# Another version of any of these may give other figures.
_PACKAGES = ("claimsift", "numpy", "scipy", "scikit-learn", "lightgbm", "imbalanced-learn")
# How long to wait for the scheduler to answer, and then for it to have a worker.
_CONNECT_SECONDS = 5.0
_FIRST_WORKER_SECONDS = 5.0
# How long to wait for a new worker when all have been lost during a run.
_REPLACEMENT_SECONDS = 60.0
# How often the cluster is checked while a result is awaited.
_POLL_SECONDS = 1.0


def _check_version(worker: str, package: str, remote: object, local: str) -> None:
    """Raise an InputError if a package's `remote` version, on a worker, is not the `local` one."""
    if remote != local:
        found = f"{package} {remote}" if isinstance(remote, str) else f"no {package}"
        raise InputError(
            f"The worker {worker} has {found}, and this machine has {package} {local}.",
            f"install {package}=={local} on every worker, and start them again.",
        )


class _SharedData:
    """The pickled data that all tasks share, with the package versions that a worker must have.

    Calling it with a pickled (function, task) pair returns `function(data, task)`.
    """

    def __init__(self, packed: bytes, versions: Mapping[str, str]) -> None:
        self._packed, self._versions = packed, versions

    def __reduce__(self) -> tuple[Any, ...]:
        return _SharedData, (self._packed, self._versions)

    @cached_property
    def _shared(self) -> Any:
        """The data, unpickled once on each worker after its versions are checked."""
        # A worker that joins during the run has missed the first check.
        for package, local in self._versions.items():
            _check_version("that joined last", package, metadata.version(package), local)
        return pickle.loads(self._packed)

    def __call__(self, packed_task: bytes) -> Any:
        shared, (function, task) = self._shared, pickle.loads(packed_task)
        # The limit is never undone, as that would undo it for the worker's other threads too.
        threadpool_limits(1)
        return function(shared, task)


@dataclass
class _Cluster:
    """Submits tasks as bytes and standard functions, so the scheduler needs no claimsift."""

    client: "Client"
    address: str
    data: _SharedData

    @cached_property
    def _sent(self) -> "Future":
        """The future that holds the shared data on the cluster, submitted on first use."""
        # Data sent by `scatter` dies with its workers, so it is sent as a task. The scheduler can
        # run a task again, and forgets it when this program ends, however it ends.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(
                pickle.loads, pickle.dumps(self.data), key=f"claims-{secrets.token_hex(16)}"
            )

    def completed(self, function: Callable, tasks: Sequence) -> Iterator[tuple[int, Any]]:
        """Submit all tasks, and yield each one's position and result as it finishes."""
        from distributed import KilledWorker
        from distributed.protocol.pickle import dumps

        ready: SimpleQueue[Future] = SimpleQueue()
        running: dict[Future, int] = {}
        batch = f"claimsift-{secrets.token_hex(16)}"
        try:
            self._check_scheduler()
            for position, task in enumerate(tasks):
                packed = dumps((function, task))
                future = self.client.submit(
                    operator.call, self._sent, packed, key=(batch, position), priority=-position
                )
                running[future] = position
                future.add_done_callback(ready.put)
            while running:
                future = self._await(lambda: ready.get(timeout=_POLL_SECONDS))
                result = self._await(partial(future.result, _POLL_SECONDS))
                future.release()
                yield running.pop(future), result
        except KilledWorker as error:
            raise InputError(
                "Several workers in turn died on one task, as happens when memory runs out.",
                "give the workers more memory (dask worker --memory-limit), and run again.",
            ) from error
        except CancelledError as error:
            raise self._lost() from error
        finally:
            for future in running:
                future.release()

    def _await(self, attempt: Callable[[], Any]) -> Any:
        """Repeat `attempt` while it times out, and raise an InputError if the cluster is gone."""
        while True:
            with suppress(Empty, TimeoutError):
                return attempt()
            self._check_scheduler()
            try:
                _await_workers(self.client, self.address, _REPLACEMENT_SECONDS)
            except OSError as error:
                raise self._lost() from error

    def _check_scheduler(self) -> None:
        if self.client.status != "running":
            raise self._lost()

    def _lost(self) -> InputError:
        """Return the error for a lost connection to the scheduler."""
        return InputError(
            f"The connection to the scheduler at {self.address} was lost.",
            "start the cluster again, and repeat the command. A study goes on where it stopped.",
        )


def _await_workers(client: "Client", address: str, seconds: float) -> None:
    """Wait this many seconds for the cluster to have a worker, or raise an InputError."""
    try:
        # Dask would also wait for a worker that is only paused, as it is when memory runs short.
        if not client.nthreads():
            client.wait_for_workers(1, seconds)
    except TimeoutError as error:
        raise InputError(
            f"The cluster at {address} has no workers.", f"start one with: dask worker {address}"
        ) from error


def _full_address(address: str) -> str:
    """Return the address as scheme://host:port, or raise an InputError. The default is tcp."""
    spelled = address.strip()
    with suppress(ValueError):
        parts = urlsplit(spelled if "://" in spelled else f"tcp://{spelled}")
        plain = parts.path in ("", "/") and not parts.username and " " not in parts.netloc
        if parts.scheme in ("tcp", "tls") and parts.hostname and parts.port and plain:
            return f"{parts.scheme}://{parts.netloc}"
    raise InputError(
        f'"{address}" is not the address of a Dask scheduler.',
        "give it as the scheduler prints it, such as tcp://127.0.0.1:8786.",
    )


async def _server_kind(address: str, security: dict[str, Any]) -> str | None:
    """Return the type of the Dask server at the address, or None if none answers."""
    from distributed import rpc

    # Dask reads another protocol's greeting as the length of a huge message.
    with suppress(OSError, MemoryError, ValueError):
        async with (
            asyncio.timeout(_CONNECT_SECONDS),
            rpc(address, connection_args=security) as peer,
        ):
            return (await peer.identity())["type"]
    return None


def _connect(address: str) -> "Client":
    """Check that a Dask scheduler answers at the address, and return a client of it."""
    try:
        from distributed import Client, Security
    except ImportError as error:
        raise InputError(
            setting("scheduler") + " needs Dask, which is not installed.",
            'in a clone of claimsift, run: pip install ".[cluster]"',
        ) from error
    security = Security().get_connection_args("client")
    if address.startswith("tls") and not security["ssl_context"]:
        raise InputError(
            f"{address} needs certificates, and Dask's configuration names none.",
            "set distributed.comm.tls.ca-file, and the client's cert and key.",
        )
    # Dask's client would wait for ever on a port that is open and silent, such as the dashboard's.
    # The question is put from a thread, since a notebook already runs a loop in this one.
    with ThreadPoolExecutor(1) as thread:
        kind = thread.submit(asyncio.run, _server_kind(address, security)).result()
    if kind != "Scheduler":
        raise InputError(
            f"No Dask scheduler answers at {address}.",
            "check that it runs, and that this is its own port (8786), not its dashboard's.",
        )
    return Client(address, set_as_default=False)


@contextmanager
def open_cluster(shared: object, scheduler: str) -> Iterator[Callable]:
    """Connect to a cluster, check its workers' versions, and yield a runner's `completed`.

    The shared data is sent with the first task.

    `completed(function, tasks)` runs `function(shared, task)` for each task, and yields each one's
    position and result as it finishes.
    """
    address = _full_address(scheduler)
    with closing(_connect(address)) as client:
        _await_workers(client, address, _FIRST_WORKER_SECONDS)
        versions = {package: metadata.version(package) for package in _PACKAGES}
        for package, local in versions.items():
            for worker, remote in client.run(metadata.version, package, on_error="return").items():
                # A worker that has just died gives a connection error, and that does no harm.
                if not isinstance(remote, OSError):
                    _check_version(worker, package, remote, local)
        packed = pickle.dumps(shared, pickle.HIGHEST_PROTOCOL)
        yield _Cluster(client, address, _SharedData(packed, versions)).completed
