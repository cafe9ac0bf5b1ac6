"""Defines `elmbench report`, which makes tables and figures from stored results."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from operator import call
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import cloup

from elmbench.cli.options import examples, positive_option, say, say_remarks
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


class _Listing(cloup.Option):
    """An option whose many choices are listed after its help, where they can be wrapped."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        record = super().get_help_record(ctx)
        assert isinstance(self.type, click.Choice)
        return record and (record[0], f"{record[1]}  [one of: {', '.join(self.type.choices)}]")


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


@cloup.command(
    epilog=examples(
        "report --results reference --table 3",
        "report --results results/mine --results leaderboard --stats --control mine",
        "report --figure ranks --out ranks.pdf",
    )
)
@cloup.option_group(
    "Which results",
    click.option(
        "--results",
        "folders",
        multiple=True,
        type=click.Path(path_type=Path),
        metavar="PATH",
        help="A results folder, a summary, or the shipped `reference`, `reference/NAME`, "
        "`leaderboard`, `leaderboard-raw` or `leaderboard-multiclass`. Repeat it to join several.  "
        "[default: the experiment of --table or --figure, or the one run last]",
    ),
    click.option(
        "--dataset", "datasets", multiple=True, metavar="NAME", help="Show only this data set."
    ),
    click.option(
        "--exclude",
        "excluded",
        multiple=True,
        metavar="NAME",
        help="Leave out this data set, or this family of them.",
    ),
    click.option(
        "--level",
        "levels",
        multiple=True,
        callback=_levels,
        metavar="CONDITION=LEVEL",
        help="Show only the data sets at this level of damage, such as label_noise=0.1.",
    ),
    click.option(
        "--method", "methods", multiple=True, metavar="LABEL", help="Show only this method."
    ),
)
@cloup.option_group(
    "What to show",
    click.option(
        "--metric",
        "metrics",
        cls=_Listing,
        type=_LazyChoice(_metrics),
        multiple=True,
        metavar="NAME",
        help="The score to show, or another table. Repeat it for several.  "
        "[default: gmean, or a leaderboard's standings]",
    ),
    click.option("--stats", is_flag=True, help="Test the methods against each other."),
    click.option("--control", metavar="LABEL", help="Compare this method with each of the others."),
    click.option("--spread", is_flag=True, help="Add standard deviations over folds and seeds."),
    click.option(
        "--figure",
        cls=_Listing,
        type=_LazyChoice(_figures),
        metavar="NAME",
        help="Draw a figure. A number is one of the paper's.",
    ),
    click.option(
        "--parameter",
        "parameters",
        multiple=True,
        metavar="NAME",
        help="Put this parameter on an axis of --figure sensitivity.",
    ),
)
@cloup.option_group(
    "How scores are computed",
    click.option(
        "--selection",
        type=click.Choice(list(RULES)),
        help="The rule that picks one cell of each method's grid. Only `validated` sees no test "
        "data.  [default: validated, if the run has inner folds, or else test-mean]",
    ),
    click.option(
        "--select-by",
        cls=_Listing,
        type=click.Choice(GOALS),
        metavar="METRIC",
        help="The metric by which the rule picks.  [default: the config's, usually gmean]",
    ),
    click.option(
        "--pooled/--no-pooled",
        default=None,
        help="Add up each seed's right and wrong answers over its folds before scoring them.  "
        "[default: for a leaderboard]",
    ),
    positive_option,
)
@cloup.option_group(
    "The papers",
    click.option(
        "--table", type=click.IntRange(1, 9), metavar="N", help="Show the paper's Table N."
    ),
    click.option(
        "--compare/--no-compare",
        default=None,
        help="Add the published score and the gap to it.  "
        "[default: for a --table of `reference` as text]",
    ),
    click.option(
        "--scorecard", is_flag=True, help="Say which results of the three papers elmbench confirms."
    ),
    click.option(
        "--readings", is_flag=True, help="List what else was tried where a result differs."
    ),
)
@cloup.option_group(
    "What to write",
    click.option(
        "--out",
        type=click.Path(path_type=Path, dir_okay=False),
        help="Write to this file.  [default: standard output, or figure-NAME.png]",
    ),
    click.option(
        "--format",
        "form",
        type=click.Choice(TABLE_FORMATS + FIGURE_FORMATS),
        help="The format to write.  [default: by the suffix of --out, or else text or png]",
    ),
    click.option(
        "--notes/--no-notes",
        default=None,
        help="Print all the notes under a table, or none.  [default: all, but as text only those "
        "that you must not miss]",
    ),
    click.option("--caption/--no-caption", default=True, help="Print the caption under a figure."),
)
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
    from elmbench.report.terminal import for_terminal

    form = _format(form, out, is_figure=options["figure"] is not None)
    plain = Report(compare=bool(compare), **options)
    if scorecard or readings:
        if metrics or pooled or replace(plain, folders=(), notes=None) != Report():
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
        make = for_terminal if form == "text" else Report.tables
        text = _written([table for each in reports for table in make(each, view)[:most]], form)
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
    tables = [replace(t, notes=[]) if asked.notes is False else t for t in map(call, makers)]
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
