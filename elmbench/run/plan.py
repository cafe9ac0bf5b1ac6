"""Plans the tasks of an experiment. Planning reads data, but fits and writes nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from elmbench.datasets.catalogue import GROUPS
from elmbench.datasets.dataset import Benchmark
from elmbench.errors import InputError, unknown
from elmbench.fitting.grids import Block, GridError, MethodGrid, expand, source_of
from elmbench.machine import WORKER_BYTES, how_many_fit
from elmbench.methods import Method, Shape
from elmbench.methods.thresholding import Thresholded
from elmbench.metrics import rarest
from elmbench.results.manifest import (
    CATEGORY_SAMPLING,
    CONSTANTS,
    DAMAGE,
    JOINED_SAMPLING,
    LATER_SAMPLING,
    RAW_INPUTS,
    REDRAWING,
    SELECTION,
    THRESHOLD,
    Identity,
    Pair,
)
from elmbench.run.benchmarks import load_benchmarks
from elmbench.run.config import Config, ConfigFile
from elmbench.run.task import Task, version_of

MAX_TASKS = 2_000_000
#: Revisions of steps that only some results take. Raising one recomputes those and no others.
SELECTION_REVISION = 2
CATEGORY_SAMPLING_REVISION = 2
LATER_SAMPLING_REVISION = 2
CONSTANTS_REVISION = 2
DAMAGE_REVISION = 1
JOINED_SAMPLING_REVISION = 2
THRESHOLD_REVISION = 1
RAW_INPUTS_REVISION = 2
REDRAWING_REVISION = 1


@dataclass(frozen=True)
class TaskGroup:
    """The tasks of one method on one benchmark, which together fill one result."""

    benchmark: Benchmark
    grid: MethodGrid
    config: Config
    stored_cut: tuple[Block, ...] = ()  # how stored results cut this grid, if there are any

    @cached_property
    def shape(self) -> Shape:
        """The size of the first split's fit."""
        benchmark, split = self.benchmark, self.benchmark.splits[0]
        inputs = benchmark.n_inputs if benchmark.extractor else benchmark.data.n_encoded
        inputs = min(inputs, benchmark.select_features or inputs)
        return Shape(len(split.train), inputs, len(benchmark.data.classes), len(split.test))

    @property
    def pair(self) -> Pair:
        """The data set's name and the method's label."""
        return self.benchmark.name, self.grid.label

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """The blocks of cells that the grid is cut into for this benchmark."""
        return self.stored_cut or self.grid.cut_for(self.shape)

    @property
    def n_splits(self) -> int:
        """The number of seeds times the number of folds."""
        return len(self.config.seeds) * len(self.benchmark.splits)

    @cached_property
    def rare_class(self) -> int:
        """The index of the smallest class, over both parts of the first split."""
        return rarest(self.benchmark.whole_counts)

    @property
    def inner_folds(self) -> int:
        """The number of inner folds, or 0 for no validation."""
        return self.config.inner_folds_for(self.grid.n_cells)

    @property
    def revised(self) -> dict[str, int]:
        """The revisions of the optional steps that these tasks take."""
        steps = {}
        if self.benchmark.select_features:
            steps[SELECTION] = SELECTION_REVISION
        if self.benchmark.has_rounding_noise:
            steps[CONSTANTS] = CONSTANTS_REVISION
        if self.benchmark.conditions:
            steps[DAMAGE] = DAMAGE_REVISION
        method, blind = self.grid.method, {"RandomUnderSampler"}  # it ignores the inputs
        if self.benchmark.data.nominal:
            if set(method.samplers) - blind:
                steps[CATEGORY_SAMPLING] = CATEGORY_SAMPLING_REVISION
            if set(method.later_samplers) - blind:
                steps[LATER_SAMPLING] = LATER_SAMPLING_REVISION
        if method.samplers and method.joins_blocks():
            varied = (name for name, values in self.grid.axes.items() if len(values) > 1)
            if any(name == "bags" or name.startswith("resample__") for name in varied):
                steps[JOINED_SAMPLING] = JOINED_SAMPLING_REVISION
        if issubclass(method, Thresholded):
            steps[THRESHOLD] = THRESHOLD_REVISION
        if method.raw_inputs and not self.benchmark.select_features and self.benchmark.is_raw:
            steps[RAW_INPUTS] = RAW_INPUTS_REVISION
        if self.benchmark.redrawn is not None:
            steps[REDRAWING] = REDRAWING_REVISION
        return steps

    @cached_property
    def identity(self) -> Identity:
        """All that decides a result, but for the seed, the fold and the cell."""
        benchmark, source = self.benchmark, self.grid.source
        runner_revision, revision, code = version_of(source)
        return Identity(
            dataset=benchmark.name,
            checksum=benchmark.checksum,
            costs=None if benchmark.costs is None else benchmark.costs.tolist(),
            select_features=benchmark.select_features,
            built_in="" if source.is_own else source.name,
            revision=revision,
            code=code,
            runner_revision=runner_revision,
            inner_folds=self.inner_folds,
            keep_predictions=self.config.keep_predictions,
            revised=self.revised,
        )

    def tasks(self) -> Iterator[Task]:
        """Yield a task for each block, fold and seed."""
        benchmark, grid = self.benchmark, self.grid
        common = self.identity, grid.label, grid.source, benchmark.plain_name, self.rare_class
        for block in self.blocks:
            # Inner fits see (k - 1) / k of the rows.
            seconds = grid.method.nominal_seconds(block.cells, self.shape) * max(
                self.inner_folds, 1
            )
            for fold in range(1, len(benchmark.splits) + 1):
                for seed in self.config.seeds:
                    yield Task(*common, seed, fold, block.id, block.parameters, seconds)

    def cells_of(self, task: Task) -> tuple[Method, ...]:
        """Give the cells that one of these tasks fits."""
        return self._cells[task.block]

    @cached_property
    def _cells(self) -> dict[str, tuple[Method, ...]]:
        return {block.id: block.cells for block in self.blocks}

    @property
    def fits(self) -> int:
        """The number of models that a plain implementation would fit for all these tasks."""
        a_split = sum(cell.planned_fits() for block in self.blocks for cell in block.cells)
        return a_split * (1 + self.inner_folds) * self.n_splits

    def peak_bytes(self, task: Task) -> float:
        """Estimate the memory of a worker that runs one of these tasks."""
        shape, cells = self.shape, self.cells_of(task)
        data = 8.0 * 4 * (shape.rows + shape.test_rows) * max(shape.inputs, self.benchmark.n_inputs)
        results = len(cells) * (6.0 * shape.test_rows + 60 * shape.classes**2)
        if self.config.keep_predictions:  # as numbers, and as text on its way to the runner
            results += len(cells) * 90.0 * shape.test_rows * shape.classes
        return WORKER_BYTES + data + results + self.grid.method.peak_bytes(cells, shape)


