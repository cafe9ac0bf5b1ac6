import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import environment, run, stored_rows, table_of

from elmbench.datasets.names import BINARY
from elmbench.report.paper import Tolerance, drift
from elmbench.report.published import published
from elmbench.report.report import metric_names
from elmbench.results.measures import MEASURES
from elmbench.results.names import ABOUT_ONE_CLASS, GOALS, RULES
from elmbench.results.selection import choose

CSV = ("report", "--format", "csv", "--selection")


def test_rules_on_a_worked_case():
    merits = np.array([[[0.9, 0.6, 0.7], [0.1, 0.6, 0.5], [np.nan, np.nan, np.nan]]])
    assert choose("test-fold", merits).tolist() == [[0, 1, 0]]
    assert choose("test-mean", merits).tolist() == [[1, 1, 1]]  # a tie with the third cell


def by_pandas(folder, rule):
    """The rule restated on the raw rows."""
    rows = stored_rows(folder)
    numbers = ["param_l", "param_C", "test_gmean", "validation_gmean"]
    rows[numbers] = rows[numbers].astype(float)
    keys = ["dataset", "method", "seed"]
    if rule == "test-mean":
        cells = rows.groupby([*keys, "param_l", "param_C"]).test_gmean.mean()
        return 100 * cells.groupby(keys).max().groupby(keys[:2]).mean()
    merit = "validation_gmean" if rule == "validated" else "test_gmean"
    ranked = rows.sort_values([merit, "param_l", "param_C"], ascending=[False, True, True])
    return 100 * ranked.groupby([*keys, "fold"]).test_gmean.first().groupby(keys[:2]).mean()


@pytest.mark.parametrize("rule", RULES)
def test_csv_equals_the_rule_restated_in_pandas(elmbench, demo, rule):
    answer = elmbench(*CSV, rule, "--results", demo)
    assert answer.out.startswith("dataset,de-welm,welm-w1,elm\n")
    assert f"Selection {rule}" in answer.err
    table, expected = table_of(answer.out), by_pandas(demo, rule)
    assert list(table) == ["haberman", "ecoli1", "glass0", "average"]
    for (dataset, method), value in expected.items():
        assert float(table[dataset][method]) == pytest.approx(value, abs=0.0051)
    assert float(table["average"]["elm"]) == pytest.approx(expected[:, "elm"].mean(), abs=0.0051)


def test_fitness_is_the_end_of_a_searchs_history(elmbench, tmp_path):
    text = "datasets: [haberman]\nmethods: {de-welm: {C: 16, l: 20}, elm: {C: 1, l: 10}}"
    run(tmp_path, text, "results/one")
    histories = stored_rows(tmp_path / "results/one").query("method == 'de-welm'").extra_history
    first, *_, last = 100 * np.mean([np.array(h.split(), float) for h in histories], axis=0)
    row = table_of(elmbench(*CSV, "test-mean", "--metric", "fitness").out)["haberman"]
    assert first < float(row["de-welm"]) == pytest.approx(last, abs=0.0051)
    assert row["elm"] == ""


def test_single_cells_are_not_called_optimistic(elmbench, tmp_path):
    run(tmp_path, "datasets: [iris0]\nmethods: {elm: {C: 1, l: 10}}\ninner_folds: 2", "results/one")
    out = elmbench("report").out
    assert (out.count("Selection: none"), "optimistic" in out) == (1, False)


def test_ties_go_to_the_fewest_nodes_then_the_smallest_C(elmbench, tmp_path):
    run(tmp_path, "datasets: [iris0]\nmethods: {elm: {C: [2^20, 2^10], l: [40, 20]}}")
    assert (
        "l = 20, C = 2^10" in elmbench("report", "--results", "out", "--metric", "parameters").out
    )


def test_terminal_shows_the_papers_layout(elmbench, demo):
    out = elmbench("report", "--results", demo, "--table", 3).out
    assert (out.count("Table 3."), out.count("Selection validated"), "test-mean" in out) == (
        1,
        1,
        False,
    )
    lines = [line.split() for line in out.splitlines()]
    assert ["Data", "set", "ELM", "WELM-W1", "DE-WELM"] in lines
    assert [w[0] for w in lines if len(w) == 4 and w[0] in BINARY][:3] == [
        "ecoli1",
        "haberman",
        "glass0",
    ]
    assert "Covers 3 of the paper's 39" in out


def test_compare_adds_the_published_value_and_the_gap(elmbench, demo):
    table = table_of(elmbench(*CSV, "test-mean", "--compare").out)
    row = table["ecoli1"]
    assert row["welm-w1 published"] == "90.69"
    assert float(row["welm-w1 gap"]) == pytest.approx(float(row["welm-w1"]) - 90.69, abs=0.011)
    assert table["average"]["elm published"] == f"{(87.77 + 49.16 + 78.51) / 3:.2f}"


