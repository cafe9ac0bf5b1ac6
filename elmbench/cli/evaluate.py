"""Defines `elmbench evaluate`, which scores a saved model on labelled rows."""

import json
from pathlib import Path
from typing import Any

import click

from elmbench import shell
from elmbench.cli.options import class_index, file_options, positive_option, say
from elmbench.cli.output import Output
from elmbench.cli.report import FIGURE_FORMATS
from elmbench.errors import InputError


@click.command()
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("data", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with shares from 0 to 1.")
@click.option(
    "--plot",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Draw the precision-recall and calibration curves into this PNG, SVG or PDF.",
)
@click.option(
    "--importances",
    is_flag=True,
    help="Add the average precision that is lost when each column is shuffled.",
)
@positive_option
@file_options
def evaluate(
    model: Path,
    data: Path,
    as_json: bool,
    plot: Path | None,
    importances: bool,
    positive: str | None,
    **options: Any,
) -> None:
    """Score a saved model on the labelled rows of DATA."""
    from elmbench.model import evaluating, model_file, wording
    from elmbench.reading.options import ReadOptions

    form = plot.suffix.lower().lstrip(".") if plot else FIGURE_FORMATS[0]
    if form not in FIGURE_FORMATS:
        raise InputError(f"--plot {plot}: the name must end in .{', .'.join(FIGURE_FORMATS)}")
    output = Output.checked(plot, [model, data], "--plot") if plot else None
    predictor = model_file.load(model)
    label = class_index(positive, predictor.classes)
    found = evaluating.evaluate(predictor, data, ReadOptions(**options), label, importances)
    for note in found.notes:
        say(f"Note: {note}")
    if share := found.share_trained_on:
        which = (
            "these are" if share > 0.85 else f"about {round(share, 1) or share:.0%} of these are"
        )
        say(
            f"Warning: {which} the model's training rows, so the figures are too good. "
            f"`elmbench data info {shell.quoted(str(model))}` shows what to expect on new rows."
        )
    if output:
        from elmbench.model.curves import curves
        from elmbench.report.figures import picture_of

        drawn = found.answered, found.probabilities, found.classes, found.positive, data.name
        output.write(
            picture_of(lambda: curves(*drawn), form, say=lambda text: say(f"Note: {text}"))
        )
        say(f"Drew {plot}")
    if as_json:
        click.echo(json.dumps(found.figures, indent=2, ensure_ascii=False))
        return
    about = wording.subject(found.classes, found.positive)
    click.echo(
        f"On {found.figures['rows']:,} rows, for {about}:\n{wording.figure_table(found.figures)}"
    )
    if found.figures["brier"] is not None:
        click.echo(f"Brier score: {found.figures['brier']:.4f}")
    for table in wording.class_table(found.figures):
        click.echo(f"\n{table}")
    click.echo(f"\n{wording.confusion_table(found.classes, found.answered.counts)}")
    if importances:
        click.echo(f"\n{wording.importance_table(found.figures['importances'])}")
