"""How time and memory grow with rows, with classes and with workers."""

import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path
from time import perf_counter

import numpy as np
from common import SEEDS, grid_of, introduce, prepared, seconds, show
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

from elmbench.fitting.fold import Fold
from elmbench.fitting.scoring import score_cells
from elmbench.methods.de_welm import DEWELM
from elmbench.methods.search import SearchProblem, SearchSpace

WORKLOAD = """
datasets: [glass2, pima, yeast4, ecoli1]
methods: [welm-w1, de-welm]
inner_folds: 0
"""


def synthetic(rows: int, classes: int = 2) -> Fold:
    """Twenty inputs, with the largest class ten times the smallest."""
    shares = np.linspace(10, 1, classes)
    X, y = make_classification(
        rows + rows // 4,
        n_informative=12,
        n_classes=classes,
        weights=shares / shares.sum(),
        random_state=0,
    )
    return Fold(X[:rows], y[:rows], X[rows:], y[rows:], classes)


def by_rows() -> list[list[str]]:
    grids = {
        "welm-w1, 35 C x 50 l up to 500": grid_of("welm-w1", l=list(range(10, 501, 10))),
        "de-welm, C = 1, l = 210": grid_of("de-welm", C=1, l=210),
        "bwelm, C = 2^12, l = 210": grid_of("bwelm", C=4096, l=210),
    }
    table = []
    for title, grid in grids.items():
        row = [title]
        grid.method.warm_up()
        for rows in (10_000, 100_000):
            fold = synthetic(rows)
            tracemalloc.start()
            time = seconds(score_cells, grid.blocks[0].cells, fold, SEEDS)
            row.append(f"{time:.1f} s, {tracemalloc.get_traced_memory()[1] / 2**20:,.0f} MB")
            tracemalloc.stop()
        table.append(row)
    return table


def by_classes() -> list[list[str]]:
    cell, table = DEWELM(C=1, l=510), []
    for classes in (2, 10, 24):
        train, _ = prepared(synthetic(4000, classes))
        space = SearchSpace.of(train, cell.layer(train))
        space.population.prepare()
        ours = seconds(cell.search, SearchProblem(space, cell), SEEDS.rng())
        weights = SEEDS.rng().random(len(train.y))
        direct = cell.planned_fits() * seconds(space.population.exact_hits, weights, 1, repeats=5)
        table.append([str(classes), f"{ours:.1f} s", f"{direct:.1f} s ({direct / ours:.1f}x)"])
    return table


def by_workers() -> list[list[str]]:
    times = []
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "workload.yaml")
        config.write_text(WORKLOAD)
        for jobs in ("1", "2"):
            command = [sys.executable, "-m", "elmbench", "run", config, "--jobs", jobs]
            command += ["--out", Path(folder, jobs)]
            start = perf_counter()  # by the clock, since the question is how long a user waits
            subprocess.run(command, check=True, capture_output=True)
            times.append(perf_counter() - start)
    return [[f"{times[0]:.1f} s", f"{times[1]:.1f} s", f"{times[0] / times[1]:.2f}x"]]


def main() -> None:
    introduce()
    with threadpool_limits(1):
        show("Time and peak array memory by rows", ["task", "10,000", "100,000"], by_rows())
        header = ["classes", "population solver", "550 direct solves on the same H"]
        show("One DE search, 4,000 rows, C = 1, l = 510", header, by_classes())
    title = "`elmbench run`, start-up included: the full W1 and DE grids on 4 sets x 5 folds"
    show(title, ["one worker", "two workers", "speed-up"], by_workers())


if __name__ == "__main__":
    main()
