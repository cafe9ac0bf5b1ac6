"""Exports the fitted models that a user's method can return, and `elmbench fit` can save."""

from elmbench.parts.ensembles import Committee, tally
from elmbench.parts.layers import Chain, HiddenLayer, Joined
from elmbench.parts.network import Linear, Network

__all__ = ["Chain", "Committee", "HiddenLayer", "Joined", "Linear", "Network", "tally"]
