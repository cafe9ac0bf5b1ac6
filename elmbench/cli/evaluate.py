"""Defines `elmbench evaluate`, which scores a saved model on labelled rows."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import click
import cloup

from elmbench.cli.options import examples, file_options, positive_option, report_option, say
from elmbench.cli.output import Output
from elmbench.cli.report import FIGURE_FORMATS
from elmbench.errors import InputError


@cloup.command(epilog=examples("evaluate parcels.model later.csv --by month --report parcels.html"))
@cloup.argument("model", type=click.Path(path_type=Path), help="A model that `fit` saved.")
@cloup.argument(
    "data", type=click.Path(path_type=Path), help="A file of rows whose classes are known."
)
@cloup.option_group(
    "What to show",
    click.option("--json", "as_json", is_flag=True, help="Print JSON, with shares from 0 to 1."),
    click.option(
        "--plot",
        type=click.Path(path_type=Path, dir_okay=False),
        help="Draw the curves of precision and calibration, and any --by, as PNG, SVG or PDF.",
    ),
    click.option(
        "--importances",
        is_flag=True,
        help="Add the average precision that is lost when each column is shuffled.",
    ),
    click.option(
        "--by",
        metavar="PERIOD|COLUMN",
        help="Add the scores of each day, week, month, quarter or year, or of a column's values.",
    ),
    report_option,
    positive_option,
)
@file_options
def evaluate(
    model: Path,
    data: Path,
    as_json: bool,
    plot: Path | None,
    importances: bool,
    by: str | None,
    report: Path | None,
    positive: str | None,
    **options: Any,
) -> None:
    """Score a model on labelled rows, and say if it keeps its promise."""
    from threadpoolctl import threadpool_limits

    from elmbench.model import evaluating, model_file, wording
    from elmbench.model.predictor import class_index
    from elmbench.reading.options import ReadOptions
    from elmbench.reading.table import Reading

    form = plot.suffix.lower().lstrip(".") if plot else FIGURE_FORMATS[0]
    if form not in FIGURE_FORMATS:
        raise InputError(f"--plot {plot}: the name must end in .{', .'.join(FIGURE_FORMATS)}")
    picture = Output.checked(plot, [model, data], "--plot") if plot else None
    page = Output.for_page(report, [model, data], plot) if report else None
    predictor = model_file.load(model)
    reading = Reading(str(data), ReadOptions(**options), predictor.schema, kept=(by,) if by else ())
    label = class_index(positive, predictor.classes)
    with threadpool_limits(1):  # more would spin between these small products
        found = evaluating.evaluate(predictor, reading, label, importances, by)
    for kind, remarks in (("Note", found.notes), ("Warning", found.warnings)):
        for remark in remarks:
            say(f"{kind}: {remark}")
    if picture:
        from elmbench.model.curves import curves
        from elmbench.report.figures import picture_of

        draw = partial(curves, found, data.name)
        picture.write(picture_of(draw, form, say=lambda text: say(f"Note: {text}")))
        say(f"Drew {plot}")
    if page:
        from elmbench.model.page import html_page

        page.write(html_page(predictor, found, data.name).encode())
        say(f"Wrote {report}")
    if as_json:
        click.echo(json.dumps(found.figures, indent=2, ensure_ascii=False))
        return
    figures, about = found.figures, wording.subject(found.classes, found.positive)
    click.echo(f"On {figures['rows']:,} rows, for {about}:")
    click.echo(wording.figure_table(figures, found.promised))
    if figures["brier"] is not None:
        click.echo(f"Brier score: {figures['brier']:.4f}")
    tables = [found.verdict, *wording.class_table(figures)]
    tables.append(wording.confusion_table(found.classes, found.answered.counts))
    if by is not None:
        tables.append(wording.period_table(by, figures["periods"]))
    if importances:
        tables.append(wording.importance_table(figures["importances"]))
    click.echo("\n" + "\n\n".join(tables))
