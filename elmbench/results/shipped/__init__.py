"""Opens the summaries that come with elmbench, for `--results reference` or `leaderboard`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from elmbench.datasets.names import OFFICIAL
from elmbench.errors import InputError, listing
from elmbench.results.folder import MANIFEST
from elmbench.results.manifest import DataRecord
from elmbench.results.summary import SummarisedResult, read_summary

FOLDER = Path(__file__).parent
LEADERBOARD = "leaderboard"


@dataclass(frozen=True)
class Collection:
    """The shipped summaries that one name given to --results stands for."""

    name: str
    sets: str  # in words
    group: str  # of data sets on which a user's method can join it
    configs: dict[str, tuple[str, ...]]  # behind its summaries, by their `keel_source`

    def open(
        self, own: Sequence[DataRecord], keel_source: str
    ) -> tuple[list[DataRecord], list[SummarisedResult]]:
        """Read the shipped data sets and results that can join the user's data sets, `own`.

        Without any of the user's, read all those on `keel_source`, or else on the packaged folds.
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
        summaries = list(map(read, self.configs.get(keel_source, self.configs["packaged"])))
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
                "and leave out `split:` and other settings that change the data"
            )


COLLECTIONS = (
    Collection(
        "reference",
        "the paper's 42 KEEL sets",
        "keel-binary",
        {
            "packaged": ("reference/keel", "reference/rivals"),
            "official": ("reference/seeds", "reference/boosting", "reference/swarm", "auto_welm"),
        },
    ),
    Collection(LEADERBOARD, "KEEL's 100 two-class sets", "keel-100", {"packaged": (LEADERBOARD,)}),
)
#: The config behind each summary, and the `keel_source` that it was run with.
CONFIGS = {
    config: keel_source
    for collection in COLLECTIONS
    for keel_source, configs in collection.configs.items()
    for config in configs
}


def meant_by(path: Path) -> Collection | None:
    """Find the shipped collection that `path` names, unless the user has results at that path."""
    if path.is_file() or (path / MANIFEST).is_file():
        return None
    return next((entry for entry in COLLECTIONS if path == Path(entry.name)), None)


def file_of(config: str) -> Path:
    """Give the path of a shipped config's summary."""
    return FOLDER / f"{config.replace('/', '_')}.csv.xz"


@cache
def read(config: str) -> tuple[list[DataRecord], list[SummarisedResult]]:
    """Read the data sets and results in a shipped config's summary, once in a process."""
    datasets, results = read_summary(file_of(config))
    return datasets, [replace(result, shipped_config=config) for result in results]
