"""Chains of samplers, and samplers that stand behind a transformer."""

import numpy as np
import pandas as pd
import pytest
from imblearn import combine, over_sampling
from imblearn.over_sampling import SMOTE, SMOTENC
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import EditedNearestNeighbours
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import Normalizer, PolynomialFeatures, StandardScaler
from support import blobs, plan_of, run, split_of, stored_rows

from elmbench import load_results
from elmbench.datasets.preparation import Origins
from elmbench.errors import InputError
from elmbench.methods import TrainingSet
from elmbench.methods.estimator import method_for
from elmbench.methods.samplers import resample
from elmbench.seeds import Seeds

OVER, UNDER = "imblearn.over_sampling.SMOTE", "imblearn.under_sampling.EditedNearestNeighbours"


def config(entry):
    return f"datasets: [haberman]\nmethods:\n  m: {{{entry}}}"


def test_a_chain_applies_its_samplers_in_order(tmp_path):
    entry = (
        f"method: sklearn.linear_model.LogisticRegression, resample: [{OVER}, {UNDER}], "
        "resample__smote__random_state: 4, resample__smote__k_neighbors: 2, "
        "resample__editednearestneighbours__n_neighbors: 5"
    )
    (cell,) = plan_of(tmp_path, config(entry)).grids[0].blocks[0].cells
    train, X, _ = split_of("haberman")
    (outcome,) = cell.evaluate([cell], train, X)
    samplers = SMOTE(k_neighbors=2, random_state=4), EditedNearestNeighbours(n_neighbors=5)
    expected = make_pipeline(*samplers, LogisticRegression()).fit(train.X, train.y)
    assert outcome.predictions.tolist() == expected.predict(X).tolist()
    scores = outcome.scores() if callable(outcome.scores) else outcome.scores
    assert scores.ravel() == pytest.approx(expected.decision_function(X))


def test_a_chain_is_seeded_and_a_list_of_one_is_that_sampler(tmp_path):
    for out in "ab":
        text = config(f"method: elm, C: 64, l: 9, resample: [{OVER}, {UNDER}], bags: 2")
        assert not run(tmp_path, text, out, jobs=1).failures
    pd.testing.assert_frame_equal(stored_rows(tmp_path / "a"), stored_rows(tmp_path / "b"))
    one, listed = (
        plan_of(tmp_path, config(f"method: src, resample: {own}, resample__k_neighbors: 2")).groups[
            0
        ]
        for own in (OVER, f"[{OVER}]")
    )
    assert (one.identity.key, one.blocks[0].id) == (listed.identity.key, listed.blocks[0].id)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("[]", "must name a sampler's class"),
        (f"[{OVER}, sklearn.decomposition.PCA]", "PCA has no fit_resample"),
        (f"[{OVER}, {UNDER}], resample__k_neighbors: 3", "resample__smote__k_neighbors"),
        (f"[{OVER}, {UNDER}], resample__smote__k_neighbors: -3", "k_neighbors"),
        (f"[imblearn.over_sampling.SMOTENC, {UNDER}]", "smotenc__categorical_features"),
    ],
)
def test_a_faulty_chain_is_refused(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        plan_of(tmp_path, config(f"method: src, resample: {settings}"))


class Remembering(LogisticRegression):
    def fit(self, X, y):
        self.rows_ = X
        return super().fit(X, y)


@pytest.fixture
def coloured():
    """A number, the three indicators of a colour, and another number."""
    X, y = blobs(inputs=2)
    colours = 2 * np.eye(3)[np.random.default_rng(0).integers(3, size=len(y))] - 1
    origins = Origins(np.array([0, 1, 1, 1, 2]), (1,), ("u", "colour", "v"))
    return TrainingSet(np.c_[X[:, 0], colours, X[:, 1]], y, 2, Seeds(()), origins=origins)


@pytest.mark.parametrize("sampler", [SMOTE(), SMOTENC(["colour"])], ids=["SMOTE", "SMOTENC"])
def test_behind_a_scaler_a_sampler_invents_only_real_levels(coloured, sampler):
    fitted = method_for([StandardScaler(), sampler, Remembering()])().fit(coloured)
    scaled, last = StandardScaler().fit_transform(coloured.X), fitted.estimator[-1]
    assert len(last.rows_) == 120
    assert set(map(tuple, last.rows_[:, 1:4])) == set(map(tuple, scaled[:, 1:4]))
    assert fitted.scores(coloured.X).ravel() == pytest.approx(last.decision_function(scaled))


@pytest.mark.parametrize("mixer", [PCA(3), Normalizer(), PolynomialFeatures()], ids=repr)
def test_behind_a_step_that_mixes_columns_the_pipeline_is_imblearns(coloured, mixer):
    steps = [StandardScaler(), mixer, SMOTE(random_state=0), LogisticRegression()]
    scores = method_for(steps)().fit(coloured).scores(coloured.X)
    expected = make_pipeline(*steps).fit(coloured.X, coloured.y).decision_function(coloured.X)
    assert scores.ravel() == pytest.approx(expected)


def test_such_a_pipeline_has_another_key_only_on_categories(tmp_path):
    steps = f"sklearn.preprocessing.StandardScaler, {OVER}, sklearn.svm.SVC"
    text = config(f"method: [{steps}]").replace("haberman", "haberman, car-good")
    assert [bool(run.identity.revised) for run in plan_of(tmp_path, text).groups] == [False, True]


@pytest.mark.parametrize("name", ["SMOTE", "ADASYN", "BorderlineSMOTE", "SMOTETomek", "SMOTEENN"])
def test_a_class_may_be_smaller_than_the_number_of_neighbours(name):
    kind = getattr(over_sampling, name, None) or getattr(combine, name)
    X, y = blobs((60, 30, 3, 1))
    sampled, labels = resample(kind(random_state=0), X, y, None)
    assert np.bincount(labels)[3] == pytest.approx(60, abs=3)
    assert (sampled[labels == 3] == X[-1]).all()
    assert (np.ptp(sampled[labels == 2], axis=0) <= np.ptp(X[y == 2], axis=0)).all()


def test_a_small_class_leaves_the_others_all_their_neighbours():
    X, y = blobs((60, 30, 3))
    sampled, labels = resample(over_sampling.SMOTE(random_state=0), X, y, None)
    for label, neighbours in ((1, 5), (2, 2)):
        alone = over_sampling.SMOTE(sampling_strategy={label: 60}, k_neighbors=neighbours)
        theirs, their_labels = alone.set_params(random_state=0).fit_resample(X, y)
        assert np.array_equal(sampled[labels == label], theirs[their_labels == label])


def test_joined_blocks_each_get_their_own_samples(tmp_path):
    text = (
        "datasets: [glass0]\nsplit: {folds: 2}\ninner_folds: 0\nmethods: {bwelm: {C: 64, l: 9, "
        "rounds: 2, resample: imblearn.over_sampling.SMOTE, resample__k_neighbors: %s}}"
    )
    run(tmp_path, text % "[1, 9]", "both", jobs=1)
    run(tmp_path, text % "9", "alone", jobs=1)
    both, alone = (load_results(tmp_path / out) for out in ("both", "alone"))
    found = both.groupby("param_resample__k_neighbors").roc_auc.agg(list)
    assert found[9] == alone.roc_auc.tolist() != found[1]
