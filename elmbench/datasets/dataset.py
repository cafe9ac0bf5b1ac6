"""Holds labelled data in memory, alone and with its train/test splits."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from elmbench.arrays import Floats, Ints
from elmbench.datasets.preparation import (
    COMMON,
    MOST_INDICATORS,
    POOLED_LEVEL,
    has_rounding_noise,
    is_shared,
)
from elmbench.reading.schema import Column, Layout, Schema


def ranks_of(keys: NDArray[Any]) -> Ints:
    """Number the different keys in rising order. Small whole numbers and sorted keys are quick."""
    if keys.dtype.kind == "i" and len(keys) and 0 <= keys.min() <= keys.max() < 4 * len(keys):
        present = np.bincount(keys) > 0
        return keys.astype(np.intp, copy=False) if present.all() else (present.cumsum() - 1)[keys]
    if keys.dtype.kind == "f" and len(keys) and (keys[1:] >= keys[:-1]).all():
        return np.append(0, np.cumsum(keys[1:] > keys[:-1]))
    return np.unique(keys, return_inverse=True)[1]


@dataclass(frozen=True)
class Grouping:
    """A key for each row that splits must respect, such as its patient or its time.

    Rows with equal keys stay on one side of a split. If `in_time`, the later keys are tested.
    """

    column: str  # empty if the keys only mark copies of a row
    in_time: bool
    keys: NDArray[Any]
    inferred: bool = False  # as opposed to asked for
    groups: "Grouping | None" = None  # which cross these keys, and which splits keep to as well
    in_blocks: bool = False  # whether blocks of times test each other, instead of the later ones
    fold_limit: int | None = None  # if the keys are so few that they may give fewer folds
    names: Any = None  # a pandas Index of the keys' text, by which two files' keys are joined

    @classmethod
    def of(cls, time: "Grouping | None", group: "Grouping | None") -> "Grouping | None":
        """Join a time and a group into one grouping. This is the reverse of `parts`."""
        return replace(time, groups=group) if time else group

    @classmethod
    def by_time(cls, column: str, times: Floats, inferred: bool) -> "Grouping":
        """Order the rows by these times. A row without one counts as among the earliest."""
        earliest = np.fmin.reduce(times, initial=np.inf)
        return cls(column, True, np.nan_to_num(times, nan=earliest), inferred)

    @property
    def parts(self) -> "tuple[Grouping | None, Grouping | None]":
        """The time and the group as separate groupings, with None for one that is absent."""
        return (replace(self, groups=None), self.groups) if self.in_time else (None, self)

    @property
    def owners(self) -> Ints | None:
        """The number of each row's group, if the rows have groups besides any time."""
        return self.parts[1].ranked().keys if self.parts[1] else None

    @property
    def named_keys(self) -> NDArray[Any]:
        """The keys in a form that means the same in every file."""
        return self.keys if self.names is None else np.asarray(self.names, dtype=object)[self.keys]

    @property
    def goes_forward(self) -> bool:
        """Whether only later rows are tested."""
        return self.in_time and not self.in_blocks

    @property
    def of_copies(self) -> bool:
        """Whether rows with one key have the very same inputs."""
        return not self.column

    def take(self, rows: Ints | slice) -> "Grouping":
        """Give the grouping of these rows alone."""
        return replace(self, keys=self.keys[rows], groups=self.groups and self.groups.take(rows))

    def ranked(self) -> "Grouping":
        """Replace the keys by their ranks, which are smaller and quicker to work with."""
        groups = self.groups and self.groups.ranked()
        return replace(self, keys=ranks_of(self.keys), groups=groups, names=None)


@dataclass(frozen=True)
class Aside:
    """A column that is no input, but may mark the groups or the time."""

    name: str
    values: Floats  # a number for each different value, such as a date's day; NaN for a gap
    kind: Literal["number", "date", "text"]


