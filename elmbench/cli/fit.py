"""Defines `elmbench fit`, which fits a model to a data set and saves it."""

from pathlib import Path
from typing import Any

import click
import cloup

from elmbench.cli.options import (
    aim_options,
    data_dir_option,
    examples,
    jobs_option,
    positive_option,
    read_options,
    report_option,
    say,
)
from elmbench.cli.output import Output
from elmbench.errors import InputError


@cloup.command(
    epilog=examples(
        "fit parcels.csv --out parcels.model",
        "fit parcels.csv --target outcome --recall 0.8 --out parcels.model",
    )
)
@cloup.argument("data", help="A file of labelled rows, or a name from `elmbench data list`.")
@cloup.option_group(
    "What to write",
    click.option(
        "--out",
        required=True,
        type=click.Path(path_type=Path, dir_okay=False),
        help="The file to save the model in.",
    ),
    report_option,
)
@aim_options
@cloup.option_group(
    "How to fit",
    click.option(
        "--method",
        default="auto-welm",
        show_default=True,
        metavar="NAME",
        help="A method from `elmbench methods`.",
    ),
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="KEY=VALUES",
        help="The values to try for a parameter, such as C=1,2^10.  [default: the method's grid]",
    ),
    positive_option,
    click.option(
        "--folds",
        type=click.IntRange(2, 100),
        default=5,
        show_default=True,
        metavar="N",
        help="The number of folds in which the model is tested.",
    ),
    click.option(
        "--seed",
        type=click.IntRange(min=0),
        default=0,
        show_default=True,
        metavar="N",
        help="The number that fixes every random draw.",
    ),
)
@read_options
@jobs_option
@data_dir_option
def fit(
    data: str,
    method: str,
    out: Path,
    settings: tuple[str, ...],
    folds: int,
    seed: int,
    recall: float | None,
    precision: float | None,
    cost: float | None,
    report: Path | None,
    positive: str | None,
    jobs: int | None,
    data_dir: Path,
    **options: Any,
) -> None:
    """Fit a model, and say what to expect of it on new rows."""
    from elmbench.model import model_file, wording
    from elmbench.model.making import make_model
    from elmbench.model.operating_point import aim_of
    from elmbench.reading.options import ReadOptions
    from elmbench.report.view import describe_values
    from elmbench.workers.process import exit_quickly

    exit_quickly()
    aim, values = aim_of(recall, precision, cost), dict(map(_setting, settings))
    output = Output.for_model(out, [Path(data)])
    page = Output.for_page(report, [Path(data)], out) if report else None
    asked = ReadOptions(**options), method, values, aim, positive, folds, seed, jobs, data_dir
    predictor = make_model(data, *asked, say=lambda note: say(f"Note: {note}"))
    output.write(model_file.packed(predictor))
    sizes, parameters = predictor.grid_sizes or {}, predictor.parameters
    shown = (key for key, size in sizes.items() if size > 1 or key in ("C", "l"))
    cell = [method, *(f"{key} = {describe_values(key, [parameters[key]])}" for key in shown)]
    output.echo(f"Saved {out}: {', '.join(cell)}; fitted on {sum(predictor.class_sizes)} rows")
    output.echo(wording.outlook(predictor))
    for remark in wording.remarks(predictor):
        say(remark)
    if page:
        from elmbench.model.page import html_page

        page.write(html_page(predictor).encode())
        say(f"Wrote {report}")


def _setting(given: str) -> tuple[str, list[Any]]:
    from elmbench.reading.yaml_file import scalar

    key, equals, values = given.partition("=")
    if not equals:
        raise InputError(f"--set {given}: expected KEY=VALUES, such as C=1,2^10")
    return key.strip(), [scalar(value.strip()) for value in values.strip("[] ").split(",")]
