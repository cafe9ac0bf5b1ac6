"""Reading the CSVs of one method on one data set, each checked against its own rows."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from elmbench.results import checks
from elmbench.results.folder import split_file
from elmbench.results.manifest import Manifest, RunRecord
from elmbench.results.rows import FORMAT_VERSION, field

#: A seed, a fold and a block: one task's rows.
Place = tuple[int, int, str]

_WORDS = ("dataset", "method", "key", "block", "machine")
_LISTS = (
    *("_confusion", "_rejected", "_predictions", "_labels", "_scores"),
    *("_history", "_evaluations"),
)


@dataclass(frozen=True, eq=False)
class RunFile:
    """The whole lines of one CSV. `block` is None for a merged one."""

    path: Path
    seed: int
    fold: int
    block: str | None
    header: bytes
    body: bytes

    @classmethod
    def read(cls, folder: Path, seed: int, fold: int, block: str | None) -> "RunFile | None":
        """None if it is absent, or has no row that a crash left whole."""
        path = folder / split_file(seed, fold, block)
        try:
            content = path.read_bytes().partition(b"\0")[0]
        except (FileNotFoundError, NotADirectoryError):
            return None
        header, _, body = content[: content.rfind(b"\n") + 1].partition(b"\n")
        return cls(path, seed, fold, block, header, body) if body.strip() else None


@dataclass(frozen=True)
class StoredRun:
    """The rows of the blocks that are whole, and the files that cannot be trusted, with why."""

    rows: pd.DataFrame
    formats: dict[Place, int]  # the format that each whole block was computed in
    damaged: dict[Path, str]
    unmerged: set[tuple[int, int]]  # the seeds and folds that have a file for a single block


def read_run(folder: Path, manifest: Manifest, run: RunRecord) -> StoredRun:
    """All that `folder` holds of the run."""
    files = _files(folder / run.folder, manifest, run)
    damaged: dict[Path, str] = {}
    # All at once is many times faster. Only a fault makes it worth asking whose it is.
    suspects: list[Callable[[RunFile], object]] = [id, lambda f: (f.seed, f.fold), lambda f: 0]
    while True:
        try:
            rows = _checked_rows(files, manifest, run)
            break
        except ValueError:
            for group in _grouped(files, suspects.pop(0)):
                try:
                    _checked_rows(group, manifest, run)
                except ValueError as error:
                    damaged |= {file.path: " ".join(str(error).split()) for file in group}
            files = [file for file in files if file.path not in damaged]
    places = rows[["seed", "fold", "block", "format"]].drop_duplicates().itertuples(index=False)
    formats = {(seed, fold, block): version for seed, fold, block, version in places}
    return StoredRun(rows, formats, damaged, {(f.seed, f.fold) for f in files if f.block})


def parse(content: bytes, separator: str = ",", decimal: str = ".") -> pd.DataFrame:
    """Stored rows, with names, parameters and lists of numbers as text."""
    names = pd.read_csv(io.BytesIO(content), sep=separator, nrows=0).columns
    texts = [
        n
        for n in names
        if n in _WORDS or n.startswith("param_") or n.endswith(_LISTS) or "_class_" in n
    ]
    kinds = dict.fromkeys(texts, object)
    return pd.read_csv(
        io.BytesIO(content),
        sep=separator,
        decimal=decimal,
        dtype=kinds,
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )


def _files(folder: Path, manifest: Manifest, run: RunRecord) -> list[RunFile]:
    """Single blocks come first: a run deletes them only after it has written the merged file."""
    if not folder.is_dir():
        return []
    present = {path.name for path in folder.iterdir()}
    files = []
    for seed, fold in manifest.splits_of(run):
        single = [block for block in run.blocks if split_file(seed, fold, block) in present]
        files += [RunFile.read(folder, seed, fold, block) for block in [*single, None]]
    return [file for file in files if file]


def _grouped(files: Iterable[RunFile], key: Callable[[RunFile], object]) -> list[list[RunFile]]:
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return list(groups.values())


def _checked_rows(files: list[RunFile], manifest: Manifest, run: RunRecord) -> pd.DataFrame:
    if not files:
        return pd.DataFrame(columns=["seed", "fold", "block", "format"])
    try:
        frames = [_own_rows(same, run) for same in _grouped(files, lambda file: file.header)]
        rows = _whole_blocks(pd.concat(frames, ignore_index=True), run)
        if rows.empty:
            return rows
        method = manifest.method_of(run)
        parts = ["test", "validation"][: 2 if manifest.inner_folds_of(run) else 1]
        checks.check_scores(rows, manifest.data_of(run), parts)
        rows = checks.with_typed_parameters(rows, method)
    except KeyError as error:
        raise ValueError(f"it lacks the column {error}") from None
    cell = [f"param_{name}" for name in method.grid]
    if run.n_cells == method.n_combinations and rows.duplicated(["seed", "fold", *cell]).any():
        raise ValueError("it has a cell twice")
    # Blocks of other grids in the same file may have brought columns of their own.
    return rows.drop(columns=[n for n in rows if n.startswith("extra_") and rows[n].isna().all()])


def _own_rows(files: list[RunFile], run: RunRecord) -> pd.DataFrame:
    """The rows of files with one header. Each must say that it belongs where it was found."""
    rows = parse(b"".join([files[0].header, b"\n", *(file.body for file in files)]))
    lengths = [file.body.count(b"\n") for file in files]
    if len(files) == 1:
        lengths = [len(rows)]
    elif sum(lengths) != len(rows):  # blank lines, which the parser skips
        return pd.concat([_own_rows([file], run) for file in files], ignore_index=True)
    if not isinstance(rows.index, pd.RangeIndex):
        raise ValueError("its rows are longer than its header")
    owners = np.repeat(np.arange(len(files)), lengths)
    named = np.array([file.block or "" for file in files], dtype=object)[owners]
    checks.check_equal(rows, "dataset", field(run.dataset))
    checks.check_equal(rows, "method", field(run.method))
    for name in ("seed", "fold"):
        checks.check_equal(rows, name, np.array([getattr(file, name) for file in files])[owners])
    if "format" not in rows and all(file.block for file in files):
        rows = rows.assign(format=1, block=named)
    elif run.key:
        checks.check_equal(rows, "key", run.key)
    if not rows["format"].isin(range(1, FORMAT_VERSION + 1)).all():
        raise ValueError("it has rows of an unknown format")
    blocks = rows["block"].to_numpy(dtype=object)
    checks.check_equal(rows, "block", np.where(named == "", blocks, named))
    whole_numbers = {name: rows[name].astype(int) for name in ("seed", "fold", "format")}
    return rows.assign(block=blocks, merged=named == "", **whole_numbers)


def _whole_blocks(rows: pd.DataFrame, run: RunRecord) -> pd.DataFrame:
    """The run's blocks that have all their rows. One in a file of its own is the newer."""
    rows = rows[rows["block"].isin(list(run.blocks))]
    place = ["seed", "fold", "block"]
    found = rows.groupby([*place, "merged"])["format"].transform("size")
    expected = rows["block"].map(run.blocks).astype(int)
    if (found > expected).any():
        raise ValueError("it has more rows than the grid has cells")
    rows = rows[found == expected]
    if rows["merged"].nunique() > 1:
        rows = rows[rows["merged"] == rows.groupby(place)["merged"].transform("min")]
    return rows.drop(columns="merged").reset_index(drop=True)
