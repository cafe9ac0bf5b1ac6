"""Scores a saved model on labelled rows, and says whether it keeps its promise on them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import bdtr

from elmbench import metrics
from elmbench.arrays import Floats, Ints
from elmbench.datasets.files import read_test
from elmbench.model.assessment import Answered, assess, each_class, units_of
from elmbench.model.drift import Drift, Watch
from elmbench.model.importances import FileColumns, Shuffling
from elmbench.model.new_rows import Oddities
from elmbench.model.periods import rows_by
from elmbench.model.predictor import Predictor
from elmbench.ranking import for_all_classes
from elmbench.reading.files import read_table
from elmbench.reading.table import RawTable, Reading

PROMISED = ("recall", "precision")
UNLIKELY = 0.025
FEWEST_RARE = 10  # rows of the class, to say that a promise is kept
WIDEST = 0.5  # the interval of the recall that is found, for the same


@dataclass(frozen=True)
class Evaluation:
    """A saved model's answers and figures on labelled rows.

    `classes` are the model's, and then any that only the rows have.
    """

    classes: list[str]
    positive: int | None
    answered: Answered
    probabilities: Floats | None
    figures: dict[str, Any]  # as `evaluate --json` prints them
    promised: dict[str, Any] | None  # the model's expected figures, if they are about this class
    verdict: str  # on the promise, as a sentence
    by: str | None  # what parts the rows into the figures' `periods`
    drift: Drift
    notes: tuple[str, ...]
    warnings: tuple[str, ...]  # those of the drift too


def evaluate(
    predictor: Predictor,
    reading: Reading,
    positive: int | None = None,
    importances: bool = False,
    by: str | None = None,
    table: RawTable | None = None,
) -> Evaluation:
    """Score the model on a file or its `table`, for the class `positive` or else the model's.

    `by` is a period or a column, for each value of which the figures are given too.
    """
    parts: dict[str, Ints] = {}
    if by is not None:
        table = table or read_table(reading)
        parts = rows_by(table, predictor.schema, by)
    data = read_test(reading, table)
    classes = list(dict.fromkeys([*predictor.classes, *data.classes]))
    y = np.array([classes.index(label) for label in data.classes])[data.y]
    known = np.arange(len(predictor.classes))
    if positive is None:
        positive = predictor.positive
    if positive is None and len(known) == 2:  # format 1 did not record its rare class
        positive = metrics.rarest(np.bincount(y, minlength=2)[:2].tolist())
    scored = predictor.scored(data.X)
    scores = for_all_classes(scored.rankings, known, len(classes))
    answered = Answered(y, scored.answers, scores, np.zeros(len(y), dtype=int))
    probabilities = predictor.probabilities(scored.scores) if predictor.calibration else None
    trained_on = predictor.sketch.share_known(data.X, predictor.columns) if predictor.sketch else 0
    promised = _promised(predictor, positive)

    def figures_of(rows: Ints) -> tuple[dict[str, Any], str]:
        part = answered.take(rows)
        found = assess(part, positive, units_of(data.grouping and data.grouping.take(rows)))
        brier = None if probabilities is None else _brier(part.y, probabilities[rows], positive)
        confusion = {
            true: dict(zip(classes, counts, strict=False))
            for true, counts in zip(classes, part.counts.tolist(), strict=True)
        }
        sizes = part.counts.sum(axis=1)
        n_rare = sizes[sizes > 0].min() if positive is None else sizes[positive]
        n_flagged = len(rows) if positive is None else part.counts[:, positive].sum()
        kept, verdict = judged(promised, found, n_rare, n_flagged, bool(trained_on))
        label = None if positive is None else classes[positive]
        more = {"brier": brier, "positive": label, "confusion": confusion, "kept": kept}
        return found | each_class(part, classes) | more, verdict

    figures, verdict = figures_of(np.arange(len(y)))
    drift = Watch(predictor).add(data.X, scored.answers).drift()
    figures["drift"] = list(drift.columns)
    if by is not None:
        figures["periods"] = [
            {"period": name} | figures_of(rows)[0] for name, rows in parts.items()
        ]
    if importances:
        # A class that the model lacks keeps its one score, whatever is shuffled.
        def rank(X: Floats) -> Floats:
            unknown = np.tile(scores[0, len(known) :], (len(X), 1))
            return np.hstack([predictor.rankings(X), unknown])

        shuffling = Shuffling(data.X, FileColumns.of(predictor.columns), answered, [rank], positive)
        figures["importances"] = shuffling.of_all()
    notes = [*data.notes, *Oddities(predictor).add(data.X).notes(), *drift.notes]
    if predictor.training_shares is None:
        notes.append("an earlier release fitted the model, so no shifted column can be named")
    warnings = [*drift.warnings, *([_trained_on(trained_on)] if trained_on else [])]
    found = classes, positive, answered, probabilities, figures, promised, verdict
    return Evaluation(*found, by, drift, tuple(notes), tuple(warnings))


def _promised(predictor: Predictor, positive: int | None) -> dict[str, Any] | None:
    """Give the model's expected figures, if they can be set beside those of this class."""
    expected = predictor.expected
    comparable = expected and positive == predictor.positive and not expected.get("skips_rejected")
    return expected if comparable else None


def judged(
    promised: dict[str, Any] | None,
    found: dict[str, Any],
    n_rare: int,
    n_flagged: int,
    trained_on: bool = False,
) -> tuple[bool | None, str]:
    """Say whether the promised recall and precision are kept, and why. None: there is no telling.

    A figure falls short only by more than the chance in the promise and in these rows together,
    which is Newcombe's interval for a difference. That is too bold on a few rows, so the count of
    hits must also be unlikely at the promised rate.
    """
    if promised is None:
        return None, "The model makes no promise about these numbers."
    short = []
    for name, tries in zip(PROMISED, (n_rare, n_flagged), strict=True):
        if name in promised["intervals"] and name in found["intervals"]:
            below = promised[name] - promised["intervals"][name][0]
            above = found["intervals"][name][1] - found[name]
            unlikely = bdtr(round(found[name] * tries), tries, promised[name]) < UNLIKELY
            if unlikely and promised[name] - found[name] > math.hypot(below, above):
                short.append(f"{name} is {found[name]:.1%} where {promised[name]:.1%} was promised")
    if short:
        return False, f"The promise is broken, beyond chance: {', and '.join(short)}."
    if trained_on:
        return None, "Rows that the model was trained on cannot show whether it keeps its promise."
    low, high = found["intervals"].get("recall", (0, 1))
    if n_rare < FEWEST_RARE or high - low > WIDEST:
        return None, "These rows are too few to tell whether the promise is kept."
    return True, "The promise is kept: neither recall nor precision falls short beyond chance."


def _trained_on(share: float) -> str:
    which = "these are" if share > 0.85 else f"about {round(share, 1) or share:.0%} of these are"
    return (
        f"{which} the model's training rows, so the numbers are too good. The promised ones are "
        "what to expect on new rows."
    )


def _brier(y: Any, probabilities: Floats, positive: int | None) -> float:
    """Give the mean squared error of one class's probability, or its mean over the classes."""
    errors = np.square(probabilities - (y[:, None] == np.arange(probabilities.shape[1])))
    return float((errors if positive is None else errors[:, positive]).mean())
