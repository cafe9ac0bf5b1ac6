"""`elmbench export`, and summaries in the place of folders."""

import numpy as np
import pandas as pd
import pytest
from support import blobs, run, write, write_keel

from elmbench import load_results
from elmbench.report.report import metric_names
from elmbench.results.names import RULES

KEYS = ["dataset", "method", "seed", "fold", "selection"]


@pytest.fixture
def summary(elmbench, demo, tmp_path):
    assert elmbench("export", "--out", "s.csv").code == 0
    return tmp_path / "s.csv"


def test_a_summary_is_tidy_and_python_gets_the_same_rows(summary, demo):
    rows = pd.read_csv(summary)
    assert len(rows.drop_duplicates(KEYS)) == len(rows) == 3 * 3 * 2 * 5 * 3
    assert rows[["gmean", "roc_auc", "recall", "cost"]].stack().between(0, 2).all()
    cells = load_results(demo)
    assert len(cells) == 3 * (4 + 6 + 2) * 2 * 5
    best = cells.groupby(KEYS[:-1]).gmean.max()
    for path in (demo, summary):
        chosen = load_results(str(path), "test-fold")
        assert chosen.set_index(KEYS[:-1]).gmean[best.index].tolist() == pytest.approx(
            best.tolist()
        )
        exported = rows.query("selection == 'test-fold'").drop(
            columns=["description", "value_checks"]
        )
        pd.testing.assert_frame_equal(chosen, exported.reset_index(drop=True), check_dtype=False)


@pytest.mark.slow
def test_every_table_is_the_folders(elmbench, summary, demo):
    requests = [("--metric", metric) for metric in metric_names()]
    requests += [("--table", 3, "--compare", "--spread", "--selection", rule) for rule in RULES]
    requests += [("--stats",), ("--table", 1), ("--metric", "precision", "--positive", "negative")]
    for options in requests:
        ours, theirs = (elmbench("report", "--results", path, *options) for path in (summary, demo))
        assert (ours.code, ours.out) == (0, theirs.out), options


def test_what_needs_every_cell_says_so(elmbench, summary):
    report = ("report", "--results", summary)
    for options in (("--figure", "heatmap"), ("--figure", "3"), ("--select-by", "recall")):
        assert "is a summary of the chosen cells" in elmbench(*report, *options).refusal()
    for options in (("--figure", "ranks"), ("--figure", "confusion"), ("--format", "html")):
        assert elmbench(*report, *options).code == 0


def test_a_summary_joins_only_on_the_same_data(elmbench, summary, tmp_path):
    text = "datasets: [glass0]\nmethods: {'=mine': {method: elm, C: 1, l: 5}}\n"
    run(tmp_path, text, "same")
    run(tmp_path, text + "split: {seed: 1}", "other")
    assert (
        "cannot share" in elmbench("report", "--results", summary, "--results", "other").refusal()
    )
    both = ("--results", summary, "--results", "same")
    elmbench("export", *both, "--out", "both.csv")
    assert ",=mine" not in (tmp_path / "both.csv").read_text()
    assert elmbench("report", "--results", "both.csv").out == elmbench("report", *both).out


def test_a_summary_may_be_sorted_cut_and_resaved(elmbench, summary):
    asked = ("report", "--results", summary, "--method", "welm-w1", "--selection", "validated")
    before, rows = elmbench(*asked).out, pd.read_csv(summary)
    rows = rows.query("method != 'elm' and selection == 'validated'").sort_values("gmean")
    rows.to_csv(summary, encoding="utf-8-sig", lineterminator="\r\n")
    assert elmbench(*asked).out == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows.drop(index=1), "one for each seed and fold"),
        (lambda rows: rows.assign(gmean=rows.gmean / 2), "gmean does not fit"),
        (lambda rows: rows.drop(columns="description"), "no column 'description'"),
        (lambda rows: rows.replace({"dataset": {"glass0": "iris0"}}), "is described as"),
        (lambda rows: rows.assign(data_checksum="sha256:0"), "data_checksum"),
        (lambda rows: rows.assign(description=rows.description.str[:80]), "damaged"),
        (lambda rows: rows[:0], "no rows"),
    ],
)
def test_a_damaged_summary_is_refused(elmbench, summary, change, cause):
    change(pd.read_csv(summary)).to_csv(summary, index=False)
    assert cause in elmbench("report", "--results", summary).refusal()


def test_mistakes_and_gaps_are_named(elmbench, summary, demo, tmp_path):
    assert "must end in .csv" in elmbench("export", "--out", "s.json").refusal()
    assert "overwrite" in elmbench("export", "--results", summary, "--out", summary).refusal()
    assert (
        "not a summary"
        in elmbench("report", "--results", write(tmp_path / "x.csv", b"\xff")).refusal()
    )
    with pytest.raises(ValueError, match="did you mean 'validated'"):
        load_results(demo, "validate")
    next(demo.glob("runs/elm/glass0*/*.csv")).unlink()
    assert "elm on glass0" in elmbench("export", "--out", "s.csv").err
    with pytest.warns(UserWarning, match="elm on glass0"):
        load_results(demo)


def test_true_and_false_survive_beside_a_method_that_lacks_them(elmbench, tmp_path):
    code = """
from elmbench.methods import Method
class Own(Method):
    def fit(self, train):
        return Model()
class Model:
    extras = {"settled": True}
    def predict(self, X):
        return (X[:, 0] > 0).astype(int)
"""
    write(tmp_path / "own.py", code)
    run(tmp_path, "datasets: [iris0]\nmethods: {own: {method: 'own.py:Own'}, elm: {C: 1, l: 5}}")
    elmbench("export", "--results", "out", "--out", "s.csv")
    rows = load_results("s.csv", "validated").query("method == 'own'")
    assert list(map(repr, rows.extra_settled)) == ["True"] * 5


def test_every_cell_of_a_grid_with_many_classes_is_scored_and_checked(elmbench, tmp_path):
    write_keel(tmp_path / "d.dat", *blobs([4] * 150))
    grid = "{C: [1, 2^8, 2^16, 2^24], l: [5, 10, 20, 40]}"
    settings = "split: {folds: 2}\ninner_folds: 0\nkeep_predictions: true"
    run(tmp_path, f"datasets: [d.dat]\nmethods: {{elm: {grid}}}\n{settings}")
    rows = load_results(tmp_path / "out")
    called, true = (np.loadtxt(rows[name]) for name in ("test_predictions", "test_labels"))
    assert rows.accuracy.tolist() == pytest.approx((called == true).mean(axis=1))
    assert (rows.gmean == 0).all()  # so balanced accuracy chooses
    best = rows.groupby("fold").balanced_accuracy.max().tolist()
    assert load_results(tmp_path / "out", "test-fold").balanced_accuracy.tolist() == best
    file = next(tmp_path.glob("out/runs/*/*/*fold2.csv"))
    stored = pd.read_csv(file, dtype=str)
    stored.loc[15, "test_gmean"] = "0.5"
    stored.to_csv(file, index=False)
    assert "test_gmean does not fit" in elmbench("report", "--results", "out").refusal()
