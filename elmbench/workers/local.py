"""Runs tasks on this machine: joblib fans them out to threads, and each feeds a process."""

import threading
import warnings
from collections.abc import Callable, Generator, Iterable
from functools import cache
from queue import SimpleQueue
from typing import Any, TypeVar

from joblib import Parallel, delayed

from elmbench.workers.process import WorkerProcess, pack, unpack

T = TypeVar("T")
Work = Callable[[], Any]


def run_locally(
    tasks: Iterable[T],
    work_for: Callable[[T], Work],
    workers: int,
    on_start: Callable[[T], None] = lambda task: None,
) -> Generator[tuple[T, Any], None, None]:
    """Yield each task as it ends, with what its work returned or with a `Failure`.

    Closing the generator early kills the workers.
    """
    processes = [_process(number) for number in range(max(workers, 1))]
    idle: SimpleQueue[WorkerProcess] = SimpleQueue()
    for process in processes:
        idle.put(process)
    # Parallel would go on handing out work however many results wait to be stored.
    room = threading.Semaphore(2 * len(processes) + 16)

    def call(task: T, work: Work) -> tuple[T, Any]:
        room.acquire()
        process = idle.get()
        try:
            on_start(task)
            return task, unpack(process.call(pack(work)))
        finally:
            idle.put(process)

    # A batch would hold finished results back.
    parallel = Parallel(len(processes), "threading", "generator_unordered", batch_size=1)
    ended: Any = None
    try:
        for task_and_result in (ended := parallel(delayed(call)(t, work_for(t)) for t in tasks)):
            yield task_and_result
            room.release()
    except BaseException:
        _process.cache_clear()
        for process in processes:
            process.kill()
        room.release(4 * len(processes))  # for the calls that joblib has queued
        if ended is not None:
            with warnings.catch_warnings(action="ignore"):  # that it drops those calls
                ended.close()
        raise


@cache
def _process(number: int) -> WorkerProcess:
    return WorkerProcess()  # kept for the next run of this process
