"""Boosting weighted ELM (Li et al. 2014), as reconstructed in docs/methods.md."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from elmbench.arrays import Bools, Floats, Ints
from elmbench.methods.base import FLOPS, Outcome, Shape, TrainingSet
from elmbench.methods.layered import Count, Regularised
from elmbench.methods.models import Committee, Network, tally
from elmbench.methods.weighting import class_weights
from elmbench.solver import HiddenLayer, decode, encode, solve
from elmbench.solver.reweighted import costs, reweighted_outputs

SMALLEST_ERROR = 1e-10


def _by_class(values: Floats, y: Ints) -> Floats:
    """The sums along the last axis for each class."""
    count, n_classes = values.size // len(y), int(y.max()) + 1
    # Summed in the order of the rows, so that a batch breaks ties as a single cell does.
    places = (y + n_classes * np.arange(count)[:, None]).ravel()
    sums = np.bincount(places, weights=values.ravel())
    return np.asarray(sums, dtype=float).reshape(*values.shape[:-1], n_classes)


def class_errors(D: Floats, y: Ints, wrong: Bools) -> Floats:
    """Each class's misclassified share of its own weight, for one D or a row each for many."""
    return _by_class(D * wrong, y) / _by_class(D, y)


def vote(error: Floats) -> Floats:
    """AdaBoost's ½·ln((1 - e) / e)."""
    error = np.maximum(error, SMALLEST_ERROR)
    return 0.5 * np.log((1 - error) / error)


def reweigh(D: Floats, y: Ints, wrong: Bools, errors: Floats) -> Floats:
    """AdaBoost's update within each class, which keeps its total of 1/m."""
    steps = vote(np.where((errors > 0) & (errors < 0.5), errors, 0.5))
    D = D * np.where(wrong, np.exp(steps)[..., y], np.exp(-steps)[..., y])
    return np.asarray(D / (errors.shape[-1] * _by_class(D, y)[..., y]))


class _Boosting:
    """The state of boosting in several cells, a row each."""

    def __init__(self, train: TrainingSet, n_cells: int, rounds: int) -> None:
        self._y = train.y
        self.D = np.tile(class_weights(train.y, "w1") / train.n_classes, (n_cells, 1))
        self.votes = np.zeros((n_cells, rounds))  # 0 where a round gave no member
        self.fits = np.zeros(n_cells, dtype=int)
        self.active = np.ones(n_cells, dtype=bool)

    def add(self, cells: Ints, round_: int, labels: Ints) -> None:
        """Weigh each cell's new member by its labels for the training rows."""
        wrong = labels != self._y
        errors = class_errors(self.D[cells], self._y, wrong)
        error = errors.mean(axis=1)
        self.fits[cells] += 1
        self.active[cells] = (error > 0) & (error < 0.5)
        # A member no better than chance is kept only if it is the first.
        self.votes[cells, round_] = np.where(error < 0.5, vote(np.minimum(error, 0.5)), round_ == 0)
        self.D[cells] = reweigh(self.D[cells], self._y, wrong, errors)


class BWELM(Regularised):
    """Boosting weighted ELM: AdaBoost with a weight update of its own for each class."""

    rounds: Count = 10

    shared = ("C",)
    fit_grid: ClassVar[Mapping[str, list[Any]]] = {
        "C": [2.0**power for power in range(4, 17, 4)],
        "l": [30, 100],
    }
    effort_floors: ClassVar[Mapping[str, int]] = {"rounds": 3}

    def fit(self, train: TrainingSet) -> Committee:
        """Boost for up to `rounds` rounds."""
        targets, boosting = encode(train.y, train.n_classes), _Boosting(train, 1, self.rounds)
        members = []
        for round_ in range(self.rounds):
            layer = self._layer_of(train, round_)
            H = layer(train.X)
            beta = solve(H, targets, boosting.D[0], self.C)
            members.append(Network(layer, beta))
            boosting.add(np.arange(1), round_, decode(H @ beta)[None])
            if not boosting.active[0]:
                break
        votes = np.trim_zeros(boosting.votes[0], "b")
        return Committee(tuple(members[: len(votes)]), votes, train.n_classes)

    def _layer_of(self, train: TrainingSet, round_: int) -> HiddenLayer:
        return self.layer(train, round_) if round_ else self.layer(train)

    @classmethod
    def joins_blocks(cls) -> bool:
        """A subclass's layers may not be nested, and its `evaluate` may count on a single l."""
        return cls is BWELM

    @classmethod
    def evaluate(
        cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats
    ) -> Iterator[Outcome]:
        """Cells that differ only in C and l are boosted in step, on the same layers."""
        outcomes: dict[int, Outcome] = {}
        for places in _alike(cells):
            found = cls._boost([cells[place] for place in places], train, X_test)
            outcomes |= zip(places, found, strict=True)
        return (outcomes[place] for place in range(len(cells)))

    @classmethod
    def _boost(cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats) -> Iterator[Outcome]:
        n_rows, rounds = len(train.y), cells[0].rounds
        Cs, sizes = np.array([cell.C for cell in cells]), np.array([cell.l for cell in cells])
        targets, boosting = encode(train.y, train.n_classes), _Boosting(train, len(cells), rounds)
        compact = np.min_scalar_type(train.n_classes)
        answers = np.zeros((len(cells), rounds, len(X_test)), compact)
        for round_ in range(rounds):
            if not len(active := np.flatnonzero(boosting.active)):
                break
            layer = cells[active[sizes[active].argmax()]]._layer_of(train, round_)
            H, H_test = layer(train.X), layer(X_test)
            for own, outputs in reweighted_outputs(
                H, targets, train.y, H_test, boosting.D[active], Cs[active], sizes[active]
            ):
                labels = decode(outputs)
                boosting.add(active[own], round_, labels[:, :n_rows])
                answers[active[own], round_] = labels[:, n_rows:]
        for labels, votes, fits in zip(answers, boosting.votes, boosting.fits, strict=True):
            shares = tally(labels[votes > 0], votes[votes > 0], train.n_classes)
            yield Outcome(decode(shares), fits=int(fits), scores=shares)

    def planned_fits(self) -> int:
        """One a round, unless boosting stops early."""
        return self.rounds

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        """A layer each round, and the cheaper way to solve its cells."""
        seconds = 0.0
        for places in _alike(cells):
            sizes = np.array([cells[place].l for place in places])
            layer = (shape.rows + shape.test_rows) * sizes.max() * (2 * shape.inputs + 100)
            solving = min(costs(shape.rows, shape.outputs, sizes))
            seconds += cells[places[0]].rounds * (layer + solving) / FLOPS
        return seconds

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Every cell's weights and answers, and the factors and outputs of one l."""
        l, n_Cs = max(cell.l for cell in cells), len({cell.C for cell in cells})
        a_cell = 16 * shape.rows + (cells[0].rounds + 8 * shape.classes) * shape.test_rows
        factors = 8.0 * (n_Cs + shape.classes) * min(l, shape.rows) ** 2
        outputs = 8.0 * (shape.rows + shape.test_rows) * (2 * l + 4 * n_Cs * shape.outputs)
        return super().peak_bytes(cells, shape) + len(cells) * a_cell + factors + outputs


def _alike(cells: Sequence[BWELM]) -> list[list[int]]:
    """The places of the cells that differ only in C and l."""
    groups: dict[str, list[int]] = {}
    for place, cell in enumerate(cells):
        others = [value for name, value in vars(cell).items() if name not in ("C", "l")]
        groups.setdefault(repr(others), []).append(place)
    return list(groups.values())
