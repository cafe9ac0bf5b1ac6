"""Adding a seed to a leaderboard's shipped summary."""

import pandas as pd
import pytest
from add_seed import joined
from ship import shipped_text
from support import run, write

from elmbench import load_results
from elmbench.results.results import Results

BOARD = """
datasets: [glass2, new-thyroid]
split: {folds: 5, per_seed: true}
methods: {welm-w1: {C: [1, 64], l: [5, 20]}, tuned-elm: {C: 1, l: 5}}
inner_folds: 3
"""


def summary(folder, seeds, goal, config=BOARD):
    out = "seeds" + "".join(map(str, seeds))
    run(folder, f"{config}seeds: {seeds}", out=out, jobs=1)
    return shipped_text(folder / out, goal)


@pytest.mark.parametrize("goal", ["gmean", "average-precision"])
def test_seeds_that_ran_apart_give_the_summary_of_one_run(tmp_path, goal):
    apart = [summary(tmp_path, [seed], goal) for seed in range(3)]
    files = [
        write(tmp_path / "joined.csv", joined(joined(*apart[:2]), apart[2])),
        write(tmp_path / "whole.csv", summary(tmp_path, [0, 1, 2], goal)),
    ]
    for rule in ("validated", "test-mean", "test-fold"):
        tables = (load_results(file, rule) for file in files)
        pd.testing.assert_frame_equal(*(rows.filter(regex="^(?!.*seconds)") for rows in tables))
    ours, whole = (Results([file]) for file in files)
    assert ours.datasets == whole.datasets
    for pair in whole.pairs:
        each = [Results([tmp_path / f"seeds{seed}"]).totals(*pair).seconds for seed in range(3)]
        assert ours.totals(*pair).seconds == pytest.approx(sum(each) / 3)
        assert ours.totals(*pair).fits == whole.totals(*pair).fits


def test_a_seed_is_not_added_twice_or_with_another_grid(tmp_path):
    first = summary(tmp_path, [0], "gmean")
    with pytest.raises(SystemExit, match="seed 0 is shipped already"):
        joined(first, first)
    with pytest.raises(SystemExit, match="welm-w1 on glass2 has changed"):
        joined(first, summary(tmp_path, [1], "gmean", BOARD.replace("64", "32")))
