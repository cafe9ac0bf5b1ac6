"""The two-class problem of Figure 1."""

import numpy as np

from elmbench.datasets.dataset import Benchmark, Dataset, Split
from elmbench.seeds import Seeds

SIZES = (500, 50)
CENTRES = np.array([[0.0, 0.0], [1.6, 1.6]])


def toy_benchmark(seed: int) -> Benchmark:
    """Two overlapping Gaussian clouds in the ratio 10:1, drawn once to train and once to test."""
    y = np.tile(np.repeat([0, 1], SIZES), 2)
    X = CENTRES[y] + Seeds(("toy", seed)).rng().normal(size=(len(y), 2))
    train, test = np.split(np.arange(len(y)), 2)
    data = Dataset.numeric(X, y, ("majority", "minority"))
    exhibit = {"points": X[test], "labels": y[test]}
    return Benchmark("toy", "generated", data, (Split(train, test),), exhibit=exhibit)
