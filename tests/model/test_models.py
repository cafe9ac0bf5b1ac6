import io
import json

import numpy as np
import pandas as pd
import pytest
from support import blobs, write

from elmbench.datasets.files import load
from elmbench.methods.registry import BUILT_IN, built_in
from elmbench.model import model_file
from elmbench.model.fitting import fit_best, grid_for

SMALL = {
    "C": 64,
    "l": 12,
    "members": 7,
    "population": 5,
    "iterations": 3,
    "lambda": 0.01,
    "gamma": 1,
}
SAVEABLE = [name for name in BUILT_IN if built_in(name).saveable and not built_in(name).network]
FIT = (
    "fit",
    "train.csv",
    "--method",
    "welm-w1",
    "--out",
    "m.model",
    "--set",
    "l=10,20",
    "--jobs",
    1,
)


@pytest.fixture
def frame(tmp_path):
    X, y = blobs((40, 20, 15))
    frame = pd.DataFrame(3 * y[:, None] + X, columns=["a", "b", "c"]).round(3)
    frame["kind"] = np.array(["u", "v"])[np.arange(len(y)) % 2]
    frame["class"] = np.array(["007", "très, bien", "-1"])[y]
    frame.loc[3, "a"] = np.nan
    frame.to_csv(tmp_path / "train.csv", index=False)
    return frame


@pytest.mark.filterwarnings("ignore:every D-ELM member")
@pytest.mark.parametrize("name", SAVEABLE)
def test_every_method_survives_its_file(tmp_path, frame, name):
    data = load(tmp_path / "train.csv").data
    settings = {k: v for k, v in SMALL.items() if k in built_in(name).parameter_names()}
    predictor = fit_best(data, grid_for(name, settings), folds=2, seed=0, jobs=1)
    (tmp_path / "m").write_bytes(model_file.packed(predictor))
    expected = predictor.labels(data.X)
    assert model_file.load(tmp_path / "m").labels(data.X) == expected
    assert (frame["class"] == expected).mean() > 0.7


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name not in SAVEABLE])
def test_the_other_methods_are_refused_before_a_fit(elmbench, frame, name):
    answer = elmbench("fit", "train.csv", "--method", name, "--out", "m")
    assert f"{name} can be compared with `elmbench run`, but not saved" in answer.err


def test_columns_are_matched_by_name_and_labels_come_back_as_written(elmbench, frame, tmp_path):
    assert "cross-validation" in elmbench(*FIT).out
    frame.assign(extra=1)[["kind", "extra", "c", "b", "a"]].to_csv(
        tmp_path / "new.csv", sep=";", decimal=",", index=False
    )
    answer = elmbench("predict", "m.model", "new.csv")
    assert (
        pd.read_csv(io.StringIO(answer.out), dtype=str)["class"].tolist() == frame["class"].tolist()
    )
    write(tmp_path / "one.csv", "a,b,c,kind\n0,0,0,w\n")
    answer = elmbench("predict", "m.model", "one.csv")
    assert (answer.out, "not seen in training: w" in answer.err) == ("class\n007\n", True)


def test_the_default_method_needs_no_settings(elmbench, frame):
    assert "Saved m: auto-welm; fitted on 75 rows" in elmbench("fit", "train.csv", "--out", "m").out
    labels = pd.read_csv(io.StringIO(elmbench("predict", "m", "train.csv").out), dtype=str)
    assert labels["class"].tolist() == frame["class"].tolist()


def test_the_best_validated_cell_is_chosen(elmbench, frame):
    assert "C = 2^10" in elmbench(*FIT, "--set", "C=2^-18,2^10").out


def test_a_gmean_of_zero_names_the_class_behind_it(elmbench, frame, tmp_path):
    assert "Warning" not in elmbench(*FIT).err
    frame.loc[0, "class"] = "lone"
    frame.to_csv(tmp_path / "train.csv", index=False)
    answer = elmbench("fit", "train.csv", "--out", "m")
    assert "0.00%" in answer.out
    assert "no row of 'lone' (1 of the rows) was predicted right" in answer.err
    assert "balanced accuracy" not in answer.err


def test_balanced_accuracy_chooses_when_every_gmean_is_zero(elmbench, frame, tmp_path):
    frame.loc[0, "class"] = "lone"
    frame.to_csv(tmp_path / "train.csv", index=False)
    answer = elmbench(*FIT, "--set", "C=2^-18,2^10")
    assert "C = 2^10" in answer.out
    assert "balanced accuracy chose the cell" in answer.err


def test_mistakes(elmbench, frame, tmp_path):
    elmbench(*FIT)
    frame.drop(columns="b").to_csv(tmp_path / "lacking.csv", index=False)
    write(tmp_path / "cut.model", (tmp_path / "m.model").read_bytes()[:-50])
    later = np.frombuffer(json.dumps({"format_version": 99}).encode(), np.uint8)
    np.savez(tmp_path / "later.npz", description=later)
    np.savez(tmp_path / "pickled.npz", description=np.array([{}], dtype=object))
    refusals = {
        "predict m.model lacking.csv": "an input is missing: unknown column 'b'",
        "predict train.csv m.model": "not a model file",
        "predict cut.model train.csv": "not a model file",
        "predict pickled.npz train.csv": "not a model file",
        "predict later.npz train.csv": "upgrade elmbench",
        "predict gone.model train.csv": "gone.model: No such file",
        "predict m.model train.csv --out train.csv": "would overwrite",
        "fit train.csv --method elm --out train.csv": "would overwrite",
        "fit train.csv --method wlem --out x": "did you mean",
        "fit train.csv --method elm --out x --set c=1": "did you mean 'C'?",
        "fit train.csv --method elm --out x --set l=0": "--set l: ",
        "fit train.csv --out x --set C=1": "auto-welm has no settings",
        "fit train.csv --method elm --out x --set C": "expected KEY=VALUES",
        "fit train.csv --method elm --out x --folds 90": "90 folds need",
        "fit train.csv --method elm --out x --set l=1e8": "GB are available",
        "fit train.csv --method sklearn.svm.SVC --out x": "not saved as a model",
    }
    for command, message in refusals.items():
        assert message in elmbench(*command.split()).refusal(), command
