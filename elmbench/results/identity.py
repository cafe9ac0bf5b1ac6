"""What decides a stored result, apart from its seed, its fold and its cell."""

import re
from dataclasses import asdict, dataclass
from functools import cached_property

from elmbench.fingerprint import digest
from elmbench.results.manifest import Manifest, RunRecord


@dataclass(frozen=True)
class Identity:
    """Results with one identity are the same, whatever their method's label."""

    dataset: str  # the seeds derive from the name
    checksum: str
    costs: list[list[float]] | None
    select_features: int | None
    built_in: str  # empty for a user's own method, which may move as long as `code` stays
    revision: int
    code: str
    runner_revision: int
    inner_folds: int
    keep_predictions: bool
    revised: dict[str, int]

    @classmethod
    def of(cls, manifest: Manifest, run: RunRecord) -> "Identity":
        """As a manifest describes it."""
        data, method = manifest.data_of(run), manifest.method_of(run)
        return cls(
            *(data.name, data.checksum, data.costs, data.select_features),
            *(method.method if method.built_in else "", method.revision, method.code),
            *(manifest.runner_revision, manifest.inner_folds_of(run), manifest.keep_predictions),
            run.revised,
        )

    @cached_property
    def key(self) -> str:
        """Stands in every row. The names of the fields are part of it, and so of the format."""
        values = asdict(self)
        if not self.revised:  # so that revising a step leaves the runs that lack it as they are
            del values["revised"]
        return digest(values)[:12]

    def folder(self, label: str, generation: int = 0) -> str:
        """Where the results go, within the results folder."""
        first = run_folder(label, self.dataset, digest([self.key, label]))
        return f"{first}-{generation}" if generation else first

    def changes_since(self, old: "Identity") -> list[str]:
        """In words, why results stored under `old` do not serve."""
        if old.built_in != self.built_in:
            return ["the label names another method"]
        words = {
            "checksum": "the rows or splits of the data changed",
            "costs": "the costs changed",
            "select_features": "select_features changed",
            "revision": "the method's revision went from {} to {}",
            "code": "an unreleased elmbench made them" if self.built_in else "its code changed",
            "runner_revision": "the runner's revision went from {} to {}",
            "inner_folds": "inner_folds went from {} to {}",
            "keep_predictions": "keep_predictions changed",
            "revised": f"elmbench's {' and '.join(self.revised) or 'preparation'} was revised",
        }
        values = {name: (getattr(old, name), getattr(self, name)) for name in words}
        return [words[name].format(a, b) for name, (a, b) in values.items() if a != b]


def run_folder(label: str, dataset: str, hashed: str) -> str:
    """The path that recalls both names."""
    return f"runs/{slug(label)}/{slug(dataset)}-{hashed[:16]}"


def slug(name: str) -> str:
    """A file name that recalls `name` and cannot leave its folder."""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_-")[:60] or "_"
