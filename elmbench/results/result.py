"""Reads and checks one method's stored rows on one benchmark, and chooses their cells."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel

from elmbench import metrics
from elmbench.arrays import Floats, Ints
from elmbench.errors import InputError
from elmbench.migrations.results import (
    FORMAT_VERSION,
    Rows,
    upgraded_block,
    upgraded_rows,
    without_rankings,
)
from elmbench.results.folder import read_opened, run_command, split_file
from elmbench.results.grid import (
    ResultGrid,
    confusion_counts,
    count_of,
    parameters_of,
    parse,
    sequences,
    stacked,
    take,
)
from elmbench.results.manifest import (
    DataRecord,
    Manifest,
    MethodRecord,
    Opened,
    Place,
    ResultRecord,
)
from elmbench.results.measures import MEASURES, Measure
from elmbench.results.names import RULES
from elmbench.results.rows import field
from elmbench.results.selection import best_cells

TOLERANCE = 1e-6  # scores are stored with ten digits, and a spreadsheet may keep fewer

#: From a selection rule and the indices of some cells, to the one chosen for each (seed, fold).
Chooser = Callable[[str, Ints], Ints]

_BYTES_AT_ONCE = 2**22  # small files are parsed together, which is many times faster
_NO_ROWS: Rows = {name: np.empty(0) for name in ("seed", "fold", "block", "format")}


def checked(rows: Rows, data: DataRecord, method: MethodRecord, parts: Iterable[str]) -> Rows:
    """Check stored rows, and give them with typed parameters.

    Columns that only other rows of the same file needed are dropped.
    """
    rows = rows | {name: rows[name].astype(int) for name in ("seed", "fold", "format")}
    for part in parts:
        _check_counts(rows, data, part)
        if not without_rankings(rows).all():
            _check_rankings(rows, data, part)
    typed = {f"param_{n}": _typed(n, rows[f"param_{n}"], axis) for n, axis in method.grid.items()}

    def is_foreign(name: str) -> bool:
        if name.startswith("extra_"):
            return bool(pd.isna(rows[name]).all())
        if name.endswith("_class_roc_auc"):
            return len(data.classes) == 2
        return name.startswith("param_") and name not in typed

    return {name: column for name, column in rows.items() if not is_foreign(name)} | typed


def cause_of(error: ValueError | KeyError) -> str:
    """Describe an error in one line. A KeyError stands for a missing column."""
    return (
        f"it lacks the column {error}" if type(error) is KeyError else " ".join(str(error).split())
    )


def check_equal(rows: Rows, column: str, expected: Any) -> None:
    """Refuse rows whose `column` is not `expected`, which is one value or one for each row."""
    if len(wrong := np.flatnonzero(rows[column] != expected)):
        raise ValueError(f"it has rows of the {column} {str(rows[column][wrong[0]])!r}")


def _check_counts(rows: Rows, data: DataRecord, part: str) -> None:
    """Refuse counts that do not fit the class sizes or the Gmean, and invalid times or fits."""
    seeds = np.unique(rows["seed"])
    draws = map(data.splits_of, seeds.tolist())
    sizes = np.array(
        [[s.test if part == "test" else s.validated or s.train for s in d] for d in draws]
    )
    for batch, counts in confusion_counts(rows, part, len(data.classes)):
        if (
            counts.sum(axis=2) != sizes[seeds.searchsorted(batch["seed"]), batch["fold"] - 1]
        ).any():
            raise ValueError(f"{part}_confusion does not fit the class sizes of {data.name}")
        if _differ(_numbers(batch, f"{part}_gmean"), metrics.gmean(counts)):
            raise ValueError(f"{part}_gmean does not fit {part}_confusion")
    for name in ("fits", "seconds"):
        if not (_numbers(rows, f"{part}_{name}") >= 0).all():
            raise ValueError(f"{part}_{name} is missing or negative")


def _check_rankings(rows: Rows, data: DataRecord, part: str) -> None:
    for name in ("roc_auc", "average_precision"):
        stored = _numbers(rows, f"{part}_{name}")
        if ((stored < 0) | (stored > 1)).any():
            raise ValueError(f"{part}_{name} is not between 0 and 1")
        if name == "roc_auc" and len(data.classes) == 2:
            continue
        by_class = sequences(rows, f"{part}_class_{name}", len(data.classes))
        if _differ(stored, metrics.of_interest(by_class, data.rare_class)):
            raise ValueError(f"{part}_{name} does not fit {part}_class_{name}")


def _differ(stored: Floats, expected: Floats) -> bool:
    apart = np.abs(stored - expected) > TOLERANCE
    return bool((apart | (np.isnan(stored) != np.isnan(expected))).any())


def _numbers(rows: Rows, column: str) -> Floats:
    try:
        return np.asarray(rows[column], dtype=float)
    except ValueError:
        raise ValueError(f"{column} holds something other than numbers") from None


def _typed(name: str, column: NDArray[Any], axis: list[Any]) -> NDArray[Any]:
    """Convert a parameter's column from text to its type, and refuse values outside its grid."""
    cells = [text if isinstance(text, str) else "" for text in column.tolist()]
    texts, kinds = set(cells), set(map(type, axis))
    values: dict[str, Any] = {text: text for text in texts}
    if kinds == {bool}:
        known = {str(value).lower(): value for value in axis}
        values = {text: known.get(text.lower()) for text in texts}
    elif kinds <= {int, float}:
        exact = {repr(value): value for value in axis}
        known = {_digits(text): value for text, value in exact.items()}
        values = {text: exact.get(text, known.get(_digits(text))) for text in texts}
    if strangers := sorted(text for text in texts if values[text] is None):
        raise ValueError(f"it has {name} = {strangers[0]}, which is not in the grid")
    if len(set(values.values())) > len(axis):
        raise ValueError(f"it has other values of {name} than the grid")
    typed = [values[text] for text in cells]
    return np.array(typed, dtype=object if isinstance(typed[0], str) else None)


