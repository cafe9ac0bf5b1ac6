"""Defines the paper's numbered tables, finds their results, and checks a recomputed one's drift."""

import csv
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from elmbench import shell
from elmbench.datasets.names import BINARY, MULTICLASS
from elmbench.errors import InputError, listing
from elmbench.report.view import View
from elmbench.results.folder import MANIFEST, RESULTS, last_run, read_manifest
from elmbench.results.results import Results


@dataclass(frozen=True)
class Tolerance:
    """How far a cell and an average may differ from the reference, in the table's unit."""

    cell: float
    average: float


EXACT = Tolerance(0, 0)


@dataclass(frozen=True)
class Drift:
    """How a table differs from its reference: the largest difference, and each breach."""

    largest: float
    breaches: list[str]


def drift(table: str, reference: str, tolerance: Tolerance) -> Drift:
    """Compare two CSV texts. A missing row, column or value is a breach."""
    ours, theirs = (list(csv.reader(text.splitlines())) for text in (table, reference))
    if ours[:1] != theirs[:1] or [(*r[:1], len(r)) for r in ours] != [
        (*r[:1], len(r)) for r in theirs
    ]:
        return Drift(0, ["the rows or columns differ from the reference's"])
    largest, breaches = 0.0, []
    for row, expected in zip(ours[1:], theirs[1:], strict=True):
        allowed = tolerance.average if row[0] == "average" else tolerance.cell
        for column, value, other in zip(ours[0], row, expected, strict=True):
            if value == other:
                continue
            try:
                difference = round(abs(float(value) - float(other)), 9)
                largest = max(largest, difference)
            except ValueError:
                difference = float("inf")
            if not difference <= allowed:
                found = f"{value or 'nothing'}, reference {other or 'nothing'}"
                breaches.append(f"{row[0]}, {column}: {found}, tolerance {allowed:g}")
    return Drift(largest, breaches)


_OR_SHIPPED = "or see the shipped ones at once with: --results reference"

HEADINGS = {
    "softmax": "Softmax",
    "lenet-5": "LeNet-5",
    "cifarnet": "CifarNet",
    "elm": "ELM",
    "welm-w1": "WELM-W1",
    "welm-w2": "WELM-W2",
    "bwelm": "BWELM",
    "pso-welm": "PSO-WELM",
    "de-welm": "DE-WELM",
}


@dataclass(frozen=True)
class PaperTable:
    """One of the paper's tables: its data sets, and the shipped configs that compute it.

    Each of the `experiments` has a twin that `make reproduce` runs.
    """

    experiments: tuple[str, ...]
    datasets: tuple[str, ...]
    tolerance: Tolerance = EXACT  # of `make reproduce`, in points of `checked_metric`
    describes_data: bool = False
    checked_metric: str = "gmean"


TABLES = {
    1: PaperTable(("keel_binary",), BINARY, describes_data=True),
    2: PaperTable(("keel_multiclass",), MULTICLASS, describes_data=True),
    3: PaperTable(("keel_binary",), BINARY, Tolerance(cell=2.0, average=0.2)),
    4: PaperTable(("keel_multiclass",), MULTICLASS, Tolerance(cell=2.0, average=0.7)),
    5: PaperTable(("mnist",), ("mnist",), describes_data=True),
    6: PaperTable(("cifar10",), ("cifar10",), describes_data=True),
    # At a small budget Gmean is 0 in many cells of 7 and 9, which would check nothing. And
    # training a network amplifies the rounding of each processor and PyTorch release.
    7: PaperTable(
        ("mnist", "cifar10"),
        ("mnist", "cifar10"),
        Tolerance(4.0, 4.0),
        checked_metric="balanced-accuracy",
    ),
    8: PaperTable(("youtube8m",), ("youtube8m",), describes_data=True),
    9: PaperTable(
        ("youtube8m",), ("youtube8m",), Tolerance(2.0, 2.0), checked_metric="balanced-accuracy"
    ),
}


def latest_results() -> Path:
    """Find the folder of the experiment that was run last, and refuse if there is none."""
    if (folder := last_run()) is None:
        raise InputError(
            f"no results in {RESULTS}/; make some with: elmbench run quickstart; {_OR_SHIPPED}"
        )
    if not (folder / MANIFEST).is_file():
        raise InputError(f"the last run's results in {folder} are gone; name others with --results")
    return folder


def default_folders(experiments: Sequence[str], what: str, validated: bool = False) -> list[Path]:
    """Find each experiment's folder: the last run's if that ran it, or else its usual one."""
    known = {}
    with suppress(InputError):
        last = latest_results()
        known[read_manifest(last).name] = last
    folders = []
    for name in experiments:
        names = [f"{name}_validated", name] if validated else [name]
        places = (known.get(option, RESULTS / option) for option in names)
        folders += [place for place in places if (place / MANIFEST).is_file()][:1]
    if folders:
        return folders
    commands = shell.in_turn(f"elmbench run {name}" for name in experiments)
    advice = [f"make them with: {commands}", _OR_SHIPPED]
    checks = (RESULTS / f"reproduce_{name}" for name in experiments)
    if small := [
        f"--results {shell.quoted(check)}" for check in checks if (check / MANIFEST).is_file()
    ]:
        advice.append(f"or the small grids of `make reproduce` with: {' '.join(small)}")
    raise InputError(f"no results for {what} in {RESULTS}/; {'; '.join(advice)}")


def paper_view(number: int, results: Results) -> View:
    """Give the view for a table of the paper, with its data sets and all their methods in order."""
    table = TABLES[number]
    datasets = [name for name in table.datasets if name in results.datasets]
    if not datasets:
        raise InputError(
            f"these results have none of Table {number}'s data sets; leave out --table, "
            f"or make them with: elmbench run {table.experiments[0]}"
        )
    remarks = []
    if lacking := [name for name in table.datasets if name not in datasets]:
        remarks.append(
            f"Covers {len(datasets)} of the paper's {len(table.datasets)} data sets; "
            f"not run: {listing(lacking, 3)}."
        )
    present = [m for m in results.methods if any((d, m) in results.runs for d in datasets)]
    methods = [m for m in HEADINGS if m in present] + [m for m in present if m not in HEADINGS]
    headings = {
        m: title for m, title in HEADINGS.items() if m in present and results.methods[m].method == m
    }
    return View(
        results, datasets, methods, f"Table {number}. ", headings, tuple(remarks), number < 7
    )
