"""What the benchmarks share: their data, their clock and their heading."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tabulate import tabulate

from elmbench.datasets.catalogue import Catalogue, has_official_folds
from elmbench.datasets.splits import k_fold
from elmbench.evaluation.fold import Fold, training_set
from elmbench.evaluation.grids import MethodGrid, expand
from elmbench.evaluation.method_source import MethodSource
from elmbench.experiment.provenance import machine
from elmbench.methods import Method, TrainingSet
from elmbench.seeds import Seeds

SETS = ("glass2", "pima", "yeast4")
DATA = Path(os.environ.get("ELMBENCH_DATA", "data"))
SEEDS = Seeds(("benchmark",))


def first_fold(name: str) -> Fold:
    """Fold 1 of KEEL's official folds, or of drawn ones without them."""
    loaded = Catalogue(DATA, has_official_folds(name, DATA)).load(name)
    data = loaded.data
    split = (loaded.splits or k_fold(data.y, 5, SEEDS))[0]
    parts = data.X[split.train], data.y[split.train], data.X[split.test], data.y[split.test]
    return Fold(*parts, len(data.classes))


def prepared(fold: Fold) -> tuple[TrainingSet, Any]:
    """The scaled training set and test rows."""
    train, prepare, _ = training_set(fold, slice(None), Method(), SEEDS)
    return train, prepare(fold.X_test)


def grid_of(method: str, **settings: Any) -> MethodGrid:
    """The paper's grid, but for `settings`."""
    return expand(method, MethodSource(method), settings)


def seconds(work: Callable[..., object], *arguments: object, repeats: int = 1) -> float:
    """The shortest of some timings, in CPU seconds."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def command(*arguments: object) -> str:
    """Run elmbench, and give what it prints."""
    whole = [sys.executable, "-m", "elmbench", *map(str, arguments)]
    return subprocess.run(whole, capture_output=True, text=True, check=True).stdout


def introduce() -> None:
    """Say what the figures were measured on."""
    facts = machine()
    folds = "official" if has_official_folds(SETS[0], DATA) else "drawn"
    print(
        f"{facts['processor']}, {facts['cores']} cores; {'; '.join(facts['blas'])}; {folds} folds"
    )


def show(title: str, header: list[str], rows: list[list[Any]]) -> None:
    """Print a Markdown table."""
    print(f"\n{title}\n\n{tabulate(rows, header, 'pipe', disable_numparse=True)}", flush=True)
