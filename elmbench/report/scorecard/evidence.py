"""Opens the shipped results for the scorecard, and puts their figures into words."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.report.formats import number, span
from elmbench.report.paper import HEADINGS
from elmbench.report.report import Report
from elmbench.report.scorecard.claims import POINTS, Finding
from elmbench.report.scores import Scores
from elmbench.report.statistics import Pair, comparison_of
from elmbench.report.view import View
from elmbench.results.measures import MEASURES, Measure
from elmbench.results.results import Results
from elmbench.results.shipped import REFERENCE

GMEAN = MEASURES["gmean"]
#: The selection rules besides test-mean, as readings of Ri et al.
OTHER_RULES = {"test-fold": "the best cell of each fold", "validated": "cells chosen by validation"}


def gmean_by(score: Callable[[Ints], Floats]) -> Measure:
    """Give a measure like Gmean that `score` computes from the confusion counts."""
    return replace(GMEAN, compute=lambda grid, part: grid.scored(score, part))


@cache
def table(number: int, rule: str = "test-mean") -> View:
    """Give the shipped results behind a table of Ri et al. that support `rule`."""
    return Report((Path(REFERENCE),), number, selection=rule).view()


@cache
def study(name: str) -> View:
    """Give all the results of `--results reference/NAME`, smaller copies of data sets too."""
    results = Results([Path(REFERENCE, name)])
    return View(results, list(results.datasets), list(results.methods))


def part(view: View, datasets: Sequence[str] = (), methods: Sequence[str] = ()) -> View:
    """Narrow a view to some data sets, some methods, or both."""
    return replace(
        view, datasets=list(datasets or view.datasets), methods=list(methods or view.methods)
    )


def means(view: View, measure: Measure = GMEAN, rule: str = "test-mean") -> Floats:
    """Give the measure's means as (data set, method), and refuse to judge by a missing one."""
    matrix = Scores.of(view, measure, rule).matrix
    if np.isnan(matrix).any():
        raise ValueError(f"the shipped results lack a score of {view.methods} on {view.datasets}")
    return matrix


def by_seed(view: View, dataset: str, method: str) -> Floats:
    """Give a method's Gmean under each seed and test-mean, as the mean over the folds."""
    chosen = view.runs[dataset, method].chosen["test-mean"]
    return np.asarray(GMEAN.of(chosen, "test").mean(axis=(1, 2)))


def with_spread(each_seed: Floats) -> str:
    """Write the mean over seeds, with its standard deviation if they differ."""
    spread = f" ± {number(each_seed.std(ddof=1))}" if np.ptp(each_seed) > 0 else ""
    return number(each_seed.mean()) + spread


def paired(view: View, first: str, second: str, measure: Measure, rule: str) -> Pair:
    """Compare two methods over the view's families or, on one data set, over its splits."""
    two = replace(part(view, methods=[first, second]), control=first)
    return comparison_of(two, measure, rule).pairs[0]


def difference(pair: Pair, measure: Measure) -> str:
    """Write the first method's value minus the second's, with its interval."""
    low, high = sorted(measure.sign * end for end in pair.interval)
    mean = number(measure.sign * pair.gain, measure.digits, signed=True)
    return f"{mean} ({span((low, high), measure.digits, signed=True)})"


def beside(methods: Sequence[str], ours: Floats, theirs: Floats) -> Finding:
    """Judge one row of scores, a method each, by its mean distance from the published row."""
    distance = float(np.abs(ours - theirs).mean())
    each = ", ".join(
        f"{HEADINGS[method]} {number(score, 1)}"
        for method, score in zip(methods, ours, strict=True)
    )
    text = f"{each}; on average {number(distance, 1)} points from the paper's."
    return Finding(text, distance <= POINTS, distance)
