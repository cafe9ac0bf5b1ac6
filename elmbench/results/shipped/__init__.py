"""Opens the summaries that come with elmbench, for `--results reference` or a leaderboard."""

import io
import lzma
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import cast

from elmbench.datasets.names import OFFICIAL
from elmbench.errors import InputError, listing, unknown
from elmbench.results.folder import MANIFEST
from elmbench.results.grid import ResultGrid
from elmbench.results.manifest import DataRecord, Manifest, Pair
from elmbench.results.result import Result
from elmbench.results.summary import SummarisedResult, read_summary

FOLDER = Path(__file__).parent
REFERENCE = "reference"
#: A leaderboard has a summary of the cells that are chosen by each of these.
BOARD_GOALS = ("gmean", "average-precision")

Stored = tuple[list[DataRecord], list[SummarisedResult]]


@dataclass(frozen=True)
class Collection:
    """The shipped summaries that one name given to --results stands for."""

    name: str
    sets: str  # in words
    group: str  # of data sets on which a user's method can join it
    configs: dict[str, tuple[str, ...]]  # behind its summaries, by their `keel_source`
    goal: str | None = None  # by which it ranks, if it is a leaderboard

    @classmethod
    def board(cls, name: str, sets: str, group: str, goal: str) -> "Collection":
        """Describe a leaderboard, whose one config has its name."""
        return cls(name, sets, group, {"packaged": (name,)}, goal)

    def open(self, own: Sequence[DataRecord], keel_source: str, goal: str | None) -> Stored:
        """Read the shipped data sets and results that can join the user's data sets, `own`.

        Without any of the user's, read all those on `keel_source`, or else on the packaged folds.
        A leaderboard gives the cells that `goal` chooses, if it has them.
        """
        checksums = {data.name: data.checksum for data in own}
        if checksums:
            official = any(data.keel_source == "official" for data in own)
            if official and "official" not in self.configs:
                raise InputError(
                    f"--results {self.name} is not on {OFFICIAL}, as your results are; run your "
                    "config with `keel_source: packaged`"
                )
            keel_source = "official" if official else "packaged"
        configs = self.configs.get(keel_source, self.configs["packaged"])
        summaries = [read(config, goal if self.goal else None) for config in configs]
        datasets = {data.name: data for found, _ in summaries for data in found}
        if checksums:
            datasets = {name: data for name, data in datasets.items() if name in checksums}
            self._check_fit(datasets, checksums)
        results = [
            result
            for _, found in summaries
            for result in found
            if result.record.dataset in datasets
        ]
        return list(datasets.values()), results

    def _check_fit(self, shipped: dict[str, DataRecord], checksums: dict[str, str]) -> None:
        if not shipped:
            raise InputError(
                f"--results {self.name} has {self.sets}, and none of {listing(checksums, 3)}; "
                f"run your method on `datasets: [{self.group}]`"
            )
        if others := [name for name, data in shipped.items() if data.checksum != checksums[name]]:
            raise InputError(
                f"--results {self.name} has other rows or splits of {listing(others, 3)} than "
                "your results, so they cannot share a table; name the sets as the catalogue does, "
                "and leave out the settings that change the data or its five folds"
            )


COLLECTIONS = (
    Collection(
        REFERENCE,
        "the paper's 42 KEEL sets",
        "keel-binary",
        {
            "packaged": ("reference/keel", "reference/rivals"),
            "official": ("reference/seeds", "reference/boosting", "reference/swarm", "auto_welm"),
        },
    ),
    Collection.board("leaderboard", "KEEL's 100 two-class sets", "keel-100", "gmean"),
    Collection.board("leaderboard-raw", "28 raw tables", "raw-tables", "average-precision"),
    Collection.board("leaderboard-multiclass", "14 sets of many classes", "many-classes", "gmean"),
)
#: The goal by which each leaderboard ranks.
BOARDS = {collection.name: collection.goal for collection in COLLECTIONS if collection.goal}
#: The configs behind each of the other experiments, which `--results reference/NAME` opens.
STUDIES = {
    "larger": ("reference/larger",),
    "mnist": ("reference/mnist",),
    "cifar10": ("reference/cifar10",),
    "youtube8m": ("reference/youtube8m", "reference/youtube8m_swarm"),
    **{name: (name,) for name in ("fan_in", "figures", "cost_sensitive", "sparse_faces")},
    **{
        f"verdict/{name}": (f"verdict/{name}",)
        for name in (
            *("validated", "readings", "convergence", "swarm_grid", "softmax", "accuracy", "toy"),
            *("starts", "cheap_errors", "dear_errors", "large_members"),
        )
    },
}
#: The config behind each summary, and the `keel_source` of those in a collection.
CONFIGS: dict[str, str | None] = {
    config: keel_source
    for collection in COLLECTIONS
    for keel_source, configs in collection.configs.items()
    for config in configs
} | {config: None for configs in STUDIES.values() for config in configs}


