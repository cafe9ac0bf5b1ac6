"""Runs one seed of a leaderboard, and adds it to the shipped summaries of the other seeds.

A seed takes hours, so the seeds of a board need not run on one day or one machine. Run it from the
top of the checkout, as in `python results/reference/add_seed.py leaderboard 1`.
"""

import argparse
import io
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from ship import as_text, finish_run, shipped_text, write_summary

from elmbench.reading.sources import read_text
from elmbench.results import shipped
from elmbench.results.folder import RESULTS
from elmbench.results.manifest import Manifest, sealed
from elmbench.run.config import find_config

PAIR = ["dataset", "method"]
ANEW = "ship the whole board again with ship.py"


def joined_description(earlier: str, later: str) -> str:
    """Describe one result on the seeds of both descriptions. The machine stays the first's."""
    first, second = (Manifest.model_validate_json(text) for text in (earlier, later))
    run = first.runs[0]
    if (run.key, first.methods) != (second.runs[0].key, second.methods):
        sys.exit(f"{run.method} on {run.dataset} has changed; {ANEW}")
    if shared := set(first.seeds) & set(second.seeds):
        sys.exit(f"seed {min(shared)} is shipped already")
    totals = [manifest.config["summary"] for manifest in (first, second)]
    for name in ("seconds", "fits"):
        values = [each[name] for each in totals]
        totals[0][name] = np.average(values, weights=[len(first.seeds), len(second.seeds)])
    first.seeds = sorted(first.seeds + second.seeds)
    data = first.datasets[0]
    data.redrawn = (data.redrawn or {}) | (second.datasets[0].redrawn or {})
    return json.dumps(sealed(first), separators=(",", ":"))


def joined(earlier: str, later: str) -> str:
    """Join two summaries of the same results on other seeds, each with splits of its own."""
    both = [as_text(io.StringIO(text)) for text in (earlier, later)]
    described = [rows.groupby(PAIR).description.first() for rows in both]
    if not described[0].index.equals(described[1].index):
        sys.exit(f"the data sets or methods have changed; {ANEW}")
    parts = []
    for pair, rows in pd.concat(both, ignore_index=True).groupby(PAIR, sort=False):
        description = joined_description(described[0][pair], described[1][pair])
        for _, of_rule in rows.groupby("selection", sort=False):
            rest = [""] * (len(of_rule) - 1)
            parts.append(
                of_rule.assign(value_checks=["{}", *rest], description=[description, *rest])
            )
    return pd.concat(parts).to_csv(index=False, lineterminator="\n")


def run_seed(board: str, seed: int) -> Path:
    """Run or resume a board's config on one seed, and give its results folder."""
    folder = RESULTS / f"{board}-seed{seed}"
    config = yaml.safe_load(find_config(board).read_text()) | {"seeds": [seed]}
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, f"{board}.yaml")
        file.write_text(yaml.safe_dump(config, sort_keys=False))
        finish_run(file, folder)
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board", choices=list(shipped.BOARDS))
    parser.add_argument("seed", type=int)
    arguments = parser.parse_args()
    results = run_seed(arguments.board, arguments.seed)
    texts = {
        goal: joined(read_text(shipped.file_of(arguments.board, goal)), shipped_text(results, goal))
        for goal in shipped.BOARD_GOALS
    }
    for goal, text in texts.items():
        write_summary(shipped.file_of(arguments.board, goal), text)
