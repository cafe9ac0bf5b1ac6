"""`welm` with a user's weighting or features, and the layer that her own method can share."""

from typing import Literal

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from support import blobs, plan_of, run, split_of, start, write

from elmbench import WELMClassifier, load_model, load_results
from elmbench.methods import WeightSearch
from elmbench.methods.de_welm import DEWELM
from elmbench.parts.features import nested

MINE = """
import numpy as np
from sklearn.kernel_approximation import RBFSampler
from elmbench.methods import Method
from elmbench.methods.models import Chain, HiddenLayer, Joined, Network

def w1(train):
    return 1 / np.bincount(train.y)[train.y]

def near(train, power=1.0):
    return np.exp(-power * np.abs(train.X).sum(axis=1)) / train.class_sizes[train.y]

def by_cell(train, C, l):
    return np.where(train.y, C, l)

def shared(train, l):
    return train.hidden_layer(l)

def linked(train, n_nodes):
    layer = train.hidden_layer(n_nodes)
    return lambda X: np.hstack([layer(X), X, np.ones((len(X), 1))])

def pairs(train, l):
    W = train.seeds.rng("pairs").normal(size=(l // 2, train.X.shape[1]))
    return lambda X: np.stack([np.sin(X @ W.T), np.cos(X @ W.T)], axis=2).reshape(len(X), -1)

def rescaled(train, l):
    layer = train.hidden_layer(l)
    return lambda X: layer(X) / l**0.5

def odd_in_the_middle(train, l):
    return train.hidden_layer(l, activation="tanh" if l == 9 else None)

def fourier(train, l, gamma=0.5):
    return RBFSampler(n_components=l, gamma=gamma, random_state=0).fit(train.X)

def squares(train):
    return lambda X: np.hstack([X, X * X])

def from_parts(train, l):
    W = train.seeds.rng("mine").normal(size=(l, train.X.shape[1]))
    return Joined((HiddenLayer(W, np.ones(l), "tanh"), Chain()))

class Copy(Method):
    C: float
    l: int

    def fit(self, train):
        layer, w = train.hidden_layer(self.l), w1(train)
        H = layer(train.X)
        system = np.eye(self.l) / self.C + (H.T * w) @ H
        return Network(layer, np.linalg.solve(system, (H.T * w) @ train.targets))
"""
GRID = "C: [4, 4096], l: [4, 9, 30]"


def cells_of(folder, entry, source=MINE):
    write(folder / "mine.py", source)
    plan = plan_of(folder, f"datasets: [glass0]\nmethods:\n  m: {{{entry}}}")
    return [block.cells for block in plan.grids[0].blocks]


def test_a_copy_of_w1_gives_its_results_by_any_public_way(tmp_path):
    write(tmp_path / "mine.py", MINE)
    entries = {
        "ours": "method: welm-w1",
        "plain": "method: welm",
        "weights": "method: welm, weighting: 'mine.py:w1'",
        "both": "method: welm, weighting: 'mine.py:w1', features: 'mine.py:shared'",
        "class": "method: 'mine.py:Copy'",
    }
    methods = "".join(f"\n  {label}: {{{entry}, {GRID}}}" for label, entry in entries.items())
    text = f"datasets: [glass2, new-thyroid]\nsplit: {{folds: 2}}\nmethods:{methods}"
    assert not run(tmp_path, text).failures
    rows = load_results(tmp_path / "out").sort_values(["dataset", "fold", "param_C", "param_l"])
    counts = (rows.test_confusion + "|" + rows.validation_confusion).groupby(rows.method).agg(tuple)
    assert (len(counts), counts.nunique()) == (5, 1)
    assert len(set(counts.iloc[0])) > 12


