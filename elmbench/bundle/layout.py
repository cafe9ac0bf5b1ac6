"""Decides where a bundle has each file, and rewrites the configs so that they find them there."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from elmbench.bundle.experiment import Experiment
from elmbench.datasets.catalogue import Catalogue
from elmbench.errors import InputError, listing
from elmbench.reading.files import TABLE_KINDS
from elmbench.reading.sources import kind_of
from elmbench.reading.yaml_file import scalar
from elmbench.results.manifest import path_from
from elmbench.run.benchmarks import located
from elmbench.run.config import DataEntry

LARGEST_OPENED = 100_000  # bytes; a larger file that a method reads is taken for data
_DATA_KINDS = (*TABLE_KINDS, ".npz", ".npy", ".xls", ".db", ".sqlite", ".pkl", ".pickle")


@dataclass(frozen=True)
class Layout:
    """The files that a bundle holds, and those that it only names, each with its place in it."""

    experiments: Sequence[Experiment]
    root: Path  # the user's folder that the bundle mirrors
    held: list[Path]
    withheld: list[Path]  # files that the methods read, but that may be data or secrets
    data: dict[Path, str]  # each file or folder that a config names as a data set

    @classmethod
    def of(cls, experiments: Sequence[Experiment]) -> "Layout":
        """Lay out these experiments, keeping their methods' files as they lie to each other."""
        data_files = {file for each in experiments for file in each.data}
        code = sorted({file for each in experiments for file in each.code})
        opened = sorted({file for each in experiments for file in each.opened})
        held = [*code, *(file for file in opened if _is_settings(file, data_files, code))]
        folders = [*map(_import_root, code), *(file.parent for file in held)]
        root = experiments[0].file.folder.resolve()
        if not all(folder.is_relative_to(root) for folder in folders):
            try:
                root = Path(os.path.commonpath(folders))
            except ValueError:
                raise InputError("the methods' files must be on one drive to be bundled") from None
        data: dict[Path, str] = {}
        for path in (path for each in experiments for path in _data_paths(each)):
            taken = sum(known.name == path.name for known in data)
            data.setdefault(path, f"data/{f'{taken + 1}/' * bool(taken)}{path.name}")
        return cls(experiments, root, held, [f for f in opened if f not in held], data)

    def place(self, file: Path) -> str:
        """Give the path in the bundle at which one of a method's files belongs."""
        return path_from(self.root, file)

    @property
    def import_path(self) -> list[str]:
        """The folders that Python must be told of, as no config names a file in them."""
        sources = [grid.source for each in self.experiments for grid in each.plan.grids]
        named = {Path(ref.file).parent for s in sources for ref in s.all_references if ref.file}
        roots = {_import_root(file) for each in self.experiments for file in each.code}
        return sorted(map(self.place, roots - named))

    def copies(self) -> Iterator[tuple[str, bytes]]:
        """Yield the place and the content of each of the methods' files."""
        return ((self.place(file), file.read_bytes()) for file in self.held)

    def configs(self) -> Iterator[tuple[str, bytes]]:
        """Yield the name and the text of each config, as it runs in the bundle."""
        for experiment in self.experiments:
            text = yaml.dump(
                self._config(experiment),
                Dumper=_Dumper,
                sort_keys=False,
                default_flow_style=None,
                allow_unicode=True,
            )
            yield config_name(experiment), text.encode()

    def notes(self) -> list[str]:
        """Tell the user which of her files the bundle holds, and which it lacks."""
        notes = []
        if self.held:
            notes.append(f"it holds your {listing(map(self.place, self.held), 50)}")
        if self.withheld:
            names = listing(map(self.place, self.withheld), 50)
            notes.append(f"it only names {names}, which your method reads, but may be private")
        return notes

    def _config(self, experiment: Experiment) -> dict[str, Any]:
        file = experiment.file
        config: dict[str, Any] = {"name": file.config.name} | file.document.value
        given = config["datasets"] if isinstance(config["datasets"], list) else [config["datasets"]]
        entries = zip(given, file.config.datasets, strict=True)
        config["datasets"] = [self._entry(raw, entry, experiment) for raw, entry in entries]
        config["methods"] = self._with_code_moved(config["methods"], file.folder)
        # `auto` would take other folds on a machine with another data folder.
        if file.config.keel_source == "auto":
            official = any(data.keel_files == "official" for data in experiment.manifest.datasets)
            config["keel_source"] = "official" if official else "packaged"
        return config

    def _entry(self, raw: Any, entry: DataEntry, experiment: Experiment) -> Any:
        places = {key: self.data[path] for key, path in _paths_in(entry, experiment).items()}
        if not places:
            return raw
        kept = raw if isinstance(raw, dict) else {}
        return places | {
            k: v for k, v in kept.items() if k not in places and (entry.path or k != "name")
        }

    def _with_code_moved(self, value: Any, folder: Path) -> Any:
        """Point each `file.py:Name` within a config's `methods` to that file in the bundle."""
        if isinstance(value, dict):
            moved = (self._with_code_moved(list(item), folder) for item in value.items())
            return dict(moved)
        if isinstance(value, list):
            return [self._with_code_moved(item, folder) for item in value]
        file, _, name = value.rpartition(":") if isinstance(value, str) else ("", "", "")
        if file.endswith(".py") and (path := (folder / file).resolve()) in self.held:
            return f"{self.place(path)}:{name}"
        return value


class _Dumper(yaml.SafeDumper):
    """A writer that quotes whatever text elmbench would read as a number, such as 2^3."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = None if scalar(data) == data else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def config_name(experiment: Experiment) -> str:
    """Give the name of an experiment's config in the bundle."""
    return f"{experiment.manifest.name}.yaml"


def _paths_in(entry: DataEntry, experiment: Experiment) -> dict[str, Path]:
    """Give the files that an entry of `datasets` names, under the keys `path` and `test`."""
    given = {"path": entry.path, "test": entry.test}
    if not entry.path and entry.name and Catalogue(Path(), False).yields_to_file(entry.name):
        path = located(entry.name, experiment.file).resolve()
        if any(file.is_relative_to(path) for file in experiment.data):
            given["path"] = entry.name
    return {
        key: Path(os.path.abspath(located(name, experiment.file)))  # noqa: PTH100 (a link names it)
        for key, name in given.items()
        if name
    }


def _data_paths(experiment: Experiment) -> list[Path]:
    entries = experiment.file.config.datasets
    return [path for entry in entries for path in _paths_in(entry, experiment).values()]


def _is_settings(file: Path, data_files: set[Path], code: Sequence[Path]) -> bool:
    """Tell whether a file that a method reads is small, and neither data nor hidden."""
    above_code = {folder for source in code for folder in source.parents}
    hidden = any(path.name.startswith(".") for path in {file, *file.parents} - above_code)
    private = hidden or file in data_files or kind_of(file) in _DATA_KINDS
    return not private and file.stat().st_size <= LARGEST_OPENED


def _import_root(file: Path) -> Path:
    """Give the folder from which a source file is imported: the one above its packages."""
    return next(folder for folder in file.parents if not (folder / "__init__.py").is_file())
