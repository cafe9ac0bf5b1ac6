"""Sets a threshold on held-out scores, to meet an aim for recall, precision or cost."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
from scipy.special import expit

from elmbench.arrays import Bools, Floats, Ints
from elmbench.errors import InputError
from elmbench.reading.options import flag
from elmbench.saving import saved_as

FEWEST_HITS = 5  # a precision that rests on fewer is luck
MOST_COST = 1e12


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


def aim_of(recall: float | None, precision: float | None, cost: float | None) -> Aim | None:
    """Give the aim that a user has stated, if any. Refuse several, or one out of range."""
    given: dict[Any, float | None] = {"recall": recall, "precision": precision, "cost": cost}
    stated = {kind: value for kind, value in given.items() if value is not None}
    if len(stated) > 1 or any(value != value for value in stated.values()):
        names = "{}, {} and {}".format(*map(flag, given))
        raise InputError(f"give one number, for only one of {names}")
    for kind, value in stated.items():
        most = MOST_COST if kind == "cost" else 1
        if not (isinstance(value, Real) and 0 < float(value) <= most):
            raise InputError(f"{flag(kind)} must be above 0 and at most {most:g}, got {value!r}")
        return Aim(kind, float(value))
    return None


def operating_point(
    aim: Aim,
    log_odds: Floats,
    members: Bools,
    evidence: int | None = None,
    weights: Floats | None = None,
    sizes: Ints | None = None,
) -> OperatingPoint:
    """Set the aim's threshold from held-out rows' log-odds, and which rows are of the class.

    Each entry counts `sizes` rows. The class's rows are worth `evidence` independent ones, as when
    several are one patient's. The `weights` undo a thinning of the classes.
    """
    sizes = np.ones(len(members), dtype=int) if sizes is None else sizes
    if aim.kind == "cost":
        threshold = -math.log(
            aim.value
        )  # where a miss and a false alarm are expected to cost alike
        idle = not (log_odds >= threshold).any()
        shortfall = "no held-out row is worth flagging at that cost"
        return OperatingPoint(aim, threshold, shortfall * idle)
    if not members.any():
        return OperatingPoint(aim, 0.0, "no row of the class has a held-out score")
    negated, places = np.unique(-log_odds, return_inverse=True)
    hits = np.bincount(places, sizes * members).cumsum()  # at each threshold, from the highest
    if aim.kind == "recall":
        place, shortfall = _for_recall(aim.value, hits, evidence or int(hits[-1]))
    else:
        counts = sizes if weights is None else sizes * weights
        right, flagged = (np.bincount(places, n).cumsum() for n in (counts * members, counts))
        place, shortfall = _for_precision(aim.value, hits, right / flagged)
    return OperatingPoint(aim, _just_below(-negated[place], log_odds), shortfall)


def _for_recall(recall: float, hits: Floats, m: int) -> tuple[int, str]:
    """Find the highest threshold that promises the recall, and say why if none does."""
    # A new row of the class is as likely to fall in any gap between the m known ones, so the
    # k-th highest catches k / (m + 1) of new rows. Each of the m may stand for several rows.
    total = int(hits[-1])
    needed = max(math.ceil(recall * (m + 1) * total / m - 1e-9), 1)
    kind = "rows" if m == total else "groups"
    shortfall = f"{m} held-out {kind} of the class can promise at most {m / (m + 1):.1%}"
    return int(hits.searchsorted(min(needed, total))), shortfall * (needed > total)


def _for_precision(precision: float, hits: Floats, precisions: Floats) -> tuple[int, str]:
    """Find the threshold with the most recall at the precision, or else the best precision."""
    precisions = np.where(hits >= min(FEWEST_HITS, hits[-1]), precisions, 0)
    if (met := precisions >= precision).any():
        # Among thresholds with one recall, the highest raises the fewest false alarms.
        return int(hits.searchsorted(hits[met].max())), ""
    best = int(np.flatnonzero(precisions == precisions.max())[-1])
    return best, f"the best precision on held-out rows is {precisions.max():.1%}"


def _just_below(value: float, log_odds: Floats) -> float:
    """Give a threshold slightly below `value`.

    Rounding then cannot drop a row with that very score, as votes often have.
    """
    return float(value - 1e-6 * (np.ptp(log_odds) or 1))


def at_threshold(scores: Floats, log_odds: Floats, positive: int, point: OperatingPoint) -> Ints:
    """Predict the class `positive` where it reaches the threshold, and else the best other."""
    return np.where(log_odds[:, positive] >= point.log_odds, positive, best_other(scores, positive))


def best_other(scores: Floats, positive: int) -> Ints:
    """Give each row's best class but for `positive`."""
    others = np.where(np.arange(scores.shape[1]) == positive, -np.inf, scores)
    return np.asarray(others.argmax(axis=1))