@dataclass(frozen=True)
class Dataset:
    """Rows of inputs, NaN where missing, and an index into `classes` for each."""

    X: Floats
    y: Ints
    columns: tuple[Column, ...]
    classes: tuple[str, ...]
    target: str = "class"
    notes: tuple[str, ...] = ()  # what the reader decided, or wants the user to know
    layout_notes: tuple[str, ...] = ()  # those of the notes that no reader of a table needs
    layout: Layout = field(default_factory=lambda: Layout(header=False))
    dates: tuple[str, ...] = ()  # the columns of dates, whether or not they are inputs
    grouping: Grouping | None = None
    asides: tuple[Aside, ...] = ()
    insisted: tuple[str, ...] = ()  # the columns that the user has declared to be inputs
    doubt: str = ""  # why the rows cannot be split until the user says more

    @property
    def schema(self) -> Schema:
        """The columns, classes and layout by which further files are read."""
        return Schema(self.columns, self.target, self.classes, self.layout)

    @classmethod
    def numeric(
        cls, X: Floats, y: Ints, classes: Sequence[str], notes: tuple[str, ...] = ()
    ) -> "Dataset":
        """Make a data set of numeric inputs, which are named x1, x2 and so on."""
        columns = tuple(Column(f"x{index + 1}") for index in range(X.shape[1]))
        return cls(X, y.astype(np.intp), columns, tuple(classes), notes=notes)

    @property
    def nominal(self) -> tuple[int, ...]:
        """The positions of the nominal columns."""
        return tuple(i for i, column in enumerate(self.columns) if column.levels is not None)

    @property
    def date_parts(self) -> tuple[int, ...]:
        """The positions of the columns that were taken from a date."""
        return tuple(i for i, column in enumerate(self.columns) if column.part)

    @property
    def plain_X(self) -> Floats:
        """The inputs without the date parts (the last columns), in which copies may differ."""
        return self.X[:, : len(self.columns) - len(self.date_parts)]

    @property
    def n_encoded(self) -> int:
        """The number of inputs once the levels have their indicators."""
        sizes = (len(column.levels) if column.levels else 1 for column in self.columns)
        return sum(size if size <= MOST_INDICATORS else 1 + round(1 / COMMON) for size in sizes)

    def counts(self, rows: Ints | None = None) -> list[int]:
        """Give the size of each class, among `rows` if given."""
        y = self.y if rows is None else self.y[rows]
        return [int(count) for count in np.bincount(y, minlength=len(self.classes))]

    def grouped(self, grouping: Grouping | None) -> "Dataset":
        """Give the data set with this grouping, and name the grouping's columns in the layout."""
        parts = grouping.parts if grouping else (None, None)
        time, group = (part.column if part and not part.of_copies else None for part in parts)
        return replace(self, grouping=grouping, layout=replace(self.layout, time=time, group=group))

    def take(self, rows: Ints) -> "Dataset":
        """Give the data set of these rows alone."""
        grouping = self.grouping.take(rows) if self.grouping else None
        asides = tuple(replace(aside, values=aside.values[rows]) for aside in self.asides)
        return replace(self, X=self.X[rows], y=self.y[rows], grouping=grouping, asides=asides)

    def values_of(self, name: str) -> Floats:
        """Give the values of an input, or of a column that was set aside."""
        for place, column in enumerate(self.columns):
            if column.name == name and not column.part:
                return self.X[:, place]
        return next(aside.values for aside in self.asides if aside.name == name)

    def by_day(self, time: Grouping) -> Grouping:
        """Give the moments of one day one key. A time that is no date stays as it is."""
        for aside in self.asides:
            if (aside.name, aside.kind) == (time.column, "date"):
                ranks, days = time.ranked().keys, np.full(len(self.y), np.nan)
                np.fmin.at(days, ranks, aside.values)  # an undated row has another row's key
                return replace(time, keys=days[ranks]).ranked()
        return time

    def without(self, name: str) -> "Dataset":
        """Set an input of numbers aside. The layout still lists it, for files without a header."""
        kept = [place for place, column in enumerate(self.columns) if column.name != name]
        names = self.layout.names or tuple(column.name for column in self.columns)
        return replace(
            self,
            X=self.X.take(kept, axis=1),
            columns=tuple(self.columns[place] for place in kept),
            asides=(*self.asides, Aside(name, self.values_of(name), "number")),
            layout=replace(self.layout, names=names),
        )

    def pooled(self) -> "Dataset":
        """Pool the levels that are too rare to be anonymous, and forget their text."""
        X, columns = self.X, list(self.columns)
        owners = self.grouping.owners if self.grouping else None
        for place in self.nominal:
            values, old = X[:, place], columns[place].levels or ()
            known = ~np.isnan(values)
            shared = is_shared(values, owners) & known
            kept = np.unique(values[shared])
            if len(kept) < len(old):
                X = X.copy() if X is self.X else X
                X[known, place] = np.where(shared, kept.searchsorted(values), POOLED_LEVEL)[known]
            levels = tuple(old[int(code)] for code in kept)
            columns[place] = replace(columns[place], levels=levels, pooled=len(levels) < len(old))
        return replace(self, X=X, columns=tuple(columns))

    def noting(self, *decisions: str) -> "Dataset":
        """Add notes on how the file is used, which a table of results does not print."""
        notes, layout_notes = (*self.notes, *decisions), (*self.layout_notes, *decisions)
        return replace(self, notes=notes, layout_notes=layout_notes)


