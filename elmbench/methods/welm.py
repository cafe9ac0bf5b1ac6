"""ELM (Eq. 2) and weighted ELM (Eqs. 7 and 8)."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, Self

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.methods.base import FLOPS, HeldOut, Outcome, Shape, TrainingSet
from elmbench.methods.layered import Regularised
from elmbench.methods.models import Network
from elmbench.methods.weighting import Scheme, class_weights
from elmbench.solver import decode, encode, solve, sweep


class ELM(Regularised):
    """Extreme learning machine: every row weighs the same."""

    scheme: ClassVar[Scheme] = None
    shared = ("C", "l")
    divisible = False

    def fit(self, train: TrainingSet, repeats: Floats | None = None) -> Network:
        """One solve. `repeats` says how many times each row counts."""
        layer = self.layer(train)
        weights = class_weights(train.y, self.scheme, repeats)
        targets = encode(train.y, train.n_classes)
        return Network(layer, solve(layer(train.X), targets, weights, self.C))

    def fit_with_held_out(self, train: TrainingSet) -> tuple[Network, HeldOut | None]:
        """With leave-one-out scores."""
        overridden = type(self).fit is not ELM.fit  # a subclass's fit may be another
        return self.fit(train), None if overridden else self.leave_one_out(train)

    def leave_one_out(self, train: TrainingSet, repeats: Floats | None = None) -> HeldOut | None:
        """The leave-one-out scores alone."""
        weights = class_weights(train.y, self.scheme, repeats)
        return self.left_out(self.layer(train)(train.X), train, weights, self.C)

    @classmethod
    def evaluate(
        cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats
    ) -> Iterator[Outcome]:
        """The whole (C, l) grid in one sweep."""
        layer = max(cells, key=lambda cell: cell.l).layer(train)
        sizes = sorted({cell.l for cell in cells})
        outputs = sweep(
            layer(train.X),
            encode(train.y, train.n_classes),
            class_weights(train.y, cls.scheme),
            layer(X_test),
            [cell.C for cell in cells],
            sizes,
            smallest_first=True,
        )
        compact = np.min_scalar_type(-train.n_classes - 1)
        places = {l: place for place, l in enumerate(sizes)}
        last_use = {cell.C: index for index, cell in enumerate(cells)}
        # A grid comes with C rising, so only one C's outputs are held at a time.
        ready: dict[float, tuple[Ints, Floats]] = {}
        for index, cell in enumerate(cells):
            while cell.C not in ready:
                C, scores = next(outputs)
                ready[C] = decode(scores).astype(compact), scores
            labels, scores = ready.pop(cell.C) if last_use[cell.C] == index else ready[cell.C]
            yield Outcome(labels[places[cell.l]], scores=scores[places[cell.l]])

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        """One Gram matrix, then a factorisation and the test outputs for each C."""
        l, n_Cs = max(cell.l for cell in cells), len({cell.C for cell in cells})
        once = (shape.rows + shape.test_rows) * l * (2 * shape.inputs + 100) + 3 * shape.rows * l**2
        outputs = min(shape.test_rows, 2 * shape.outputs * len(cells) / n_Cs) * l**2
        labels = 100 * len(cells) * shape.test_rows * shape.outputs
        return (once + n_Cs * (l**3 / 3 + outputs) + labels) / FLOPS + 2e-5 * len(cells)

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        """The sweep factors l x l matrices whatever n is, and holds one C's outputs."""
        sizes = {cell.l for cell in cells}
        outputs = 3 * len(sizes) * shape.test_rows * shape.outputs
        return super().peak_bytes(cells, shape) + 8.0 * (6 * max(sizes) ** 2 + outputs)


class WELM1(ELM):
    """Weighted ELM, scheme W1: each class weighs 1 in all."""

    scheme = "w1"


class WELM2(ELM):
    """Weighted ELM, scheme W2: as W1, with classes above the mean size at 0.618."""

    scheme = "w2"
