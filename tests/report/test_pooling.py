"""`--pooled`, which adds up a seed's counts over its folds."""

import numpy as np
import pytest
from imblearn.metrics import geometric_mean_score
from sklearn.metrics import balanced_accuracy_score, f1_score, matthews_corrcoef
from support import run, table_of

from elmbench import load_results

CONFIG = """
datasets: [pageblocks, glass5, pima]
methods: {welm-w1: {C: [1, 2^12], l: 20}, elm: {C: 64, l: 20}}
seeds: 2
keep_predictions: true
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("pooled")
    run(scratch, CONFIG, jobs=1)
    return scratch / "out"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("metric", "oracle"),
    [
        ("gmean", geometric_mean_score),
        ("balanced-accuracy", balanced_accuracy_score),
        ("mcc", matthews_corrcoef),
        ("f1", lambda *answers: f1_score(*answers, average="macro")),
    ],
)
def test_a_pooled_score_is_that_of_all_a_seeds_predictions(elmbench, folder, metric, oracle):
    elmbench("export", "--results", folder, "--out", "s.csv")
    tables = [
        table_of(
            elmbench(
                "report", "--results", path, "--pooled", "--metric", metric, "--format=csv"
            ).out
        )
        for path in (folder, "s.csv")
    ]
    assert tables[0] == tables[1]
    for (dataset, method), rows in load_results(folder, "validated").groupby(["dataset", "method"]):
        seeds = [
            oracle(*(" ".join(own[name]).split() for name in ("test_labels", "test_predictions")))
            for _, own in rows.groupby("seed")
        ]
        assert float(tables[0][dataset][method]) == pytest.approx(100 * np.mean(seeds), abs=0.0051)


def test_it_is_suggested_only_for_thin_folds_and_named_wherever_it_is_used(elmbench, folder):
    def said(*options):
        answer = elmbench("report", "--results", folder, *options)
        assert answer.code == 0
        return " ".join(answer.out.split())

    assert "under two test rows in a fold of pageblocks, glass5," in said()
    assert "--pooled" in said("--stats")
    assert "--pooled" not in said("--dataset", "pima") + said("--metric", "roc-auc")
    for options in (["--spread"], ["--stats"], ["--metric=standings"], ["--metric=family-ranks"]):
        assert "pooled gmean" in said("--pooled", "--no-notes", *options).lower()
    assert "only counts can be pooled" in said("--pooled", "--metric", "roc-auc", "--notes")
    assert "by pooled Gmean" in said("--pooled", "--format", "html")
    one_set = ("report", "--results", folder, "--pooled", "--stats", "--dataset", "pima")
    assert "give --no-pooled" in elmbench(*one_set).refusal()
