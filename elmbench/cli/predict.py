"""`elmbench predict`."""

import csv
import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from elmbench.cli.options import class_index, file_options, positive_option, say
from elmbench.cli.output import Output
from elmbench.errors import InputError, listing
from elmbench.spreadsheet import as_text

if TYPE_CHECKING:
    from elmbench.deployment.predictor import NewRows, Predictor


@click.command()
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("data", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write here.  [default: standard output]",
)
@click.option("--probabilities", is_flag=True, help="Add a column p_LABEL for each class.")
@click.option("--keep", metavar="COLUMN", multiple=True, help="A column of DATA to put first.")
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    help="Only the N rows likeliest to be of the rare class, the likeliest first.",
)
@positive_option
@click.option("--verbatim", is_flag=True, help="Put no apostrophe before text like +ve or =x.")
@file_options
def predict(
    model: Path,
    data: Path,
    out: Path | None,
    probabilities: bool,
    keep: tuple[str, ...],
    top: int | None,
    positive: str | None,
    verbatim: bool,
    **options: Any,
) -> None:
    """Label each row of DATA, as a CSV with a line for each. Columns are matched by name."""
    from elmbench.datasets.readers.options import ReadOptions
    from elmbench.deployment import model_file

    output = Output.checked(out, [model, data]) if out else None
    predictor = model_file.load(model)
    rows = predictor.read(data, ReadOptions(**options), keep)
    if positive is not None and not top:
        raise InputError("--positive goes with --top; the threshold is set by `elmbench fit`")
    notes = list(rows.notes)
    lines = list(zip(*_columns(predictor, rows, probabilities, notes), strict=True))
    if top:
        lines[1:] = [lines[1 + row] for row in _likeliest(predictor, rows, positive)[:top]]
    if not verbatim:
        lines = _guarded(lines, notes)
    for note in notes:
        say(f"Note: {note}")
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    if output:
        output.write(text.getvalue().encode())
    else:
        click.echo(text.getvalue(), nl=False)


def _columns(
    predictor: "Predictor", rows: "NewRows", probabilities: bool, notes: list[str]
) -> list[list[str]]:
    """Each with its name on top."""
    labels = predictor.labels(rows.X)
    name = f"predicted {predictor.target}" if predictor.target in rows.kept else predictor.target
    answers = {name: [label or "" for label in labels]}
    if probabilities:
        for label, shares in zip(predictor.classes, predictor.probabilities(rows.X).T, strict=True):
            answers[f"p_{label}"] = [f"{share:.8g}" for share in shares.tolist()]
    empty = rows.empty.tolist()
    if rejected := sum(label is None and not e for label, e in zip(labels, empty, strict=True)):
        notes.append(f"{rejected} row(s) were rejected, and have an empty label")
    kept = [[name, *cells] for name, cells in rows.kept.items()]
    return kept + [
        [name, *("" if e else cell for cell, e in zip(cells, empty, strict=True))]
        for name, cells in answers.items()
    ]


def _likeliest(predictor: "Predictor", rows: "NewRows", positive: str | None) -> list[int]:
    label = predictor.positive if positive is None else class_index(positive, predictor.classes)
    if label is None:
        raise InputError(f"--top needs --positive to name one of {listing(predictor.classes)}")
    order = (-predictor.rankings(rows.X)[:, label]).argsort(kind="stable")
    return [row for row in order.tolist() if not rows.empty[row]]


def _guarded(lines: list[tuple[str, ...]], notes: list[str]) -> list[tuple[str, ...]]:
    safe = [tuple(map(as_text, line)) for line in lines]
    pairs = (pair for both in zip(lines, safe, strict=True) for pair in zip(*both, strict=True))
    if changed := dict.fromkeys(cell for cell, written in pairs if cell != written):
        notes.append(
            f"{listing(changed, 3)} got a leading apostrophe, or a spreadsheet would take it for "
            "a formula; --verbatim leaves it unchanged"
        )
    return safe
