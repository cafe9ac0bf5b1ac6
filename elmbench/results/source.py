"""One method's results on one data set, and the cells that the rules choose from them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from elmbench.errors import InputError
from elmbench.results.folder import run_command
from elmbench.results.grid import Grid
from elmbench.results.manifest import DataRecord, Manifest, MethodRecord, RunRecord
from elmbench.results.measures import MEASURES, Measure
from elmbench.results.names import RULES
from elmbench.results.opened import Opened, read_opened
from elmbench.results.run_files import read_run
from elmbench.results.selection import choose


@dataclass(frozen=True)
class Entry:
    """What tables need of a finished grid, small enough to keep for all of them."""

    chosen: dict[str, Grid]  # by rule; `validated` only if it was run
    seconds: float  # of the whole grid on all folds, per seed, without validation
    fits: float
    lacks_rankings: bool
    goal_undefined: bool = False  # no cell has the goal, so no rule has chosen


@dataclass(frozen=True)
class Source:
    """A run in a results folder."""

    path: Path
    manifest: Manifest
    run: RunRecord

    @property
    def data(self) -> DataRecord:
        """The data set."""
        return self.manifest.data_of(self.run)

    @property
    def method(self) -> MethodRecord:
        """The method."""
        return self.manifest.method_of(self.run)

    @property
    def inner_folds(self) -> int:
        """0 if it has no validation."""
        return self.manifest.inner_folds_of(self.run)

    @property
    def supports_validated(self) -> bool:
        """Whether its cell can be chosen without test data."""
        return self.run.n_cells == 1 or self.inner_folds > 0

    @property
    def opened(self) -> Opened:
        """The files that a user's method opened."""
        return {} if self.method.built_in else read_opened(self.path / self.run.folder).files

    @property
    def rankings_advice(self) -> str:
        """How to get the ROC AUC and average precision that format 1 did not keep."""
        return f"{run_command(self.path, self.manifest)} --add-scores"

    def exhibit_file(self) -> Path | None:
        """The sample rows that figures show, if the data set has any."""
        return self.path / self.data.exhibit if self.data.exhibit else None

    def grid(self) -> Grid | None:
        """Every cell; None unless every task is finished."""
        stored = read_run(self.path, self.manifest, self.run)
        for path, cause in stored.damaged.items():
            raise InputError(
                f"{path}: damaged, or not this run's file ({cause}); to compute it again, run: "
                f"{run_command(self.path, self.manifest)}"
            )
        if len(stored.rows) < len(self.manifest.splits_of(self.run)) * self.run.n_cells:
            return None
        return self._grid_of(stored.rows)

    def _grid_of(self, rows: pd.DataFrame) -> Grid:
        if self.run.n_cells == 1:  # before format 3, no row said that it was timed alone
            rows = rows.assign(alone_seconds=rows["test_seconds"])
        return Grid.of(self.data, rows, self.manifest.seeds)

    def entry(self, goal: Measure) -> Entry | None:
        """The cells chosen by `goal`, and the totals; None as for `grid`."""
        if (grid := self.grid()) is None:
            return None
        chosen = _chosen(grid, goal, validated=self.inner_folds > 0)
        seconds, fits = (
            grid.values(f"test_{n}").sum() / grid.shape[0] for n in ("seconds", "fits")
        )
        return Entry(chosen, float(seconds), float(fits), grid.lacks_rankings, not chosen)


def _chosen(grid: Grid, goal: Measure, validated: bool) -> dict[str, Grid]:
    if grid.shape[-1] == 1:  # nothing to choose, so every rule holds without validation
        return dict.fromkeys(RULES, grid)
    if goal.needs_rankings and grid.lacks_rankings:
        return {}
    chosen: dict[str, Grid] = {}
    parts = {"test": ["test-mean", "test-fold"], "validation": ["validated"] * validated}
    for part, rules in parts.items():
        if rules and not np.isnan(merits := goal.sign * goal.of(grid, part)).all():
            # Where every Gmean is 0, format 1's tables took the first cell. They stay as they were.
            by_gmean = goal is MEASURES["gmean"] and not grid.lacks_rankings
            counts = grid.counts(part) if by_gmean else None
            chosen |= {rule: grid.chosen(choose(rule, merits, counts)) for rule in rules}
    return chosen
