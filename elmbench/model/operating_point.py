"""Sets a threshold on held-out scores, to meet an aim for recall, precision or cost."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit

from elmbench.arrays import Bools, Floats, Ints
from elmbench.saving import saved_as

FEWEST_HITS = 5  # a precision that rests on fewer is luck


@saved_as("aim")
@dataclass(frozen=True)
class Aim:
    """What a threshold is set for: a recall, a precision, or a miss's cost in false alarms."""

    kind: Literal["recall", "precision", "cost"]
    value: float

    def __str__(self) -> str:
        if self.kind == "cost":
            return f"a miss that costs {self.value:g} false alarms"
        return f"a {self.kind} of {100 * self.value:g}%"


@saved_as("operating-point")
@dataclass(frozen=True)
class OperatingPoint:
    """A threshold set for an aim. It flags a row whose log-odds of the class reach `log_odds`."""

    aim: Aim
    log_odds: float
    shortfall: str = ""  # why the aim is not met, if it is not

    @property
    def probability(self) -> float:
        """The threshold as a probability."""
        return float(expit(self.log_odds))


def operating_point(
    aim: Aim,
    log_odds: Floats,
    members: Bools,
    units: Ints | None = None,
    weights: Floats | None = None,
) -> OperatingPoint:
    """Set the aim's threshold from held-out rows' log-odds, and which rows are of the class.

    Rows of one of the `units`, such as a patient's, are one piece of evidence. The `weights` undo
    a thinning of the classes.
    """
    if aim.kind == "cost":
        threshold = -math.log(
            aim.value
        )  # where a miss and a false alarm are expected to cost alike
        idle = not (log_odds >= threshold).any()
        return OperatingPoint(
            aim, threshold, "no held-out row is worth flagging at that cost" * idle
        )
    if not members.any():
        return OperatingPoint(aim, 0.0, "no row of the class has a held-out score")
    if aim.kind == "precision":
        return _for_precision(aim, log_odds, members, weights)
    evidence = int(members.sum()) if units is None else len(np.unique(units[members]))
    return _for_recall(aim, log_odds, members, evidence)


def _for_recall(aim: Aim, log_odds: Floats, members: Bools, m: int) -> OperatingPoint:
    # A new row of the class is as likely to fall in any gap between the m known ones, so the
    # k-th highest catches k / (m + 1) of new rows. Each of the m may stand for several rows.
    ranked = np.sort(log_odds[members])[::-1]
    needed = max(math.ceil(aim.value * (m + 1) * len(ranked) / m - 1e-9), 1)
    kind = "rows" if m == len(ranked) else "groups"
    shortfall = f"{m} held-out {kind} of the class can promise at most {m / (m + 1):.1%}"
    threshold = _just_below(ranked[min(needed, len(ranked)) - 1], log_odds)
    return OperatingPoint(aim, threshold, shortfall * (needed > len(ranked)))


def _for_precision(
    aim: Aim, log_odds: Floats, members: Bools, weights: Floats | None
) -> OperatingPoint:
    """Set the threshold with the most recall at the aimed precision, or else the best precision."""
    from sklearn.metrics import precision_recall_curve

    precisions, recalls, thresholds = precision_recall_curve(
        members, log_odds, sample_weight=weights
    )
    supported = recalls[:-1] * members.sum() >= min(FEWEST_HITS, members.sum()) - 1e-9
    precisions = np.where(supported, precisions[:-1], 0)
    met = precisions >= aim.value
    # Among thresholds with one recall, the highest raises the fewest false alarms.
    best = (
        np.flatnonzero(met & (recalls[:-1] == recalls[met.argmax()]))[-1]
        if met.any()
        else precisions.argmax()
    )
    shortfall = f"the best precision on held-out rows is {precisions.max():.1%}"
    return OperatingPoint(aim, _just_below(thresholds[best], log_odds), shortfall * (not met.any()))


def _just_below(value: float, log_odds: Floats) -> float:
    """Give a threshold slightly below `value`.

    Rounding then cannot drop a row with that very score, as votes often have.
    """
    return float(value - 1e-6 * (np.ptp(log_odds) or 1))


def at_threshold(scores: Floats, log_odds: Floats, positive: int, point: OperatingPoint) -> Ints:
    """Predict the class `positive` where it reaches the threshold, and else the best other."""
    others = np.where(np.arange(scores.shape[1]) == positive, -np.inf, scores).argmax(axis=1)
    return np.where(log_odds[:, positive] >= point.log_odds, positive, others)
