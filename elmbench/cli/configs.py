"""Defines `elmbench configs`, which lists the shipped configs."""

import re
from itertools import takewhile
from pathlib import Path

import click
import cloup

from elmbench.cli.options import entry, examples


@cloup.command(epilog=examples("configs", "configs quickstart > mine.yaml"))
@cloup.argument("name", required=False, help="Print this config, as a start for your own.")
def configs(name: str | None) -> None:
    """List the shipped configs, or print one."""
    from elmbench.reading.yaml_file import shipped_configs
    from elmbench.run.config import find_config

    if name:
        click.echo(find_config(name).read_text(encoding="utf-8"), nl=False)
        return
    listed = sorted(shipped_configs().items(), key=lambda item: (item[0].count("/"), item[0]))
    width = max(len(known) for known, _ in listed) + 2
    for known, file in listed:
        click.echo(entry(known, summary_of(file), width))


def summary_of(file: Path) -> str:
    """Give the first sentence of the comment that opens a config."""
    lines = file.read_text(encoding="utf-8").splitlines()
    comment = " ".join(line[2:] for line in takewhile(lambda line: line.startswith("# "), lines))
    return re.split(r"(?<=\.) (?=[A-Z])", comment)[0]
