"""Running tasks on a Dask cluster. Data goes out and results come back over the network."""

import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

from joblib import ParallelBackendBase, delayed

from elmbench.errors import ElmbenchError, InputError, MissingInputError, describe
from elmbench.fitting.fold import Fold
from elmbench.run.plan import Task
from elmbench.run.progress import Stopwatch
from elmbench.run.task import attempt
from elmbench.workers.fan_out import WORKER_DIED, Call, Results, fan_out
from elmbench.workers.guard import Failure
from elmbench.workers.process import call_on_dask_worker, memory_share, pack, unpack

CONNECT_SECONDS = 10
QUEUED_PER_THREAD = 4
FEWEST_THREADS = 8  # that work is queued for, since more workers may join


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
    shares = [memory_share(w["memory_limit"], w["nthreads"]) for w in workers]
    return min(filter(None, shares), default=None)


def run_on_cluster(
    tasks: list[Task], fold_for: Callable[[Task], Fold], client: Any, stopwatch: Stopwatch
) -> Results[Task]:
    """Yield each task's result as it ends. Dask itself reruns the tasks of a lost worker."""
    left = dict(enumerate(tasks))
    folds: dict[tuple[str, int], Any] = {}
    starts = f"starts-{uuid.uuid4().hex}"

    def submit(number: int) -> tuple[int, Any]:
        task = tasks[number]
        name = task.run.benchmark.name
        if (name, task.fold) not in folds:
            for other in [key for key in folds if key[0] != name]:
                del folds[other]  # tasks come data set by data set
            # A task, not scatter: the scheduler then keeps the rows if their worker is lost.
            rows = pack(fold_for(task))
            folds[name, task.fold] = client.submit(bytes, rows, key=f"rows-{uuid.uuid4().hex}")
        parts = pack(partial(attempt, task.job())), folds[name, task.fold]
        options = {"key": f"task-{uuid.uuid4().hex}", "priority": -number}
        return number, client.submit(call_on_dask_worker, starts, number, *parts, **options)

    def calls(window: int) -> Iterator[Call]:
        """They end early if the cluster outgrows the window, which Parallel cannot widen."""
        for sent, number in enumerate(list(left), 1):
            yield delayed(submit)(number)
            if sent % FEWEST_THREADS == 0 and _threads(client) > window:
                return

    try:
        client.subscribe_topic(starts, lambda event: stopwatch.start([tasks[event[1]]]))
        while left:
            window = QUEUED_PER_THREAD * max(FEWEST_THREADS, _threads(client))
            backend = _DaskBackend(window)
            with closing(fan_out(left, calls(window), window, backend=backend)) as results:
                for task, result in results:
                    yield task, result
                    backend.room.release()
    except Exception as error:
        raise ElmbenchError(
            f"lost the Dask scheduler ({describe(error)}); finished work is kept, so run again"
        ) from None


def _threads(client: Any) -> int:
    return sum(client.nthreads().values())


class _DaskBackend(ParallelBackendBase):  # type: ignore[misc]
    """For calls that submit a task, and return its number and its future.

    joblib's own waits for ever for a task that Dask gave up, loses shared rows with the worker
    that held them, and runs everything in this process if the cluster has one thread.
    """

    supports_retrieve_callback = True

    def __init__(self, most_unstored: int) -> None:
        super().__init__(nesting_level=0)
        self.room = threading.Semaphore(most_unstored)  # for results that are yet to be stored
        self._ended: SimpleQueue[tuple[Callable[[Any], None], int, Any] | None] = SimpleQueue()

    def effective_n_jobs(self, n_jobs: int) -> int:
        return 2  # any number but one; the window decides how many tasks are out

    def start_call(self) -> None:
        threading.Thread(target=self._fetch, daemon=True).start()

    def stop_call(self) -> None:
        self._ended.put(None)

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None]) -> None:
        try:
            ((number, future),) = func()
            future.add_done_callback(lambda future: self._ended.put((callback, number, future)))
        except Exception as error:  # which, raised in `_fetch`, would leave Parallel waiting
            callback(error)

    def retrieve_result_callback(self, out: Any) -> list[Any]:
        if isinstance(out, Exception):
            raise out
        return [out]

    def _fetch(self) -> None:
        for callback, number, future in iter(self._ended.get, None):
            self.room.acquire()
            try:
                answer: Any = number, _result(future)
            except Exception as error:
                answer = error
            future.release()
            callback(answer)


def _result(future: Any) -> Any:
    from distributed import KilledWorker

    try:
        reply = future.result()
    except KilledWorker:
        return WORKER_DIED
    except Exception as error:
        if future.status != "error":
            raise
        return Failure(describe(error))
    try:
        return WORKER_DIED if reply is None else unpack(reply)
    except Exception as error:  # as when the worker has another release of elmbench
        return Failure(describe(error))
