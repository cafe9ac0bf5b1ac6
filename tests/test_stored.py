"""Results and models written in each released format must keep opening, whole.

The files under stored/ are never regenerated. A new format adds a folder.
"""

import shutil
import warnings
from pathlib import Path

import pandas as pd
import pytest
from support import run, write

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


@pytest.mark.parametrize(
    ("name", "searches", "counts"),
    [
        ("format1", "de-welm", "2 tasks computed, 2"),
        ("format1-29ed78f", "de-welm, own", "18 tasks computed, 6"),
    ],
)
def test_of_format_1_the_searches_alone_are_computed_again(
    elmbench, tmp_path, name, searches, counts
):
    shutil.copytree(STORED / name, tmp_path, dirs_exist_ok=True)
    report = ("report", "--results", "results")
    assert f"less exact solver ran {searches};" in " ".join(elmbench(*report).out.split())
    err = elmbench(*RESUME).err
    assert "de-welm, since the method's revision went from 0 to 2" in err
    assert ("own, since an earlier release did not record its code" in err) == ("own" in searches)
    assert counts in err
    rows = load_results("results")
    assert (rows["format"] > 1).tolist() == rows.method.isin(searches.split(", ")).tolist()
    assert "less exact" not in " ".join(elmbench(*report).out.split())
    assert "\n0 tasks computed" in elmbench(*RESUME).err
    assert_same_tables(elmbench, tmp_path, "results/earlier/1.json")


def test_old_searches_are_found_in_a_folder_that_a_later_release_added_to(elmbench, tmp_path):
    shutil.copytree(STORED / "format1-resumed-by-bd193a8", tmp_path, dirs_exist_ok=True)
    before = load_results("results").query("method == 'de-welm'")
    assert before.groupby("seed")["format"].max().tolist() == [1, 2]
    assert "4 tasks computed, 4 already done" in elmbench(*RESUME).err
    after = load_results("results").query("method == 'de-welm'")
    assert after.groupby("seed")["format"].min().tolist() == [3, 3]


def test_a_search_of_format_1_shares_no_column_with_one_of_today(elmbench, tmp_path):
    run(
        tmp_path,
        "datasets: [iris0]\nmethods: {de-welm: {C: 1, l: 8, population: 5, iterations: 2}}",
    )
    joined = ("report", "--results", STORED / "format1" / "results", "--results", "out")
    assert elmbench(*joined, "--format", "csv").out.startswith(
        "dataset,de-welm,cs-d-elm,de-welm (out)"
    )


@pytest.mark.parametrize("name", ["format1", "format1-29ed78f"])
def test_format_1_lacks_scores_and_names_the_command_that_adds_them(elmbench, tmp_path, name):
    shutil.copytree(STORED / name, tmp_path, dirs_exist_ok=True)
    before, report = load_results("results"), ("report", "--results", "results")
    assert "not stored" not in elmbench(*report, "--metric", "precision").out
    for option in ("--metric", "--select-by"):
        out = " ".join(elmbench(*report, option, "roc-auc").out.split())
        assert "not stored not stored" in out
        assert "elmbench run CONFIG --out results --add-scores" in out
    elmbench(*RESUME)
    advice = elmbench(*report, "--metric", "average-precision", "--stats").refusal()
    assert "format 1 kept no scores" in elmbench(*advice.partition("run: elmbench")[2].split()).err
    after = load_results("results")
    assert after.roc_auc.between(0, 1).all()
    same = ["test_confusion", "validation_confusion", "param_l"]
    pd.testing.assert_frame_equal(after[same], before[same])
    assert "\n0 tasks computed" in elmbench(*RESUME, "--add-scores").err


def test_format_1_serves_under_a_new_label_and_without_its_manifest(elmbench, tmp_path):
    shutil.copytree(STORED / "format1-29ed78f", tmp_path, dirs_exist_ok=True)
    config = tmp_path / "config.yaml"
    write(config, config.read_text().replace("weighted:", "renamed:"))
    assert "18 tasks computed, 6 already done" in elmbench(*RESUME).err
    shutil.copytree(STORED / "format1-29ed78f", tmp_path / "lost")
    (tmp_path / "lost/results/manifest.json").unlink()
    lost = elmbench("run", "lost/config.yaml", "--out", "lost/results")
    assert "18 tasks computed, 6 already done" in lost.err


@pytest.mark.parametrize("name", ["format2", "format2-bd193a8", "format3-results"])
def test_no_report_replaces_what_stored_results_were_made_from(elmbench, tmp_path, name):
    shutil.copytree(STORED / name, tmp_path, dirs_exist_ok=True)
    for file in ("config.yaml", "rows.csv", "own.py"):
        asked = ("report", "--results", "results", "--format", "csv", "--out", file)
        assert "overwrite" in elmbench(*asked).refusal()