def test_compare_gives_the_spread_over_seeds_beside_each_gap(elmbench, demo):
    rows = stored_rows(demo).query("method == 'elm'").astype({"test_gmean": float})
    best = rows.groupby(["seed", "dataset", "fold"]).test_gmean.max()
    by_seed = 100 * best.groupby(["seed", "dataset"]).mean().unstack()
    by_seed["average"] = by_seed.mean(axis=1)
    table = table_of(elmbench(*CSV, "test-fold", "--compare").out)
    spreads = {name: float(row["elm sd seeds"]) for name, row in table.items()}
    assert spreads == pytest.approx(by_seed.std().to_dict(), abs=0.0051)
    text = elmbench("report", "--compare", "--selection", "test-fold").out
    assert f"{by_seed.average.mean():.2f} ± {by_seed.average.std():.2f}" in text
    assert "± the standard deviation over seeds" in text


def test_a_missing_result_is_marked_and_never_averaged_or_filled_in(elmbench, demo):
    whole = table_of(elmbench(*CSV, "test-mean").out)
    next(demo.glob("runs/elm/glass0*/*.csv")).unlink()
    answer = elmbench(*CSV, "test-mean", "--compare")
    table = table_of(answer.out)
    assert [table["glass0"][k] for k in ("elm", "elm published", "elm gap")] == ["", "78.51", ""]
    assert (table["average"]["elm"], table["average"]["welm-w1"]) == (
        "",
        whole["average"]["welm-w1"],
    )
    assert "the 2 of 3 data sets that every method has" in answer.err
    assert "incomplete" in elmbench("report", "--metric", "time").out


def test_time_table_sums_the_stored_times_and_counts_fits(elmbench, demo):
    table = table_of(elmbench("report", "--metric", "time", "--format", "csv").out)
    assert table["fits"] == {"de-welm": "600", "welm-w1": "90", "elm": "30"}
    seconds = sum(pd.read_csv(f).test_seconds.sum() for f in demo.glob("runs/de-welm/*/*.csv"))
    assert float(table["total"]["de-welm"]) == pytest.approx(seconds / 2, abs=0.006)


def test_optimism_is_test_mean_minus_validated(elmbench, demo):
    table = table_of(elmbench("report", "--metric", "optimism", "--format", "csv").out)
    gaps = by_pandas(demo, "test-mean") - by_pandas(demo, "validated")
    assert float(table["glass0"]["welm-w1"]) == pytest.approx(gaps["glass0", "welm-w1"], abs=0.006)


def test_spread(elmbench, tmp_path):
    run(tmp_path, "datasets: [glass0]\nmethods: {elm: {C: 64, l: 10}}\nseeds: 3")
    row = table_of(elmbench(*CSV, "test-mean", "--results", "out", "--spread").out)["glass0"]
    by_seed = (
        100 * stored_rows(tmp_path / "out").set_index("seed").test_gmean.astype(float)
    ).groupby("seed")
    assert float(row["elm sd folds"]) == pytest.approx(by_seed.std().mean(), abs=0.006)
    assert float(row["elm sd seeds"]) == pytest.approx(by_seed.mean().std(), abs=0.006)


def test_selecting_by_cost_lowers_the_cost(elmbench, demo):
    def cost(goal):
        out = elmbench(*CSV, "test-fold", "--metric", "cost", "--select-by", goal).out
        return float(table_of(out)["average"]["welm-w1"])

    assert cost("cost") < cost("accuracy")


@pytest.mark.parametrize("metric", metric_names())
def test_every_metric_gives_a_table(elmbench, demo, metric):
    answer = elmbench("report", "--metric", metric)
    by_method = dict.fromkeys(["protocols", "one-split", "standings"], "welm-w1")
    rows = by_method | {"family-ranks": "ecoli "}
    a_row = rows.get(metric, "ecoli1")
    assert (answer.code, a_row in answer.out) == (0, True)


def test_the_commands_choices_are_the_reports():
    assert set(GOALS) <= set(MEASURES)
    assert tuple(name for name in MEASURES if MEASURES[name].by_class) == ABOUT_ONE_CLASS


def test_without_results_the_command_that_makes_them_is_named(elmbench):
    assert "elmbench run keel_binary" in elmbench("report", "--table", 3).refusal()
    assert "elmbench run keel_multiclass" in elmbench("report", "--table", 2, "--compare").refusal()
    assert "elmbench run quickstart" in elmbench("report").refusal()


