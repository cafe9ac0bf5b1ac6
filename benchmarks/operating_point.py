"""`fit --recall 0.8` and its probabilities on the data folder's tabular/, against a test half."""

import json
import tempfile
from pathlib import Path

import numpy as np
from common import DATA, command, introduce, show
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import train_test_split

from elmbench import AutoWELMClassifier

MOST_TRAINING_ROWS = 10_000


def measure(file: Path, folder: Path) -> list[float]:
    """The recall that `fit` promises and that the test half gives, and three Brier scores."""
    with np.load(file) as arrays:
        X, y = arrays["X"], arrays["y"]
    size = min(len(y) // 2, MOST_TRAINING_ROWS)
    X, X_test, y, y_test = train_test_split(
        X, y, train_size=size, test_size=len(y) // 2, stratify=y, random_state=0
    )
    np.savez(folder / "train.npz", X=X, y=y)
    np.savez(folder / "test.npz", X=X_test, y=y_test)
    command("fit", folder / "train.npz", "--recall", 0.8, "--out", folder / "m")
    promised = json.loads(command("data", "info", folder / "m", "--json"))["expected"]
    found = json.loads(command("evaluate", folder / "m", folder / "test.npz", "--json"))
    briers = []
    for method in ("sigmoid", "isotonic"):
        peer = CalibratedClassifierCV(AutoWELMClassifier(random_state=0), method=method, n_jobs=-1)
        peer.fit(X, y)
        parts = np.array_split(X_test, len(X_test) // 10_000 + 1)
        shares = np.concatenate([peer.predict_proba(part)[:, 1] for part in parts])
        briers.append(brier_score_loss(y_test, shares))
    return [promised["recall"], found["recall"], found["brier"], *briers]


if __name__ == "__main__":
    introduce()
    rows, recalls = [], []
    for file in sorted(DATA.glob("tabular/*.npz")):
        with tempfile.TemporaryDirectory() as scratch:
            promised, recall, ours, *theirs = measure(file, Path(scratch))
        recalls.append(recall)
        peers = (f"{brier:.5f} ({ours / brier - 1:+.0%})" for brier in theirs)
        rows.append([file.stem, f"{promised:.3f}", f"{recall:.3f}", f"{ours:.5f}", *peers])
    header = ["Table", "Promised recall", "Test recall", "Brier", "Sigmoid peer", "Isotonic peer"]
    show("auto-welm with --recall 0.8", header, rows)
    if recalls:
        gap = np.median(np.abs(np.array(recalls) - 0.8))
        print(f"\nMedian test recall {np.median(recalls):.3f}; median distance from 0.8: {gap:.3f}")
