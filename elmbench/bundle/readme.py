"""Writes a bundle's README: the commands that repeat its tables, and the data that they need."""

import hashlib
import os
from pathlib import Path

from elmbench import shell
from elmbench.bundle.layout import Layout, config_name
from elmbench.report.formats import Table, as_markdown
from elmbench.results import shipped
from elmbench.results.results import Results

REQUIREMENTS = "requirements.txt"
SUMMARY = "summary.csv"


def readme(layout: Layout, results: Results, python: str) -> str:
    """Write the README as Markdown. `python` is the version that computed the results."""
    experiments = layout.experiments
    prefix = ""
    if layout.import_path:
        prefix = f"PYTHONPATH={shell.quoted(os.pathsep.join(layout.import_path))} "
    folders = {each.folder: shell.quoted(f"results/{each.manifest.name}") for each in experiments}
    runs = [
        f"{prefix}elmbench run {shell.quoted(f'./{config_name(each)}')}" for each in experiments
    ]
    again = " ".join(f"--results {folders.get(path, path)}" for path in results.paths)
    on_board = bool(shipped.goal_of(results.paths))
    if on_board or any(results.select_by != each.manifest.select_by for each in experiments):
        again += f" --select-by {results.select_by}"
    # A summary does not know that it comes from a leaderboard, whose reports have other defaults.
    options = f" --metric {results.select_by} --pooled" * on_board
    return "\n".join(
        [
            "# How to get these results again",
            "",
            f"Run the commands in this folder. The results were computed with Python {python}, and",
            f"`{REQUIREMENTS}` pins the packages that they depend on. It takes elmbench from the",
            "wheel beside it.",
            *_commands(
                "python3 -m venv .venv",
                ". .venv/bin/activate",
                f"pip install -r {REQUIREMENTS}",
            ),
            f"`{SUMMARY}` has the authors' results, so their tables need no run and no data.",
            *_commands(f"elmbench report --results {SUMMARY}{options}"),
            "The next commands compute everything anew, and print the same table. They run the",
            "code in this folder. Any other option of `elmbench report` works on both, such as",
            "`--stats`. Another processor may round otherwise, which can move a score a little.",
            *_commands(*runs, f"elmbench report {again}{options}"),
            "## The data",
            "",
            as_markdown(_data_sets(layout)),
            *([as_markdown(files)] if (files := _files_to_add(layout)).rows else []),
        ]
    )


def _commands(*lines: str) -> list[str]:
    return ["", "```sh", *lines, "```", ""]


def _data_sets(layout: Layout) -> Table:
    records = {data.name: data for each in layout.experiments for data in each.manifest.datasets}
    rows = [[d.name, d.source, str(sum(d.sizes)), d.checksum[:12]] for d in records.values()]
    caption = (
        "This folder holds no data. The packaged KEEL sets are installed with elmbench, and "
        "elmbench data list says how to get any other that has a name. A report that joins your "
        f"run with {SUMMARY} is refused unless their rows and splits have these checksums."
    )
    return Table(caption, ["data set", "source", "rows", "checksum"], rows, text_columns=2)


def _files_to_add(layout: Layout) -> Table:
    places = {place: path for path, place in layout.data.items()}
    places |= {layout.place(file): file for file in layout.withheld}
    rows = [[place, _sha256(path)] for place, path in places.items() if path.exists()]
    caption = "Ask the authors for these files, and put them here before you run anything."
    return Table(caption, ["path", "SHA-256"], rows, text_columns=2)


def _sha256(path: Path) -> str:
    if path.is_dir():
        return "(a folder)"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
