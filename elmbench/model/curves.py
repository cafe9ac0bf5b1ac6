"""Draws the precision-recall and calibration curves of `elmbench evaluate`, and its periods."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve

from elmbench import metrics
from elmbench.arrays import Bools, Floats
from elmbench.model.evaluating import PROMISED, Evaluation
from elmbench.model.page.words import shortened
from elmbench.report.figures.canvas import COLOURS, MARKERS, blank, style

MOST_CLASSES = 8
MOST_TICKS = 12
CROWDED = 40  # periods, from which the marks are small


def curves(found: Evaluation, file: str) -> Figure:
    """Draw the curves of the class `positive` or, with None, of the rarest few classes."""
    answered, probabilities = found.answered, found.probabilities
    classes, positive, counts = found.classes, found.positive, answered.counts
    sizes = counts.sum(axis=1)
    labels = sizes.argsort(kind="stable").tolist() if positive is None else [positive]
    labels = [label for label in labels if 0 < sizes[label] < sizes.sum()][:MOST_CLASSES]
    caption = (
        f"On the {len(answered.y):,} rows of {file}. The mark on a precision-recall curve is the "
        "model's threshold, and the dotted line is the class's rate."
        + " Each point of a calibration curve is an equal share of the rows."
        * (probabilities is not None)
    )
    periods = found.figures.get("periods")
    if periods:
        caption += " Below, a bar is the 95% interval of one period or value."
    width = 6.0 if probabilities is None and not periods else 8.0
    figure = blank(caption, width, 7.0 if periods else 3.8)
    grid = figure.add_gridspec(2 if periods else 1, 2)
    places = [grid[0, :]] if probabilities is None else [grid[0, 0], grid[0, 1]]
    axes = [figure.add_subplot(place) for place in places]
    if periods:
        for column, name in enumerate(PROMISED):
            panel = figure.add_subplot(grid[1, column])
            draw_periods(panel, periods, name, found.promised)
            panel.set_title(f"{name.capitalize()} of each period or value", pad=20)
            panel.set_ylabel(name)
    for index, label in enumerate(labels):
        members, colour = answered.y == label, style(index)["color"]
        precisions, recalls, _ = precision_recall_curve(members, answered.scores[:, label])
        axes[0].plot(
            recalls[:-1],
            precisions[:-1],
            drawstyle="steps-post",
            color=colour,
            label=shortened(classes[label], 30),
        )
        point = metrics.recalls(counts)[label], metrics.precisions(counts)[label]
        axes[0].plot(*point, MARKERS[index], color=colour, mec="black")
        axes[0].axhline(members.mean(), color=colour, ls=":", lw=1)
        if probabilities is not None and label < probabilities.shape[1]:
            _calibration(axes[1], members, probabilities[:, label], index)
    axes[0].set(
        title="Precision and recall",
        xlabel="recall",
        ylabel="precision",
        xlim=(0, 1.02),
        ylim=(0, 1.02),
    )
    if labels:
        axes[0].legend()
    if probabilities is not None:
        top = max(*axes[1].get_xlim(), *axes[1].get_ylim())
        axes[1].axline((0, 0), slope=1, color="0.6", lw=1, zorder=0)
        axes[1].set(
            title="Calibration",
            xlabel="mean probability",
            ylabel="observed rate",
            xlim=(0, top),
            ylim=(0, top),
        )
    return figure


def _calibration(axes: Axes, members: Bools, probabilities: Floats, index: int) -> None:
    bins = min(max(int(members.sum()) // 4, 2), 10)
    observed, promised = calibration_curve(members, probabilities, n_bins=bins, strategy="quantile")
    axes.plot(promised, observed, clip_on=False, **style(index))


def draw_periods(
    axes: Axes,
    periods: Sequence[Mapping[str, Any]],
    name: str,
    promised: Mapping[str, Any] | None,
) -> None:
    """Draw one figure of each period with its interval, over the band of any promise."""
    places, crowded = np.arange(len(periods)), len(periods) > CROWDED
    values = np.array([period[name] for period in periods], dtype=float)
    ends = np.array([period["intervals"].get(name, (np.nan, np.nan)) for period in periods])
    broken = np.array([period.get("kept") is False for period in periods])
    if promised and promised[name] is not None:
        axes.axhline(promised[name], color="0.3", ls="--", lw=1, label="promised")
        if band := promised["intervals"].get(name):
            axes.axhspan(*band, color="0.9", lw=0, zorder=0)
    axes.vlines(places, *ends.T, color=COLOURS[0], lw=1, alpha=0.2 if crowded else 0.7)
    size = 2 if crowded else 4
    axes.plot(places[~broken], values[~broken], "o", color=COLOURS[0], ms=size)
    if broken.any():
        look: dict[str, Any] = {"color": COLOURS[1], "ms": size + 3, "label": "promise broken"}
        axes.plot(places[broken], values[broken], "X", **look)
    ticks = places[:: math.ceil(len(periods) / MOST_TICKS)]
    labels = [shortened(periods[place]["period"], 14) for place in ticks]
    slanted = sum(len(label) + 2 for label in labels) > 44
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(ticks, labels, **(slant if slanted else {}))
    top = 1.0 if name == "recall" or np.isnan(values).all() else max(axes.dataLim.y1, 0.01)
    axes.set(xlim=(-0.6, len(periods) - 0.4), ylim=(-0.03 * top, 1.04 * top))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    if axes.get_legend_handles_labels()[0]:
        legend_above(axes)


def legend_above(axes: Axes) -> None:
    """Put the legend between a panel and its title, where it hides nothing."""
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0, columnspacing=1)
