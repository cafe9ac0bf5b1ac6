"""Recomputes a sample of the shipped summaries and compares them, for `elmbench reproduce`."""

from dataclasses import replace
from pathlib import Path

from elmbench.cli.run import execute_anew
from elmbench.errors import InputError
from elmbench.report.formats import as_csv
from elmbench.report.paper import Tolerance, drift
from elmbench.report.report import Report
from elmbench.results import shipped
from elmbench.results.folder import RESULTS
from elmbench.run.config import ConfigFile, find_config, read_config
from elmbench.run.plan import make_plan

#: Small sets, on which every cell, fold and rule is computed again. The other configs have no such
#: set, or only methods that are covered here. Of a leaderboard, it is the first seed.
SAMPLES = {
    "reference/keel": ("glass2", "hayes-roth"),
    "reference/rivals": ("glass2", "hayes-roth"),
    "reference/seeds": ("hayes-roth",),
    "reference/boosting": ("hayes-roth",),
    "reference/swarm": ("glass6",),
    "auto_welm": ("ecoli3",),
    "leaderboard": ("cleveland-0_vs_4", "zoo-3"),
    "leaderboard-multiclass": ("hayes-roth",),
    "verdict/toy": ("toy",),
    "verdict/softmax": ("haberman",),
    "verdict/cheap_errors": ("heart",),
}
TOLERANCE = Tolerance(cell=2.0, average=2.0)  # rounding can send a search down another path


def check_shipped(data_dir: Path, jobs: int | None) -> tuple[list[str], list[str]]:
    """Recompute samples of the shipped summaries; give the verdicts and the values that drifted."""
    verdicts, breaches = [], []
    for config in SAMPLES:
        try:
            plan = make_plan(_sampled(config), data_dir)
        except InputError as error:  # the data or a rival's library may be lacking
            if config == "reference/keel":  # which needs neither
                raise
            verdicts.append(f"Shipped {config}: skipped, since {error}")
            continue
        folder = RESULTS / f"sample_{plan.config.name}"
        execute_anew(plan, folder, jobs)
        largest, found = compare(folder, shipped.file_of(config))
        state = "DRIFTED" if found else "matches"
        verdicts.append(
            f"Shipped {config}: {state} on {', '.join(SAMPLES[config])} "
            f"(largest difference {largest:g}; tolerance {TOLERANCE.cell:g})"
        )
        breaches += [f"shipped {config}: {breach}" for breach in found]
    return verdicts, breaches


def _sampled(config: str) -> ConfigFile:
    file = read_config(find_config(config))
    listed = {entry.name: entry for entry in reversed(file.config.datasets)}
    first = file.config.datasets[0]
    entries = [
        listed.get(name, first).model_copy(update={"name": name}) for name in SAMPLES[config]
    ]
    keel_source = shipped.CONFIGS[config] or file.config.keel_source
    seeds = file.config.seeds[: 1 if config in shipped.BOARDS else None]
    narrowed = file.config.model_copy(
        update={"datasets": entries, "keel_source": keel_source, "seeds": seeds}
    )
    return replace(file, config=narrowed)


def compare(folder: Path, summary: Path, methods: tuple[str, ...] = ()) -> tuple[float, list[str]]:
    """Compare a folder with a summary, in Gmean and ROC AUC under each rule.

    Give the largest difference, and a line for each value beyond the tolerance. The folder must
    have every method of the summary, unless `methods` names fewer.
    """
    view = Report((folder,)).view()
    stored = Report((summary,), datasets=tuple(view.datasets), methods=methods).view()
    own = next(iter(view.runs.values()))
    if own.data.redrawn is not None:  # a leaderboard, of which only some seeds ran again
        stored.results.keep_seeds(own.draws)
    largest, breaches = 0.0, []
    for metric in ("gmean", "roc-auc"):
        for rule in view.results.rules:
            report = Report(metric=metric, selection=rule)
            ours, theirs = (as_csv(report.tables(side)[0]) for side in (view, stored))
            found = drift(ours, theirs, TOLERANCE)
            largest = max(largest, found.largest)
            breaches += [f"{metric}, {rule}: {breach}" for breach in found.breaches]
    return largest, breaches
