"""Running tasks on a Dask cluster. Data goes out and results come back over the network."""

import logging
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from elmbench.errors import ElmbenchError, InputError, MissingInputError, describe
from elmbench.evaluation.fold import Fold
from elmbench.experiment.local import WORKER_DIED, Results
from elmbench.experiment.plan import Task
from elmbench.experiment.worker import Failure, Finished, attempt

CONNECT_SECONDS = 10
QUEUED_PER_THREAD = 4
USABLE_MEMORY = 0.95  # of its limit; there Dask by default restarts a worker


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`."""
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        raise MissingInputError(
            '--cluster needs Dask; run: pip install "dask[distributed]"'
        ) from None
    # Dask logs a traceback for each lost connection. The runner reports what matters itself.
    for name in ("distributed", "distributed.client", "tornado", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        get_address_host_port(address)  # a client with a malformed address hangs as it closes
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"--cluster {address}: no Dask scheduler ({describe(error)})") from None
    try:
        yield client
    finally:
        with suppress(OSError):  # which TimeoutError is
            client.close(timeout=2)


def worker_memory(client: Any) -> float | None:
    """The bytes that a task may count on; None if no worker has joined or has a limit."""
    # Some releases of Dask list only five workers unless they are asked for all.
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    limits = [w["memory_limit"] / w["nthreads"] for w in workers if w["memory_limit"]]
    return USABLE_MEMORY * min(limits) if limits else None


def run_on_cluster(
    tasks: list[Task], fold_for: Callable[[Task], Fold], client: Any
) -> Results[Task]:
    """Yield each task's result as it ends. Dask itself reruns the tasks of a lost worker."""
    waiting = deque(tasks)
    finished: SimpleQueue[Any] = SimpleQueue()
    in_flight: dict[str, Task] = {}
    folds: dict[tuple[str, int], Any] = {}

    def submit(task: Task) -> None:
        name = task.run.benchmark.name
        if (name, task.fold) not in folds:
            for other in [key for key in folds if key[0] != name]:
                del folds[other]  # tasks come data set by data set
            # A task, not scatter: the scheduler then keeps the rows if their worker is lost.
            key = f"rows-{uuid.uuid4().hex}"
            folds[name, task.fold] = client.submit(_Sealed(fold_for(task)), key=key)
        call, key = _Sealed(task.job(), attempt), f"task-{uuid.uuid4().hex}"
        future = client.submit(call, folds[name, task.fold], key=key, priority=len(waiting))
        in_flight[key] = task
        future.add_done_callback(finished.put)

    room = 0
    while waiting or in_flight:
        try:
            if len(in_flight) <= room // 2:  # workers may have joined since the last look
                room = QUEUED_PER_THREAD * max(8, sum(client.nthreads().values()))
                while waiting and len(in_flight) < room:
                    submit(waiting.popleft())
            future = _next_finished(finished, client)
            result = _result(future)
        except Exception as error:
            raise ElmbenchError(
                f"lost the Dask scheduler ({describe(error)}); finished work is kept, so run again"
            ) from None
        yield in_flight.pop(future.key), result


def _next_finished(finished: SimpleQueue[Any], client: Any) -> Any:
    # Polled, so that a lost scheduler ends the wait.
    while client.status == "running":
        with suppress(Empty):
            return finished.get(timeout=0.5)
    raise ConnectionError("the connection closed")


def _result(future: Any) -> Finished | Failure:
    from distributed import KilledWorker

    try:
        result: Finished | Failure = future.result()
    except KilledWorker:
        return WORKER_DIED
    except Exception as error:
        if future.status != "error":
            raise
        return Failure(describe(error))
    return result


class _Sealed:
    """A value that Dask passes on as it is, rather than searching it for futures."""

    def __init__(self, value: Any, function: Callable[..., Any] | None = None) -> None:
        self._value, self._function = value, function

    def __call__(self, *arguments: Any) -> Any:
        return self._function(self._value, *arguments) if self._function else self._value
