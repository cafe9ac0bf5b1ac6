"""Defines `elmbench run`, which runs or resumes an experiment."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click
import cloup

from elmbench import atomic, shell
from elmbench.cli.options import data_dir_option, examples, jobs_option, say
from elmbench.errors import ElmbenchError, listing
from elmbench.interrupts import Resumable

if TYPE_CHECKING:
    from elmbench.run.plan import Plan

FAILURES_SHOWN = 5


@cloup.command(epilog=examples("run quickstart", "run mine.yaml --dry-run"))
@cloup.argument("config", help="A YAML file, or a name from `elmbench configs`.")
@cloup.option_group(
    "Where to run and write",
    click.option(
        "--out",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="The results folder.  [default: results/NAME]",
    ),
    data_dir_option,
    jobs_option,
    click.option("--cluster", metavar="ADDRESS", help="Run on the Dask scheduler at this address."),
)
@cloup.option_group(
    "What to compute",
    click.option(
        "--dry-run",
        is_flag=True,
        help="Estimate the time, memory and disk space, and write nothing.",
    ),
    click.option(
        "--fresh",
        is_flag=True,
        help="Compute finished tasks again. If it is stopped, a run without it does the rest.",
    ),
)
def run(
    config: str,
    out: Path | None,
    jobs: int | None,
    data_dir: Path,
    dry_run: bool,
    cluster: str | None,
    fresh: bool,
) -> None:
    """Run an experiment, or resume it."""
    from elmbench.run.config import find_config, read_config

    file = read_config(find_config(config))
    from elmbench.results.folder import RESULTS
    from elmbench.run.plan import make_plan

    plan = make_plan(file, data_dir)
    folder = out or RESULTS / plan.config.name
    if dry_run:
        from elmbench.run.forecast import forecast
        from elmbench.run.resume import Resumption

        introduce(plan)
        found = Resumption(plan, folder, fresh=fresh)
        if explanation := found.explanation():
            say(explanation)
        click.echo(forecast(found, jobs, progress=True))
        return
    started = []

    def on_start() -> None:
        started.append(True)
        _remember(folder)

    try:
        execute(plan, folder, jobs, cluster, fresh, on_start)
    except KeyboardInterrupt:
        if fresh and started:
            raise Resumable("to resume, run the command again without --fresh") from None
        raise Resumable("run the command again to resume") from None
    say(f"Next: elmbench report --results {shell.quoted(folder)}")


def _remember(folder: Path) -> None:
    from elmbench.results.folder import remember

    try:
        remember(folder)
    except OSError as error:
        say(f"Note: a bare `report` will not find this run ({error.strerror}); give it --results")


def introduce(plan: "Plan") -> None:
    """Say which data will be used, and what the readers noticed."""
    sources = Counter(benchmark.source for benchmark in plan.benchmarks)
    data = "; ".join(f"{count} from {source}" for source, count in sources.items())
    say(f"{plan.config.name}: {len(plan.grids)} method(s) on data sets: {data}")
    for note in plan.notes:
        say(f"Note: {note}")
    notes = (
        (benchmark.plain_name, note)
        for benchmark in plan.benchmarks
        for note in benchmark.data.notes
    )
    for name, note in dict.fromkeys(notes):
        say(f"Note: {name}: {note}")


def execute(
    plan: "Plan",
    folder: Path,
    jobs: int | None,
    cluster: str | None,
    fresh: bool,
    on_start: Callable[[], None] = lambda: None,
) -> None:
    """Run a plan with progress on standard error. Failed tasks end in an error."""
    from elmbench.results.folder import FAILURES
    from elmbench.run.runner import run_plan

    introduce(plan)
    tally = run_plan(
        plan,
        folder,
        jobs=jobs,
        address=cluster,
        fresh=fresh,
        say=say,
        on_start=on_start,
        progress=True,
    )
    say(f"{tally.computed} tasks computed, {tally.reused} already done, in {folder}")
    alike = defaultdict(list)
    for task, failure in sorted(tally.failures, key=lambda entry: (entry[0].pair, entry[0].place)):
        alike[task.label, failure.cause].append((task, failure))
    for (label, cause), failed in sorted(alike.items(), key=lambda item: -len(item[1]))[
        :FAILURES_SHOWN
    ]:
        task, failure = failed[0]
        names = listing(dict.fromkeys(failed_task.dataset for failed_task, _ in failed), 4)
        place = f"{task.dataset}, fold {task.fold}, seed {task.seed}"
        say(f"Failed: {len(failed)} task(s) of {label} on {names}: {cause}")
        say(f"  The first was {'; '.join([place, *failure.circumstances])}.")
    if tally.failures:
        passing = all(failure.may_pass for _, failure in tally.failures)
        outlook = (
            "The next run tries them again."
            if passing
            else "They will recur until the config or the method changes."
        )
        raise ElmbenchError(
            f"{len(tally.failures)} task(s) failed; see {folder / FAILURES}. {outlook}"
        )


def execute_anew(plan: "Plan", folder: Path, jobs: int | None) -> None:
    """Delete the folder's earlier results, and run the plan from the start.

    This is for a check, whose earlier results are worth nothing and would only pile up.
    """
    from elmbench.results.folder import EARLIER, MANIFEST, NEXT

    for name in ("runs", EARLIER):
        shutil.rmtree(folder / name, ignore_errors=True)
    for name in (MANIFEST, NEXT):
        atomic.remove(folder / name)
    execute(plan, folder, jobs, cluster=None, fresh=True)
