"""Defines weighted ELM (Eq. 7) with any features and weighting, and its named variants."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from elmbench.arrays import Floats
from elmbench.methods import slots
from elmbench.methods.base import (
    FLOPS,
    CheapScores,
    Outcome,
    Positive,
    Shape,
    alike,
    fixed,
    in_groups,
)
from elmbench.methods.layered import Regularised, TradeOff
from elmbench.metrics import rarest
from elmbench.parts.features import BLIND, FEATURES, Nested, checked_layer, nested, reduced_kernel
from elmbench.parts.layers import Activation, Layer
from elmbench.parts.network import Network, fit_network, left_out, swept
from elmbench.parts.training import TrainingSet
from elmbench.parts.weights import BY_CLASS_ALONE, WEIGHTINGS, checked_weights


class WELM(Regularised):
    """Weighted ELM with any weighting and any features, built in or your own."""

    weighting: str | None = "w1"
    features: str = "random"

    slot_functions: ClassVar[Mapping[str, Mapping[str | None, Callable[..., Any]]]] = {
        "weighting": WEIGHTINGS,
        "features": FEATURES,
    }
    shared: ClassVar[tuple[str, ...]] = ("C", "l")
    divisible = False

    def weights(self, train: TrainingSet) -> Floats:
        """Give the weight of each training row."""
        return checked_weights(self._call("weighting", train), train)

    def feature_layer(self, train: TrainingSet) -> Layer:
        """Build the layer that maps rows to the feature matrix H."""
        return checked_layer(self._call("features", train))

    def _call(self, slot: str, train: TrainingSet) -> Any:
        configured = replace(train, activation=self.activation, weight_scale=self.weight_scale)
        return slots.call(self, slot, configured)

    def fit(self, train: TrainingSet) -> Network:
        """Fit the output weights by one solve of Eq. 7."""
        return fit_network(self.feature_layer(train), train, self.weights(train), self.C)

    def fit_with_held_out(self, train: TrainingSet) -> tuple[Network, CheapScores]:
        """Fit, and offer leave-one-out scores too.

        There are none if the weights or the features may have learnt from the row left out.
        """
        network, weighting = self.fit(train), slots.function_in(self, "weighting")
        if weighting in BY_CLASS_ALONE and slots.function_in(self, "features") in BLIND:
            return network, partial(left_out, network.layer, train, self.weights(train), self.C)
        return network, None

    def keeps_rows(self) -> bool:
        """Say whether the features are a reduced kernel, whose centres are training rows."""
        return slots.function_in(self, "features") is reduced_kernel

    @classmethod
    def evaluate(
        cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats
    ) -> Iterator[Outcome]:
        """Evaluate the whole (C, l) grid in one sweep, as far as weighting and features allow."""
        return in_groups(cells, cells[0].sweep_key(), lambda group: _sweep(group, train, X_test))

    def sweep_key(self) -> Callable[["WELM"], Hashable]:
        """Give the key that the cells of one sweep must share.

        It covers all that the weighting and the features take, but for the size of the features.
        """
        weighting, features = (
            slots.arguments_of(slots.function_in(self, slot), slot) for slot in self.slot_functions
        )
        return attrgetter("weighting", *{*weighting, *features.keys() - {"l"}} & {*self.shared})

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate each sweep's time: a Gram matrix, then factors and test outputs for each C."""
        seconds = 2e-5 * len(cells)
        for places in alike(cells, cells[0].sweep_key()):
            l, n_Cs = max(cells[n].l for n in places), len({cells[n].C for n in places})
            layer = (shape.rows + shape.test_rows) * l * (2 * shape.inputs + 100)
            outputs = min(shape.test_rows, 2 * shape.outputs * len(places) / n_Cs) * l**2
            labels = 100 * len(places) * shape.test_rows * shape.outputs
            seconds += (
                layer + 3 * shape.rows * l**2 + n_Cs * (l**3 / 3 + outputs) + labels
            ) / FLOPS
        return seconds

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the memory of the factors and the test outputs.

        A sweep factors l x l matrices whatever n is. Several sweeps hold all their outputs.
        """
        sizes, first = {cell.l for cell in cells}, cells[0]
        one_sweep = first.features in FEATURES and len(alike(cells, first.sweep_key())) == 1
        held = 3 * len(sizes) + (0 if one_sweep else len(cells))
        width = max(sizes) + (0 if first.features == "random" else shape.inputs)
        outputs = held * shape.test_rows * shape.outputs
        return super().peak_bytes(cells, shape) + 8.0 * (6 * width**2 + outputs)


def _sweep(
    cells: Sequence[WELM], train: TrainingSet, X_test: Floats, weights: Floats | None = None
) -> Iterator[Outcome]:
    weights = cells[0].weights(train) if weights is None else weights
    by_size = {cell.l: cell for cell in cells}
    if cells[0].features == "random":
        layers: Nested | None = Nested(
            by_size[max(by_size)].feature_layer(train), {l: l for l in by_size}
        )
    else:
        layers = nested(lambda l: by_size[l].feature_layer(train), sorted(by_size), train.X)
    if layers is None:
        return in_groups(
            cells, attrgetter("l"), lambda group: _sweep(group, train, X_test, weights)
        )
    answers = swept(layers, train, weights, X_test, [(cell.C, cell.l) for cell in cells])
    return (Outcome(labels, scores=scores) for labels, scores in answers)


class WELM1(WELM):
    """Weighted ELM, scheme W1: each class weighs 1 in all."""

    weighting: str | None = fixed("w1")
    features: str = fixed("random")


class WELM2(WELM1):
    """Weighted ELM, scheme W2: as W1, with classes above the mean size at 0.618."""

    weighting: str | None = fixed("w2")


class ELM(WELM1):
    """Extreme learning machine: every row weighs the same."""

    weighting: str | None = fixed(None)


class RandomWELM(Regularised):
    """Weighted ELM with one draw of uniform weights."""

    draw: Annotated[int, Field(ge=0)] = 0
    per: Literal["row", "class"] = "row"  # what gets a weight of its own

    shared = ("C", "draw")
    unlisted_unless_given = (*Regularised.unlisted_unless_given, "per")

    def fit(self, train: TrainingSet) -> Network:
        """Fit with uniform random weights, as in Figure 1 of Ri et al. (2018)."""
        draw = train.seeds.rng("weights", self.draw).random
        weights = draw(len(train.y)) if self.per == "row" else draw(train.n_classes)[train.y]
        return fit_network(self.layer(train), train, weights, self.C)


class FuzzyWELM(WELM1):
    """Fuzzy weighted ELM: W1, times a row's nearness to the mean of its class."""

    weighting: str | None = fixed("fuzzy")
    delta: Positive = 1e-6


