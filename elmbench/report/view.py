"""Selects the part of some results that a table covers, and says in words how they were made."""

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
from elmbench.migrations.results import NO_RANKINGS, is_weighted_rvfl
from elmbench.report.formats import INCOMPLETE, NOT_RUN, NOT_STORED, UNDEFINED, Detail
from elmbench.report.published import published_scores
from elmbench.results.folder import progress_of
from elmbench.results.grid import ResultGrid
from elmbench.results.manifest import MethodRecord
from elmbench.results.measures import MEASURES, Measure
from elmbench.results.names import RULES
from elmbench.results.result import Result
from elmbench.results.results import Results

MIXED_MACHINES = "These times were taken on different machines, so they cannot be ranked"
_SMALLER = " (not the full grid)"


@dataclass(frozen=True)
class View:
    """The data sets (rows) and methods (columns) of some results that a table or figure shows."""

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
    pooled: bool = False  # whether a seed's counts are added up over its folds before scoring
    excluded: tuple[str, ...] = ()  # as --exclude named them

    @cached_property
    def runs(self) -> dict[tuple[str, str], Result]:
        """The results in view, by data set and method, row by row."""
        pairs = ((dataset, method) for dataset in self.datasets for method in self.methods)
        return {pair: result for pair in pairs if (result := self.results.runs.get(pair))}

    def runs_of(self, method: str) -> list[Result]:
        """List one method's results on the data sets in view."""
        return [result for dataset in self.datasets if (result := self.runs.get((dataset, method)))]

    def scoring(self, measure: Measure) -> Measure:
        """Give the measure as the view computes it: on each fold, or pooled."""
        return measure.pooled() if self.pooled else measure

    def chosen(self, rule: str) -> dict[tuple[str, str], ResultGrid]:
        """Give the cells that `rule` chooses, for each data set and method that has any."""
        return {
            pair: result.chosen[rule] for pair, result in self.runs.items() if rule in result.chosen
        }

    def published(self, method: str) -> Floats:
        """Give the paper's Gmean for each data set, then their average; NaN where it has none."""
        name, theirs = self.results.methods[method].method, published_scores(self.datasets)
        scores = np.array([float(theirs.get(d, {}).get(name) or "nan") for d in self.datasets])
        return np.append(scores, float(theirs.get("average", {}).get(name) or scores.mean()))

    def heading(self, method: str) -> str:
        """Give the paper's name for a method in the paper's tables, and its label elsewhere."""
        return self.headings.get(method, method)

    def gap(self, dataset: str, method: str, measure: Measure | None = None) -> str:
        """Give the word for why a method has no value on a data set."""
        if (result := self.runs.get((dataset, method))) is None:
            return NOT_RUN
        if result.totals is None:
            return INCOMPLETE
        if result.totals.lacks_rankings and (
            not result.chosen or (measure and measure.needs_rankings)
        ):
            return NOT_STORED
        return NOT_RUN if result.chosen else UNDEFINED

    def unfinished(self) -> str:
        """Say why a result may be incomplete, and what to do."""
        for path in dict.fromkeys(result.path for result in self.runs.values()):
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
        """Refuse what `check_comparable` does, and to rank values that cover different rows."""
        self.check_comparable(measure, rule, what)
        if reason := self.rejections(measure, rule):
            raise NotApplicableError(f"{reason}, or narrow the {what} with --method")

    @property
    def selects(self) -> bool:
        """Whether any method has more than one cell to choose from."""
        return any(result.method.n_combinations > 1 for result in self.runs.values())

    def grid_sizes(self, method: str) -> dict[str, int]:
        """Give a method's number of cells on each data set."""
        return {result.record.dataset: result.record.n_cells for result in self.runs_of(method)}

    def is_fair(self, first: str, second: str, rule: str) -> bool:
        """Tell whether a test may compare the two. Choosing on test data favours the larger grid.

        The paper's own tables do just that, and are tested as the paper would have them.
        """
        if rule == "validated" or {first, second} <= set(self.headings):
            return True
        ours, theirs = self.grid_sizes(first), self.grid_sizes(second)
        return all(size == theirs.get(dataset, size) for dataset, size in ours.items())

    def why_unranked(self, measure: Measure, rule: str) -> str:
        """Say why the methods' values cannot be ranked, or give "" if they can."""
        if self.mixes_machines(measure, rule):
            return MIXED_MACHINES
        return self.rejections(measure, rule)

    def rejections(self, measure: Measure, rule: str) -> str:
        """Name in a note any methods that the measure flatters, as they may reject hard rows."""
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

    @property
    def planned_on_several_machines(self) -> bool:
        """Whether the results were started on more than one kind of machine, or some shipped."""
        return len({(bool(r.shipped_config), *r.hardware) for r in self.runs.values()}) > 1

    def mixes_machines(self, measure: Measure, rule: str) -> bool:
        """Tell whether the measure is a time that was not all taken on one kind of machine."""
        if not measure.timed:
            return False
        planners, workers = set(), set()
        for pair, grid in self.chosen(rule).items():
            if not np.isnan(measure.of(grid, "test")).all():
                result = self.runs[pair]
                planners.add((bool(result.shipped_config), *result.hardware))
                workers |= {name for name in grid.rows.get("machine", ()) if isinstance(name, str)}
        return len(planners) > 1 or len(workers) > 1

    def selection(self, rule: str) -> str:
        """Describe the selection rule for a caption, by name and in words."""
        if not self.selects:
            return "Selection: none, as each method has one cell."
        inner: dict[int, dict[str, None]] = {}
        for (_, method), result in self.runs.items():
            if result.inner_folds and result.record.n_cells > 1:
                inner.setdefault(result.inner_folds, {})[self.heading(method)] = None
        folds = f"{next(iter(inner))}-fold " if len(inner) == 1 else ""
        text = f"Selection {rule}: {RULES[rule].format(goal=self.results.goal.name, inner=folds)}."
        if rule == "validated" and len(inner) > 1:
            each = (f"{count} for {listing(inner[count], 20)}" for count in sorted(inner))
            text += f" The numbers of inner folds differ: {'; '.join(each)}."
        return text

    def provenance(self, *, seeds: bool = True) -> Detail:
        """Say which experiments and data the results come from."""
        experiments, data = [], []
        for result in self.runs.values():
            count = f" ({_count(len(result.manifest.seeds), 'seed')})" if seeds else ""
            experiments.append(result.manifest.name + count)
            data.append(f"{result.data.source} ({_count(len(result.data.splits), 'split')})")
        source = f"Source: {', '.join(dict.fromkeys(experiments))}."
        caveats = (
            (f" Left out: {listing(self.excluded, 20)}." if self.excluded else "")
            + (self._unequal_seeds() if seeds else "")
            + self._lost_seeds()
            + self._weighted_rvfl()
        )
        shipped, commands = self._shipped_note()
        with_data = f"{source} Data: {'; '.join(dict.fromkeys(data))}."
        return Detail(
            with_data
            + self._damage()
            + f"{shipped} ({commands} computes them)." * bool(shipped)
            + caveats,
            # The paper's tables come on two kinds of folds.
            (with_data if self.title else source) + f"{shipped}." * bool(shipped) + caveats,
        )

    def _unequal_seeds(self) -> str:
        methods: dict[int, dict[str, None]] = {}
        for (_, method), result in self.runs.items():
            methods.setdefault(len(result.manifest.seeds), {})[self.heading(method)] = None
        if len(methods) < 2:
            return ""
        each = "; ".join(f"{count} for {listing(methods[count], 4)}" for count in sorted(methods))
        return f" The numbers of seeds are unequal ({each}), and a score from fewer is less sure."

    def _lost_seeds(self) -> str:
        if not self.results.narrowed & {*self.datasets}:
            return ""
        return (
            " Some results have further seeds, whose splits the others lack. To count those too, "
            "run each config with `split: {per_seed: true}` and the same seeds."
        )

    def _weighted_rvfl(self) -> str:
        records = ((self.heading(m), result.method) for (_, m), result in self.runs.items())
        names = dict.fromkeys(n for n, r in records if is_weighted_rvfl(r.method, r.revision))
        note = "was stored as rvfl when that name meant today's weighted-rvfl"
        return f" {listing(names)} {note}." if names else ""

    @property
    def design(self) -> str:
        """The words that say what the marked data sets are to auto-welm."""
        sure = all(self.results.datasets[name].keel_files for name in self.designed_on)
        return f"auto-welm {'was' if sure else 'may have been'} designed on"

    def cautions(self, measure: Measure) -> list[str]:
        """List what a reader must know of a table that sums up the data sets and shows none."""
        marked = len(self.designed_on & {*self.datasets})
        share = "all" if marked == len(self.datasets) else f"{marked} of"
        design = f"† {self.design} {share} these sets, so its scores may be optimistic."
        return [design] * bool(marked) + self.on_pooling(measure)

    def on_pooling(self, measure: Measure) -> list[str]:
        """Say what --pooled did to a measure, or suggest it where a fold's score is all or none."""
        if self.pooled:
            if measure.from_counts:
                return [
                    Detail("Pooled: each seed's counts are added up over its folds, then scored.")
                ]
            return [Detail(f"{measure.title} is the mean over folds: only counts can be pooled.")]
        records = (self.results.datasets[name] for name in self.datasets)
        thin = dict.fromkeys(
            data.plain_name
            for data in records
            if len(data.splits) > 1 and min(min(split.test) for split in data.splits) < 2
        )
        if not (thin and measure.skips_rejected):
            return []
        return [
            f"A class has under two test rows in a fold of {listing(thin, 3)}, where a score "
            "turns on one row; --pooled scores all folds together."
        ]

    def _damage(self) -> str:
        used = {key for name in self.datasets for key in self.results.datasets[name].conditions}
        each = [f"under {key}, {effect}" for key, effect in CONDITIONS.items() if key in used]
        return f" Only training parts are damaged: {'; '.join(each)}." if each else ""

    def _shipped_note(self) -> tuple[str, str]:
        """Say which results were not computed here, and give the commands that compute them."""
        shipped = [(m, r.shipped_config) for m in self.methods for r in self.runs_of(m)]
        methods = dict.fromkeys(self.heading(method) for method, config in shipped if config)
        if not methods:
            return "", ""
        whose = "These results"
        if not all(config for _, config in shipped):
            whose = f"The results of {listing(methods, 20)}"
            own = dict.fromkeys(self.heading(method) for method, config in shipped if not config)
            if len(own) < len(methods) and not own.keys() & methods.keys():
                whose = f"All results but those of {listing(own, 20)}"
        configs = dict.fromkeys(config for _, config in shipped if config)
        commands = shell.in_turn(f"elmbench run {config}" for config in configs)
        return f" {whose} are shipped with elmbench, not computed here", commands

    def origins(self) -> list[str]:
        """Give notes on where a table comes from and which grids were tried."""
        return list(filter(None, [self.provenance(), self.grids()]))

    def grids(self) -> Detail:
        """Describe the grid that was tried for each method."""
        methods: dict[str, list[str]] = {}
        for method in self.methods:
            described = {describe_grid(r.method): r.manifest.name for r in self.runs_of(method)}
            for grid, experiment in described.items():
                where = f" in {experiment}" if len(described) > 1 else ""
                methods.setdefault(grid, []).append(self.heading(method) + where)
        parts = [f"{', '.join(names)}: {grid}" for grid, names in methods.items() if grid]
        smaller = [n for grid, names in methods.items() if grid.endswith(_SMALLER) for n in names]
        brief = f"Smaller grids than the paper's: {listing(smaller, 9)}." * bool(
            smaller and self.title
        )
        return Detail(f"Grids: {'. '.join(parts)}." if parts else "", brief)

    def notes(self) -> list[str]:
        """List the remarks on the view, on outdated searches, and from the plans and data sets."""
        plans = [note for result in self.runs.values() for note in result.manifest.notes]
        by_set: dict[str, list[str]] = {}
        for record in map(self.results.datasets.__getitem__, self.datasets):
            by_set.setdefault(record.plain_name, []).extend(record.notes)
        data = [
            f"{name}: {'; '.join(dict.fromkeys(said))}" for name, said in by_set.items() if said
        ]
        return [
            *self.remarks,
            *self._outdated_searches(),
            *(note.removesuffix(".") + "." for note in dict.fromkeys(plans + data)),
        ]

    def _outdated_searches(self) -> list[str]:
        methods = dict.fromkeys(
            self.heading(method)
            for (_, method), result in self.runs.items()
            if result.method.is_search and result.totals and result.totals.lacks_rankings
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
    """Put C and l first among the parameters. The others keep their order."""
    return sorted(parameters, key=lambda name: (name != "C", name != "l"))


def describe_grid(method: MethodRecord) -> str:
    """Describe C, l, and the parameters that vary or differ from their defaults."""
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
        return "; ".join(parts) + _SMALLER
    return "; ".join(parts)


def describe_values(name: str, values: list[Any]) -> str:
    """Write a parameter's values, a long regular series as its first two and its last."""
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
