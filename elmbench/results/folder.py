"""Names and reads a results folder's files other than its rows, and finds the last run's folder."""

import json
import os
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from elmbench import atomic, shell
from elmbench.errors import InputError
from elmbench.migrations.results import upgraded_manifest
from elmbench.results.manifest import Manifest, Opened, path_from

OPENED = "opened.json"

MANIFEST = "manifest.json"  # the table that `report` shows
NEXT = "next.json"  # the table of an unfinished run, while it would hide finished results
EARLIER = "earlier"  # the manifests of finished tables that were replaced
PROGRESS = "progress.json"
FAILURES = "failures.csv"
LOCK = ".lock"
OWN_NAMES = (MANIFEST, NEXT, PROGRESS, FAILURES, LOCK, EARLIER, "runs", "exhibits")


class OpenedRecord(BaseModel):
    """The files that a user's method opened while computing a result. There may be none."""

    home: str = "."  # the method's folder, from the result's
    files: Opened = {}


def read_opened(run_folder: Path) -> OpenedRecord:
    """Read which files the method had opened when the result in this folder was computed."""
    try:
        return OpenedRecord.model_validate_json((run_folder / OPENED).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return OpenedRecord()
    except ValidationError:
        raise InputError(f"{run_folder / OPENED}: damaged; run the config with --fresh") from None


def add_opened(run_folder: Path, home: Path, opened: Opened) -> None:
    """Add files to a result's record of those that its method opened."""
    known = read_opened(run_folder).files
    if (files := merged(known, opened)) != known:
        record = {"home": relative_path(home, run_folder), "files": files}
        atomic.write_text(run_folder / OPENED, json.dumps(record, indent=1) + "\n")


def merged(known: Opened, new: Opened) -> Opened:
    """Combine two records of opened files. One that was ever seen written stays an output."""
    return known | {name: hashed for name, hashed in new.items() if known.get(name, "") is not None}


def conflicts(one: Opened, other: Opened) -> list[str]:
    """List the files that both records have as read, but with different hashes."""
    return [name for name, sha in one.items() if sha and other.get(name) not in (None, sha)]


def relative_path(path: Path, start: Path) -> str:
    """Give `path` relative to `start`, so that it holds when both are moved together."""
    return path_from(start.resolve(), path.resolve())


@dataclass(frozen=True)
class Progress:
    """How many tasks an unfinished run has done, and whether it is still going."""

    done: int
    total: int
    running: bool

    def __str__(self) -> str:
        count = f"{self.done:,} of {self.total:,} tasks done ({self.done * 100 // self.total}%)"
        return (
            f"the run is still going, with {count}"
            if self.running
            else f"the last run ended with {count}"
        )


def split_file(seed: int, fold: int, block: str = "") -> str:
    """Name the CSV of a seed and fold, or of one of its blocks that is not yet merged into that."""
    return f"seed{seed}-fold{fold}{f'-{block}' if block else ''}.csv"


def read_manifest(path: Path) -> Manifest:
    """Read and check a manifest, or that of a folder, in any released format."""
    path = path / MANIFEST if path.is_dir() else path
    try:
        content = upgraded_manifest(json.loads(path.read_bytes()), path, folder_of(path))
        return Manifest.model_validate(content)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f" ({error})" if type(error) is ValueError else ""
        raise InputError(
            f"{path}: damaged, or not elmbench's{cause}; delete it and run the config again, "
            "which keeps the finished work"
        ) from None


def folder_of(manifest_file: Path) -> Path:
    """Give the results folder that a manifest's paths start from."""
    parent = manifest_file.parent
    archived = manifest_file.stem.isdecimal() and parent.resolve().name == EARLIER
    return Path(os.path.normpath(parent / os.pardir)) if archived else parent


def side_manifests(folder: Path) -> dict[Path, Manifest]:
    """Read the manifests of an unfinished run and of earlier tables, newest first.

    Damaged ones are skipped.
    """
    found = {}
    for path in [folder / NEXT, *earlier_files(folder)[::-1]]:
        with suppress(InputError, OSError):
            found[path] = read_manifest(path)
    return found


def earlier_files(folder: Path) -> list[Path]:
    """List the manifest files of the folder's earlier tables, oldest first."""
    numbered = (path for path in (folder / EARLIER).glob("*.json") if path.stem.isdecimal())
    return sorted(numbered, key=lambda path: int(path.stem))


def progress_of(folder: Path) -> Progress | None:
    """Read how far the folder's last run has come, or give None if it finished."""
    try:
        counts = json.loads((folder / PROGRESS).read_bytes())
        return Progress(int(counts["done"]), max(int(counts["total"]), 1), _is_locked(folder))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _is_locked(folder: Path) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"), FileLock(folder / LOCK, blocking=False):
            return False
    except Timeout:
        return True
    except (OSError, NotImplementedError):  # a folder that cannot be written to, or locked
        return False


def results_folder_of(path: Path) -> Path | None:
    """Find the results folder that uses or reserves `path` for its files, if there is one."""
    path = path.resolve()
    for place in (path, *path.parents):
        # Windows and macOS take Manifest.json for manifest.json.
        if place.name.casefold() in OWN_NAMES and _holds_results(place.parent):
            return place.parent
    return None


def _holds_results(folder: Path) -> bool:
    with suppress(InputError, OSError):
        return bool(read_manifest(folder))
    return has_rows(folder)  # its manifest is lost


def has_rows(folder: Path) -> bool:
    """Tell whether a run has stored rows there. On Windows the lock leaves no file to go by."""
    return any(folder.glob("runs/*/*/seed*-fold*.csv"))


def report_command(path: Path) -> str:
    """Give the command that shows a folder's table, or one manifest's."""
    return f"elmbench report --results {shell.quoted(path)}"


def run_command(folder: Path, manifest: Manifest) -> str:
    """Give the command that resumes the manifest's run, with CONFIG if the config is not found."""
    config = manifest.config_file
    if config is None:
        guesses = [f"{manifest.name}.yaml", f"configs/{manifest.name}.yaml"]
        config = next((guess for guess in guesses if Path(guess).is_file()), "CONFIG")
    elif config.startswith(".") or Path(config).is_absolute():
        config = relative_path(folder / config, Path())
        config = config if Path(config).is_file() else "CONFIG"
    return f"elmbench run {shell.quoted(config)} --out {shell.quoted(folder)}"


RESULTS = Path("results")
POINTER = ".last-run"
#: How the folders of `elmbench reproduce` begin. They are nobody's experiment.
CHECKS = ("reproduce_", "sample_")


def remember(folder: Path) -> None:
    """Record `folder` as the last run's, in ./results and in its parent if that is a results/."""
    parent = folder.resolve().parent
    for results in {RESULTS.resolve(), *([parent] if parent.name == RESULTS.name else [])}:
        with atomic.replacing(results / POINTER, durable=False) as file:
            file.write(os.fsencode(relative_path(folder, results)))


def last_run() -> Path | None:
    """Find the folder of the latest `elmbench run` or, with no record, the newest in results/."""
    if not (RESULTS / POINTER).is_file():
        files = [file for name in (MANIFEST, NEXT) for file in RESULTS.glob(f"*/{name}")]
        files = [file for file in files if not file.parent.name.startswith(CHECKS)]
        return max(files, key=lambda file: file.stat().st_mtime_ns).parent if files else None
    name = Path(os.fsdecode((RESULTS / POINTER).read_bytes()))
    if len(name.parts) == 1 and name.name != os.pardir:
        return RESULTS / name
    return Path(relative_path(RESULTS.resolve() / name, Path()))
