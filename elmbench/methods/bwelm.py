"""Defines boosting weighted ELM (Li et al. 2014). docs/reference/methods.md says what is ours."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from elmbench.arrays import Floats
from elmbench.methods.base import FLOPS, Count, Outcome, Shape, alike, in_groups
from elmbench.methods.layered import Regularised
from elmbench.parts.ensembles import Boosting, Committee, tally
from elmbench.parts.layers import HiddenLayer
from elmbench.parts.network import Network
from elmbench.parts.training import TrainingSet
from elmbench.solver import decode, solve
from elmbench.solver.reweighted import costs, reweighted_outputs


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
        targets, boosting = train.targets, Boosting(train, 1, self.rounds)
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
        """Ask for many cells at once.

        The layers are nested, so one decomposition a round serves every l.
        """
        return True

    @classmethod
    def evaluate(
        cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats
    ) -> Iterator[Outcome]:
        """Boost the cells that differ only in C and l in step, on the same layers."""
        return in_groups(cells, _but_C_and_l, lambda group: cls._boost(group, train, X_test))

    @classmethod
    def _boost(cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats) -> Iterator[Outcome]:
        n_rows, rounds = len(train.y), cells[0].rounds
        Cs, sizes = np.array([cell.C for cell in cells]), np.array([cell.l for cell in cells])
        targets, boosting = train.targets, Boosting(train, len(cells), rounds)
        compact = np.min_scalar_type(train.n_classes)
        answers = np.zeros((len(cells), rounds, len(X_test)), compact)
        for round_ in range(rounds):
            if not len(active := np.flatnonzero(boosting.active)):
                break
            layer = cells[active[sizes[active].argmax()]]._layer_of(train, round_)
            H, H_test = layer(train.X), layer(X_test)
            for places, outputs in reweighted_outputs(
                H, targets, train.y, H_test, boosting.D[active], Cs[active], sizes[active]
            ):
                labels = decode(outputs)
                boosting.add(active[places], round_, labels[:, :n_rows])
                answers[active[places], round_] = labels[:, n_rows:]
        for labels, votes, fits in zip(answers, boosting.votes, boosting.fits, strict=True):
            shares = tally(labels[votes > 0], votes[votes > 0], train.n_classes)
            yield Outcome(decode(shares), fits=int(fits), scores=shares)

    def planned_fits(self) -> int:
        """Count one fit for each round, though boosting may stop early."""
        return self.rounds

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the time of a layer in each round, and of the cheaper way to solve its cells."""
        seconds = 0.0
        for places in alike(cells, _but_C_and_l):
            sizes = np.array([cells[place].l for place in places])
            layer = (shape.rows + shape.test_rows) * sizes.max() * (2 * shape.inputs + 100)
            solving = min(costs(shape.rows, shape.outputs, sizes))
            seconds += cells[places[0]].rounds * (layer + solving) / FLOPS
        return seconds

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the memory of all weights and answers, and of one l's factors and outputs."""
        l, n_Cs = max(cell.l for cell in cells), len({cell.C for cell in cells})
        a_cell = 16 * shape.rows + (cells[0].rounds + 8 * shape.classes) * shape.test_rows
        factors = 8.0 * (n_Cs + shape.classes) * min(l, shape.rows) ** 2
        outputs = 8.0 * (shape.rows + shape.test_rows) * (2 * l + 4 * n_Cs * shape.outputs)
        return super().peak_bytes(cells, shape) + len(cells) * a_cell + factors + outputs


def _but_C_and_l(cell: BWELM) -> str:
    return repr([value for name, value in vars(cell).items() if name not in ("C", "l")])
