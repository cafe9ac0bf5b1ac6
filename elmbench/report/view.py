"""The part of some results that a table covers, and the words that say how they were made."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from elmbench.errors import listing
from elmbench.report.table import INCOMPLETE, NOT_RUN, NOT_STORED, UNDEFINED
from elmbench.results.folder import progress_of
from elmbench.results.joined import Results
from elmbench.results.manifest import MethodRecord
from elmbench.results.measures import Measure
from elmbench.results.names import RULES
from elmbench.results.source import Source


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

    @classmethod
    def whole(cls, results: Results) -> "View":
        """Everything in the results."""
        return cls(results, list(results.datasets), list(results.methods))

    def heading(self, method: str) -> str:
        """The paper's name for a method in the paper's tables, and its label elsewhere."""
        return self.headings.get(method, method)

    def gap(self, dataset: str, method: str, measure: Measure | None = None) -> str:
        """Why a pair has no value."""
        if (dataset, method) not in self.results.sources:
            return NOT_RUN
        if (entry := self.results.entry(dataset, method)) is None:
            return INCOMPLETE
        if entry.lacks_rankings and (entry.goal_undefined or (measure and measure.needs_rankings)):
            return NOT_STORED
        return UNDEFINED if entry.goal_undefined else NOT_RUN

    def unfinished(self) -> str:
        """Why a pair may be incomplete, and what to do."""
        for path in dict.fromkeys(source.path for source in self.shown_sources()):
            if (progress := progress_of(path)) and progress.running:
                return str(progress)
        return "some tasks failed or have not run; run the config again"

    def unstored(self, measure: Measure | None = None) -> str:
        """How to get what the measure or the goal lacks; empty if nothing is lacking."""
        if not (self.results.goal.needs_rankings or (measure and measure.needs_rankings)):
            return ""
        pairs = [(dataset, method) for dataset in self.datasets for method in self.methods]
        lacking = (pair for pair in pairs if self.gap(*pair, measure) == NOT_STORED)
        commands = dict.fromkeys(self.results.sources[pair].rankings_advice for pair in lacking)
        cause = "an earlier release kept no scores, and so no ROC AUC or average precision"
        return f"{NOT_STORED}: {cause}. To add them, run: {' && '.join(commands)}" * bool(commands)

    def _pairs(self) -> list[tuple[str, str]]:
        pairs = ((dataset, method) for dataset in self.datasets for method in self.methods)
        return [pair for pair in pairs if pair in self.results.sources]

    def shown_sources(self) -> list[Source]:
        """The runs behind the rows and columns."""
        return [self.results.sources[pair] for pair in self._pairs()]

    @property
    def selects(self) -> bool:
        """Whether any method has more than one cell to choose from."""
        return any(
            len(values) > 1 for s in self.shown_sources() for values in s.method.grid.values()
        )

    def without_validation(self) -> list[Source]:
        """The runs whose cell only a test rule can choose."""
        return [source for source in self.shown_sources() if not source.supports_validated]

    def grid_sizes(self, method: str) -> dict[str, int]:
        """The number of cells on each data set."""
        sources = ((d, self.results.sources.get((d, method))) for d in self.datasets)
        return {dataset: source.run.n_cells for dataset, source in sources if source}

    def is_fair(self, first: str, second: str, rule: str) -> bool:
        """Whether a test may compare the two. Choosing on test data favours the larger grid.

        The paper's own tables do just that, and are tested as the paper would have them.
        """
        if rule == "validated" or {first, second} <= set(self.headings):
            return True
        ours, theirs = self.grid_sizes(first), self.grid_sizes(second)
        return all(size == theirs.get(dataset, size) for dataset, size in ours.items())

    def mixes_machines(self, measure: Measure, rule: str) -> bool:
        """Whether the measure is a time, and was not all taken on one kind of machine."""
        planners, workers = set(), set()
        for pair in self._pairs() if measure.timed else ():
            grid = self.results.chosen(*pair, rule)
            if grid and not np.isnan(measure.of(grid, "test")).all():
                machine = self.results.sources[pair].manifest.machine
                hardware = (str(machine.get(key)) for key in ("system", "processor", "cores"))
                planners.add((pair in self.results.shipped_configs, *hardware))
                workers |= set(grid.rows["machine"].dropna()) if "machine" in grid.rows else set()
        return len(planners) > 1 or len(workers) > 1

    def selection(self, rule: str) -> str:
        """The rule by name and in words."""
        if not self.selects:
            return "Selection: none, as each method has one cell."
        inner: dict[int, dict[str, None]] = {}
        for dataset, method in self._pairs():
            source = self.results.sources[dataset, method]
            if source.inner_folds and source.run.n_cells > 1:
                inner.setdefault(source.inner_folds, {})[self.heading(method)] = None
        folds = f"{next(iter(inner))}-fold " if len(inner) == 1 else ""
        text = f"Selection {rule}: {RULES[rule].format(goal=self.results.goal.name, inner=folds)}."
        if rule == "validated" and len(inner) > 1:
            each = (f"{count} for {listing(inner[count], 20)}" for count in sorted(inner))
            text += f" The numbers of inner folds differ: {'; '.join(each)}."
        return text

    def provenance(self, *, seeds: bool = True) -> str:
        """The experiments and their data."""
        sources = self.shown_sources()
        experiments = dict.fromkeys(
            f"{s.manifest.name} ({_count(len(s.manifest.seeds), 'seed')})"
            if seeds
            else s.manifest.name
            for s in sources
        )
        data = dict.fromkeys(
            f"{s.data.source} ({_count(len(s.data.splits), 'split')})" for s in sources
        )
        return f"Source: {', '.join(experiments)}. Data: {'; '.join(data)}.{self._shipped_note()}"

    def _shipped_note(self) -> str:
        shown = {
            pair: config
            for pair, config in self.results.shipped_configs.items()
            if pair[0] in self.datasets and pair[1] in self.methods
        }
        if not shown:
            return ""
        methods = [self.heading(m) for m in self.methods if any(m == own for _, own in shown)]
        whose = (
            "These results"
            if len(methods) == len(self.methods)
            else f"The results of {listing(methods, 20)}"
        )
        commands = " && ".join(f"elmbench run {config}" for config in dict.fromkeys(shown.values()))
        return f" {whose} are shipped with elmbench, not computed here ({commands} computes them)."

    def sources(self) -> list[str]:
        """Notes on where a table comes from and what was tried."""
        return list(filter(None, [self.provenance(), self.grids()]))

    def grids(self) -> str:
        """What was tried for each method."""
        methods: dict[str, list[str]] = {}
        for method in self.methods:
            sources = [self.results.sources.get((d, method)) for d in self.datasets]
            described = {describe_grid(s.method): s.manifest.name for s in sources if s}
            for grid, experiment in described.items():
                where = f" in {experiment}" if len(described) > 1 else ""
                methods.setdefault(grid, []).append(self.heading(method) + where)
        parts = [f"{', '.join(names)}: {grid}" for grid, names in methods.items() if grid]
        return f"Grids: {'. '.join(parts)}." if parts else ""

    def notes(self) -> list[str]:
        """What the readers and the plan remarked on."""
        plans = [note for source in self.shown_sources() for note in source.manifest.notes]
        data = [
            f"{d}: {'; '.join(n)}" for d in self.datasets if (n := self.results.datasets[d].notes)
        ]
        return [
            *self.remarks,
            *self._outdated_searches(),
            *(note.removesuffix(".") + "." for note in dict.fromkeys(plans + data)),
        ]

    def _outdated_searches(self) -> list[str]:
        methods = dict.fromkeys(
            self.heading(method)
            for dataset, method in self._pairs()
            if self.results.sources[dataset, method].method.is_search
            and (entry := self.results.entry(dataset, method))
            and entry.lacks_rankings
        )
        if not methods:
            return []
        return [
            f"An earlier release's less exact solver ran {listing(methods)}; run the config again "
            "to compute them anew."
        ]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def describe_grid(method: MethodRecord) -> str:
    """The parameters that vary, that differ from their defaults, or that are C and l."""
    parts = [
        f"{name} = {describe_values(name, values)}"
        for name, values in sorted(
            method.grid.items(), key=lambda item: (item[0] != "C", item[0] != "l")
        )
        if len(values) > 1 or name in ("C", "l") or values != method.defaults.get(name)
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
        if name in ("C", "gamma") and all(power.is_integer() for power in powers):
            words = [f"2^{power:g}" for power in powers]
        for scale in (values, powers):
            steps = {round(b - a, 9) for a, b in pairwise(scale)}
            if len(values) > 4 and len(steps) == 1:
                return f"{words[0]}, {words[1]}, ..., {words[-1]}"
    return listing(words, 20)


def _word(value: Any) -> str:
    return f"{value:g}" if type(value) is float else str(value)
