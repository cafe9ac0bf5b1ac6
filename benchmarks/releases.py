"""This checkout against the first release, side by side, in CPU time and in answers.

Each runs the same configs as whole commands on one split, one after the other. The first release
takes too long for a full grid, but its cells share nothing across l, so it runs a sample of l.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from common import introduce, show

from elmbench import load_results
from elmbench.datasets.names import BINARY

FIRST_RELEASE = "29ed78f"
ROOT = Path(__file__).resolve().parents[1]
SETS = ["yeast4", "pima", "glass2", "haberman", "ecoli1", "pageblocks", "led7digit"]
ONE_SPLIT = {"split": {"repeats": 1, "test_share": 0.2}}
CELL = ["dataset", "method", "param_C", "param_l"]


class Runner:
    """Runs configs with either version, in a scratch folder."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.code, self.count = folder, {"old": folder / "old", "new": ROOT}, 0
        self.code["old"].mkdir()
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=self.code["old"], check=True)
        for version in self.code:  # so that neither is charged for compiling
            self.run(version, {"datasets": ["iris0"], "methods": {"de-welm": {"C": 1, "l": 5}}})

    def run(self, version: str, config: dict[str, Any]) -> tuple[pd.DataFrame, float]:
        """Every cell's row, and the whole command's CPU seconds."""
        self.count += 1
        file, out = self.folder / f"c{self.count}.yaml", self.folder / f"out{self.count}"
        file.write_text(json.dumps(config | ONE_SPLIT | {"inner_folds": 0}))
        command = [sys.executable, "-P", "-m", "elmbench", "run", file, "--out", out, "--jobs", "1"]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        environment = os.environ | {"PYTHONPATH": str(self.code[version])}
        subprocess.run(command, env=environment, check=True, capture_output=True)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        return load_results(out), seconds


def differing_labels(both: pd.DataFrame) -> tuple[int, int]:
    """How many test labels differ, and how many there are."""
    old, new = (np.array(" ".join(both[f"test_predictions_{v}"]).split()) for v in ("x", "y"))
    return int((old != new).sum()), len(old)


def side_by_side(title: str, old: pd.DataFrame, new: pd.DataFrame, scale: float = 1) -> None:
    """Each set's time in the method itself, and the answers of the cells that both ran."""
    both, rows = old.merge(new, on=CELL), []
    for name in [*SETS, "all"]:
        before, after, shared = (
            f[f.dataset.isin(SETS if name == "all" else [name])] for f in (old, new, both)
        )
        times = scale * before.test_seconds.sum(), after.test_seconds.sum()
        rows.append([name, *(f"{t:,.1f} s" for t in times), f"{times[0] / times[1]:.1f}"])
        rows[-1].append("{:,} of {:,}".format(*differing_labels(shared)))
        if "extra_history" in old:
            rows[-1].append(
                f"{(shared.extra_history_x != shared.extra_history_y).sum()} of {len(shared)}"
            )
    header = [
        "set",
        FIRST_RELEASE,
        "now",
        "times faster",
        "labels that differ",
        "searches that differ",
    ]
    show(title, header[: len(rows[0])], rows)


def bwelm(runner: Runner) -> None:
    def config(grid: dict[str, Any]) -> dict[str, Any]:
        return {"datasets": SETS, "methods": {"bwelm": grid}, "keep_predictions": True}

    sample = list(range(100, 1000, 200))  # the middle of each twenty, which errs on the cheap side
    old, new = runner.run("old", config({"l": sample}))[0], runner.run("new", config({}))[0]
    title = f"BWELM's full grid; {FIRST_RELEASE} scaled up from every twentieth l"
    side_by_side(title, old, new, scale=20)


def pso(runner: Runner) -> None:
    # Whole searches in two cells, in the middle of each half of l and of C from 2^14 to 2^50.
    cells = {250: 40, 750: 24}
    methods = {f"l{l}": {"method": "pso-welm", "l": l, "C": 2**power} for l, power in cells.items()}
    config = {"datasets": SETS, "methods": methods, "keep_predictions": True}
    side_by_side("PSO above C = 2^13", *(runner.run(v, config)[0] for v in ("old", "new")))


def keel_binary(runner: Runner) -> None:
    config = yaml.safe_load((ROOT / "configs/keel_binary.yaml").read_text())
    config["datasets"] = list(BINARY[::3])
    (old, before), (new, after) = (runner.run(version, config) for version in ("old", "new"))
    keys = [*CELL, "param_lambda"]
    both, rows = old.merge(new, on=keys), []
    for method, own in both.groupby("method", sort=False):
        times = own.test_seconds_x.sum(), own.test_seconds_y.sum()
        differ = f"{(own.test_confusion_x != own.test_confusion_y).sum():,} of {len(own):,}"
        rows.append([method, *(f"{t:.1f} s" for t in times), f"{times[0] / times[1]:.2f}", differ])
    rows.append(["whole command", f"{before:.1f} s", f"{after:.1f} s", f"{before / after:.2f}", ""])
    header = ["method", FIRST_RELEASE, "now", "times faster", "cells whose counts differ"]
    show("keel_binary on one split of every third set", header, rows)


if __name__ == "__main__":
    introduce()
    parts = {part.__name__: part for part in (keel_binary, bwelm, pso)}
    with tempfile.TemporaryDirectory() as scratch:
        shared_runner = Runner(Path(scratch))
        for wanted in sys.argv[1:] or parts:
            parts[wanted](shared_runner)
