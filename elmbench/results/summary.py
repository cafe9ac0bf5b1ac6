"""A summary: one CSV of the chosen cells, which a report takes as it takes a folder.

The first row of each data set, method and rule has a `description` with a manifest of that one
run, so a summary can be sorted, cut down to some of them, or pasted under another.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from elmbench.errors import InputError
from elmbench.results import checks
from elmbench.results.grid import Grid
from elmbench.results.manifest import DataRecord, Manifest, sealed, unsealed
from elmbench.results.measures import MEASURES, Measure
from elmbench.results.names import RULES
from elmbench.results.opened import Opened
from elmbench.results.rows import FORMAT_VERSION, field
from elmbench.results.source import Entry, Source
from elmbench.results.summary_file import read_rows
from elmbench.results.value_checks import COLUMN, check_rules, check_values

#: Stored columns that a summary has only under their shorter names.
SHORTENED = {f"test_{name}": name for name in ("gmean", "roc_auc", "average_precision")}
_REQUIRED = ("dataset", "method", "seed", "fold", "selection", "description")


class _Totals(BaseModel):
    """What a summary knows beyond its manifest. It stands there as the config's `summary`."""

    place: tuple[int, int]  # of the data set and the method in their table
    seconds: float
    fits: float
    lacks_rankings: bool
    opened: Opened = {}


@dataclass(frozen=True)
class SummarySource(Source):
    """A run of which only the chosen cells are known."""

    rows: pd.DataFrame

    @cached_property
    def totals(self) -> _Totals:
        """Of the whole grid."""
        return _Totals.model_validate(self.manifest.config["summary"])

    @property
    def opened(self) -> Opened:
        """As the folder recorded them."""
        return self.totals.opened

    @property
    def rankings_advice(self) -> str:
        """The summary has to be made again."""
        return f"elmbench run CONFIG --add-scores, then elmbench export --out {self.path}"

    def exhibit_file(self) -> Path | None:
        """Sample rows stay in the folder."""
        if self.data.exhibit:
            raise self.too_little("this figure needs sample rows")
        return None

    def grid(self) -> Grid | None:
        """Only for a method with one cell."""
        if self.run.n_cells > 1:
            raise self.too_little(f"this needs every cell of {self.run.method}")
        return next(iter(self._chosen().values()))

    def entry(self, goal: Measure) -> Entry | None:
        """As they were chosen for the summary."""
        if self.run.n_cells > 1 and goal is not (own := MEASURES[self.manifest.select_by]):
            raise self.too_little(f"choosing by {goal.name}, not {own.name}, needs every cell")
        totals = self.totals
        return Entry(self._chosen(), totals.seconds, totals.fits, totals.lacks_rankings)

    def too_little(self, need: str) -> InputError:
        """The error for what takes more than the chosen cells."""
        return InputError(
            f"{need}, but {self.path} is a summary of the chosen cells alone; "
            "give --results the folder that it was made from"
        )

    def _chosen(self) -> dict[str, Grid]:
        chosen = {}
        for rule, rows in self.rows.groupby("selection", sort=False, observed=True):
            try:
                chosen[rule] = self._grid_of(self._checked(rows, rule))
            except (ValueError, KeyError) as error:
                cause = f"it lacks the column {error}" if isinstance(error, KeyError) else error
                raise InputError(
                    f"{self.path}: the {rule} rows of {self.run.method} on {self.run.dataset} "
                    f"are damaged ({cause}); export it again"
                ) from None
        try:
            if self.manifest.format_version < 3 and self.run.n_cells > 1:
                check_rules(chosen, by_gmean=self.manifest.select_by == "gmean")
        except ValueError as error:
            pair = f"{self.run.method} on {self.run.dataset}"
            raise InputError(f"{self.path}: {pair} is damaged ({error}); export it again") from None
        return chosen

    def _checked(self, rows: pd.DataFrame, rule: str) -> pd.DataFrame:
        if rule == "validated" and not self.supports_validated:
            raise ValueError("the run had no validation")
        found = list(zip(rows["seed"], rows["fold"], strict=True))
        expected = self.manifest.splits_of(self.run)
        if len(found) != len(expected) or set(found) != set(expected):
            raise ValueError("there must be one for each seed and fold")
        # DataFrame.astype would rebuild every column, which is most of a report's time.
        rows = rows.assign(**{name: rows[name].astype(int) for name in ("seed", "fold", "format")})
        checks.check_equal(rows, "data_checksum", data_checksum(self.data))
        checks.check_scores(rows, self.data, ["test"])
        empty = [name for name in rows if name.startswith("extra_") and rows[name].isna().all()]
        if len(self.data.classes) == 2:  # other data sets may have brought these
            empty += [name for name in rows if name.endswith("_class_roc_auc")]
        rows = checks.with_typed_parameters(rows.drop(columns=empty), self.method)
        if self.manifest.format_version >= 3:
            check_values(rows.rename(columns=SHORTENED), rule)
        return rows.drop(columns=COLUMN, errors="ignore")


