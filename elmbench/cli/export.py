"""Defines `elmbench export`, which writes results as one summary CSV."""

import gzip
import lzma
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from elmbench.cli.options import say, say_remarks
from elmbench.cli.output import Output
from elmbench.errors import InputError
from elmbench.results.names import GOALS

_PACKERS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": partial(gzip.compress, mtime=0),
    ".xz": lzma.compress,
}


@click.command()
@click.option(
    "--results",
    "paths",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="A results folder or a summary; repeat to join several.  [default: the one run last]",
)
@click.option("--select-by", type=click.Choice(GOALS), help="What the rules optimise.")
@click.option("--out", required=True, type=click.Path(path_type=Path, dir_okay=False))
def export(paths: tuple[Path, ...], select_by: str | None, out: Path) -> None:
    """Write a summary: one CSV of the cells that each rule chooses, with all their scores.

    It has a row for each data set, method, seed, fold and rule, and `elmbench report --results`
    takes it in place of the folder. A name that ends in .csv.gz or .csv.xz compresses it.
    """
    from elmbench.report.paper import latest_results
    from elmbench.results.results import Results, summary_text

    pack = _PACKERS.get(out.suffix.lower())
    suffix = (out.with_suffix("") if pack else out).suffix.lower()
    if suffix != ".csv" and not Output(out).is_stream:
        raise InputError(
            f"--out {out}: a summary is a CSV, so its name must end in .csv, .csv.gz or .csv.xz"
        )
    results = Results(paths or [latest_results()], select_by)
    output = Output.checked(out, results.inputs())
    say_remarks(results.paths)
    text, notes = summary_text(results)
    for note in notes:
        say(f"Note: {note}")
    output.write(pack(text.encode()) if pack else text.encode())
    output.echo(out)
