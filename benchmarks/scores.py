"""What ROC AUC and average precision add to the CPU time of a WELM sweep."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Self

from common import SEEDS, first_fold, grid_of, introduce, show
from scaling import synthetic
from threadpoolctl import threadpool_limits

from elmbench.arrays import Floats
from elmbench.fitting.fold import Fold
from elmbench.fitting.scoring import score_cells
from elmbench.methods import Method, Outcome, TrainingSet
from elmbench.methods.welm import WELM1
from elmbench.results.rows import to_csv

SETS = ("glass2", "pima", "yeast4", "segment0", "pageblocks")
REPEATS = 7


class LabelsOnly(WELM1):
    @classmethod
    def evaluate(cls, cells: Sequence[Self], train: TrainingSet, X: Floats) -> Iterator[Outcome]:
        return (Outcome(outcome.predictions) for outcome in super().evaluate(cells, train, X))


def cpu_seconds(method: type[Method], fold: Fold) -> float:
    """Of the paper's 3,500 cells, from the rows to the text of their CSV."""
    parameters = grid_of("welm-w1").blocks[0].parameters
    cells = [method(**cell) for cell in parameters]
    start = time.process_time()
    scored, answers = score_cells(cells, fold, SEEDS)
    to_csv(defaultdict(str), parameters, {"test": scored}, answers, 1, False)
    return time.process_time() - start


if __name__ == "__main__":
    introduce()
    folds = {name: first_fold(name) for name in SETS}
    folds |= {f"generated, 8,000 rows, {n} classes": synthetic(8000, n) for n in (2, 10)}
    rows = []
    with threadpool_limits(1):
        for name, fold in folds.items():
            pairs = [[cpu_seconds(m, fold) for m in (LabelsOnly, WELM1)] for _ in range(REPEATS)]
            bare, scored = map(min, zip(*pairs, strict=True))
            rows.append([name, f"{bare:.2f} s", f"{scored:.2f} s", f"{scored / bare - 1:+.0%}"])
    show("The full WELM-W1 grid on one fold", ["Data", "Labels only", "With scores", "Added"], rows)
