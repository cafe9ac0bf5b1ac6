"""Defines `elmbench methods`, which lists the built-in methods."""

import textwrap

import click


@click.command()
def methods() -> None:
    """List the built-in methods, with their parameters and default values."""
    from elmbench.methods.registry import BUILT_IN, built_in
    from elmbench.report.view import describe_values

    width = max(map(len, BUILT_IN)) + 2
    for name in BUILT_IN:
        method = built_in(name)
        summary = (method.__doc__ or "").partition("\n")[0]
        values = "; ".join(f"{k} = {describe_values(k, v)}" for k, v in method.defaults().items())
        indent = " " * width
        click.echo(f"{name:{width}}{summary}")
        if values:
            click.echo(textwrap.fill(values, 100, initial_indent=indent, subsequent_indent=indent))
