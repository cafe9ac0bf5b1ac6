"""The leaderboards, and the tables of standings."""

import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from support import ROOT, run, shipped_rows, table_of

from elmbench import load_results
from elmbench.datasets.names import BINARY, family_of
from elmbench.results import shipped
from elmbench.results.results import Results, summary_text
from elmbench.run.config import find_config, read_config
from elmbench.run.plan import method_grids

BOARD = ("report", "--results", "leaderboard")
KEYS = ["dataset", "method", "seed", "fold"]
MINE = """
name: mine
datasets: [glass0, glass2, zoo-3, ecoli-0-1_vs_5, glass-0-4_vs_5]
keel_source: packaged
methods: {mine: {method: welm-w1, C: [1, 1024], l: 20}}
"""


@pytest.fixture(scope="module")
def rows():
    return shipped_rows("leaderboard")


def pooled_gmeans(rows):
    """Each data set's and method's Gmean of a seed's summed counts, averaged over the seeds."""

    def of_seed(confusions):
        counts = np.array([text.split() for text in confusions], dtype=int).sum(axis=0)
        counts = counts.reshape(2 * [round(len(counts) ** 0.5)])
        return np.prod(np.diag(counts) / counts.sum(axis=1)) ** (1 / len(counts))

    seeds = rows.groupby(["dataset", "method", "seed"]).test_confusion.agg(of_seed)
    return seeds.groupby(["dataset", "method"]).mean().unstack()


def by_family(rows, score="gmean"):
    means = (
        pooled_gmeans(rows) if score == "gmean" else rows.pivot_table(score, "dataset", "method")
    )
    return (100 * means).groupby(family_of).mean().round(6)


def mean_ranks(rows, score="gmean"):
    return by_family(rows, score).rank(axis=1, ascending=False).mean()


def column(table, heading):
    return {name: float(row[heading]) for name, row in table.items()}


def designed_on():
    return {*BINARY, *(e.name for e in read_config(find_config("development")).config.datasets)}


def test_every_tuned_method_has_as_many_cells_as_the_example():
    files = [*ROOT.glob("configs/leaderboard*.yaml"), ROOT / "docs/tutorial/mine.yaml"]
    cells = [grid.n_cells for file in files for grid in method_grids(read_config(file))]
    assert set(cells) == {1, 28}
    assert len(cells) > 36


def test_the_standings_against_pandas(elmbench, rows):
    answer = elmbench(*BOARD, "--format", "csv")
    table = table_of(answer.out)
    assert "100 data sets in 26 families. Selection validated" in answer.err
    counts = rows.test_confusion.str.split(expand=True).astype(int)
    sizes = pd.concat([counts[0] + counts[1], counts[2] + counts[3]], axis=1)
    sizes = sizes.groupby(rows.dataset).transform("sum")
    ratio = sizes.max(axis=1) / sizes.min(axis=1)
    expected = {
        "mean rank": mean_ranks(rows),
        "Gmean": by_family(rows).mean(),
        "AP": by_family(rows, "average_precision").mean(),
        "under 9:1": mean_ranks(rows[ratio < 9]),
        "9 to 30:1": mean_ranks(rows[ratio.between(9, 30, inclusive="left")]),
        "over 30:1": mean_ranks(rows[ratio >= 30]),
        "unmarked": mean_ranks(rows[~rows.dataset.isin(designed_on())]),
    }
    for heading, values in expected.items():
        assert column(table, heading) == pytest.approx(values.to_dict(), abs=0.0051), heading
    for heading in ("mean rank", "over 30:1"):
        ends = (f"{heading.removeprefix('mean ')} {end}" for end in ("low", "high"))
        low, high = (pd.Series(column(table, name)) for name in ends)
        assert ((low >= 1) & (low < expected[heading][low.index]) & (high <= len(table))).all()
        assert (high > expected[heading][low.index]).all()
    assert np.all(np.diff(list(column(table, "mean rank").values())) >= 0)
    seconds = rows[rows.method == "auto-welm"].test_seconds.sum() / rows.seed.nunique()
    assert column(table, "CPU s")["auto-welm"] == pytest.approx(seconds, abs=0.51)


