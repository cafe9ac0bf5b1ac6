"""Label noise, imbalance and gaps: what methods are given, what is stored, and what is shown."""

import shutil
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import MinMaxScaler
from support import blobs, plan_of, run, table_of

from elmbench import load_results
from elmbench.errors import InputError
from elmbench.fitting.fold import fold_of
from elmbench.report.catalogue import figures
from elmbench.report.report import Report

METHODS = "methods: {welm-w1: {C: [1, 2^10], l: 12}, elm: {C: 64, l: 12}}\nsplit: {folds: 3}\n"
STUDY = f"""
datasets:
  - haberman
  - ecoli1
  - pima
  - {{name: pima, label_noise: 0, imbalance: [0, 5, 20]}}
  - {{name: glass0, label_noise: 0, missing_share: [0.2, 0.5]}}
label_noise: [0, 0.1, 0.3]
{METHODS}"""


def folds_of(folder, entry, fold=2):
    plan = plan_of(folder, f"datasets: [{{{entry}}}]\nmethods: [src]")
    return [fold_of(benchmark, fold) for benchmark in plan.benchmarks]


def assert_same_test_rows(folds):
    for own in folds:
        assert np.array_equal(own.X_test, folds[0].X_test)
        assert np.array_equal(own.y_test, folds[0].y_test)


@pytest.mark.parametrize("name", ["pima", "new-thyroid"])
def test_noise_changes_that_share_of_each_class_and_grows_by_adding(tmp_path, name):
    plain, *noisy = folds = folds_of(tmp_path, f"name: {name}, label_noise: [0, 0.1, 0.4]")
    assert_same_test_rows(folds)
    sizes, wrong = np.bincount(plain.y_train), [own.y_train != plain.y_train for own in noisy]
    for share, own, changed in zip((0.1, 0.4), noisy, wrong, strict=True):
        assert np.array_equal(own.X_train, plain.X_train)
        assert np.bincount(plain.y_train[changed]).tolist() == [round(share * n) for n in sizes]
    assert np.array_equal(noisy[1].y_train[wrong[0]], noisy[0].y_train[wrong[0]])
    assert confusion_matrix(plain.y_train, noisy[1].y_train).all()


def test_imbalance_thins_only_the_rare_class(tmp_path):
    folds = folds_of(tmp_path, "name: pima, imbalance: [0, 5, 20, 30]")
    assert_same_test_rows(folds)
    assert [np.bincount(f.y_train).tolist() for f in folds[1:]] == [[400, 80], [400, 20], [400, 13]]
    rows = [{(*row, y) for row, y in zip(f.X_train, f.y_train, strict=True)} for f in folds]
    assert all(fewer < more for more, fewer in pairwise(rows))


def test_a_set_that_is_as_imbalanced_already_stays_with_a_note(tmp_path):
    text = "datasets: [{name: ecoli3, imbalance: [0, 5, 20]}]\nmethods: [src]"
    plain, mild, severe = plan_of(tmp_path, text).benchmarks
    assert np.array_equal(fold_of(mild, 1).X_train, fold_of(plain, 1).X_train)
    assert ["5 or more already" in "".join(own.data.notes) for own in (mild, severe)] == [1, 0]


def test_gaps_take_that_share_of_training_values(tmp_path):
    plain, *gappy = folds = folds_of(tmp_path, "name: abalone9-18, missing_share: [0, 0.1, 0.5]")
    assert_same_test_rows(folds)
    few, many = (np.isnan(own.X_train) for own in gappy)
    assert (few.mean(), many.mean()) == pytest.approx((0.1, 0.5), abs=0.02)
    assert many[few].all()
    assert np.array_equal(gappy[1].X_train[~many], plain.X_train[~many])
    assert np.array_equal(gappy[1].y_train, plain.y_train)


def test_copies_of_a_row_stay_copies(tmp_path):
    X, y = blobs((90, 30), inputs=5)
    table = pd.DataFrame(X, columns=list("abcde")).assign(label=y)
    pd.concat([table, table]).to_csv(tmp_path / "twice.csv", index=False)
    (fold,) = folds_of(tmp_path, "path: twice.csv, missing_share: 0.3")
    gaps = pd.DataFrame(np.isnan(fold.X_train)).groupby(fold.grouping.keys)
    assert (gaps.size().min(), gaps.nunique().max().max(), gaps.max().any().all()) == (2, 1, True)


