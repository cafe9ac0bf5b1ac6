"""What all methods with a random hidden layer have in common."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

import numpy as np
from pydantic import Field

from elmbench.arrays import Floats
from elmbench.methods.base import HeldOut, Method, Shape, TrainingSet
from elmbench.seeds import Name
from elmbench.solver import HiddenLayer, LeaveOneOut, encode
from elmbench.solver.factor import cholesky_is_sound

Count = Annotated[int, Field(ge=1)]
Activation = Literal["sigmoid", "tanh", "relu", "sine", "radial", "bump"]
Share = Annotated[float, Field(ge=0, le=1)]

#: Section V of Ri et al. (2018), for every method but DE-WELM.
FULL_GRID: Mapping[str, Sequence[Any]] = {
    "C": [2.0**power for power in range(-18, 51, 2)],
    "l": list(range(10, 1001, 10)),
}


class Layered(Method):
    """A method on `l` random nodes."""

    l: Count
    weight_scale: Literal["unit", "fan-in"] = "unit"
    activation: Activation = "sigmoid"

    unlisted_unless_given = ("activation",)

    lowest_bias: ClassVar[float] = 0.0

    def layer(self, train: TrainingSet, *names: Name) -> HiddenLayer:
        """The hidden layer. Its seed leaves out the method, C and l, so comparisons are paired."""
        # A user's subclass may have had a field of this name first, with a meaning of its own.
        ours = get_args(type(self).model_fields["activation"].annotation) == get_args(Activation)
        return HiddenLayer.draw(
            train.seeds.rng("layer", *names),
            train.X.shape[1],
            self.l,
            fan_in=self.weight_scale == "fan-in",
            lowest_bias=self.lowest_bias,
            activation=self.activation if ours else "sigmoid",
        )

    @staticmethod
    def left_out(H: Floats, train: TrainingSet, weights: Floats, C: float) -> HeldOut | None:
        """Exact leave-one-out scores; None where they would leak across a group, or be noise."""
        energy = float(np.einsum("ij,ij,i->", H, H, weights))
        if not (train.allows_leave_one_out and cholesky_is_sound(energy, C)):
            return None
        fits = LeaveOneOut(H, encode(train.y, train.n_classes), weights, [C])
        return HeldOut(np.arange(len(H)), fits.outputs(train.copies)[0])

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        """A few copies each of H, of an l x l matrix and of the layer."""
        l = max(cell.l for cell in cells)
        square = min(l, shape.rows) * l
        return 8.0 * (3 * (shape.rows + shape.test_rows) * l + 8 * square + 3 * l * shape.inputs)


class Regularised(Layered):
    """A method that solves Eq. 7 with the trade-off constant `C`."""

    C: Annotated[float, Field(ge=1e-30, le=1e30)]

    grid = FULL_GRID
    # On small tables the paper's grid chose no better cells, and kept a promised recall less well.
    fit_grid: ClassVar[Mapping[str, list[Any]]] = {
        "C": [2.0**power for power in range(-4, 21, 2)],
        "l": [20, 50, 100, 200, 500],
    }


def direct_flops(shape: Shape, l: int) -> float:
    """The work of one direct solve."""
    n = shape.rows
    return min(n * l * l + l**3 / 3, n**3 / 3 + 100 * n * n) + (100 + 4 * shape.outputs) * n * l
