"""Comparing a recomputed table with its stored reference."""

import csv
from dataclasses import dataclass


@dataclass(frozen=True)
class Tolerance:
    """In the table's own unit."""

    cell: float
    average: float


EXACT = Tolerance(0, 0)


@dataclass(frozen=True)
class Drift:
    """The largest difference between numbers, and every breach."""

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
        for column, own, other in zip(ours[0], row, expected, strict=True):
            if own == other:
                continue
            try:
                difference = round(abs(float(own) - float(other)), 9)
                largest = max(largest, difference)
            except ValueError:
                difference = float("inf")
            if not difference <= allowed:
                found = f"{own or 'nothing'}, reference {other or 'nothing'}"
                breaches.append(f"{row[0]}, {column}: {found}, tolerance {allowed:g}")
    return Drift(largest, breaches)
