"""Defines the `elmbench` command and its entry point.

Commands import what they need when run, so that --help is quick.
"""

import io
import os
import sys

import click
import cloup

from elmbench import shell
from elmbench.cli import (
    aim,
    configs,
    data,
    evaluate,
    export,
    fit,
    methods,
    predict,
    report,
    reproduce,
    run,
)
from elmbench.cli.options import WIDTH, examples
from elmbench.errors import ElmbenchError
from elmbench.interrupts import ending_quietly
from elmbench.version import __version__


@cloup.group(
    sections=[
        cloup.Section("Compare methods", [run.run, report.report, export.export]),
        cloup.Section("Use a model", [fit.fit, aim.aim, evaluate.evaluate, predict.predict]),
        cloup.Section(
            "Look things up and check them",
            [data.data, methods.methods, configs.configs, reproduce.reproduce],
        ),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": WIDTH},
    epilog=examples("run quickstart", "report", "report --help"),
)
@click.version_option(__version__, prog_name="elmbench")
def cli() -> None:
    """Compare classifiers on data in which one class is rare, and fit models to such data."""


@ending_quietly()
def main() -> None:
    """Run the command line, with errors as one line and an exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output is a file of labels or LaTeX, which must not depend on the locale.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    try:
        # Left to find them itself, click on Windows would turn the ? of `--missing ?` into files.
        sys.exit(cli.main(shell.arguments(), prog_name="elmbench", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except ElmbenchError as error:
        _fail(str(error), error.exit_code)
    except click.Abort as abort:
        cause = abort.__cause__
        raise cause if isinstance(cause, KeyboardInterrupt) else KeyboardInterrupt from None
    except OSError as error:
        where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        _fail(f"{where}{error.strerror or error}", 2 if error.filename else 1)
    except UnicodeEncodeError as error:  # as for a path under a locale that is not UTF-8
        _fail(f"{error.object!r} cannot be written in {error.encoding}; set PYTHONUTF8=1", 2)
    except MemoryError:
        _fail("out of memory", 1)


def _fail(message: str, exit_code: int) -> None:
    one_line = "".join(c if c.isprintable() else " " for c in message)
    click.echo(f"Error: {one_line}", err=True)
    sys.exit(exit_code)