def test_a_method_learns_and_validates_on_noise_but_is_tested_on_the_truth(tmp_path):
    text = """
datasets: [{name: pima, label_noise: 0.3}]
methods: {m: {method: sklearn.neighbors.NearestCentroid}}
inner_folds: 3
seeds: 2
"""
    run(tmp_path, text, jobs=1)
    fold = fold_of(plan_of(tmp_path, text).benchmarks[0], 1)
    scale = MinMaxScaler((-1, 1)).fit(fold.X_train).transform
    model = NearestCentroid().fit(scale(fold.X_train), fold.y_train)
    expected = confusion_matrix(fold.y_test, model.predict(scale(fold.X_test)))
    assert expected.sum(axis=1).tolist() == [100, 54]
    for row in load_results(tmp_path / "out").query("fold == 1").itertuples():
        assert row.test_confusion == " ".join(map(str, expected.ravel()))
        validated = np.array(row.validation_confusion.split(), dtype=int).reshape(2, 2)
        assert validated.sum(axis=1).tolist() == [400 - 120 + 64, 214 - 64 + 120]


def test_all_conditions_at_once_on_rows_in_time(tmp_path):
    X, y = blobs((240, 120))
    table = pd.DataFrame(X, columns=list("abc")).assign(label=y).sample(frac=1, random_state=0)
    table.assign(day=pd.date_range("2020-01-01", periods=360)).to_csv(
        tmp_path / "t.csv", index=False
    )
    entry = "{path: t.csv, imbalance: 4, label_noise: 0.2, missing_share: 0.1}"
    assert not run(tmp_path, f"datasets: [{entry}]\n{METHODS}", jobs=1).failures
    rows = load_results(tmp_path / "out", "validated")
    assert set(rows.dataset) == {"t@label_noise=0.2@imbalance=4@missing_share=0.1"}
    assert rows.query("method == 'welm-w1'").gmean.mean() > 0.6


def test_levels_share_their_hidden_layers(tmp_path):
    """The noise is too slight to change a label."""
    run(tmp_path, f"datasets: [haberman]\nlabel_noise: [0, 0.001]\n{METHODS}", jobs=1)
    plain, slight = (own for _, own in load_results(tmp_path / "out").groupby("label_noise"))
    for column in ("roc_auc", "test_confusion"):
        assert plain[column].tolist() == slight[column].tolist()


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("name: glass4, imbalance: [20, 100]", "glass4@imbalance=100 leaves too few rows: 1 of"),
        ("name: glass4, imbalance: 60", "2 of the .* 3 inner folds need one each"),
        ("name: zoo-3, label_noise: 0.7", "a class needs 2 with the right label"),
        ("name: pima, label_noise: [10, 20]", "label_noise: must be a share .* got 10"),
        ("name: pima, missing_share: 1", "missing_share: must be a share"),
        ("name: pima, missing_share: -0.1", "missing_share: must be a share"),
        ("name: pima, imbalance: 0.1", "imbalance: must be the largest class over the rare one"),
        ("name: pima, label_noise: [0.1, 0.1]", "lists a level twice"),
        ("name: pima, label_noise: []", "must not be empty"),
        ("name: pima, label_noise: 10%", "must be a number"),
        ("name: pima, label_noise: 0}, {name: pima, split: {folds: 2}", "two data sets are called"),
    ],
)
def test_a_bad_level_is_refused_in_planning(tmp_path, entry, cause):
    with pytest.raises(InputError, match=cause):
        plan_of(tmp_path, f"datasets: [{{{entry}}}]\nmethods: {{elm: {{C: [1, 2], l: 5}}}}")


def test_a_method_that_is_limited_to_a_set_runs_on_its_levels(tmp_path):
    text = """
datasets: [{name: pima, label_noise: [0.1, 0.2]}, appendicitis]
methods: {src: {datasets: [pima]}, b: {method: src, datasets: ["pima@label_noise=0.2"]}}
"""
    pairs = [(run.benchmark.conditions, run.grid.label) for run in plan_of(tmp_path, text).groups]
    assert pairs == [({"label_noise": n}, m) for n, m in ((0.1, "src"), (0.2, "src"), (0.2, "b"))]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    assert not run(folder, STUDY).failures
    return folder / "out"


def table(elmbench, results, *options):
    answer = elmbench("report", "--results", results, "--format", "csv", *options)
    assert answer.code == 0, answer.err
    return table_of(answer.out)


