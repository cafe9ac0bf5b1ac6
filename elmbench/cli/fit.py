"""Defines `elmbench fit`, which fits a model to a data set and saves it."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from elmbench.cli.options import (
    class_index,
    data_dir_option,
    is_model,
    jobs_option,
    positive_option,
    read_options,
    say,
)
from elmbench.cli.output import Output
from elmbench.errors import InputError, listing

if TYPE_CHECKING:
    from elmbench.model.fitting import Fitted
    from elmbench.model.operating_point import Aim

SHARE = click.FloatRange(0, 1, min_open=True)


@click.command()
@click.argument("data")
@click.option(
    "--method",
    default="auto-welm",
    show_default=True,
    metavar="NAME",
    help="One from `elmbench methods`.",
)
@click.option("--out", required=True, type=click.Path(path_type=Path, dir_okay=False))
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUES",
    help="A parameter's values, such as C=1,2^10 or l=100.  [default: the method's grid]",
)
@click.option("--folds", type=click.IntRange(2, 100), default=5, show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--recall", type=SHARE, metavar="R", help="Set the threshold to catch this share.")
@click.option("--precision", type=SHARE, metavar="P", help="Set it so that this share is right.")
@click.option(
    "--cost",
    type=click.FloatRange(0, 1e12, min_open=True),
    metavar="RATIO",
    help="Set it for a miss that costs as much as this many false alarms.",
)
@positive_option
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
    positive: str | None,
    jobs: int | None,
    data_dir: Path,
    **options: Any,
) -> None:
    """Fit a model to DATA, save it, and say what to expect of it on new rows."""
    from elmbench.datasets.arrangement import arranged_for_folds
    from elmbench.datasets.catalogue import load_named_or_file
    from elmbench.model import model_file, wording
    from elmbench.model.fitting import estimate_seeds, fit_best, grid_for
    from elmbench.reading.options import ReadOptions
    from elmbench.report.view import describe_values
    from elmbench.workers.process import exit_quickly

    exit_quickly()
    aim = _aim({kind: options.pop(kind) for kind in ("recall", "precision", "cost")})
    grid = grid_for(method, dict(map(_setting, settings)))
    output = Output.checked(out, [Path(data)])
    if not output.is_stream and out.exists() and out.stat().st_size and not is_model(out):
        raise InputError(f"--out {out} would overwrite a file that is not a model")
    reading = ReadOptions(**options)
    rows = load_named_or_file(data, reading, data_dir).whole
    if Path(data).exists():
        rows = arranged_for_folds(rows, reading, folds, estimate_seeds(seed), in_blocks=True)
    out.parent.mkdir(parents=True, exist_ok=True)
    label = class_index(positive, rows.classes)
    for note in rows.notes:
        say(f"Note: {note}")
    fitted = fit_best(rows, grid, folds, seed, jobs, progress=True, aim=aim, positive=label)
    if pooled := [repr(column.name) for column in fitted.predictor.columns if column.pooled]:
        say(f"Note: levels that few rows or groups share are not saved, in {listing(pooled)}")
    if fitted.n_rows < len(rows.y):
        say(
            f"Note: the largest classes were thinned, which left {fitted.n_rows:,} rows; the "
            "probabilities, the threshold and the figures are for the class rates of all rows"
        )
    output.write(model_file.packed(fitted.predictor))
    shown = [key for key, values in grid.axes.items() if len(values) > 1 or key in ("C", "l")]
    cell = [f"{k} = {describe_values(k, [fitted.predictor.parameters[k]])}" for k in shown]
    output.echo(f"Saved {out}: {', '.join([method, *cell])}; fitted on {len(rows.y)} rows")
    output.echo(_outlook(fitted))
    for remark in wording.remarks(fitted.predictor):
        say(remark)
    for warning in _warnings(fitted):
        say(f"Warning: {warning}")


def _aim(given: dict[Any, float | None]) -> "Aim | None":
    from elmbench.model.operating_point import Aim

    aims = [Aim(kind, value) for kind, value in given.items() if value is not None]
    if len(aims) > 1 or any(aim.value != aim.value for aim in aims):
        raise InputError("give one number, for only one of --recall, --precision and --cost")
    return aims[0] if aims else None


def _outlook(fitted: "Fitted") -> str:
    from elmbench.model import wording

    predictor, expected = fitted.predictor, fitted.predictor.expected or {}
    caveat = (
        f", choosing anew among {fitted.n_cells} cells in each fold" if fitted.n_cells > 1 else ""
    )
    gmean = "n/a" if expected["gmean"] is None else f"{100 * expected['gmean']:.2f}%"
    about = wording.subject(predictor.classes, predictor.positive)
    lines = [
        f"Gmean in {wording.validation(predictor)}: {gmean}{caveat}",
        wording.threshold(predictor),
        *wording.privacy(predictor),
        f"\nWhat to expect on new rows, for {about}:",
        wording.figure_table(expected),
    ]
    tables = wording.class_table(expected)
    if fitted.thresholds:
        tables.append(wording.threshold_table(fitted.thresholds))
    return "\n\n".join(["\n".join(lines), *tables, *wording.what_matters(predictor)])


def _warnings(fitted: "Fitted") -> Iterator[str]:
    predictor, expected = fitted.predictor, fitted.predictor.expected or {}
    if point := predictor.point:
        ends = expected["intervals"].get(point.aim.kind)
        unmet = f"the aim of {point.aim} cannot be met"
        if point.shortfall:
            yield f"{unmet}: {point.shortfall}. The nearest threshold is saved."
        elif ends and ends[1] < point.aim.value:
            found = expected[point.aim.kind]
            yield f"{unmet} on new rows, it seems: cross-validation gave {found:.1%}."
    if fitted.missed:
        sizes = dict(zip(predictor.classes, predictor.class_sizes, strict=True))
        missed = listing(f"{name!r} ({sizes[name]} of the rows)" for name in fitted.missed)
        chooser = "balanced accuracy" if len(sizes) > 2 else "the rule for ties"
        instead = f", so {chooser} chose the cell" if fitted.n_cells > 1 and not point else ""
        yield f"no row of {missed} was predicted right. That makes Gmean 0{instead}."


def _setting(given: str) -> tuple[str, list[Any]]:
    from elmbench.reading.yaml_file import scalar

    key, equals, values = given.partition("=")
    if not equals:
        raise InputError(f"--set {given}: expected KEY=VALUES, such as C=1,2^10")
    return key.strip(), [scalar(value.strip()) for value in values.strip("[] ").split(",")]
