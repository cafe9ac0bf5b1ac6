"""Draws the precision-recall and calibration curves of `elmbench evaluate`."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve

from elmbench import metrics
from elmbench.arrays import Bools, Floats
from elmbench.model.evaluating import Evaluation
from elmbench.report.figures.canvas import MARKERS, panels, style

MOST_CLASSES = 8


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
    figure, axes = panels(caption, 1 if probabilities is None else 2, (4.0, 3.8))
    for index, label in enumerate(labels):
        members, colour = answered.y == label, style(index)["color"]
        precisions, recalls, _ = precision_recall_curve(members, answered.scores[:, label])
        axes[0].plot(
            recalls[:-1],
            precisions[:-1],
            drawstyle="steps-post",
            color=colour,
            label=classes[label],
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
