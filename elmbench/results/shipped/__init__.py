"""The summaries that come with elmbench: `--results reference` and `--results leaderboard`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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
    """What one name stands for."""

    name: str
    sets: str  # in words
    group: str  # of data sets on which a user's method can join it
    configs: dict[str, tuple[str, ...]]  # behind its summaries, by their `keel_source`

    def open(
        self, own: Sequence[DataRecord], keel_source: str
    ) -> tuple[list[DataRecord], list[SummarisedResult]]:
        """The runs on the user's `own` data sets or, without any, on `keel_source` if it can."""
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
        runs = [run for _, found in summaries for run in found if run.record.dataset in datasets]
        return list(datasets.values()), runs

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
    """The shipped results that `path` names. A user's own results of that name come first."""
    if path.is_file() or (path / MANIFEST).is_file():
        return None
    return next((own for own in COLLECTIONS if path == Path(own.name)), None)


def file_of(config: str) -> Path:
    """Where a config's summary is."""
    return FOLDER / f"{config.replace('/', '_')}.csv.xz"


def read(config: str) -> tuple[list[DataRecord], list[SummarisedResult]]:
    """One summary's data sets and runs."""
    datasets, runs = read_summary(file_of(config))
    return datasets, [replace(run, shipped_config=config) for run in runs]
