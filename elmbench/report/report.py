"""Turns the options of `elmbench report` into the results and tables that they ask for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from elmbench.datasets.conditions import CONDITIONS, name_under
from elmbench.errors import InputError, NotApplicableError, listing, unknown
from elmbench.report import catalogue, paper, protocols, standings, tables  # noqa: F401
from elmbench.report.catalogue import FigureEntry, TableEntry
from elmbench.report.formats import Table
from elmbench.report.published import published, published_scores
from elmbench.report.scores import score_table
from elmbench.report.view import View
from elmbench.results import shipped
from elmbench.results.manifest import slug
from elmbench.results.measures import MEASURES, Measure
from elmbench.results.names import ABOUT_ONE_CLASS
from elmbench.results.result import Result
from elmbench.results.results import Results

_OF_THE_VIEW = ("control", "positive", "parameters", "pooled", "excluded")


@dataclass(frozen=True)
class Report:
    """What `elmbench report` was asked for. It finds the results, and makes their tables."""

    folders: tuple[Path, ...] = ()
    table: int | None = None
    figure: str | None = None
    metric: str = "gmean"
    metric_given: bool = False
    selection: str | None = None
    select_by: str | None = None
    compare: bool = False
    spread: bool = False
    stats: bool = False
    pooled: bool = False
    datasets: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()  # data sets or families
    levels: tuple[tuple[str, float], ...] = ()  # each with its condition
    methods: tuple[str, ...] = ()
    positive: str | None = None
    control: str | None = None
    parameters: tuple[str, ...] = ()
    notes: bool | None = None  # whether to print all or none, if not as suits the format

    @property
    def _figure(self) -> FigureEntry | None:
        return catalogue.figures()[self.figure] if self.figure else None

    @property
    def _own_table(self) -> TableEntry | None:
        return catalogue.TABLES.get(self.metric)

    @property
    def describes_data(self) -> bool:
        """Whether the table asked for is about the data rather than the methods."""
        return self.table is not None and paper.TABLES[self.table].describes_data

    @property
    def is_shipped_paper_table(self) -> bool:
        """Whether it is a table of the paper as the paper prints it, from `reference` alone."""
        other = self.figure or self.stats or self.spread or self.pooled or self.metric != "gmean"
        meant = [getattr(shipped.meant_by(path), "name", None) for path in self.folders]
        return bool(self.table) and not other and meant == [shipped.REFERENCE]

    def for_each(
        self, metrics: Sequence[str], pooled: bool | None, as_page: bool
    ) -> list["Report"]:
        """Give a report for each metric.

        Unless told otherwise, a leaderboard opens with its standings, goes by its own goal and is
        pooled. A test on one data set needs the score of each fold, though.
        """
        goal = shipped.goal_of(self.folders)
        if pooled is None:
            pooled = bool(goal) and not (self.stats and len(self.datasets) == 1)
        plain = replace(self, pooled=pooled)
        if metrics:
            return [replace(plain, metric=m, metric_given=True) for m in dict.fromkeys(metrics)]
        if not goal or self.table or self.compare:
            return [plain]
        goal = self.select_by or goal
        if self.figure or self.stats or self.spread:
            return [replace(plain, metric=goal)]
        further = ["family-ranks", goal, *shipped.BOARD_GOALS] if as_page else []
        return [replace(plain, metric=metric) for metric in dict.fromkeys(["standings", *further])]

    def view(self) -> View:
        """Open the results, and find the rows and columns wanted."""
        results, figure = self._results(), self._figure
        about_one_class = self.metric in ABOUT_ONE_CLASS or (figure and figure.about_one_class)
        if self.positive is not None and not (about_one_class or results.goal.by_class):
            names = listing(ABOUT_ONE_CLASS)
            raise InputError(f"--positive goes with a --metric or --select-by of {names}")
        view = View(results, list(results.datasets), list(results.methods))
        if self.table:
            view = paper.paper_view(self.table, results)
        if figure and figure.experiments:
            view = replace(view, title=f"Figure {self.figure}. ")
        datasets = self._without_excluded(self._rows(view), results)
        # Smaller copies of a data set would count it several times in averages and tests.
        copies = [d for d in datasets if results.datasets[d].copy_of in datasets]
        if copies and not self.datasets and not (figure and figure.with_smaller_copies):
            datasets = [dataset for dataset in datasets if dataset not in copies]
            remark = f"For {listing(copies, 2)}, use --dataset or --figure training-size."
            view = replace(view, remarks=(*view.remarks, remark))
        present = [m for m in view.methods if any((d, m) in results.runs for d in datasets)]
        methods = _narrowed(present, self.methods, "method")
        if self.table and not self.methods and (extra := self._shipped_extras(results, present)):
            methods = [method for method in present if method not in extra]
            remark = f"Also shipped: {listing(extra, 9)}. Name them with --method, or drop --table."
            if not self.describes_data:
                view = replace(view, remarks=(*view.remarks, remark))
        datasets = [d for d in datasets if any((d, m) in results.runs for m in methods)]
        if not datasets:
            raise InputError("no method was run on these data sets")
        if self.control is not None and self.control not in methods:
            raise InputError(f"--control: {unknown('method', self.control, methods)}")
        if len(set(self.parameters)) != len(self.parameters) or len(self.parameters) > 2:
            raise InputError("--parameter may name one parameter or two")
        options = {name: getattr(self, name) for name in _OF_THE_VIEW}
        view = replace(view, datasets=datasets, methods=methods, **options)
        return standings.with_design_marked(view)

    def _without_excluded(self, rows: list[str], results: Results) -> list[str]:
        """Drop the rows that --exclude names, with their levels and smaller copies.

        A name that is no data set's is a family's.
        """
        records = results.datasets.values()
        sets = {d.name: {d.name, d.plain_name, d.copy_of or d.name} for d in records}
        families = {name: {results.family(name)} for name in sets}
        for given in self.excluded:
            named = [[row for row in by if given in by[row]] for by in (sets, families)]
            if not (dropped := named[0] or named[1]):
                known = [*sets, *sorted(set().union(*families.values()))]
                raise InputError(f"--exclude: {unknown('data set or family', given, known)}")
            rows = [row for row in rows if row not in dropped]
        if not rows:
            raise InputError("--exclude leaves no data set")
        return rows

    def _rows(self, view: View) -> list[str]:
        """List the data sets to show, as narrowed by --dataset and --level.

        A set's name stands for its levels, unless it is a row that a table can show alone.
        """
        records = {name: view.results.datasets[name] for name in view.datasets}
        across = self.levels or (self._figure and self._figure.across_levels)
        wanted: list[str] = []
        for given in self.datasets:
            levels = [name for name, data in records.items() if data.plain_name == given]
            wanted += levels if levels and (across or given not in records) else [given]
        rows = _narrowed(view.datasets, tuple(wanted), "data set")
        if not self.levels:
            return rows
        if len(dict(self.levels)) < len(self.levels):
            raise InputError("--level may name each condition once")
        for key, _ in self.levels:
            if key not in CONDITIONS:
                raise InputError(f"--level: {unknown('condition', key, CONDITIONS)}")
        asked = {key: level for key, level in self.levels if level}
        if found := [name for name in rows if records[name].conditions == asked]:
            return found
        present = dict.fromkeys(_level_name(records[name].conditions) for name in rows)
        raise InputError(
            f"--level: nothing was run at {_level_name(asked)}; there is {listing(present)}"
        )

    def _results(self) -> Results:
        meant = (shipped.for_experiments(path, self._experiments) for path in self.folders)
        paths = list(chain.from_iterable(meant)) or self._default_folders()
        # The official folds are the nearest to the paper, but are shipped without validation.
        official = self.table in (1, 2, 3, 4) and not self._needs_validation
        results = Results(
            paths, self.select_by, self.positive, "official" if official else "packaged"
        )
        any_shipped = any(result.shipped_config for result in results.runs.values())
        if official and any_shipped and not set(self.methods) <= set(results.methods):
            return Results(paths, self.select_by, self.positive, "packaged")
        return results

    @property
    def _needs_validation(self) -> bool:
        return self._rule_asked_for == "validated"

    @property
    def _rule_asked_for(self) -> str | None:
        table = self._own_table
        return "validated" if table and table.needs_validation else self.selection

    def _shipped_extras(self, results: Results, methods: list[str]) -> list[str]:
        """List the shipped methods that are not the paper's, and that nobody asked for."""
        computed = {m for (_, m), result in results.runs.items() if not result.shipped_config}
        wanted = {*computed, *paper.HEADINGS, self.control}
        return [m for m in methods if not {m, results.methods[m].method} & wanted]

    @property
    def _experiments(self) -> tuple[str, ...]:
        """The configs behind the table or figure of the paper, if one is asked for."""
        if self.table:
            return paper.TABLES[self.table].experiments
        return self._figure.experiments if self._figure else ()

    def _default_folders(self) -> list[Path]:
        if self.table:
            what = f"Table {self.table}"
            return paper.default_folders(self._experiments, what, self._needs_validation)
        if self._experiments:
            return paper.default_folders(self._experiments, f"Figure {self.figure}")
        return [paper.latest_results()]

    def rules(self, view: View) -> list[str]:
        """List the selection rules to show: the one asked for, or else validated.

        Results without validation get test-mean, and a table of the paper from its own configs gets
        both.
        """
        rule = self._rule_asked_for
        if rule not in (None, "validated"):
            return [str(rule)]
        lacking = [result for result in view.runs.values() if not result.supports_validated]
        computed = (result for result in view.runs.values() if not result.shipped_config)
        validated = any(result.inner_folds and result.record.n_cells > 1 for result in computed)
        if lacking and (rule or validated):
            raise NotApplicableError(_no_validation(lacking, others=validated))
        if lacking:
            return ["test-mean"]
        if rule is None and validated and self._is_papers_own(view):
            return ["test-mean", "validated"]
        return ["validated"]

    def _is_papers_own(self, view: View) -> bool:
        """Tell whether it is a table of the paper, from the configs that reproduce it."""
        names = paper.TABLES[self.table].experiments if self.table else ()
        return {name.removeprefix("reproduce_") for name in view.results.names} <= set(names)

    def measure(self) -> Measure:
        """Give the measure that --metric names or, without one, the figure's default or Gmean."""
        usual = self._figure.metric if self._figure and not self.metric_given else None
        name = usual or self.metric
        if name not in MEASURES:
            raise InputError(f"--metric {name} is a table of its own; choose {listing(MEASURES)}")
        measure = MEASURES[name].about(self.positive)
        return measure.pooled() if self.pooled else measure

    def tables(self, view: View) -> list[Table]:
        """Make the tables, one for each rule where a rule matters, each with a distinct label."""
        name = f"table{self.table}" if self.table else slug(view.results.names[0]).replace("_", "-")
        for key, level in self.levels:
            name += f"-{key.replace('_', '-')}-{level:g}"
        name += "-pooled" * self.pooled
        return [
            replace(
                t,
                label=f"tab:{name}-{self.metric}{end}",
                notes=[] if self.notes is False else t.notes,
            )
            for end, t in self._tables(view).items()
        ]

    def _tables(self, view: View) -> dict[str, Table]:
        """Make the tables, keyed by the endings of their labels."""
        if self.table in (1, 2):
            theirs, binary = published(self.table), self.table == 1
            return {"": tables.data_table(view, theirs, binary=binary, compare=self.compare)}
        if self.table and self.describes_data:
            return {"": tables.parts_table(view, published(self.table), compare=self.compare)}
        if self.compare and self.metric != "gmean":
            raise NotApplicableError(f"--compare goes with Gmean, not with --metric {self.metric}")
        if self.stats:
            # SciPy is slow to import.
            from elmbench.report.comparison_tables import comparison_tables

            return {
                f"-{rule}-{kind}": table
                for rule in self.rules(view)
                for kind, table in comparison_tables(view, self.measure(), rule).items()
            }
        entry = self._own_table
        if entry and not entry.under_a_rule:
            if entry.needs_validation:
                self.rules(view)  # which refuses results that have none
            return {"": entry.make(view)}
        make = entry.make if entry else self._score_table
        return {f"-{rule}": make(view, rule) for rule in self.rules(view)}

    def _score_table(self, view: View, rule: str) -> Table:
        if self.table == 9 and self.metric == "gmean" and not self.spread:
            return tables.score_and_time_table(view, rule, published(9) if self.compare else None)
        if self.compare and not published_scores(view.datasets):
            raise NotApplicableError("--compare: the paper has none of these data sets")
        return score_table(view, self.measure(), rule, compare=self.compare, spread=self.spread)