class ReducedKernelWELM(WELM1):
    """WELM-W1 on the Gaussian kernel with `l` random training rows as its centres."""

    features: str = fixed("reduced-kernel")
    gamma: Positive | None = None
    activation: Activation = fixed("sigmoid")
    weight_scale: Literal["unit", "fan-in"] = fixed("unit")


class CCRELM(ELM):
    """Class-specific cost regulation ELM: the rarest class has a C of its own."""

    C_rare: TradeOff

    grid: ClassVar[Mapping[str, Sequence[Any]]] = {
        **{name: [2.0**power for power in range(-10, 21, 2)] for name in ("C", "C_rare")},
        "l": list(range(10, 911, 100)),
    }
    fit_grid: ClassVar[Mapping[str, list[Any]]] = {
        "C": [2.0**power for power in range(-6, 7, 3)],
        "C_rare": [2.0**power for power in range(-3, 13, 3)],
        "l": [20, 100, 500],
    }
    shared = ("C", "C_rare", "l")

    def weights(self, train: TrainingSet) -> Floats:
        """Give each row's weight in units of C, by which Eq. 7 multiplies it."""
        is_rare = train.y == rarest(np.bincount(train.y).tolist())
        return super().weights(train) * np.where(is_rare, self.C_rare / self.C, 1)

    def sweep_key(self) -> Callable[[Any], Hashable]:
        """Key the cells by C_rare / C, since cells with one ratio have the same weights."""
        return lambda cell: cell.C_rare / cell.C
