"""Thresholds, probabilities, and the figures of `fit` and `evaluate`."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn import metrics as sk
from support import blobs, start, wait_until, write

import elmbench as package
from elmbench.datasets.dataset import Grouping
from elmbench.model.assessment import Answered, assess, units_of
from elmbench.model.operating_point import Aim, operating_point

CELL = ("--method", "welm-w1", "--set", "C=64", "--set", "l=15", "--jobs", 1)
STORED = Path(__file__).parents[1] / "stored"


def table(path, sizes, seed=0, labels=("fine", "+ve", "odd")):
    X, y = blobs(sizes, seed=seed)
    frame = pd.DataFrame(X.round(3), columns=list("abc")).assign(kind=list("uv") * (len(y) // 2))
    frame.loc[::17, ["a", "kind"]] = np.nan
    frame = frame.assign(id=[f"{n:05}" for n in range(len(y))], label=np.array(labels)[y])
    frame.to_csv(path, index=False)
    return frame


@pytest.fixture
def fit(elmbench, tmp_path):
    """Fits 2,000 rows with 200 rare ones; test.csv has 4,000 more."""
    table(tmp_path / "train.csv", (1800, 200))
    table(tmp_path / "test.csv", (3600, 400), seed=1)
    return lambda *more: elmbench("fit", "train.csv", "--ignore", "id", "--out", "m", *CELL, *more)


def evaluated(elmbench, *more):
    return json.loads(elmbench("evaluate", "m", "test.csv", "--json", *more).out)


def predicted(elmbench, *more):
    out = elmbench("predict", "m", "test.csv", "--verbatim", *more).out
    return pd.read_csv(io.StringIO(out), dtype={"id": str})


def test_thresholds_on_a_worked_case():
    log_odds, members = (
        np.arange(20.0, 0, -1),
        np.isin(np.arange(20), [0, 1, 2, 4, 5, 7, 11, 12, 18]),
    )

    def flagged(kind, value):
        point = operating_point(Aim(kind, value), log_odds, members)
        return int((log_odds >= point.log_odds).sum()), bool(point.shortfall)

    assert flagged("recall", 0.5) == (6, False)  # the fifth of nine, which catches 5 / 10
    assert flagged("recall", 0.95) == (19, True)
    assert flagged("precision", 0.6) == (13, False)
    assert flagged("precision", 0.9) == (6, True)  # the first three are too few to count
    assert flagged("cost", np.exp(-17.5)) == (3, False)
    assert flagged("cost", 1e-12) == (0, True)


@pytest.mark.parametrize(("kind", "value"), [("recall", 0.6), ("recall", 0.95), ("precision", 0.6)])
def test_an_aim_holds_on_new_rows_and_the_estimate_says_so(elmbench, fit, kind, value):
    assert "Warning" not in fit(f"--{kind}", value).err
    promised = json.loads(elmbench("data", "info", "m", "--json").out)["expected"]
    found = evaluated(elmbench)
    assert found[kind] == pytest.approx(value, abs=0.06)
    for name in ("recall", "precision", "flagged", "roc_auc", "average_precision"):
        assert found[name] == pytest.approx(promised[name], abs=0.08)


def test_a_cost_flags_where_a_miss_is_dearer_and_beats_the_default(elmbench, fit):
    def cost():
        confusion = evaluated(elmbench)["confusion"]
        return 3 * confusion["+ve"]["fine"] + confusion["fine"]["+ve"]

    fit()
    by_default = cost()
    assert "from a probability of 0.25" in fit("--cost", 3).out
    rows = predicted(elmbench, "--probabilities")
    assert (rows.label == "+ve").equals(rows["p_+ve"] >= 0.25)
    assert cost() < by_default


def test_an_aim_out_of_reach_and_mistaken_aims(fit):
    assert "cannot be met: 200 held-out rows" in fit("--recall", 1).err
    assert "cannot be met: no held-out row" in fit("--cost", 1e-6).err
    assert "only one of" in fit("--recall", 0.5, "--cost", 2).refusal()
    assert "--recall" in fit("--recall", 80).refusal()
    assert "did you mean 'fine'" in fit("--positive", "fin").refusal()


def test_evaluate_equals_scikit_learn_on_what_predict_writes(elmbench, fit, tmp_path):
    printed = fit().out
    assert all(words in printed for words in ("95% interval", "share flagged", "--recall 0.8"))
    rows, found = predicted(elmbench, "--probabilities", "--keep", "label"), evaluated(elmbench)
    true, called, shares = rows.label == "+ve", rows["predicted label"] == "+ve", rows["p_+ve"]
    expected = {
        "rows": 4000,
        "recall": sk.recall_score(true, called),
        "precision": sk.precision_score(true, called),
        "flagged": called.mean(),
        "gmean": np.sqrt(sk.recall_score(true, called, average=None).prod()),
        "roc_auc": sk.roc_auc_score(true, shares),
        "average_precision": sk.average_precision_score(true, shares),
        "brier": sk.brier_score_loss(true, shares),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)
    assert found["confusion"]["fine"]["+ve"] == (called & ~true).sum()
    assert shares.mean() == pytest.approx(0.1, abs=0.01)  # the real rate, not the balanced one
    assert (rows["p_+ve"] + rows.p_fine).to_numpy() == pytest.approx(1)
    assert evaluated(elmbench, "--positive", "fine")["recall"] == pytest.approx(
        1 - called[~true].mean()
    )
    assert "true \\ predicted" in elmbench("evaluate", "m", "test.csv", "--plot", "c.svg").out
    assert "Calibration" in (tmp_path / "c.svg").read_text()


def test_intervals_cover_the_truth_and_widen_for_rows_that_are_alike():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], [160, 40])
    margins = rng.normal(size=len(y)) + 1.5 * y
    answered = Answered(
        y, (margins > 0.75).astype(int), np.column_stack([-margins, margins]), 0 * y
    )
    alone = assess(answered, 1, [])["intervals"]
    assert alone["recall"][0] < 0.7734 < alone["recall"][1]  # Φ(0.75)
    assert alone["roc_auc"][0] < 0.8556 < alone["roc_auc"][1]  # Φ(1.5 / √2)
    copies = np.repeat(np.arange(len(y)), 9)
    widths = [
        np.ptp(assess(answered.take(copies), 1, units_of(units))["intervals"]["roc_auc"])
        for units in (Grouping("", False, copies), None)
    ]
    assert widths == pytest.approx(np.ptp(alone["roc_auc"]) * np.array([1, 1 / 3]), rel=0.25)
    perfect = Answered(y, y, answered.scores, 0 * y)
    assert assess(perfect, 1, [])["intervals"]["recall"][0] < 0.92


def test_ids_are_carried_through_and_a_list_is_ranked(elmbench, fit):
    fit()
    rows = predicted(elmbench, "--keep", "id", "--probabilities")
    assert (list(rows), rows.id[7]) == (["id", "label", "p_+ve", "p_fine"], "00007")
    top = predicted(elmbench, "--keep", "id", "--top", 20)
    assert top.id.tolist() == rows.nlargest(20, "p_+ve").id.tolist()
    assert "unknown column 'key'" in elmbench("predict", "m", "test.csv", "--keep", "key").refusal()


def test_an_apostrophe_is_announced_and_can_be_left_off(elmbench, fit):
    fit()
    answer = elmbench("predict", "m", "test.csv")
    assert (set(answer.out.split()), "--verbatim" in answer.err) == (
        {"label", "fine", "'+ve"},
        True,
    )
    assert set(predicted(elmbench).label) == {"fine", "+ve"}


def test_load_model_answers_a_frame_as_the_command_answers_its_file(elmbench, fit):
    fit("--recall", 0.7)
    model, frame = package.load_model("m"), pd.read_csv("test.csv")
    rows = predicted(elmbench, "--probabilities")
    assert model.classes_.tolist() == ["+ve", "fine"]
    for form in (
        frame,
        frame[frame.columns[::-1]].convert_dtypes(),
        frame.astype({"kind": "category"}),
    ):
        assert model.predict(form).tolist() == rows.label.tolist()
        assert model.predict_proba(form) == pytest.approx(rows[["p_+ve", "p_fine"]].to_numpy())
    assert model.predict(frame[:0]).shape == (0,)
    with pytest.raises(ValueError, match="an input is missing"):
        model.predict(frame.drop(columns="b"))
    with pytest.warns(UserWarning, match="not seen in training: w"):
        model.predict(frame.assign(kind="w"))
    assert {"load_model", "load_results", "AutoWELMClassifier"} <= set(dir(package))


def test_three_classes_get_probabilities_means_and_an_aim_for_one(elmbench, fit, tmp_path):
    table(tmp_path / "train.csv", (1200, 600, 200))
    test = table(tmp_path / "test.csv", (2400, 1200, 400), seed=1)
    assert "the mean of each class" in fit().out
    shares = predicted(elmbench, "--probabilities").iloc[:, 1:]
    assert shares.mean().tolist() == pytest.approx([0.3, 0.6, 0.1], abs=0.02)
    assert evaluated(elmbench)["roc_auc"] == pytest.approx(
        sk.roc_auc_score(test.label, shares, multi_class="ovr"), abs=1e-5
    )
    assert "for the class 'odd'" in fit("--recall", 0.95).out
    assert evaluated(elmbench)["recall"] == pytest.approx(0.95, abs=0.04)


def test_a_file_with_one_class_or_a_new_one_can_be_evaluated(elmbench, fit, tmp_path):
    fit()
    table(tmp_path / "test.csv", (40,))
    found = evaluated(elmbench, "--plot", "c.png")
    assert (found["rows"], found["recall"], found["roc_auc"]) == (40, None, None)
    table(tmp_path / "test.csv", (20, 10, 10))
    assert sum(evaluated(elmbench)["confusion"]["odd"].values()) == 10


def test_a_model_of_format_1_is_evaluated_and_described_but_has_no_probabilities(elmbench):
    model, rows = STORED / "format1/models/welm-w1.model", STORED / "format1/rows.csv"
    found = json.loads(elmbench("evaluate", model, rows, "--json", "--plot", "c.pdf").out)
    assert (found["roc_auc"] > 0.8, found["brier"]) == (True, None)
    assert "no probabilities" in elmbench("data", "info", model).out
    assert "`elmbench fit` again" in elmbench("predict", model, rows, "--probabilities").refusal()


OWN = """
import os, pathlib, sys, time
from elmbench.methods import Method

