"""Writes to a results folder during a run: the rows, and the manifest once it hides nothing."""

import csv
import errno
import io
import json
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import BaseFileLock, FileLock, Timeout

from elmbench import atomic
from elmbench.errors import InputError
from elmbench.results.folder import (
    EARLIER,
    FAILURES,
    LOCK,
    MANIFEST,
    NEXT,
    PROGRESS,
    add_opened,
    earlier_files,
    has_rows,
    progress_of,
    read_manifest,
    report_command,
    results_folder_of,
    side_manifests,
    split_file,
)
from elmbench.results.manifest import Manifest, Opened, Pair, Place, ResultRecord, sealed
from elmbench.results.result import Result, ResultFile
from elmbench.results.rows import field

LOCK_PATIENCE = 0.2  # seconds; `report` takes the lock for an instant to see if it is free
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)


class Store:
    """The writer of a results folder.

    Results are only ever added: those of an earlier config stay, for its table or its return.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._failures: list[list[object]] = []  # those that are not yet in the file

    def check_room(self, inputs: Iterable[Path]) -> None:
        """Refuse a folder in which a run would replace somebody's file, or another run's."""
        if outer := results_folder_of(self.folder):
            raise InputError(f"{self.folder} is a part of the results in {outer}")
        replaced = [self.folder / name for name in (FAILURES, PROGRESS, NEXT)]
        marks = (self.folder / MANIFEST, self.folder / LOCK)
        ours = any(map(Path.exists, marks)) or has_rows(self.folder)
        read = {path.resolve() for path in inputs}
        for path in replaced:
            if path.exists() and (not ours or path.resolve() in read):
                raise InputError(f"a run would overwrite {path}; choose another folder with --out")

    @contextmanager
    def locked(self, say: Callable[[str], None]) -> Iterator[None]:
        """Hold the folder's lock, first waiting for any other run on it to end."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError, PermissionError) as error:
            raise InputError(f"{self.folder}: cannot hold results: {error.strerror}") from None
        lock = FileLock(self.folder / LOCK)
        if not self._acquire(lock, say):
            say(f"Waiting for another run to finish with {self.folder}")
            with warnings.catch_warnings(action="ignore"):
                lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def _acquire(self, lock: BaseFileLock, say: Callable[[str], None]) -> bool:
        """Try briefly to take the lock, and tell whether that worked.

        On a file system without locks, filelock fails, or warns and goes by whether the lock's file
        exists.
        """
        with warnings.catch_warnings(record=True, action="always") as warned:
            try:
                with suppress(Timeout):
                    lock.acquire(timeout=LOCK_PATIENCE)
            except (OSError, NotImplementedError) as error:
                if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
                    raise
                raise InputError(
                    f"{self.folder}: its file system has no locks, so two runs could spoil each "
                    "other's results; choose a folder on another one with --out, or have it "
                    "mounted with locks"
                ) from None
        if any("flock" in str(warning.message) for warning in warned):
            say(
                f"Note: the file system of {self.folder} has no locks, so the file "
                f"{self.folder / LOCK} keeps other runs out; delete it if none is going"
            )
        return lock.is_locked

    def clear_leftovers(self) -> None:
        """Remove what a killed run left half written, and the last run's failures."""
        for pattern in ("", f"{EARLIER}/", "exhibits/", "runs/*/*/"):
            for partial in self.folder.glob(f"{pattern}.*{atomic.PARTIAL_SUFFIX}"):
                with suppress(PermissionError):
                    partial.unlink()
        atomic.remove(self.folder / FAILURES)

    def set_aside(self, damaged: Path) -> None:
        """Rename a damaged file, and so keep it: it may be somebody's only copy of something."""
        spare = damaged
        while spare.exists():
            spare = spare.with_name(f"{spare.name}.damaged")
        atomic.move(damaged, spare)

    def save_exhibit(self, name: str, arrays: Mapping[str, Any]) -> None:
        """Save a data set's sample rows for figures."""
        with atomic.replacing(self.folder / name) as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)

    def save(self, run: ResultRecord, place: Place, text: str) -> None:
        """Save one task's rows in a separate file."""
        atomic.write_text(self.folder / run.folder / split_file(*place), text)

    def note_opened(self, run: ResultRecord, home: Path, opened: Opened) -> None:
        """Record the files that a method opened. Call it before saving rows that need them."""
        if opened:
            add_opened(self.folder / run.folder, home, opened)

    def merge(self, run: ResultRecord, seed: int, fold: int) -> None:
        """Merge the files of a seed and fold into one. A kill midway leaves some rows twice."""
        target = self.folder / run.folder / split_file(seed, fold)
        single = self._files(run, seed, fold, run.blocks)
        with suppress(PermissionError):  # one is open elsewhere, so the next run merges them
            if len(single) == 1 and not target.exists():
                atomic.move(single[0].path, target)
                return
            self._write_merged(run, seed, fold, _whole_blocks(single, run.blocks))
            for file in single:
                atomic.remove(file.path)

    def copy(
        self, donor: ResultRecord, run: ResultRecord, seed: int, fold: int, blocks: Collection[str]
    ) -> None:
        """Copy whole blocks from `donor`, the same result under another label or generation."""
        files = self._files(donor, seed, fold, [*blocks, ""])
        found = _whole_blocks(files, {block: run.blocks[block] for block in blocks})
        renamed = {block: rows.assign(method=field(run.method)) for block, rows in found.items()}
        self._write_merged(run, seed, fold, renamed)

    def record_failure(self, run: ResultRecord, place: Place, cause: str, details: str) -> None:
        """Add a row to the list of this run's failures."""
        self._failures.append([field(run.dataset), field(run.method), *place, cause, details])
        self.write_failures()

    def write_failures(self) -> None:
        """Append the new failures to their file, or keep them while a spreadsheet has it open."""
        if not self._failures:
            return
        path = self.folder / FAILURES
        with (
            suppress(PermissionError),
            path.open("a", encoding="utf-8", errors="replace", newline="") as file,
        ):
            writer = csv.writer(file, lineterminator="\n")
            if not file.tell():
                writer.writerow(["dataset", "method", "seed", "fold", "block", "cause", "details"])
            writer.writerows(self._failures)
            self._failures.clear()

    def record_progress(self, done: int, total: int) -> None:
        """Save the count of finished tasks for `report`, or remove it once all are done."""
        with suppress(PermissionError):  # it is open elsewhere, and no count is worth the run
            if done == total:
                atomic.remove(self.folder / PROGRESS)
                return
            with atomic.replacing(self.folder / PROGRESS, durable=False, patient=False) as file:
                file.write(json.dumps({"done": done, "total": total}).encode())

    def _files(
        self, run: ResultRecord, seed: int, fold: int, blocks: Iterable[str]
    ) -> list[ResultFile]:
        files = (ResultFile.read(self.folder, run, (seed, fold, block)) for block in blocks)
        return [file for file in files if file]

    def _write_merged(
        self, run: ResultRecord, seed: int, fold: int, blocks: Mapping[str, pd.DataFrame]
    ) -> None:
        old = map(_text_rows, self._files(run, seed, fold, [""]))
        if frames := [*(rows[~rows["block"].isin(list(blocks))] for rows in old), *blocks.values()]:
            text = pd.concat(frames).to_csv(index=False, lineterminator="\n")
            atomic.write_text(self.folder / run.folder / split_file(seed, fold), text)


