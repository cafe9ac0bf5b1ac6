"""Recognises KEEL's sets by their rows, under any name and in any order."""

import hashlib
import json
from importlib.resources import files

import numpy as np

from elmbench.datasets.dataset import Dataset

MOST_ROWS = 6000  # which none of the sets exceeds


def is_published(data: Dataset) -> bool:
    """Whether these are exactly the rows of one of KEEL's imbalanced sets."""
    if len(data.y) > MOST_ROWS:
        return False
    known = files("elmbench.datasets").joinpath("published.json").read_text(encoding="utf-8")
    return fingerprint(data) in json.loads(known).values()


def fingerprint(data: Dataset) -> str:
    """Hash the sizes of the classes, and each column's sorted values or the sizes of its levels."""
    digest = hashlib.sha256(json.dumps(sorted(data.counts())).encode())
    for column, values in zip(data.columns, data.X.T, strict=True):
        summary = values if column.levels is None else np.unique(values, return_counts=True)[1]
        digest.update(
            np.sort(np.nan_to_num(summary + 0.0).clip(-1e38, 1e38)).astype("<f4").tobytes()
        )
    return digest.hexdigest()[:16]
