"""Groups, times and counters are found from the values, whatever the columns are called."""

import json
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from support import plan_of, run, write_keel

from elmbench import load_results
from elmbench.datasets import keel_sets
from elmbench.datasets.files import load
from elmbench.datasets.keel_sets import fingerprint, is_published
from elmbench.datasets.names import KEEL_100
from elmbench.errors import InputError

MIDNIGHT = 1_672_531_200
WHO = np.arange(720) // 6


def noise(who=WHO, spread=0.15, seed=0):
    """Each group has its own place and its own class, so there is nothing to learn."""
    rng, count = np.random.default_rng(seed), who.max() + 1
    X = rng.normal(size=(count, 5))[who] + spread * rng.normal(size=(len(who), 5))
    return pd.DataFrame(X.round(3)).add_prefix("x").assign(y=(rng.random(count) < 0.3)[who] * 1)


def numbers(who=WHO):
    return np.random.default_rng(1).choice(900_000, who.max() + 1, replace=False)[who] + 100_000


def names(who=WHO):
    return ["".join(chr(97 + int(digit)) for digit in str(n)) for n in numbers(who)]


def dates(gaps):
    days = pd.Series(pd.to_datetime(MIDNIGHT + 86400 * WHO, unit="s"))
    return days.where(np.random.default_rng(1).random(len(WHO)) >= gaps)


def by_class(numbered):
    return noise(np.arange(600)).sort_values("y").assign(q=numbered)


def walk():
    steps = np.random.default_rng(0).normal(size=(len(WHO), 5))
    frame = noise()
    frame.iloc[:, :5] = steps.cumsum(axis=0).round(2)
    return frame.assign(q=3 * np.arange(len(WHO)))


def crossed():
    other = np.random.default_rng(2).permutation(len(WHO)) // 12
    first, second = noise(seed=3).drop(columns=["x3", "x4"]), noise(other, seed=4)
    return first.assign(
        **second.iloc[:, :3].add_prefix("z"), y=first.y | second.y, p=other, q=names()
    )


