"""`elmbench.fit` and its model give what the commands give."""

import io
import json
import os

import numpy as np
import pandas as pd
import polars as pl
import pytest
from manual import DOCS
from support import write

import elmbench as package
from elmbench import Model, load_model
from elmbench.errors import InputError

GUIDE = DOCS / "rare-event"
QUICK = {"method": "welm-w1", "set": {"C": (4, 64), "l": np.int64(20)}, "folds": 2, "jobs": 1}
FLAGS = ("--method=welm-w1", "--set=C=4,64", "--set=l=20", "--folds=2", "--jobs=1")


@pytest.fixture(scope="module")
def model():
    return package.fit(GUIDE / "parcels.csv", recall=0.7, **QUICK)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "m")
    return tmp_path / "m"


def test_the_command_and_each_kind_of_table_give_one_model(model, elmbench):
    answer = elmbench("fit", GUIDE / "parcels.csv", "--recall=0.7", "--out=m", *FLAGS)
    facts = json.loads(elmbench("data", "info", "m", "--json").out)
    assert (model.expected, model.threshold) == (
        facts["expected"],
        facts["threshold"]["probability"],
    )
    assert len(model.notes) == answer.err.count("Note: ") > 2
    new = pd.read_csv(GUIDE / "this_week.csv")
    frames = (
        pd.read_csv(GUIDE / "parcels.csv"),
        pd.read_csv(GUIDE / "parcels.csv", parse_dates=["sent"]).rename(index=lambda n: 5 - n),
        pl.read_csv(GUIDE / "parcels.csv"),
    )
    for other in (load_model("m"), *(package.fit(f, recall=0.7, **QUICK) for f in frames)):
        assert type(other) is Model
        assert other.expected == model.expected
        assert np.array_equal(other.predict_proba(new), model.predict_proba(new))
    assert package.fit(frames[0], recall=0.7, seed=1, **QUICK).expected != model.expected


def test_a_saved_model_is_the_same_kind_of_object(model, saved):
    loaded = load_model(saved)
    assert (loaded.expected, loaded.notes, repr(loaded)) == (
        model.expected,
        model.notes,
        repr(model),
    )
    assert "for a recall of 70%" in repr(loaded)
    loaded.expected["recall"] = 2
    assert loaded.expected == model.expected


@pytest.mark.parametrize("read", [os.fspath, pd.read_csv, pl.read_csv])
def test_evaluate_and_reasons_are_the_commands(model, saved, elmbench, read):
    printed = elmbench(
        "evaluate", saved, GUIDE / "later.csv", "--json", "--by=month", "--importances"
    )
    found = model.evaluate(read(GUIDE / "later.csv"), by="month", importances=True)
    assert found == json.loads(printed.out)
    out = elmbench("predict", saved, GUIDE / "this_week.csv", "--reasons=3", "--verbatim").out
    lines, rows = pd.read_csv(io.StringIO(out)), read(GUIDE / "this_week.csv")
    assert model.predict(rows).tolist() == lines.pop("outcome").tolist()
    reasons = model.reasons(rows, 3)
    assert list(reasons) == list(lines)
    for place in ("reason_1", "reason_2", "reason_3"):
        names = [
            column.fillna("").str.partition(" = ")[0] for column in (reasons[place], lines[place])
        ]
        assert names[0].tolist() == names[1].tolist()
        odds = reasons[place.replace("reason", "odds")].to_numpy()
        assert odds == pytest.approx(
            lines[place.replace("reason", "odds")].to_numpy(), rel=0.005, nan_ok=True
        )


def test_reasons_keep_the_index_and_take_no_rows(model):
    rows = pd.read_csv(GUIDE / "this_week.csv").rename(index=lambda n: f"row {n}")
    assert model.reasons(rows, 1).index.equals(rows.index)
    assert model.reasons(rows[:0], 2).shape == (0, 4)


