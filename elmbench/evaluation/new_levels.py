"""Scores a row whose category a model has never seen as the average row of the known ones."""

from collections.abc import Callable

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.calibration import Calibration
from elmbench.datasets.preparation import Preparation

#: From model inputs to the model's answers and each class's scores.
Decide = Callable[[Floats], tuple[Ints, Floats]]


def over_known_levels(
    decide: Decide, preparation: Preparation, calibration: Calibration | None, X: Floats
) -> tuple[Ints, Floats]:
    """Give the answers and scores of raw rows.

    No training row lacks every level's indicator, so a model may make anything of such a row. It is
    tried with known levels instead, and gets the scores that stand for their mean probabilities.
    """
    answers, scores = decide(preparation(X))
    pooling = preparation.pooling
    if pooling is None or calibration is None:
        return answers, scores
    unknown = pooling.unknown(X)
    if not len(rows := np.flatnonzero(unknown.any(axis=1))):
        return answers, scores
    tried, trials = X[rows].astype(np.float64), []
    for levels in pooling.stand_ins:
        tried[:, pooling.columns] = np.where(unknown[rows], levels, tried[:, pooling.columns])
        trials.append(decide(preparation(tried)))
    votes, each = map(np.array, zip(*trials, strict=True))
    answers, scores = answers.copy(), scores.astype(np.float64)
    scores[rows] = calibration.mean_scores(each)
    # A model that weighs costs, or rejects, need not answer with its best score.
    follows_scores = (votes == each.argmax(axis=2)).all(axis=0)
    majority = np.take_along_axis(votes, (votes[:, None] == votes).sum(axis=0).argmax(0)[None], 0)
    answers[rows] = np.where(follows_scores, scores[rows].argmax(axis=1), majority[0])
    return answers, scores
