"""Compares new rows with a model's training rows, and says what has shifted enough to matter.

A column is named only if three things hold. Its shares differ from training's beyond the chance
in both files. They do so by more than the training file's own periods did. And moving its values
back to the training shares changes the model's risks by a good part.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from elmbench.arrays import Floats, Ints
from elmbench.model.predictor import Predictor
from elmbench.model.shares import N_BINS, TrainingShares
from elmbench.seeds import Seeds

FALSE_ALARMS = 0.02  # at most, for all the columns together, and again for the share flagged
MATTERS = 0.2  # the change in the rows' risks, as a share of their sum
FAR = 1.5  # times the promised share of flags, or that much less
SAMPLE, SLOW_SAMPLE = 1000, 100  # rows on which a shift's effect is measured
MOST_MEASURED = 50  # columns, of those with the strongest evidence


@dataclass(frozen=True)
class Drift:
    """What differs between new rows and the training rows."""

    columns: tuple[str, ...] = ()  # that have shifted
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # on shifts like those between the training file's periods


class Watch:
    """A tally of new rows, which is the same however they are cut into parts."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor, self._training = predictor, predictor.training_shares
        self._n_rows = self._n_flagged = 0
        self._counts = np.zeros((len(self._training.inputs) if self._training else 0, N_BINS), int)
        self._size = SLOW_SAMPLE if getattr(predictor.model, "slow_to_score", False) else SAMPLE
        self._sample: Floats = np.empty((0, len(predictor.columns)))
        self._lots, self._rng = np.empty(0), Seeds(("drift",)).rng()

    def add(self, X: Floats, answers: Ints) -> "Watch":
        """Add raw rows, and the model's answers for them."""
        if self._training is None:
            return self
        self._n_rows += len(X)
        self._n_flagged += int((answers == self._predictor.positive).sum())
        self._counts += self._training.counts(X)
        lots = self._rng.random(len(X))
        drawn = np.argsort(lots)[: self._size]
        lots, rows = np.append(self._lots, lots[drawn]), np.vstack([self._sample, X[drawn]])
        kept = np.argsort(lots)[: self._size]
        self._lots, self._sample = lots[kept], rows[kept]
        return self

    def drift(self) -> Drift:
        """Judge the rows so far. A model from an earlier release has nothing to compare with."""
        if self._training is None or not self._n_rows:
            return Drift()
        shifted, seasonal = self._shifted_columns(self._training)
        warnings = [
            f"column {name!r} has shifted from the training rows{how}, and that changes the "
            "model's risks. Check its units and its meaning; if they are right, fit again."
            for name, how in shifted.items()
        ]
        notes = [
            f"column {name!r} differs from the training rows as a whole{how}, but the training "
            "file's own periods differed about as much, as seasons do"
            for name, how in seasonal.items()
        ]
        if flags := self._odd_flags(self._training, may_be_seasonal=not shifted):
            remark, is_seasonal = flags
            (notes if is_seasonal else warnings).append(remark)
        return Drift(tuple(shifted), tuple(warnings), tuple(notes))

    def _shifted_columns(self, training: TrainingShares) -> tuple[dict[str, str], dict[str, str]]:
        """Describe, by name, the shifts that matter: those beyond the periods', and the others."""
        found, usual = map(training.compared, (self._counts / self._n_rows, training.shares))
        worth, bar = 1 / training.clumping[:, None], np.log(2 * max(found.size, 1) / FALSE_ALARMS)
        n_new, n_old = worth * self._n_rows, worth * training.n_rows
        overall = _evidence(found, n_new, usual, n_old).max(axis=1)
        nearest = found.clip(training.lowest, training.highest)
        beyond = _evidence(found, n_new, nearest, n_old / _extreme_periods(training)).max(axis=1)
        order = np.lexsort((-overall, beyond <= bar))
        suspects = order[overall[order] > bar][:MOST_MEASURED].tolist()
        shifted, seasonal = dict[str, str](), dict[str, str]()
        risks = self._risks(self._sample) if suspects else np.empty(0)
        for row in suspects:
            if self._effect(training, row, risks) >= MATTERS:
                name = self._predictor.columns[training.inputs[row]].name
                (shifted if beyond[row] > bar else seasonal)[name] = self._how(training, row)
        return shifted, seasonal

    def _effect(self, training: TrainingShares, row: int, risks: Floats) -> float:
        """Measure how the sample's risks change if as few rows as possible undo one shift."""
        usual, found = training.shares[row], self._counts[row] / self._n_rows
        rng, bins = Seeds(("undoing",)).rng(), training.bins(self._sample, row)
        moved = rng.random(len(bins)) * found[bins] > usual[bins]
        lacking, undone = (usual - found).clip(0), self._sample[moved]
        if not (moved.any() and lacking.any()):
            return 0.0
        targets = rng.choice(N_BINS, len(undone), p=lacking / lacking.sum())
        undone[:, training.inputs[row]] = training.values[row, targets]
        restored = risks.copy()
        restored[moved] = self._risks(undone)
        return float(np.abs(restored - risks).sum() / max(risks.sum(), restored.sum(), 1e-300))

    def _risks(self, X: Floats) -> Floats:
        """Give the class of interest's probability or, with none, each class's over its size."""
        predictor = self._predictor
        shares = predictor.probabilities(predictor.scored(X).scores)
        if predictor.positive is None:
            return np.asarray(shares / np.array(predictor.class_sizes))
        return shares[:, predictor.positive]

    def _how(self, training: TrainingShares, row: int) -> str:
        """Describe a shift by its plainest sign, as a clause in brackets."""
        usual, found = training.shares[row], self._counts[row] / self._n_rows
        column, values = self._predictor.columns[training.inputs[row]], training.values[row]
        if abs(found[-1] - usual[-1]) >= np.abs(found - usual).sum() / 4:
            return f" ({found[-1]:.0%} empty, against {usual[-1]:.0%})"
        if column.levels is not None:
            most = int(np.abs(found - usual)[:-1].argmax())
            level = repr(column.levels[int(values[most])]) if most else "of rare or new levels"
            return f" ({found[most]:.0%} {level}, against {usual[most]:.0%})"
        sample = self._sample[:, training.inputs[row]]
        if column.date_format or np.isnan(sample).all():
            return ""
        below = usual[:-1].cumsum() / max(usual[:-1].sum(), 1e-9)
        old = values[below.searchsorted([0.1, 0.9]).clip(max=N_BINS - 2)]
        new = np.nanquantile(sample, [0.1, 0.9])
        return " (mostly {:.3g} to {:.3g}, against {:.3g} to {:.3g})".format(*new, *old)

    def _odd_flags(
        self, training: TrainingShares, may_be_seasonal: bool
    ) -> tuple[str, bool] | None:
        """Describe a share of flags far from the promised one, and say if a period had the like."""
        expected, periods = self._predictor.expected or {}, self._predictor.periods
        promised, found = expected.get("flagged"), self._n_flagged / self._n_rows
        if promised is None or promised / FAR <= found <= promised * FAR:
            return None
        worth, bar = 1 / training.clumping.max(initial=1), np.log(2 / FALSE_ALARMS)

        def is_beyond(shares: list[float], n_rows: float) -> bool:
            nearest = np.clip(found, min(shares), max(shares))
            return bool(_evidence(found, worth * self._n_rows, nearest, worth * n_rows) > bar)

        if not is_beyond(interval := expected["intervals"]["flagged"], training.n_rows):
            return None
        remark = f"{found:.1%} of the rows are flagged, where {promised:.1%} were to be expected"
        if periods is not None and may_be_seasonal:
            by_period = (periods[:, 2] / periods[:, 0]).tolist()
            if not is_beyond([*interval, *by_period], training.n_rows / _extreme_periods(training)):
                span = f"{min(by_period):.1%} to {max(by_period):.1%}"
                return f"{remark} over all periods; the training file's own had {span}", True
        return f"{remark}, so the promised recall and precision may not hold.", False


def _extreme_periods(training: TrainingShares) -> float:
    """Give how many times less sure the most extreme period's share is than the whole file's.

    Chance has mostly pushed that period outward already, so it counts for more than its rows.
    """
    return float(np.sqrt(training.n_periods))


def _evidence(
    found: Floats | float, n_found: Floats | float, usual: Floats | float, n_usual: Floats | float
) -> Floats:
    """Give the log of the likelihood ratio that two shares differ. Chance passes x with e^-x."""
    found, usual = np.clip(found, 0, 1), np.clip(usual, 0, 1)
    pooled = np.clip((n_found * found + n_usual * usual) / (n_found + n_usual), 1e-12, 1 - 1e-12)
    sides = ((n_found, found), (n_usual, usual))
    return np.asarray(
        sum(n * (rel_entr(p, pooled) + rel_entr(1 - p, 1 - pooled)) for n, p in sides)
    )