@dataclass(frozen=True)
class Plan:
    """A config with its data read and its grids expanded."""

    config: Config
    file: Path
    benchmarks: list[Benchmark]
    grids: list[MethodGrid]
    groups: list[TaskGroup]
    notes: list[str]
    inputs: list[Path]  # the files that it was made from: the config, the data and a user's code

    @property
    def inner_folds(self) -> int:
        """The number of inner folds of the methods that are validated, or 0 if none is."""
        return max(group.inner_folds for group in self.groups)

    @property
    def n_tasks(self) -> int:
        """The number of tasks in the whole plan."""
        return sum(group.n_splits * len(group.blocks) for group in self.groups)

    def tasks(self) -> list[Task]:
        """List the tasks data set by data set, so that an unfinished run has whole rows to show."""
        return [task for group in self.groups for task in group.tasks()]

    def group_of(self, task: Task) -> TaskGroup:
        """Give the group that a task is one of."""
        return self._by_pair[task.pair]

    @cached_property
    def _by_pair(self) -> dict[Pair, TaskGroup]:
        return {group.pair: group for group in self.groups}

    def largest(self, tasks: Iterable[Task]) -> tuple[Task, float]:
        """Find the task whose worker needs the most memory, and those bytes."""
        distinct = {(task.pair, task.block): task for task in tasks}.values()
        needs = ((task, self.group_of(task).peak_bytes(task)) for task in distinct)
        return max(needs, key=lambda need: need[1])

    def workers_that_fit(self, tasks: Iterable[Task], memory: float) -> int:
        """Count how many of the largest task fit in `memory` at once. None fitting is an error."""
        task, needed = self.largest(tasks)
        return how_many_fit(f"{task.label} on {task.dataset}", needed, memory)


