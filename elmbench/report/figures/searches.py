"""Draws how the weight searches converge and how much their start matters (Figures 3 and 4)."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from elmbench.arrays import Floats
from elmbench.errors import InputError, NotApplicableError, listing
from elmbench.migrations.results import even_evaluations
from elmbench.report import catalogue
from elmbench.report.figures.canvas import (
    COLOURS,
    MOST_PANELS,
    cell_name,
    finished_grids,
    line_style,
    method_lines,
    panels,
    style,
)
from elmbench.report.paper import HEADINGS
from elmbench.report.published import published_figure
from elmbench.report.view import View
from elmbench.results.grid import ResultGrid
from elmbench.results.manifest import MethodRecord
from elmbench.results.measures import MEASURES, Measure
from elmbench.results.selection import mean_of_defined

MOST_CURVES = 8


def _restarts(method: MethodRecord) -> bool:
    return len(method.grid.get("restart", ())) > 1


@catalogue.figure("3", experiments=("figures",))
def de_convergence(view: View, measure: Measure, rule: str) -> Figure:
    """Draw DE's best fitness after each iteration."""
    need = "runs of de-welm (elmbench run figures)"
    grids = finished_grids(view, lambda _, m: m.traces_convergence and not _restarts(m), need)
    shown = list(grids.items())[:MOST_PANELS]
    view = replace(view, datasets=[dataset for dataset, _ in shown])
    caption = (
        f"{view.title}DE-WELM's best Gmean on its validation half, which is part of the training "
        f"rows, after each iteration; the mean over folds and seeds. A grey line marks the "
        f"iteration by which the paper's searches have converged. {view.provenance()}"
    )
    figure, all_axes = panels(caption, len(shown))
    for axes, (dataset, methods) in zip(all_axes, shown, strict=True):
        cells = [(grid, cell) for grid in methods.values() for cell in range(grid.shape[-1])]
        for index, (grid, cell) in enumerate(cells[:MOST_CURVES]):
            histories = grid.chosen(np.full(grid.shape[:2], cell)).sequences("extra_history")
            axes.plot(
                100 * histories.mean(axis=(0, 1, 2)),
                label=cell_name(grid, cell),
                **line_style(index),
            )
        if theirs := published_figure(3).get(dataset):
            axes.axvline(int(theirs["iterations"]), color=COLOURS[7], lw=1, zorder=0)
        axes.set(title=dataset, xlabel="iteration", ylabel="Gmean (%)")
    all_axes[0].legend()
    return figure


@catalogue.figure("convergence", on_page=(50, "Convergence"))
def convergence(view: View, measure: Measure, rule: str) -> Figure:
    """Draw each search's best fitness against the candidates it has judged, in the chosen cells."""
    chosen = replace(view, datasets=view.datasets[:MOST_PANELS]).chosen(rule)
    traced = {pair: traces for pair, grid in chosen.items() if (traces := _traces(grid))}
    if not traced:
        raise NotApplicableError(
            "this figure needs a weight search, or a method with the extra `history`, which these "
            "results lack"
        )
    searches = [pair for pair in chosen if view.runs[pair].method.is_search]
    idle = dict.fromkeys(view.heading(m) for d, m in searches if (d, m) not in traced)
    left_out = f" Not drawn, having judged none: {listing(idle)}." if idle else ""
    what = (
        "Each search's best Gmean on its validation half, which is part of the training rows, "
        "against the weight vectors that it has judged"
    )
    unit, label = 100, "Gmean (%)"
    if not set(traced) <= set(searches):  # whose history may be anything, such as a loss
        what = "Each method's history, against its evaluations or else its steps"
        unit, label = 1, "history"
    caption = f"{view.title}{what}; the mean over folds and seeds.{left_out} {view.selection(rule)}"
    lines = {pair: _mean_trace(traces, unit) for pair, traces in traced.items()}
    figure, all_axes = method_lines(view, caption, lines, markevery=0.15)
    for axes in all_axes:
        axes.set(xlabel="evaluations", ylabel=label)
        axes.locator_params(axis="x", integer=True)
    return figure


