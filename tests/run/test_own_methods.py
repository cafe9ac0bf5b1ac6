import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from support import ROOT, plan_of, run, start, stored_rows, write

from elmbench.fitting.fold import fold_of

BASE = "datasets: [glass0]\nsplit: {folds: 2}\nkeep_predictions: true\nmethods:\n"
OWN = """
import numpy as np
from helper import ANSWER
from sklearn.base import BaseEstimator

class Constant(BaseEstimator):
    def __init__(self, flip=False):
        self.flip = flip
    def fit(self, X, y):
        print("fitting")
        return self
    def predict(self, X):
        return np.full(len(X), ANSWER ^ self.flip)
"""


def test_an_estimator_gives_what_it_gives_in_scikit_learn(tmp_path):
    text = (
        BASE
        + "  lr:\n    method: sklearn.linear_model.LogisticRegression\n"
        + "    C: [0.1, 1e2]\n    class_weight: {1: 3}"
    )
    run(tmp_path, text)
    fold = fold_of(plan_of(tmp_path, text).benchmarks[0], 1)
    model = make_pipeline(MinMaxScaler((-1, 1)), LogisticRegression(C=100, class_weight={1: 3}))
    expected = model.fit(fold.X_train, fold.y_train).predict(fold.X_test)
    (row,) = stored_rows(tmp_path / "out").query("fold == '1' and param_C == '100'").itertuples()
    assert np.array_equal(np.array(row.test_predictions.split(), dtype=int), expected)


def test_a_sampling_pipeline_is_seeded_by_the_run(tmp_path):
    text = BASE + (
        "  smote:\n    method: [imblearn.over_sampling.SMOTE, sklearn.tree.ExtraTreeClassifier]\n"
        "    smote__k_neighbors: [1, 3]\nseeds: 2"
    )
    for out in "ab":
        assert not run(tmp_path, text, out).failures
    first, second = (stored_rows(tmp_path / out).test_predictions for out in "ab")
    assert (first.tolist(), first.nunique()) == (second.tolist(), 8)


@pytest.mark.slow
def test_edits_to_a_file_or_to_what_it_imports_invalidate_only_its_results(tmp_path):
    write(tmp_path / "c.yaml", BASE + '  own: {method: "own.py:Constant"}\n  elm: {C: 1, l: 5}')

    def computed(own, answer):
        write(tmp_path / "own.py", own)
        write(tmp_path / "helper.py", f"ANSWER = {answer}\n" + "#" * answer)
        out, err = start("run", "c.yaml", "--jobs", 1, cwd=tmp_path).communicate(timeout=90)
        rows = stored_rows(tmp_path / "results" / "c").query("method == 'own'")
        assert out == ""
        return err.split(" tasks computed")[0][-1], rows.test_predictions.iloc[0][0]

    assert computed(OWN, 0) == ("4", "0")
    assert computed(OWN, 1) == ("2", "1")
    assert computed(OWN.replace("flip=False", "flip=True"), 1) == ("2", "0")


@pytest.mark.parametrize(
    ("entry", "source", "message"),
    [
        ("{method: sklearn.svm.SVCC}", "", "did you mean 'SVC'?"),
        ("{method: sklern.svm.SVC}", "", "cannot import sklern.svm"),
        (
            "{method: sklearn.svm.SVC, gama: 1}",
            "",
            "c.yaml:5: methods.own.gama: unknown key 'gama'; did",
        ),
        ("{method: sklearn.svm.SVC, C: -1}", "", "'C' parameter of SVC must be"),
        ("{method: sklearn.decomposition.PCA}", "", "PCA has no fit and predict"),
        ("{method: sklearn.svm.SVR}", "", "SVR is a regressor"),
        ("{method: sklearn.ensemble.VotingClassifier}", "", "cannot make VotingClassifier"),
        ("{method: own.py}", "", "name the class or function too"),
        ("{method: 'gone.py:X'}", "", "gone.py: No such file"),
        ("{method: 'own.py:X'}", "\nclass X(:", "own.py:2: SyntaxError"),
        ("{method: 'own.py:X'}", "\n\n1 / 0", "own.py:3: ZeroDivisionError"),
        ("{method: 'own.py:X'}", "class X: pass", "neither an elmbench Method nor"),
        ("{method: lenet-5}", "", "glass0 does not come from lenet-5"),
        ("{method: elm, datasets: [glas0]}", "", "did you mean 'glass0'?"),
    ],
)
def test_mistakes_are_caught_before_any_fit(elmbench, tmp_path, entry, source, message):
    write(tmp_path / "own.py", source)
    write(tmp_path / "c.yaml", f"{BASE}  own: {entry}")
    assert message in elmbench("run", "c.yaml").refusal()


def test_answers_that_are_no_classes_fail_the_task(tmp_path):
    write(tmp_path / "odd.py", OWN.replace("from helper import ANSWER", "ANSWER = 7"))
    summary = run(tmp_path, BASE + '  own: {method: "odd.py:Constant"}')
    assert "class indices from 0 to 1" in summary.failures[0][1].cause


@pytest.mark.parametrize(
    ("name", "standing_in"), [("cost_sensitive", "pima"), ("sparse_faces", "movement_libras")]
)
def test_without_the_data_folder_packaged_sets_stand_in(tmp_path, name, standing_in):
    plan = plan_of(tmp_path, (ROOT / "configs" / f"{name}.yaml").read_text())
    assert plan.benchmarks[0].name == standing_in
    assert any(note.startswith("left out") for note in plan.notes)
