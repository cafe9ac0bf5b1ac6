"""The layers that auto-welm draws, from linear to local, since no one kind suits all data."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.elm.layers import (
    Activation,
    Chain,
    Chosen,
    HiddenLayer,
    Kernel,
    Layer,
    Radial,
    Shrunk,
)
from elmbench.elm.training import TrainingSet
from elmbench.elm.views import Ranked, Standardised, Whitened
from elmbench.seeds import Seeds

MOST_INPUTS = 256  # that nodes see or nearness is judged by, which bounds both on a wide table
MIXED = 5  # a row and its four nearest
MILD = 0.5
LONG = 2000  # rows, from which time counts for more than the last member or digit


class Mixtures:
    """Points to place nodes on, so that a model does not give its rows away.

    Each is a random convex combination of a row and its nearest different rows. Those may be of
    any class. Mixing within a class would tell a node the label of a row that is later held out,
    which with many inputs inflates the held-out scores and so the threshold.
    """

    def __init__(self, X: Floats, seeds: Seeds) -> None:
        from sklearn.neighbors import NearestNeighbors  # here, so that `predict` starts quickly

        some = X[:, seeds.rng("mixtures").permutation(X.shape[1])[:MOST_INPUTS]]
        Z, firsts, self._places = np.unique(
            Standardised.fit(some)(some), axis=0, return_index=True, return_inverse=True
        )
        # On a grid of values many rows are equally near, and rounding must not pick among them.
        Z += 1e-4 * seeds.rng("ties").standard_normal(Z.shape)
        finder = NearestNeighbors(n_neighbors=min(MIXED, len(Z)), algorithm="brute").fit(Z)
        self._X, self._neighbours = X, np.sort(firsts[finder.kneighbors(Z)[1]], axis=1)

    def near(self, rows: Ints, rng: np.random.Generator) -> Floats:
        """One for each of the rows."""
        neighbours = self._neighbours[self._places.ravel()[rows]]
        shares = rng.dirichlet(np.ones(neighbours.shape[1]), len(rows))
        return np.asarray(np.einsum("rk,rki->ri", shares, self._X[neighbours]))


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
    ) -> Chain:
        """`chances` are each row's of carrying a node. Only a stretched layer takes `relevance`."""
        if self.nodes == "linear":
            return Chain((self.view.fit(train.X), Shrunk()))
        rng, n_rows, l = train.seeds.rng("layer", self.name), len(train.y), nodes_for(len(train.y))
        view = self._view(train, relevance, rng)
        if self.nodes == "gaussian" or self.nodes == "laplacian":
            centres = mixtures.near(
                rng.choice(n_rows, min(l, n_rows), replace=False, p=chances), rng
            )
            radial = Radial.around(view(centres), self.nodes, self.scale)
            return Chain((view, replace(radial, quick=n_rows >= LONG)))
        anchors = mixtures.near(
            rng.choice(n_rows, l, p=chances if self.nodes == "tanh" else None), rng
        )
        nodes = HiddenLayer.through(view(anchors), self.nodes, self.scale, rng, self.inputs_a_node)
        return Chain((view, replace(nodes, quick=n_rows >= LONG), Shrunk()))

    def _view(
        self, train: TrainingSet, relevance: Floats | None, rng: np.random.Generator
    ) -> Layer:
        X, columns = train.X, None
        if X.shape[1] > MOST_INPUTS:
            ranking = rng.permutation(X.shape[1]) if relevance is None else np.argsort(-relevance)
            columns = np.sort(ranking[:MOST_INPUTS])
            X, relevance = X[:, columns], None if relevance is None else relevance[columns]
        view = Ranked.fit(X, train.anonymous) if self.view is Ranked else self.view.fit(X)
        if relevance is not None and isinstance(view, Standardised):
            view = replace(view, factor=view.factor * relevance**self.stretch)
        return view if columns is None else Chain((Chosen(columns), view))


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


#: On a long table the trees find what the other layers would, in less time.
_LEAN = ("linear", "whitened tanh", "bells", "sparse tanh", "whitened Gaussian", "ranked Laplacian")


def recipes_for(n_rows: int) -> tuple[Recipe, ...]:
    """The layers to draw."""
    return tuple(own for own in RECIPES if n_rows < LONG or own.name in _LEAN)


def nodes_for(n_rows: int) -> int:
    """The size of a layer."""
    return min(max(n_rows // 10, 256), 512)


def trees_a_fold(n_rows: int) -> int:
    """Of the forest."""
    return 30 if n_rows < LONG else 20