def make_plan(file: ConfigFile, data_dir: Path) -> Plan:
    """Plan a config's tasks, and check everything that can be checked without fitting."""
    grids = method_grids(file)
    inner_folds = max(file.config.inner_folds_for(grid.n_cells) for grid in grids)
    benchmarks, notes = load_benchmarks(file, data_dir, inner_folds)
    inputs = {file.document.file, *(path for benchmark in benchmarks for path in benchmark.files)}
    for grid in grids:
        grid.source.code()  # now, while the files are as they were imported
        inputs.update(grid.source.own_files())
    entries = file.config.datasets
    known = set().union(*map(_names_of, benchmarks)) | {e.label or e.name or "" for e in entries}
    for grid in grids:
        if strangers := [name for name in grid.only if name not in known]:
            cause = unknown("data set", strangers[0], sorted(known - {""}))
            raise file.document.error(("methods", grid.label, "datasets"), cause)
    groups = [
        TaskGroup(benchmark, grid, file.config)
        for benchmark in benchmarks
        for grid in grids
        if _applies(grid, benchmark, file)
    ]
    if not groups:
        raise file.document.error(("methods",), "no method applies to the available data sets")
    _refuse_too_many(groups, file)
    used = {group.grid.label for group in groups}
    grids = [grid for grid in grids if grid.label in used]
    return Plan(file.config, file.document.file, benchmarks, grids, groups, notes, sorted(inputs))


def _names_of(benchmark: Benchmark) -> set[str]:
    """Give a benchmark's name, and those of the sets that it was made from."""
    return {benchmark.name, benchmark.plain_name, benchmark.copy_of or benchmark.name}


def _applies(grid: MethodGrid, benchmark: Benchmark, file: ConfigFile) -> bool:
    network = grid.method.network
    names = _names_of(benchmark)
    names |= {group for group, members in GROUPS.items() if names & set(members)}
    if grid.only and not names & set(grid.only):
        return False
    if network and not (benchmark.extractor and benchmark.extractor.family == network):
        cause = f"{benchmark.name} does not come from {network}; limit the method with `datasets:`"
        raise file.document.error(("methods", grid.label), cause)
    return True


def _refuse_too_many(groups: list[TaskGroup], file: ConfigFile) -> None:
    total = sum(group.n_splits * len(group.grid.blocks) for group in groups)
    if total <= MAX_TASKS:  # cutting can only add tasks, and takes time
        total = sum(group.n_splits * len(group.blocks) for group in groups)
    if total > MAX_TASKS:
        raise file.document.error(
            (),
            f"the plan has {total:,} tasks or more, and the limit is {MAX_TASKS:,}; use fewer "
            "seeds, splits or grid values, or part it into several configs",
        )


def method_grids(file: ConfigFile) -> list[MethodGrid]:
    """Load each method of the config and check each of its cells."""
    grids = []
    for label, given in file.config.methods.items():
        settings = dict(given)
        key = ("methods", label, "method") if "method" in settings else ("methods", label)
        try:
            if not label.strip() or not label.isprintable():
                raise InputError("a label must be printable text")
            source = source_of(settings.pop("method", label), settings, file.folder)
            source = source.with_settings(list(settings.values()), None, file.folder)
            if "resample" in settings and "resample" not in source.load().parameter_names():
                samplers = settings.pop("resample")
                source = source.with_settings(list(settings.values()), samplers, file.folder)
            if "threshold" in settings and "threshold" not in source.load().parameter_names():
                source = replace(source, thresholded=True)
            only = settings.pop("datasets", [])
            only = tuple(map(str, only if isinstance(only, list) else [only]))
            other_keys = "method", "datasets", "resample", "threshold"
            grid = expand(label, source, settings, other_keys)
            grids.append(replace(grid, only=only))
        except GridError as error:
            raise file.document.error(("methods", label, error.key), error.cause) from None
        except InputError as error:
            raise file.document.error(key, str(error)) from None
    return grids
