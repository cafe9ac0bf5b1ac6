"""Draws the pictures of a model's page, each one small panel that a phone can show whole."""

import base64
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from elmbench.arrays import Floats
from elmbench.model.curves import draw_periods, legend_above
from elmbench.model.page.tally import Band, Tally
from elmbench.report.figures import picture_of
from elmbench.report.figures.canvas import COLOURS

SIZE = 3.6, 2.9  # inches


def _picture(draw: Callable[[Axes], None], alt: str, caption: str) -> str:
    """Draw one panel, and give it as an HTML figure that holds the picture itself."""

    def paint() -> Figure:
        figure = Figure(SIZE, layout="constrained")
        draw(figure.add_subplot())
        return figure

    notes: list[str] = []
    data = base64.b64encode(picture_of(paint, "svg", say=notes.append)).decode()
    caption += "".join(f" Note: {note}." for note in notes)
    return (
        f'<figure class="picture"><img alt="{escape(alt)}" src="data:image/svg+xml;base64,{data}">'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )


def trade(sides: Mapping[str, tuple[Floats, Tally]], rows: int) -> str:
    """Draw the recall against the rows flagged. A side is its (flagged, recall) line and point."""

    def draw(axes: Axes) -> None:
        widest = 1 / rows
        for index, (name, (line, point)) in enumerate(sides.items()):
            colour, ranges = COLOURS[index], point.intervals
            axes.plot(rows * line[:, 0], line[:, 1], ("-", "--")[index], color=colour, lw=1.3)
            x, y = rows * point.flagged, point.caught / (point.cases or np.nan)
            label = name if len(sides) > 1 else "this model"
            axes.plot(x, y, "os"[index], color=colour, mec="black", ms=7, label=label, zorder=3)
            across = ranges.get("flagged", (point.flagged,) * 2)
            axes.hlines(y, *np.multiply(rows, across), color=colour, lw=0.8)
            axes.vlines(x, *ranges.get("recall", (y, y)), color=colour, lw=0.8)
            widest = max(widest, across[1], *line[line[:, 1] <= 0.95, 0])
        axes.set(xlim=(0, 1.08 * rows * widest), ylim=(0, 1.03))
        axes.set(xlabel=f"rows flagged, of {rows:,}", ylabel="cases caught")
        axes.locator_params("x", nbins=5, integer=True)
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        legend_above(axes)

    points = "; ".join(
        f"{name}, {point.counts(rows)['flagged']:,} flags catch {point.counts(rows)['caught']:,} "
        f"of {point.counts(rows)['cases']:,} cases"
        for name, (_, point) in sides.items()
    )
    alt = f"The share of cases caught against the rows flagged of {rows:,}: {points}."
    caption = "A line shows other thresholds. A mark is the model as saved, with its intervals."
    return _picture(draw, alt, caption)


def calibration(bands: Sequence[Band]) -> str:
    """Draw the share of cases in each band against the probability that the model gave."""

    def draw(axes: Axes) -> None:
        said, ends = [band.said for band in bands], np.array([band.interval for band in bands])
        top = min(1.08 * max(*said, ends.max()), 1.02)
        axes.plot((0, top), (0, top), "--", color="0.4", lw=1, label="exactly as said")
        axes.vlines(said, *ends.T, color=COLOURS[0], lw=1)
        axes.plot(said, [band.happened for band in bands], "o", color=COLOURS[0], clip_on=False)
        axes.set(xlim=(0, top), ylim=(0, top))
        axes.set(xlabel="probability that the model gave", ylabel="share that were cases")
        axes.locator_params(nbins=5)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        legend_above(axes)

    alt = (
        "The share of cases against the probability given, for each band of the table that follows."
    )
    return _picture(draw, alt, "A dot is a band of rows, and its bar is the 95% interval.")


def periods(
    parts: Sequence[Mapping[str, Any]],
    name: str,
    promised: Mapping[str, Any] | None,
    labels: tuple[str, str],
) -> str:
    """Draw one figure of each period. `labels` are those of the two axes."""

    def draw(axes: Axes) -> None:
        draw_periods(axes, parts, name, promised)
        axes.set(xlabel=labels[0], ylabel=labels[1])

    alt = f"The {name} of each of {len(parts):,} parts of the rows, as in the table that follows."
    caption = "A bar is a 95% interval." + " The grey band is the promise's." * bool(promised)
    return _picture(draw, alt, caption)
