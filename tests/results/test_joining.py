"""Which results share a column or a table, and which summaries are believed."""

from pathlib import Path

import pandas as pd
import pytest
from support import run, write

PLUG = "from sklearn.naive_bayes import GaussianNB\nclass Mine(GaussianNB):\n    version = {}"
OLD_SUMMARY = Path(__file__).parents[1] / "stored" / "format2-bd193a8" / "summary.csv"
GRIDS = """
datasets: [glass0, haberman]
methods:
  welm-w1: {C: [2^-4, 1, 2^10], l: [5, 30]}
  de-welm: {C: 0.5, l: [5, 9], population: 4, iterations: 0}
  tree: {method: sklearn.linear_model.RidgeClassifier, fit_intercept: [true, false]}
"""


def header(elmbench, *paths):
    options = (word for path in paths for word in ("--results", path))
    return elmbench("report", *options, "--format", "csv").out.partition("\n")[0]


def test_one_column_needs_one_code_and_one_preparation(elmbench, tmp_path):
    runs = [("a", "iris0", 1, ""), ("same", "pima", 1, ""), ("edited", "pima", 2, "")]
    for out, data, version, rest in [*runs, ("selected", "pima", 1, "select_features: 2")]:
        write(tmp_path / "plug.py", PLUG.format(version))
        run(
            tmp_path, f"datasets: [{data}]\nmethods: {{m: {{method: 'plug.py:Mine'}}}}\n{rest}", out
        )
    assert header(elmbench, "a", "same") == "dataset,m"
    for other in ("edited", "selected"):
        assert header(elmbench, "a", other) == f"dataset,m,m ({other})"
    both = ("report", "--results", "same", "--results", "selected")
    assert "pima has select_features: 2 here, but none in the other" in elmbench(*both).refusal()


@pytest.mark.parametrize("repeated_header", [True, False])
def test_pasted_summaries_keep_their_methods_apart(elmbench, tmp_path, repeated_header):
    texts = []
    for name, data, method in (
        ("p", "iris0", "elm"),
        ("q", "pima", "welm-w1"),
        ("r", "glass0", "elm"),
    ):
        run(
            tmp_path,
            f"name: {name}\ndatasets: [{data}]\nmethods: {{m: {{method: {method}, C: 1, l: 5}}}}",
            name,
        )
        elmbench("export", "--results", name, "--out", "s.csv")
        text = Path("s.csv").read_text()
        texts.append(text if repeated_header or not texts else text.partition("\n")[2])
    write(tmp_path / "all.csv", "".join(texts))
    assert header(elmbench, "all.csv") == header(elmbench, "p", "q", "r") == "dataset,m,m (q)"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    place = tmp_path_factory.mktemp("grids")
    run(place, GRIDS)
    return place / "out"


@pytest.fixture
def rows(elmbench, folder):
    elmbench("export", "--results", folder, "--out", "s.csv")
    return pd.read_csv("s.csv")


@pytest.mark.parametrize(
    "saving",
    [
        {"sep": ";"},
        {"sep": ";", "decimal": ",", "encoding": "cp1252", "lineterminator": "\r\n"},
        {"sep": "\t", "encoding": "utf-16"},
        {"float_format": "%.7g"},
    ],
    ids=str,
)
def test_a_summary_is_read_as_a_spreadsheet_saves_it(elmbench, folder, rows, saving):
    rows = rows.reindex(range(len(rows) - 1, -2, -1))  # backwards, and an empty row last
    rows.to_csv("s.csv", index=False, **saving)
    asked = ("--metric", "gmean", "--metric", "roc-auc", "--metric", "parameters")
    ours, theirs = (elmbench("report", "--results", path, *asked) for path in ("s.csv", folder))
    assert (ours.err, ours.out) == ("", theirs.out)


@pytest.mark.parametrize(
    "column", ["roc_auc", "accuracy", "param_C", "param_l", "validation_gmean", "fold"]
)
def test_a_column_that_was_sorted_alone_is_refused(elmbench, rows, column):
    own = rows.query("method == 'welm-w1'")
    own.assign(**{column: sorted(own[column])}).to_csv("s.csv", index=False)
    assert "damaged" in elmbench("report", "--results", "s.csv").refusal()


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("rule", ["test-fold", "test-mean"])
def test_a_renamed_rule_is_refused(elmbench, rows, old, rule):
    rows = pd.read_csv(OLD_SUMMARY) if old else rows.query("selection == @rule")
    swapped = rows.selection.replace({rule: "validated", "validated": rule})
    rows.assign(selection=swapped).to_csv("s.csv", index=False)
    assert "damaged" in elmbench("report", "--results", "s.csv").refusal()
