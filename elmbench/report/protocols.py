"""Tests whether a published column holds means over folds, or scores on a single split.

A mean over folds is seldom exactly 100, and the best cell on one split often is. And a split with P
and N test rows of its two classes can give only the Gmeans √(tp/P · tn/N).
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from elmbench.arrays import Bools, Floats
from elmbench.errors import NotApplicableError
from elmbench.report import catalogue
from elmbench.report.formats import Table, number, span
from elmbench.report.scores import Scores
from elmbench.report.view import View
from elmbench.results.measures import MEASURES

DRAWS = 4000
PERFECT = 99.995  # which is printed as 100.00
METHOD = (
    "One split draws a seed and a fold for each data set and takes that split's best cell; its "
    f"ranges hold 95% of {DRAWS:,} draws."
)
NEARBY = np.arange(-100, 101) / 100  # the printed values that a score might as well have been


@dataclass(frozen=True)
class Statistic:
    """A statistic of one method's Gmeans: as published, over fold means, and on one split.

    `published` is NaN where the paper has none, and `one_split` is the range of 95% of the draws.
    """

    published: float
    fold_means: float  # under test-mean
    one_split: tuple[float, float]


def by_protocol(view: View) -> dict[str, tuple[Statistic, Statistic]]:
    """Give each method's count of perfect Gmeans, and its average Gmean over the data sets."""
    if view.pooled:
        raise NotApplicableError("the protocols are about single folds; leave out --pooled")
    means, bests = (Scores.of(view, MEASURES["gmean"], r) for r in ("test-mean", "test-fold"))
    found = {}
    for method, column in zip(view.methods, means.matrix.T, strict=True):
        if np.isnan(column).any():
            raise NotApplicableError(
                f"{method} has no Gmean on some data sets; narrow it with --method or --dataset"
            )
        rng = np.random.default_rng(0)  # afresh, so that a range does not depend on other columns
        splits = (bests.values[dataset, method] for dataset in view.datasets)
        drawn = np.array([rng.choice(scores[~np.isnan(scores)], DRAWS) for scores in splits])
        theirs = view.published(method)
        printed, average = theirs[:-1], float(theirs[-1])
        count = np.nan if np.isnan(printed).any() else _perfect(printed)
        found[method] = (
            Statistic(float(count), float(_perfect(column)), _range(_perfect(drawn))),
            Statistic(average, float(column.mean()), _range(drawn.mean(axis=0))),
        )
    return found


def _perfect(scores: Floats) -> Floats:
    return np.asarray((scores >= PERFECT).sum(axis=0), dtype=float)


def _range(draws: Floats) -> tuple[float, float]:
    low, high = np.quantile(draws, [0.025, 0.975], method="nearest")
    return float(low), float(high)


@catalogue.table("protocols")
def protocols_table(view: View) -> Table:
    """Tabulate each method's perfect scores and average, as published and under two protocols."""
    found = by_protocol(view)
    rows = [
        [view.heading(method), *_cells(perfect, 0), *_cells(average, 2)]
        for method, (perfect, average) in found.items()
    ]
    kinds = ("published", "test-mean", "one split")
    header = ["method", *(f"{what}: {kind}" for what in ("perfect", "average") for kind in kinds)]
    caption = (
        f"{view.title}Perfect scores and average Gmean (%) over {len(view.datasets)} data sets, as "
        "published and under two protocols that both choose the cell on test data."
    )
    return Table(caption, header, rows, notes=[METHOD, *view.origins()])


def _cells(statistic: Statistic, digits: int) -> list[str]:
    means = statistic.published, statistic.fold_means
    return [*(number(mean, digits) for mean in means), span(statistic.one_split, digits)]


@dataclass(frozen=True)
class OneSplitTest:
    """How many of a method's published scores under 100 are possible on the first split."""

    fitting: int
    tried: int
    by_chance: float
    p: float  # of so many or more, with Holm's correction for the methods


def one_split_tests(view: View) -> dict[str, OneSplitTest]:
    """Test each published column against the Gmeans that the first split's class sizes allow."""
    from elmbench.report.significance import holm  # SciPy is slow to import

    sizes = [view.results.datasets[name].splits[0].test for name in view.datasets]
    columns = {m: view.published(m)[:-1] for m in view.methods}
    columns = {m: column for m, column in columns.items() if not np.isnan(column).any()}
    if not columns or any(len(pair) != 2 for pair in sizes):
        raise NotApplicableError("this test needs the methods and data sets of --table 3")
    possible = [_possible_gmeans(*pair) for pair in sizes]
    counts, raw = {}, []
    for method, column in columns.items():
        fits, chances = [], []
        for score, gmeans in zip(column, possible, strict=True):
            if score < PERFECT:
                others = score + NEARBY
                fits.append(_is_printed_from(gmeans, np.array([score]))[0])
                chances.append(_is_printed_from(gmeans, others[others < PERFECT]).mean())
        counts[method] = int(sum(fits)), len(fits), float(sum(chances))
        of_each_count = reduce(np.convolve, ([1 - c, c] for c in chances), np.ones(1))
        raw.append(float(of_each_count[sum(fits) :].sum()))
    return {m: OneSplitTest(*counts[m], p) for m, p in zip(counts, holm(raw), strict=True)}


def _possible_gmeans(first: int, second: int) -> Floats:
    right = np.outer(np.arange(first + 1), np.arange(second + 1))
    return np.asarray(100 * np.sqrt(np.unique(right) / (first * second)))


def _is_printed_from(gmeans: Floats, printed: Floats) -> Bools:
    """Tell which values are a Gmean, rounded or cut off: the paper prints 39/42 as 92.85%."""
    return np.isin(np.rint(100 * printed), [np.rint(100 * gmeans), np.floor(100 * gmeans + 1e-9)])


@catalogue.table("one-split")
def one_split_table(view: View) -> Table:
    """Tabulate how many published scores a single run on the first split can give."""
    rows = [
        [view.heading(m), str(t.tried), str(t.fitting), number(t.by_chance, 1), f"{t.p:.2g}"]
        for m, t in one_split_tests(view).items()
    ]
    caption = (
        f"{view.title}Published Gmeans under 100 that a single run on the first split can give, "
        "where only whole numbers of test rows can be right."
    )
    note = (
        "The count by chance comes from the two-decimal values within a point of each score. The "
        "p-value is for so many or more, with Holm's correction. A mean of several runs on one "
        "split would not be found."
    )
    header = ["method", "under 100", "possible", "by chance", "p"]
    return Table(caption, header, rows, notes=[note, view.provenance(seeds=False)])
