"""Defines the training set, which is all that a method and its parts may see of the data."""

from dataclasses import dataclass, replace

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.datasets.dataset import Grouping
from elmbench.datasets.preparation import Origins
from elmbench.parts.layers import HiddenLayer
from elmbench.seeds import Name, Seeds
from elmbench.solver import encode


@dataclass(frozen=True)
class TrainingSet:
    """The training rows of one fit. `y` holds 0 to n_classes - 1, each at least once.

    `X` has the prepared inputs, and `seeds.rng("a name")` gives random numbers. These are None if
    the data has none: `costs`, as (true class, predicted class or rejection); `head`, the last
    layer of the image network that made X; `grouping`, whose `keys` any split inside a method
    should keep to; and `repeats`, how many times each row counts. `origins.source` has the data
    set's column behind each input. `activation` and `weight_scale` are the defaults of
    `hidden_layer`. If `anonymous`, the model is to be saved and should keep no row's values. If
    `draft`, the fit only serves to estimate another, and so may be lighter.
    """

    X: Floats
    y: Ints
    n_classes: int
    seeds: Seeds
    costs: Floats | None = None
    head: Floats | None = None  # with the biases in its last row
    grouping: Grouping | None = None
    origins: Origins | None = None
    repeats: Floats | None = None
    activation: str = "sigmoid"
    weight_scale: str = "unit"
    anonymous: bool = False
    draft: bool = False

    def hidden_layer(
        self,
        l: int,
        *names: Name,
        activation: str | None = None,
        weight_scale: str | None = None,
        lowest_bias: float = 0.0,
    ) -> HiddenLayer:
        """Draw the layer of l nodes that every method gets, so that comparisons are paired.

        With `names`, the draw is a different one.
        """
        if (weight_scale := weight_scale or self.weight_scale) not in ("unit", "fan-in"):
            raise ValueError(f"weight_scale must be 'unit' or 'fan-in', got {weight_scale!r}")
        return HiddenLayer.draw(
            self.seeds.rng("layer", *names),
            self.X.shape[1],
            l,
            fan_in=weight_scale == "fan-in",
            lowest_bias=lowest_bias,
            activation=activation or self.activation,
        )

    @property
    def targets(self) -> Floats:
        """The matrix T: +1 for the true class, else -1. Two classes have the second's alone."""
        return encode(self.y, self.n_classes)

    @property
    def class_sizes(self) -> Floats:
        """The number of rows in each class, counting `repeats`."""
        return np.bincount(self.y, self.repeats).astype(float)

    @property
    def allows_leave_one_out(self) -> bool:
        """Whether a row can be left out, with its `copies`, without a leak.

        Any other grouping would leak from the rest of the row's group, or from later rows.
        """
        return self.grouping is None or self.grouping.of_copies

    @property
    def copies(self) -> Ints | None:
        """A key that the copies of a row share, if they are all that `grouping` is about."""
        return self.grouping.keys if self.grouping and self.grouping.of_copies else None

    def take(self, rows: Ints) -> "TrainingSet":
        """Give the training set of these rows alone."""
        return replace(
            self,
            X=self.X[rows],
            y=self.y[rows],
            grouping=self.grouping and self.grouping.take(rows),
            repeats=None if self.repeats is None else self.repeats[rows],
        )


@dataclass(frozen=True)
class HeldOut:
    """The `scores` of some training `rows`, each by a fit that lacked the row."""

    rows: Ints
    scores: Floats