def _whole_blocks(files: list[ResultFile], sizes: Mapping[str, int]) -> dict[str, pd.DataFrame]:
    """Take each block from the first file that has all its rows."""
    found: dict[str, pd.DataFrame] = {}
    for file in files:
        for block, rows in _text_rows(file).groupby("block"):
            if len(rows) == sizes.get(block):
                found.setdefault(block, rows)
    return found


def _text_rows(file: ResultFile) -> pd.DataFrame:
    """Read a file's rows as text, so that no number is changed by parsing."""
    return pd.read_csv(io.BytesIO(file.header + b"\n" + file.body), dtype=object, na_filter=False)


class Succession:
    """The change from the manifest that a folder shows to that of a new run.

    The run must hold the folder's lock.
    """

    def __init__(self, folder: Path, new: Manifest, say: Callable[[str], None]) -> None:
        self._folder, self._new, self._say = folder, new, say
        self._old = read_manifest(folder) if (folder / MANIFEST).exists() else None
        self._settled = False
        self._complete: Collection[Pair] = ()

    def begin(self, complete: Collection[Pair], busy: bool) -> None:
        """Install the new manifest at once, unless that would hide finished results.

        `complete` are the new run's pairs that lack nothing, and `busy` says if it will compute.
        """
        self._complete = complete
        if self._old and _is_narrowed_copy(self._new, self._old):
            self._settled = True
            (self._folder / MANIFEST).touch()
            self._say(
                f"Note: this config is a part of the table in {self._folder}, which stays whole; "
                "narrow a report with --dataset and --method, or run it with --out"
            )
        elif not self._at_stake:
            self._take_over()
        elif busy:
            _write(self._folder / NEXT, self._new)

    def end(self, failed: Collection[Pair]) -> None:
        """Install the new manifest once every task was tried, unless a failure would hide results.

        `failed` are the pairs that still lack results.
        """
        if self._settled:
            return
        if any(_pair(record) in failed for record in self._at_stake):
            self._say(
                f"Note: {self._folder} shows its finished table until this run is finished too; "
                f"for this one: {report_command(self._folder / NEXT)}"
            )
        else:
            self._take_over()

    @cached_property
    def _at_stake(self) -> list[ResultRecord]:
        """The old table's finished results that the new one would not yet show finished."""
        if (old := self._old) is None:
            return []
        shown = {(p, r.folder) for r in self._new.runs if (p := _pair(r)) in self._complete}
        return [
            record
            for record in old.runs
            if not ((_pair(record), record.folder) in shown and _holds(self._new, old, record))
            and _is_finished(self._folder, old, record)
        ]

    def _take_over(self) -> None:
        old = self._old
        if old and not all(_holds(self._new, old, record) for record in self._at_stake):
            kept = self._archive(old)
            self._say(f"Note: the folder's earlier table is kept: {report_command(kept)}")
        _write(self._folder / MANIFEST, self._new)
        atomic.remove(self._folder / NEXT)
        self._settled = True

    def _archive(self, old: Manifest) -> Path:
        same = [path for path, known in side_manifests(self._folder).items() if known == old]
        number = max((int(path.stem) for path in earlier_files(self._folder)), default=0) + 1
        path = self._folder / EARLIER / f"{number}.json"
        path = next((known for known in same if known.name != NEXT), path)
        with atomic.replacing(path) as file:
            file.write((self._folder / MANIFEST).read_bytes())
        return path


