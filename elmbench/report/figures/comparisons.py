"""Draws the figures that compare methods over all data sets: by rank, by rule and by protocol."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from elmbench.arrays import Floats
from elmbench.errors import NotApplicableError
from elmbench.report import catalogue
from elmbench.report.figures.canvas import COLOURS, blank
from elmbench.report.scores import Scores
from elmbench.report.statistics import ALPHA, comparison_of
from elmbench.report.tables import METHOD, by_protocol
from elmbench.report.verdicts import why_untested
from elmbench.report.view import View
from elmbench.results.measures import MEASURES, Measure

_SERIES = {
    "validated": ("no look at the test fold", "o", COLOURS[0]),
    "test-mean": ("best cell per data set, on test data", "s", COLOURS[4]),
    "test-fold": ("best cell per fold, on test data", "^", COLOURS[1]),
    "published": ("published", "x", COLOURS[6]),
}


@catalogue.figure("ranks")
def critical_difference(view: View, measure: Measure, rule: str) -> Figure:
    """Draw mean ranks on an axis, with a bar through methods that no test tells apart."""
    found = comparison_of(replace(view, control=None), measure, rule)
    if reason := why_untested(found, found.pairs):
        raise NotApplicableError(f"no rank diagram, since {reason}")
    count, groups = len(found.methods), found.groups()
    on_left = (count + 1) // 2
    depth = 0.6 * len(groups) + on_left + 0.6
    caption = (
        f"{view.title}Mean ranks by {measure.name} over {found.over}; 1 is best. A "
        f"bar joins methods among which no pair differs ({found.test}, Holm's correction over "
        f"all pairs, {ALPHA:.0%} level). {view.selection(rule)} {view.provenance()}"
    )
    figure = blank(caption, 8.0, 0.7 + 0.25 * depth)
    axes = figure.add_subplot()
    axes.set(xlim=(1, count), ylim=(depth, 0), xticks=range(1, count + 1), yticks=[])
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    for position, (method, rank) in enumerate(zip(found.methods, found.ranks, strict=True)):
        left = position < on_left
        level = 0.6 * len(groups) + 1 + (position if left else count - 1 - position)
        edge = 1 - 0.02 * count if left else 1.02 * count
        axes.plot([rank, rank, edge], [0, level, level], color="black", lw=0.8, clip_on=False)
        axes.text(
            edge, level, f" {method} ({rank:.2f}) ", ha="right" if left else "left", va="center"
        )
    for index, (first, last) in enumerate(groups):
        ends = found.ranks[first] - 0.005 * count, found.ranks[last] + 0.005 * count
        axes.plot(ends, [0.6 * (index + 1)] * 2, color=COLOURS[1], lw=3, clip_on=False)
    return figure


@catalogue.figure("rules")
def by_rule(view: View, measure: Measure, rule: str) -> Figure:
    """Draw each method's mean under each rule and as published, the best under `rule` on top."""
    view.check_ranked(measure, rule, "figure")
    means = {name: _means(view, measure, name) for name in _SERIES}
    if np.isnan(means[rule]).any():
        lacking = view.methods[int(np.isnan(means[rule]).argmax())]
        raise NotApplicableError(
            f"{lacking} has no {measure.name} under {rule} on some data sets; "
            "narrow the figure with --method or --dataset"
        )
    rows = np.argsort(np.argsort(measure.sign * means[rule]))
    for name in ("test-mean", "test-fold"):
        means[name][means[name] == means["validated"]] = np.nan
    caption = (
        f"{measure.title}, the mean over the data sets ({len(view.datasets)}). A method "
        f"with nothing to select has one mark. {view.provenance()} {view.grids()}"
    )
    figure = blank(caption, 8.0, 1.1 + 0.26 * len(rows))
    axes = figure.add_subplot()
    for name, (label, marker, colour) in _SERIES.items():
        if not np.isnan(means[name]).all():
            axes.plot(means[name], rows, marker, color=colour, label=label)
    axes.set_yticks(rows, list(map(view.heading, view.methods)))
    axes.set_xlabel(measure.title)
    axes.grid(color="0.9")
    figure.legend(loc="outside upper center", ncols=4, columnspacing=1, handletextpad=0.2)
    return figure


def _means(view: View, measure: Measure, series: str) -> Floats:
    if series != "published":
        return np.asarray(Scores.of(view, measure, series).matrix.mean(axis=0))
    # Only for a method under its own name, since another label marks other settings.
    named = [m for m in view.methods if view.results.methods[m].method == m]
    known = {m: view.published(m)[-1] for m in named} if measure is MEASURES["gmean"] else {}
    return np.array([known.get(method, np.nan) for method in view.methods])


@catalogue.figure("protocols")
def protocols(view: View, measure: Measure, rule: str) -> Figure:
    """Draw each method's count of perfect scores (left) and average (right), by protocol."""
    if measure is not MEASURES["gmean"]:
        raise NotApplicableError("--figure protocols shows Gmean, as the paper does")
    found = by_protocol(view)
    caption = f"Gmean on {len(view.datasets)} data sets. {METHOD} {view.provenance()}"
    figure = blank(caption, 8.0, 1.2 + 0.28 * len(found))
    left, right = figure.subplots(1, 2, sharey=True)
    rows = np.arange(len(found))
    for axes, column in zip((left, right), zip(*found.values(), strict=True), strict=True):
        lows, highs = zip(*(statistic.one_split for statistic in column), strict=True)
        axes.hlines(rows, lows, highs, COLOURS[5], lw=8, label="one split")
        means = [statistic.fold_means for statistic in column]
        axes.plot(means, rows, "s", color=COLOURS[1], label="mean over folds (test-mean)")
        axes.plot([s.published for s in column], rows, "x", color=COLOURS[6], label="published")
        axes.grid(color="0.9")
        axes.set_axisbelow(True)
    left.set_yticks(rows, list(map(view.heading, found)))
    left.invert_yaxis()
    left.xaxis.set_major_locator(MaxNLocator(integer=True))
    left.set_xlabel("Data sets with a perfect score")
    right.set_xlabel("Average Gmean (%)")
    figure.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
