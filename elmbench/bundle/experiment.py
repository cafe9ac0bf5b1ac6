"""Finds the config, code and data behind a results folder, and checks that they still give it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from elmbench import shell
from elmbench.errors import InputError
from elmbench.plugins.opened_files import ABSENT
from elmbench.results.folder import MANIFEST, read_manifest, read_opened, run_command
from elmbench.results.manifest import Manifest
from elmbench.run.config import ConfigFile, find_config, read_config
from elmbench.run.plan import Plan, make_plan
from elmbench.run.resume import Resumption


@dataclass(frozen=True)
class Experiment:
    """A finished results folder, and the config and plan that would fill it again."""

    folder: Path
    manifest: Manifest
    file: ConfigFile
    plan: Plan
    packages: dict[str, str]  # that its results depend on, as they were when it last ran

    @classmethod
    def at(cls, folder: Path, data_dir: Path) -> "Experiment":
        """Plan a folder's config anew, and refuse it unless that would compute the same."""
        if not (folder / MANIFEST).is_file():
            raise InputError(f"--bundle needs a results folder, and {folder} is none")
        manifest = read_manifest(folder)
        file = read_config(_config_of(folder, manifest))
        found = Resumption(make_plan(file, data_dir), folder, fresh=False)
        if found.pending or _outline(found.manifest) != _outline(manifest):
            cause = found.explanation().removeprefix("Computing again: ")
            raise InputError(
                f"{folder} does not hold what {file.document.file.name} gives today"
                f"{f' ({cause})' if cause else ''}, so a bundle would give other tables; check "
                f"--data-dir, or first run: {run_command(folder, manifest)}"
            )
        now = found.manifest.packages
        packages = {name: manifest.packages.get(name, version) for name, version in now.items()}
        return cls(folder, manifest, file, found.plan, packages)

    @cached_property
    def code(self) -> list[Path]:
        """The user's source files behind the methods."""
        return sorted({file.resolve() for g in self.plan.grids for file in g.source.own_files()})

    @cached_property
    def data(self) -> list[Path]:
        """The files that the data sets were read from."""
        return sorted({file.resolve() for each in self.plan.benchmarks for file in each.files})

    @cached_property
    def opened(self) -> list[Path]:
        """The other files that the methods read."""
        found = set()
        for record in self.manifest.runs:
            opened = read_opened(home := self.folder / record.folder)
            read = (name for name, content in opened.files.items() if content not in (None, ABSENT))
            found |= {(home / opened.home / name).resolve() for name in read}
        return sorted(found - {*self.code})


def _config_of(folder: Path, manifest: Manifest) -> Path:
    named = manifest.config_file or ""
    if named and not (named.startswith(".") or Path(named).is_absolute()):
        return find_config(named)
    if not named or not (path := (folder / named).resolve()).is_file():
        raise InputError(
            f"the config of {folder} is no longer where it was; to tell it the new place, run: "
            f"elmbench run CONFIG --out {shell.quoted(folder)}"
        )
    return path


def _outline(manifest: Manifest) -> object:
    """Give what decides a table: its seeds, its goal, and each result's files and cells."""
    results = {(r.dataset, r.method): (r.folder, r.blocks) for r in manifest.runs}
    return manifest.seeds, manifest.select_by, results