@lru_cache(maxsize=4096)
def _digits(number: str) -> str:
    """Round a number's text to the nine digits that survive a spreadsheet; "" if it is none."""
    try:
        return f"{float(number.replace(',', '.')):.9g}"
    except ValueError:
        return ""


@dataclass(frozen=True, eq=False)
class ResultFile:
    """The header and the complete lines of one of a result's CSV files."""

    path: Path
    place: Place
    header: bytes
    body: bytes

    @classmethod
    def read(cls, folder: Path, record: ResultRecord, place: Place) -> "ResultFile | None":
        """Read the file for `place`. Give None if it is absent or a crash left no whole row."""
        path = folder / record.folder / split_file(*place)
        try:
            content = path.read_bytes().partition(b"\0")[0]
        except (FileNotFoundError, NotADirectoryError):
            return None
        header, _, body = content[: content.rfind(b"\n") + 1].partition(b"\n")
        if not body or body.isspace():
            return None
        if block := place[2]:
            header, body = upgraded_block(header, body, record.key or "", block)
        return cls(path, place, header, body)


class Totals(BaseModel):
    """The CPU time and fits of a finished grid on all folds, per seed and without validation."""

    seconds: float
    fits: float
    lacks_rankings: bool


@dataclass(frozen=True)
class Result:
    """One method's stored rows on one benchmark. It caches only those that `goal` chooses."""

    path: Path
    manifest: Manifest
    record: ResultRecord
    goal: Measure = MEASURES["gmean"]
    shipped_config: str = ""  # what made it, if it comes with elmbench

    @cached_property
    def data(self) -> DataRecord:
        """The manifest's record of its data set."""
        return self.manifest.data_of(self.record)

    @cached_property
    def method(self) -> MethodRecord:
        """The manifest's record of its method."""
        return self.manifest.method_of(self.record)

    @property
    def inner_folds(self) -> int:
        """The number of inner folds, or 0 if it has no validation."""
        return self.manifest.inner_folds_of(self.record)

    @property
    def hardware(self) -> tuple[str, ...]:
        """The system, processor and number of cores of the machine that planned it."""
        return tuple(str(self.manifest.machine.get(k)) for k in ("system", "processor", "cores"))

    @property
    def splits(self) -> list[tuple[int, int]]:
        """Every (seed, fold) that it covers. Folds count from 1."""
        folds = range(1, len(self.data.splits) + 1)
        return [(seed, fold) for seed in self.manifest.seeds for fold in folds]

    @property
    def draws(self) -> set[int]:
        """The seeds whose splits it ran on. Unless each has its own, all have those of seed 0."""
        return {0} if self.data.redrawn is None else set(self.manifest.seeds)

    def with_seeds(self, seeds: set[int]) -> "Result":
        """Narrow it to some of its seeds."""
        kept = [seed for seed in self.manifest.seeds if seed in seeds]
        return replace(self, manifest=self.manifest.model_copy(update={"seeds": kept}))

    @property
    def supports_validated(self) -> bool:
        """Whether its cell can be chosen without test data."""
        return self.record.n_cells == 1 or self.inner_folds > 0

    @property
    def opened(self) -> Opened:
        """The files that a user's method opened."""
        return {} if self.method.built_in else read_opened(self.path / self.record.folder).files

    def inputs(self) -> list[Path]:
        """List the files of config, data and code that its experiment read."""
        return [self.path.resolve() / name for name in self.manifest.inputs]

    def opened_files(self) -> list[Path]:
        """List the paths of the files that a user's method opened."""
        folder = self.path / self.record.folder
        opened = read_opened(folder)
        return [folder / opened.home / name for name in opened.files]

    def exhibit_file(self) -> Path | None:
        """Give the file of sample rows that figures show, if the data set has one."""
        return self.path / self.data.exhibit if self.data.exhibit else None

    @property
    def chosen(self) -> dict[str, ResultGrid]:
        """The cells that each rule chooses; `validated` only if the result supports it.

        It is empty if the result is unfinished, or if no cell has a value for the goal.
        """
        return self._kept[0]

    @property
    def totals(self) -> Totals | None:
        """The time and fits of the whole grid, or None unless every task is finished."""
        return self._kept[1]

    @cached_property
    def _kept(self) -> tuple[dict[str, ResultGrid], Totals | None]:
        if (grid := self.grid()) is None:
            return {}, None
        sums = {n: grid.values(f"test_{n}").sum() / grid.shape[0] for n in ("seconds", "fits")}
        totals = Totals(**sums, lacks_rankings=grid.lacks_rankings)
        return _chosen(grid, self.goal, validated=self.inner_folds > 0), totals

    def grid(self) -> ResultGrid | None:
        """Read every cell, or give None if a task is unfinished. A damaged file is an error."""
        rows, damaged = self.read()
        for path, cause in damaged.items():
            raise InputError(
                f"{path}: damaged, or not this run's file ({cause}); to compute it again, run: "
                f"{run_command(self.path, self.manifest)}"
            )
        if not self.is_whole(rows):
            return None
        return ResultGrid.of(
            self.data, upgraded_rows(rows, self.record.n_cells), self.manifest.seeds
        )

    def is_whole(self, rows: Rows) -> bool:
        """Tell whether the rows that were read are those of every task."""
        return count_of(rows) == len(self.splits) * self.record.n_cells

    def unmerged(self) -> list[Place]:
        """List the tasks whose file is not yet merged into that of their seed and fold."""
        folder = self.path / self.record.folder
        present = {path.name for path in folder.iterdir()} if folder.is_dir() else ()
        places = ((*split, block) for split in self.splits for block in self.record.blocks)
        return [place for place in places if split_file(*place) in present]

    def read(self) -> tuple[Rows, dict[Path, str]]:
        """Read the rows of the complete blocks, and name each damaged file with the cause."""
        # Single blocks come first: a run deletes them only after it has written the merged file.
        places = [*self.unmerged(), *((*split, "") for split in self.splits)]
        damaged: dict[Path, str] = {}
        # Only a fault makes it worth asking whose it is: a file's, a seed and fold's, or all's.
        for shared in (3, 2, 0):
            try:
                return self._checked_rows(places), damaged
            except (ValueError, KeyError):
                suspects = defaultdict(list)
                for place in places:
                    suspects[place[:shared]].append(place)
            places = []
            for group in suspects.values():
                try:
                    self._checked_rows(group)
                    places += group
                except (ValueError, KeyError) as error:
                    damaged |= {file.path: cause_of(error) for file in self._files(group)}
        return self._checked_rows(places), damaged

    def _files(self, places: list[Place]) -> Iterator[ResultFile]:
        return filter(None, (ResultFile.read(self.path, self.record, place) for place in places))

    def _checked_rows(self, places: list[Place]) -> Rows:
        parts, waiting = [], defaultdict(list)
        for file in self._files(places):
            waiting[file.header].append(file)
            if sum(len(queued.body) for queued in waiting[file.header]) > _BYTES_AT_ONCE:
                parts.append(_own_rows(waiting.pop(file.header), self.record))
        parts += [_own_rows(files, self.record) for files in waiting.values()]
        if not parts or not count_of(rows := _whole_blocks(stacked(parts), self.record)):
            return _NO_ROWS
        scored = ["test", "validation"] if self.inner_folds else ["test"]
        rows = checked(rows, self.data, self.method, scored)
        columns = (rows["seed"], rows["fold"], *parameters_of(rows).values())
        cells = set(zip(*(column.tolist() for column in columns), strict=True))
        if self.record.n_cells == self.method.n_combinations and len(cells) < count_of(rows):
            raise ValueError("it has a cell twice")
        return rows


