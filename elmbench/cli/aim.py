"""Defines `elmbench aim`, which gives a saved model another threshold."""

from pathlib import Path

import click
import cloup

from elmbench.cli.options import aim_options, examples, say
from elmbench.cli.output import Output
from elmbench.errors import InputError


@cloup.command(epilog=examples("aim parcels.model --recall 0.7 --out seventy.model"))
@cloup.argument("model", type=click.Path(path_type=Path), help="A model that `fit` saved.")
@aim_options
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="NEW_MODEL",
    help="The file to save it in.",
)
def aim(
    model: Path, recall: float | None, precision: float | None, cost: float | None, out: Path
) -> None:
    """Give a model the threshold for a new aim.

    It needs no data, and sets the threshold that a new fit would.
    """
    from elmbench.model import model_file, wording
    from elmbench.model.operating_point import aim_of
    from elmbench.workers.process import exit_quickly

    exit_quickly()
    if (stated := aim_of(recall, precision, cost)) is None:
        raise InputError("give the new aim with one of --recall, --precision and --cost")
    output = Output.for_model(out, [model])
    predictor = model_file.load(model).with_aim(stated)
    output.write(model_file.packed(predictor))
    output.echo(f"Saved {out}: {model} with a new threshold")
    output.echo(wording.outlook(predictor))
    for remark in wording.remarks(predictor):
        say(remark)