def data_checksum(data: DataRecord) -> str:
    """Short, and behind a word so that no spreadsheet takes it for a number."""
    return f"sha256:{data.checksum[:12]}"


def describe_run(
    source: Source, label: str, entry: Entry, select_by: str, place: tuple[int, int]
) -> str:
    """The `description`."""
    totals = _Totals(
        place=place,
        seconds=entry.seconds,
        fits=entry.fits,
        lacks_rankings=entry.lacks_rankings,
        opened=source.opened,
    )
    run = {"method": label, "blocks": {"all": source.run.n_cells}}
    alone = {
        "format_version": FORMAT_VERSION,
        "config_file": None,
        "inputs": [],
        "config": {"select_by": select_by, "summary": totals.model_dump()},
        "datasets": [source.data],
        "methods": [source.method.model_copy(update={"label": label})],
        "runs": [source.run.model_copy(update=run)],
    }
    return json.dumps(sealed(source.manifest.model_copy(update=alone)), separators=(",", ":"))


def read_summary(path: Path) -> tuple[list[DataRecord], list[SummarySource]]:
    """Each run's data set, in the sets' order, and the runs in the order of their methods."""
    try:
        rows = read_rows(path)
        if lacking := [name for name in _REQUIRED if name not in rows]:
            raise ValueError(f"it has no column {lacking[0]!r}")
        if rows.empty or rows[list(_REQUIRED[:-1])].isna().any(axis=None):
            raise ValueError("it has no rows, or one that is cut short")
        if not rows["selection"].isin(list(RULES)).all():
            raise ValueError("it has rows of an unknown selection rule")
        rows = rows.rename(columns={short: stored for stored, short in SHORTENED.items()})
        pairs = rows.groupby(["dataset", "method"], sort=False, observed=True)
        sources = [_source(path, dataset, method, own) for (dataset, method), own in pairs]
        datasets = [s.data for s in sorted(sources, key=lambda source: source.totals.place)]
        return datasets, sorted(sources, key=lambda source: source.totals.place[::-1])
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = str(error).splitlines()[0] if type(error) is ValueError else "it cannot be parsed"
        raise InputError(
            f"{path}: not a summary from `elmbench export`, or damaged ({cause})"
        ) from None


def _source(path: Path, dataset: str, method: str, rows: pd.DataFrame) -> SummarySource:
    descriptions = rows["description"].dropna().unique()
    if len(descriptions) != 1:
        raise ValueError(f"{method} on {dataset} has {len(descriptions)} descriptions, not one")
    content = json.loads(descriptions[0])
    if content["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path}: has format {content['format_version']}; upgrade elmbench")
    manifest: Manifest = unsealed(content)
    (run,) = manifest.runs
    if (field(run.dataset), field(run.method)) != (dataset, method):
        raise ValueError(f"{method} on {dataset} is described as {run.method} on {run.dataset}")
    return SummarySource(path, manifest, run, rows.drop(columns="description"))
