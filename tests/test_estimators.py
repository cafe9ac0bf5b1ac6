import doctest

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from support import blobs

import elmbench
from elmbench import CSDELMClassifier, DEWELMClassifier, WELMClassifier
from elmbench.estimators import automatic, classifiers

SMALL = {"population": 6, "iterations": 2, "rounds": 3, "members": 10, "n_hidden": 30}
NAMES = [name for name in elmbench.__all__ if name.endswith("Classifier")]


def small(name):
    estimator = getattr(elmbench, name)(random_state=0)
    return estimator.set_params(**{k: v for k, v in SMALL.items() if k in estimator.get_params()})


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.slow
def test_scikit_learns_contract(name):
    results = check_estimator(
        small(name), expected_failed_checks=small(name).expected_failed_checks, on_fail=None
    )
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("name", NAMES)
def test_in_a_pipeline_and_grid_search_with_frames_and_words(name):
    X, y = blobs((60, 30), inputs=6)
    frame, labels = pd.DataFrame(X, columns=list("abcdef")), pd.Series(np.array(["no", "yes"])[y])
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), small(name))
    setting = "n_hidden" if "n_hidden" in pipeline[-1].get_params() else "random_state"
    grid = {f"{name.lower()}__{setting}": np.array([10, 20])}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(frame, labels)
    assert set(search.predict(frame)) == {"no", "yes"}
    assert search.best_score_ > 0.75


def test_hidden_output_lets_ridge_rebuild_the_model():
    X, y = blobs()
    repeats = np.random.default_rng(0).random(len(y))
    model = WELMClassifier(8, 25, None, random_state=0).fit(X, y, sample_weight=repeats)
    H = model.hidden_output(X)
    ridge = Ridge(alpha=1 / 8, fit_intercept=False).fit(H, 2 * y - 1, sample_weight=repeats)
    np.testing.assert_allclose(model.decision_function(X), ridge.predict(H), atol=1e-9)


def test_searched_weights_rebuild_the_model():
    X, y = blobs()
    model = DEWELMClassifier(n_hidden=20, random_state=3).fit(X, y)
    plain = WELMClassifier(model.C, 20, None, random_state=3).fit(X, y)
    ridge = Ridge(alpha=1 / model.C, fit_intercept=False)
    ridge.fit(plain.hidden_output(X), 2 * y - 1, sample_weight=model.weights_)
    np.testing.assert_allclose(model.beta_[:, 0], ridge.coef_, atol=1e-8)
    assert len(model.history_) == 11


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"C": -1}, "C must be greater"),
        ({"n_hidden": 2.5}, "n_hidden must be a whole number, got 2.5"),
        ({"weighting": "W3"}, "weighting must be None"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        WELMClassifier(**arguments).fit(*blobs())


def test_costs_by_label_and_rejection():
    X, y = blobs((100, 100))
    labels = np.array(["healthy", "ill"])[y]

    def model(**options):
        return CSDELMClassifier(10, 30, random_state=0, **options).fit(X, labels)

    wary, careless = ({a: {b: 20}} for a, b in (("ill", "healthy"), ("healthy", "ill")))
    assert (model(costs=wary).predict(X) == "ill").sum() > (
        model(costs=careless).predict(X) == "ill"
    ).sum()
    doubting = model(costs=wary, reject="cost", reject_label="unsure")
    assert 0 < doubting.rejected(X).mean() < 1
    assert np.array_equal(doubting.predict(X) == "unsure", doubting.rejected(X))
    with pytest.raises(ValueError, match="did you mean 'ill'"):
        model(costs={"il": {"healthy": 2}})


@pytest.mark.parametrize("module", [classifiers, automatic])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert (failed, attempted > 0) == (0, True)
