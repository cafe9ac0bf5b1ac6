"""Writes a bundle: a folder from which someone else gets the same tables, given the data."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from elmbench import atomic
from elmbench.bundle.experiment import Experiment
from elmbench.bundle.layout import Layout
from elmbench.bundle.readme import REQUIREMENTS, SUMMARY, readme
from elmbench.bundle.wheel import own_wheel
from elmbench.errors import InputError
from elmbench.results import shipped
from elmbench.results.folder import results_folder_of
from elmbench.results.results import BY_ROW, Results, summary_text


def write_bundle(folder: Path, results: Results, data_dir: Path) -> list[str]:
    """Write the bundle of these results into a new or empty folder, and give notes on it."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"--bundle {folder} exists and is no empty folder; name a new one")
    if inside := results_folder_of(folder / SUMMARY):
        raise InputError(f"--bundle {folder} lies among the results in {inside}")
    experiments = [Experiment.at(path, data_dir) for path in _computed(results.paths)]
    layout = Layout.of(experiments)
    summary, notes = summary_text(results, without=BY_ROW)
    wheel_name, wheel = own_wheel()
    packages = _packages(experiments)
    pins = [f"{name}=={version}" for name, version in packages.items() if name != "python"]
    written = {
        "README.md": readme(layout, results, packages["python"]).encode(),
        REQUIREMENTS: "\n".join([f"./{wheel_name}", *pins, ""]).encode(),
        SUMMARY: summary.encode(),
        wheel_name: wheel,
    }
    files = [*written.items(), *layout.configs(), *layout.copies()]
    _write_whole(folder, files)
    return [*notes, *layout.notes()]


def _computed(paths: Sequence[Path]) -> list[Path]:
    if found := [path for path in paths if not shipped.meant_by(path)]:
        return found
    raise InputError("--bundle needs a results folder of yours; the shipped results need none")


def _packages(experiments: Sequence[Experiment]) -> dict[str, str]:
    """Give the version of Python and of each package to pin, on which the runs must agree."""
    found: dict[str, str] = {}
    for experiment in experiments:
        for name, version in experiment.packages.items():
            public = version.partition("+")[0]  # a build's own suffix is on no index
            if found.setdefault(name, public) != public and name != "python":
                raise InputError(
                    f"these results were computed with {name} {found[name]} and {public}, so no "
                    "one environment repeats them; give each a bundle of its own"
                )
    del found["elmbench"]  # which comes as a wheel
    return found


def _write_whole(folder: Path, files: Sequence[tuple[str, bytes]]) -> None:
    """Write the files beside the folder, which gets them all at once or none."""
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=folder.parent, prefix=".bundle-"))
    try:
        for name, content in files:
            if (path := scratch / "new" / name).exists():
                raise InputError(f"two files of the bundle would be called {name}; rename yours")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        folder.mkdir(exist_ok=True)
        for path in (scratch / "new").iterdir():
            atomic.move(path, folder / path.name)
    finally:
        shutil.rmtree(scratch)
