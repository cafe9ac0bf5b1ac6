"""Names and reads the files of a results folder, other than its rows, and finds the last run's."""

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

FILE = "opened.json"

MANIFEST = "manifest.json"  # the table that `report` shows
NEXT = "next.json"  # the table of an unfinished run, while it would hide finished results
EARLIER = "earlier"  # the manifests of finished tables that were replaced
PROGRESS = "progress.json"
FAILURES = "failures.csv"
LOCK = ".lock"
OWN_NAMES = (MANIFEST, NEXT, PROGRESS, FAILURES, LOCK, EARLIER, "runs", "exhibits")


class OpenedRecord(BaseModel):
    """Empty for a method that opened nothing."""

    home: str = "."  # the method's folder, from the run's
    files: Opened = {}


def read_opened(run_folder: Path) -> OpenedRecord:
    """What the method had opened when the folder's results were computed."""
    try:
        return OpenedRecord.model_validate_json((run_folder / FILE).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return OpenedRecord()
    except ValidationError:
        raise InputError(f"{run_folder / FILE}: damaged; run the config with --fresh") from None


def add_opened(run_folder: Path, home: Path, opened: Opened) -> None:
    """Extend the record."""
    known = read_opened(run_folder).files
    if (files := merged(known, opened)) != known:
        record = {"home": relative_path(home, run_folder), "files": files}
        atomic.write_text(run_folder / FILE, json.dumps(record, indent=1) + "\n")


def merged(known: Opened, new: Opened) -> Opened:
    """A file that was once seen written stays the method's own output."""
    return known | {name: own for name, own in new.items() if known.get(name, "") is not None}


def conflicts(one: Opened, other: Opened) -> list[str]:
    """The files that both read, and found different."""
    return [name for name, own in one.items() if own and other.get(name) not in (None, own)]


def relative_path(path: Path, start: Path) -> str:
    """So that it holds when both are moved together."""
    return path_from(start.resolve(), path.resolve())


@dataclass(frozen=True)
class Progress:
    """Of a run that has not finished."""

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
    """The CSV of a seed and fold, or of one of its blocks that has not been merged into that."""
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
    """The results folder that a manifest's paths start from."""
    parent = manifest_file.parent
    archived = manifest_file.stem.isdecimal() and parent.resolve().name == EARLIER
    return Path(os.path.normpath(parent / os.pardir)) if archived else parent


def side_manifests(folder: Path) -> dict[Path, Manifest]:
    """Those of an unfinished run and of earlier tables, newest first. Damaged ones are skipped."""
    found = {}
    for path in [folder / NEXT, *earlier_files(folder)[::-1]]:
        with suppress(InputError, OSError):
            found[path] = read_manifest(path)
    return found


def earlier_files(folder: Path) -> list[Path]:
    """Oldest first."""
    numbered = (path for path in (folder / EARLIER).glob("*.json") if path.stem.isdecimal())
    return sorted(numbered, key=lambda path: int(path.stem))


def progress_of(folder: Path) -> Progress | None:
    """None if the last run finished."""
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
    """The results folder that has, or may come to have, this as a file of its own."""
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
    """Whether a run has stored any there. The lock cannot tell: on Windows it leaves no file."""
    return any(folder.glob("runs/*/*/seed*-fold*.csv"))


def report_command(path: Path) -> str:
    """What shows a folder's table, or one manifest's."""
    return f"elmbench report --results {shell.quoted(path)}"


def run_command(folder: Path, manifest: Manifest) -> str:
    """What resumes the manifest's run. Where the config cannot be found it is called CONFIG."""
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
    """For reports from here, and from where the folder is results/NAME."""
    parent = folder.resolve().parent
    for results in {RESULTS.resolve(), *([parent] if parent.name == RESULTS.name else [])}:
        with atomic.replacing(results / POINTER, durable=False) as file:
            file.write(os.fsencode(relative_path(folder, results)))


def last_run() -> Path | None:
    """The folder of the latest `elmbench run`. Without a record of it, the newest in results/."""
    if not (RESULTS / POINTER).is_file():
        files = [file for name in (MANIFEST, NEXT) for file in RESULTS.glob(f"*/{name}")]
        files = [file for file in files if not file.parent.name.startswith(CHECKS)]
        return max(files, key=lambda file: file.stat().st_mtime_ns).parent if files else None
    name = Path(os.fsdecode((RESULTS / POINTER).read_bytes()))
    if len(name.parts) == 1 and name.name != os.pardir:
        return RESULTS / name
    return Path(relative_path(RESULTS.resolve() / name, Path()))
