"""auto-welm's CPU time and memory on KEEL, on tabular/cover.npz, and on a wide table.

Each peak of memory is measured in a process of its own, and everything on one thread.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from common import DATA, SEEDS, first_fold, introduce, seconds, show
from imblearn.ensemble import BalancedRandomForestClassifier
from threadpoolctl import threadpool_limits

from elmbench import AutoWELMClassifier
from elmbench.datasets.names import BINARY
from elmbench.datasets.preparation import Preparation
from elmbench.datasets.splits import subsample
from elmbench.methods.auto_welm import AutoWELM

COVER = DATA / "tabular" / "cover.npz"
ROWS = (2_000, 6_000, 20_000, None)
WIDE = (200, 5_000)
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


def median_keel_fits() -> list[list[str]]:
    """A fit and its predictions. The forests are not charged for a threshold."""
    folds, lines = [first_fold(name) for name in BINARY], []
    estimators = {"auto-welm": AutoWELMClassifier(random_state=0)} | {
        f"balanced forest, {n} trees": BalancedRandomForestClassifier(n, random_state=0)
        for n in (100, 200)
    }
    with threadpool_limits(1):
        for name, own in estimators.items():
            times = [
                seconds(own.fit, fold.X_train, fold.y_train) + seconds(own.predict, fold.X_test)
                for fold in folds
            ]
            lines.append([name, f"{np.median(times):.2f}"])
    return lines


def one_fit(n_rows: int | None) -> list[str]:
    """The fit's time, the process's peak memory, and the arrays that scoring those rows takes."""
    with np.load(COVER) as arrays:
        X, y = arrays["X"], arrays["y"].astype(int)
    rows = subsample(y, n_rows or len(y), SEEDS.rng("rows"))
    AutoWELM.warm_up()
    with threadpool_limits(1):
        start = time.process_time()
        fitted = AutoWELMClassifier(random_state=0).fit(X[rows], y[rows])
        spent = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_BYTES
        inputs = Preparation.fit(X[rows], y[rows])(X[rows[:50_000]])
        tracemalloc.start()
        fitted.model_.scores(inputs)
    scoring = tracemalloc.get_traced_memory()[1]
    return [f"{len(rows):,}", f"{spent:.1f}", f"{peak / 1e6:.0f}", f"{scoring / 1e6:.0f}"]


def whole_command(table: Path, model: Path) -> list[str]:
    """`elmbench fit` fits six times: once for the model, and five times for its estimate."""
    command = [sys.executable, "-m", "elmbench", "fit", table, "--jobs", "1", "--out", model]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run(command, check=True, capture_output=True, env=one_thread)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    spent, peak = used.ru_utime + used.ru_stime, used.ru_maxrss * MAXRSS_BYTES
    return [f"{spent:.0f}", f"{peak / 1e6:.0f}", f"{model.stat().st_size / 1e6:.1f}"]


def write_wide(path: Path) -> Path:
    X = SEEDS.rng("wide").standard_normal(WIDE)
    np.savez(path, X=X, y=(X[:, :5].sum(axis=1) > 2).astype(int))
    return path


if __name__ == "__main__":
    if not COVER.exists():
        sys.exit(
            f"{COVER} is missing; results/reference/auto-welm/README.md says where it comes from"
        )
    introduce()
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        header = ["Rows", "CPU seconds", "Peak MB", "MB to score up to 50,000 rows"]
        show("One fit on cover", header, list(pool.map(one_fit, ROWS)))
        with tempfile.TemporaryDirectory() as scratch:
            tables = {
                "cover": COVER,
                "{} rows of {:,} inputs".format(*WIDE): write_wide(Path(scratch, "wide.npz")),
            }
            lines = [
                [name, *pool.submit(whole_command, table, Path(scratch, "model")).result()]
                for name, table in tables.items()
            ]
    show("elmbench fit", ["Table", "CPU seconds", "Peak MB", "Model MB"], lines)
    title = "The median over fold 1 of the 39 binary sets"
    show(title, ["Method", "CPU seconds"], median_keel_fits())
