"""Defines `elmbench methods`, which lists the built-in methods."""

import click
import cloup

from elmbench.cli.options import entry, examples


@cloup.command(epilog=examples("methods"))
def methods() -> None:
    """List the built-in methods and their defaults."""
    from elmbench.methods.registry import BUILT_IN, built_in
    from elmbench.report.view import describe_values

    width = max(map(len, BUILT_IN)) + 2
    for name in BUILT_IN:
        method = built_in(name)
        summary = (method.__doc__ or "").partition("\n")[0]
        values = "; ".join(f"{k} = {describe_values(k, v)}" for k, v in method.defaults().items())
        click.echo(entry(name, summary, width))
        if values:
            click.echo(entry("", values, width))
