"""Shows on standard error how far a run is, and names the tasks that seem to be stuck."""

import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any

from tqdm import tqdm

from elmbench.results.manifest import Pair
from elmbench.run.plan import Plan
from elmbench.run.task import Task
from elmbench.workers.process import Failure
from elmbench.workers.progress import progress_bar

OVERDUE_FACTOR = 10
OVERDUE_SECONDS = 20  # loading and compiling may take some of these

_UNITS = (("days", 86400), ("h", 3600), ("min", 60))


def duration(seconds: float) -> str:
    """Write a time in the largest unit of which it has at least two."""
    unit, size = next(((u, s) for u, s in _UNITS if seconds >= 2 * s), ("s", 1))
    return f"{seconds / size:,.{1 if seconds < 10 * size else 0}f} {unit}"


class Stopwatch:
    """Times tasks against their peers, which are those of the same method and data set."""

    def __init__(self, plan: Plan, clock: Callable[[], float] = time.monotonic) -> None:
        self._plan, self._clock, self._lock = plan, clock, threading.Lock()
        self._running: dict[Task, float] = {}
        self._settled: set[Task] = set()  # ended or named; word of a start may come after the end
        self._paces: dict[Pair, list[float]] = defaultdict(list)

    def start(self, task: Task) -> None:
        """Note that a task begins now, or begins again."""
        with self._lock:
            if task not in self._settled:
                self._running[task] = self._clock()

    def stop(self, task: Task, succeeded: bool) -> None:
        """Note that a task has ended. Only a success tells how long its peers should take."""
        with self._lock:
            self._settled.add(task)
            start = self._running.pop(task, None)
            if start is not None and succeeded:
                self._paces[task.pair].append((self._clock() - start) / _weight(task))

    def overdue(self) -> list[str]:
        """Give a note on each task that has now run far longer than its peers, once a task."""
        notes = []
        with self._lock:
            for task, start in list(self._running.items()):
                seconds, paces = self._clock() - start, self._paces[task.pair]
                if seconds < OVERDUE_SECONDS or not paces:
                    continue
                if seconds > OVERDUE_FACTOR * (usual := median(paces) * _weight(task)):
                    self._settled.add(task)
                    del self._running[task]
                    notes.append(
                        f"Note: {_name(task, self._plan)} has run for {duration(seconds)}, where "
                        f"its peers suggest {duration(usual)}; the run waits for it"
                    )
        return notes


def _weight(task: Task) -> int:
    """Give a task's nominal time in milliseconds, since tasks differ in length a thousandfold."""
    return max(1, round(1e3 * task.nominal_seconds))


def _name(task: Task, plan: Plan) -> str:
    """Name a task, with the settings that tell its block from the others of its grid."""
    first, *others = task.parameters
    settings = [
        f"{key}={value}"
        for key, value in first.items()
        if len(plan.group_of(task).grid.axes[key]) > 1
        and all(cell[key] == value for cell in others)
    ]
    place = f"{task.label} on {task.dataset}"
    return f"{place} ({', '.join([f'fold {task.fold}', f'seed {task.seed}', *settings])})"


def shown(
    results: Iterable[tuple[Task, Any]],
    pending: list[Task],
    stopwatch: Stopwatch,
    say: Callable[[str], None],
    with_bar: bool,
) -> Generator[tuple[Task, Any], None, None]:
    """Pass on each task with its outcome, while the bar moves and overdue tasks are named."""
    bar = progress_bar(f"0/{len(pending)} tasks", sum(map(_weight, pending)), with_bar)
    with bar, _naming_overdue(stopwatch, say):
        for count, (task, result) in enumerate(results, 1):
            stopwatch.stop(task, succeeded=not isinstance(result, Failure))
            yield task, result
            bar.set_description_str(f"{count}/{len(pending)} tasks", refresh=False)
            bar.update(_weight(task))


@contextmanager
def _naming_overdue(stopwatch: Stopwatch, say: Callable[[str], None]) -> Iterator[None]:
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(1):
            for note in stopwatch.overdue():
                with tqdm.external_write_mode(sys.stderr):
                    say(note)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
