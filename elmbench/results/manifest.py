"""Defines the manifest: which results make up a table, how they were made, and their identities."""

import math
import os
import re
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from elmbench import metrics
from elmbench.datasets.names import OFFICIAL, OFFICIAL_FILES, PACKAGED
from elmbench.fingerprint import digest
from elmbench.migrations.results import (
    FORMAT_VERSION,
    checksum_of,
    is_weighted_rvfl,
)
from elmbench.results.names import GOALS

_NAME = r"[A-Za-z0-9_-]+"

#: The steps that `ResultRecord.revised` can name.
SELECTION = "feature selection"
CONSTANTS = "scaling of constants"
CATEGORY_SAMPLING = "sampling of categories"
DAMAGE = "damage to training parts"
LATER_SAMPLING = "sampling of transformed categories"
JOINED_SAMPLING = "sampling in joined blocks"
THRESHOLD = "setting of thresholds"
RAW_INPUTS = "handing of categories and gaps to boosted trees"
REDRAWING = "drawing of splits for each seed"

Size = Annotated[int, Field(ge=0)]

#: A hash for each path from the method's folder; None for a file that the method itself writes.
Opened = dict[str, str | None]

#: A seed, a fold and a block: one task's rows. The merged file of a seed and fold has the block "".
Place = tuple[int, int, str]

#: A benchmark's name and a method's label: one result.
Pair = tuple[str, str]


class SplitRecord(BaseModel):
    """The size of each class in one split's training and test parts."""

    train: list[Size]
    test: list[Size]
    # If the inner folds count otherwise: by wrong labels or, in time, without the first rows.
    validated: list[Size] | None = None


class DataRecord(BaseModel):
    """A manifest's record of a benchmark: a data set with the splits and settings it ran under."""

    name: str
    source: str
    checksum: str
    attributes: int
    classes: Annotated[list[str], Field(min_length=2)]
    splits: Annotated[list[SplitRecord], Field(min_length=1)]
    notes: list[str]
    costs: list[list[float]] | None = None
    select_features: int | None = None
    extractor_counts: list[int] | None = None
    exhibit: Annotated[str, Field(pattern=rf"^exhibits/{_NAME}\.npz$")] | None = None
    keel_source: Literal["official", "packaged"] | None = None
    copy_of: str | None = None
    train_rows: int | None = None
    family: str | None = None  # if the config or the catalogue names one
    level_of: str | None = None  # the data set whose training parts suffer the `conditions`
    conditions: dict[str, float] = {}  # each level that is not 0
    #: If each seed has splits of its own, those of every seed but 0, which has `splits`.
    redrawn: dict[int, list[SplitRecord]] | None = None

    def splits_of(self, seed: int) -> list[SplitRecord]:
        """Give the splits that a seed runs on."""
        return (self.redrawn or {}).get(seed, self.splits)

    @property
    def plain_name(self) -> str:
        """The data set's name without its conditions, which all its levels share."""
        return self.level_of or self.name

    @property
    def keel_files(self) -> str | None:
        """The `keel_source` that has its rows, however they are split; None if it is not KEEL's."""
        if self.source.startswith(PACKAGED):
            return "packaged"
        return "official" if self.source.startswith((OFFICIAL, OFFICIAL_FILES)) else None

    @property
    def sizes(self) -> list[int]:
        """The size of each class, over both parts of the first split."""
        first = self.splits[0]
        return [train + test for train, test in zip(first.train, first.test, strict=True)]

    @property
    def rare_class(self) -> int:
        """The class that precision, recall and the like are about, if there are two."""
        return metrics.rarest(self.sizes)

    @model_validator(mode="after")
    def _one_entry_a_class(self) -> Self:
        size = len(self.classes)
        draws = [self.splits, *(self.redrawn or {}).values()]
        lists = [
            part
            for splits in draws
            for split in splits
            for part in (split.train, split.test, split.validated or split.train)
        ]
        uneven = len(set(map(len, draws))) > 1
        if uneven or any(len(part) != size or not any(part) for part in lists):
            raise ValueError(f"the splits of {self.name} do not fit its classes")
        if self.costs is not None and [len(row) for row in self.costs] != [size + 1] * size:
            raise ValueError(f"the costs of {self.name} do not fit its classes")
        return self


class MethodRecord(BaseModel):
    """A manifest's record of a method, with every parameter's values."""

    label: str
    method: str
    revision: int = 1
    code: str  # the hash of a user's own code, or of the versions of a built-in rival's libraries
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]]
    defaults: dict[str, list[Any]]  # the values when a config gives none
    traces_convergence: bool = False
    inner_folds: Size | None = None  # if not the manifest's

    @property
    def is_search(self) -> bool:
        """Whether it is a `WeightSearch`, which alone has these parameters."""
        return {"population", "iterations", "fit_on", "schemes"} <= set(self.grid)

    @property
    def built_in(self) -> bool:
        """Whether it is named as one of elmbench's own."""
        return not {".", ":"} & set(self.method)

    @property
    def n_combinations(self) -> int:
        """The number of cells, unless a user's method ties parameters together."""
        return math.prod(map(len, self.grid.values()))


class ResultRecord(BaseModel):
    """A manifest's entry for one result: where its files are, and each block's number of rows."""

    dataset: str
    method: str
    folder: Annotated[str, Field(pattern=rf"^runs/{_NAME}/{_NAME}$")]
    key: str | None = None  # of its `Identity`, if its rows are known to have one
    revised: dict[str, int] = {}  # the revision of each step that only some results take
    generation: Size = 0  # a later one supersedes the results of the same key
    blocks: Annotated[
        dict[Annotated[str, Field(pattern=rf"^{_NAME}$")], Annotated[int, Field(ge=1)]],
        Field(min_length=1),
    ]

    @property
    def n_cells(self) -> int:
        """The number of cells in all the blocks."""
        return sum(self.blocks.values())


