"""The layers that auto-welm draws, from linear to local, since no one kind suits all data."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from elmbench.arrays import Floats
from elmbench.methods.auto_welm.inputs import Chosen, InputView, Ranked, Standardised, Whitened
from elmbench.methods.auto_welm.layers import Activation, Inputs, Kernel, Layer, Projections, Radial
from elmbench.methods.auto_welm.mixtures import Mixtures
from elmbench.methods.base import TrainingSet

MOST_INPUTS = 256  # that a layer of nodes sees, which bounds its size on a wide table
MILD = 0.5


@dataclass(frozen=True)
class Recipe:
    """How one layer is drawn and weighted."""

    name: str
    view: type[Standardised | Whitened | Ranked]
    nodes: Literal["linear"] | Activation | Kernel
    scale: float = 1.0
    inputs_a_node: int | None = None
    balance: float = 1.0  # a row weighs its class's size to the power of minus this
    stretch: float = 0.0  # an input is multiplied by its relevance to this power

    def draw(
        self,
        train: TrainingSet,
        mixtures: Mixtures,
        chances: Floats,
        relevance: Floats | None = None,
    ) -> tuple[InputView, Layer]:
        """`chances` are each row's of carrying a node. Only a stretched layer takes `relevance`."""
        if self.nodes == "linear":
            return self.view.fit(train.X), Inputs()
        rng, n_rows, l = train.seeds.rng("layer", self.name), len(train.y), nodes_for(len(train.y))
        view = self._view(train.X, relevance, rng)
        if self.nodes == "gaussian" or self.nodes == "laplacian":
            centres = mixtures.near(
                rng.choice(n_rows, min(l, n_rows), replace=False, p=chances), rng
            )
            return view, Radial.around(view(centres), self.nodes, self.scale)
        anchors = mixtures.near(
            rng.choice(n_rows, l, p=chances if self.nodes == "tanh" else None), rng
        )
        layer = Projections.draw(view(anchors), self.nodes, self.scale, rng, self.inputs_a_node)
        return view, layer

    def _view(self, X: Floats, relevance: Floats | None, rng: np.random.Generator) -> InputView:
        columns = None
        if X.shape[1] > MOST_INPUTS:
            ranking = rng.permutation(X.shape[1]) if relevance is None else np.argsort(-relevance)
            columns = np.sort(ranking[:MOST_INPUTS])
            X, relevance = X[:, columns], None if relevance is None else relevance[columns]
        view = self.view.fit(X)
        if relevance is not None and isinstance(view, Standardised):
            view = replace(view, factor=view.factor * relevance**self.stretch)
        return view if columns is None else Chosen(columns, view)


RECIPES = (
    Recipe("linear", Standardised, "linear"),
    Recipe("ranked tanh", Ranked, "tanh"),
    Recipe("whitened tanh", Whitened, "tanh", 0.5),
    Recipe("wide whitened bells", Whitened, "bump", 0.5),
    Recipe("narrow whitened bells", Whitened, "bump"),
    Recipe("bells", Standardised, "bump", 0.5),
    Recipe("sparse tanh", Standardised, "tanh", 2.0, inputs_a_node=3, balance=MILD),
    Recipe("whitened Gaussian", Whitened, "gaussian", balance=MILD),
    Recipe("ranked Laplacian", Ranked, "laplacian", 2.0, balance=MILD),
    Recipe("stretched Laplacian", Standardised, "laplacian", 2.0, balance=MILD, stretch=1.0),
    Recipe("stretched Gaussian", Standardised, "gaussian", 2.0, balance=MILD, stretch=0.5),
)


def nodes_for(n_rows: int) -> int:
    """The size of a layer."""
    return min(max(n_rows // 8, 256), 512)
