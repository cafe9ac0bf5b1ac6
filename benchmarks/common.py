"""What the benchmarks share: their data, their clock and their heading."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
from tabulate import tabulate

from elmbench.datasets.catalogue import Catalogue, has_official_folds
from elmbench.datasets.splits import k_fold
from elmbench.fitting.fold import Fold, training_set
from elmbench.fitting.grids import MethodGrid, expand
from elmbench.methods import Method, TrainingSet
from elmbench.plugins.source import MethodSource
from elmbench.run.provenance import machine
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


@dataclass(frozen=True)
class Measured:
    """A command's end and its costs, with those of its workers."""

    code: int
    errors: str
    seconds: float
    cpu_seconds: float
    megabytes: float


def measured(command: Sequence[object], cap: int | None = None, check: bool = False) -> Measured:
    """Run a command on Linux, with at most `cap` bytes of address space in each process."""
    start, peak, spent = time.perf_counter(), 0, {}
    with tempfile.TemporaryFile("w+") as errors:
        process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors)
        if cap:
            process.rlimit(psutil.RLIMIT_AS, (cap, cap))
        while process.status() != psutil.STATUS_ZOMBIE:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(own.memory_info().rss for own in family))
                spent |= {own.pid: sum(own.cpu_times()[:2]) for own in family}
            time.sleep(0.02)
        seconds, spent[process.pid] = time.perf_counter() - start, sum(process.cpu_times()[:2])
        errors.seek(0)
        done = Measured(process.wait(), errors.read(), seconds, sum(spent.values()), peak / 2**20)
    if check and done.code:
        raise RuntimeError(done.errors)
    return done


def payments(n: int, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Invent payments, of which 0.1% are fraud, and give each one's true chance of that."""
    rng = np.random.default_rng(seed)
    kinds = ["PAYMENT", "TRANSFER", "CASH_OUT", "CASH_IN", "DEBIT"]
    kind = rng.choice(kinds, n, p=[0.34, 0.08, 0.35, 0.22, 0.01])
    amount = rng.lognormal(10, 1.5, n).round(2)
    funds, held = (
        (rng.lognormal(size, 2, n) * (rng.random(n) > empty)).round(2)
        for size, empty in ((10, 0.3), (12, 0.4))
    )
    risky = 2.5 * (kind == "TRANSFER") + 1.5 * (kind == "CASH_OUT") + 1.2 * (held == 0)
    chances = 1 / (1 + np.exp(10.02 - 1.1 * (np.log(amount) - 10) - risky))
    columns = {
        "step": np.sort(rng.integers(1, 744, n)),
        "kind": kind,
        "amount": amount,
        "payer": "C" + pd.Series(rng.integers(10**8, 2 * 10**9, n)).astype(str),
        "funds_before": funds,
        "funds_after": np.maximum(funds - amount, 0).round(2),
        "payee": "M" + pd.Series(10**8 + 631 * rng.integers(n // 2, size=n)).astype(str),
        "held_before": held,
        "held_after": (held + amount).round(2),
        "checked": (rng.random(n) < 0.01) * 1,
        "fraud": (rng.random(n) < chances) * 1,
    }
    return pd.DataFrame(columns), chances
