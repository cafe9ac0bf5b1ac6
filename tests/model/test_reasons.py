"""Which columns matter, which leak, and why a row is flagged, on planted signals."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from elmbench import load_model
from elmbench.model import model_file
from elmbench.model.assessment import Answered, Ranking, assess

MODELS = sorted((Path(__file__).parents[1] / "stored").glob("*/models/*.model"))
LINEAR = ("--method", "softmax", "--set", "lambda=0.001")


def noise(n, seed=0, columns=4):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, columns)).round(3)).add_prefix("x")
    return frame.assign(kind=rng.choice(list("abcdef"), n)), rng


def planted(signal, n, seed):
    """A table, the columns that set its risk, and the rows that they put at risk."""
    frame, rng = noise(n, seed)
    if signal == "gap":
        frame.loc[rng.random(n) < 0.12, "x2"] = np.nan
    names, risky = {
        "number": (["x1"], frame.x1 > 1),
        "category": (["kind"], frame.kind == "d"),
        "gap": (["x2"], frame.x2.isna()),
        "interaction": (["x0", "x3"], frame.x0 * frame.x3 > 0.6),
    }[signal]
    rare = rng.random(n) < np.where(risky, 0.7, 0.03)
    return frame.assign(label=np.where(rare, "bad", "good")), names, risky.to_numpy()


def fit(elmbench, frame, *options):
    frame.to_csv("train.csv", index=False)
    answer = elmbench("fit", "train.csv", "--out", "m", "--folds", 3, "--jobs", 1, *options)
    assert answer.code == 0, answer.err
    return answer


def predicted(elmbench, *options, model="m", file="test.csv"):
    answer = elmbench("predict", model, file, *options)
    assert answer.code == 0, answer.err
    return pd.read_csv(io.StringIO(answer.out), dtype=str, keep_default_na=False)


def as_json(elmbench, *arguments):
    return json.loads(elmbench(*arguments, "--json").out)


@pytest.mark.parametrize("signal", ["number", "category", "gap", "interaction"])
def test_a_planted_signal_is_found_in_all_three_ways(elmbench, signal):
    train, names, _ = planted(signal, 900, 0)
    answer = fit(elmbench, train)
    for text in (answer.out, elmbench("data", "info", "m").out):
        listed = text.partition("matter most")[2].splitlines()[3 : 3 + len(names)]
        assert sorted(line.split()[0] for line in listed) == names
    assert "leaks" not in answer.err

    test, _, risky = planted(signal, 500, 1)
    test.to_csv("test.csv", index=False)
    losses = as_json(elmbench, "evaluate", "m", "test.csv", "--importances")["importances"]
    assert set(losses) == set(test) - {"label"}
    for name, loss in losses.items():
        assert loss > 0.2 if name in names else abs(loss) < 0.08

    reasons = predicted(elmbench, "--reasons", len(names)).filter(like="reason_")
    named = reasons.map(lambda reason: reason.partition(" = ")[0])
    assert named[risky].isin(names).to_numpy().mean() > 0.85
    if signal == "gap":
        assert reasons.reason_1[risky].mode()[0] == "x2 = (missing)"


@pytest.mark.parametrize("matters", [True, False])
def test_a_date_is_one_column_however_many_inputs_it_gives(elmbench, matters):
    frame, rng = noise(900, columns=2)
    when = pd.Timestamp("2020") + pd.to_timedelta(np.sort(rng.integers(20_000, size=900)), "h")
    risky = (when.hour < 5) | (when.day_of_week == 6) if matters else frame.x0 > 0.5
    frame.insert(1, "when", when)
    frame["label"] = (rng.random(900) < np.where(risky, 0.7, 0.03)).astype(int)
    fit(elmbench, frame, *LINEAR)
    losses = as_json(elmbench, "evaluate", "m", "train.csv", "--importances")["importances"]
    assert next(iter(losses)) == ("when" if matters else "x0")
    inputs = frame[[name for name in frame if name in losses]]
    inputs.to_csv("test.csv", index=False, header=False)
    reasons = predicted(elmbench, "--reasons", 4, "--no-header").filter(like="reason_").to_numpy()
    quoted = (reasons == np.array([f"when = {moment}" for moment in when])[:, None]).sum(axis=1)
    assert (quoted.max(), quoted[risky].mean() > 0.8) == (matters, matters)


def test_importances_are_those_of_shuffling_the_file(elmbench):
    fit(elmbench, planted("number", 400, 0)[0], *LINEAR)
    test, _, _ = planted("number", 30_000, 1)  # more rows than are used
    test.to_csv("test.csv", index=False)
    model, rng = load_model("m"), np.random.default_rng(0)

    def precision(frame):
        return metrics.average_precision_score(
            test.label == "bad", model.predict_proba(frame)[:, 0]
        )

    expected = {
        name: precision(test) - precision(test.assign(**{name: rng.permutation(test[name])}))
        for name in model.feature_names_in_
    }
    found = as_json(elmbench, "evaluate", "m", "test.csv", "--importances")["importances"]
    assert found == pytest.approx(expected, abs=0.02)
    test[test.label == "good"][:20].to_csv("test.csv", index=False)
    found = as_json(elmbench, "evaluate", "m", "test.csv", "--importances")["importances"]
    assert set(found.values()) == {None}


def test_reasons_raise_the_risk_and_quote_the_file(elmbench):
    frame, rng = noise(600, columns=2)
    risk = 3 * frame.x0 - 1.5 * frame.x1 + rng.logistic(size=600)
    frame = frame.drop(columns="kind").rename(columns={"x0": "=up", "x1": "down"})
    fit(elmbench, frame.assign(label=np.where(risk > 3, "bad", "good")), *LINEAR)
    Path("test.csv").write_text("down,=up\n-1.0,+2.50\n2,1e0\n2,-2\n,\n-2,0.5\n")
    assert predicted(elmbench, "--reasons", 3).filter(like="reason_").to_numpy().tolist() == [
        ["'=up = +2.50", "down = -1.0", ""],
        ["'=up = 1e0", "", ""],
        ["", "", ""],
        ["", "", ""],
        ["down = -2", "'=up = 0.5", ""],
    ]
    other = predicted(elmbench, "--reasons", 1, "--positive", "good", "--verbatim")
    assert other.reason_1[2] == "=up = -2"


def test_a_rows_reasons_do_not_depend_on_the_other_rows(elmbench):
    train, _, _ = planted("interaction", 300, 0)
    fit(elmbench, train)
    test = planted("interaction", 60, 1)[0].assign(id=range(60))
    test.to_csv("test.csv", index=False)
    options = ("--reasons", 3, "--keep", "id")
    whole, top = predicted(elmbench, *options), predicted(elmbench, *options, "--top", 5)
    assert top.to_numpy().tolist() == whole.loc[top.id.astype(int)].to_numpy().tolist()
    for row in top.id.astype(int):
        test.loc[[row]].to_csv("test.csv", index=False)
        assert predicted(elmbench, *options).iloc[0].tolist() == whole.loc[row].tolist()
    usual = model_file.load(Path("m")).usual_values[:, None, :4]
    assert not (usual == train.iloc[:, :4].to_numpy()).all(axis=2).any()


@pytest.mark.parametrize("model", MODELS, ids=lambda p: f"{p.parents[1].name}-{p.stem}")
def test_every_stored_model_explains_itself(elmbench, model):
    file = model.parents[1] / "rows.csv"
    rows, names = (
        pd.read_csv(file, dtype=str, keep_default_na=False),
        load_model(model).feature_names_in_,
    )
    found = predicted(elmbench, "--reasons", 1, "--verbatim", model=model, file=file).reason_1
    assert (found != "").mean() > 0.1
    for row, reason in found[found != ""].items():
        name, _, value = reason.partition(" = ")
        assert value == (rows[name][row] or "(missing)")
    losses = as_json(elmbench, "evaluate", model, file, "--importances")["importances"]
    assert (set(losses), max(map(abs, losses.values())) > 0.02) == (set(names), True)


@pytest.mark.parametrize("columns", [4, 400])
def test_a_column_that_gives_the_answer_away_is_named(elmbench, columns):
    frame, rng = noise(400, columns=columns)
    rare = rng.random(400) < 0.1
    frame = frame.assign(
        refund=np.where(rare, rng.uniform(5, 90, 400), rng.uniform(0, 4, 400)).round(2),
        band=np.where(rare, rng.normal(0, 0.01, 400), rng.normal(0, 5, 400)).round(4),
        status=np.where(rare, rng.choice(["b", "e"], 400), rng.choice(list("acdf"), 400)),
        closed=np.where(rare, np.nan, frame.x0),
        useful=rare + frame.x1,
        ticket=[f"t{n}" for n in rng.permutation(400)],
        label=np.where(rare, "bad", "good"),
    )
    answer = fit(elmbench, frame, *LINEAR, "--nominal", "ticket", "--no-group")
    leaks = {leak["column"] for leak in as_json(elmbench, "data", "info", "m")["leaks"]}
    assert leaks == {"refund", "band", "status", "closed"}
    for text in (answer.err, elmbench("data", "info", "m").out):
        assert "column 'closed' tells 'bad' from the rest almost alone" in text
        assert "--ignore closed" in text


def test_a_table_in_which_every_column_does_it_is_only_easy(elmbench):
    frame = noise(100)[0].drop(columns="kind")
    rare = np.arange(100) % 5 == 0
    said = fit(elmbench, (frame + 9 * rare[:, None]).assign(label=rare), *LINEAR).err
    assert ("Note: most columns part the classes" in said, "Warning" in said) == (True, False)


def test_a_model_that_scores_slowly_is_still_checked_for_leaks(elmbench):
    frame, rare = noise(90)[0], np.arange(90) % 5 == 0
    answer = fit(elmbench, frame.assign(paid=3 * rare, label=rare), "--method", "src")
    assert ("evaluate --importances" in answer.out, "column 'paid'" in answer.err) == (True, True)


def test_no_column_of_noise_is_named_for_parting_a_few_rows(elmbench):
    frame, _ = noise(40, columns=300)
    assert "leaks" not in fit(elmbench, frame.assign(label=[1] * 3 + [0] * 37), *LINEAR).err


def test_each_of_several_classes_has_its_figures(elmbench):
    frame, rng = noise(500)
    labels = np.array(["low", "mid", "top"])[np.digitize(frame.x0 + rng.normal(size=500), [0, 1.5])]
    frame.assign(label=labels)[300:].to_csv("test.csv", index=False)
    said = fit(elmbench, frame.assign(label=labels)[:300], *LINEAR).out
    expected = as_json(elmbench, "data", "info", "m")["expected"]
    assert expected["per_class"]["top"]["rows"] == (labels[:300] == "top").sum()
    assert f"{expected['per_class']['top']['average_precision']:.1%}" in said
    rows, found = (
        predicted(elmbench, "--probabilities"),
        as_json(elmbench, "evaluate", "m", "test.csv"),
    )
    for label, own in found["per_class"].items():
        true, called, shares = (
            labels[300:] == label,
            rows.label == label,
            rows[f"p_{label}"].astype(float),
        )
        assert own == pytest.approx(
            {
                "rows": true.sum(),
                "recall": metrics.recall_score(true, called),
                "precision": metrics.precision_score(true, called),
                "roc_auc": metrics.roc_auc_score(true, shares),
                "average_precision": metrics.average_precision_score(true, shares),
            }
        )
        assert f"{own['roc_auc']:.1%}" in elmbench("evaluate", "m", "test.csv").out
    assert list(found["per_class"]) == ["low", "mid", "top"]
    rows = predicted(elmbench, "--reasons", 1)
    assert rows.reason_1[rows.label != "mid"].str.startswith("x0").mean() > 0.8


def test_weighted_rankings_and_intervals_equal_the_libraries():
    from scipy.stats import binomtest

    rng = np.random.default_rng(0)
    members, weights = rng.random(200) < 0.2, rng.poisson(1, (3, 200)).astype(float)
    scores = (members + rng.normal(size=200)).round(1)
    expected = [
        [score(members, scores, sample_weight=own) for own in weights]
        for score in (metrics.roc_auc_score, metrics.average_precision_score)
    ]
    np.testing.assert_allclose(Ranking(scores, members).areas(weights), expected)
    y = members.astype(int)
    found = assess(Answered(y, y, np.eye(2)[y], 0 * y), 1, [])["intervals"]["recall"]
    wilson = binomtest(int(y.sum()), int(y.sum())).proportion_ci(0.95, "wilson")
    assert found == pytest.approx(list(wilson))