def test_a_table_never_takes_the_reproduce_run_unasked(elmbench, tmp_path):
    text = "datasets: [iris0]\nmethods: {elm: {C: [1, 2], l: 5}}\ninner_folds: 0\nname: "
    run(tmp_path, text + "reproduce_keel_binary", "results/reproduce_keel_binary")
    assert "--results results/reproduce_keel_binary" in elmbench("report", "--table", 3).refusal()
    assert "no results" in elmbench("report").refusal()
    run(tmp_path, text + "keel_binary", "results/keel_binary")
    assert "Source: keel_binary " in elmbench(*CSV, "test-mean", "--table", 3).err
    assert "inner_folds" in elmbench(*CSV, "validated", "--table", 3).refusal()


def test_folders_join_only_on_the_same_data(elmbench, demo, tmp_path):
    text = "datasets: [glass0]\nmethods: {elm: {C: 1, l: 5}}\n"
    run(tmp_path, text, "same")
    run(tmp_path, text + "split: {folds: 3}", "other")
    table = table_of(elmbench(*CSV, "test-mean", "--results", demo, "--results", "same").out)
    assert [bool(table[row]["elm (same)"]) for row in ("glass0", "ecoli1", "average")] == [1, 0, 0]
    assert "cannot share" in elmbench("report", "--results", demo, "--results", "other").refusal()


@pytest.mark.slow
def test_tables_1_and_2_differ_from_the_paper_in_six_rows(elmbench, tmp_path, real_data):
    text = "datasets: [keel-binary, keel-multiclass]\nmethods: {elm: {C: 1, l: 2}}"
    run(tmp_path, text, data_dir=real_data("keel").parent)
    rows = {}
    for number in (1, 2):
        rows |= table_of(
            elmbench("report", "--results", "out", "--table", number, "--format", "csv").out
        )
    assert len(rows) == 42
    assert {name: row["paper differs"] for name, row in rows.items() if row["paper differs"]} == {
        "yeast-1-2-8-9_vs_7": "train 385; test 97",
        "vowel0": "IR 0.1002",
        "glass0": "train 173; IR 0.4786",
        "vehicle3": "IR 0.3330",
        "yeast6": "IR 0.0243",
        "new-thyroid": "IR 0.2066",
    }
    run(tmp_path, "datasets: [iris0]\nmethods: {elm: {C: 1, l: 2}}", "packaged")
    assert (
        "cannot share" in elmbench("report", "--results", "out", "--results", "packaged").refusal()
    )
    out = elmbench("report", "--results", "out", "--table", 4).out
    assert "class '3' is absent from the test part of folds 4, 5" in out


@pytest.mark.parametrize("number", [3, 4])
def test_published_rows_add_up_to_the_published_averages(number):
    table = pd.DataFrame(published(number)).T.astype(float)
    np.testing.assert_allclose(table.drop("average").mean(), table.loc["average"], atol=0.015)


def test_reports_need_neither_data_nor_fitting_code(demo, tmp_path):
    moved = shutil.move(demo, tmp_path / "moved")
    script = (
        "import sys; from elmbench.cli import cli;"
        f"cli(['report', '--results', {str(moved)!r}, '--table', '3'], standalone_mode=False);"
        "assert not {'elmbench.solver', 'elmbench.methods', 'sklearn'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, env=environment())
    assert (done.returncode, b"average" in done.stdout) == (0, True), done.stderr


@pytest.mark.parametrize(
    ("table", "breaches"),
    [
        ("d,m\na,52\naverage,50.2\n", 0),
        ("d,m\na,52.01\naverage,50\n", 1),
        ("d,m\na,50\naverage,50.21\n", 1),
        ("d,m\na,\naverage,nan\n", 2),
        ("d,m\naverage,50\n", 1),
        ("d,other\na,50\naverage,50\n", 1),
    ],
)
def test_drift(table, breaches):
    assert len(drift(table, "d,m\na,50\naverage,50\n", Tolerance(2, 0.2)).breaches) == breaches


def test_table_9_names_the_classes_behind_a_gmean_of_0(elmbench, tmp_path):
    sizes = {"Games": 40, "Arts": 12, "Finance": 6}
    rows = [
        f"{10 * k + n / 100},{name}" for k, name in enumerate(sizes) for n in range(sizes[name])
    ]
    (tmp_path / "videos.csv").write_text("\n".join(["x,class", *rows]), encoding="utf-8")
    config = """
datasets: [{name: youtube8m, path: videos.csv, split: {repeats: 1, test_share: 0.5}}]
methods:
  commonest: {method: sklearn.dummy.DummyClassifier}
  bayes: {method: sklearn.naive_bayes.GaussianNB}
"""
    run(tmp_path, config, jobs=1)
    answer = elmbench("report", "--results", "out", "--table", 9, "--format", "csv")
    assert table_of(answer.out)["Gmean (%)"] == {"commonest": "0.00", "bayes": "100.00"}
    assert [line for line in answer.err.splitlines() if "Gmean of 0" in line] == [
        "commonest has a Gmean of 0, because it misses all the test rows of "
        "'Arts' (6), 'Finance' (3)."
    ]