def test_level_0_is_the_plain_set_and_levels_resume(elmbench, study, tmp_path):
    run(tmp_path, f"datasets: [haberman, ecoli1, pima]\n{METHODS}", jobs=1)
    assert table(elmbench, "out") == table(elmbench, study, "--level", "label_noise=0")
    shutil.copytree(study, tmp_path / "copy")
    summary = run(tmp_path, STUDY.replace("0.2, 0.5", "0.2, 0.4, 0.5"), "copy", jobs=1)
    assert (summary.computed, summary.reused) == (2 * 3, 13 * 2 * 3)


def test_each_level_has_a_row_and_a_column_but_a_set_one_family(elmbench, study):
    rows = table(elmbench, study)
    assert list(rows)[:3] == ["haberman", "haberman@label_noise=0.1", "haberman@label_noise=0.3"]
    assert len(rows) == 13 + 1
    assert float(rows["ecoli1@label_noise=0.3"]["elm"]) < float(rows["ecoli1"]["elm"])
    levels = load_results(study).groupby("dataset")[["label_noise", "imbalance", "missing_share"]]
    assert levels.max().loc["pima@imbalance=20"].tolist() == [0, 20, 0]
    assert levels.max().loc["glass0@missing_share=0.5"].tolist() == [0, 0, 0.5]
    assert "13 data sets in 4 families" in elmbench("report", "--results", study, "--stats").out


def test_rows_are_chosen_by_level_and_by_set(elmbench, study):
    def rows(*options):
        return list(table(elmbench, study, *options))[:-1]

    assert rows("--dataset", "pima") == ["pima"]
    assert rows("--dataset", "glass0") == [f"glass0@missing_share={share}" for share in (0.2, 0.5)]
    assert rows("--dataset", "pima", "--level", "label_noise=.10") == ["pima@label_noise=0.1"]
    for level, cause in (("imbalance=7", "imbalance=20"), ("noise=0", "mean 'label_noise'")):
        assert cause in elmbench("report", "--results", study, "--level", level).refusal()
    assert "label_noise=0.1" in elmbench("report", "--results", study, "--level", "0.3").err


def drawn(*paths, **options):
    request = Report(paths, figure="robustness", **options)
    return figures()["robustness"].paint(request.view(), request.measure(), "validated").axes


def test_the_figure_has_the_means_and_quartiles_over_the_sets(study):
    noise, imbalance, gaps = drawn(study)
    rows = load_results(study, "validated").query("imbalance == 0 and missing_share == 0")
    means = 100 * rows.groupby(["method", "label_noise", "dataset"]).gmean.mean()
    for method, line, bars in zip(("welm-w1", "elm"), noise.lines, noise.collections, strict=True):
        by_level = means[method].groupby("label_noise")
        assert line.get_xydata() == pytest.approx(np.c_[[0, 10, 30], by_level.mean()])
        quartiles = by_level.quantile([0.25, 0.75]).to_numpy().reshape(3, 2)
        assert np.array(bars.get_segments())[..., 1] == pytest.approx(quartiles)
    assert [axes.get_title() for axes in (noise, imbalance, gaps)] == [
        "3 data sets",
        "pima",
        "glass0",
    ]
    assert [tick.get_text() for tick in imbalance.get_xticklabels()] == ["own", "5", "20"]
    assert [axes.get_title() for axes in drawn(study, datasets=("pima",))] == ["pima", "pima"]
    with pytest.raises(InputError, match="two or more levels"):
        drawn(study, levels=(("label_noise", 0),))


def test_levels_survive_a_summary_and_a_join(elmbench, study, tmp_path):
    assert elmbench("export", "--results", study, "--out", "summary.csv").code == 0
    summary = tmp_path / "summary.csv"
    assert table(elmbench, summary) == table(elmbench, study)
    columns = ["dataset", "label_noise", "imbalance", "missing_share"]
    pd.testing.assert_frame_equal(
        *(load_results(p, "validated")[columns] for p in (summary, study))
    )
    text = "datasets: [haberman]\nlabel_noise: [0, 0.1, 0.3]\nsplit: {folds: 3}\n"
    run(tmp_path, text + "methods: {late: {method: elm, C: 64, l: 12}}", jobs=1)
    (axes,) = drawn(summary, tmp_path / "out", datasets=("haberman",))
    _, elm, late = (line.get_ydata().tolist() for line in axes.lines)
    assert elm == pytest.approx(late)
    with pytest.raises(InputError, match="late is not run on ecoli1"):
        drawn(summary, tmp_path / "out")
