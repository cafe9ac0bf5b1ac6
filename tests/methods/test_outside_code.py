"""What other people's methods are given, what they may answer, and what they are charged."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import blobs, plan_of, run, split_of, stored_rows, write

from elmbench import load_results
from elmbench.datasets.preparation import Preparation
from elmbench.fitting.fold import fold_of, training_set
from elmbench.methods import Method
from elmbench.methods.outside import Blueprint
from elmbench.methods.samplers import resample
from elmbench.report.figures.searches import convergence
from elmbench.report.report import Report
from elmbench.seeds import Seeds

PLUG = """
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from elmbench.methods import Method, WeightSearch
from elmbench.methods.models import Linear
class Minus(LogisticRegression):
    def predict(self, X): return 2 * super().predict(X) - 1
class Declared(Minus):
    rejects = True
class NaNs(Method):
    def fit(self, train): return Linear(np.full((train.X.shape[1], 2), np.nan), np.zeros(2))
class Shuffles(LogisticRegression):
    def fit(self, X, y):
        rows = next(KFold(2, shuffle=True).split(X))[0]
        return super().fit(X[rows], y[rows])
class Idle(WeightSearch):
    def search(self, problem, rng): return np.ones(len(problem.y))
class OneByOne(WeightSearch):
    def search(self, problem, rng):
        return min(rng.random((24, len(problem.y))), key=lambda w: problem.errors(w[None])[0])
