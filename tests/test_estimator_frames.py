"""`AutoWELMClassifier` and a saved model treat a DataFrame as the commands treat a file."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

from elmbench import AutoWELMClassifier, load_model

N = 90
ROWS = np.arange(N)
Y = (ROWS % 3 == 0) * 1
FRAME = pd.DataFrame(
    {
        "x": np.sin(ROWS).round(3),
        "zip": np.array(["02116", "10001", "94110"])[ROWS % 3],
        "kind": pd.Categorical(np.array(["a", "b"])[ROWS % 2]),
        "stay": pd.to_timedelta(ROWS**2 % 97, "h"),
        "customer_id": 1000 + ROWS // 3 * 7 + ROWS % 3 * 1000,
    }
)


def fitted(frame, **options):
    return AutoWELMClassifier(random_state=0, **options).fit(frame, Y)


@pytest.fixture(scope="module")
def model():
    return fitted(FRAME)


def test_polars_gives_what_pandas_gives(model):
    frame = pl.from_pandas(FRAME)
    assert np.array_equal(fitted(frame).predict_proba(frame), model.predict_proba(FRAME))


def test_columns_go_by_name_and_others_are_passed_over(model):
    shuffled = FRAME.iloc[:, ::-1].drop(columns="customer_id").assign(more=1)
    assert np.array_equal(model.predict_proba(shuffled), model.predict_proba(FRAME))
    with pytest.raises(ValueError, match="an input is missing: unknown column 'x'"):
        model.predict(FRAME.drop(columns="x"))


@pytest.mark.parametrize("names", [[0, 1, 2], [2, 0, 1], [2019, 2020, 2021]])
def test_even_if_the_names_are_integers(names):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(N, 3)) + Y[:, None] * [3, 0, -1])
    model = fitted(frame := frame.set_axis(names, axis=1))
    for same in (frame[sorted(names)], frame[names[::-1]], frame.to_numpy()):
        assert np.array_equal(model.predict_proba(same), model.predict_proba(frame))


def test_a_new_category_is_warned_of(model):
    with pytest.warns(UserWarning, match="column 'zip' has levels not seen in training: 60601"):
        model.predict(FRAME.assign(zip="60601"))


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"x": ["0.5"] * (N - 1) + ["<LOD"]},
        {"x": ["01/02/2020", "03/04/2020"] * 45},
        {"x": pd.date_range("2020", periods=N)},
        {"x": ["1,234"] * (N - 1) + ["1,5"]},
        {name: [f"word {n}" for n in ROWS] for name in FRAME},
    ],
)
def test_advice_names_only_its_own_arguments(change):
    try:
        said = " ".join(fitted(FRAME.assign(**change)).notes_)
    except ValueError as error:
        said = str(error)
    advised = set(re.findall(r"`(\w+)", said))
    assert ("--" in said, bool(advised)) == (False, True)
    assert advised <= set(AutoWELMClassifier().get_params())


def test_and_following_it_works(model):
    assert "`numeric='zip'` overrules that" in " ".join(model.notes_)
    frame = FRAME.assign(x=FRAME.x.astype(str).mask(ROWS == 5, "<LOD"))
    own = fitted(frame, numeric="zip", missing=["<LOD"], group=False)
    assert own.predict(frame.assign(zip="60601")).shape == (N,)
    with pytest.raises(ValueError, match="need a DataFrame"):
        fitted(np.ones((N, 2)), nominal=0)


def test_a_saved_model_takes_polars_and_the_options_that_it_advises(elmbench):
    FRAME.assign(label=Y).to_parquet("t.parquet")
    quick = ("--method", "elm", "--set", "C=64", "--set", "l=8", "--folds", 2, "--jobs", 1)
    assert elmbench("fit", "t.parquet", *quick, "--out", "m").code == 0
    printed = elmbench("predict", "m", "t.parquet").out.split()[1:]
    assert load_model("m").predict(pl.from_pandas(FRAME)).tolist() == list(map(int, printed))
    odd = FRAME.assign(x=FRAME.x.astype(str).mask(ROWS == 5, "<LOD"))
    with pytest.raises(ValueError, match="`missing='<LOD'`"):
        load_model("m").predict(odd)
    assert len(load_model("m", missing="<LOD").predict(odd)) == N
