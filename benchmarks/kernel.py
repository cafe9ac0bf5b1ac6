"""Kernel WELM over the 35 values of C, against scikit-learn's KernelRidge fitted for each."""

import time
import warnings

import numpy as np
from common import SETS, first_fold, grid_of, introduce, prepared, show
from sklearn.kernel_ridge import KernelRidge
from threadpoolctl import threadpool_limits

from elmbench.parts.weights import balanced
from elmbench.solver import decode, encode

GAMMA = 0.5


def measure(name: str) -> list[str]:
    train, X_test = prepared(first_fold(name))
    cells = grid_of("kernel-welm", gamma=GAMMA).blocks[0].cells
    targets, weights = encode(train.y, train.n_classes), balanced(train.y)
    start = time.process_time()
    ours = np.array([o.predictions for o in type(cells[0]).evaluate(cells, train, X_test)])
    middle = time.process_time()
    ridges = (KernelRidge(alpha=1 / cell.C, kernel="rbf", gamma=GAMMA) for cell in cells)
    theirs = decode(
        np.array(
            [
                r.fit(train.X, targets, weights).predict(X_test).reshape(len(X_test), -1)
                for r in ridges
            ]
        )
    )
    own, other = middle - start, time.process_time() - middle
    times = f"{own:.3f} s", f"{other:.2f} s", f"{other / own:.1f}"
    return [name, f"{len(train.y):,}", *times, f"{(ours == theirs).mean():.2%}"]


if __name__ == "__main__":
    introduce()
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # KernelRidge finds the largest C ill-conditioned
        measure(SETS[0])  # to load the libraries
        rows = list(map(measure, (*SETS, "segment0")))
    show("CPU time", ["Set", "Rows", "elmbench", "KernelRidge", "Ratio", "Equal labels"], rows)
