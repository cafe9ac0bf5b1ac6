import click


@click.command()
def reproduce() -> None: ...
