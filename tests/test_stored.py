"""Results and models written in each released format must keep opening, whole.

The files under stored/ are never regenerated. A new format adds a folder.
"""

import json
import shutil
import warnings
from pathlib import Path

import pandas as pd
import pytest
from support import run

from elmbench import load_model, load_results

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize(
    "model", sorted(STORED.glob("*/models/*.model")), ids=lambda p: f"{p.parents[1].name}-{p.stem}"
)
def test_a_stored_model_predicts_as_it_did(elmbench, model):
    answer = elmbench("predict", model, model.parents[1] / "rows.csv")
    assert answer.out == model.with_suffix(".csv").read_text()
    assert len(set(answer.out.split())) > 2
    if (stored := model.with_suffix(".probabilities")).exists():
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* not seen in training")
            found = load_model(model).predict_proba(pd.read_csv(model.parents[1] / "rows.csv"))
        assert found == pytest.approx(pd.read_csv(stored).iloc[:, 1:].to_numpy(), abs=1e-6)


@pytest.mark.parametrize(
    "table", sorted(STORED.glob("*/tables/*.csv")), ids=lambda p: f"{p.parents[1].name}-{p.stem}"
)
def test_stored_results_report_as_they_did(elmbench, table):
    metric, rule = table.stem.split("_")
    options = ("--metric", metric, "--selection", rule, "--format", "csv")
    for results in [table.parents[1] / "results", *table.parents[1].glob("summary.csv")]:
        assert elmbench("report", "--results", results, *options).out == table.read_text()


def assert_same_tables(elmbench, folder, results="results"):
    for table in folder.glob("tables/*.csv"):
        metric, rule = table.stem.split("_")
        options = ("--metric", metric, "--selection", rule, "--format", "csv")
        assert elmbench("report", "--results", results, *options).out == table.read_text()


RESUME = ("run", "config.yaml", "--out", "results")


@pytest.mark.parametrize("name", ["format2", "format2-bd193a8", "format3-results"])
def test_stored_results_resume_with_only_their_searches_to_compute(elmbench, tmp_path, name):
    shutil.copytree(STORED / name, tmp_path, dirs_exist_ok=True)
    before = set(tmp_path.glob("results/runs/*/*/*"))
    assert "revision went from 1 to 2" in elmbench(*RESUME).err
    added = set(tmp_path.glob("results/runs/*/*/*")) - before
    assert {file.parts[-3] for file in added} - {"pso-welm"} == {"de-welm", "own"}
    assert "\n0 tasks computed" in elmbench(*RESUME).err
    assert_same_tables(elmbench, tmp_path, max(tmp_path.glob("results/earlier/*.json")))


def test_stored_results_with_splits_for_each_seed_resume_with_nothing_to_do(elmbench, tmp_path):
    shutil.copytree(STORED / "format4-results", tmp_path, dirs_exist_ok=True)
    assert "\n0 tasks computed" in elmbench(*RESUME).err
    assert_same_tables(elmbench, tmp_path)


@pytest.mark.parametrize(
    ("name", "searches", "tasks"),
    [("format1", "de-welm", 4), ("format1-29ed78f", "de-welm, own", 24)],
)
def test_format_1_is_computed_anew_and_its_table_is_kept(elmbench, tmp_path, name, searches, tasks):
    shutil.copytree(STORED / name, tmp_path, dirs_exist_ok=True)
    before, report = load_results("results"), ("report", "--results", "results")
    assert f"less exact solver ran {searches};" in " ".join(elmbench(*report).out.split())
    err = elmbench(*RESUME).err
    assert "since results of format 1 are not resumed" in err
    assert f"{tasks} tasks computed, 0 already done" in err
    after = load_results("results")
    assert (after["format"] == 4).all()
    assert after.roc_auc.between(0, 1).all()
    same = ["test_confusion", "validation_confusion", "param_l"]
    pd.testing.assert_frame_equal(after[same], before[same])
    assert "less exact" not in " ".join(elmbench(*report).out.split())
    assert "\n0 tasks computed" in elmbench(*RESUME).err
    assert_same_tables(elmbench, tmp_path, "results/earlier/1.json")


def test_rows_of_format_1_are_found_in_a_folder_that_a_later_release_added_to(elmbench, tmp_path):
    folder = shutil.copytree(STORED / "format1-resumed-by-bd193a8", tmp_path, dirs_exist_ok=True)
    before = load_results("results")
    assert before.groupby("seed")["format"].max().tolist() == [1, 2]
    assert "6 tasks computed, 2 already done" in elmbench(*RESUME).err
    formats = load_results("results").groupby(["method", "seed"])["format"].min()
    assert formats.tolist() == [4, 2, 4, 4]
    pd.testing.assert_frame_equal(load_results(folder / "results/earlier/1.json"), before)


def test_a_search_of_format_1_shares_no_column_with_one_of_today(elmbench, tmp_path):
    run(
        tmp_path,
        "datasets: [iris0]\nmethods: {de-welm: {C: 1, l: 8, population: 5, iterations: 2}}",
    )
    joined = ("report", "--results", STORED / "format1" / "results", "--results", "out")
    assert elmbench(*joined, "--format", "csv").out.startswith(
        "dataset,de-welm,cs-d-elm,de-welm (out)"
    )


@pytest.mark.parametrize("name", ["format1", "format1-29ed78f", "format1-resumed-by-bd193a8"])
def test_format_1_lacks_scores_and_says_how_to_get_them(elmbench, tmp_path, name):
    shutil.copytree(STORED / name, tmp_path, dirs_exist_ok=True)
    report, advice = ("report", "--results", "results"), "run the config again to compute all"
    assert "not stored" not in elmbench(*report, "--metric", "precision").out
    for option in ("--metric", "--select-by"):
        out = " ".join(elmbench(*report, option, "roc-auc").out.split())
        assert "not stored not stored" in out
        assert advice in out
    assert advice in elmbench(*report, "--metric", "average-precision", "--stats").refusal()
    assert advice in elmbench("export", "--results", "results", "--out", "s.csv").err
    assert elmbench(*report, "--out", "page.html").code == 0


@pytest.mark.parametrize("name", ["format2", "format2-bd193a8", "format3-results"])
def test_no_report_replaces_what_stored_results_were_made_from(elmbench, tmp_path, name):
    shutil.copytree(STORED / name, tmp_path, dirs_exist_ok=True)
    for file in ("config.yaml", "rows.csv", "own.py"):
        asked = ("report", "--results", "results", "--format", "csv", "--out", file)
        assert "overwrite" in elmbench(*asked).refusal()


def test_a_stored_model_takes_a_new_aim_and_notices_other_units():
    folder = STORED / "format6-aimed"
    model, stored = load_model(folder / "models/welm-w1.model"), folder / "aimed.json"
    aimed, known = model.with_aim(precision=0.3), json.loads(stored.read_text())
    assert aimed.threshold == pytest.approx(known["threshold"]["probability"])
    for name in ("recall", "precision", "flagged", "roc_auc"):
        assert aimed.expected[name] == pytest.approx(known["expected"][name])
    rows = pd.read_csv(folder / "rows.csv")
    with pytest.warns(UserWarning, match=r"has shifted|are flagged"):
        assert model.evaluate(rows.assign(km=1000 * rows.km))["drift"] == ["km"]
