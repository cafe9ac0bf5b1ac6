"""Draws the figures that compare methods over all data sets: by rank, rule, protocol and cells."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from elmbench.arrays import Floats
from elmbench.errors import NotApplicableError
from elmbench.report import catalogue
from elmbench.report.figures.canvas import COLOURS, blank, panels, style
from elmbench.report.growth import best_of
from elmbench.report.protocols import METHOD, by_protocol
from elmbench.report.scores import Scores
from elmbench.report.standings import TIME_NOTE, Field
from elmbench.report.statistics import comparison_of
from elmbench.report.verdicts import too_few, why_untested
from elmbench.report.view import MIXED_MACHINES, View
from elmbench.results.measures import MEASURES, Measure

_SERIES = {
    "validated": ("no look at the test fold", "o", COLOURS[0]),
    "test-mean": ("best cell per data set, on test data", "s", COLOURS[4]),
    "test-fold": ("best cell per fold, on test data", "^", COLOURS[1]),
    "published": ("published", "x", COLOURS[6]),
}


@catalogue.figure("ranks")
def critical_difference(view: View, measure: Measure, rule: str) -> Figure:
    """Draw mean ranks on an axis, with a bar through the methods that no verdict parts."""
    found = comparison_of(view, measure, rule)
    if reason := why_untested(found, found.pairs):
        raise NotApplicableError(f"no rank diagram, since {reason}")
    count, groups = len(found.methods), found.groups()
    on_left = (count + 1) // 2
    depth = 0.6 * len(groups) + on_left + 0.6
    bars = "Two methods have dots on one bar if neither is known to be the better"
    if found.control:
        bars = (
            f"The bar has a dot for {found.control} and each method not known to be better or worse"
        )
    caption = (
        f"{too_few(found)} {view.title}Mean ranks by {measure.name} over {found.over}, with 95% "
        f"intervals; 1 is best. {bars} ({found.test} with Holm's correction over "
        f"{len(found.pairs)} pair{'s' * (len(found.pairs) > 1)}, and a Bayesian test). "
        f"{' '.join([*view.cautions(measure), view.selection(rule)])} {view.provenance()}"
    )
    figure = blank(caption.strip(), 8.0 if count < 12 else 10.0, 0.7 + 0.25 * depth)
    axes = figure.add_subplot()
    axes.set(xlim=(1, count), ylim=(depth, 0), xticks=range(1, count + 1), yticks=[])
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    ranks = dict(zip(found.methods, found.ranks, strict=True))
    for position, (method, rank) in enumerate(ranks.items()):
        left = position < on_left
        level = 0.6 * len(groups) + 1 + (position if left else count - 1 - position)
        edge = 1 - 0.02 * count if left else 1.02 * count
        axes.plot([rank, rank, edge], [0, level, level], color="black", lw=0.8, clip_on=False)
        label = " {} {:.2f} ({:.1f}–{:.1f}) ".format(method, rank, *found.rank_intervals[position])
        weight = "bold" if method == found.control else "normal"
        axes.text(edge, level, label, ha="right" if left else "left", va="center", weight=weight)
    for index, group in enumerate(groups, 1):
        places = [ranks[method] for method in group]
        axes.plot(places, [0.6 * index] * len(group), "o-", c=COLOURS[1], ms=4.5, clip_on=False)
    return figure


@catalogue.figure("speed", on_page=(15, "Speed"))
def speed(view: View, measure: Measure, rule: str) -> Figure:
    """Draw each method's mean score against its CPU time."""
    if view.planned_on_several_machines:
        raise NotApplicableError(
            f"{MIXED_MACHINES}; run the methods in one config, or narrow the figure with --method"
        )
    field = Field.of(view, rule, measure)
    view, scores = field.view, field.means(measure)
    seconds = np.array([field.seconds(method) for method in view.methods]).clip(1e-4)
    caption = (
        f"{view.title}{measure.title}, the mean over {field.over}, against CPU time. The line "
        f"joins the methods that no faster one beats. {TIME_NOTE} Such a method has a hollow mark. "
        f"{' '.join([*view.cautions(measure), *view.remarks, view.selection(rule)])} "
        f"{view.provenance()}"
    )
    figure = blank(caption, 8.0, max(4.2, 0.2 * len(scores)))
    axes = figure.add_subplot()
    order = np.lexsort((-measure.sign * scores, seconds))
    merits = measure.sign * scores[order]
    front = order[merits >= np.maximum.accumulate(merits)]
    axes.step(seconds[front], scores[front], where="post", color="0.7", lw=1, zorder=1)
    for index in np.argsort(-measure.sign * scores, kind="stable").tolist():
        method, look = view.methods[index], style(index)
        look["ms"] = 7
        if max(view.grid_sizes(method).values()) > 1:
            look["mfc"] = "none"
        axes.plot(seconds[index], scores[index], ls="", label=view.heading(method), **look)
    axes.set(xlabel="CPU seconds", ylabel=measure.title, xscale="log")
    decades = np.log10(seconds.max() / seconds.min())
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(which="minor", labelbottom=False)
    axes.set_xlim(seconds.min() / 2, seconds.max() * 2)
    axes.grid(color="0.92")
    marks = list(axes.lines)[1:]
    figure.legend(marks, [str(mark.get_label()) for mark in marks], loc="outside right upper")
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


@catalogue.figure("cells")
def by_cells(view: View, measure: Measure, rule: str) -> Figure:
    """Draw each method's average under test-mean against the number of cells that it may try."""
    sizes = {method: set(view.grid_sizes(method).values()) for method in view.methods}
    methods = [method for method in view.methods if max(sizes[method]) > 1]
    if not methods:
        raise NotApplicableError("this figure needs a method with several cells")
    for method in methods:
        if len(sizes[method]) > 1 or len(view.runs_of(method)) < len(view.datasets):
            raise NotApplicableError(
                f"{method} lacks the same grid on some data sets; narrow the figure with --method "
                "or --dataset"
            )
    caption = (
        f"{view.title}{measure.title} of the best on the test data among so many cells, drawn at "
        f"random from each method's grid; the average over {len(view.datasets)} data sets. A "
        f"dotted line is the paper's average. {view.provenance()} {view.grids()}"
    )
    figure, (axes,) = panels(caption, 1, (7.0, 4.0))
    for index, method in enumerate(methods):
        curve, look = best_of(view, method, measure), style(index)
        cells = np.arange(1, len(curve) + 1)
        axes.plot(cells, curve, label=view.heading(method), markevery=[-1], **look)
        if measure is MEASURES["gmean"]:
            axes.axhline(view.published(method)[-1], color=look["color"], ls=":")
    axes.set(xscale="log", xlabel="cells", ylabel=measure.title)
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.legend(loc="lower right")
    return figure
