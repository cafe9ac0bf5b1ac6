"""Defines the base classes of the methods with a random hidden layer."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from elmbench.methods.base import Count, Method, Shape
from elmbench.parts.layers import Activation, HiddenLayer
from elmbench.parts.training import TrainingSet
from elmbench.seeds import Name

TradeOff = Annotated[float, Field(ge=1e-30, le=1e30)]

#: Section V of Ri et al. (2018), for every method but DE-WELM.
FULL_GRID: Mapping[str, Sequence[Any]] = {
    "C": [2.0**power for power in range(-18, 51, 2)],
    "l": list(range(10, 1001, 10)),
}


class Layered(Method):
    """A method with a hidden layer of `l` random nodes."""

    l: Count
    weight_scale: Literal["unit", "fan-in"] = "unit"
    activation: Activation = "sigmoid"

    unlisted_unless_given: ClassVar[tuple[str, ...]] = ("activation",)

    @classmethod
    def __pydantic_init_subclass__(cls, **arguments: Any) -> None:
        # Results in which a subclass's own `activation` did not reach the layer must not be reused.
        if "activation" in inspect.get_annotations(cls) and cls.accepts("activation"):
            cls.results_revision += 1

    def layer(self, train: TrainingSet, *names: Name, lowest_bias: float = 0.0) -> HiddenLayer:
        """Draw this cell's hidden layer. Different `names` give independent layers."""
        options: dict[str, Any] = {"activation": self.activation, "weight_scale": self.weight_scale}
        return train.hidden_layer(self.l, *names, lowest_bias=lowest_bias, **options)

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the memory as a few copies each of H, of an l x l matrix and of the layer."""
        l = max(cell.l for cell in cells)
        square = min(l, shape.rows) * l
        return 8.0 * (3 * (shape.rows + shape.test_rows) * l + 8 * square + 3 * l * shape.inputs)


class Regularised(Layered):
    """A method that solves Eq. 7 with the trade-off constant `C`."""

    C: TradeOff

    grid = FULL_GRID
    # On small tables the paper's grid chose no better cells, and kept a promised recall less well.
    fit_grid: ClassVar[Mapping[str, list[Any]]] = {
        "C": [2.0**power for power in range(-4, 21, 2)],
        "l": [20, 50, 100, 200, 500],
    }


def direct_flops(shape: Shape, l: int) -> float:
    """Estimate the floating-point operations of one direct solve with `l` nodes."""
    n = shape.rows
    return min(n * l * l + l**3 / 3, n**3 / 3 + 100 * n * n) + (100 + 4 * shape.outputs) * n * l