def test_a_reasons_odds_are_the_rise_over_the_usual_values():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=3000), "b": rng.normal(size=3000)})
    frame["y"] = rng.random(3000) < 1 / (1 + np.exp(2 - 1.5 * frame.a))
    model = package.fit(frame, method="softmax", set={"lambda": 1e-6}, folds=2, jobs=1)
    (reason, odds), (none, no_odds) = model.reasons(pd.DataFrame({"a": [2, -1], "b": 0}), 1).values
    assert (reason, none, np.isnan(no_odds)) == ("a = 2", "", True)
    assert np.log(odds) == pytest.approx(1.5 * 2, rel=0.1)


def test_without_an_aim_the_threshold_is_where_the_answer_turns():
    model, rows = package.fit(GUIDE / "parcels.csv", **QUICK), GUIDE / "later.csv"
    flagged = model.predict(rows) == "damaged"
    assert 0 < flagged.mean() < 1
    assert np.array_equal(flagged, model.predict_proba(rows)[:, 0] > model.threshold)


def test_warnings_reach_python_with_its_keywords(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.random(300) < 0.2
    frame = pd.DataFrame(rng.normal(size=(300, 3)), columns=list("abc")).assign(refund=y * 5, y=y)
    with pytest.warns(UserWarning, match="leave it out with `ignore='refund'`") as caught:
        model = package.fit(frame, positive=True, out=tmp_path / "m", **QUICK)
    assert caught[0].filename == __file__
    assert any(note.startswith("Warning: column 'refund'") for note in model.notes)
    assert load_model(tmp_path / "m").classes_.tolist() == [False, True]


@pytest.mark.parametrize(
    ("options", "kind", "cause"),
    [
        ({"recall": 80}, InputError, "`recall=` must be above 0 and at most 1, got 80"),
        ({"recall": 0.5, "cost": 2}, InputError, "only one of `recall=`"),
        ({"recall": "high"}, InputError, "got 'high'"),
        ({"folds": 1}, InputError, "`folds=` must be a whole number from 2 to 100"),
        ({"seed": 0.5}, InputError, "`seed=` must be a whole number"),
        ({"traget": "x"}, TypeError, "did you mean 'target'"),
        ({"target": "outcom"}, InputError, "outcome"),
        ({"positive": "damage"}, InputError, "`positive=`: unknown class 'damage'"),
        ({"set": {"C": 1}}, InputError, "auto-welm has no settings; name another with `method=`"),
        ({"sheet": "one"}, InputError, "`sheet=` does not apply to DataFrame"),
        ({"report": "rows.csv"}, InputError, "must end in .html"),
    ],
)
def test_a_mistaken_keyword_is_named_before_any_fit(options, kind, cause):
    with pytest.raises(kind, match=cause):
        package.fit(pd.read_csv(GUIDE / "parcels.csv"), **options)


def test_no_table_and_no_rows_are_refused():
    with pytest.raises(TypeError, match="a path or a DataFrame, got ndarray"):
        package.fit(np.zeros((9, 2)))
    with pytest.raises(InputError, match="has no rows"):
        package.fit(pd.DataFrame({"a": [], "y": []}))


def test_save_replaces_only_a_model(model, saved, tmp_path):
    model.with_aim(cost=3).save(saved)
    assert load_model(saved).threshold == pytest.approx(0.25)
    rows = write(tmp_path / "rows.csv", "a,b")
    with pytest.raises(InputError, match="not a model"):
        model.save(rows)
    assert rows.read_text() == "a,b"


def test_a_saved_note_quotes_no_cell(elmbench):
    frame = pd.read_csv(GUIDE / "parcels.csv")
    frame.loc[3, "sent"] = "1231-07-19"
    frame.to_csv("t.csv", index=False)
    assert "such as '1231-07-19'" in elmbench("fit", "t.csv", "--out=m", *FLAGS).err
    notes = "\n".join(load_model("m").notes)
    assert "column 'sent': a date outside the years 1678 to 2261, such as '…'" in notes
    assert "1231" not in notes
