"""The fitted model: layers and trees whose scores add up."""

from dataclasses import dataclass, replace

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.methods.auto_welm.forest import Forest
from elmbench.methods.auto_welm.inputs import InputView
from elmbench.methods.auto_welm.layers import Layer
from elmbench.solver import decode

ROWS_AT_ONCE = 1024  # since layers and trees take kilobytes a row


@dataclass(frozen=True)
class Member:
    """A layer on one view of the inputs, with its output weights."""

    view: InputView
    layer: Layer
    beta: Floats

    def scores(self, X: Floats) -> Floats:
        """Without an intercept."""
        return self.layer(self.view(X)) @ self.beta


@dataclass(frozen=True)
class Blend:
    """Members whose scores add up."""

    members: tuple[Member | Forest, ...]
    offsets: Floats
    low: Floats | float  # the training range, to which inputs are held
    high: Floats | float

    def scores(self, X: Floats) -> Floats:
        """A column per class, or the second class's alone if there are two."""
        scores = np.empty((len(X), len(self.offsets)))
        for start in range(0, len(X), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            held = np.clip(X[rows], self.low, self.high)
            scores[rows] = self.offsets + sum(member.scores(held) for member in self.members)
        return scores

    def predict(self, X: Floats) -> Ints:
        """The class with the largest score."""
        return decode(self.scores(X))


def scaled(member: Member | Forest, share: float) -> Member | Forest:
    """The member with its scores multiplied by `share`."""
    if isinstance(member, Forest):
        return replace(member, votes=share * member.votes)
    return replace(member, beta=share * member.beta)
