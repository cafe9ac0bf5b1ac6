"""The part of some results that a table covers, and the words that say how they were made."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from elmbench import shell
from elmbench.arrays import Floats
from elmbench.datasets.conditions import CONDITIONS
from elmbench.errors import NotApplicableError, listing
from elmbench.migrations.results import NO_RANKINGS
from elmbench.report.formats import INCOMPLETE, NOT_RUN, NOT_STORED, UNDEFINED
from elmbench.report.published import published_scores
from elmbench.results.folder import progress_of
from elmbench.results.grid import ResultGrid
from elmbench.results.manifest import MethodRecord
from elmbench.results.measures import MEASURES, Measure
from elmbench.results.names import RULES
from elmbench.results.result import Result
from elmbench.results.results import Results

MIXED_MACHINES = "These times were taken on different machines, so they cannot be ranked"


@dataclass(frozen=True)
class View:
    """Rows and columns."""

    results: Results
    datasets: list[str]
    methods: list[str]
    title: str = ""  # such as "Table 3. "
    headings: dict[str, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    averaged: bool = True  # whether a mean over the rows makes sense
    control: str | None = None  # the method that the others are compared with
    positive: str | None = None  # the class that curves are about, if not the rare one
    parameters: tuple[str, ...] = ()  # those of the sensitivity figure
    designed_on: frozenset[str] = frozenset()  # the data sets that are marked for auto-welm

    @cached_property
    def runs(self) -> dict[tuple[str, str], Result]:
        """Those behind the rows and columns, row by row."""
        pairs = ((dataset, method) for dataset in self.datasets for method in self.methods)
        return {pair: run for pair in pairs if (run := self.results.runs.get(pair))}

    def runs_of(self, method: str) -> list[Result]:
        """Those of one column."""
        return [run for dataset in self.datasets if (run := self.runs.get((dataset, method)))]

    def chosen(self, rule: str) -> dict[tuple[str, str], ResultGrid]:
        """The cells that `rule` chooses, for the pairs that have any."""
        return {pair: run.chosen[rule] for pair, run in self.runs.items() if rule in run.chosen}

    def published(self, method: str) -> Floats:
        """The paper's Gmean for each data set, and last their average. NaN where it has none."""
        name, theirs = self.results.methods[method].method, published_scores(self.datasets)
        scores = np.array([float(theirs.get(d, {}).get(name) or "nan") for d in self.datasets])
        return np.append(scores, float(theirs.get("average", {}).get(name) or scores.mean()))

    def heading(self, method: str) -> str:
        """The paper's name for a method in the paper's tables, and its label elsewhere."""
        return self.headings.get(method, method)

    def gap(self, dataset: str, method: str, measure: Measure | None = None) -> str:
        """Why a pair has no value."""
        if (run := self.runs.get((dataset, method))) is None:
            return NOT_RUN
        if run.totals is None:
            return INCOMPLETE
        if run.totals.lacks_rankings and (not run.chosen or (measure and measure.needs_rankings)):
            return NOT_STORED
        return NOT_RUN if run.chosen else UNDEFINED

    def unfinished(self) -> str:
        """Why a pair may be incomplete, and what to do."""
        for path in dict.fromkeys(run.path for run in self.runs.values()):
            if (progress := progress_of(path)) and progress.running:
                return str(progress)
        return "some tasks failed or have not run; run the config again"

    def unstored(self, measure: Measure | None = None) -> str:
        """Explain any `not stored` under this measure or the goal. It is empty if there is none."""
        ranks = self.results.goal.needs_rankings or (measure and measure.needs_rankings)
        lacking = ranks and any(self.gap(*pair, measure) == NOT_STORED for pair in self.runs)
        return f"{NOT_STORED}: {NO_RANKINGS}." if lacking else ""

    def check_comparable(self, measure: Measure, rule: str, what: str) -> None:
        """Refuse a figure or a comparison of values that are not stored, or on no one scale."""
        if advice := self.unstored(measure):
            raise NotApplicableError(advice)
        if self.mixes_machines(measure, rule):
            raise NotApplicableError(f"{MIXED_MACHINES}; narrow the {what} with --method")

    def check_ranked(self, measure: Measure, rule: str, what: str) -> None:
        """Refuse also to rank values that cover different rows."""
        self.check_comparable(measure, rule, what)
        if reason := self.rejections(measure, rule):
            raise NotApplicableError(f"{reason}, or narrow the {what} with --method")

    @property
    def selects(self) -> bool:
        """Whether any method has more than one cell to choose from."""
        return any(run.method.n_combinations > 1 for run in self.runs.values())

    def grid_sizes(self, method: str) -> dict[str, int]:
        """The number of cells on each data set."""
        return {run.record.dataset: run.record.n_cells for run in self.runs_of(method)}

    def is_fair(self, first: str, second: str, rule: str) -> bool:
        """Whether a test may compare the two. Choosing on test data favours the larger grid.

        The paper's own tables do just that, and are tested as the paper would have them.
        """
        if rule == "validated" or {first, second} <= set(self.headings):
            return True
        ours, theirs = self.grid_sizes(first), self.grid_sizes(second)
        return all(size == theirs.get(dataset, size) for dataset, size in ours.items())

    def why_unranked(self, measure: Measure, rule: str) -> str:
        """Empty if the methods' values may be set against each other."""
        if self.mixes_machines(measure, rule):
            return MIXED_MACHINES
        return self.rejections(measure, rule)

    def rejections(self, measure: Measure, rule: str) -> str:
        """Names any methods that the measure flatters, as they may skip the hardest rows."""
        if not measure.skips_rejected:
            return ""
        rejecting = dict.fromkeys(
            self.heading(method)
            for (_, method), grid in self.chosen(rule).items()
            if (MEASURES["rejection"].of(grid, "test") > 0).any()
        )
        if not rejecting:
            return ""
        return (
            f"The {measure.name} of {listing(rejecting, 20)} leaves out rejected rows, so it "
            "cannot be ranked; compare by --metric cost"
        )

    def mixes_machines(self, measure: Measure, rule: str) -> bool:
        """Whether the measure is a time, and was not all taken on one kind of machine."""
        if not measure.timed:
            return False
        planners, workers = set(), set()
        for pair, grid in self.chosen(rule).items():
            if not np.isnan(measure.of(grid, "test")).all():
                run = self.runs[pair]
                planners.add((bool(run.shipped_config), *run.hardware))
                workers |= {own for own in grid.rows.get("machine", ()) if isinstance(own, str)}
        return len(planners) > 1 or len(workers) > 1

    def selection(self, rule: str) -> str:
        """The rule by name and in words."""
        if not self.selects:
            return "Selection: none, as each method has one cell."
        inner: dict[int, dict[str, None]] = {}
        for (_, method), run in self.runs.items():
            if run.inner_folds and run.record.n_cells > 1:
                inner.setdefault(run.inner_folds, {})[self.heading(method)] = None
        folds = f"{next(iter(inner))}-fold " if len(inner) == 1 else ""
        text = f"Selection {rule}: {RULES[rule].format(goal=self.results.goal.name, inner=folds)}."
        if rule == "validated" and len(inner) > 1:
            each = (f"{count} for {listing(inner[count], 20)}" for count in sorted(inner))
            text += f" The numbers of inner folds differ: {'; '.join(each)}."
        return text

    def provenance(self, *, seeds: bool = True) -> str:
        """The experiments and their data."""
        experiments, data = [], []
        for run in self.runs.values():
            count = f" ({_count(len(run.manifest.seeds), 'seed')})" if seeds else ""
            experiments.append(run.manifest.name + count)
            data.append(f"{run.data.source} ({_count(len(run.data.splits), 'split')})")
        return (
            f"Source: {', '.join(dict.fromkeys(experiments))}. "
            f"Data: {'; '.join(dict.fromkeys(data))}.{self._damage()}{self._shipped_note()}"
        )

    def _damage(self) -> str:
        used = {key for name in self.datasets for key in self.results.datasets[name].conditions}
        each = [f"under {key}, {effect}" for key, effect in CONDITIONS.items() if key in used]
        return f" Only training parts are damaged: {'; '.join(each)}." if each else ""

    def _shipped_note(self) -> str:
        shipped = [(m, r.shipped_config) for m in self.methods for r in self.runs_of(m)]
        methods = dict.fromkeys(self.heading(method) for method, config in shipped if config)
        if not methods:
            return ""
        whose = "These results"
        if len(methods) < len(self.methods):
            whose = f"The results of {listing(methods, 20)}"
        configs = dict.fromkeys(config for _, config in shipped if config)
        commands = shell.in_turn(f"elmbench run {config}" for config in configs)
        return f" {whose} are shipped with elmbench, not computed here ({commands} computes them)."

    def origins(self) -> list[str]:
        """Notes on where a table comes from and what was tried."""
        return list(filter(None, [self.provenance(), self.grids()]))

    def grids(self) -> str:
        """What was tried for each method."""
        methods: dict[str, list[str]] = {}
        for method in self.methods:
            described = {describe_grid(r.method): r.manifest.name for r in self.runs_of(method)}
            for grid, experiment in described.items():
                where = f" in {experiment}" if len(described) > 1 else ""
                methods.setdefault(grid, []).append(self.heading(method) + where)
        parts = [f"{', '.join(names)}: {grid}" for grid, names in methods.items() if grid]
        return f"Grids: {'. '.join(parts)}." if parts else ""

    def notes(self) -> list[str]:
        """What the readers and the plan remarked on."""
        plans = [note for run in self.runs.values() for note in run.manifest.notes]
        by_set: dict[str, list[str]] = {}
        for record in map(self.results.datasets.__getitem__, self.datasets):
            by_set.setdefault(record.plain_name, []).extend(record.notes)
        data = [f"{name}: {'; '.join(dict.fromkeys(own))}" for name, own in by_set.items() if own]
        return [
            *self.remarks,
            *self._outdated_searches(),
            *(note.removesuffix(".") + "." for note in dict.fromkeys(plans + data)),
        ]

    def _outdated_searches(self) -> list[str]:
        methods = dict.fromkeys(
            self.heading(method)
            for (_, method), run in self.runs.items()
            if run.method.is_search and run.totals and run.totals.lacks_rankings
        )
        if not methods:
            return []
        return [
            f"An earlier release's less exact solver ran {listing(methods)}; run the config again "
            "to compute them anew."
        ]


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def c_and_l_first(parameters: Iterable[str]) -> list[str]:
    """The others keep their order."""
    return sorted(parameters, key=lambda name: (name != "C", name != "l"))


