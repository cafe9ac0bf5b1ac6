"""The forests and boosters with a grid, held to their libraries' own answers."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from support import blobs, plan_of, rows_of

from elmbench.errors import InputError
from elmbench.fitting.fold import training_set
from elmbench.fitting.scoring import score_cells
from elmbench.methods import TrainingSet
from elmbench.methods.registry import built_in
from elmbench.methods.rivals import seed_of
from elmbench.methods.trees import ExtraTrees, Forest
from elmbench.ranking import per_class
from elmbench.results.manifest import RAW_INPUTS
from elmbench.seeds import Seeds

SEEDS = Seeds(("trees",))


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("sizes", [(150, 40), (90, 60, 30)])
def test_a_forest_that_is_cut_back_is_one_that_stopped_there(sizes, balanced):
    X, y = blobs(sizes, inputs=1)  # with one input, no draw depends on the nodes that came before
    train, new = TrainingSet(X, y, len(sizes), SEEDS), np.linspace(-2, 4, 200)[:, None]
    settings = {"max_features": 1.0, "n_estimators": 10}
    cells = [Forest(balanced=balanced, min_samples_split=m, **settings) for m in (2, 7, 30, 999)]
    for cell, outcome in zip(cells, Forest.evaluate(cells, train, new), strict=True):
        shares = (
            RandomForestClassifier(
                **settings,
                min_samples_split=cell.min_samples_split,
                class_weight="balanced" if balanced else None,
                random_state=seed_of(train),
            )
            .fit(X, y)
            .predict_proba(new)
        )
        expected = shares[:, 1:] - shares[:, :1] if len(sizes) == 2 else shares
        assert outcome.scores == pytest.approx(expected)
        assert (cell.fit(train).scores(new) == outcome.scores).all()


def test_whole_extra_trees_are_the_librarys():
    X, y = blobs((60, 40, 20))
    train = TrainingSet(X[::2], y[::2], 3, SEEDS)
    cell = ExtraTrees(balanced=False, max_features="sqrt", min_samples_split=2)
    theirs = ExtraTreesClassifier(random_state=seed_of(train)).fit(train.X, train.y)
    assert cell.fit(train).scores(X[1::2]) == pytest.approx(theirs.predict_proba(X[1::2]))


@pytest.fixture
def raw(tmp_path):
    """A table whose class goes with every other level, and with a gap."""
    rng = np.random.default_rng(0)
    level, size = rng.integers(12, size=900), rng.normal(size=900).round(3)
    y = rng.random(900) < np.where(level % 2, 0.5, 0.05)
    frame = pd.DataFrame({"kind": np.array(list("abcdefghijkl"))[level], "size": size})
    frame.loc[y & (rng.random(900) < 0.4), "size"] = np.nan
    frame.assign(label=y * 1).to_csv(tmp_path / "raw.csv", index=False)
    return lambda entry, data="raw.csv": plan_of(
        tmp_path, f"datasets: [{data}]\nmethods:\n  {entry}"
    )


def theirs_of(name, rounds, seed):
    if name == "lightgbm":
        return LGBMClassifier(num_leaves=4, n_estimators=rounds, verbose=-1, random_state=seed)
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    settings = {"learning_rate": 0.1, "cat_features": ["kind"], "random_seed": seed}
    return CatBoostClassifier(rounds, depth=2, **settings, **quiet)


@pytest.mark.parametrize(
    ("name", "grid", "rounds"),
    [
        ("lightgbm", "num_leaves: 4, n_estimators: [9, 30]", 9),
        ("catboost", "depth: 2, iterations: [200, 230]", 200),
    ],
)
def test_a_booster_gets_levels_and_gaps_as_from_a_data_frame(raw, name, grid, rounds):
    plan = raw(f"{name}: {{balanced: false, {grid}}}")
    (task, *_), cells = plan.tasks(), plan.grids[0].blocks[0].cells
    fold = rows_of(plan, task)
    train, prepare, _ = training_set(fold, slice(None), cells[0], SEEDS)
    assert np.array_equal(train.X[:, 0], fold.X_train[:, 0])
    assert np.array_equal(np.isnan(train.X), np.isnan(fold.X_train))

    def frame(X):
        return pd.DataFrame({"kind": pd.Categorical(X[:, 0].astype(int)), "size": X[:, 1]})

    theirs = theirs_of(name, rounds, seed_of(train)).fit(frame(train.X), train.y)
    shares = theirs.predict_proba(frame(prepare(fold.X_test)))
    ours = score_cells(cells, fold, SEEDS, keep_scores=True)[1].scores
    assert ours[0] == pytest.approx(per_class(shares[:, 1:] - shares[:, :1]))
    assert ours[1] != pytest.approx(ours[0])


def test_few_rounds_of_catboost_do_not_depend_on_the_grid():
    X, y = blobs()
    train, kind = TrainingSet(X, y, 2, SEEDS), built_in("catboost")
    cells = [kind(balanced=True, depth=2, iterations=rounds) for rounds in (5, 220)]
    assert (next(kind.evaluate(cells, train, X)).scores == cells[0].fit(train).scores(X)).all()


@pytest.mark.parametrize(
    ("entry", "data", "is_raw"),
    [
        ("tuned-lightgbm: {}", "raw.csv", True),
        ("tuned-catboost: {}", "{name: glass0, missing_share: 0.1}", True),
        ("tuned-lightgbm: {}", "glass0", False),
        ("tuned-lightgbm: {}", "{path: raw.csv, select_features: 3}", False),
        ("tuned-lightgbm: {resample: imblearn.over_sampling.SMOTE}", "raw.csv", False),
        ("tuned-forest: {}", "raw.csv", False),
    ],
)
def test_only_the_results_that_raw_inputs_move_are_revised(raw, entry, data, is_raw):
    plan = raw(entry, data)
    cell = plan.grids[0].blocks[0].cells[0]
    train = training_set(rows_of(plan, plan.tasks()[0]), slice(None), cell, SEEDS)[0]
    assert (RAW_INPUTS in plan.groups[0].revised) == np.isnan(train.X).any() == is_raw


def test_numbers_without_gaps_reach_a_booster_as_they_reach_an_elm(raw):
    plan = raw("{lightgbm: {}, elm: {}}", "glass0")
    fold = rows_of(plan, plan.tasks()[0])
    ours, elms = (training_set(fold, slice(None), g.blocks[0].cells[0], SEEDS) for g in plan.grids)
    assert np.array_equal(ours[0].X, elms[0].X)


@pytest.mark.parametrize("name", ["elm", "welm-w1"])
def test_a_tuned_elm_is_that_elm_with_a_threshold(raw, name):
    grid = "C: [1, 1024], l: 20"
    plan = raw(f"{{tuned-{name}: {{{grid}}}, {name}: {{{grid}, threshold: gmean}}}}", "yeast4")
    fold = rows_of(plan, plan.tasks()[0])
    named, asked = (score_cells(g.blocks[0].cells, fold, SEEDS)[0].counts for g in plan.grids)
    assert np.array_equal(named, asked)
    assert (named[:, 1, 1] > 0).all()
    with pytest.raises(InputError, match="give `resample` and `threshold` to `elm`"):
        raw(f"tuned-{name}: {{resample: imblearn.over_sampling.SMOTE}}")
