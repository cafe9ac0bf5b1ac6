"""Defines the base of methods that search for WELM's weights, and the problem that they solve.

The problem is that of Eqs. 9, 11 and 12. Ω_vd is the validation half of the training rows.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from elmbench.arrays import Bools, Floats, Ints
from elmbench.machine import cpu_seconds
from elmbench.methods.base import FLOPS, Outcome, Shape
from elmbench.methods.layered import Regularised, direct_flops
from elmbench.parts.layers import HiddenLayer
from elmbench.parts.network import Network
from elmbench.parts.training import TrainingSet
from elmbench.parts.weights import w1, w2
from elmbench.solver import Population, decode
from elmbench.solver.population import load_loops
from elmbench.solver.ridge import BATCH_FLOATS, LARGEST_SCALE

FitOn = Literal["all", "rest", "validation"]


@dataclass(frozen=True)
class SearchSpace:
    """The training rows on one hidden layer, reordered to put the validation half Ω_vd first."""

    order: Ints
    train: TrainingSet
    layer: HiddenLayer
    population: Population

    @classmethod
    def of(cls, train: TrainingSet, layer: HiddenLayer) -> "SearchSpace":
        """Draw Ω_vd as half of each class, rounded up so that every class is in it."""
        rng = train.seeds.rng("validation")
        chosen = np.zeros(len(train.y), dtype=bool)
        for label in range(train.n_classes):
            rows = rng.permutation(np.flatnonzero(train.y == label))
            chosen[rows[: (len(rows) + 1) // 2]] = True
        order = np.argsort(~chosen, kind="stable")
        ordered = train.take(order)
        population = Population(layer(ordered.X), ordered.y, train.n_classes, int(chosen.sum()))
        return cls(order, ordered, layer, population)


class SearchProblem:
    """The search for row weights in [0, 1] that minimise 1 - Gmean on the validation half Ω_vd.

    `X` and `y` are the rows' inputs and classes, in the order of the weights. `fits` counts the
    candidates that were judged, and `evaluations` and `history` have that count and the best Gmean
    after each call of `errors`. Set `until_zero` if the search ends at its first error of 0, so
    that the candidates after that one may go unsolved.
    """

    def __init__(self, space: SearchSpace, method: "WeightSearch") -> None:
        self.X = space.train.X
        self.y = space.train.y
        self.fits = 0
        self.evaluations: list[int] = []
        self.history: list[float] = []
        self.until_zero = False
        self._method, self._train = method, space.train
        self._judge = space.population.at(method.C)
        scored = space.population.scored_labels
        self._membership = np.eye(scored.max() + 1, dtype=np.float32)[scored]
        self._sizes = np.bincount(scored)
        in_validation = np.arange(len(self.y)) < len(scored)
        masks = {"all": None, "rest": ~in_validation, "validation": in_validation}
        self._fitted_rows = masks[method.fit_on]

    def first_population(self, size: int, rng: np.random.Generator) -> Floats:
        """Give the first population of Eq. 11: size - 2 uniform vectors, then W1 and W2."""
        schemes = np.array([w1(self._train), w2(self._train)])
        if self._method.schemes == "max-1":
            schemes /= schemes.max(axis=1, keepdims=True)
        uniform = rng.random((size - 2, len(self.y)), dtype=np.float32)
        return np.concatenate([uniform, schemes], dtype=np.float32)

    def errors(self, weights: Floats, ceilings: Floats | float | None = None) -> Floats:
        """Give the error 1 - Gmean (Eq. 12) for each row of `weights`.

        An error above its ceiling is returned as infinity. That is faster, since the solver can
        drop a candidate as soon as it is sure to be that bad.
        """
        if weights.ndim != 2 or weights.shape[1] != len(self.y):
            raise ValueError(f"weights must be (candidates, {len(self.y)}), got {weights.shape}")
        if not (weights.min() >= 0 and np.isfinite(weights.max())):
            raise ValueError("weights must be finite and not negative")
        limits = np.full(len(weights), np.inf if ceilings is None else ceilings)
        # A Gmean that is surely 0 is known exactly, whatever rows are still in doubt.
        wanted = np.maximum(1 - limits - 1e-12, 1e-300)
        if self._fitted_rows is not None:
            weights = weights * self._fitted_rows
        errors = self._error(self._judge.hits(weights, wanted, self.until_zero))
        errors[errors > limits] = np.inf
        self.fits += len(weights)
        self.evaluations.append(self.fits)
        self.history.append(max([1 - float(errors.min()), 0.0, *self.history[-1:]]))
        return errors

    def _error(self, hits: Bools) -> Floats:
        right = (hits.astype(np.float32) @ self._membership).astype(np.float64)
        if len(self._sizes) == 2:
            # Whole numbers are multiplied first, so that equal Gmeans tie exactly.
            return np.asarray(1 - np.sqrt(right[:, 0] * right[:, 1] / self._sizes.prod()))
        with np.errstate(divide="ignore"):
            return np.asarray(1 - np.exp(np.log(right / self._sizes).mean(axis=1)).round(13))


@dataclass(frozen=True)
class Found:
    """The result of a weight search: the network, its row weights and the search's progress."""

    network: Network
    weights: Floats  # in the order of the training rows
    history: list[float]
    evaluations: list[int]
    fits: int


