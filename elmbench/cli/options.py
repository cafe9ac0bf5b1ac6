"""Defines the options, checks and messages that several commands share."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import cloup

from elmbench.errors import InputError
from elmbench.reading.options import CELLS, COLUMNS, LAYOUT, Declaration, declared

if TYPE_CHECKING:
    from elmbench.model.drift import Drift

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

WIDTH = 100
_SECTIONS = {
    COLUMNS: "What the columns are (guessed unless you say)",
    CELLS: "How the values are written",
    LAYOUT: "How the file is laid out",
}


def examples(*lines: str) -> str:
    """Write the end of a command's help, from the words after `elmbench` in each example."""
    return "\n".join(["\b", "Examples:", *(f"  elmbench {line}" for line in lines)])


def entry(name: str, text: str, width: int) -> str:
    """Write one item of a list, with its text wrapped beside a column of names `width` wide."""
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=name.ljust(width),
        subsequent_indent=" " * width,
        break_on_hyphens=False,
    )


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
    help="The folder of downloaded data sets.  [default: $ELMBENCH_DATA, or ./data]",
)
jobs_option = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(min=1),
    metavar="N",
    help="The number of worker processes.  [default: one for each core]",
)


def _flags(key: str, declaration: Declaration) -> Iterator[Decorator]:
    """Give the command line's form of one read option."""
    flag, kind, choices = key.replace("_", "-"), declaration.kind, declaration.choices
    if kind == "switch":
        yield click.option(f"--{flag}/--no-{flag}", default=None, help=declaration.help)
        return
    yield click.option(
        f"--{flag}",
        type=click.Choice(choices) if choices else click.IntRange(0) if kind == "count" else str,
        default=declaration.default,
        multiple=declaration.takes_several,
        metavar=declaration.metavar,
        help=declaration.help,
    )
    if kind == "column or off":
        yield click.option(f"--no-{flag}", is_flag=True, help=declaration.help_for_off)


def _with_options(about: Sequence[str], command: Callable[..., None]) -> Callable[..., None]:
    """Add read options to a command, which gets --no-time as `time=False`."""
    declarations = declared(*about)

    @wraps(command)
    def merged(**options: Any) -> None:
        for key, declaration in declarations.items():
            if declaration.kind == "column or off" and options.pop(f"no_{key}"):
                if options[key] is not None:
                    raise InputError(f"give either --{key} or --no-{key}")
                options[key] = False
        command(**options)

    decorated: Callable[..., None] = merged
    for subject in reversed(about):
        flags = (flag for item in declared(subject).items() for flag in _flags(*item))
        decorated = cloup.option_group(_SECTIONS[subject], *flags)(decorated)
    return decorated


#: Adds the options that say how a file is written.
file_options = partial(_with_options, (CELLS, LAYOUT))
#: Adds those, and the options that say what a training file's columns are.
read_options = partial(_with_options, (COLUMNS, CELLS, LAYOUT))


_SHARE, _RATIO = (click.FloatRange(0, most, min_open=True) for most in (1, 1e12))
aim_options = cloup.option_group(
    "The aim, which sets the threshold (give at most one)",
    click.option("--recall", type=_SHARE, metavar="R", help="Catch this share of the rare rows."),
    click.option(
        "--precision", type=_SHARE, metavar="P", help="Let this share of the flags be right."
    ),
    click.option(
        "--cost",
        type=_RATIO,
        metavar="RATIO",
        help="Keep the cost lowest, where a miss costs as much as this many false alarms.",
    ),
)
report_option = click.option(
    "--report",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="PAGE.html",
    help="Write one page about the model, for a reader who is no specialist.",
)
positive_option = click.option(
    "--positive",
    metavar="LABEL",
    help="The class that precision, recall and the like are about.  [default: the rare one]",
)


def say(message: str) -> None:
    """Print a message on standard error, apart from the results on standard output."""
    click.echo(message, err=True)


def say_remarks(paths: Iterable[Path]) -> None:
    """Tell of unfinished runs and earlier tables in those of the paths that are folders."""
    from elmbench.results.store import remarks

    for remark in (remark for path in paths if path.is_dir() for remark in remarks(path)):
        say(f"Note: {remark}")


def say_drift(drift: "Drift") -> None:
    """Tell the user how new rows differ from a model's training rows."""
    for kind, remarks in (("Note", drift.notes), ("Warning", drift.warnings)):
        for remark in remarks:
            say(f"{kind}: {remark}")
