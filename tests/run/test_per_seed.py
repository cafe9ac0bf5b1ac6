"""`split: {per_seed: true}`, and joining results that share only some seeds' splits."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import blobs, plan_of, rows_of, run, stored_rows, table_of

from elmbench import load_results
from elmbench.errors import InputError
from elmbench.report.report import Report
from elmbench.report.statistics import comparison_of
from elmbench.results.measures import MEASURES

ANEW = "split: {per_seed: true}\n"


def config(seeds, split=ANEW, data="glass0, haberman", methods="elm: {C: [1, 64], l: 9}"):
    return f"datasets: [{data}]\nmethods: {{{methods}}}\nseeds: {seeds}\n{split}"


@pytest.fixture
def grouped(tmp_path):
    """A table with groups of uneven sizes, so that each draw has other class sizes."""
    X, y = blobs((150, 60))
    sites = np.random.default_rng(0).integers(17, size=len(y))
    frame = pd.DataFrame(X, columns=list("abc")).assign(site=sites, label=y)
    frame.to_csv(tmp_path / "t.csv", index=False)
    return "{path: t.csv, group: site}"


def test_each_seed_tests_every_row_once_and_the_first_keeps_the_usual_folds(tmp_path):
    (usual,) = plan_of(tmp_path, config(3, "", "glass0")).benchmarks
    (anew,) = plan_of(tmp_path, config(3, data="glass0")).benchmarks
    tests = [[split.test.tolist() for split in anew.for_seed(seed).splits] for seed in range(3)]
    assert tests[0] == [split.test.tolist() for split in usual.for_seed(2).splits]
    assert len({tuple(folds[0]) for folds in tests}) == 3
    assert all(sorted(np.concatenate(folds)) == list(range(214)) for folds in tests)
    (alone,) = plan_of(tmp_path, config([2], data="glass0")).benchmarks
    assert [split.test.tolist() for split in alone.for_seed(2).splits] == tests[2]
    assert usual.checksum == anew.checksum == alone.checksum


def test_a_run_scores_each_seed_on_its_own_splits(elmbench, tmp_path, grouped):
    text = config(3, data=grouped)
    run(tmp_path, text, jobs=1)
    plan, rows = plan_of(tmp_path, text), load_results(tmp_path / "out", "validated")
    sizes = rows.set_index(["seed", "fold"]).test_confusion.map(lambda c: sum(map(int, c.split())))
    expected = {(t.seed, t.fold): len(rows_of(plan, t).y_test) for t in plan.tasks()}
    assert sizes.to_dict() == expected
    assert sizes[0].tolist() != sizes[1].tolist()
    assert elmbench("report", "--results", "out", "--metric", "query-time").code == 0


def test_sizes_and_levels_apply_to_every_seeds_splits(tmp_path):
    data = "{name: pima, train_rows: [200, 300], imbalance: [0, 8]}"
    benchmarks = plan_of(tmp_path, config(2, data=data)).benchmarks
    assert len(benchmarks) == 4
    for benchmark in benchmarks:
        first, second = (benchmark.for_seed(seed).splits[0] for seed in (0, 1))
        assert benchmark.data.counts(first.train) == benchmark.data.counts(second.train)
        assert first.test.tolist() != second.test.tolist()
        assert not set(second.train) & set(second.test)


def test_more_seeds_resume_and_fixed_folds_do_not(tmp_path):
    said = []
    assert run(tmp_path, config(1), jobs=1).computed == 10
    assert run(tmp_path, config(2), jobs=1).computed == 10
    anew = stored_rows(tmp_path / "out")
    assert run(tmp_path, config(2, ""), jobs=1, say=said.append).computed == 20
    assert any("since `per_seed` changed" in line for line in said)
    same = (anew.test_confusion == stored_rows(tmp_path / "out").test_confusion).groupby(anew.seed)
    assert same.all().tolist() == [True, False]


@pytest.mark.parametrize("as_summary", [False, True])
@pytest.mark.parametrize(
    ("seeds", "split", "shared"), [(2, "", [0]), ([2, 1], ANEW, [1, 2]), (3, ANEW, [0, 1, 2])]
)
def test_results_join_on_the_splits_that_they_share(
    elmbench, tmp_path, seeds, split, shared, as_summary
):
    run(tmp_path, config(3), "all", jobs=1)
    run(tmp_path, config(seeds, split, methods="welm-w1: {C: 64, l: 9}"), "some", jobs=1)
    elmbench("export", "--results", "all", "--out", "all.csv")
    paths = ("--results", "all.csv" if as_summary else "all", "--results", "some")
    answer = elmbench("report", *paths, "--format", "csv")
    rows = load_results(tmp_path / "all", "validated").query("seed in @shared")
    own = load_results(tmp_path / "some", "validated")
    for method, expected in (("elm", rows), ("welm-w1", own)):
        shown = float(table_of(answer.out)["glass0"][method])
        assert shown == pytest.approx(
            100 * expected.gmean[expected.dataset == "glass0"].mean(), abs=0.006
        )
    assert ("whose splits the others lack" in answer.err) == (len(shared) < 3)
    elmbench("export", *paths, "--out", "both.csv")
    assert elmbench("report", "--results", "both.csv", "--format", "csv").out == answer.out


def test_results_with_no_splits_in_common_are_refused(elmbench, tmp_path):
    run(tmp_path, config([1]), "a", jobs=1)
    run(tmp_path, config([1], ""), "b", jobs=1)
    assert "no seed in common" in elmbench("report", "--results", "a", "--results", "b").refusal()


def test_on_one_data_set_every_seeds_folds_are_splits_of_the_test(tmp_path):
    methods = "elm: {C: 1, l: 9}, welm-w1: {C: 64, l: 9}"
    run(tmp_path, config(3, data="haberman", methods=methods), jobs=1)
    found = comparison_of(Report((tmp_path / "out",)).view(), MEASURES["gmean"], "validated")
    scores = load_results(tmp_path / "out").pivot_table("gmean", ["seed", "fold"], "method")
    gains = scores["welm-w1"] - scores["elm"]
    t = gains.mean() / np.sqrt(gains.var() * (1 / 15 + 1 / 4))  # Nadeau and Bengio
    assert found.pairs[0].p == pytest.approx(2 * stats.t.sf(abs(t), 14), rel=0.01)


def test_too_many_splits_are_refused(tmp_path):
    with pytest.raises(InputError, match="seeds times splits may be at most 1,000"):
        plan_of(tmp_path, config(201))
