"""Defines `elmbench export`, which writes results as one summary CSV or as a bundle."""

import gzip
import lzma
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import cloup

from elmbench.cli.options import data_dir_option, examples, say, say_remarks
from elmbench.cli.output import Output
from elmbench.errors import InputError
from elmbench.results.names import GOALS

_PACKERS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": partial(gzip.compress, mtime=0),
    ".xz": lzma.compress,
}


@cloup.command(
    epilog=examples(
        "export --results results/quickstart --out summary.csv", "export --bundle for-review"
    )
)
@cloup.option_group(
    "Which results",
    click.option(
        "--results",
        "paths",
        multiple=True,
        type=click.Path(path_type=Path),
        metavar="PATH",
        help="A results folder or a summary; repeat to join several.  [default: the one run last]",
    ),
    click.option(
        "--select-by",
        type=click.Choice(GOALS),
        help="The metric by which each cell is chosen.  [default: the config's]",
    ),
)
@cloup.option_group(
    "What to write (give one)",
    click.option(
        "--out",
        type=click.Path(path_type=Path, dir_okay=False),
        help="Write a summary to this file.",
    ),
    click.option(
        "--bundle",
        type=click.Path(path_type=Path),
        metavar="FOLDER",
        help="Write a new folder from which others can repeat the experiment.",
    ),
)
@data_dir_option
def export(
    paths: tuple[Path, ...],
    select_by: str | None,
    out: Path | None,
    bundle: Path | None,
    data_dir: Path,
) -> None:
    """Write a summary of results, or a bundle that repeats them.

    A summary is one CSV of the cells that each rule chooses, with a row for each data set, method,
    seed, fold and rule. `elmbench report --results` takes it in place of the folder. A name that
    ends in .csv.gz or .csv.xz compresses it.

    A bundle has the summary, the config, your method's files, the versions of the packages and the
    commands, but no data. Making one loads your method's code, as `run` does.
    """
    if (out is None) == (bundle is None):
        raise InputError("give either --out for a summary, or --bundle for a folder")
    from elmbench.report.paper import latest_results

    paths = paths or (latest_results(),)
    if out:
        _write_summary(paths, select_by, out)
    elif bundle:
        _write_bundle(paths, select_by, bundle, data_dir)


def _write_bundle(
    paths: tuple[Path, ...], select_by: str | None, folder: Path, data_dir: Path
) -> None:
    from elmbench.bundle import write_bundle
    from elmbench.results.results import Results

    for note in write_bundle(folder, Results(paths, select_by), data_dir):
        say(f"Note: {note}")
    click.echo(folder)


def _write_summary(paths: tuple[Path, ...], select_by: str | None, out: Path) -> None:
    from elmbench.results.results import Results, summary_text

    pack = _PACKERS.get(out.suffix.lower())
    suffix = (out.with_suffix("") if pack else out).suffix.lower()
    if suffix != ".csv" and not Output(out).is_stream:
        raise InputError(
            f"--out {out}: a summary is a CSV, so its name must end in .csv, .csv.gz or .csv.xz"
        )
    results = Results(paths, select_by)
    output = Output.checked(out, results.inputs())
    say_remarks(results.paths)
    text, notes = summary_text(results)
    for note in notes:
        say(f"Note: {note}")
    output.write(pack(text.encode()) if pack else text.encode())
    output.echo(out)
