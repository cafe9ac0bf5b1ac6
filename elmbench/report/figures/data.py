"""Draws the paper's Figures 1 and 2: the toy problem, and the three large data sets."""

import zipfile
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from elmbench.errors import InputError, NotApplicableError
from elmbench.report import catalogue
from elmbench.report.figures.canvas import COLOURS, blank, cell_name, finished_grids, panels
from elmbench.report.paper import HEADINGS
from elmbench.report.view import View
from elmbench.results.manifest import DataRecord
from elmbench.results.measures import Measure

_TOY_CLASSES = ("majority", "minority")


def _exhibit(view: View, dataset: str) -> dict[str, Any]:
    result = next(result for (name, _), result in view.runs.items() if name == dataset)
    if (path := result.exhibit_file()) is None:
        return {}
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return dict(arrays)
    except (OSError, ValueError, zipfile.BadZipFile):
        raise InputError(f"{path}: missing or damaged; run the config again") from None


@catalogue.figure("1", experiments=("figures",))
def toy_problem(view: View, measure: Measure, rule: str) -> Figure:
    """Draw the toy problem's test points, and which of them each method gets wrong."""
    need = "the data set toy with keep_predictions (elmbench run figures)"
    grids = finished_grids(view, lambda dataset, _: dataset == "toy", need)["toy"]
    exhibit = _exhibit(view, "toy")
    if not exhibit or any("test_predictions" not in grid.rows for grid in grids.values()):
        raise NotApplicableError(f"this figure needs {need}")
    points, labels = exhibit["points"], exhibit["labels"]
    cells = [(m, grid, cell) for m, grid in grids.items() for cell in range(grid.shape[-1])][:11]
    caption = (
        f"{view.title}Test points of a generated problem with classes in the ratio 10:1, as "
        f"classified with the first seed at {cell_name(*cells[0][1:])}. Nothing is selected: "
        "random weights are single uniform draws. In the paper, both of them beat WELM-W1 and "
        f"WELM-W2, which beat ELM. {replace(view, datasets=['toy']).provenance()}"
    )
    figure, (first, *rest) = panels(caption, len(cells) + 1, (3.2, 3.0))
    for true, (marker, name) in enumerate(zip("ox", _TOY_CLASSES, strict=True)):
        shown = points[labels == true]
        first.plot(
            *shown.T, marker, ms=4, mfc="none", color=COLOURS[7 - true], label=f"truly {name}"
        )
    first.set_title("The data")
    for axes, (method, grid, cell) in zip(rest, cells, strict=True):
        predicted = grid.sequences("test_predictions")[0, 0, cell]
        for (true, marker), answer in product(enumerate("ox"), range(2)):
            shown = points[(labels == true) & (predicted == answer)]
            axes.plot(*shown.T, marker, ms=4, mfc="none", color=COLOURS[answer])
        name = HEADINGS.get(method, method) + (f" {cell + 1}" if grid.shape[-1] > 1 else "")
        axes.set_title(f"{name}: Gmean {100 * grid.values('test_gmean')[0, 0, cell]:.1f}%")
    answers = [Patch(color=COLOURS[k], label=f"called {n}") for k, n in enumerate(_TOY_CLASSES)]
    figure.legend(handles=[*first.lines, *answers], loc="outside upper center", ncols=4)
    return figure


@catalogue.figure("2", experiments=("mnist", "cifar10", "youtube8m"))
def samples_and_histograms(view: View, measure: Measure, rule: str) -> Figure:
    """Draw each data set's class sizes, and sample images where it has them."""
    datasets = view.datasets[:6]
    source = view.provenance(seeds=False)
    # The images are the data's own, so elmbench ships none.
    shipped = {name for (name, _), result in view.runs.items() if result.shipped_config}
    what = "Training images, a row a class, and class sizes."
    if shipped >= set(datasets):
        what = "Class sizes. With results of your own, the figure shows training images too."
    figure = blank(f"{view.title}{what} {source}", max(3.8 * len(datasets), 6.0), 6.6)
    layout = figure.add_gridspec(2, len(datasets))
    for column, dataset in enumerate(datasets):
        images = None if dataset in shipped else _exhibit(view, dataset).get("images")
        bars = figure.add_subplot(layout[:, column] if images is None else layout[1, column])
        _histogram(bars, view.results.datasets[dataset])
        if images is None:
            bars.set_title(dataset)
            continue
        sheet = np.vstack([np.hstack(list(row)) for row in images])
        axes = figure.add_subplot(layout[0, column])
        axes.imshow(sheet.squeeze(), cmap="gray")
        axes.set_title(dataset)
        axes.set_axis_off()
    return figure


def _histogram(axes: Axes, data: DataRecord) -> None:
    train, test = np.array(data.splits[0].train), np.array(data.splits[0].test)
    order = np.argsort(-(train + test), kind="stable")
    positions = np.arange(len(order))
    axes.barh(positions - 0.2, train[order], 0.4, color=COLOURS[0], label="training")
    axes.barh(positions + 0.2, test[order], 0.4, color=COLOURS[4], label="test")
    axes.set_yticks(positions, [data.classes[k] for k in order])
    axes.set_ylim(len(order) - 0.4, -0.6)
    if train.max() > 50 * train.min():
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:,g}")
        axes.set_xlim(left=1)
    axes.set_xlabel("rows")
    axes.legend(loc="lower right")
