"""Finds the offsets that give scores the best Gmean, judged on held-out scores."""

import numpy as np
from scipy.special import ndtr

from elmbench.arrays import Bools, Floats, Ints
from elmbench.parts.ensembles import balanced_softmax

CANDIDATES = 61
ROUNDS = 3
LEAN = 1.0
FLATTEST = 0.5  # the least slope that offsets are divided by


def best_offsets(scores: Floats, y: Ints) -> Floats:
    """Find what to add to each column of `scores`: one for two classes, else one per class.

    A class of one row has no held-out score from a fit that knew it, so it is left out, and its
    offset is the mean of the others'.
    """
    if scores.shape[1] == 1:
        first, second = best_offsets(np.column_stack([np.zeros(len(y)), scores]), y)
        return np.array([second - first])
    offsets = np.zeros(scores.shape[1])
    judged = np.flatnonzero(np.bincount(y) > 1)
    if len(judged) > 1:
        rows = np.isin(y, judged)
        found = _ascend(scores[np.ix_(rows, judged)], np.searchsorted(judged, y[rows]))
        offsets[judged] = found - found.mean()
    return offsets


def softmax_offsets(scores: Floats, y: Ints) -> Floats:
    """Find offsets for three or more classes from the biases of a class-balanced softmax.

    It is steadier than a search for Gmean, which follows the luck of a tiny class's few rows.
    """
    offsets, sizes = np.zeros(scores.shape[1]), np.bincount(y, minlength=scores.shape[1])
    if len(judged := np.flatnonzero(sizes > 1)) < 2:
        return offsets
    rows = np.isin(y, judged)
    (slope,), biases = balanced_softmax(scores[None, rows], y[rows], np.ones(1))
    slope = max(slope, FLATTEST)
    offsets[judged] = biases - biases.mean()
    return np.asarray((offsets + LEAN / np.sqrt(sizes.clip(1))) / slope)


def _ascend(scores: Floats, y: Ints) -> Floats:
    """Find the offsets with the best smoothed Gmean, moving one class's offset at a time.

    A rare class's recall moves in large steps, and its best step is mostly luck. So each row
    counts by the chance that it would stay right under Gaussian noise, which is wider for a
    smaller class, as in a kernel density estimate.
    """
    sizes = np.bincount(y)
    members = y[:, None] == np.arange(len(sizes))
    margins = _leads(scores, members).min(axis=1)
    spread = np.sqrt(np.mean([margins[member].var() for member in members.T]))
    noise = max(float(spread), 1e-9) * sizes[y] ** -0.2
    # A rare class's estimate is the least sure, and a miss there costs the most.
    emphasis = 1 + LEAN / np.sqrt(sizes)
    offsets = np.zeros(len(sizes))
    for label in [1] if len(sizes) == 2 else list(range(len(sizes))) * ROUNDS:
        leads, in_class = _leads(scores + offsets, members), members[:, label]
        over_label = leads[:, label].copy()
        leads[:, label] = np.inf
        over_rest = leads.min(axis=1)
        # From losing half of this class's rows, to its taking half of the others'.
        ends = -np.median(over_rest[in_class]), np.median(over_label[~in_class])
        shifts = np.append(0, np.linspace(*ends, CANDIDATES))[:, None]
        moved = np.where(in_class, over_rest + shifts, np.minimum(over_rest, over_label - shifts))
        recalls = ndtr(moved / noise) @ members / sizes
        offsets[label] += shifts[(np.log(recalls + 1e-300) @ emphasis).argmax(), 0]
    return offsets


def _leads(scores: Floats, members: Bools) -> Floats:
    """Give how far each row's true class is ahead of each other class."""
    return np.where(members, np.inf, scores[members][:, None] - scores)