def describe_grid(method: MethodRecord) -> str:
    """The parameters that vary, that differ from their defaults, or that are C and l."""
    parts = [
        f"{name} = {describe_values(name, values)}"
        for name in c_and_l_first(method.grid)
        if len(values := method.grid[name]) > 1
        or name in ("C", "l")
        or values != method.defaults.get(name)
    ]
    full = {name: values for name, values in method.defaults.items() if len(values) > 1}
    if method.built_in and any(
        value not in method.grid[name] for name, values in full.items() for value in values
    ):
        return "; ".join(parts) + " (not the full grid)"
    return "; ".join(parts)


def describe_values(name: str, values: list[Any]) -> str:
    """A regular run as its first two values and its last, and other values in full."""
    words = [_word(value) for value in values]
    if all(type(value) in (int, float) and value > 0 for value in values):
        powers = [math.log2(value) for value in values]
        if name in ("C", "C_rare", "gamma", "lambda") and all(
            power.is_integer() for power in powers
        ):
            words = [f"2^{power:g}" for power in powers]
        for scale in (values, powers):
            steps = {round(b - a, 9) for a, b in pairwise(scale)}
            if len(values) > 4 and len(steps) == 1:
                return f"{words[0]}, {words[1]}, ..., {words[-1]}"
    return listing(words, 20)


def _word(value: Any) -> str:
    return f"{value:g}" if type(value) is float else str(value)
