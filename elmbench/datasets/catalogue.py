"""Finds and loads data sets by name."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from elmbench.datasets import keel_sets, sampled_sets
from elmbench.datasets.dataset import Benchmark, Dataset
from elmbench.datasets.files import load
from elmbench.datasets.media import read_mnist
from elmbench.datasets.names import (
    BINARY,
    KEEL_100,
    MANY_CLASSES,
    MULTICLASS,
    OFFICIAL,
    PACKAGED,
    PAPER_SETS,
)
from elmbench.datasets.raw_tables import RAW_TABLES, load_raw
from elmbench.errors import InputError, MissingInputError, unknown
from elmbench.reading.files import TABLE_KINDS
from elmbench.reading.formats.arrays import ARRAY_KINDS
from elmbench.reading.options import AS_PUBLISHED, ReadOptions
from elmbench.reading.sources import kind_of

#: A group comes after any that contains it, so that a set is listed under its narrowest.
GROUPS = {
    "raw-tables": tuple(RAW_TABLES),
    "many-classes": MANY_CLASSES,
    "keel-100": KEEL_100,
    "keel-binary": BINARY,
    "keel-multiclass": MULTICLASS,
}
#: Groups that the paper's sets share with others, which have no official folds.
PACKAGED_GROUPS = ("keel-100", "many-classes")

DATA_FOLDER = "the data folder"

#: Sets whose split is made as they are drawn, and which cannot be split otherwise.
SAMPLED = ("mnist", "cifar10", "youtube8m", "toy")
WITH_NETWORK = ("mnist", "cifar10")

# For each name, patterns within the data folder of which one must match.
_IN_DATA_FOLDER = {
    "mnist": ("mnist/train-images*",),
    "mnist-pixels": ("mnist/train-images*",),
    "cifar10": ("cifar10/data_batch_1.bin*",),
    "youtube8m": ("youtube8m/*.npz", "youtube8m/*.tfrecord"),
    "orl": ("faces/ORL.mat",),
    **{
        name: (f"genes/{name}.csv", f"genes/{name}.csv.gz")
        for name in ("diabetes", "heart", "colon", "mushroom", "leukemia")
    },
}
_TABULAR_KINDS = (*TABLE_KINDS, *ARRAY_KINDS, ".libsvm")
_FETCHABLE = ("mnist", "cifar10", "youtube8m")


@dataclass(frozen=True)
class Catalogue:
    """The data sets that can be loaded by name.

    `official` says whether the paper's KEEL sets come from the data folder.
    """

    data_dir: Path
    official: bool

    def names(self) -> list[str]:
        """List every name that a config may use."""
        return list(
            dict.fromkeys([*_main_names(), *keel_sets.OTHER_SETS, *RAW_TABLES, *self.tabular])
        )

    @cached_property
    def tabular(self) -> dict[str, Path]:
        """The files in the data folder's tabular/. One whose name is taken is tabular/NAME."""
        taken, found = {*_main_names(), *keel_sets.OTHER_SETS, *GROUPS}, dict[str, Path]()
        for file in sorted(self.data_dir.glob("tabular/[!.]*")):
            if kind_of(file) in _TABULAR_KINDS:
                name = file.name[: file.name.lower().rindex(kind_of(file))]
                found.setdefault(f"tabular/{name}" if name in taken else name, file)
        return found

    def yields_to_file(self, name: str) -> bool:
        """Say whether a user's file or folder of this name takes precedence over the data set."""
        return name not in _main_names()

    def source(self, name: str) -> str:
        """Say in a few words where the rows come from."""
        if name in _IN_DATA_FOLDER or name in self.tabular:
            return DATA_FOLDER
        if name == "toy":
            return "generated"
        if name in RAW_TABLES:
            return RAW_TABLES[name].package
        return OFFICIAL if self.official and name in PAPER_SETS else PACKAGED

    def locate(self, name: str) -> Path:
        """Find a file of a set in the data folder, or raise an error that says how to get it."""
        if name in self.tabular:
            return self.tabular[name]
        patterns = _IN_DATA_FOLDER[name]
        for pattern in patterns:
            if found := sorted(self.data_dir.glob(pattern)):
                return found[0]
        folder = patterns[0].split("/")[0]
        if folder in _FETCHABLE:
            advice = f"run: elmbench data fetch {folder}"
        else:
            advice = f"put it at {patterns[0]} there, as docs/reference/data.md describes"
        raise MissingInputError(f"{name} is not in the data folder '{self.data_dir}'", advice)

    def load(self, name: str) -> Benchmark:
        """Load the set of this name, with splits if its source defines them."""
        if name not in self.names():
            raise InputError(unknown("data set", name, [*GROUPS, *self.names()]))
        if name in SAMPLED:
            return self.sampled(name)
        if name == "mnist-pixels":
            return _mnist_pixels(self.locate(name).parent)
        if name in keel_sets.OTHER_SETS:
            return keel_sets.load_other(name)
        if self.source(name) == DATA_FOLDER:
            return replace(load(self.locate(name), AS_PUBLISHED), name=name, source=DATA_FOLDER)
        if name in RAW_TABLES:
            return load_raw(name)
        if self.source(name) == PACKAGED:
            return keel_sets.load_packaged(name)
        folder = keel_sets.official_folder(name, self.data_dir)
        if not has_official_folds(name, self.data_dir):
            raise MissingInputError(f"{folder} has no folds; run: elmbench data fetch keel")
        return replace(
            load(folder, AS_PUBLISHED), name=name, source=OFFICIAL, keel_source="official"
        )

    def sampled(
        self, name: str, seed: int = 0, steps: int | None = None, full: bool = False
    ) -> Benchmark:
        """Draw one of the `SAMPLED` sets. `steps` and `full` configure its feature network."""
        if name == "toy":
            return sampled_sets.toy_benchmark(seed)
        folder = self.locate(name).parent
        if name in WITH_NETWORK:
            benchmark = sampled_sets.image_benchmark(name, folder, seed, steps, full)
        else:
            benchmark = sampled_sets.video_benchmark(folder, seed)
        return replace(benchmark, files=tuple(folder.iterdir()))


def _main_names() -> list[str]:
    return [*PAPER_SETS, *_IN_DATA_FOLDER, *SAMPLED, *keel_sets.packaged_files()]


def _mnist_pixels(folder: Path) -> Benchmark:
    parts = read_mnist(folder)
    images, y = map(np.concatenate, zip(*parts, strict=True))
    data = Dataset.numeric(images.reshape(len(y), -1), y, sampled_sets.DIGITS)
    split = sampled_sets.leading_split(len(parts[0][1]), len(y))
    return Benchmark("mnist-pixels", DATA_FOLDER, data, (split,), files=tuple(folder.iterdir()))


def load_named_or_file(given: str, options: ReadOptions, data_dir: Path) -> Benchmark:
    """Load the file or folder at `given` if there is one, or else the data set of that name."""
    path, catalogue = Path(given), Catalogue(data_dir, has_official_folds(given, data_dir))
    if path.exists():
        return load(path, options)
    if given not in catalogue.names() and (path.suffix or path.name != given):
        raise InputError(f"{given}: no such file or folder")
    if given in catalogue.names() and options != ReadOptions():
        raise InputError(f"options such as --target apply to files, but {given!r} is a name")
    return catalogue.load(given)


def has_official_folds(name: str, data_dir: Path) -> bool:
    """Say whether the data folder has KEEL's partition of this set."""
    folder = keel_sets.official_folder(name, data_dir)
    return name in PAPER_SETS and any(folder.glob("*-5-?t[rs][at].dat"))
