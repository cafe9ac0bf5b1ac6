"""Defines `elmbench report`, which makes tables and figures from stored results."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from operator import call
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from elmbench.cli.options import positive_option, say, say_remarks
from elmbench.cli.output import Output
from elmbench.errors import InputError
from elmbench.results.names import ABOUT_ONE_CLASS, GOALS, RULES

if TYPE_CHECKING:
    from elmbench.report.formats import Table
    from elmbench.report.report import Report

TABLE_FORMATS = ("text", "markdown", "csv", "latex", "html")
FIGURE_FORMATS = ("png", "svg", "pdf")

_BY_SUFFIX = {"txt": "text", "md": "markdown", "tex": "latex"}


class _LazyChoice(click.Choice[str]):
    """A choice whose values are looked up only when needed, so other commands start quickly."""

    def __init__(self, look_up: Callable[[], Iterable[str]]) -> None:
        self._look_up, self.case_sensitive = look_up, True

    @cached_property
    def choices(self) -> Sequence[str]:  # type: ignore[override]
        return tuple(self._look_up())


def _figures() -> Iterable[str]:
    from elmbench.report.catalogue import figures

    return figures()


def _metrics() -> Iterable[str]:
    from elmbench.report.report import metric_names

    return metric_names()


def _levels(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> tuple[tuple[str, float], ...]:
    try:
        return tuple((key, float(level)) for key, level in (text.split("=") for text in given))
    except ValueError:
        raise click.BadParameter("write it as in label_noise=0.1") from None


@click.command()
@click.option(
    "--results",
    "folders",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="A results folder, a summary, or the shipped `reference`, `reference/NAME`, "
    "`leaderboard`, `leaderboard-raw` or `leaderboard-multiclass`; repeat to join several.  "
    "[default: that of --table or --figure, or the one run last]",
)
@click.option("--table", type=click.IntRange(1, 9), help="A table of the paper.")
@click.option("--figure", type=_LazyChoice(_figures), help="A figure of the paper, or a plot.")
@click.option(
    "--metric",
    "metrics",
    type=_LazyChoice(_metrics),
    multiple=True,
    help="What to show; repeat for several tables.  "
    "[default: gmean, or standings for a leaderboard]",
)
@click.option(
    "--selection",
    type=click.Choice(list(RULES)),
    help="How a grid's cell is chosen.  [default: validated, if it was run, or test-mean]",
)
@click.option("--select-by", type=click.Choice(GOALS), help="What the rule optimises.")
@positive_option
@click.option(
    "--format",
    "form",
    type=click.Choice(TABLE_FORMATS + FIGURE_FORMATS),
    help="[default: by the suffix of --out, or text or png]",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write here.  [default: standard output, or figure-NAME.png]",
)
@click.option(
    "--scorecard", is_flag=True, help="Set the three papers against the shipped results, by item."
)
@click.option("--readings", is_flag=True, help="List the readings that the scorecard tried.")
@click.option(
    "--compare/--no-compare",
    default=None,
    help="Add the paper's figure and the gap.  [default: for a --table of `reference` as text]",
)
@click.option("--spread", is_flag=True, help="Add standard deviations over folds and seeds.")
@click.option("--stats", is_flag=True, help="Show gains, verdicts and ranks instead.")
@click.option(
    "--pooled/--no-pooled",
    default=None,
    help="Add up a seed's counts over its folds, then score.  [default: for a leaderboard]",
)
@click.option("--control", metavar="LABEL", help="Compare this method with each of the others.")
@click.option(
    "--parameter",
    "parameters",
    multiple=True,
    metavar="NAME",
    help="An axis of --figure sensitivity.",
)
@click.option("--notes/--no-notes", default=True, help="Print the notes under a table.")
@click.option("--caption/--no-caption", default=True, help="Print the caption under a figure.")
@click.option("--dataset", "datasets", multiple=True, metavar="NAME", help="Only these rows.")
@click.option(
    "--exclude",
    "excluded",
    multiple=True,
    metavar="NAME",
    help="Leave out this data set, or this family of them.",
)
@click.option(
    "--level",
    "levels",
    multiple=True,
    callback=_levels,
    metavar="CONDITION=LEVEL",
    help="Only the rows at this level, such as label_noise=0.1; the other conditions are then 0.",
)
@click.option("--method", "methods", multiple=True, metavar="LABEL", help="Only these columns.")
def report(
    form: str | None,
    out: Path | None,
    metrics: tuple[str, ...],
    caption: bool,
    scorecard: bool,
    readings: bool,
    compare: bool | None,
    pooled: bool | None,
    **options: Any,
) -> None:
    """Make tables and figures from stored results. Nothing is fitted."""
    from elmbench.report.report import Report

    form = _format(form, out, is_figure=options["figure"] is not None)
    plain = Report(compare=bool(compare), **options)
    if scorecard or readings:
        if metrics or pooled or replace(plain, folders=(), notes=True) != Report():
            raise InputError("--scorecard and --readings take only --format, --out and --no-notes")
        output = Output.checked(out, ()) if out else None
        _emit(_judged(plain, form, scorecard=scorecard, readings=readings), output)
        return
    reports = plain.for_each(metrics, pooled, as_page=form == "html")
    if compare is None and form == "text":  # programs read the other formats' columns
        reports = [replace(each, compare=each.is_shipped_paper_table) for each in reports]
    # --positive need only concern one of the metrics.
    asked = next((r for r in reports if r.metric in ABOUT_ONE_CLASS), reports[0])
    view = asked.view()
    if asked.figure:
        out = out or Path(f"figure-{asked.figure}.{form}")
    output = Output.checked(out, view.results.inputs()) if out else None
    say_remarks(view.results.paths)
    note = cache(lambda text: say(f"Note: {text}"))  # a page's figures would each repeat it
    if asked.figure and output:
        from elmbench.report.figures import render

        if len(reports) > 1:
            raise InputError("a figure shows one --metric")
        measure, rule = asked.measure(), asked.rules(view)[-1]
        output.write(render(asked.figure, view, measure, rule, form, say=note, captioned=caption))
        output.echo(out)
        return
    if form == "html":
        from elmbench.report.page import html_page

        text = html_page(reports, view, note)
    else:
        most = 1 if form == "csv" else None  # one plain table a metric
        text = _written([table for each in reports for table in each.tables(view)[:most]], form)
    _emit(text, output)


def _judged(asked: "Report", form: str, *, scorecard: bool, readings: bool) -> str:
    """Write the scorecard, its readings or both."""
    from elmbench.report import scorecard as judging
    from elmbench.report.formats import as_html
    from elmbench.results import shipped

    reference = Path(shipped.REFERENCE)
    if set(asked.folders) - {reference}:
        raise InputError("the scorecard is about the shipped results; give --results reference")
    if not shipped.meant_by(reference):
        raise InputError(
            f"{reference} is yours, and hides the shipped results; work in another folder"
        )
    if form == "latex":
        raise InputError("the scorecard is too wide for LaTeX; use text, markdown, csv or html")
    makers = [judging.scorecard] * scorecard + [judging.readings] * readings
    tables = [table if asked.notes else replace(table, notes=[]) for table in map(call, makers)]
    if form == "html":
        from elmbench.report.page import document

        return document("The scorecard", list(map(as_html, tables)))
    return _written(tables, form)


def _written(tables: Sequence["Table"], form: str) -> str:
    from elmbench.report.formats import WRITERS

    for table in tables if form == "csv" else ():
        say("\n".join([table.caption, *table.notes]))
    return "\n".join(map(WRITERS[form], tables))


def _emit(text: str, output: Output | None) -> None:
    if output:
        output.write(text.encode())
    else:
        click.echo(text, nl=False)


def _format(given: str | None, out: Path | None, is_figure: bool) -> str:
    allowed = FIGURE_FORMATS if is_figure else TABLE_FORMATS
    suffix = out.suffix.lower().lstrip(".") if out else ""
    form = given or _BY_SUFFIX.get(suffix, suffix) or allowed[0]
    if form not in allowed:
        kind = "figure" if is_figure else "table"
        raise InputError(f"a {kind} cannot be {form}; --format may be {', '.join(allowed)}")
    return form
