"""`elmbench report`."""

from pathlib import Path

import click

from elmbench.cli.options import say

# Spelt out, so that --help needs no NumPy. A test holds these lists to the report package.
RULES = ("test-mean", "test-fold", "validated")
GOALS = ("gmean", "accuracy", "balanced-accuracy", "f1", "mcc", "cost")
METRICS = (
    *(*GOALS, "rejection", "query-time", "src-share"),
    *("time", "class-accuracy", "optimism", "parameters", "data"),
)
FORMATS = ("text", "markdown", "csv", "latex")


@click.command()
@click.option(
    "--results",
    "folders",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A results folder; repeat to join several.  [default: the one that --table stands for]",
)
@click.option("--table", type=click.IntRange(1, 4), help="A table of the paper.")
@click.option("--metric", type=click.Choice(METRICS), default="gmean", help="What to show.")
@click.option(
    "--selection",
    type=click.Choice(RULES),
    help="How a grid's cell is chosen.  [default: test-mean and, if run, validated]",
)
@click.option("--select-by", type=click.Choice(GOALS), help="What the rule optimises.")
@click.option("--format", "form", type=click.Choice(FORMATS), default="text")
@click.option("--compare", is_flag=True, help="Add the paper's figure and the gap.")
@click.option("--spread", is_flag=True, help="Add standard deviations over folds and seeds.")
def report(
    folders: tuple[Path, ...],
    table: int | None,
    metric: str,
    selection: str | None,
    select_by: str | None,
    form: str,
    compare: bool,
    spread: bool,
) -> None:
    """Print tables from stored results. Nothing is fitted."""
    from elmbench.report.formats import WRITERS
    from elmbench.report.request import Request

    request = Request(folders, table, metric, selection, select_by, compare, spread)
    tables = request.tables(request.view())
    if form == "csv":  # one plain table, so its caption goes aside
        tables = tables[:1]
        say("\n".join([tables[0].caption, *tables[0].notes]))
    click.echo("\n".join(map(WRITERS[form], tables)), nl=False)