def places_of(rows: Rows) -> list[Place]:
    """Give the seed, fold and block of each row, which name its task."""
    return list(zip(*(rows[name].tolist() for name in ("seed", "fold", "block")), strict=True))


def _own_rows(files: list[ResultFile], record: ResultRecord) -> Rows:
    """Parse files that share a header, and refuse rows that belong in another file."""
    rows = parse(b"".join([files[0].header, b"\n", *(file.body for file in files)]))
    lengths = [file.body.count(b"\n") for file in files] if len(files) > 1 else [count_of(rows)]
    if sum(lengths) != count_of(rows):  # blank lines, which the parser skips
        return stacked([_own_rows([file], record) for file in files])
    seeds, folds, blocks = np.array([file.place for file in files], object).repeat(lengths, 0).T
    check_equal(rows, "dataset", field(record.dataset))
    check_equal(rows, "method", field(record.method))
    check_equal(rows, "seed", seeds)
    check_equal(rows, "fold", folds)
    if record.key:
        check_equal(rows, "key", record.key)
    if not set(rows["format"].tolist()) <= set(range(1, FORMAT_VERSION + 1)):
        raise ValueError("it has rows of an unknown format")
    check_equal(rows, "block", np.where(blocks == "", rows["block"], blocks))
    return rows | {"merged": blocks == ""}


