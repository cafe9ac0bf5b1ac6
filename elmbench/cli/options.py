"""Options and output that several commands share."""

import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

import click

from elmbench.errors import InputError, unknown

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _data_folder(context: click.Context, parameter: click.Parameter, given: Path | None) -> Path:
    # A mistyped folder would silently mean the packaged data. Only `fetch` may create it.
    if given is not None and not given.is_dir() and context.command.name != "fetch":
        raise InputError(f"{given}: no such data folder (from --data-dir or ELMBENCH_DATA)")
    return given or Path("data")


data_dir_option = click.option(
    "--data-dir",
    type=click.Path(path_type=Path),
    metavar="DIR",
    envvar="ELMBENCH_DATA",
    callback=_data_folder,
    help="The data folder.  [default: $ELMBENCH_DATA, or ./data]",
)
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(min=1), help="Worker processes.  [default: one a core]"
)


def _column_option(name: str, help: str) -> Decorator:
    return click.option(name, metavar="COLUMN", multiple=True, help=help)


_COLUMN_OPTIONS: tuple[Decorator, ...] = (
    click.option("--target", metavar="COLUMN", help="The class column, by name or number."),
    _column_option("--ignore", "A column to leave out."),
    _column_option("--nominal", "A column of categories."),
    _column_option("--numeric", "A column of numbers, or of dates to count in days."),
    click.option(
        "--group", metavar="COLUMN", help="Rows that share it stay on one side of a split."
    ),
    click.option("--no-group", is_flag=True, help="Let no repeated ID or copy bind rows together."),
    click.option(
        "--time", metavar="COLUMN", help="Every split tests on rows that are later by it."
    ),
    click.option("--no-time", is_flag=True, help="Let no column of dates order the splits."),
)
_FILE_OPTIONS: tuple[Decorator, ...] = (
    click.option("--missing", metavar="TEXT", multiple=True, help="What marks a missing value."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--date-format", metavar="FORMAT", help="Such as %d/%m/%Y."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--encoding", metavar="NAME", help="Such as cp1251 or gb18030."),
    click.option("--separator", metavar="CHARACTER", help="Or the word tab or space."),
    click.option("--quote", type=click.Choice(['"', "'"]), help="The mark around values."),
    click.option("--header/--no-header", default=None, help="Whether a row names the columns."),
    click.option(
        "--skip-rows", type=click.IntRange(min=0), metavar="N", help="Lines above the table."
    ),
    click.option(
        "--skip-footer", type=click.IntRange(min=0), default=0, metavar="N", help="Lines below it."
    ),
)


def file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that say how a file is written."""
    for option in reversed(_FILE_OPTIONS):
        command = option(command)
    return command


def read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add those, and the options that say what a training file's columns are."""

    @wraps(command)
    def merged(**options: Any) -> None:
        for key in ("group", "time"):
            if options.pop(f"no_{key}"):
                if options[key] is not None:
                    raise InputError(f"give either --{key} or --no-{key}")
                options[key] = False
        command(**options)

    decorated = file_options(merged)
    for option in reversed(_COLUMN_OPTIONS):
        decorated = option(decorated)
    return decorated


positive_option = click.option(
    "--positive",
    metavar="LABEL",
    help="The class that precision, recall and the like are about.  [default: the rare one]",
)


def class_index(label: str | None, classes: Sequence[str]) -> int | None:
    """The place of what --positive names."""
    if label is not None and label not in classes:
        raise InputError(f"--positive: {unknown('class', label, classes)}")
    return None if label is None else classes.index(label)


def is_model(path: Path) -> bool:
    """A model is an archive of arrays with a description."""
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return False
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {"description.npy", "array0.npy"} <= set(archive.namelist())
    return False


def say(message: str) -> None:
    """Tell the user something, apart from the results on standard output."""
    click.echo(message, err=True)


def say_remarks(paths: Iterable[Path]) -> None:
    """Tell of unfinished runs and earlier tables in those of the paths that are folders."""
    from elmbench.results.succession import remarks

    for remark in (remark for path in paths if path.is_dir() for remark in remarks(path)):
        say(f"Note: {remark}")
