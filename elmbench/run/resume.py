"""Finds what a results folder already has of a plan, and why the rest must be computed."""

import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import compress
from pathlib import Path

from elmbench.errors import listing
from elmbench.migrations.results import (
    NOT_RESUMED,
    Rows,
    outdated_rows,
)
from elmbench.plugins.opened_files import changed_files
from elmbench.results.folder import MANIFEST, merged, read_manifest, read_opened, side_manifests
from elmbench.results.manifest import Identity, Manifest, Opened, Place, ResultRecord
from elmbench.results.result import Result, places_of
from elmbench.run.plan import Plan, TaskGroup
from elmbench.run.provenance import manifest_of
from elmbench.run.task import Task


@dataclass
class Backlog:
    """What is left to do for one result: tasks to compute, rows to copy and files to tidy."""

    record: ResultRecord
    pending: list[Task] = field(default_factory=list)
    donors: list[tuple[ResultRecord, set[Place]]] = field(default_factory=list)
    damaged: dict[Path, str] = field(default_factory=dict)
    unmerged: set[tuple[int, int]] = field(default_factory=set)
    reasons: list[str] = field(default_factory=list)
    opened: Opened = field(default_factory=dict)
    outdated: bool = False


class Resumption:
    """A comparison of a plan with what a results folder holds. It changes nothing there."""

    def __init__(self, plan: Plan, folder: Path, *, fresh: bool) -> None:
        self._folder, self._fresh = folder, fresh
        current = [read_manifest(folder)] if (folder / MANIFEST).exists() else []
        self._known: dict[str, list[tuple[Manifest, ResultRecord]]] = defaultdict(list)
        for known in [*current, *side_manifests(folder).values()]:
            for record in known.runs:
                self._known[record.dataset].append((known, record))
        self.plan = replace(plan, groups=list(map(self._cut_as_stored, plan.groups)))
        self.manifest = manifest_of(self.plan, folder)
        pairs = zip(self.plan.groups, self.manifest.runs, strict=True)
        self.backlogs = [self._backlog(group, record) for group, record in pairs]
        self.manifest = self.manifest.model_copy(update={"runs": [s.record for s in self.backlogs]})
        self.pending = [task for backlog in self.backlogs for task in backlog.pending]

    def explanation(self) -> str:
        """Say in one line why stored results are computed again, or give "" if none are."""
        by_reason: dict[str, list[ResultRecord]] = defaultdict(list)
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

    def _cut_as_stored(self, group: TaskGroup) -> TaskGroup:
        """Cut a group's grid into the blocks that its stored rows have.

        Where a long block is cut follows estimates of time, which a release may improve.
        """
        stored: dict[str, int] = {}
        for _, record in self._known[group.benchmark.name]:
            if record.folder in self._homes(group, record.method, record.generation):
                if cut := group.grid.cut_as(record.blocks):
                    return replace(group, stored_cut=cut)
                stored |= record.blocks
        if not stored:
            return group
        return replace(group, stored_cut=group.grid.cut_for(group.shape, stored))

    def _backlog(self, group: TaskGroup, record: ResultRecord) -> Backlog:
        """Choose the generation that a result goes on in, and find what is left to do there.

        What would give another answer goes into a new generation, so no table mixes the two.
        """
        generations = self._generations(group, record)
        newest = max(generations)
        later = max(time.time_ns() // 10**6, newest + 1)  # unique even if a manifest is lost
        if self._fresh:
            if not any(self._copies(group, record, generation) for generation in generations):
                return self._in_generation(group, record, newest)
            return self._in_generation(group, record, later, reason="--fresh asks for it")
        if changed := changed_files(group.grid.source, self._opened(group, record, newest)):
            for earlier in sorted(generations, reverse=True):
                opened = self._opened(group, record, earlier)
                if opened and not changed_files(group.grid.source, opened):
                    return self._in_generation(group, record, earlier)
            return self._in_generation(group, record, later, f"{listing(changed, 3)} changed")
        backlog = self._in_generation(group, record, newest)
        if backlog.outdated:
            return self._in_generation(group, record, later, heir_of=newest)
        return backlog

    def _in_generation(
        self,
        group: TaskGroup,
        record: ResultRecord,
        generation: int,
        reason: str = "",
        heir_of: int | None = None,
    ) -> Backlog:
        """Find what is left to do for a result in one generation.

        With `heir_of`, it takes over the rows of that generation that are not outdated.
        """
        homes = self._homes(group, record.method, generation)
        home = homes[0] if homes else group.identity.folder(record.method, generation)
        backlog = Backlog(record.model_copy(update={"folder": home, "generation": generation}))
        stored = Result(self._folder, self.manifest, backlog.record)
        rows, backlog.damaged = stored.read()
        backlog.unmerged = {(seed, fold) for seed, fold, _ in stored.unmerged()}
        backlog.outdated = bool(_outdated(group, rows))
        source = generation if heir_of is None else heir_of
        backlog.opened = self._opened(group, record, source)
        held, tasks, reasons = set(places_of(rows)), list(group.tasks()), [reason]
        for donor in self._copies(group, record, source):
            if donor.folder != home and len(held) < len(tasks):
                offered, _ = Result(self._folder, self._relabelled(record, donor), donor).read()
                outdated = _outdated(group, offered)
                taken = set(places_of(offered)) - set(outdated) - held
                backlog.donors.append((donor, taken))
                held |= taken
                reasons += outdated.values()
        backlog.pending = [task for task in tasks if task.place not in held]
        if backlog.pending:
            given = list(dict.fromkeys(filter(None, reasons)))
            backlog.reasons = given or self._why_lacking(group, backlog)
        return backlog

    def _generations(self, group: TaskGroup, record: ResultRecord) -> set[int]:
        """Give the generations that manifests list for this key, or else 0 and those on disk."""
        listed = {old.generation for _, old in self._known[record.dataset] if old.key == record.key}
        if listed:
            return listed
        first = self._folder / group.identity.folder(record.method)
        suffixes = (path.name.rpartition("-")[2] for path in first.parent.glob(f"{first.name}-*"))
        return {0, *(int(suffix) for suffix in suffixes if suffix.isdecimal())}

    def _homes(self, group: TaskGroup, label: str, generation: int) -> list[str]:
        """List the existing folders that hold this result under `label`, the one in use first."""
        identity = group.identity
        listed = [
            record.folder
            for _, record in self._known[identity.dataset]
            if (record.key, record.method, record.generation) == (identity.key, label, generation)
        ]
        folders = dict.fromkeys([*listed, identity.folder(label, generation)])
        return [folder for folder in folders if (self._folder / folder).is_dir()]

    def _copies(
        self, group: TaskGroup, record: ResultRecord, generation: int
    ) -> list[ResultRecord]:
        """Give a record for each stored copy of that generation of the result, under any label."""
        labels = [record.method, *(known.method for _, known in self._known[record.dataset])]
        return [
            record.model_copy(update={"method": label, "folder": folder})
            for label in dict.fromkeys(labels)
            for folder in self._homes(group, label, generation)
        ]

    def _opened(self, group: TaskGroup, record: ResultRecord, generation: int) -> Opened:
        copies = self._copies(group, record, generation) if group.grid.source.is_own else []
        return reduce(merged, (read_opened(self._folder / old.folder).files for old in copies), {})

    def _relabelled(self, record: ResultRecord, donor: ResultRecord) -> Manifest:
        method = self.manifest.method_of(record).model_copy(update={"label": donor.method})
        return self.manifest.model_copy(update={"methods": [method]})

    def _why_lacking(self, group: TaskGroup, backlog: Backlog) -> list[str]:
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
        if not old.key:
            return [NOT_RESUMED]
        if old.folder != record.folder:
            return group.identity.changes_since(Identity.of(known, old))
        return [] if old.blocks.keys() <= record.blocks.keys() else ["its settings changed"]


def _outdated(group: TaskGroup, rows: Rows) -> dict[Place, str]:
    """Find the stored tasks that would have another answer today, each with the cause."""
    causes = outdated_rows(rows, group.grid.method.rejects)
    return {
        place: cause
        for cause, which in causes.items()
        for place in compress(places_of(rows), which)
    }
