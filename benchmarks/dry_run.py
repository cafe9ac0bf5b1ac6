"""How near `--dry-run` comes to the time of a run, for methods whose costs it cannot know."""

import tempfile
import time
from pathlib import Path

from common import DATA, introduce, show

from elmbench.run.config import read_config
from elmbench.run.forecast import cost_of
from elmbench.run.plan import make_plan
from elmbench.run.runner import run_plan

CODE = """
import numpy as np
from scipy.spatial.distance import cdist

from elmbench.methods import Method, ridge_solve
from elmbench.methods.models import Network


def by_distances(train, k=5):
    nearest = np.argsort(cdist(train.X, train.X), axis=1)[:, : k + 1]
    return (train.y[nearest] == train.y[:, None]).mean(axis=1) / train.class_sizes[train.y]


class Reweighted(Method):
    C: float = 1024.0
    l: int = 100
    rounds: int = 5

    def fit(self, train):
        layer, weights = train.hidden_layer(self.l), 1 / train.class_sizes[train.y]
        H = layer(train.X)
        for _ in range(self.rounds):
            beta = ridge_solve(H, train.targets, weights, self.C)
            weights = weights / (1 + 0.1 * np.abs(H @ beta - train.targets).mean(axis=1))
        return Network(layer, beta)
"""
SETS = "[glass0, haberman, ecoli3, new-thyroid1, pima, vehicle1, yeast4, segment0, abalone19]"
METHODS = {
    "a weighting, quadratic in the rows": "{method: welm, weighting: 'm.py:by_distances', C: [1, 1024], l: [20, 50]}",  # noqa: E501
    "an ELM whose cells differ 100-fold": "{method: 'm.py:Reweighted', C: [1, 64, 4096], l: [10, 50, 150, 400], rounds: [1, 4]}",  # noqa: E501
    "scikit-learn's SVC": "{method: sklearn.svm.SVC, C: [0.1, 10, 1000], gamma: [0.1, 10]}",
    "LightGBM": "{method: lightgbm.LGBMClassifier, n_estimators: [10, 300], num_leaves: [4, 31]}",
    "tuned-extra-trees": "{method: tuned-extra-trees}",
    "WELM-W1 with a threshold": "{method: welm-w1, threshold: gmean, C: [1, 64, 4096], l: [20, 150]}",  # noqa: E501
}


def main() -> None:
    introduce()
    rows = []
    for name, entry in METHODS.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "m.py").write_text(CODE)
            config = f"datasets: {SETS}\nkeel_source: packaged\nmethods: {{m: {entry}}}"
            (folder / "c.yaml").write_text(config)
            plan = make_plan(read_config(folder / "c.yaml"), DATA)
            start = time.perf_counter()
            estimate = cost_of(plan, plan.tasks()).cpu_seconds
            middle = time.perf_counter()
            assert not run_plan(plan, folder / "out", jobs=1).failures
            taken = time.perf_counter() - middle
        times = (f"{seconds:.1f} s" for seconds in (middle - start, estimate, taken))
        rows.append([name, *times, f"{estimate / taken:.2f}"])
    show("One worker, nine KEEL sets", ["Method", "Dry run", "Estimate", "Run", "Ratio"], rows)


if __name__ == "__main__":
    main()
