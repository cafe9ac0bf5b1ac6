"""Runs tasks on a Dask cluster. Data goes out and results come back over the network."""

import logging
import threading
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, Protocol, TypeVar

from elmbench.errors import ElmbenchError, InputError, MissingInputError, describe
from elmbench.workers.process import WORKER_DIED, Failure, WorkerProcess, pack, unpack

CONNECT_SECONDS = 10
QUEUED_PER_THREAD = 4
FEWEST_THREADS = 8  # that work is queued for, since more workers may join
USABLE_MEMORY = 0.95  # of a Dask worker's limit; there Dask by default restarts a worker
DASK_BYTES = 100 * 2**20  # an idle Dask worker

_of_thread = threading.local()


class OnSplit(Protocol):
    """A task as a cluster sees it. The tasks of one split share its rows, which are sent once."""

    @property
    def split(self) -> tuple[str, int, int]:
        """The name of its data set, and its fold."""

    def run(self, rows: Any, /) -> Any:
        """Do the work, in a worker."""


T = TypeVar("T", bound=OnSplit)


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """Open a client of the scheduler at `address`."""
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
    """Give the bytes that a task may count on, or None if no worker that has joined has a limit."""
    # Some releases of Dask list only five workers unless they are asked for all.
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    shares = [_memory_share(w["memory_limit"], w["nthreads"]) for w in workers]
    return min(filter(None, shares), default=None)


def _memory_share(limit: float | None, threads: int) -> float | None:
    """Give the bytes that a Dask worker with this limit has for the process of each thread."""
    return max(1.0, USABLE_MEMORY * limit - DASK_BYTES) / threads if limit else None


def run_on_cluster(
    tasks: Sequence[T], rows_for: Callable[[T], Any], client: Any, on_start: Callable[[T], None]
) -> Generator[tuple[T, Any], None, None]:
    """Yield each task as it ends, with its result or a `Failure`.

    Dask itself runs the tasks of a lost worker again. joblib's backend for Dask is not used: it
    waits for ever for a task that Dask gave up, and loses shared rows along with their worker.
    """
    from distributed import as_completed

    sent_rows: dict[tuple[str, int, int], Any] = {}
    starts = f"starts-{uuid.uuid4().hex}"

    def submit(number: int, task: T) -> Any:
        if task.split not in sent_rows:
            for earlier in [split for split in sent_rows if split[0] != task.split[0]]:
                del sent_rows[earlier]  # tasks come data set by data set
            # A task, not scatter: the scheduler then keeps the rows if their worker is lost.
            rows = pack(rows_for(task))
            sent_rows[task.split] = client.submit(bytes, rows, key=f"rows-{uuid.uuid4().hex}")
        parts = pack(task.run), sent_rows[task.split]
        options = {"key": f"task-{uuid.uuid4().hex}", "priority": -number}
        return client.submit(_call_on_dask_worker, starts, number, *parts, **options)

    try:
        client.subscribe_topic(starts, lambda event: on_start(tasks[event[1]]))
        ended, unsent, out = as_completed(loop=client.loop), enumerate(tasks), dict[Any, T]()
        for done in range(len(tasks)):
            if done % FEWEST_THREADS == 0:
                window = QUEUED_PER_THREAD * max(FEWEST_THREADS, sum(client.nthreads().values()))
            for number, task in islice(unsent, max(window - len(out), 0)):
                out[future := submit(number, task)] = task
                ended.add(future)
            future = next(ended)
            yield out.pop(future), _result(future)
    except Exception as error:
        raise ElmbenchError(
            f"lost the Dask scheduler ({describe(error)}); finished work is kept, so run again"
        ) from None


def _result(future: Any) -> Any:
    from distributed import KilledWorker

    try:
        return unpack(future.result())
    except KilledWorker:
        return WORKER_DIED
    except Exception as error:
        if future.status != "error":
            raise
        return Failure(describe(error))


def _call_on_dask_worker(starts: str, number: int, *parts: bytes) -> bytes:
    """Announce a task under the topic `starts`, and run it in the process of this thread.

    In the Dask worker itself, a crash would count against the tasks queued there, and a long
    LAPACK call would hold the GIL and with it the heartbeat.
    """
    from distributed import Reschedule, get_worker

    worker = get_worker()
    worker.log_event(starts, number)
    if not hasattr(_of_thread, "process") or _of_thread.process.killed:
        memory = _memory_share(worker.memory_manager.memory_limit, worker.state.nthreads)
        _of_thread.process = WorkerProcess(memory)
    process: WorkerProcess = _of_thread.process
    with _killed_if_cancelled(process, worker.state.tasks[worker.get_current_task()]):
        reply = process.call(*parts)
    if process.killed:
        raise Reschedule  # which Dask ignores, unless the task has become wanted again
    return reply


@contextmanager
def _killed_if_cancelled(process: WorkerProcess, dask_task: Any) -> Iterator[None]:
    """Kill the process once its runner has gone. Dask only marks such a task, and lets it run."""
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(0.2):
            if dask_task.state == "cancelled":
                process.kill()

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
