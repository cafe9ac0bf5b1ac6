"""Defines `elmbench data`, which lists, inspects and downloads data sets."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import cloup

from elmbench.cli.options import data_dir_option, examples, read_options, say
from elmbench.errors import MissingInputError, listing

if TYPE_CHECKING:
    from elmbench.datasets.dataset import Dataset


@cloup.group(epilog=examples("data info ecoli1"))
def data() -> None:
    """List, inspect and download data sets."""


@data.command("list", epilog=examples("data list"))
@data_dir_option
def list_(data_dir: Path) -> None:
    """List the data sets that a config can name."""
    from tabulate import tabulate

    from elmbench.datasets.catalogue import DATA_FOLDER, GROUPS, Catalogue, has_official_folds
    from elmbench.datasets.raw_tables import RAW_TABLES, locate_raw

    def source(name: str) -> str:
        catalogue = Catalogue(data_dir, has_official_folds(name, data_dir))
        try:
            if catalogue.source(name) == DATA_FOLDER:
                catalogue.locate(name)
            elif name in RAW_TABLES:
                locate_raw(name)
        except MissingInputError as error:
            return f"missing; {error.advice}"
        return catalogue.source(name)

    groups = {name: group for group, names in GROUPS.items() for name in names}
    rows = [[n, groups.get(n, ""), source(n)] for n in Catalogue(data_dir, official=False).names()]
    click.echo(tabulate(rows, ["name", "group", "source"]))


@data.command(epilog=examples("data info parcels.csv", "data info parcels.model --json"))
@cloup.argument("file", help="A data file, a KEEL folder, a model, or a data set's name.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for a program to read.")
@read_options
@data_dir_option
def info(file: str, as_json: bool, data_dir: Path, **options: Any) -> None:
    """Show how a file is understood."""
    from tabulate import tabulate
    from threadpoolctl import threadpool_limits

    from elmbench.datasets.arrangement import arranged_for_folds
    from elmbench.datasets.catalogue import load_named_or_file
    from elmbench.reading.options import ReadOptions
    from elmbench.saving import is_model
    from elmbench.seeds import Seeds
    from elmbench.workers.process import exit_quickly

    exit_quickly()
    if is_model(Path(file)):
        from elmbench.model import model_file, wording

        model = model_file.load(Path(file))
        as_text = json.dumps(wording.facts(model), indent=2, ensure_ascii=False)
        click.echo(as_text if as_json else wording.description(model))
        return
    reading = ReadOptions(**options)
    loaded = load_named_or_file(file, reading, data_dir)
    whole = loaded.whole
    if Path(file).exists():
        with threadpool_limits(1):  # more would spin between the few small products
            whole = arranged_for_folds(whole, reading, 5, Seeds(()), strict=False)
    facts = _facts(whole, len(loaded.splits))
    if as_json:
        click.echo(json.dumps(facts, indent=2, ensure_ascii=False))
        return
    classes = listing((f"{label} ({n})" for label, n in facts["classes"].items()), 50)
    plural = "s" * (facts["attributes"] != 1)
    click.echo(f"{facts['rows']} rows, {facts['attributes']} attribute{plural}")
    click.echo(f"Class {facts['target']!r}: {classes}; IR {facts['imbalance_ratio']}")
    if facts["splits"]:
        click.echo(f"{facts['splits']} train/test split(s) of its own")
    rows = [
        [c["name"], c["type"], c["missing"], listing(c["levels"], 6) if "levels" in c else _span(c)]
        for c in facts["columns"][:100]
    ]
    click.echo("\n" + tabulate(rows, ["input", "type", "missing", "values"], disable_numparse=True))
    if len(rows) < facts["attributes"]:
        click.echo(f"and {facts['attributes'] - len(rows)} more; --json lists all")
    for note in facts["notes"]:
        click.echo(f"Note: {note}")


@data.command(epilog=examples("data fetch keel"))
@cloup.argument("name", type=click.Choice(["keel", "mnist", "cifar10", "youtube8m"]))
@click.option("--mirror", metavar="URL", help="Get https://HOST/PATH from URL/HOST/PATH instead.")
@data_dir_option
def fetch(name: str, mirror: str | None, data_dir: Path) -> None:
    """Download a public data set, and verify it."""
    from elmbench.datasets.download import FETCHERS, downloading

    with downloading(data_dir / name, mirror) as downloader:
        for part in FETCHERS[name](data_dir, downloader):
            say(f"Fetched {part}")
    say(f"{data_dir / name} is complete and verified")


def _span(column: dict[str, Any]) -> str:
    unit = f"({column['part']})" if "part" in column else column.get("unit", "")
    return f"{column['min']:g} to {column['max']:g} {unit}".strip() if "min" in column else ""


def _facts(whole: "Dataset", n_splits: int) -> dict[str, Any]:
    import numpy as np

    columns = []
    for column, values in zip(whole.columns, whole.X.T, strict=True):
        known = np.ascontiguousarray(values, dtype=float)
        known = known[~gaps] if (gaps := np.isnan(known)).any() else known
        facts: dict[str, Any] = {"name": column.name, "missing": len(values) - len(known)}
        if column.levels is not None:
            facts |= {"type": "nominal", "levels": list(column.levels)}
        else:
            facts["type"] = "numeric"
            if column.part:
                facts["part"] = column.part
            elif unit := "days since 1970" if column.date_format else column.unit:
                facts["unit"] = unit
            if len(known):
                facts |= {"min": known.min(), "mean": round(known.mean(), 10), "max": known.max()}
        columns.append(facts)
    counts = whole.counts()
    return {
        "rows": len(whole.y),
        "attributes": len(whole.columns),
        "classes": dict(zip(whole.classes, counts, strict=True)),
        "target": whole.target,
        "imbalance_ratio": round(min(counts) / max(counts), 4),
        "splits": n_splits,
        "columns": columns,
        "dates": list(whole.dates),
        "group": whole.layout.group,
        "time": whole.layout.time,
        "notes": list(whole.notes),
    }
