"""Defines the random vector functional link networks.

They are apart from `welm`, or their revision would count for any user's code that imports it.
"""

from typing import ClassVar

from elmbench.methods.base import fixed
from elmbench.methods.welm import ELM, WELM1


class RVFL(ELM):
    """Random vector functional link: ELM with the inputs as further columns of H."""

    features: str = fixed("direct-links")

    results_revision: ClassVar[int] = 2


class WeightedRVFL(WELM1):
    """RVFL with the class weights W1."""

    features: str = fixed("direct-links")
