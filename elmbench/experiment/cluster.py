"""Running tasks on a Dask cluster. Data goes out and results come back over the network."""

import logging
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from elmbench.errors import ElmbenchError, InputError, MissingInputError, describe
from elmbench.experiment.evaluation import Fold
from elmbench.experiment.job import Failure, attempt
from elmbench.experiment.local import WORKER_DIED, Results
from elmbench.experiment.plan import Task

CONNECT_SECONDS = 10
QUEUED_PER_THREAD = 4


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError:
        raise MissingInputError(
            '--cluster needs Dask; run: pip install "dask[distributed]"'
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"--cluster {address}: no Dask scheduler ({describe(error)})") from None
    with client:
        yield client


def worker_memory(client: Any) -> float | None:
    """The bytes that a task may count on; None if no worker has joined or has a limit."""
    workers = client.scheduler_info()["workers"].values()
    return min(
        (w["memory_limit"] / w["nthreads"] for w in workers if w["memory_limit"]), default=None
    )


def run_on_cluster(tasks: list[Task], fold_for: Callable[[Task], Fold], client: Any) -> Results:
    """Yield each task's result as it ends. Dask itself reruns the tasks of a lost worker."""
    from distributed import KilledWorker, as_completed

    waiting, running = deque(tasks), as_completed(loop=client.loop)
    in_flight: dict[Any, Task] = {}
    folds: dict[tuple[str, int], Any] = {}

    def submit(task: Task) -> None:
        name = task.run.subject.benchmark.name
        if (name, task.fold) not in folds:
            for other in [key for key in folds if key[0] != name]:
                del folds[other]  # tasks come data set by data set
            # A task, not scatter: the scheduler then keeps the rows if their worker is lost.
            key = f"rows-{uuid.uuid4().hex}"
            folds[name, task.fold] = client.submit(_Sealed(fold_for(task)), key=key)
        future = client.submit(_Sealed(task.job(), attempt), folds[name, task.fold], pure=False)
        in_flight[future] = task
        running.add(future)

    while waiting or in_flight:
        try:
            if (waiting and len(in_flight) % 8 == 0) or not in_flight:
                room = QUEUED_PER_THREAD * max(8, sum(client.nthreads().values()))
                while waiting and len(in_flight) < room:
                    submit(waiting.popleft())
            future = next(running)
        except Exception as error:
            raise _lost(error) from None
        try:
            result = future.result()
        except KilledWorker:
            result = WORKER_DIED
        except Exception as error:
            if future.status != "error":
                raise _lost(error) from None
            result = Failure(describe(error))
        yield in_flight.pop(future), result


def _lost(error: Exception) -> ElmbenchError:
    return ElmbenchError(
        f"lost the Dask scheduler ({describe(error)}); finished work is kept, so run again"
    )


class _Sealed:
    """A value that Dask passes on as it is, rather than searching it for futures."""

    def __init__(self, value: Any, function: Callable[..., Any] | None = None) -> None:
        self._value, self._function = value, function

    def __call__(self, *arguments: Any) -> Any:
        return self._function(self._value, *arguments) if self._function else self._value
