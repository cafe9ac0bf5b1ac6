"""Turns a model's scores into probabilities: softmax(slope · scores + biases).

With two classes this is Platt's scaling. With more it is temperature scaling with a bias for each
class, which scikit-learn lacks: its temperature has no bias, and so cannot undo class weights.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, logsumexp

from elmbench.arrays import Floats, Ints
from elmbench.saving import saved_as

FLATTEST = 1e-6  # a slope stays above 0, so that probabilities rank rows as the scores do


@saved_as("calibration")
@dataclass(frozen=True)
class Calibration:
    """A map from scores to probabilities, at the class rates of the rows it was fitted on."""

    slope: float
    biases: Floats

    @classmethod
    def fit(
        cls,
        scores: Floats,
        y: Ints,
        weights: Floats | None = None,
        units: Ints | None = None,
        stands_for: Floats | None = None,
    ) -> "Calibration":
        """Fit the slope and biases by maximum likelihood, on held-out scores as (row, class).

        `weights` count only relative to each other. Rows of one of the `units` are one piece of
        evidence, as copies are. In a thinned table, a row of each class `stands_for` so many.
        """
        from scipy.optimize import minimize  # here, so that `predict` starts quickly

        n_classes = scores.shape[1]
        factors = np.ones(n_classes) if stands_for is None else stands_for
        weights = factors[y] * (1 if weights is None else weights)
        shares = weights / weights.sum()
        distinct = y if units is None else np.unique(units * n_classes + y) % n_classes
        sizes = np.bincount(distinct, minlength=n_classes) * factors
        # Platt's targets: a class of n rows is believed to (n + 1) / (n + 2), so that a few
        # well-parted rows cannot drive the slope to infinity.
        doubt = 1 / (sizes[y, None] + 2)
        targets = np.where(y[:, None] == np.arange(n_classes), 1 - doubt, doubt / (n_classes - 1))
        centred = scores - scores.mean(axis=1, keepdims=True)
        centre = shares @ centred
        scale = float(np.sqrt(shares @ np.square(centred - centre).mean(axis=1))) or 1.0
        standard = (centred - centre) / scale

        def loss(parameters: Floats) -> tuple[float, Floats]:
            logs = log_softmax(parameters[0] * standard + parameters[1:], axis=1)
            errors = shares[:, None] * (np.exp(logs) - targets)
            gradient = np.append(np.vdot(errors, standard), errors.sum(axis=0))
            return -float(shares @ np.vecdot(targets, logs)), gradient

        start = np.append(FLATTEST, np.log(shares @ targets))
        bounds = [(FLATTEST, None)] + [(None, None)] * n_classes
        precise = {"ftol": 0, "gtol": 1e-11, "maxiter": 500}
        found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=precise).x
        return cls(float(found[0] / scale), found[1:] - found[0] / scale * centre)

    def logs(self, scores: Floats) -> Floats:
        """Give the logarithm of each class's probability."""
        return np.asarray(log_softmax(self.slope * scores + self.biases, axis=1))

    def mean_scores(self, each: Floats) -> Floats:
        """Give the scores whose probabilities are the mean of those of `each` in a stack."""
        logs = logsumexp(log_softmax(self.slope * each + self.biases, axis=2), axis=0)
        scores = (logs - self.biases) / self.slope
        return np.asarray(scores + (each.mean(axis=0) - scores).mean(axis=1, keepdims=True))

    def log_odds(self, scores: Floats) -> Floats:
        """Give the log-odds of each class against the rest.

        Unlike probabilities, they never round to a tie at 1.
        """
        logits = self.slope * scores + self.biases
        others = (np.delete(logits, label, axis=1) for label in range(logits.shape[1]))
        return np.asarray(logits - np.column_stack([logsumexp(rest, axis=1) for rest in others]))