def remarks(folder: Path) -> Iterator[str]:
    """Yield notes for the reader of a folder's table, on an unfinished run or a larger table."""
    progress, others = progress_of(folder), side_manifests(folder)
    if progress:
        yield f"{folder}: {progress}"
    if others.pop(folder / NEXT, None):
        yield (
            f"{folder}: this is the table from before that run; "
            f"for the unfinished one: {report_command(folder / NEXT)}"
        )
    current = _size(read_manifest(folder)) if others else 0
    for path, earlier in others.items():
        if _size(earlier) > current:
            yield f"{folder} also holds a larger, earlier table: {report_command(path)}"
            break


def _pair(run: ResultRecord) -> Pair:
    return run.dataset, run.method


def _size(manifest: Manifest) -> int:
    return len(manifest.seeds) * sum(record.n_cells for record in manifest.runs)


def _is_finished(folder: Path, manifest: Manifest, run: ResultRecord) -> bool:
    stored = Result(folder, manifest, run)
    return stored.is_whole(stored.read()[0])


def _holds(whole: Manifest, part: Manifest, run: ResultRecord) -> bool:
    """Tell whether `whole` has all the rows of one of `part`'s results, under whatever label."""
    return set(part.seeds) <= set(whole.seeds) and any(
        run.blocks.keys() <= other.blocks.keys()
        and run.generation == other.generation
        and (run.folder == other.folder or (run.key and run.key == other.key))
        for other in whole.runs
        if other.dataset == run.dataset
    )


def _is_narrowed_copy(new: Manifest, old: Manifest) -> bool:
    """Tell whether `new` comes from another config file, and lists only a part of `old`.

    An edit to the folder's own config changes the table; a copy that adds nothing does not.
    """
    listed = {(record.folder, *record.blocks) for record in old.runs}
    return (
        old.config_file not in (None, new.config_file)
        and new.select_by == old.select_by
        and set(new.seeds) <= set(old.seeds)
        and all((record.folder, *record.blocks) in listed for record in new.runs)
        and _size(new) < _size(old)
    )


def _write(path: Path, manifest: Manifest) -> None:
    atomic.write_text(path, json.dumps(sealed(manifest), indent=1, ensure_ascii=False) + "\n")