def meant_by(path: Path) -> Collection | None:
    """Find the shipped collection that `path` names, unless the user has results at that path."""
    if path.is_file() or (path / MANIFEST).is_file():
        return None
    return next((entry for entry in COLLECTIONS if path == Path(entry.name)), None)


def study_meant_by(path: Path) -> Stored | None:
    """Read the shipped experiment that `path` names, unless the user has results at that path."""
    if path.parts[:1] != (REFERENCE,) or path.exists():
        return None
    if (name := path.relative_to(REFERENCE).as_posix()) not in STUDIES:
        raise InputError(f"--results {path}: {unknown('shipped experiment', name, STUDIES)}")
    summaries = list(map(read, STUDIES[name]))
    return summaries[0][0], [result for _, results in summaries for result in results]


def for_experiments(path: Path, experiments: Sequence[str]) -> list[Path]:
    """Let `reference` stand for the experiments behind a table or figure that is not on KEEL."""
    collection = meant_by(path)
    if collection and collection.name == REFERENCE and set(experiments) & set(STUDIES):
        return [path / name for name in experiments]
    return [path]


def goal_of(paths: Sequence[Path]) -> str | None:
    """Give the goal by which the first leaderboard among the paths ranks, if there is one."""
    return next((found.goal for found in map(meant_by, paths) if found and found.goal), None)


def file_of(config: str, goal: str | None = None) -> Path:
    """Give the path of a shipped config's summary; of a leaderboard's, that for `goal`."""
    if config in BOARDS:
        return FOLDER / f"{config}.{goal if goal in BOARD_GOALS else BOARDS[config]}.csv.xz"
    return FOLDER / f"{config.replace('/', '_')}.csv.xz"


def archive_of(config: str) -> Path:
    """Give the path of the archive that a few configs have, with every cell of some results."""
    return FOLDER / f"{config.replace('/', '_')}.zip.xz"


@dataclass(frozen=True, kw_only=True)
class _ArchivedResult(SummarisedResult):
    """A result of a config that has an archive, which is read only if a figure needs every cell."""

    @property
    def _whole(self) -> Result | None:
        return _archived(self.shipped_config).get((self.record.dataset, self.record.method))

    def grid(self) -> ResultGrid | None:
        """Give every cell if the archive has them, or else what the summary gives."""
        return self._whole.grid() if self._whole else super().grid()

    def exhibit_file(self) -> Path | None:
        """Give the sample rows in the archive."""
        return self._whole.exhibit_file() if self._whole else super().exhibit_file()


@cache
def _archived(config: str) -> dict[Pair, Result]:
    """Open a config's archive, which is laid out as a results folder."""
    archive = zipfile.ZipFile(io.BytesIO(lzma.decompress(archive_of(config).read_bytes())))
    folder = cast(Path, zipfile.Path(archive))
    manifest = Manifest.model_validate_json(archive.read(MANIFEST))
    return {(run.dataset, run.method): Result(folder, manifest, run) for run in manifest.runs}


@cache
def read(config: str, goal: str | None = None) -> Stored:
    """Read the data sets and results in a shipped config's summary, once in a process."""
    datasets, results = read_summary(file_of(config, goal))
    kind = _ArchivedResult if archive_of(config).is_file() else SummarisedResult
    return datasets, [
        kind(r.path, r.manifest, r.record, shipped_config=config, rows=r.rows, beyond=r.beyond)
        for r in results
    ]