def test_the_ranks_in_each_family_against_pandas(elmbench, rows):
    table = table_of(elmbench(*BOARD, "--metric", "family-ranks", "--format", "csv").out)
    assert sum(column(table, "sets").values()) == 100
    for method, ranks in by_family(rows).rank(axis=1, ascending=False).items():
        assert column(table, method) == ranks.to_dict()


@pytest.mark.parametrize("goal", shipped.BOARD_GOALS)
@pytest.mark.parametrize("board", shipped.BOARDS)
def test_a_board_ranks_by_the_goal_that_chose_its_cells(elmbench, board, goal):
    asked = () if goal == shipped.BOARDS[board] else ("--select-by", goal)
    answer = elmbench("report", "--results", board, *asked, "--format", "csv")
    rows = shipped_rows(board, goal)
    assert set(rows.select_by) == {goal}
    expected = mean_ranks(rows, goal.replace("-", "_")).to_dict()
    assert column(table_of(answer.out), "mean rank") == pytest.approx(expected, abs=0.0051)
    assert {"elm", "welm-w1", "tuned-elm", "tuned-welm-w1"} < set(expected)


def test_a_board_has_no_cells_for_a_third_goal_and_can_be_unpooled(elmbench, rows):
    assert "needs every cell" in elmbench(*BOARD, "--select-by", "f1").refusal()
    table = table_of(elmbench(*BOARD, "--metric=gmean", "--no-pooled", "--format=csv").out)
    expected = 100 * rows.query("dataset == 'zoo-3'").groupby("method").gmean.mean()
    assert {m: float(s) for m, s in table["zoo-3"].items()} == pytest.approx(
        expected.to_dict(), abs=0.0051
    )
    tests = elmbench(*BOARD, "--dataset=pima", "--stats", "--format=csv")
    assert f"over {5 * rows.seed.nunique()} splits" in tests.err


#: Two methods on three sets of each board. One of the raw tables has groups.
SAMPLES = {
    "leaderboard": ("glass2 abalone9-18 zoo-3", "tuned-elm reduced-kernel-welm"),
    "leaderboard-raw": ("credit-card nc-births nafld", "welm-w1 lightgbm"),
    "leaderboard-multiclass": ("glass hayes-roth cleveland", "welm-w1 auto-welm"),
}


@pytest.mark.slow
@pytest.mark.parametrize("board", shipped.BOARDS)
def test_a_fresh_run_equals_the_shipped_rows(tmp_path, board):
    datasets, methods = (names.split() for names in SAMPLES[board])
    config = read_config(find_config(board)).document.value
    seed = int(shipped_rows(board).seed.max())
    narrowed = {"datasets": datasets, "keel_source": "packaged", "seeds": [seed]}
    narrowed["methods"] = {name: config["methods"][name] for name in methods}
    run(tmp_path, json.dumps(config | narrowed), jobs=1)
    for goal in shipped.BOARD_GOALS:
        text = summary_text(Results([tmp_path / "out"], goal))[0]
        ours, theirs = (
            pd.read_csv(source, low_memory=False).set_index([*KEYS, "selection"])
            for source in (io.StringIO(text), shipped.file_of(board, goal))
        )
        theirs = theirs.loc[ours.index]
        assert len(ours) == 2 * 3 * 5 * 3
        assert ours.data_checksum.equals(theirs.data_checksum)
        # Another processor rounds differently, and may then choose a neighbouring cell.
        assert (ours.test_confusion == theirs.test_confusion).mean() > 0.9
        assert (ours.average_precision - theirs.average_precision).abs().median() < 1e-6


def test_results_of_an_earlier_release_join_on_the_first_seed(elmbench, tmp_path, rows):
    shutil.copy(ROOT / "tests/stored/format3-joined/summary.csv", tmp_path)
    answer = elmbench(*BOARD, "--results", "summary.csv", "--format", "csv")
    own = pd.read_csv("summary.csv").query("selection == 'validated'")
    both = pd.concat([own, rows[rows.dataset.isin(own.dataset) & (rows.seed == 0)]])
    assert column(table_of(answer.out), "Gmean") == pytest.approx(
        by_family(both).mean().to_dict(), abs=0.0051
    )
    assert "whose splits the others lack" in answer.err


