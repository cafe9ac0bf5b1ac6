"""Draws how the test score moves with a parameter, the training size or damaged training rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from elmbench.arrays import Floats
from elmbench.datasets.conditions import (
    CONDITIONS,
    IMBALANCE,
    LABEL_NOISE,
    MISSING_SHARE,
    name_under,
)
from elmbench.errors import InputError, NotApplicableError, listing, unknown
from elmbench.report import catalogue
from elmbench.report.figures.canvas import finished_grids, line_style, panels, style, typeset
from elmbench.report.scores import Scores
from elmbench.report.view import View, c_and_l_first, describe_values
from elmbench.results.grid import ResultGrid
from elmbench.results.measures import MEASURES, Measure
from elmbench.results.result import cell_chooser
from elmbench.results.selection import mean_of_defined

MOST_TICKS = 7

_AXES = {
    LABEL_NOISE: "Wrong training labels (%)",
    IMBALANCE: "Training imbalance (largest class : rare class)",
    MISSING_SHARE: "Missing training values (%)",
}


@catalogue.figure("sensitivity", on_page=(40, "Sensitivity"), notes_rejections=True)
def sensitivity(view: View, measure: Measure, rule: str) -> Figure:
    """Draw each method's score against its parameters: a line for one, and a heat map for two."""
    varied = {
        m: [n for n, v in view.results.methods[m].grid.items() if len(v) > 1] for m in view.methods
    }
    every = list(dict.fromkeys(name for names in varied.values() for name in names))
    for name in view.parameters:
        if name not in every:
            raise InputError(f"--parameter: {unknown('varied parameter', name, every)}")
    wanted = {m: list(view.parameters) or c_and_l_first(names)[:2] for m, names in varied.items()}
    wanted = {m: names for m, names in wanted.items() if names and set(names) <= set(varied[m])}
    if not wanted:
        what = listing(view.parameters) or "a parameter"
        raise NotApplicableError(f"this figure needs a method with several values of {what}")
    return _surfaces(view, measure, rule, wanted)


@catalogue.figure("heatmap", notes_rejections=True)
def heat_maps(view: View, measure: Measure, rule: str) -> Figure:
    """Draw the mean test score of every (C, l), for each method that varies both."""
    grids = {method: view.results.methods[method].grid for method in view.methods}
    wanted = {
        m: ["C", "l"] for m, grid in grids.items() if min(len(grid.get(n, ())) for n in "Cl") > 1
    }
    if not wanted:
        raise NotApplicableError(
            f"a heat map needs {measure.name} for several values of both C and l"
        )
    return _surfaces(view, measure, rule, wanted)


def _surfaces(view: View, measure: Measure, rule: str, wanted: dict[str, list[str]]) -> Figure:
    """Draw a panel for each method, with its mean score over its one or two `wanted` parameters."""
    means = {method: _means(view, method, names, measure, rule) for method, names in wanted.items()}
    if not (means := {method: scores for method, scores in means.items() if scores.notna().any()}):
        raise NotApplicableError(f"these results have no {measure.name} to draw")
    which = view.datasets[0] if len(view.datasets) == 1 else f"{len(view.datasets)} data sets"
    caption = (
        f"{view.title}{measure.title} on test data: the mean over {which}, all folds and seeds. "
        f"{_on_selection(view, wanted, rule)} {view.provenance()}"
    )
    figure, all_axes = panels(caption, len(means), (3.8, 2.9))
    values = np.concatenate([scores.to_numpy() for scores in means.values()])
    # The weakest cells would take up the whole scale and hide the differences that matter.
    low, high = np.nanpercentile(values, [25, 100] if measure.sign > 0 else [0, 75])
    image = None
    for axes, (method, scores) in zip(all_axes, means.items(), strict=True):
        first, *second = wanted[method]
        if second:
            surface = scores.unstack(level=0)
            image = axes.imshow(surface, origin="lower", aspect="auto", vmin=low, vmax=high)
            _mark(axes.xaxis, first, surface.columns.tolist())
            _mark(axes.yaxis, second[0], surface.index.tolist())
        else:
            axes.plot(scores.to_numpy(), **line_style(0))
            axes.set_ylabel(measure.title)
            _mark(axes.xaxis, first, scores.index.tolist())
        axes.set_title(view.heading(method))
    if image is not None:
        extend = "min" if measure.sign > 0 else "max"
        figure.colorbar(image, ax=all_axes, label=measure.title, extend=extend, shrink=0.8)
    return figure


