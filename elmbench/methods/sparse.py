"""Defines leave-one-out ELM, sparse representation (SRC) and two hybrids (Cao et al. 2016).

docs/reference/methods.md says which parts are the paper's and which are reconstruction.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field

from elmbench.arrays import Bools, Floats, Ints
from elmbench.machine import cpu_seconds
from elmbench.methods.base import FLOPS, CheapScores, Count, Method, Outcome, Positive, Shape
from elmbench.methods.layered import Layered, direct_flops
from elmbench.parts.layers import Chain, UnitRows
from elmbench.parts.network import Network, left_out
from elmbench.parts.training import TrainingSet
from elmbench.parts.weights import equal
from elmbench.ranking import per_class
from elmbench.saving import saved_as
from elmbench.solver import LeaveOneOut, decode, lasso, pseudoinverse_solve, solve

LOG_LAMBDA_STEP = 0.2
QUERIES_AT_ONCE = 500

LogLambda = Annotated[float, Field(ge=-20, le=20)]
Gap = Annotated[float, Field(ge=1e-8, le=1)]

unit_rows = UnitRows()


@saved_as("dictionary")
@dataclass(frozen=True)
class Dictionary:
    """An SRC model: the training rows, at unit length, as the atoms of Algorithm 2."""

    atoms: Floats
    y: Ints
    tau: float
    gap: float

    slow_to_score: ClassVar[bool] = True  # each row takes a lasso

    def predict(self, X: Floats) -> Ints:
        """Give each row's class by SRC on the whole dictionary."""
        return self.decide(X)[0]

    def decide(self, X: Floats) -> tuple[Ints, Floats]:
        """Give what `predict` and `scores` do, in one pass."""
        scores = self.scores(X)
        return np.unique(self.y)[decode(scores)], scores

    def scores(self, X: Floats) -> Floats:
        """Score each class by how much smaller its squared residual is than the best other's."""
        fits = -self.residuals(unit_rows(X), np.unique(self.y))
        second, first = np.sort(fits, axis=1)[:, -2:].T[:, :, None]
        return np.asarray(fits - np.where(fits == first, second, first))

    def residuals(self, queries: Floats, classes: Ints) -> Floats:
        """Give each query's squared residual under each class's part of its sparse code (Eq. 9).

        Only the atoms of `classes` are used.
        """
        used = np.isin(self.y, classes)
        atoms, y = self.atoms[used], self.y[used]
        found = []
        for first in range(0, len(queries), QUERIES_AT_ONCE):
            batch = queries[first : first + QUERIES_AT_ONCE]
            codes = lasso(atoms, batch, self.tau, self.gap)
            errors = (batch - codes[:, y == k] @ atoms[y == k] for k in classes)
            found.append(np.column_stack([np.vecdot(e, e) for e in errors]))
        return np.concatenate(found)


@saved_as("cascade")
@dataclass(frozen=True)
class Cascade:
    """An ELM backed by SRC, which answers where the top two outputs are at most `gate` apart."""

    network: Network
    dictionary: Dictionary
    gate: float
    top_classes: int

    slow_to_score: ClassVar[bool] = True  # a row may take a lasso

    def route(self, X: Floats) -> tuple[Ints, Bools]:
        """Give the answers, and mark those that came from SRC."""
        return self.traced(X)[:2]

    def decide(self, X: Floats) -> tuple[Ints, Floats]:
        """Give what `predict` and `scores` do, in one pass."""
        answers, _, scores = self.traced(X)
        return answers, scores

    def traced(self, X: Floats) -> tuple[Ints, Bools, Floats]:
        """Give the answers, a mask of those that came from SRC, and the scores.

        The scores are the ELM's outputs. Where SRC answers, they are reordered to follow its
        ranking of the classes, since residuals and outputs have no common scale.
        """
        queries = unit_rows(X)
        outputs = self.network.scores(X)
        answers = decode(outputs)
        outputs = per_class(outputs)
        ranking = np.argsort(-outputs, axis=1, kind="stable")
        first, second = np.take_along_axis(outputs, ranking[:, :2], axis=1).T
        sent = first - second <= self.gate
        # Queries with the same candidate classes share a sub-dictionary, and so one inverse.
        candidates = np.sort(ranking[sent, : self.top_classes], axis=1)
        distinct, group = np.unique(candidates, axis=0, return_inverse=True)
        for index, classes in enumerate(distinct):
            rows = np.flatnonzero(sent)[group.ravel() == index]
            residuals = self.dictionary.residuals(queries[rows], classes)
            best_first = classes[np.argsort(residuals, axis=1, kind="stable")]
            answers[rows] = best_first[:, 0]
            outputs[rows[:, None], best_first] = -np.sort(-outputs[np.ix_(rows, classes)], axis=1)
        return answers, sent, outputs

    def scores(self, X: Floats) -> Floats:
        """Give the ELM's outputs, reordered to follow SRC's ranking where SRC answers."""
        return self.traced(X)[2]

    def predict(self, X: Floats) -> Ints:
        """Give each row's class, from the ELM or from SRC."""
        return self.route(X)[0]