def _traces(grid: ResultGrid) -> list[tuple[Floats, Floats]]:
    """Give for each seed and fold the counts of evaluations, and the best fitness after each."""
    traces = []
    for row in grid.records():
        best, counts = (_numbers(row, name) for name in ("history", "evaluations"))
        if len(best) != len(counts):
            counts = np.arange(1.0, len(best) + 1)
            if row["test_fits"] >= len(best) > 0:
                counts = even_evaluations(row, len(best))
        if len(best):
            traces.append((counts, best))
    return traces


def _numbers(row: Mapping[str, Any], name: str) -> Floats:
    text = row.get(f"extra_{name}")
    try:
        return np.array(
            text.replace(",", ".").split() if isinstance(text, str) else [], dtype=float
        )
    except ValueError:
        raise InputError(f"the {name} for {row['dataset']} is not a list of numbers") from None


def _mean_trace(traces: list[tuple[Floats, Floats]], unit: float) -> tuple[Floats, Floats]:
    """Average the traces, times `unit`, from the first count at which every search has a value.

    A search that stops early keeps its last value.
    """
    marks = np.unique(np.concatenate([counts for counts, _ in traces]))
    marks = marks[marks >= max(counts[0] for counts, _ in traces)]
    each = [best[np.searchsorted(counts, marks, side="right") - 1] for counts, best in traces]
    return marks, unit * np.mean(each, axis=0)


@catalogue.figure("4", experiments=("figures",))
def first_populations(view: View, measure: Measure, rule: str) -> Figure:
    """Draw the test score for each first population, beside the methods that have none."""
    need = "a search with several values of `restart` (elmbench run figures)"
    datasets = list(finished_grids(view, lambda _, m: _restarts(m), need))[:MOST_PANELS]
    grids = finished_grids(view, lambda dataset, _: dataset in datasets, need)
    view = replace(view, datasets=datasets)
    caption = (
        f"{view.title}{measure.title} on the test folds from different first populations, which "
        "the searches share; the hidden layer stays the same. A method with no random start is a "
        f"level line. Nothing is selected. {view.provenance()}"
    )
    figure, all_axes = panels(caption, len(grids), (4.6, 3.3))
    for axes, (dataset, methods) in zip(all_axes, grids.items(), strict=True):
        runs = {}
        for index, (method, grid) in enumerate(methods.items()):
            runs[method] = scores = mean_of_defined(measure.of(grid, "test"), axis=(0, 1))
            starts = grid.parameters.get("restart", [0])
            if len(set(starts)) != len(scores):
                raise NotApplicableError(
                    f"this figure needs {method} to vary in nothing but `restart`"
                )
            name = view.results.methods[method].method
            label = f"{HEADINGS.get(name, method)} ({cell_name(grid, 0)})"
            if len(scores) > 1:
                axes.plot(starts, scores, label=label, **line_style(index))
                axes.set_xticks(starts)
            else:
                axes.axhline(scores[0], label=label, color=style(index)["color"], ls="--")
        title = "\n".join([dataset, *_wins(dataset, runs, measure)])
        axes.set(title=title, xlabel="first population", ylabel=measure.title)
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def _wins(dataset: str, runs: Mapping[str, Floats], measure: Measure) -> Iterator[str]:
    """Say how often DE-WELM beats each of the paper's rivals, here and in the paper."""
    if measure is not MEASURES["gmean"] or (ours := runs.get("de-welm")) is None:
        return
    for rival, theirs in published_figure(4).get(dataset, {}).items():
        if len(runs.get(rival, ())) in (1, len(ours)):
            wins = f"{(ours > runs[rival]).sum()} of {len(ours)}"
            yield f"DE-WELM beats {HEADINGS[rival]} in {wins} (paper: {theirs} of 10)"
