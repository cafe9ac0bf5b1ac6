"""Forecasts the time, memory and disk space of a run, from shortened samples of its tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from joblib import cpu_count
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from elmbench.errors import ElmbenchError, blamed
from elmbench.fitting.fold import Fold
from elmbench.fitting.scoring import score_cells
from elmbench.machine import available_bytes, cpu_seconds
from elmbench.methods import Method, Shape
from elmbench.run.plan import Plan, TaskGroup
from elmbench.run.progress import duration
from elmbench.run.resume import Resumption
from elmbench.run.task import Task
from elmbench.run.trials import SEEDS, evenly, sample_fold, seconds_by_trials
from elmbench.workers.progress import progress_bar

TASK_SECONDS = 0.004  # sending a task out and writing its file
FILE_BYTES = 2048  # what a file leaves unused of its last block, on average
LONGEST_SAMPLE = 0.15  # nominal seconds
# A method's samples get this share of its nominal time, within these limits in seconds.
SAMPLED_SHARE, SAMPLING_SECONDS = 1e-4, (0.45, 20.0)
MOST_SAMPLES = 24
SAMPLES_OF_A_SEARCH = 12  # which ends at once on some data sets, so a few samples mislead
FEWEST_SAMPLE_ROWS = 1200


@dataclass(frozen=True)
class Cost:
    """The estimated CPU time and disk space of some tasks."""

    cpu_seconds: float = 0.0
    disk_bytes: float = 0.0


def cost_of(plan: Plan, tasks: Sequence[Task]) -> Cost:
    """Estimate what some tasks of one method will take."""
    grid = plan.group_of(tasks[0]).grid
    grid.method.warm_up()
    with threadpool_limits(1):
        disk_bytes = _disk_bytes(plan, tasks)  # first, since a first fit may load a library
        by_trials = grid.source.is_own or grid.method.timed_by_trials
        seconds = (seconds_by_trials if by_trials else _seconds_by_model)(plan, tasks)
    return Cost(seconds + TASK_SECONDS * len(tasks), disk_bytes)


def _seconds_by_model(plan: Plan, tasks: Sequence[Task]) -> float:
    """Scale a built-in method's nominal seconds by what some shortened tasks really take."""
    group_of = plan.group_of
    # By data set first, so that each is sampled in proportion: searches end early on easy ones.
    ordered = sorted(tasks, key=lambda t: (group_of(t).shape.rows, t.dataset, t.nominal_seconds))
    nominal = [task.nominal_seconds for task in ordered]
    middle = ordered[evenly(nominal, 1)[0]]
    # A task that cannot be shortened enough is sampled less often.
    length = group_of(middle).grid.method.nominal_seconds(*_shortened(group_of(middle), middle))
    allowed = np.clip(SAMPLED_SHARE * sum(nominal), *SAMPLING_SECONDS)
    count = int(np.clip(round(allowed / max(length, LONGEST_SAMPLE)), 1, MOST_SAMPLES))
    if group_of(middle).grid.method.effort_floors and length <= LONGEST_SAMPLE:
        count = max(count, SAMPLES_OF_A_SEARCH)
    known: dict[tuple[str, str], float] = {}
    rates = []
    for task in (ordered[index] for index in evenly(nominal, count)):
        if (key := (task.dataset, task.block)) not in known:
            known[key] = _rate(group_of(task), task)
        rates.append(known[key])
    return float(np.mean(rates)) * sum(nominal)