@pytest.mark.parametrize(
    "entry",
    [
        "weighting: 'mine.py:near', power: [0.5, 2]",
        "weighting: 'mine.py:by_cell'",
        "weighting: [null, w2], features: direct-links",
        "features: reduced-kernel, l: [4, 171, 500, 600]",
        "features: 'mine.py:shared', activation: relu, weight_scale: fan-in",
        *(f"features: 'mine.py:{name}'" for name in ("linked", "pairs", "rescaled", "squares")),
        "features: 'mine.py:odd_in_the_middle'",
        "features: 'mine.py:fourier', gamma: [0.1, 1]",
    ],
)
def test_every_cell_is_weighted_ridge_on_its_own_features(tmp_path, entry):
    train, X_test, _ = split_of("glass0")
    grid = "C: [4, 4096]" if " l: " in entry else GRID
    for cells in cells_of(tmp_path, f"method: welm, {grid}, {entry}"):
        outcomes = type(cells[0]).evaluate(cells, train, X_test)
        for cell, outcome in zip(cells, outcomes, strict=True):
            layer, ridge = cell.feature_layer(train), Ridge(1 / cell.C, fit_intercept=False)
            ridge.fit(layer(train.X), 2 * train.y - 1, cell.weights(train))
            expected = ridge.predict(layer(X_test))
            assert outcome.scores[:, 0] == pytest.approx(expected, abs=1e-5)
            assert cell.fit(train).scores(X_test)[:, 0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "widths"),
    [
        ("'mine.py:shared'", [4, 9, 30]),
        ("'mine.py:linked'", [14, 19, 40]),
        ("'mine.py:pairs'", [4, 8, 30]),
        ("'mine.py:squares'", [18, 18, 18]),
        ("direct-links", [13, 18, 39]),
        ("reduced-kernel", [4, 9, 30]),
        ("'mine.py:rescaled'", None),
        ("'mine.py:odd_in_the_middle'", None),
    ],
)
def test_nested_features_are_found_without_asking(tmp_path, name, widths):
    train = split_of("glass0")[0]
    cells = {c.l: c for c in cells_of(tmp_path, f"method: welm, features: {name}, {GRID}")[0]}
    found = nested(lambda l: cells[l].feature_layer(train), sorted(cells), train.X)
    assert (found and sorted(found.widths.values())) == widths


def test_a_function_gets_the_cells_settings(tmp_path):
    train = split_of("glass0")[0]
    entry = "weighting: 'mine.py:near', features: 'mine.py:shared', activation: tanh, power: 3"
    ((cell,),) = cells_of(tmp_path, f"method: welm, C: 1, l: 5, {entry}")
    layer, sizes = train.hidden_layer(5), np.bincount(train.y)[train.y]
    H = np.tanh(train.X @ layer.weights.T + layer.biases)
    assert cell.feature_layer(train)(train.X) == pytest.approx(H)
    assert cell.weights(train) == pytest.approx(np.exp(-3 * np.abs(train.X).sum(axis=1)) / sizes)


def test_kernel_welm_takes_a_weighting_too(tmp_path):
    train, X_test, _ = split_of("glass0")
    source = "import numpy as np\ndef f(train, C): return np.where(train.y, 1, 1 / C)"
    entry = "method: kernel-welm, C: [1, 64], gamma: 1, weighting: 'mine.py:f'"
    (cells,) = cells_of(tmp_path, entry, source)
    for cell, outcome in zip(cells, type(cells[0]).evaluate(cells, train, X_test), strict=True):
        ridge = KernelRidge(alpha=1 / cell.C, kernel="rbf", gamma=1)
        ridge.fit(train.X, 2 * train.y - 1, np.where(train.y, 1, 1 / cell.C))
        assert outcome.scores[:, 0] == pytest.approx(ridge.predict(X_test), abs=1e-6)


@pytest.mark.slow
def test_an_edit_to_the_function_is_computed_again_and_a_comment_is_not(tmp_path):
    entry = "{method: welm, weighting: 'mine.py:w1', C: 64, l: 9}"
    smote = "{<<: *m, resample: imblearn.over_sampling.SMOTE}"
    methods = f"  mine: &m {entry}\n  sampled: {smote}\n  welm: {{C: 64, l: 9}}"
    write(tmp_path / "c.yaml", f"datasets: [glass0]\nsplit: {{folds: 2}}\nmethods:\n{methods}")

    def computed(source):
        write(tmp_path / "mine.py", source)
        return start("run", "c.yaml", cwd=tmp_path).communicate()[1].split(" tasks computed")[0][-1]

    assert [computed(own) for own in (MINE, f"{MINE}# a remark", MINE.replace("1 /", "9 /"))] == [
        *"604"
    ]


@pytest.mark.slow
def test_a_file_that_the_function_opens_counts_too(tmp_path):
    source = "def f(train): return train.y + float(open(__file__.replace('mine.py', 'w')).read())"
    write(tmp_path / "mine.py", source)
    entry = "{method: welm, weighting: 'mine.py:f', C: 64, l: 9}"
    write(tmp_path / "c.yaml", f"datasets: [glass0]\nsplit: {{folds: 2}}\nmethods: {{m: {entry}}}")
    for weight, computed in ("12", "10", "22"):
        write(tmp_path / "w", weight)
        assert f"{computed} tasks computed" in start("run", "c.yaml", cwd=tmp_path).communicate()[1]