def _mark(axis: Axis, name: str, values: list[object]) -> None:
    ticks = range(0, len(values), -(-len(values) // MOST_TICKS))
    axis.set_ticks(ticks, [typeset(describe_values(name, [values[t]])) for t in ticks], size=8)
    axis.set_label_text("hidden nodes" if name == "l" else name)


def _on_selection(view: View, drawn: dict[str, list[str]], rule: str) -> str:
    """Say how the parameters that a figure does not show were set."""
    grids = {method: view.results.methods[method].grid for method in drawn}
    if all(len(values) == 1 or n in drawn[m] for m in drawn for n, values in grids[m].items()):
        return "Nothing is selected."
    return f"Any other parameter is chosen at each point. {view.selection(rule)}"


def _at_each_point(grid: ResultGrid, names: list[str], goal: Measure, rule: str) -> ResultGrid:
    """Keep, for each value or pair of values of these parameters, the cell that the rule picks."""
    groups = list(grid.parameters.groupby(names).indices.values())
    if len(groups) == grid.shape[-1]:
        return grid.with_cells(np.broadcast_to(np.concatenate(groups), grid.shape))
    if not (choose := cell_chooser(grid, goal, "validation" if rule == "validated" else "test")):
        raise NotApplicableError(f"{grid.data.name} has no {goal.name} by which to choose a cell")
    return grid.with_cells(np.stack([choose(rule, among) for among in groups], axis=-1))


def _mean(grid: ResultGrid, measure: Measure) -> Floats:
    """Give each cell's mean test score, over the folds and then over the seeds."""
    return mean_of_defined(mean_of_defined(measure.of(grid, "test"), axis=1), axis=0)


def _means(view: View, method: str, names: list[str], measure: Measure, rule: str) -> pd.Series:
    frames = []
    for dataset in view.datasets:
        result = view.runs.get((dataset, method))
        if not (result and (grid := result.grid())):
            raise NotApplicableError(
                f"{method} is {view.gap(dataset, method)} on {dataset}; use --dataset"
            )
        points = _at_each_point(grid, names, view.results.goal, rule)
        frames.append(points.parameters[names].assign(**{" score": _mean(points, measure)}))
    return pd.concat(frames).groupby(names)[" score"].mean()


@catalogue.figure(
    "training-size",
    on_page=(60, "Training size"),
    metric="cost",
    notes_rejections=True,
    with_smaller_copies=True,
)
def by_training_size(view: View, measure: Measure, rule: str) -> Figure:
    """Draw the score against the training size, for the data sets that `train_rows` made."""
    series: dict[str, dict[int, str]] = {}
    for dataset in view.datasets:
        data = view.results.datasets[dataset]
        if data.copy_of and data.train_rows:
            whole = name_under(data.copy_of, data.conditions)
            series.setdefault(whole, {})[data.train_rows] = dataset
    if not series:
        raise NotApplicableError(
            "this figure needs data sets with `train_rows`, which these results lack"
        )
    view = replace(view, datasets=[name for sizes in series.values() for name in sizes.values()])
    scores = Scores.of(view, measure, rule)
    methods = [m for m in view.methods if any((d, m) in scores.values for d in view.datasets)]
    caption = f"{measure.title} against training size. {view.selection(rule)} {view.provenance()}"
    figure, all_axes = panels(caption, len(series), (3.5, 3.4))
    for axes, (name, datasets) in zip(all_axes, series.items(), strict=True):
        sizes = sorted(datasets)
        for index, method in enumerate(methods):
            means = [scores.mean(datasets[size], method) for size in sizes]
            axes.plot(sizes, means, label=method, **line_style(index))
        axes.set(title=name, xlabel="training rows", ylabel=measure.title)
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


@catalogue.figure("threshold", on_page=(70, "Rejection threshold"), metric="cost")
def by_threshold(view: View, measure: Measure, rule: str) -> Figure:
    """Draw the score against the rejection threshold, for methods that vary `delta`."""
    need = "a method with several values of `delta`"
    grids = finished_grids(view, lambda _, method: len(method.grid.get("delta", ())) > 1, need)
    view = replace(view, datasets=list(grids))
    drawn = {method: ["delta"] for methods in grids.values() for method in methods}
    caption = (
        f"{measure.title} on test data against the rejection threshold δ; the numbers give the "
        f"percentage of rows rejected. {_on_selection(view, drawn, rule)} {view.provenance()}"
    )
    figure, all_axes = panels(caption, len(grids))
    for axes, (dataset, methods) in zip(all_axes, grids.items(), strict=True):
        for index, (method, grid) in enumerate(methods.items()):
            points = _at_each_point(grid, ["delta"], view.results.goal, rule)
            curve = pd.DataFrame(
                {"score": _mean(points, measure), "rejected": _mean(points, MEASURES["rejection"])},
                index=points.parameters["delta"],
            )
            axes.plot(curve.index, curve.score, label=method, **line_style(index))
            for delta, row in curve.iloc[::-3].iterrows():
                label = f"{row.rejected:.0f}"
                axes.annotate(label, (delta, row.score), (2, 5), textcoords="offset points", size=7)
        axes.set(title=dataset, xlabel="δ", ylabel=measure.title)
        axes.margins(0.08, 0.12)
    all_axes[0].legend()
    return figure


@catalogue.figure("gate", on_page=(80, "Gate"), metric="accuracy")
def by_gate(view: View, measure: Measure, rule: str) -> Figure:
    """Draw the score against time per query as the gate moves, with one-cell methods as points."""
    need = "a method with several values of `gate`"
    gated = finished_grids(view, lambda _, method: len(method.grid.get("gate", ())) > 1, need)
    grids = finished_grids(view, lambda dataset, _: dataset in gated, need)
    caption = (
        f"{measure.title} on test data against prediction time as the gate α moves; the numbers "
        f"give α. Nothing is selected. {view.provenance()}"
    )
    figure, all_axes = panels(caption, len(grids), (4.8, 3.7))
    for axes, (dataset, methods) in zip(all_axes, grids.items(), strict=True):
        for index, (method, grid) in enumerate(methods.items()):
            times, scores = (
                mean_of_defined(each.of(grid, "test"), axis=(0, 1))
                for each in (MEASURES["query-time"], measure)
            )
            if method in gated[dataset]:
                axes.plot(times, scores, label=method, **line_style(index))
                for gate, *point in zip(grid.parameters["gate"], times, scores, strict=True):
                    at = point[0], point[1]
                    axes.annotate(f"{gate:g}", at, (3, -9), textcoords="offset points", size=7)
            elif len(scores) == 1:
                hollow: dict[str, Any] = {**style(index), "ms": 8, "mfc": "none"}
                axes.plot(times, scores, ls="", label=method, **hollow)
        axes.set(
            title=dataset, xlabel=MEASURES["query-time"].title, ylabel=measure.title, xscale="log"
        )
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params(which="minor", labelbottom=False)
        axes.margins(0.08, 0.1)
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=6)
    return figure


@dataclass(frozen=True)
class _Study:
    """The sets that were run at the same levels of one condition, so that means compare."""

    condition: str
    levels: tuple[float, ...]
    series: dict[str, list[str]]  # for each set, its data set at each level


@catalogue.figure(
    "robustness", on_page=(10, "Robustness"), notes_rejections=True, across_levels=True
)
def robustness(view: View, measure: Measure, rule: str) -> Figure:
    """Draw every method's score against the level of damage, in a panel for each study."""
    studies = [study for condition in CONDITIONS for study in _studies(view, condition)]
    if not studies:
        raise NotApplicableError(
            "this figure needs a data set at two or more levels of `label_noise`, `imbalance` or "
            "`missing_share`, which these results lack"
        )
    drawn = {name for study in studies for names in study.series.values() for name in names}
    view = replace(view, datasets=[name for name in view.datasets if name in drawn])
    view = replace(view, methods=[method for method in view.methods if view.runs_of(method)])
    scores = Scores.of(view, measure, rule)
    for row, column in np.argwhere(np.isnan(scores.matrix)):
        dataset, method = view.datasets[row], view.methods[column]
        raise NotApplicableError(
            f"{method} is {scores.gap(dataset, method)} on {dataset}; "
            "narrow the figure with --method or --dataset"
        )
    caption = f"{measure.title} on clean test rows."
    if any(len(study.series) > 1 for study in studies):
        caption += (
            " A line joins the means over the data sets. The bars of a level stand side by side, "
            "and each runs from the sets' lower quartile to their upper."
        )
    caption += f" {view.selection(rule)} {view.provenance()}"
    size = (7.5, 4.6) if len(studies) == 1 else (4.2, 3.8)
    figure, all_axes = panels(caption, len(studies), size)
    for axes, study in zip(all_axes, studies, strict=True):
        _draw(axes, study, scores)
    figure.legend(
        list(all_axes[0].lines),
        list(map(view.heading, view.methods)),
        loc="outside upper center",
        ncols=4,
        handlelength=3.5,
    )
    return figure


def _studies(view: View, condition: str) -> list[_Study]:
    """Group the data sets by the levels of `condition` that they were run at.

    A set that is under another condition as well counts as a separate set.
    """
    found: dict[str, dict[float, str]] = {}
    for name in view.datasets:
        data = view.results.datasets[name]
        others = {key: level for key, level in data.conditions.items() if key != condition}
        by_level = found.setdefault(name_under(data.plain_name, others), {})
        by_level[data.conditions.get(condition, 0)] = name
    studies: dict[tuple[float, ...], _Study] = {}
    for name, by_level in found.items():
        if len(levels := tuple(sorted(by_level))) > 1:
            study = studies.setdefault(levels, _Study(condition, levels, {}))
            study.series[name] = [by_level[level] for level in levels]
    return list(studies.values())


def _draw(axes: Axes, study: _Study, scores: Scores) -> None:
    methods, count = scores.view.methods, len(study.series)
    if study.condition == IMBALANCE:  # ratios grow by factors, and a set's own has no one number
        places = np.arange(len(study.levels), dtype=float)
        ticks = [f"{level:g}" if level else "own" for level in study.levels]
    else:
        places = 100 * np.array(study.levels)
        ticks = [f"{place:g}" for place in places]
    step = np.diff(places).min() * min(0.03, 0.25 / len(methods))
    for index, method in enumerate(methods):
        values = np.array(
            [[scores.mean(d, method) for d in names] for names in study.series.values()]
        )
        style = line_style(index)
        axes.plot(places, values.mean(axis=0), **style)
        if count > 1:
            low, high = np.percentile(values, [25, 75], axis=0)
            beside = places + step * (index - (len(methods) - 1) / 2)
            axes.vlines(beside, low, high, color=style["color"], lw=3, alpha=0.3, zorder=1)
    title = f"{count} data sets" if count > 1 else next(iter(study.series))
    axes.set(title=title, xlabel=_AXES[study.condition], ylabel=scores.measure.title)
    axes.set_xticks(places, ticks)
    axes.grid(axis="y", color="0.92")
    axes.set_axisbelow(True)
