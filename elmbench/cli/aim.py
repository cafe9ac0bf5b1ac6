"""Defines `elmbench aim`, which gives a saved model another threshold."""

from pathlib import Path

import click

from elmbench.cli.options import aim_options, say
from elmbench.cli.output import Output
from elmbench.errors import InputError


@click.command()
@click.argument("model", type=click.Path(path_type=Path))
@aim_options
@click.option(
    "--out", required=True, type=click.Path(path_type=Path, dir_okay=False), metavar="NEW_MODEL"
)
def aim(
    model: Path, recall: float | None, precision: float | None, cost: float | None, out: Path
) -> None:
    """Save MODEL with the threshold for a new aim, as a new fit would set it. It needs no data."""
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
