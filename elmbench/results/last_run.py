"""Which results folder a bare `report` or `export` means."""

import os
from pathlib import Path

from elmbench import atomic
from elmbench.results.folder import MANIFEST, NEXT
from elmbench.results.opened import relative_path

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
