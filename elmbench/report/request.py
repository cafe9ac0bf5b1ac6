"""From what `elmbench report` was asked to the tables that answer it."""

from dataclasses import dataclass
from pathlib import Path

from elmbench.errors import InputError, listing
from elmbench.experiment.manifest import MANIFEST
from elmbench.report import paper
from elmbench.report.data_tables import data_table
from elmbench.report.measures import MEASURES
from elmbench.report.published import published
from elmbench.report.results import Results
from elmbench.report.scores import (
    Published,
    class_table,
    optimism_table,
    parameter_table,
    score_table,
)
from elmbench.report.table import Table
from elmbench.report.times import time_table
from elmbench.report.view import View

_SCORE_TABLES = (3, 4)


@dataclass(frozen=True)
class Request:
    """The options of `elmbench report`."""

    folders: tuple[Path, ...] = ()
    table: int | None = None
    metric: str = "gmean"
    selection: str | None = None
    select_by: str | None = None
    compare: bool = False
    spread: bool = False

    def view(self) -> View:
        """Open the results, and find the rows and columns wanted."""
        if self.table is None:
            return View.whole(Results(self.folders or [_only_folder()], self.select_by))
        folders = self.folders or paper.default_folders(
            paper.TABLES[self.table].experiments,
            f"Table {self.table}",
            validated=self.selection == "validated" or self.metric == "optimism",
        )
        return paper.paper_view(self.table, Results(folders, self.select_by))

    def rules(self, view: View) -> list[str]:
        """The rule asked for; by default test-mean and, if it was run, validated."""
        available = view.results.rules
        if self.selection is None and self.metric != "optimism":
            return [rule for rule in available if rule != "test-fold"]
        rule = "validated" if self.metric == "optimism" else self.selection or ""
        if rule not in available:
            names = listing(manifest.name for manifest in view.results.manifests)
            hint = " (or: elmbench run keel_binary_validated)" if names == "keel_binary" else ""
            raise InputError(
                f"{names} has no validation; set `inner_folds: 3` in its config and run it{hint}"
            )
        return [rule]

    def tables(self, view: View) -> list[Table]:
        """One table for each rule, where a rule matters."""
        if self.table and paper.TABLES[self.table].describes_data:
            figures = published(self.table)
            return [data_table(view, figures, binary=self.table == 1, compare=self.compare)]
        if self.compare and self.metric != "gmean":
            raise InputError(f"--compare: the paper gives Gmean here, not {self.metric}")
        if self.metric == "data":
            return [data_table(view)]
        if self.metric == "time":
            return [time_table(view)]
        rules = self.rules(view)
        if self.metric == "optimism":
            return [optimism_table(view)]
        if self.metric == "class-accuracy":
            return [class_table(view, rule) for rule in rules]
        if self.metric == "parameters":
            return [parameter_table(view, rule) for rule in rules]
        theirs = published_scores(view) if self.compare else None
        if theirs == {}:
            raise InputError("--compare: the paper has none of these data sets")
        measure = MEASURES[self.metric]
        return [score_table(view, measure, r, published=theirs, spread=self.spread) for r in rules]


def published_scores(view: View) -> Published:
    """The paper's Gmean for those of the view's data sets that it has."""
    rows = {name: row for table in _SCORE_TABLES for name, row in published(table).items()}
    found = {name: rows[name] for name in view.datasets if name in rows}
    for table in map(published, _SCORE_TABLES):
        # The printed averages differ from the means of the printed rows in the last digit.
        if set(table) == {*view.datasets, "average"}:
            found["average"] = table["average"]
    return found


def _only_folder() -> Path:
    found = sorted(manifest.parent for manifest in paper.RESULTS.glob(f"*/{MANIFEST}"))
    if not found:
        raise InputError(f"no results in {paper.RESULTS}/; make some with: elmbench run quickstart")
    if len(found) > 1:
        raise InputError(f"choose with --table N, or with --results among {listing(found)}")
    return found[0]