def _disk_bytes(plan: Plan, tasks: Sequence[Task]) -> float:
    """Estimate the size of the tasks' files, from the rows of one shortened task."""
    by_size = sorted(tasks, key=lambda task: plan.group_of(task).shape.rows)
    group = plan.group_of(task := by_size[len(by_size) // 2])
    cells, shape = _shortened(group, task)
    fold, keeps = sample_fold(group.benchmark, task.fold, shape), group.config.keep_predictions
    scored, answers = score_cells(cells, fold, SEEDS, keeps)
    parameters = [cell.stored_parameters() for cell in cells]
    parts = dict.fromkeys(["test", "validation"] if group.inner_folds else ["test"], scored)
    texts = (task.csv(parameters, parts, answers, keep) for keep in dict.fromkeys([False, keeps]))
    a_cell = [len(text) / len(cells) for text in texts]
    an_answer = (a_cell[-1] - a_cell[0]) / (len(fold.y_test) * shape.classes)
    sizes = [(len(task.parameters), plan.group_of(task).shape) for task in tasks]
    rows = sum(count * (a_cell[0] + an_answer * s.test_rows * s.classes) for count, s in sizes)
    return rows + FILE_BYTES * len({(task.split, task.seed) for task in tasks})


def _rate(group: TaskGroup, task: Task) -> float:
    """Measure the real seconds for each nominal second, on a shortened task."""
    cells, shape = _shortened(group, task)
    fold = sample_fold(group.benchmark, task.fold, shape)
    start = cpu_seconds()
    score_cells(cells, fold, SEEDS, group.config.keep_predictions)
    return _rate_at_full_effort(group, task, cells, shape, fold, cpu_seconds() - start)


def _rate_at_full_effort(
    group: TaskGroup, task: Task, cells: Sequence[Method], shape: Shape, fold: Fold, seconds: float
) -> float:
    """Estimate the real seconds for each nominal second, from a sample that took `seconds`.

    A sample with fewer iterations is mostly set-up, and a search may end long before its last. So
    only what a still shorter sample saves is scaled up.
    """

    def nominal(some: Sequence[Method]) -> float:
        return group.grid.method.nominal_seconds(some, shape)

    efforts = {name: getattr(group.cells_of(task)[0], name) for name in cells[0].effort_floors}
    sampled = {name: getattr(cells[0], name) for name in efforts}
    cut = {name: effort for name, effort in sampled.items() if effort < efforts[name]}
    shorter = _with(cells, {name: max(1, effort // 2) for name, effort in cut.items()})
    if (less := nominal(cells) - nominal(shorter)) <= 0:
        return seconds / nominal(cells)
    start = cpu_seconds()
    score_cells(shorter, fold, SEEDS, group.config.keep_predictions)
    slope, full = max(0, seconds - (cpu_seconds() - start)) / less, nominal(_with(cells, efforts))
    return (seconds + slope * (full - nominal(cells))) / full


def _with(cells: Sequence[Method], settings: dict[str, int]) -> tuple[Method, ...]:
    return tuple(cell.model_copy(update=settings) for cell in cells)


def _shortened(group: TaskGroup, task: Task) -> tuple[Sequence[Method], Shape]:
    """Give a task's cells and shape, with fewer rows, iterations or cells if it would take long."""
    method, cells, shape = group.grid.method, group.cells_of(task), group.shape
    while method.nominal_seconds(cells, shape) > LONGEST_SAMPLE:
        effort = _reducible_effort(cells[0])
        # Joined cells share so much that fewer of them would be solved in another way.
        keep_cells = not method.divisible or (method.joins_blocks() and effort)
        if shape.rows > 1.5 * FEWEST_SAMPLE_ROWS:
            shape = replace(shape, rows=shape.rows * 2 // 3, test_rows=shape.test_rows * 2 // 3 + 1)
        elif len(cells) > 1 and not keep_cells:
            cells = _half_of(cells, shape)
        elif effort:
            cells = _with(cells, {effort: getattr(cells[0], effort) // 2})
        else:
            break
    return cells, shape


def _half_of(cells: Sequence[Method], shape: Shape) -> tuple[Method, ...]:
    """Pick up to half of the cells, each standing for an equal share of the nominal time."""
    costs = [type(cell).nominal_seconds([cell], shape) for cell in cells]
    return tuple(cells[place] for place in np.unique(evenly(costs, len(cells) // 2)))


def _reducible_effort(cell: Method) -> str | None:
    floors = cell.effort_floors
    return next((name for name in floors if getattr(cell, name) > floors[name]), None)


def forecast(found: Resumption, jobs: int | None, progress: bool = False) -> str:
    """Tabulate the tasks, fits, finished work, time, memory and disk, by method and in all."""
    plan, pending = found.plan, found.pending
    workers = jobs or cpu_count()
    if pending:
        workers = min(workers, plan.workers_that_fit(pending, available_bytes()), len(pending))
    rows, costs = [], []
    with progress_bar("timing samples", len(plan.grids), progress) as bar:
        for grid in plan.grids:
            left = [task for task in pending if task.label == grid.label]
            bar.set_description_str(f"timing samples of {grid.label}")
            with blamed(ElmbenchError, f"{grid.label} failed in a timed sample"):
                costs.append(cost_of(plan, left) if left else Cost())
            groups = [group for group in plan.groups if group.grid is grid]
            rows.append(_row(grid.label, replace(plan, groups=groups), left, costs[-1]))
            bar.update()
    total = Cost(sum(c.cpu_seconds for c in costs), sum(c.disk_bytes for c in costs))
    rows.append(_row("all", plan, pending, total))
    header = ["method", "tasks", "done", "fits", "CPU time left", "memory a worker", "disk to add"]
    table = tabulate(rows, header, disable_numparse=True, colalign=["left"] + ["right"] * 6)
    wall = duration(total.cpu_seconds / workers)
    lines = [table, "", f"Estimated time: {wall} on {workers} worker(s)"]
    if any(plan.group_of(task).benchmark.extractor for task in pending):
        lines.append("Training the feature network comes on top, unless its features are cached.")
    return "\n".join(lines)


def _row(label: str, plan: Plan, left: list[Task], cost: Cost) -> list[str]:
    counts = plan.n_tasks, plan.n_tasks - len(left), sum(group.fits for group in plan.groups)
    memory = plan.largest(left)[1] if left else 0
    needs = duration(cost.cpu_seconds), f"{memory / 2**30:.1f} GB", _disk_space(cost.disk_bytes)
    return [label, *(f"{count:,}" for count in counts), *needs]


def _disk_space(size: float) -> str:
    """Write a size in MB, or from 2 GB on in GB."""
    return f"{size / 2**30:,.1f} GB" if size >= 2**31 else f"{size / 2**20:,.1f} MB"