class Own(Method):
    how: str
    def fit(self, train):
        if self.how == "wait":
            pathlib.Path(__file__).with_name(f"waiting-{os.getpid()}").touch()
            time.sleep(60)
        sys.exit(0) if self.how == "exit" else os._exit(0)
"""


@pytest.mark.parametrize("how", ["exit", "vanish"])
def test_a_method_that_exits_is_a_failure(elmbench, fit, tmp_path, how):
    write(tmp_path / "own.py", OWN)
    options = ("--ignore", "id", "--method", "own.py:Own", "--set", f"how={how}", "--jobs", 1)
    answer = elmbench("fit", "train.csv", "--out", "m", *options)
    assert (answer.code, "own.py:Own failed" in answer.err, (tmp_path / "m").exists()) == (
        1,
        True,
        False,
    )


@pytest.mark.slow
def test_one_cell_uses_every_worker_and_they_end_with_the_command(fit, tmp_path):
    write(tmp_path / "own.py", OWN)
    options = ("--ignore", "id", "--method", "own.py:Own", "--set", "how=wait", "--jobs", 2)
    process = start("fit", "train.csv", "--out", "m", *options, cwd=tmp_path)
    wait_until(lambda: len(list(tmp_path.glob("waiting-*"))) == 2)
    workers = [psutil.Process(int(file.name[8:])) for file in tmp_path.glob("waiting-*")]
    process.kill()
    assert "Fitting" in process.communicate(timeout=30)[1]
    wait_until(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers), 20)


DOUBTING = ("--method=cs-d-elm", "--set=members=9", "--set=reject=margin", "--ignore=id", "--out=m")


def test_a_rejected_row_counts_as_missed(elmbench, fit):
    assert "rejected" not in fit().out + elmbench("evaluate", "m", "test.csv").out
    fitting = elmbench("fit", "train.csv", "--jobs=1", *DOUBTING, "--set=delta=0.9").out
    expected = json.loads(elmbench("data", "info", "m", "--json").out)["expected"]
    promised = expected["rejected"] / expected["rows"]
    for text in (fitting, elmbench("data", "info", "m").out):
        assert f"The {promised:.1%} of rows that were rejected count as missed" in text
    rows, found = predicted(elmbench, "--keep", "label"), evaluated(elmbench)
    called = rows["predicted label"].fillna("none")
    assert (called == "none").mean() == pytest.approx(promised, rel=0.5)
    recalls = sk.recall_score(rows.label, called, labels=["+ve", "fine"], average=None)
    assert (found["recall"], found["gmean"]) == pytest.approx((recalls[0], recalls.prod() ** 0.5))
    low, high = expected["intervals"]["recall"]
    assert low < found["recall"] < high


@pytest.mark.parametrize("deltas", ["0,0.95", "auto"])
def test_delta_is_not_chosen_for_the_hard_rows_that_it_rejects(elmbench, tmp_path, deltas):
    table(tmp_path / "train.csv", (200, 100))
    elmbench("fit", "train.csv", "--jobs=1", "--folds=2", *DOUBTING, f"--set=delta={deltas}")
    assert json.loads(elmbench("data", "info", "m", "--json").out)["parameters"]["delta"] < 0.1


def test_an_unmet_aim_has_the_figures_of_the_saved_threshold(elmbench, tmp_path):
    def weak(n, seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n, 3))
        return pd.DataFrame(X).add_prefix("x").assign(label=X[:, 0] / 4 + rng.logistic(size=n) > 1)

    weak(6000, 99).to_csv("test.csv", index=False)
    for seed in range(4):
        weak(600, seed).to_csv("train.csv", index=False)
        assert (
            "cannot be met"
            in elmbench("fit", "train.csv", "--out=m", "--precision=0.95", *CELL).err
        )
        expected = json.loads(elmbench("data", "info", "m", "--json").out)["expected"]
        found = evaluated(elmbench)["flagged"]
        assert expected["flagged"] == pytest.approx(found, rel=0.25, abs=0.015)
