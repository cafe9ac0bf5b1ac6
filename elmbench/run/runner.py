"""Runs the tasks of a plan that are not yet stored, and stores their rows."""

import errno
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from joblib import cpu_count

from elmbench.datasets.sampled_sets import with_features
from elmbench.errors import ElmbenchError, listing
from elmbench.fitting.fold import Fold, fold_of
from elmbench.machine import available_bytes
from elmbench.results.folder import conflicts, merged
from elmbench.results.manifest import Opened
from elmbench.results.store import Store, Succession
from elmbench.run.plan import Plan
from elmbench.run.progress import Stopwatch, shown
from elmbench.run.resume import Resumption
from elmbench.run.task import Finished, Task
from elmbench.workers import cluster
from elmbench.workers.local import run_locally
from elmbench.workers.process import Failure

Say = Callable[[str], None]


@dataclass(frozen=True)
class Tally:
    """The number of tasks that a run computed and reused, and those that failed."""

    computed: int
    reused: int
    failures: list[tuple[Task, Failure]]


def run_plan(
    plan: Plan,
    folder: Path,
    *,
    jobs: int | None = None,
    address: str | None = None,
    fresh: bool = False,
    say: Say = lambda message: None,
    progress: bool = False,
    on_start: Callable[[], None] = lambda: None,
) -> Tally:
    """Run the plan's unfinished tasks, or all if `fresh`, here or on the cluster at `address`."""
    store = Store(folder)
    store.check_room(plan.inputs)
    with ExitStack() as stack:
        client = stack.enter_context(cluster.connect(address)) if address else None
        if not folder.exists():  # so that a refusal leaves nothing behind
            _workers(plan, plan.tasks(), jobs, client, lambda message: None)
        try:
            stack.enter_context(store.locked(say))
            found = Resumption(plan, folder, fresh=fresh)
            pending, total = found.pending, found.plan.n_tasks
            reused = total - len(pending)
            workers = _workers(found.plan, pending, jobs, client, say)
            if explanation := found.explanation():
                say(explanation)
            _put_in_order(store, plan, found)
            store.record_progress(reused, total)
            succession = Succession(folder, found.manifest, say)
            complete = [s.record for s in found.backlogs if not s.pending]
            succession.begin({(r.dataset, r.method) for r in complete}, busy=bool(pending))
            on_start()
            fold_for, stopwatch = _fold_source(found, fresh, say), Stopwatch(found.plan)
            if client:
                results = cluster.run_on_cluster(pending, fold_for, client, stopwatch.start)
            else:
                results = run_locally(
                    pending, lambda t: partial(t.run, fold_for(t)), workers, stopwatch.start
                )
            stack.enter_context(closing(results))
            watched = stack.enter_context(
                closing(shown(results, pending, stopwatch, say, progress))
            )
            failures = _collect(watched, found, store, reused)
            succession.end({task.pair for task, _ in failures})
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS):
                raise
            raise ElmbenchError(
                f"cannot write to {folder}: {error.strerror}; finished work is kept, "
                "so make room and run again"
            ) from None
    return Tally(len(pending) - len(failures), reused, failures)


def _workers(plan: Plan, pending: list[Task], jobs: int | None, client: Any, say: Say) -> int:
    """Count the workers to start here, and refuse a task that no worker has the memory for."""
    workers = jobs or cpu_count()
    memory = cluster.worker_memory(client) if client else available_bytes()
    if memory and pending:
        fitting = plan.workers_that_fit(pending, memory)
        if fitting < workers and not client:
            say(f"Using {fitting} of {workers} workers, as memory allows no more")
            workers = fitting
    return min(workers, len(pending))


def _put_in_order(store: Store, plan: Plan, found: Resumption) -> None:
    """Tidy what earlier runs left, and take over what they computed under other labels."""
    store.clear_leftovers()
    for benchmark, data in zip(plan.benchmarks, found.manifest.datasets, strict=True):
        if data.exhibit and benchmark.exhibit:
            store.save_exhibit(data.exhibit, benchmark.exhibit)
    for backlog in found.backlogs:
        for path in backlog.damaged:
            store.set_aside(path)
    for group, backlog in zip(found.plan.groups, found.backlogs, strict=True):
        for donor, places in backlog.donors:
            store.note_opened(backlog.record, group.grid.source.home(), backlog.opened)
            blocks = defaultdict(list)
            for seed, fold, block in sorted(places):
                blocks[seed, fold].append(block)
            for (seed, fold), block_ids in blocks.items():
                store.copy(donor, backlog.record, seed, fold, block_ids)
        for seed, fold in backlog.unmerged - {(t.seed, t.fold) for t in backlog.pending}:
            store.merge(backlog.record, seed, fold)


def _fold_source(found: Resumption, fresh: bool, say: Say) -> Callable[[Task], Fold]:
    """Extract the features that the tasks need now, before workers compete for the cores."""
    needed = {task.dataset: found.plan.group_of(task).benchmark for task in found.pending}
    ready = {name: with_features(raw, fresh, say) for name, raw in needed.items()}

    @lru_cache(maxsize=5)
    def rows(name: str, fold: int, seed: int) -> Fold:
        return fold_of(ready[name].for_seed(seed), fold)

    return lambda task: rows(*task.split)


def _collect(
    results: Iterable[tuple[Task, Finished | Failure]], found: Resumption, store: Store, reused: int
) -> list[tuple[Task, Failure]]:
    """Store each task's rows, and give the failures. A seed and fold is merged once complete."""
    records = {(record.dataset, record.method): record for record in found.manifest.runs}
    left = Counter((task.pair, task.seed, task.fold) for task in found.pending)
    done, failures = reused, []
    opened: dict[str, Opened] = defaultdict(dict)
    for backlog in found.backlogs:
        opened[backlog.record.method] |= backlog.opened
    for task, result in results:
        record, split = records[task.pair], (task.pair, task.seed, task.fold)
        if not isinstance(result, Failure):
            if changed := conflicts(opened[record.method], result.opened):
                result = Failure(f"{listing(changed, 3)} changed during the run", may_pass=True)
            else:
                opened[record.method] = merged(opened[record.method], result.opened)
        if isinstance(result, Failure):
            failures.append((task, result))
            store.record_failure(record, task.place, result.cause, result.details)
            continue
        store.note_opened(record, task.source.home(), opened[record.method])
        store.save(record, task.place, result.text)
        left[split] -= 1
        if not left[split]:
            store.merge(record, task.seed, task.fold)
        done += 1
        store.record_progress(done, reused + len(found.pending))
    store.write_failures()
    return failures
