"""Plain `fit` on tables as people have them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

from elmbench import AutoWELMClassifier, load_model
from elmbench.methods import TrainingSet, WeightSearch
from elmbench.methods.auto_welm import AutoWELM
from elmbench.methods.welm import WELM1
from elmbench.model import model_file
from elmbench.model.operating_point import Aim, operating_point
from elmbench.seeds import Seeds

WELM = ("--method", "welm-w1", "--set", "C=1024", "--set", "l=40")
STORED = Path(__file__).parents[1] / "stored"


def rows(n, seed=0, signal=1.5, inputs=4):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, inputs)).round(3)
    y = signal * X[:, 0] + rng.logistic(size=n) > 1.8 + 0.4 * signal
    return pd.DataFrame(X).add_prefix("x").assign(label=y.astype(int))


def fit(elmbench, frame, *options):
    frame.to_csv("train.csv", index=False)
    answer = elmbench("fit", "train.csv", "--out", "m", *options)
    assert answer.code == 0, answer.err
    return answer


def facts(elmbench, model="m"):
    return json.loads(elmbench("data", "info", model, "--json").out)


def evaluated(elmbench, frame):
    frame.to_csv("test.csv", index=False)
    answer = elmbench("evaluate", "m", "test.csv", "--json")
    return json.loads(answer.out), answer.err


def visits(n, seed):
    frame = rows(n // 4, seed).loc[np.repeat(np.arange(n // 4), 4)]
    frame.iloc[:, :-1] += 0.02 * np.random.default_rng(seed).normal(size=(n, 4))
    return frame.assign(id=frame.index + 10_000 * seed)


def sorted_accounts(n, seed):
    frame = rows(n, seed).sort_values("label")
    return frame.assign(account=10_000 * (1 + seed) + 3 * np.arange(n))


@pytest.mark.parametrize(
    "make", [visits, sorted_accounts, lambda n, seed: pd.concat([rows(n // 2, seed)] * 2)]
)
def test_the_promised_recall_is_found_on_new_rows(elmbench, make):
    fit(elmbench, make(800, 0), "--recall", 0.8, "--folds", 3)
    found, _ = evaluated(elmbench, make(4000, 1))
    low, high = facts(elmbench)["expected"]["intervals"]["recall"]
    assert max(low, 0.7) < found["recall"] < min(high + 0.05, 0.95)


def test_the_estimate_on_noise_gains_nothing_from_a_large_grid(elmbench):
    gmeans = []
    for seed in range(6):
        fit(elmbench, rows(80, seed, signal=0), "--method", "welm-w1", "--set", "l=2,3,4,6,9,14,20")
        gmeans.append(facts(elmbench)["expected"]["gmean"])
    assert np.mean(gmeans) < 0.52


def test_a_subclass_with_a_grid_of_its_own_is_fitted_on_that():
    class Own(WeightSearch):
        grid = {"C": [4.0], "l": [6]}  # noqa: RUF012

    assert (Own.grid_for_fit(), WELM1.grid_for_fit()["l"][0]) == ({}, 20)


def test_a_groups_rows_are_one_piece_of_evidence_for_a_recall():
    log_odds, members = np.repeat(np.arange(9.0), 10), np.ones(90, dtype=bool)
    point = operating_point(
        Aim("recall", 0.8), log_odds, members, evidence=len(set(log_odds[members].astype(int)))
    )
    assert point.log_odds == pytest.approx(1, abs=1e-3)  # the eighth of nine, for 8 / (9 + 1)


@pytest.mark.parametrize("method", [(), WELM])
def test_a_wild_value_counts_as_the_end_of_the_range_and_is_named(elmbench, method):
    train, test = rows(300), rows(200, 1)
    fit(elmbench, train, "--folds", 2, *method)
    wild, said = evaluated(elmbench, test.assign(x1=999, x2=np.nan))
    assert wild == evaluated(elmbench, test.assign(x1=train.x1.max(), x2=np.nan))[0]
    assert "'x1' is far outside its training range" in said
    assert "'x2' is empty in 100% of the rows" in elmbench("predict", "m", "test.csv").err
    assert "column" not in evaluated(elmbench, test)[1]


def test_the_estimator_holds_inputs_to_the_range_too():
    X, y = rows(200).to_numpy()[:, :-1], rows(200).label
    model = AutoWELMClassifier(random_state=0).fit(X, y)
    wild, highest = (np.column_stack([X[:, :3], np.full(200, v)]) for v in (999, X[:, 3].max()))
    assert model.decision_function(wild) == pytest.approx(model.decision_function(highest))


def test_rounding_noise_in_a_constant_is_a_constant(elmbench):
    train = rows(200)
    fit(elmbench, train.assign(k=np.where(train.label, 0.1 + 0.2, 0.3)), *WELM)
    assert facts(elmbench)["expected"]["roc_auc"] < 0.9
    same, shifted = (evaluated(elmbench, rows(200, 1).assign(k=k))[0] for k in (0.3, 0.300001))
    assert same == shifted


@pytest.mark.parametrize("repeats", [1, 6])
def test_no_node_of_the_default_model_lies_on_a_training_row(repeats):
    frame = pd.concat([rows(150, signal=0, inputs=6)] * repeats)
    X, y = frame.to_numpy()[:, :-1], frame.label.to_numpy()
    model = AutoWELM().fit(TrainingSet(X, y, 2, Seeds(())))
    chains = [member.layer.steps for member in model.members if hasattr(member, "layer")]
    drawn = [(view(X), nodes) for view, nodes, *_ in chains]
    gaps = [cdist(Z, nodes.centres).min() for Z, nodes in drawn if hasattr(nodes, "centres")]
    assert min(gaps) > 1e-3
    for Z, nodes in ((Z, nodes) for Z, nodes in drawn if hasattr(nodes, "biases")):
        through = np.abs(Z @ nodes.weights.T + nodes.biases) < 1e-12
        assert through.any(axis=0).mean() < 0.05


def test_the_nodes_do_not_know_a_held_out_rows_label():
    gaps = []
    for seed in range(4):
        train, test = (rows(n, seed + n, inputs=40).to_numpy() for n in (300, 2000))
        X, y = train[:, :-1], train[:, -1].astype(int)
        model, held_out = AutoWELM().fit_with_held_out(TrainingSet(X, y, 2, Seeds((seed,))))
        real = roc_auc_score(test[:, -1], model.scores(test[:, :-1]))
        gaps.append(roc_auc_score(y[held_out.rows], held_out.scores) - real)
    assert np.mean(gaps) < 0.06


@pytest.mark.parametrize("method", ["kernel-welm", "cs-svm", "src", "ea-src", "relm-loo", "elm"])
def test_a_model_that_is_its_rows_says_so(elmbench, method):
    small = ("--set", "l=20") if method in ("ea-src", "relm-loo", "elm") else ()
    said = fit(elmbench, rows(60), "--method", method, "--folds", 2, *small).out
    keeps = method not in ("relm-loo", "elm")
    for text in (said, elmbench("data", "info", "m").out):
        assert ("contains training rows" in text) == keeps


def test_so_does_a_default_model_of_an_earlier_format(elmbench):
    (model,) = STORED.glob("format3/models/auto-welm.model")
    assert model_file.load(model).keeps_rows
    assert "contains training rows" in elmbench("data", "info", model).out


def test_a_class_of_one_site_alone_is_refused(elmbench):
    frame = rows(200).assign(site=np.arange(200) % 8)
    frame.assign(label=frame.label.where(frame.site != 0, 2)).to_csv("t.csv", index=False)
    answer = elmbench("fit", "t.csv", "--group", "site", "--out", "m", *WELM)
    assert "split by site, no row of the class '2' is ever tested" in answer.refusal()


@pytest.mark.parametrize("labels", [(False, True), (3, 10), (0.5, 1.5), ("no", "yes"), ("1", "x")])
def test_load_model_gives_the_labels_that_pandas_reads(elmbench, labels):
    frame = rows(100)
    fit(elmbench, frame.assign(label=np.array(labels)[frame.label]), *WELM)
    frame = pd.read_csv("train.csv")
    found = load_model("m").predict(frame)
    assert {type(label) for label in found.tolist()} == {type(labels[0])}
    assert (found == frame.label).mean() > 0.6


def test_a_category_that_pandas_took_for_missing_is_an_error_that_names_the_cure(elmbench):
    frame = rows(100)
    fit(elmbench, frame.assign(cover=np.where(frame.label, "None", "Full")), *WELM)
    with pytest.raises(ValueError, match=r"'None'.*keep_default_na=False"):
        load_model("m").predict(pd.read_csv("train.csv"))
    found = load_model("m").predict(pd.read_csv("train.csv", keep_default_na=False))
    assert list(map(str, found)) == elmbench("predict", "m", "train.csv").out.split()[1:]