@pytest.fixture
def joined(elmbench, tmp_path):
    run(tmp_path, MINE, jobs=1)
    return lambda *options: elmbench(*BOARD, "--results", "out", *options)


@pytest.mark.slow
def test_a_method_of_ones_own_joins_on_its_own_sets(joined, tmp_path, rows):
    answer = joined("--format", "csv")
    own = load_results(tmp_path / "out", "validated")
    both = pd.concat([own, rows[rows.dataset.isin(own.dataset) & (rows.seed == 0)]])
    table = table_of(answer.out)
    assert column(table, "mean rank") == pytest.approx(mean_ranks(both).to_dict(), abs=0.0051)
    assert (table["mine"]["cells"], "over 30:1" in table["mine"]) == ("2", False)
    assert "5 data sets in 3 families" in answer.err
    assert "times were taken on different machines" in answer.err
    assert "Verdict" in joined("--stats", "--control", "mine").out


@pytest.mark.slow
def test_the_sets_that_auto_welm_was_designed_on_are_marked(joined, tmp_path):
    lines = joined("--metric", "gmean").out.splitlines()
    marked = {line.split()[0] for line in lines if " † " in line}
    assert marked == {"glass0", "glass2", "zoo-3"}
    assert "†" not in joined("--metric", "gmean", "--method", "mine", "--method", "elm").out
    assert "†" not in joined("--metric", "gmean", "--format", "csv").out
    assert "zoo-3 \\dag{}" in joined("--metric", "gmean", "--format", "latex").out
    assert joined("--out", "page.html").code == 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    parts = (
        "Standings by pooled Gmean over",
        "in each family",
        "zoo-3 †",
        "Average precision",
        "CPU seconds",
    )
    assert [part for part in parts if part not in page] == []


@pytest.mark.parametrize("asked", ["standings", "family-ranks", "gmean", "gmean --stats"])
def test_the_mark_stays_when_all_sets_have_it(elmbench, asked):
    sets = ("--dataset", "glass0", "--dataset", "pima")
    assert "† auto-welm was designed on" in elmbench(*BOARD, *sets, "--metric", *asked.split()).out


def test_the_official_folds_are_refused(elmbench, tmp_path, real_data):
    config = "datasets: [glass0]\nmethods: {elm: {C: 1, l: 5}}"
    run(tmp_path, config, data_dir=real_data("keel").parent, jobs=1)
    assert "keel_source: packaged" in elmbench(*BOARD, "--results", "out").refusal()


def test_standings_of_any_results_leave_out_the_sets_that_a_method_lacks(elmbench, tmp_path):
    for out, sets, method in (("a", "glass0, pima", "elm"), ("b", "pima, haberman", "welm-w1")):
        run(tmp_path, f"datasets: [{sets}]\nmethods: {{{method}: {{C: 1, l: 5}}}}", out, jobs=1)
    asked = ("report", "--results", "a", "--results", "b", "--format", "csv")
    answer = elmbench(*asked, "--metric", "standings")
    assert "Only 1 of 3 data sets have every method" in answer.err
    on_pima = {method: float(s) for method, s in table_of(elmbench(*asked).out)["pima"].items()}
    assert column(table_of(answer.out), "Gmean") == on_pima
    apart = ("--dataset", "glass0", "--dataset", "haberman", "--metric", "standings")
    assert "no data set has results of every method" in elmbench(*asked, *apart).refusal()


@pytest.mark.slow
def test_only_the_raw_tables_that_cannot_be_ruled_out_are_marked(elmbench, tmp_path):
    config = """
datasets: [nc-births, actg320]
split: {folds: 2}
select_by: average-precision
methods: {auto-welm: {}, elm: {C: 1, l: 9}}
"""
    run(tmp_path, config, jobs=1)
    text = elmbench("report", "--results", "out").out
    assert ("nc-births †" in text, "actg320 †" in text) == (True, False)
    assert "† auto-welm may have been designed on" in text
    standings = elmbench("report", "--results", "out", "--metric=standings").out
    assert standings.startswith("Standings by average precision over 2 data sets.")
