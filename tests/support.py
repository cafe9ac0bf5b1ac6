"""Helpers that several test files share."""

import csv
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from elmbench.datasets import keel_sets
from elmbench.datasets.files import load
from elmbench.datasets.preparation import Preparation
from elmbench.datasets.splits import k_fold
from elmbench.fitting.fold import fold_of
from elmbench.methods import TrainingSet
from elmbench.reading.formats.tfrecord import masked_crc
from elmbench.reading.options import ReadOptions
from elmbench.results import shipped
from elmbench.results.folder import read_manifest
from elmbench.run.config import read_config
from elmbench.run.plan import make_plan
from elmbench.run.runner import run_plan
from elmbench.seeds import Seeds

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "elmbench"]


def not_on_windows(reason):
    return pytest.mark.skipif(sys.platform == "win32", reason=reason)


posix_signals = not_on_windows("needs POSIX signals and process groups")


@cache
def split_of(name):
    """The scaled training set, test rows and test labels of a packaged set's first fold."""
    data = keel_sets.load_packaged(name).data
    split = k_fold(data.y, 5, Seeds(("test",)))[0]
    X, y = data.X[split.train], data.y[split.train]
    prepare = Preparation.fit(X, y)
    train = TrainingSet(prepare(X), y, len(data.classes), Seeds((name,)))
    return train, prepare(data.X[split.test]), data.y[split.test]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def read_file(folder, content, name="t.csv", **options):
    return load(write(folder / name, content), ReadOptions(**options)).data


def write_keel(path, X, labels):
    header = [f"@attribute x{index} real" for index in range(X.shape[1])]
    classes = ", ".join(sorted(set(map(str, labels))))
    rows = [", ".join(map(str, [*row, label])) for row, label in zip(X, labels, strict=True)]
    return write(path, "\n".join([*header, f"@attribute class {{{classes}}}", "@data", *rows]))


def blobs(sizes=(60, 20), inputs=3, seed=0):
    """Overlapping classes, so that methods and cells differ."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(y), inputs)) + y[:, None], y


def class_weights(y, scheme):
    """Eq. 8, row by row."""
    sizes = np.bincount(y)
    share = np.where(sizes[y] > sizes.mean(), 0.618, 1) if scheme == "w2" else 1
    return share / sizes[y] if scheme else np.ones(len(y))


def plan_of(folder, text, data_dir=None):
    config = write(folder / "config.yaml", text)
    return make_plan(read_config(config), data_dir or folder / "no-data")


def rows_of(plan, task):
    return fold_of(plan.group_of(task).benchmark.for_seed(task.seed), task.fold)


def run(folder, text, out="out", data_dir=None, **options):
    """Run a config through the library, and return its summary."""
    return run_plan(plan_of(folder, text, data_dir), folder / out, **{"jobs": 2} | options)


def stored_rows(folder):
    """Every listed result row, without times, in a fixed order."""
    files = [f for r in read_manifest(folder).runs for f in (folder / r.folder).glob("*.csv")]
    rows = pd.concat([pd.read_csv(file, dtype=str) for file in files]).fillna("")
    rows = rows[sorted(name for name in rows if not name.endswith(("seconds", "block")))]
    return rows.sort_values(list(rows)).reset_index(drop=True)


def environment():
    return {name: value for name, value in os.environ.items() if name != "ELMBENCH_DATA"}


def start(*arguments, cwd, **options):
    """Start the real command in a process group of its own."""
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def table_of(text):
    """A CSV table as {row: {column: cell}}."""
    header, *rows = csv.reader(text.splitlines())
    return {row[0]: dict(zip(header[1:], row[1:], strict=True)) for row in rows}


def example_record(labels, features):
    """One TFRecord of a YouTube-8M video."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n % 128 + 128]) + varint(n // 128)

    def field(number, data):
        return varint(number << 3 | 2) + varint(len(data)) + data

    def feature(name, kind, data):
        return field(1, field(1, name) + field(2, field(kind, field(1, data))))

    floats = feature(b"mean_rgb", 2, np.array(features, "<f4").tobytes())
    message = field(1, feature(b"labels", 3, b"".join(map(varint, labels))) + floats)
    length = len(message).to_bytes(8, "little")
    return length + masked_crc(length) + message + masked_crc(message)


_LAYER = {"C": [4, 2**12], "l": 8}
_SEARCH = _LAYER | {"population": 6, "iterations": 2}
_VOTERS = {"l": 6, "members": 9}
#: A quick grid for every built-in method.
_FOREST = {"balanced": True, "max_features": "sqrt", "min_samples_split": [2, 9], "n_estimators": 9}
SMALL_SETTINGS = {
    "softmax": {"lambda": [1e-3, 0.1]},
    **{name: {"C": [4, 2**12, 2**40], "l": [4, 8]} for name in ("elm", "welm-w1", "welm-w2")},
    **dict.fromkeys(("tuned-elm", "tuned-welm-w1"), _LAYER | {"l": [4, 8]}),
    "welm": _LAYER | {"l": [4, 8], "features": ["direct-links", "reduced-kernel"]},
    "ccr-elm": _LAYER | {"C_rare": [16, 2**14]},
    **{
        name: _LAYER | {"l": [4, 8]}
        for name in ("rvfl", "weighted-rvfl", "fuzzy-welm", "reduced-kernel-welm")
    },
    "kernel-welm": {"C": [4, 2**12], "gamma": 0.5},
    "bwelm": _LAYER | {"rounds": 3},
    **dict.fromkeys(("pso-welm", "de-welm", "random-search"), _SEARCH),
    **dict.fromkeys(("v-elm", "d-elm", "cs-elm"), _VOTERS),
    "cs-d-elm": _VOTERS | {"reject": "margin", "delta": [0.3, "auto"]},
    "cs-svm": {"C": 4, "gamma": 1},
    "relm-loo": {"l": 10},
    "src": {},
    **{name: {"l": 10, "gate": [0.1, 1]} for name in ("elm-src", "ea-src")},
    "auto-welm": {},
    "smote-elm": _LAYER,
    "under-bagging": _LAYER | {"bags": 3},
    **{name: {"n_estimators": 2} for name in ("easy-ensemble", "rusboost")},
    "tuned-logistic": {},
    **{name: {"n_estimators": 25} for name in ("tuned-forest", "tuned-extra-trees")},
    "tuned-lightgbm": {"n_estimators": 5, "min_child_samples": 3},
    "tuned-catboost": {"iterations": 5, "depth": 2},
    **dict.fromkeys(("forest", "extra-trees"), _FOREST),
    "lightgbm": {"balanced": True, "num_leaves": 4, "n_estimators": [2, 5], "min_child_samples": 3},
    "catboost": {"balanced": True, "depth": 2, "iterations": [2, 5]},
    "random-welm": _LAYER,
    "lenet-5": {},
    "cifarnet": {},
}


def shipped_rows(board, goal=None):
    everything = pd.read_csv(shipped.file_of(board, goal), low_memory=False)
    return everything[everything.selection == "validated"]