class SRC(Method):
    """Sparse representation: the class whose training rows best rebuild the query."""

    tau: Positive = 5e-4
    gap: Gap = 1e-2

    def fit(self, train: TrainingSet) -> Dictionary:
        """Store the training rows, at unit length, as a dictionary."""
        return Dictionary(unit_rows(train.X), train.y, self.tau, self.gap)

    def wants_scaling(self) -> bool:
        """Decline column scaling, since the method scales rows instead."""
        return False

    def keeps_rows(self) -> bool:
        """Say that the model holds training rows, as its dictionary."""
        return True

    @classmethod
    def evaluate(
        cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats
    ) -> Iterator[Outcome]:
        """Yield each cell's outcome, taking the labels from the scores.

        Coding the queries a second time would double the time.
        """
        for cell in cells:
            start = cpu_seconds()
            dictionary = cell.fit(train)
            fitted = cpu_seconds()
            scores = dictionary.scores(X_test)
            end = cpu_seconds()
            yield Outcome(decode(scores), 1, end - start, end - fitted, scores=scores)

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Method], shape: Shape) -> float:
        """Estimate the time as about a hundred products with a square matrix for each query."""
        step = 2 * shape.rows * min(shape.rows, 2 * shape.inputs)
        return len(cells) * (100 * shape.test_rows * step + 1e9) / FLOPS

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the memory of the rows and of sparse coding."""
        return super().peak_bytes(cells, shape) + _coding_bytes(shape)


def _coding_bytes(shape: Shape) -> float:
    """Estimate the memory of sparse coding: the inverse, and one batch's codes."""
    return 8.0 * shape.rows * (4 * min(shape.rows, 2 * shape.inputs) + 8 * QUERIES_AT_ONCE)


class _UnitELM(Layered):
    l: Count = 1000

    def unit_layer(self, train: TrainingSet) -> Chain:
        """Draw the paper's hidden layer: on rows of unit length, with biases from [-1, 1]."""
        return Chain((unit_rows, self.layer(train, lowest_bias=-1.0)))

    def wants_scaling(self) -> bool:
        """Decline column scaling, since the method scales rows instead."""
        return False


def least_press(layer: Chain, train: TrainingSet, *ends: float) -> Network:
    """Solve Eq. 5 at the first λ that minimises the leave-one-out error (PRESS).

    ln λ runs between the `ends`, and λ is 1/C.
    """
    logs = np.arange(min(ends), max(ends) + 1e-9, LOG_LAMBDA_STEP)
    problem = layer(train.X), train.targets, equal(train)
    best = float(logs[LeaveOneOut(*problem, np.exp(-logs).tolist()).press().argmin()])
    return Network(layer, solve(*problem, float(np.exp(-best))), {"log_lambda": round(best, 6)})


class RELMLOO(_UnitELM):
    """Regularised ELM with λ chosen by exact leave-one-out error (PRESS)."""

    lowest_log_lambda: LogLambda = -4.0
    highest_log_lambda: LogLambda = 4.0

    def fit(self, train: TrainingSet) -> Network:
        """Fit the ELM at the λ with the least leave-one-out error."""
        ends = self.lowest_log_lambda, self.highest_log_lambda
        return least_press(self.unit_layer(train), train, *ends)

    def fit_with_held_out(self, train: TrainingSet) -> tuple[Network, CheapScores]:
        """Fit, and offer leave-one-out scores at the chosen λ."""
        network = self.fit(train)
        C = np.exp(-float(network.extras["log_lambda"]))
        return network, partial(left_out, network.layer, train, equal(train), C)

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the time of one decomposition a cell, which costs about ten solves."""
        return sum(10 * direct_flops(shape, cell.l) + 1e9 for cell in cells) / FLOPS


class ELMSRC(_UnitELM):
    """ELM-SRC: a pseudoinverse ELM, and SRC on all classes where the ELM is unsure."""

    tau: Positive = 5e-4
    gap: Gap = 1e-2
    gate: Annotated[float, Field(ge=0)] = 0.1

    shared: ClassVar[tuple[str, ...]] = ("gate",)

    def elm(self, train: TrainingSet) -> Network:
        """Fit the ELM by the pseudoinverse (Algorithm 1)."""
        layer = self.unit_layer(train)
        return Network(layer, pseudoinverse_solve(layer(train.X), train.targets))

    def candidates(self, n_classes: int) -> int:
        """Count the classes that SRC chooses among, which here are all of them."""
        return n_classes

    def fit(self, train: TrainingSet) -> Cascade:
        """Fit the ELM, and put SRC's dictionary behind it."""
        dictionary = SRC(tau=self.tau, gap=self.gap).fit(train)
        return Cascade(self.elm(train), dictionary, self.gate, self.candidates(train.n_classes))

    def keeps_rows(self) -> bool:
        """Say that the model holds training rows, as its dictionary."""
        return True

    @classmethod
    def evaluate(
        cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats
    ) -> Iterator[Outcome]:
        """Evaluate all the gates on one ELM.

        Each gate answers every query itself, so that it is timed fairly.
        """
        cascade = cells[0].fit(train)
        for cell in cells:
            start = cpu_seconds()
            answers, sent, scores = replace(cascade, gate=cell.gate).traced(X_test)
            seconds = cpu_seconds() - start
            extras = {**cascade.network.extras, "src_share": float(sent.mean())}
            yield Outcome(answers, 1, seconds, seconds, extras, scores)

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the time as SRC's, which is an upper bound."""
        return SRC.nominal_seconds(cells, shape)

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the memory of the ELM and of sparse coding."""
        return super().peak_bytes(cells, shape) + _coding_bytes(shape)


class EASRC(ELMSRC):
    """EA-SRC: a leave-one-out ELM, and SRC on its likeliest classes where it is unsure."""

    lowest_log_lambda: LogLambda = -4.0
    highest_log_lambda: LogLambda = 4.0
    top_classes: Annotated[int, Field(ge=2)] | None = None

    def elm(self, train: TrainingSet) -> Network:
        """Fit the ELM as `relm-loo` does."""
        ends = self.lowest_log_lambda, self.highest_log_lambda
        return least_press(self.unit_layer(train), train, *ends)

    def candidates(self, n_classes: int) -> int:
        """Count the classes that SRC chooses among: `top_classes`, or half and at least two."""
        return min(self.top_classes or max(2, n_classes // 2), n_classes)