class Manifest(BaseModel):
    """The content of a manifest file, but for the checksum that is stored with it."""

    format_version: int = FORMAT_VERSION
    name: str
    config_file: str | None = None  # a shipped config's name, or a path from the results folder
    inputs: list[str] = []  # the files of data and code, from the results folder
    config: dict[str, Any]
    seeds: Annotated[list[Size], Field(min_length=1)]
    inner_folds: Size
    runner_revision: int = 1
    datasets: list[DataRecord]
    methods: list[MethodRecord]
    runs: Annotated[list[ResultRecord], Field(min_length=1)]
    notes: list[str]
    packages: dict[str, str]
    machine: dict[str, Any]

    @property
    def select_by(self) -> str:
        """What the rules optimise, unless a report names something else."""
        return str(self.config.get("select_by", "gmean"))

    @property
    def keep_predictions(self) -> bool:
        """Whether each test row's prediction and scores are stored."""
        return bool(self.config.get("keep_predictions"))

    def data_of(self, run: ResultRecord) -> DataRecord:
        """Give the record of a result's data set."""
        return next(data for data in self.datasets if data.name == run.dataset)

    def method_of(self, run: ResultRecord) -> MethodRecord:
        """Give the record of a result's method."""
        return next(method for method in self.methods if method.label == run.method)

    def inner_folds_of(self, run: ResultRecord) -> int:
        """Give a result's number of inner folds, or 0 if it has no validation."""
        folds = self.method_of(run).inner_folds
        return self.inner_folds if folds is None else folds

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names, labels = [d.name for d in self.datasets], [m.label for m in self.methods]
        pairs = [(record.dataset, record.method) for record in self.runs]
        if any(len(set(items)) < len(items) for items in (names, labels, pairs, self.seeds)):
            raise ValueError("it lists something twice")
        if not {d for d, _ in pairs} <= set(names) or {m for _, m in pairs} != set(labels):
            raise ValueError("its runs are not those of its data sets and methods")
        if self.select_by not in GOALS:
            raise ValueError(f"it selects by {self.select_by!r}")
        return self


def sealed(manifest: Manifest) -> dict[str, Any]:
    """Give the manifest as plain values with a checksum, since an edit could change a table."""
    content = manifest.model_dump(mode="json")
    return content | {"checksum": checksum_of(content)}


@dataclass(frozen=True)
class Identity:
    """All that decides a result's rows, but for the seed, the fold and the cell.

    Results with one identity are the same, whatever their method's label.
    """

    dataset: str  # the seeds derive from the name
    checksum: str
    costs: list[list[float]] | None
    select_features: int | None
    built_in: str  # empty for a user's own method, which may move as long as `code` stays
    revision: int
    code: str
    runner_revision: int
    inner_folds: int
    keep_predictions: bool
    revised: dict[str, int]

    @classmethod
    def of(cls, manifest: Manifest, run: ResultRecord) -> "Identity":
        """Give the identity of a result as a manifest describes it."""
        data, method = manifest.data_of(run), manifest.method_of(run)
        return cls(
            *(data.name, data.checksum, data.costs, data.select_features),
            *(method.method if method.built_in else "", method.revision, method.code),
            *(manifest.runner_revision, manifest.inner_folds_of(run), manifest.keep_predictions),
            run.revised,
        )

    @cached_property
    def key(self) -> str:
        """A hash of the fields, stored in every row. It covers their names, so those are fixed."""
        values = asdict(self)
        if not self.revised:  # so that revising a step leaves the results that lack it as they are
            del values["revised"]
        return digest(values)[:12]

    def folder(self, label: str, generation: int = 0) -> str:
        """Give the result's folder, relative to the results folder."""
        first = run_folder(label, self.dataset, digest([self.key, label]))
        return f"{first}-{generation}" if generation else first

    def changes_since(self, old: "Identity") -> list[str]:
        """List in words the changes that keep results stored under `old` from being reused."""
        if old.built_in != self.built_in:
            return ["the label names another method"]
        if is_weighted_rvfl(old.built_in, old.revision):
            return ["it is now unweighted; the method that you had is called weighted-rvfl"]
        words = {
            "checksum": "the rows or splits of the data changed",
            "costs": "the costs changed",
            "select_features": "select_features changed",
            "revision": "the method's revision went from {} to {}",
            "code": "its library's version changed" if self.built_in else "its code changed",
            "runner_revision": "the runner's revision went from {} to {}",
            "inner_folds": "inner_folds went from {} to {}",
            "keep_predictions": "keep_predictions changed",
            "revised": f"elmbench's {' and '.join(self.revised) or 'preparation'} was revised",
        }
        if (REDRAWING in old.revised) != (REDRAWING in self.revised):
            words["revised"] = "`per_seed` changed"
        values = {name: (getattr(old, name), getattr(self, name)) for name in words}
        return [words[name].format(a, b) for name, (a, b) in values.items() if a != b]


def run_folder(label: str, dataset: str, hashed: str) -> str:
    """Give a result's relative folder, named after its method's label, its data set and a hash."""
    method = slug(label)
    if re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d", method):  # devices on Windows
        method += "_"
    return f"runs/{method}/{slug(dataset)}-{hashed[:16]}"


def slug(name: str) -> str:
    """Make a file name that resembles `name` and cannot leave its folder."""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_-")[:60] or "_"


def path_from(start: Path, path: Path) -> str:
    """Give an absolute path relative to `start`, links unresolved. Across drives, leave it."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:
        return path.as_posix()
