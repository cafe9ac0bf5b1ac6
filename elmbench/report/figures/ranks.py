"""The critical-difference diagram."""

from dataclasses import replace

from matplotlib.figure import Figure

from elmbench.errors import InputError
from elmbench.report.figures.canvas import COLOURS, blank
from elmbench.report.statistics import ALPHA, comparison_of
from elmbench.report.verdict import why_untested
from elmbench.report.view import View
from elmbench.results.measures import Measure


def critical_difference(view: View, measure: Measure, rule: str) -> Figure:
    """Mean ranks on an axis, with a bar through methods that no test tells apart."""
    found = comparison_of(replace(view, control=None), measure, rule)
    if reason := why_untested(found, found.pairs):
        raise InputError(f"no rank diagram, since {reason}")
    count, groups = len(found.methods), found.groups()
    on_left = (count + 1) // 2
    depth = 0.6 * len(groups) + on_left + 0.6
    caption = (
        f"{view.title}Mean ranks by {measure.name} over {found.over}; 1 is best. A "
        f"bar joins methods among which no pair differs ({found.test}, Holm's correction, "
        f"{ALPHA:.0%} level). {view.selection(rule)} {view.provenance()}"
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
