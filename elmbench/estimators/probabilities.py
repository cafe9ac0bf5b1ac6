"""An estimator's calibration, which is put off until it is needed."""

from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np

from elmbench.arrays import Floats
from elmbench.calibration import Calibration

FOLDS = 5


class Probabilities:
    """Held-out scores can cost five more fits, which most users of `predict` would never use.

    Until then it keeps the training rows. A pickle gets the calibration instead of them.
    """

    def __init__(self, state: Callable[[], Calibration] | Calibration, rates: Floats) -> None:
        self.rates = rates  #: of the classes in the training rows
        self._state, self._lock = state, Lock()

    def __call__(self, scores: Floats) -> Floats:
        """From a score for each class."""
        return np.exp(self._calibration().logs(scores))

    def _calibration(self) -> Calibration:
        with self._lock:
            if not isinstance(self._state, Calibration):
                self._state = self._state()
            return self._state

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._calibration(), self.rates)