def metric_names() -> list[str]:
    """List the values of --metric: the measures, and the tables of their own."""
    return [*MEASURES, *catalogue.TABLES]


def _no_validation(lacking: list[Result], others: bool) -> str:
    methods = listing(dict.fromkeys(result.record.method for result in lacking), 4)
    rest = (
        f"; or leave out {methods} with --method, or ask for --selection test-mean"
        if others
        else ""
    )
    if any(result.shipped_config and result.data.keel_source for result in lacking):
        return (
            "the shipped results on KEEL's official folds have no validation; to join those that "
            f"do, run your config with `keel_source: packaged`{rest}"
        )
    if all(result.shipped_config for result in lacking):
        return f"the shipped results of {methods} have no validation; ask for --selection test-mean"
    names = listing(dict.fromkeys(result.manifest.name for result in lacking))
    hint = " (or: elmbench run keel_binary_validated)" if names == "keel_binary" else ""
    return f"{names} has no validation; set `inner_folds: 3` in its config and run it{hint}{rest}"


def _level_name(conditions: Mapping[str, float]) -> str:
    return name_under("", conditions).lstrip("@") or "level 0"


def _narrowed(names: list[str], wanted: tuple[str, ...], kind: str) -> list[str]:
    for name in wanted:
        if name not in names:
            raise InputError(unknown(kind, name, names))
    return list(dict.fromkeys(wanted)) or names