@dataclass(frozen=True)
class Split:
    """The indices of the training rows and of the test rows."""

    train: Ints
    test: Ints


class Extractor(Protocol):
    """Turns a benchmark's raw rows into features. Slow, so it runs only when a task needs it."""

    @property
    def width(self) -> int:
        """The number of features."""

    @property
    def family(self) -> str:
        """The network's name, whatever its variant."""

    @property
    def description(self) -> str:
        """The network's name and then its settings, for captions."""

    @property
    def identity(self) -> str:
        """A text that changes whenever the features would."""

    def __call__(self, X: Floats) -> tuple[Floats, Floats]:
        """Give the features, and the linear map from them to the extractor's class scores."""


@dataclass(frozen=True)
class Benchmark:
    """A named data set with the splits it is judged on."""

    name: str
    source: str  # where the rows and the splits came from, for captions
    data: Dataset
    splits: tuple[Split, ...] = ()  # none only as read from a file that defines none
    extractor: Extractor | None = None
    extractor_counts: tuple[int, ...] | None = None  # class sizes of the extractor's own data
    head: Floats | None = None
    exhibit: Mapping[str, Floats | Ints] | None = None  # stored for figures, such as sample images
    keel_source: Literal["official", "packaged"] | None = None  # for the paper's KEEL sets
    costs: Floats | None = None
    select_features: int | None = None
    copy_of: str | None = None  # the benchmark that was thinned to `train_rows` to make this one
    train_rows: int | None = None
    family: str | None = None  # shared by the benchmarks that were cut from one table
    level_of: str | None = None  # the benchmark whose training parts suffer the `conditions`
    conditions: Mapping[str, float] = field(default_factory=dict)  # each level that is not 0
    files: tuple[Path, ...] = ()  # the user's files that it was read from
    #: If each seed has splits of its own, those of every seed but 0, which has `splits`.
    redrawn: Mapping[int, tuple[Split, ...]] | None = None

    def for_seed(self, seed: int) -> "Benchmark":
        """Give the benchmark with the splits that a seed runs on."""
        return replace(self, splits=(self.redrawn or {}).get(seed, self.splits))

    @property
    def plain_name(self) -> str:
        """The name without conditions. It seeds random draws, so all levels of a set share them."""
        return self.level_of or self.name

    @property
    def whole_counts(self) -> list[int]:
        """The size of each class, in both parts of the first split."""
        return self.data.counts(np.concatenate([self.splits[0].train, self.splits[0].test]))

    @property
    def whole(self) -> Dataset:
        """The data set with each row once, although every pair of fold files repeats them all."""
        if not self.splits:
            return self.data
        return self.data.take(np.concatenate([self.splits[0].train, self.splits[0].test]))

    @property
    def n_inputs(self) -> int:
        """The number of inputs before encoding, and after any feature extraction."""
        return self.extractor.width if self.extractor else len(self.data.columns)

    @cached_property
    def has_rounding_noise(self) -> bool:
        """Whether some input column is constant but for rounding noise."""
        return self.extractor is None and has_rounding_noise(self.data.X)

    @cached_property
    def is_raw(self) -> bool:
        """Whether a training part may have categories or gaps."""
        gaps = "missing_share" in self.conditions or np.isnan(self.data.X).any()
        return bool(self.data.nominal or gaps)

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the values, labels, splits and conditions, whatever file form they came in.

        It leaves out `redrawn`, so that it is the same for any seeds.
        """
        data = self.data
        levels = [column.levels for column in data.columns]
        extractor = self.extractor.identity if self.extractor else None
        sizes = [(len(split.train), len(split.test)) for split in self.splits]
        digest = hashlib.sha256(json.dumps([levels, data.classes, sizes, extractor]).encode())
        digest.update(np.ascontiguousarray(data.X).data)
        for indices in (data.y, *(part for s in self.splits for part in (s.train, s.test))):
            digest.update(indices.astype("<i8").tobytes())
        for part in filter(None, data.grouping.parts if data.grouping else ()):
            digest.update(bytes([part.in_time]) + part.keys.astype("<i8").tobytes())
        if self.conditions:
            digest.update(json.dumps(sorted(self.conditions.items())).encode())
        return digest.hexdigest()
