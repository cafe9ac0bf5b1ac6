"""Draws what was predicted: confusion matrices, and ROC and precision-recall curves."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from elmbench.arrays import Bools, Floats
from elmbench.errors import InputError, NotApplicableError
from elmbench.report import catalogue
from elmbench.report.figures.canvas import MOST_PANELS, method_lines, panels
from elmbench.report.paper import HEADINGS
from elmbench.report.scores import Scores
from elmbench.report.view import View
from elmbench.results.grid import ResultGrid
from elmbench.results.measures import MEASURES, Measure, positive_class

STEPS = np.linspace(0, 1, 201)
MOST_LABELLED_CLASSES = 12

Curve = Callable[[Bools, Floats], Floats]


@catalogue.figure("roc", on_page=(20, "ROC curves"), about_one_class=True)
def roc(view: View, measure: Measure, rule: str) -> Figure:
    """Draw ROC curves: recall against the rate of false alarms."""
    return _curves(view, rule, "ROC curves", _roc, ("false positive rate", "true positive rate"))


@catalogue.figure("precision-recall", on_page=(30, "Precision and recall"), about_one_class=True)
def precision_recall(view: View, measure: Measure, rule: str) -> Figure:
    """Draw precision against recall."""
    return _curves(view, rule, "Precision-recall curves", _precisions, ("recall", "precision"))


def _roc(members: Bools, scores: Floats) -> Floats:
    from sklearn.metrics import roc_curve

    false_alarms, recalls, _ = roc_curve(members, scores)
    return np.asarray(np.interp(STEPS, false_alarms, recalls))


def _precisions(members: Bools, scores: Floats) -> Floats:
    """Give the precision at each recall in `STEPS`.

    It is taken at the first threshold that reaches that recall, so that the area is average
    precision.
    """
    from sklearn.metrics import precision_recall_curve

    precisions, recalls, _ = (array[::-1] for array in precision_recall_curve(members, scores))
    return np.asarray(precisions[np.searchsorted(recalls, np.maximum(STEPS - 1e-12, 1e-9))])


def _curves(view: View, rule: str, title: str, curve: Curve, labels: tuple[str, str]) -> Figure:
    chosen = replace(view, datasets=view.datasets[:MOST_PANELS]).chosen(rule)
    means = {pair: _mean_curve(grid, curve, view.positive) for pair, grid in chosen.items()}
    lines = {pair: (STEPS, mean) for pair, mean in means.items() if mean is not None}
    if not lines:
        raise NotApplicableError(
            "this figure needs scores; run the config with `keep_predictions: true`"
        )
    about = "the rare class" if view.positive is None else f"the class {view.positive!r}"
    caption = f"{view.title}{title} of {about}, averaged over folds and seeds."
    if view.positive is None and any(len(chosen[pair].data.classes) > 2 for pair in lines):
        caption += " With more classes, each against the rest."
    if len(view.datasets) > MOST_PANELS:
        caption += f" The first {MOST_PANELS} data sets; --dataset chooses."
    caption += f" {view.selection(rule)}"
    figure, all_axes = method_lines(view, caption, lines, (10, 40), (3.1, 2.9))
    for axes in all_axes:
        axes.set(xlabel=labels[0], ylabel=labels[1], xlim=(0, 1), ylim=(0, 1.02))
    return figure


def _mean_curve(grid: ResultGrid, curve: Curve, positive: str | None) -> Floats | None:
    classes = grid.data.classes
    wanted = [grid.data.rare_class] if len(classes) == 2 else range(len(classes))
    if positive is not None:
        wanted = [positive_class(grid.data, positive)]
    found = []
    for row in grid.records():
        if not isinstance(row.get("test_scores"), str):
            continue
        try:
            y = np.array(row["test_labels"].split(), dtype=int)
            scores = np.array(row["test_scores"].split(), dtype=float).reshape(len(y), len(classes))
        except (KeyError, AttributeError, ValueError):
            raise InputError(
                f"the scores for {grid.data.name} are damaged; run the config again with --fresh"
            ) from None
        for label in wanted:
            if 0 < (y == label).sum() < len(y):
                found.append(curve(y == label, np.nan_to_num(scores[:, label])))
    return np.mean(found, axis=0) if found else None


@catalogue.figure("5", experiments=("cifar10",))
@catalogue.figure("confusion", notes_rejections=True)
def confusion_matrices(view: View, measure: Measure, rule: str) -> Figure:
    """Draw each method's confusion matrix on the first data set, as shares of each true class."""
    dataset = view.datasets[0]
    classes = view.results.datasets[dataset].classes
    chosen = {m: grid for m in view.methods if (grid := view.results.chosen(dataset, m, rule))}
    if not chosen:
        raise NotApplicableError(f"{dataset} has no finished results; run its config again")
    caption = (
        f"{view.title}Confusion matrices on {dataset}, pooled over folds and seeds, in percent of "
        "each true class. The Gmean is the table's, and not that of these counts. "
        f"{view.selection(rule)} {view.provenance()} {view.grids()}"
    )
    gmeans = Scores.of(replace(view, datasets=[dataset]), MEASURES["gmean"], rule)
    figure, all_axes = panels(caption, len(chosen), (3.9, 3.9))
    for axes, (method, grid) in zip(all_axes, chosen.items(), strict=True):
        counts = grid.pooled_counts()
        shares = 100 * counts[:, :-1] / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto")
        axes.set_xticks(
            range(len(classes)), classes, rotation=45, ha="right", rotation_mode="anchor"
        )
        axes.set_yticks(range(len(classes)), classes)
        title = f"{HEADINGS.get(method, method)}: Gmean {gmeans.mean(dataset, method):.1f}%"
        if view.title and not np.isnan(theirs := gmeans.view.published(method)[0]):
            title += f" (paper: {theirs:.1f}%)"
        axes.set(title=title, xlabel="predicted", ylabel="true")
        if len(classes) <= MOST_LABELLED_CLASSES:
            for (row, column), share in np.ndenumerate(shares):
                colour = "white" if share > 55 else "black"
                axes.text(
                    column, row, f"{share:.0f}", ha="center", va="center", size=7, color=colour
                )
    return figure