@pytest.mark.parametrize(
    ("entry", "source", "message"),
    [
        ("weighting: w3", "", "weighting: must be None, 'w1'"),
        ("weighting: mine.py", "", "weighting: name the class or function too"),
        ("weighting: 'mine.py:wieghts'", "def weights(train): 1", "did you mean 'weights'"),
        ("weighting: 'mine.py:f'", "f = 3", r"must be a function, such as weighting\(train\)"),
        ("features: 'mine.py:f'", "def f(): 1", r"such as features\(train, l\)"),
        ("weighting: 'mine.py:f'", "def f(X, y): 1", "y is required"),
        ("weighting: 'mine.py:f'", "def f(train, grid=3): 1", "'grid', which is taken"),
        ("weighting: 'mine.py:f', powr: 2", "def f(train, power=1): 1", "did you mean 'power'"),
        ("gamma: 2", "", "gamma is no argument of weighting w1 or features random"),
    ],
)
def test_mistakes_in_a_config(tmp_path, entry, source, message):
    with pytest.raises(ValueError, match=message):
        cells_of(tmp_path, f"method: welm, C: 1, l: 5, {entry}", source)


def test_a_recipe_has_no_slot_that_it_fixes(tmp_path):
    with pytest.raises(ValueError, match="unknown key 'weighting'"):
        cells_of(tmp_path, "method: welm-w1, weighting: 'mine.py:w1'")


@pytest.mark.parametrize(
    ("slot", "function", "message"),
    [
        ("weighting", lambda train: [1, 2], r"each of the 80 rows, but gave the shape \(2,\)"),
        ("weighting", lambda train: None, "but gave nothing"),
        ("weighting", lambda train: train.y - 0.5, "not negative, but one is -0.5"),
        ("weighting", lambda train: np.where(train.y, np.nan, 1), "one is nan"),
        ("weighting", lambda train: 0 * train.y, "every row a weight of 0"),
        ("weighting", lambda train: train.X.sort(), "read-only"),
        ("features", lambda train, l: train.X, "test rows need it too; got ndarray"),
        ("features", lambda train, l: lambda X: X[:, 0], "must be a matrix"),
        ("features", lambda train, l: lambda X: np.where(X > 0, X, np.inf), "must be finite"),
    ],
)
def test_a_wrong_answer_from_a_function_is_named(slot, function, message):
    with pytest.raises(ValueError, match=message):
        WELMClassifier(**{slot: function}).fit(*blobs())


def test_features_that_learn_from_the_labels_promise_no_skill_on_noise():
    def memorise(train, l):
        return lambda X: train.targets[cdist(X, train.X).argmin(axis=1)]

    X, y = np.random.default_rng(0).normal(size=(200, 5)), np.arange(200) % 2
    estimator = WELMClassifier(features=memorise, random_state=0).fit(X, y)
    assert (estimator.predict(X) == y).all()
    new = np.random.default_rng(1).normal(size=(200, 5))
    assert estimator.predict_proba(new) == pytest.approx(0.5, abs=0.2)


def test_fit_saves_features_made_of_layers_and_refuses_a_bare_function(elmbench, tmp_path):
    (X, y), _ = blobs((90, 30)), write(tmp_path / "mine.py", MINE)
    frame = pd.DataFrame(X, columns=list("abc"))
    frame.assign(label=y).to_csv(tmp_path / "t.csv", index=False)
    fit = ("fit", "t.csv", "--method", "welm", "--folds", 2, "--set", "C=1,64", "--set", "l=9")
    own = ("--set", "weighting=mine.py:w1", "--set", "features=mine.py:from_parts")
    assert elmbench(*fit, *own, "--out", "m").code == 0
    refusal = elmbench(*fit, "--set", "features=mine.py:linked", "--out", "n").refusal()
    assert "build them from the layers" in refusal
    (tmp_path / "mine.py").unlink()
    assert (load_model("m").predict(frame) == y).mean() > 0.7
    assert "training rows" in elmbench(*fit, "--set", "features=reduced-kernel", "--out", "k").out


class Seeing(WeightSearch):
    activation: Literal["tanh", "softsign"] = "tanh"

    def search(self, problem, rng):
        return np.exp(problem.X[:, 0]) * (1 + problem.y)


def test_a_search_sees_the_inputs_in_the_order_of_its_weights():
    train = split_of("glass0")[0]
    weights = Seeing(C=1, l=5).find(train).weights
    assert weights == pytest.approx(np.exp(train.X[:, 0]) * (1 + train.y))


def test_a_subclass_gets_the_activation_that_it_asks_for_under_a_key_of_its_own():
    train = split_of("glass0")[0]
    assert Seeing(C=1, l=5).fit(train).layer(train.X).min() < 0
    assert Seeing.results_revision > DEWELM.results_revision
    with pytest.raises(ValueError, match="unknown activation 'softsign'"):
        Seeing(C=1, l=5, activation="softsign").fit(train)
