"""The time and disk space that tasks will take, from a few short samples of them."""

import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from elmbench.datasets.splits import subsample
from elmbench.evaluation.fold import Fold, fold_of
from elmbench.evaluation.scoring import score_cells
from elmbench.experiment.machine import machine_id
from elmbench.experiment.plan import Task
from elmbench.methods import Method, Shape
from elmbench.results.rows import to_csv
from elmbench.seeds import Seeds

TASK_SECONDS = 0.004  # sending a task out and writing its file
FILE_BYTES = 2048  # what a file leaves unused of its last block, on average
MOST_SAMPLES = 3  # of a method
LONGEST_SAMPLE = 0.15  # nominal seconds
FEWEST_SAMPLE_ROWS = 1200
_SEEDS = Seeds(("calibration",))


@dataclass(frozen=True)
class Cost:
    """Of some tasks."""

    cpu_seconds: float = 0.0
    disk_bytes: float = 0.0


@dataclass(frozen=True)
class _Rates:
    seconds: float  # for each nominal second
    cell_bytes: float
    answer_bytes: float  # for each cell, test row and class


def cost_of(tasks: Sequence[Task]) -> Cost:
    """Of one method's tasks."""
    ordered = sorted(tasks, key=lambda task: task.nominal_seconds)
    totals = np.cumsum([task.nominal_seconds for task in ordered])
    middle = ordered[int(np.searchsorted(totals, totals[-1] / 2))]
    method = middle.run.grid.method
    # A task that cannot be shortened enough is sampled less often.
    length = method.nominal_seconds(*_shortened(middle))
    count = max(1, round(MOST_SAMPLES * LONGEST_SAMPLE / max(length, LONGEST_SAMPLE)))
    # Each sample stands for an equal share of the nominal time.
    marks = (np.arange(count) + 0.5) / count * totals[-1]
    known: dict[tuple[int, int], _Rates] = {}
    rates = []
    method.warm_up()
    with threadpool_limits(1):
        for task in (ordered[index] for index in np.searchsorted(totals, marks)):
            if (key := (id(task.run), id(task.block))) not in known:
                known[key] = _measure(task)
            rates.append(known[key])
    cells = sum(len(task.block.cells) for task in tasks)
    answers = sum(len(t.block.cells) * t.run.shape.test_rows * t.run.shape.classes for t in tasks)
    files = len({(id(task.run), task.seed, task.fold) for task in tasks})
    seconds, cell_bytes, answer_bytes = np.mean([astuple(own) for own in rates], axis=0)
    return Cost(
        seconds * totals[-1] + TASK_SECONDS * len(tasks),
        cell_bytes * cells + answer_bytes * answers + FILE_BYTES * files,
    )


def _measure(task: Task) -> _Rates:
    cells, shape = _shortened(task)
    fold, job = _sample_fold(task, shape.rows, shape.test_rows), task.job()
    start = time.thread_time()
    scored, answers = score_cells(cells, fold, _SEEDS, job.keep_predictions)
    seconds = (time.thread_time() - start) / task.run.grid.method.nominal_seconds(cells, shape)
    parameters = [cell.stored_parameters() for cell in cells]
    parts = dict.fromkeys(["test", "validation"] if job.inner_folds else ["test"], scored)
    sizes = [
        len(to_csv(job.address, parameters, parts, answers, job.rare_class, keep, machine_id()))
        / len(cells)
        for keep in dict.fromkeys([False, job.keep_predictions])
    ]
    return _Rates(seconds, sizes[0], (sizes[-1] - sizes[0]) / (len(fold.y_test) * shape.classes))


def _shortened(task: Task) -> tuple[Sequence[Method], Shape]:
    """The task with fewer rows, iterations or cells, if it would take long."""
    method, cells, shape = task.run.grid.method, task.block.cells, task.run.shape
    while method.nominal_seconds(cells, shape) > LONGEST_SAMPLE:
        effort = _reducible_effort(cells[0])
        # Joined cells share so much that fewer of them would be solved in another way.
        keep_cells = not method.divisible or (method.joins_blocks() and effort)
        if shape.rows > 1.5 * FEWEST_SAMPLE_ROWS:
            shape = replace(shape, rows=shape.rows * 2 // 3, test_rows=shape.test_rows * 2 // 3 + 1)
        elif len(cells) > 1 and not keep_cells:
            cells = cells[1::2]
        elif effort:
            halved = {effort: getattr(cells[0], effort) // 2}
            cells = tuple(cell.model_copy(update=halved) for cell in cells)
        else:
            break
    return cells, shape


def _reducible_effort(cell: Method) -> str | None:
    floors = cell.effort_floors
    return next((name for name in floors if getattr(cell, name) > floors[name]), None)


def _sample_fold(task: Task, rows: int, test_rows: int) -> Fold:
    fold, rng = fold_of(task.run.benchmark, task.fold), _SEEDS.rng()
    train = subsample(fold.y_train, min(rows, len(fold.y_train)), rng)
    X, X_test, head = fold.X_train[train], fold.X_test[:test_rows], fold.head
    if extractor := task.run.benchmark.extractor:
        # Training the network would take minutes, so a random map stands in for its features.
        projection = rng.normal(size=(X.shape[1], extractor.width))
        X, X_test = X @ projection, X_test @ projection
        head = np.zeros((extractor.width + 1, fold.n_classes))
    y, y_test = fold.y_train[train], fold.y_test[:test_rows]
    smaller = replace(fold, X_train=X, y_train=y, X_test=X_test, y_test=y_test, head=head)
    return replace(smaller, grouping=fold.grouping.take(train) if fold.grouping else None)