class WeightSearch(Regularised):
    """WELM with searched weights. A subclass writes `search` and gets the population solver."""

    population: Annotated[int, Field(ge=3)] = 50
    iterations: Annotated[int, Field(ge=0)] = 10
    fit_on: FitOn = "all"
    schemes: Literal["unscaled", "max-1"] = "unscaled"
    restart: Annotated[int, Field(ge=0)] = 0  # redraws the search, but not the layer or Ω_vd

    fit_grid: ClassVar[Mapping[str, list[Any]]] = {
        "C": [2.0**-2, 2.0**2, 2.0**6],
        "l": [10, 110, 310],
    }
    shared = ("C", "restart")
    results_revision: ClassVar[int] = 2
    effort_floors: ClassVar[Mapping[str, int]] = {"iterations": 3, "population": 11}

    def search(self, problem: SearchProblem, rng: np.random.Generator) -> Floats:
        """Return the best weight vector found."""
        raise NotImplementedError(f"{type(self).__name__} must define search(self, problem, rng)")

    def find(self, train: TrainingSet, space: SearchSpace | None = None) -> Found:
        """Search, then fit the winner on all rows by a direct solve."""
        self.warm_up()
        space = space or SearchSpace.of(train, self.layer(train))
        problem = SearchProblem(space, self)
        best = self.search(problem, train.seeds.rng("search", self.C, self.l, self.restart))
        best = np.asarray(best, dtype=np.float64)
        if best.shape != train.y.shape or not best.min() >= 0:
            raise ValueError(f"search must return {len(train.y)} weights, none negative")
        network = Network(space.layer, space.population.ridge.solve(best, self.C))
        weights, fits = best[np.argsort(space.order)], max(problem.fits, 1)
        return Found(network, weights, problem.history, problem.evaluations, fits)

    def fit(self, train: TrainingSet) -> Network:
        """Search for the weights, and give the network that is fitted with them."""
        return self.find(train).network

    @classmethod
    def evaluate(
        cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats
    ) -> Iterator[Outcome]:
        """Search at every C of one l, on one decomposition of H."""
        space = SearchSpace.of(train, cells[0].layer(train))
        space.population.prepare()
        H_test = space.layer(X_test)
        for cell in cells:
            start = cpu_seconds()
            found = cell.find(train, space)
            scores = H_test @ found.network.beta
            extras = {
                "history": " ".join(f"{gmean:.5g}" for gmean in found.history),
                "evaluations": " ".join(map(str, found.evaluations)),
            }
            seconds = cpu_seconds() - start
            yield Outcome(decode(scores), found.fits, seconds, None, extras, scores, True)

    @classmethod
    def warm_up(cls) -> None:
        """Load the solver's compiled loops."""
        load_loops()

    def planned_fits(self) -> int:
        """Count a fit for each candidate, in the first population and in each iteration."""
        return self.population * (self.iterations + 1)

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the time of one decomposition and of the candidates' solves.

        The larger C is, the more steps a solve takes, and in more directions.
        """
        n, l = shape.rows, cells[0].l
        rank = min(n, l)
        flops: float = 2 * n * l * (shape.inputs + 2 * rank) + 5 * rank**3
        for cell in cells:
            kept = min(rank, 4 * shape.inputs**1.5 * cell.C**0.3 + 8)
            step = n * shape.outputs * (kept + 20) + 2e4
            with_factors = 5 * step + kept**2 * (0.1 * n + 0.15 * kept + 10 * shape.outputs)
            iterative = min((2 + 2 * cell.C**0.25) * step, with_factors)
            direct = direct_flops(shape, l) + 1e6
            flops += direct + cell.planned_fits() * (
                direct if cell.C > 2 * LARGEST_SCALE else iterative
            )
        return flops / FLOPS

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the memory of H and its bases, the population, and one batch of the solver."""
        turned = 2 * shape.rows * min(shape.rows, cells[0].l)
        weights = cells[0].population * shape.rows
        batch = min(weights * shape.outputs, max(BATCH_FLOATS, shape.rows * shape.outputs))
        return super().peak_bytes(cells, shape) + 4.0 * (turned + 10 * weights + 8 * batch)
