"""Gives all figures their panels, captions, colours and fonts."""

import math
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from elmbench.arrays import Floats
from elmbench.errors import NotApplicableError
from elmbench.report.view import View, describe_values
from elmbench.results.grid import ResultGrid
from elmbench.results.manifest import MethodRecord

#: Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
# In grey the first three are alike, so series take them dark and light in turn, with dashes.
_SERIES = (0, 4, 6, 5, 1, 7, 2, 3)
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
MOST_PANELS = 12
MARKERS = "os^Dv<>P"

_CHARACTERS_AN_INCH = 15.5
_LINE_HEIGHT = 0.15


def style(index: int) -> dict[str, Any]:
    """Give a colour and a marker for the series at `index`."""
    marker = MARKERS[(index + index // 8) % 8]
    return {"color": COLOURS[_SERIES[index % 8]], "marker": marker, "ms": 4}


def line_style(index: int) -> dict[str, Any]:
    """Give a colour, a marker and a pattern of dashes for the series at `index`."""
    return style(index) | {"ls": _DASHES[index % len(_DASHES)]}


def typeset(text: str) -> str:
    """Write 2^-6 as 2⁻⁶. Matplotlib's mathtext is off, so that users' labels stay text."""
    return re.sub(r"\b2\^(-?\d+)", lambda power: "2" + power[1].translate(_SUPERSCRIPTS), text)


def without_caption(figure: Figure) -> None:
    """Remove a figure's caption and the room that it had."""
    lines = figure.get_supxlabel().count("\n") + 1
    figure.supxlabel("").set_in_layout(False)
    figure.set_figheight(figure.get_figheight() - _LINE_HEIGHT * lines)


def blank(caption: str, width: float, height: float) -> Figure:
    """Make an empty figure with its caption underneath."""
    lines = textwrap.wrap(
        typeset(caption), int(width * _CHARACTERS_AN_INCH), break_on_hyphens=False
    )
    figure = Figure((width, height + _LINE_HEIGHT * len(lines)), layout="constrained")
    figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=8)
    return figure


def panels(
    caption: str, count: int, size: tuple[float, float] = (3.3, 2.7)
) -> tuple[Figure, list[Axes]]:
    """Make a captioned figure with `count` panels, up to three a row."""
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    figure = blank(caption, max(size[0] * columns, 6.0), size[1] * rows)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def method_lines(
    view: View,
    caption: str,
    lines: Mapping[tuple[str, str], tuple[Floats, Floats]],
    markevery: float | tuple[int, int],
    size: tuple[float, float] = (3.3, 2.7),
) -> tuple[Figure, list[Axes]]:
    """Draw a panel for each data set, with a line for each method in the same style throughout."""
    datasets = list(dict.fromkeys(dataset for dataset, _ in lines))
    figure, all_axes = panels(caption, len(datasets), size)
    handles = {}
    for (dataset, method), (x, y) in lines.items():
        axes, look = all_axes[datasets.index(dataset)], line_style(view.methods.index(method))
        marks = markevery if len(x) > 1 else None
        (handles[view.heading(method)],) = axes.plot(x, y, markevery=marks, **look)
        axes.set_title(dataset)
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=4)
    return figure, all_axes


def finished_grids(
    view: View, wanted: Callable[[str, MethodRecord], bool], what: str
) -> dict[str, dict[str, ResultGrid]]:
    """Read the whole grids that are `wanted`, by data set and method.

    Refuse if one is unfinished or there is none; `what` says what the figure needs.
    """
    grids: dict[str, dict[str, ResultGrid]] = {}
    for dataset, method in view.results.pairs:
        if (result := view.runs.get((dataset, method))) and wanted(dataset, result.method):
            if (grid := result.grid()) is None:
                raise NotApplicableError(
                    f"{method} on {dataset} is incomplete: {view.unfinished()}"
                )
            grids.setdefault(dataset, {})[method] = grid
    if not grids:
        raise NotApplicableError(f"this figure needs {what}, which these results lack")
    return grids


def cell_name(grid: ResultGrid, cell: int) -> str:
    """Name a cell by its C and l, and whatever else differs between the cells."""
    row = grid.parameters.to_dict("records")[cell]
    names = dict.fromkeys(
        ["C", "l", *(k for k in row if k != "restart" and grid.parameters[k].nunique() > 1)]
    )
    return typeset(", ".join(f"{k} = {describe_values(k, [row[k]])}" for k in names if k in row))


def undrawable(figure: Figure) -> set[str]:
    """Find the characters in the figure's texts that the default font does not have."""
    shown = {letter for text in figure.findobj(Text) for letter in text.get_text()}
    default = font_manager.findfont(font_manager.FontProperties())
    return _lacking(default, {letter for letter in shown if letter.isprintable()})


def fallback_for(characters: set[str]) -> tuple[list[str], set[str]]:
    """Find installed font families that have the characters, and the characters that none has."""
    families = []
    for font in _installed():
        if not characters:
            break
        if (left := _lacking(font.fname, characters)) != characters:
            font_manager.fontManager.addfont(font.fname)
            families.append(font.name)
            characters = left
    return families, characters


def _lacking(file: str, characters: set[str]) -> set[str]:
    font = font_manager.get_font(file)
    return {letter for letter in characters if not font.get_char_index(ord(letter))}


@cache
def _installed() -> list[font_manager.FontEntry]:
    """List the installed fonts, plain ones first. Matplotlib's cached list would miss new ones."""
    return sorted(
        _readable_fonts(),
        key=lambda f: (f.style != "normal", f.weight != 400, "Sans" not in f.name, f.name, f.fname),
    )


def _readable_fonts() -> Iterator[font_manager.FontEntry]:
    for file in font_manager.findSystemFonts():
        with suppress(OSError, RuntimeError, ValueError):  # as for a font of coloured bitmaps
            font = font_manager.ttfFontProperty(font_manager.get_font(file))
            if "LastResort" not in font.name.replace(" ", ""):  # which has a box for everything
                yield font
