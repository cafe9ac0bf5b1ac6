"""Defines `elmbench predict`, which labels new rows with a saved model."""

import csv
import io
import sys
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import cloup

from elmbench.cli.options import examples, file_options, positive_option, say, say_drift
from elmbench.cli.output import Output, held_back
from elmbench.errors import InputError, listing
from elmbench.spreadsheet import as_text

if TYPE_CHECKING:
    from elmbench.model.predicting import Lines
    from elmbench.reading.table import Mentions


@cloup.command(
    epilog=examples("predict parcels.model this_week.csv --keep parcel --probabilities --top 10")
)
@cloup.argument("model", type=click.Path(path_type=Path), help="A model that `fit` saved.")
@cloup.argument("data", type=click.Path(path_type=Path), help="A file of new rows.")
@cloup.option_group(
    "What to write",
    click.option(
        "--out",
        type=click.Path(path_type=Path, dir_okay=False),
        help="Write the CSV to this file.  [default: standard output]",
    ),
    click.option("--probabilities", is_flag=True, help="Add a column p_LABEL for each class."),
    click.option("--keep", metavar="COLUMN", multiple=True, help="A column of DATA to put first."),
    click.option(
        "--top",
        type=click.IntRange(min=1),
        metavar="N",
        help="Write only the N rows likeliest to be of the rare class, the likeliest first.",
    ),
    click.option(
        "--reasons",
        type=click.IntRange(1, 1000),
        metavar="N",
        help="Add the N columns that raise each row's risk most, "
        "with their values, and the factor by which each raises the odds.",
    ),
    positive_option,
    click.option(
        "--verbatim",
        is_flag=True,
        help="Do not guard text such as +ve or =x with an apostrophe, which keeps a spreadsheet "
        "from running it.",
    ),
)
@file_options
def predict(
    model: Path,
    data: Path,
    out: Path | None,
    probabilities: bool,
    keep: tuple[str, ...],
    top: int | None,
    reasons: int | None,
    positive: str | None,
    verbatim: bool,
    **options: Any,
) -> None:
    """Label new rows with a model.

    The result is a CSV with a line for each row of DATA. Columns are matched by name.
    """
    from threadpoolctl import threadpool_limits

    from elmbench.model import model_file
    from elmbench.model.new_rows import NewFile
    from elmbench.model.predicting import Predictions
    from elmbench.model.predictor import class_index
    from elmbench.reading.options import ReadOptions
    from elmbench.reading.table import Mentions
    from elmbench.workers.process import exit_quickly

    exit_quickly()
    output = Output.checked(out, [model, data]) if out else None
    predictor = model_file.load(model)
    if positive is not None and not (top or reasons):
        raise InputError(
            "--positive goes with --top or --reasons; the threshold is set by `elmbench fit`"
        )
    label = predictor.positive if positive is None else class_index(positive, predictor.classes)
    if top and label is None:
        raise InputError(f"--top needs --positive to name one of {listing(predictor.classes)}")
    rows, guarded = NewFile(predictor, data, ReadOptions(**options), keep), Mentions(distinct=True)
    found = Predictions(predictor, probabilities, reasons or 0, label)
    encoding = "utf-8" if output else sys.stdout.encoding
    # More threads would double the CPU time of these small products, and save little.
    with output.opened() if output else held_back(sys.stdout.buffer) as file, threadpool_limits(1):
        for lines in found.of_likeliest(rows, top) if top else found.of_all(rows):
            text = io.StringIO()
            writer = csv.writer(text, lineterminator="\n")
            writer.writerows(lines if verbatim else _as_text(lines, guarded))
            file.write(text.getvalue().encode(encoding, errors="replace"))
        for note in rows.notes():
            say(f"Note: {note}")
        say_drift(found.watch.drift())
        if found.rejected:
            say(f"Note: {found.rejected} row(s) were rejected, and have an empty label")
        if reasons and label is None:
            say("Note: each row's reasons are for its own label; --positive names a class for all")
        if guarded:
            say(
                f"Note: {guarded.listed(3)} got a leading apostrophe, or a spreadsheet would take "
                "it for a formula; --verbatim leaves it unchanged"
            )


def _as_text(lines: "Lines", guarded: "Mentions") -> "Lines":
    """Escape each cell that a spreadsheet would run as a formula, and add it to `guarded`."""
    cells = dict.fromkeys(chain.from_iterable(lines))
    changes = {cell: safe for cell in cells if (safe := as_text(cell)) != cell}
    guarded.add(changes)
    return [[changes.get(cell, cell) for cell in line] for line in lines] if changes else lines