"""
UNDER = "resample: imblearn.under_sampling.RandomUnderSampler"


def config(folder, **entries):
    write(folder / "plug.py", PLUG)
    methods = "".join(f"  {label}: {{{entry}}}\n" for label, entry in entries.items())
    return f"datasets: [haberman]\nsplit: {{folds: 2}}\nmethods:\n{methods}"


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("method: 'plug.py:Minus'", "declare `rejects = True`"),
        (f"method: 'plug.py:Minus', {UNDER}, bags: 3", "declare `rejects = True`"),
        ("method: 'plug.py:NaNs'", "outputs are all NaN"),
    ],
)
def test_an_invalid_answer_fails_the_task(tmp_path, entry, cause):
    failures = run(tmp_path, config(tmp_path, m=entry)).failures
    assert [cause in failure.cause for _, failure in failures] == [True, True]


def test_a_method_that_declares_it_may_reject(tmp_path):
    assert not run(tmp_path, config(tmp_path, m="method: 'plug.py:Declared'")).failures
    assert (load_results(tmp_path / "out").rejection > 0.5).all()


def test_a_search_is_charged_and_drawn_by_what_it_judged(tmp_path):
    cell = "C: 1, l: 9, population: 6, iterations: 3"
    names = {"idle": "plug.py:Idle", "single": "plug.py:OneByOne", "de": "de-welm"}
    run(tmp_path, config(tmp_path, **{k: f"method: '{name}', {cell}" for k, name in names.items()}))
    fits = load_results(tmp_path / "out").groupby("method").test_fits.max()
    assert fits.to_dict() == {"de": 24, "idle": 1, "single": 24}
    request = Report((tmp_path / "out",))
    axes = convergence(request.view(), request.measure(), "validated").axes[0]
    drawn = [line.get_xdata().tolist() for line in axes.lines]
    assert (axes.get_xlabel(), drawn) == ("evaluations", [list(range(1, 25)), [6, 12, 18, 24]])


def test_splitters_are_seeded_whether_given_or_made_inside(tmp_path):
    search = (
        "method: sklearn.model_selection.GridSearchCV, param_grid: {max_depth: [1, 2, 3, 5, 8]}, "
        "estimator: {class: sklearn.tree.DecisionTreeClassifier}, "
        "cv: {class: sklearn.model_selection.KFold, n_splits: 2, shuffle: true}"
    )
    text = config(tmp_path, given=search, inside="method: 'plug.py:Shuffles'") + "seeds: 2"
    for out, jobs in (("one", 1), ("two", 2)):
        assert not run(tmp_path, text, out, jobs=jobs).failures
    pd.testing.assert_frame_equal(stored_rows(tmp_path / "one"), stored_rows(tmp_path / "two"))
    cell = plan_of(tmp_path, text).grids[0].blocks[0].cells[0]
    assert isinstance(cell.fit(split_of("haberman")[0]).estimator.cv.random_state, int)


@pytest.mark.filterwarnings("ignore")
def test_no_name_for_lightgbms_threads_is_overruled():
    from lightgbm import LGBMClassifier
    from lightgbm.basic import _ConfigAliases

    for name in _ConfigAliases.get("num_threads"):
        made = Blueprint(LGBMClassifier(), (), {}).build({name: 2, "n_estimators": 1}, Seeds(()))
        assert made.fit(*blobs()).booster_.params["num_threads"] == 2, name


@pytest.mark.parametrize("offset", [0, 1e9, -1e12])
def test_feature_selection_ignores_an_offset(offset):
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, 6)) + y[:, None] * [0, 2, 0.3, 1, 0, 0.6]
    best = np.sort(np.argsort(-stats.f_oneway(X[y == 0], X[y == 1]).statistic)[:3])
    assert Preparation.fit(X + offset, y, select=3).source.tolist() == best.tolist()


@pytest.fixture
def mixed(tmp_path):
    """A training set with two categories. No rare row has the colour in the middle."""
    rng, (X, y) = np.random.default_rng(0), blobs(inputs=2)
    colour = np.where(y, rng.choice(["a", "c"], len(y)), rng.choice(["a", "b", "c"], len(y)))
    columns = {"u": X[:, 0], "colour": colour, "v": X[:, 1], "size": rng.choice(["s", "t"], len(y))}
    pd.DataFrame(columns | {"class": y}).to_csv(tmp_path / "m.csv", index=False)
    benchmark = plan_of(tmp_path, "datasets: [m.csv]\nmethods: [src]").benchmarks[0]
    return training_set(fold_of(benchmark, 1), slice(None), Method(), Seeds(()))[0]


def test_smotenc_takes_the_files_columns_by_position_or_name(mixed):
    from imblearn.over_sampling import SMOTENC

    X = mixed.X
    table = np.column_stack([X[:, 0], -X[:, 1:4].argmax(1), X[:, 4], -X[:, 5:].argmax(1)])
    expected, _ = SMOTENC([1, 3], random_state=0).fit_resample(table, mixed.y)
    for given in ([1, 3], ["colour", "size"], [False, True, False, True], "auto"):
        found, _ = resample(SMOTENC(given, random_state=0), X, mixed.y, mixed.origins)
        assert found[:, [0, 4]] == pytest.approx(expected[:, [0, 2]])
        assert (-found[:, 1:4].argmax(1)).tolist() == expected[:, 1].tolist()
    with pytest.raises(ValueError, match="did you mean 'colour'"):
        resample(SMOTENC(["color"]), X, mixed.y, mixed.origins)


def test_plain_smote_invents_no_level_and_no_fraction_of_one(mixed):
    from imblearn.over_sampling import SMOTE

    sampler = SMOTE(k_neighbors=12, random_state=0)
    X, y = resample(sampler, mixed.X, mixed.y, mixed.origins)
    assert (sampler.n_features_in_, len(y) > len(mixed.y)) == (4, True)
    assert np.array_equal(X[: len(mixed.y)], mixed.X)
    assert {tuple(row) for row in X[y == 1, 1:4]} == {(1, -1, -1), (-1, -1, 1)}


def test_a_sampler_in_a_pipeline_sees_the_files_columns_too(mixed, tmp_path):
    text = """
datasets: [m.csv]
methods:
  m:
    method: [imblearn.over_sampling.SMOTENC, sklearn.neighbors.KNeighborsClassifier]
    smotenc__categorical_features: [[colour, size]]
"""
    cell = plan_of(tmp_path, text).grids[0].blocks[0].cells[0]
    neighbours = cell.fit(mixed).estimator[-1]
    assert neighbours.n_samples_fit_ == 2 * np.bincount(mixed.y).max()
    assert set(neighbours._fit_X[:, [1, 2, 3, 5, 6]].ravel()) == {-1, 1}


def test_only_the_runs_that_take_a_revised_step_have_another_key(mixed, tmp_path):
    text = f"""
datasets: [m.csv, haberman, {{name: pima, select_features: 2}}]
methods:
  plain: &cell {{method: elm, C: 1, l: 5}}
  under: {{<<: *cell, {UNDER}}}
  smote: {{<<: *cell, resample: imblearn.over_sampling.SMOTE}}
"""
    revised = {run.pair for run in plan_of(tmp_path, text).groups if run.identity.revised}
    assert revised == {("m", "smote"), ("pima", "plain"), ("pima", "under"), ("pima", "smote")}
