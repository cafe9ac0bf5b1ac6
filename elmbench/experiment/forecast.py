"""The text of `run --dry-run`, and the memory that tasks of a given shape will take."""

from collections.abc import Sequence

from joblib import cpu_count
from tabulate import tabulate

from elmbench.errors import ElmbenchError, describe
from elmbench.experiment.plan import Task
from elmbench.experiment.progress import duration
from elmbench.experiment.resumption import Resumption
from elmbench.experiment.samples import Cost, cost_of
from elmbench.memory import available_bytes
from elmbench.workers import machine
from elmbench.workers.fan_out import progress_bar


def forecast(found: Resumption, jobs: int | None, progress: bool = False) -> str:
    """Tasks, fits, finished work, time, memory and disk space, by method and in all."""
    plan, pending = found.plan, found.pending
    tasks = plan.tasks()
    workers = jobs or cpu_count()
    if pending:
        fitting = workers_that_fit(pending, available_bytes())
        workers = min(workers, fitting, len(pending))
    rows, costs = [], []
    with progress_bar("timing samples", len(plan.grids), progress) as bar:
        for grid in plan.grids:
            own, left = ([t for t in some if t.run.grid is grid] for some in (tasks, pending))
            bar.set_description_str(f"timing samples of {grid.label}")
            costs.append(_cost(grid.label, left))
            rows.append(_row(grid.label, own, left, costs[-1]))
            bar.update()
    total = Cost(sum(c.cpu_seconds for c in costs), sum(c.disk_bytes for c in costs))
    rows.append(_row("all", tasks, pending, total))
    header = ["method", "tasks", "done", "fits", "CPU time left", "memory a worker", "disk to add"]
    table = tabulate(rows, header, disable_numparse=True, colalign=["left"] + ["right"] * 6)
    wall = duration(total.cpu_seconds / workers)
    lines = [table, "", f"Estimated time: {wall} on {workers} worker(s)"]
    if any(task.run.benchmark.extractor for task in pending):
        lines.append("Training the feature network comes on top, unless its features are cached.")
    return "\n".join(lines)


def _cost(label: str, tasks: list[Task]) -> Cost:
    try:
        return cost_of(tasks) if tasks else Cost()
    except Exception as error:
        raise ElmbenchError(f"{label} failed in a timed sample: {describe(error)}") from None


def _row(label: str, tasks: list[Task], left: list[Task], cost: Cost) -> list[str]:
    counts = len(tasks), len(tasks) - len(left), sum(task.fits for task in tasks)
    memory = _peak_bytes(_largest(left)) if left else 0
    needs = duration(cost.cpu_seconds), f"{memory / 2**30:.1f} GB", _disk_space(cost.disk_bytes)
    return [label, *(f"{count:,}" for count in counts), *needs]


def _disk_space(size: float) -> str:
    """In MB, or from 2 GB on in GB."""
    return f"{size / 2**30:,.1f} GB" if size >= 2**31 else f"{size / 2**20:,.1f} MB"


def _peak_bytes(task: Task) -> float:
    """The memory of a worker that runs this task."""
    shape, benchmark = task.run.shape, task.run.benchmark
    width = max(shape.inputs, benchmark.n_inputs)
    data = 8.0 * 4 * (shape.rows + shape.test_rows) * width
    results = len(task.block.cells) * (6.0 * shape.test_rows + 60 * shape.classes**2)
    if task.run.config.keep_predictions:  # as numbers, and as text on its way to the runner
        results += len(task.block.cells) * 90.0 * shape.test_rows * shape.classes
    method = task.run.grid.method.peak_bytes(task.block.cells, shape)
    return machine.WORKER_BYTES + data + results + method


def _largest(tasks: Sequence[Task]) -> Task:
    """The task that needs the most memory."""
    return max({(id(t.run), id(t.block)): t for t in tasks}.values(), key=_peak_bytes)


def workers_that_fit(tasks: Sequence[Task], memory: float) -> int:
    """How many of the largest task fit in `memory` at once. None fitting is an error."""
    task = _largest(tasks)
    what = f"{task.run.grid.label} on {task.run.benchmark.name}"
    return machine.how_many_fit(what, _peak_bytes(task), memory)