LEAKY = {
    "numbers": lambda: noise().assign(q=numbers()).sample(frac=1, random_state=0),
    "names": lambda: noise().assign(q=names()),
    "numbers with gaps": lambda: noise().assign(q=np.where(dates(0.3).isna(), np.nan, numbers())),
    "numbers alone": lambda: noise(spread=50)[["x0", "y"]].assign(q=numbers()),
    "nested": lambda: noise().assign(p=5000 + np.arange(len(WHO)) // 2, q=100 + WHO),
    "crossed": crossed,
    "a long table": lambda: noise(who := np.arange(6000) % 2000).assign(q=numbers(who)),
    "day": lambda: noise().assign(q=WHO),
    "Excel's day": lambda: noise().assign(q=45000 + WHO),
    "Excel's moment": lambda: noise().assign(q=45000.1 + WHO + np.arange(len(WHO)) % 6 / 8),
    "Unix time": lambda: noise().assign(q=MIDNIGHT + 86400 * WHO + np.arange(len(WHO)) % 6 * 977),
    "some dates missing": lambda: noise().assign(q=dates(0.15)),
    "many dates missing": lambda: noise().assign(q=dates(0.4)),
    "a walk": walk,
    "a rising counter": lambda: by_class(10_000 + np.arange(600) * 5 // 2),
    "a falling counter": lambda: by_class(9000 - 2 * np.arange(600)),
    "a counter in each class": lambda: by_class(lambda frame: frame.groupby("y").cumcount()),
}
MISLEADING = ["amount", "age", "region", "product", "birth", "score", "Datum", "客户", "№", "day"]
HEADINGS = st.sampled_from(MISLEADING) | st.text(
    st.characters(categories=["Ll", "Lu", "Lo"]), min_size=1, max_size=9
)


def planned(folder, frame, keys=""):
    frame.to_csv(folder / "t.csv", index=False)
    config = (
        f"datasets: [{{path: t.csv, encoding: utf-8, {keys or 'target: y'}}}]\nmethods: [softmax]"
    )
    return plan_of(folder, config).benchmarks[0]


def learnt_by_heart(X, y, splits):
    """The ROC AUC of scikit-learn's fully grown trees."""
    X, areas = np.nan_to_num(X), []
    for split in splits:
        trees = RandomForestClassifier(6, max_features=0.7, random_state=0)
        trees.fit(X[split.train], y[split.train])
        areas.append(roc_auc_score(y[split.test], trees.predict_proba(X[split.test])[:, 1]))
    return np.mean(areas)


@pytest.mark.parametrize("kind", LEAKY)
@settings(max_examples=4)
@given(st.lists(HEADINGS, min_size=9, max_size=9, unique_by=str.casefold))
def test_noise_scores_chance_under_any_header(tmp_path_factory, kind, headings):
    frame = LEAKY[kind]()
    keys = f"header: true, target: '{list(frame).index('y') + 1}'"
    renamed = frame.set_axis(headings[: frame.shape[1]], axis=1)
    found = planned(tmp_path_factory.mktemp("t"), renamed, keys)
    assert learnt_by_heart(found.data.X, found.data.y, found.splits) < 0.62


@pytest.mark.parametrize("kind", LEAKY)
def test_those_tables_do_leak_if_their_rows_are_shuffled(tmp_path, kind):
    frame = LEAKY[kind]()
    found = planned(tmp_path, frame, "target: y, group: false, time: false")
    X = frame.drop(columns="y").select_dtypes("number").to_numpy()
    assert learnt_by_heart(X, found.data.y, found.splits) > 0.65


def test_a_run_with_inner_folds_reports_chance(elmbench, tmp_path):
    kinds = {"a": "numbers", "b": "crossed", "c": "Unix time", "d": "many dates missing"}
    for name, kind in kinds.items():
        LEAKY[kind]().rename(columns={"y": "class"}).to_csv(tmp_path / f"{name}.csv", index=False)
    text = "datasets: [a.csv, b.csv, c.csv, d.csv]\nmethods: {welm-w1: {C: [2^10, 2^20], l: 150}}"
    assert not run(tmp_path, text).failures
    scores = load_results(tmp_path / "out", "validated").groupby("dataset")
    assert (scores[["gmean", "validation_gmean"]].mean() < 0.62).all(axis=None)
    assert elmbench("report", "--results", "out").code == 0


@pytest.mark.parametrize(
    ("values", "keys", "stays"),
    [
        (numbers(), "", False),
        (numbers(), ", numeric: q", True),
        (names(), "", True),
        (np.random.default_rng(0).lognormal(10, 1, 120).astype(int)[WHO], "", True),
    ],
    ids=["a code", "a code that is wanted", "a name", "an income"],
)
def test_a_found_group_stays_an_input_unless_it_is_a_bare_code(tmp_path, values, keys, stays):
    data = planned(tmp_path, noise().assign(q=values), "target: y" + keys).data
    assert (data.layout.group, data.columns[-1].name == "q") == ("q", stays)


def test_the_patient_is_the_group_and_not_her_age_or_town(tmp_path):
    rng = np.random.default_rng(0)
    traits = {"a": rng.integers(18, 90, 120)[WHO], "t": names(rng.integers(15, size=120)[WHO])}
    data = planned(tmp_path, noise().assign(**traits, q=numbers())).data
    assert (data.layout.group, len(np.unique(data.grouping.keys))) == ("q", 120)


def test_one_ill_patient_is_refused_under_any_name(tmp_path):
    with pytest.raises(InputError, match=r"cannot be split by q.*--no-group"):
        planned(tmp_path, noise(WHO // 2).assign(y=(WHO < 2) * 1, q=numbers(WHO // 2)))


def ordinary(n=800):
    rng = np.random.default_rng(0)
    age, shop = rng.integers(18, 90, n), rng.integers(40, size=n)
    frame = pd.DataFrame({"a": age, "b": (age + rng.normal(size=n)).round(1), "c": names(shop)})
    frame = frame.assign(d=rng.normal(size=n).round(2), e=rng.integers(24, size=n))
    frame = frame.assign(y=(rng.random(n) < expit((age - 70) / 4)) * 1)
    yield "age", frame
    yield "sorted by age", frame.sort_values("a")
    yield "age decides", frame.assign(y=(age > 70) * 1)
    yield "risky shops", frame.assign(y=(rng.random(n) < np.where(shop % 5, 0.03, 0.8)) * 1)
    yield "night hours", frame.assign(y=(frame.e < 4) * 1)
    amounts = np.sort(rng.lognormal(8, 1, n).astype(int))
    yield "a sorted amount decides", frame.assign(f=amounts, y=(amounts > 9000) * 1)
    yield "a default decides", frame.assign(f=np.where(frame.y, 0, rng.permutation(amounts)))


@pytest.mark.parametrize(("name", "frame"), list(ordinary()), ids=lambda own: str(own)[:24])
def test_measurements_and_categories_are_no_groups(tmp_path, name, frame):
    data = planned(tmp_path, frame).data
    assert (data.grouping, len(data.columns)) == (None, frame.shape[1] - 1)


def test_a_count_that_is_mostly_zero_is_no_group_though_alike_rows_share_it(tmp_path):
    rng = np.random.default_rng(0)
    counts = np.where(rng.random(120) < 0.5, 0, rng.geometric(0.03, 120))[WHO]
    frame = noise().assign(q=counts)
    frame.iloc[:, :5] += rng.normal(size=(len(WHO), 5)) / 1e4
    assert planned(tmp_path, frame).data.layout.group != "q"


def test_rows_of_nobody_do_not_make_one_group(tmp_path):
    frame = noise(who := np.append(WHO, 120 + np.arange(400)))
    found = planned(tmp_path, frame.assign(q=np.where(who < 120, numbers(who), 0)))
    assert found.data.layout.group == "q"
    assert max(len(split.test) for split in found.splits) < len(frame) / 4


def test_a_matrix_loses_its_code_in_training_and_in_new_rows(elmbench):
    frame = noise().assign(q=numbers())
    np.savez("t.npz", X=frame.drop(columns="y").to_numpy(), y=frame.y)
    quick = ("--method=welm-w1", "--set=C=64", "--set=l=10", "--jobs=1")
    assert "'x6' looks like an identifier" in elmbench("fit", "t.npz", *quick, "--out=m").err
    assert len(elmbench("predict", "m", "t.npz").out.split()) == len(frame) + 1
    assert json.loads(elmbench("evaluate", "m", "t.npz", "--json").out)["rows"] == len(frame)


def write_folds(folder, X, y):
    folds = np.arange(len(y)) % 5
    for fold in range(5):
        for part, rows in (("tra", folds != fold), ("tst", folds == fold)):
            write_keel(folder / f"own-5-{fold + 1}{part}.dat", X[rows], y[rows])
    return [np.count_nonzero(folds == fold) for fold in range(5)]


def test_own_folds_keep_their_test_rows_and_lose_the_copies_of_them(tmp_path):
    frame = noise(np.arange(300))
    frame = pd.concat([frame, *[frame[frame.y == 1]] * 2]).sample(frac=1, random_state=0)
    sizes = write_folds(tmp_path / "own", frame.to_numpy()[:, :5], frame.y.to_numpy())
    config = "datasets: [own, {path: own, label: leaky, group: false}]\nmethods: [softmax]"
    own, leaky = plan_of(tmp_path, config).benchmarks
    assert [len(split.test) for split in own.splits] == sizes
    areas = [learnt_by_heart(b.data.X, b.data.y, b.splits) for b in (own, leaky)]
    assert (areas[0] < 0.6, areas[1] > 0.9) == (True, True)
    pairs = zip(leaky.splits, own.splits, strict=True)
    count = sum(len(before.train) - len(after.train) for before, after in pairs)
    assert any(f"{count} training row(s) are left out" in note for note in own.data.notes)
    assert own.data.grouping.of_copies


def test_a_test_file_that_is_the_training_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"are copies of the test rows.*--no-group"):
        planned(tmp_path, noise(np.arange(100)), "target: y, test: t.csv")


def test_keels_sets_keep_their_copies_under_any_name(tmp_path):
    data = keel_sets.load_packaged("yeast4").data
    write_folds(tmp_path / "keel", data.X, data.y)
    write_folds(tmp_path / "other", data.X[1:], data.y[1:])
    keel, other = plan_of(tmp_path, "datasets: [keel, other]\nmethods: [softmax]").benchmarks
    assert (keel.checksum, keel.data.notes) == (load(tmp_path / "keel").checksum, ())
    assert other.checksum != load(tmp_path / "other").checksum


def test_the_stored_fingerprints_are_those_of_the_packaged_sets():
    stored = json.loads(files("elmbench.datasets").joinpath("published.json").read_text())
    for name in KEEL_100:
        data = keel_sets.load_packaged(name).data
        assert (stored[name], is_published(data)) == (fingerprint(data), True)


def test_every_official_partition_is_recognised(real_data):
    folders = sorted(real_data("keel").glob("*/*/"))
    assert [is_published(load(folder).whole) for folder in folders] == [True] * 42