def _whole_blocks(rows: Rows, record: ResultRecord) -> Rows:
    """Keep the result's blocks that have all their rows.

    A block that is there twice is taken from its unmerged file, which is the newer.
    """
    copies = list(zip(places_of(rows), rows.pop("merged").tolist(), strict=True))
    whole = set()
    for (place, merged), size in Counter(copies).items():
        if size > record.blocks.get(place[2], size):
            raise ValueError("it has more rows than the grid has cells")
        if size == record.blocks.get(place[2]):
            whole.add((place, merged))
    whole -= {(place, True) for place, merged in whole if not merged}
    return take(rows, np.array([copy in whole for copy in copies], dtype=bool))


def cell_chooser(grid: ResultGrid, goal: Measure, part: str) -> Chooser | None:
    """Give a function that chooses cells by their scores on `part`, or None if they have none."""
    if np.isnan(merits := goal.sign * goal.of(grid, part)).all():
        return None
    # Tables from before rankings were stored took the first cell where every Gmean is 0.
    if goal is MEASURES["gmean"] and len(grid.data.classes) > 2 and not grid.lacks_rankings:
        balanced = grid.scored(metrics.balanced_accuracy, part)
        return lambda rule, among: among[best_cells(rule, merits[..., among], balanced[..., among])]
    return lambda rule, among: among[best_cells(rule, merits[..., among])]


def _chosen(grid: ResultGrid, goal: Measure, validated: bool) -> dict[str, ResultGrid]:
    if grid.shape[-1] == 1:  # nothing to choose, so every rule holds without validation
        return dict.fromkeys(RULES, grid)
    parts = {"test": ["test-mean", "test-fold"]}
    if validated:
        parts["validation"] = ["validated"]
    chosen: dict[str, ResultGrid] = {}
    for part, rules in parts.items():
        if choose := cell_chooser(grid, goal, part):
            chosen |= {rule: grid.chosen(choose(rule, np.arange(grid.shape[-1]))) for rule in rules}
    return chosen
