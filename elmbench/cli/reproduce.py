"""Defines `elmbench reproduce`, which checks the paper's tables. `make reproduce` calls it."""

from dataclasses import replace
from pathlib import Path

import click
import cloup

from elmbench.cli.options import data_dir_option, examples, jobs_option, say
from elmbench.cli.run import execute_anew
from elmbench.errors import ElmbenchError, InputError, MissingInputError


@cloup.command(epilog=examples("reproduce --table 3"))
@click.option(
    "--table",
    "numbers",
    multiple=True,
    type=click.IntRange(1, 9),
    help="Check only this table. It may be repeated.",
)
@click.option(
    "--reference",
    type=click.Path(path_type=Path),
    metavar="DIR",
    default=Path("results/reference/reproduce"),
    show_default=True,
    help="The tables to compare with.",
)
@click.option("--update", is_flag=True, help="Write the reference instead of checking it.")
@jobs_option
@data_dir_option
def reproduce(
    numbers: tuple[int, ...], reference: Path, update: bool, jobs: int | None, data_dir: Path
) -> None:
    """Check that the paper's tables still come out the same.

    It computes them on small grids, and fails if they have drifted. Without --table, it also checks
    the scorecard and, unless you give --update, recomputes a sample of the shipped results.
    """
    from elmbench.report.paper import TABLES
    from elmbench.results.folder import RESULTS
    from elmbench.run.config import find_config, read_config
    from elmbench.run.plan import make_plan

    if not (update or reference.is_dir()):
        raise InputError(f"{reference}: no reference tables; run this in elmbench's checkout")
    tables = {number: TABLES[number] for number in sorted(set(numbers or TABLES))}
    folders: dict[str, Path] = {}
    skipped: dict[str, str] = {}
    for name in dict.fromkeys(name for table in tables.values() for name in table.experiments):
        try:
            plan = make_plan(read_config(find_config(f"reproduce/{name}")), data_dir)
        except MissingInputError as error:
            if name.startswith("keel"):
                raise
            skipped[name] = error.reason
            continue
        folders[name] = RESULTS / plan.config.name
        execute_anew(plan, folders[name], jobs)

    verdicts, breaches = [], []
    for number, table in tables.items():
        if reasons := dict.fromkeys(skipped[n] for n in table.experiments if n in skipped):
            verdicts.append(f"Table {number}: skipped, since {'; '.join(reasons)}")
            continue
        table_folders = tuple(folders[name] for name in table.experiments)
        verdict, found = _check(number, table_folders, reference, update)
        verdicts.append(f"Table {number}: {verdict}")
        breaches += found
    if not numbers:
        verdict, found = check_scorecard(reference, update)
        verdicts, breaches = [*verdicts, f"Scorecard: {verdict}"], breaches + found
    if not (numbers or update):
        from elmbench.cli.reproduce_shipped import check_shipped

        more, found = check_shipped(data_dir, jobs)
        verdicts, breaches = verdicts + more, breaches + found
    say("\n".join(verdicts + breaches))
    if breaches:
        raise ElmbenchError(
            f"{len(breaches)} value(s) drifted from {reference} or the shipped results"
        )


def _check(
    number: int, folders: tuple[Path, ...], reference: Path, update: bool
) -> tuple[str, list[str]]:
    """Print a table, and compare it with its reference under each rule that was run."""
    from elmbench import atomic
    from elmbench.report.formats import as_csv, as_plain_text
    from elmbench.report.paper import TABLES, drift
    from elmbench.report.report import Report

    shown, metric = Report(folders, number), TABLES[number].checked_metric
    view, tolerance = shown.view(), TABLES[number].tolerance
    click.echo("\n".join(map(as_plain_text, shown.tables(view))))
    checked = replace(shown, metric=metric, select_by=metric)
    view = view if metric == shown.metric else checked.view()
    largest, breaches = 0.0, []
    for rule in [None] if TABLES[number].describes_data else view.results.rules:
        (table,) = replace(checked, selection=rule).tables(view)
        parts = [f"table{number}", None if metric == "gmean" else metric, rule]
        path = reference / f"{'-'.join(filter(None, parts))}.csv"
        if update:
            atomic.write_text(path, as_csv(table))
        found = drift(as_csv(table), path.read_text(encoding="utf-8"), tolerance)
        largest = max(largest, found.largest)
        breaches += [f"{path.name}: {breach}" for breach in found.breaches]
    state = "written" if update else "DRIFTED" if breaches else "matches the reference"
    allowed = f"{tolerance.cell:g} a cell, {tolerance.average:g} on an average"
    return f"{state} (largest difference {largest:g}; tolerance {allowed})", breaches


def check_scorecard(reference: Path, update: bool) -> tuple[str, list[str]]:
    """Compare the scorecard that the shipped results give with its reference, word for word."""
    from elmbench import atomic
    from elmbench.report.formats import as_csv
    from elmbench.report.paper import EXACT, drift
    from elmbench.report.scorecard import scorecard

    table, path = scorecard(), reference / "scorecard.csv"
    if update:
        atomic.write_text(path, as_csv(table))
    breaches = drift(as_csv(table), path.read_text(encoding="utf-8"), EXACT).breaches
    state = "written" if update else "DRIFTED" if breaches else "matches the shipped results"
    return f"{state} ({len(table.rows)} rows)", [f"{path.name}: {breach}" for breach in breaches]
