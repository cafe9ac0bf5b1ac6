"""What a results folder already has of a plan, and why the rest must be computed."""

import time
from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from itertools import compress
from pathlib import Path

from elmbench.errors import listing
from elmbench.migrations.results import Rows, former_folder_hashes, outdated_rows, without_rankings
from elmbench.plugins.opened_files import changed_files
from elmbench.results.folder import (
    MANIFEST,
    Opened,
    merged,
    read_manifest,
    read_opened,
    side_manifests,
)
from elmbench.results.manifest import Identity, Manifest, RunRecord, run_folder
from elmbench.results.result import Place, StoredRun, places_of
from elmbench.run.plan import Plan, Run, Task
from elmbench.run.provenance import manifest_of


@dataclass
class Backlog:
    """What is left to do about one stored run."""

    record: RunRecord
    pending: list[Task] = field(default_factory=list)
    lacks_results: bool = False  # as opposed to having ones that are to be replaced
    donors: list[tuple[RunRecord, set[Place]]] = field(default_factory=list)
    damaged: dict[Path, str] = field(default_factory=dict)
    unmerged: set[tuple[int, int]] = field(default_factory=set)
    reasons: list[str] = field(default_factory=list)
    opened: Opened = field(default_factory=dict)
    outdated: bool = False


class Resumption:
    """A look at the folder that changes nothing in it."""

    def __init__(self, plan: Plan, folder: Path, *, fresh: bool, add_scores: bool) -> None:
        self._folder, self._fresh, self._add_scores = folder, fresh, add_scores
        current = [read_manifest(folder)] if (folder / MANIFEST).exists() else []
        self._known: dict[str, list[tuple[Manifest, RunRecord]]] = defaultdict(list)
        for known in [*current, *side_manifests(folder).values()]:
            for record in known.runs:
                self._known[record.dataset].append((known, record))
        self.plan = replace(plan, runs=list(map(self._cut_as_stored, plan.runs)))
        self.manifest = manifest_of(self.plan, folder)
        runs = zip(self.plan.runs, self.manifest.runs, strict=True)
        self.backlogs = [self._backlog(run, record) for run, record in runs]
        self.manifest = self.manifest.model_copy(update={"runs": [s.record for s in self.backlogs]})
        self.pending = [task for backlog in self.backlogs for task in backlog.pending]

    def explanation(self) -> str:
        """One line on why stored results are computed again; empty if none are."""
        by_reason: dict[str, list[RunRecord]] = defaultdict(list)
        for backlog in self.backlogs:
            if backlog.reasons:
                by_reason[" and ".join(backlog.reasons)].append(backlog.record)
        parts = []
        for reason, records in by_reason.items():
            labels = dict.fromkeys(record.method for record in records)
            names = dict.fromkeys(record.dataset for record in records)
            where = f" on {listing(names, 3)}" if len(names) < len(self.manifest.datasets) else ""
            parts.append(f"{listing(labels, 4)}{where}, since {reason}")
        return f"Computing again: {'; '.join(parts)}" if parts else ""

    def _cut_as_stored(self, run: Run) -> Run:
        """Where a long block is parted follows estimates of time, which a release may improve."""
        stored: dict[str, int] = {}
        for _, record in self._known[run.benchmark.name]:
            if record.folder in self._homes(run, record.method, record.generation):
                if cut := run.grid.cut_as(record.blocks):
                    return replace(run, stored_cut=cut)
                stored |= record.blocks
        return replace(run, stored_cut=run.grid.cut_for(run.shape, stored)) if stored else run

    def _backlog(self, run: Run, record: RunRecord) -> Backlog:
        """What would give another answer goes into a new generation, so no table mixes the two."""
        generations = self._generations(run, record)
        newest = max(generations)
        later = max(time.time_ns() // 10**6, newest + 1)  # unique even if a manifest is lost
        if self._fresh:
            if not any(self._copies(run, record, own) for own in generations):
                return self._in_generation(run, record, newest)
            return self._in_generation(run, record, later, reason="--fresh asks for it")
        if changed := changed_files(run.grid.source, self._opened(run, record, newest)):
            for earlier in sorted(generations, reverse=True):
                opened = self._opened(run, record, earlier)
                if opened and not changed_files(run.grid.source, opened):
                    return self._in_generation(run, record, earlier)
            return self._in_generation(run, record, later, reason=f"{listing(changed, 3)} changed")
        backlog = self._in_generation(run, record, newest)
        if backlog.outdated:
            return self._in_generation(run, record, later, heir_of=newest)
        return backlog

    def _in_generation(
        self,
        run: Run,
        record: RunRecord,
        generation: int,
        reason: str = "",
        heir_of: int | None = None,
    ) -> Backlog:
        """With `heir_of`, it takes over the rows of that generation that are not outdated."""
        homes = self._homes(run, record.method, generation)
        home = homes[0] if homes else run.identity.folder(record.method, generation)
        backlog = Backlog(record.model_copy(update={"folder": home, "generation": generation}))
        stored = StoredRun(self._folder, self.manifest, backlog.record)
        rows, backlog.damaged = stored.read()
        backlog.unmerged = {(seed, fold) for seed, fold, _ in stored.unmerged()}
        backlog.outdated = bool(_outdated(run, rows))
        source = generation if heir_of is None else heir_of
        backlog.opened = self._opened(run, record, source)
        held, tasks, reasons = _held(rows), list(run.tasks()), [reason]
        for donor in self._copies(run, record, source):
            if donor.folder != home and len(held) < len(tasks):
                offered, _ = StoredRun(self._folder, self._relabelled(record, donor), donor).read()
                outdated = _outdated(run, offered)
                usable = {
                    place: own for place, own in _held(offered).items() if place not in outdated
                }
                backlog.donors.append((donor, set(usable) - set(held)))
                held = usable | held
                reasons += outdated.values()
        done = {place for place, ranked in held.items() if ranked or not self._add_scores}
        backlog.pending = [task for task in tasks if task.place not in done]
        backlog.lacks_results = len(held) < len(tasks)
        if backlog.lacks_results:
            given = list(dict.fromkeys(filter(None, reasons)))
            backlog.reasons = given or self._why_lacking(run, backlog)
        if len(done) < len(held):
            backlog.reasons.append("format 1 kept no scores")
        return backlog

    def _generations(self, run: Run, record: RunRecord) -> set[int]:
        """Those that a manifest lists for this key or, if they were deleted, that have a folder."""
        listed = {own.generation for _, own in self._known[record.dataset] if own.key == record.key}
        if listed:
            return listed
        first = self._folder / run.identity.folder(record.method)
        suffixes = (path.name.rpartition("-")[2] for path in first.parent.glob(f"{first.name}-*"))
        return {0, *(int(suffix) for suffix in suffixes if suffix.isdecimal())}

    def _homes(self, run: Run, label: str, generation: int) -> list[str]:
        """The existing folders that hold this run's results under `label`, the one in use first."""
        identity = run.identity
        listed = [
            record.folder
            for _, record in self._known[identity.dataset]
            if (record.key, record.method, record.generation) == (identity.key, label, generation)
        ]
        hashes = [] if generation else former_folder_hashes(asdict(identity), label)
        old = [run_folder(label, identity.dataset, hashed) for hashed in hashes]
        folders = dict.fromkeys([*listed, identity.folder(label, generation), *old])
        return [folder for folder in folders if (self._folder / folder).is_dir()]

    def _copies(self, run: Run, record: RunRecord, generation: int) -> list[RunRecord]:
        """Where that generation of the run's results is, under any label."""
        labels = [record.method, *(known.method for _, known in self._known[record.dataset])]
        return [
            record.model_copy(update={"method": label, "folder": folder})
            for label in dict.fromkeys(labels)
            for folder in self._homes(run, label, generation)
        ]

    def _opened(self, run: Run, record: RunRecord, generation: int) -> Opened:
        copies = self._copies(run, record, generation) if run.grid.source.is_own else []
        return reduce(merged, (read_opened(self._folder / own.folder).files for own in copies), {})

    def _relabelled(self, record: RunRecord, donor: RunRecord) -> Manifest:
        method = self.manifest.method_of(record).model_copy(update={"label": donor.method})
        return self.manifest.model_copy(update={"methods": [method]})

    def _why_lacking(self, run: Run, backlog: Backlog) -> list[str]:
        record = backlog.record
        if backlog.damaged:
            path, cause = next(iter(backlog.damaged.items()))
            return [f"{path.relative_to(self._folder)} is damaged ({cause})"]
        earlier = [
            (known, old)
            for known, old in self._known[record.dataset]
            if old.method == record.method and (self._folder / old.folder).is_dir()
        ]
        # An unfinished run of this very plan explains what is lacking better than any before it.
        if not earlier or any(
            (o.folder, o.blocks) == (record.folder, record.blocks) for _, o in earlier
        ):
            return []
        known, old = earlier[0]
        if not (old.key or known.method_of(old).built_in):
            return ["an earlier release did not record its code as this one does"]
        if old.folder != record.folder:
            return run.identity.changes_since(Identity.of(known, old))
        return [] if old.blocks.keys() <= record.blocks.keys() else ["its settings changed"]


def _held(rows: Rows) -> dict[Place, bool]:
    """The stored tasks, and whether each has ROC AUC and average precision."""
    return dict(zip(places_of(rows), (~without_rankings(rows)).tolist(), strict=True))


def _outdated(run: Run, rows: Rows) -> dict[Place, str]:
    """The stored tasks that would have another answer today, and why."""
    causes = outdated_rows(rows, run.grid.method.rejects)
    return {
        place: cause
        for cause, which in causes.items()
        for place in compress(places_of(rows), which)
    }
