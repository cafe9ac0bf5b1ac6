"""Plain `elmbench fit` on six million payments, and whether its promises hold on fresh ones."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import introduce, measured, payments, show
from sklearn.metrics import average_precision_score, precision_score, recall_score, roc_auc_score

from elmbench import load_model

ROWS, FRESH_ROWS = 6_000_000, 2_000_000
COMMAND = [sys.executable, "-m", "elmbench"]
EDGES = [0, 1e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 1]


def promises(
    model: Path, truth: pd.Series, flags: np.ndarray, risks: np.ndarray
) -> list[list[str]]:
    printed = subprocess.check_output([*COMMAND, "data", "info", model, "--json"])
    intervals = json.loads(printed)["expected"]["intervals"]
    found = {
        "recall": recall_score(truth, flags),
        "precision": precision_score(truth, flags),
        "flagged": flags.mean(),
        "roc_auc": roc_auc_score(truth, risks),
        "average_precision": average_precision_score(truth, risks),
    }
    return [
        [name, "{:.2%} to {:.2%}".format(*intervals[name]), f"{value:.2%}"]
        for name, value in found.items()
    ]


def calibration(risks: np.ndarray, chances: np.ndarray) -> list[list[str]]:
    rows = pd.DataFrame({"given": risks, "true": chances})
    bands = [*rows.groupby(pd.cut(risks, EDGES), observed=True), ("all", rows)]
    return [
        [str(band), f"{len(own):,}", f"{own.given.mean():.4%}", f"{own.true.mean():.4%}"]
        for band, own in bands
    ]


if __name__ == "__main__":
    introduce()
    with tempfile.TemporaryDirectory() as scratch:
        file, model = Path(scratch, "payments.csv"), Path(scratch, "payments.model")
        payments(ROWS)[0].to_csv(file, index=False)
        done = measured([*COMMAND, "fit", file, "--out", model], check=True)
        cost = [f"{done.cpu_seconds:.0f} s", f"{done.seconds:.0f} s", f"{done.megabytes:.0f} MB"]
        show(f"fit on {ROWS:,} rows", ["CPU time", "Elapsed", "Memory of all processes"], [cost])
        (fresh, chances), saved = payments(FRESH_ROWS, seed=1), load_model(model)
        flags, risks = saved.predict(fresh), saved.predict_proba(fresh)[:, 1]
        kept = promises(model, fresh.fraud, flags, risks)
        show(f"On {FRESH_ROWS:,} fresh rows", ["Figure", "Promised", "Found"], kept)
        show("Probabilities", ["Band", "Rows", "Given", "True"], calibration(risks, chances))
