"""WELM with random weights, as in Figure 1 of Ri et al. (2018)."""

from typing import Annotated

from pydantic import Field

from elmbench.methods.base import TrainingSet
from elmbench.methods.layered import Regularised
from elmbench.methods.models import Network
from elmbench.solver import encode, solve


class RandomWELM(Regularised):
    """Weighted ELM with one draw of uniform weights."""

    draw: Annotated[int, Field(ge=0)] = 0

    shared = ("C", "draw")

    def fit(self, train: TrainingSet) -> Network:
        """The draw is not selected in any way."""
        layer, weights = (
            self.layer(train),
            train.seeds.rng("weights", self.draw).random(len(train.y)),
        )
        targets = encode(train.y, train.n_classes)
        return Network(layer, solve(layer(train.X), targets, weights, self.C))
