"""Verdicts claim no more than independent data and a fair comparison allow."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import blobs, run, shipped_rows, table_of, write, write_keel

from elmbench import load_results
from elmbench.datasets.keel_sets import packaged_files
from elmbench.datasets.names import BINARY, family_of
from elmbench.report.catalogue import figures
from elmbench.report.report import Report
from elmbench.report.statistics import compare
from elmbench.report.verdicts import headline, on_deciders, verdict
from elmbench.results import shipped
from elmbench.results.folder import read_manifest
from elmbench.results.manifest import sealed
from elmbench.results.measures import MEASURES

TWO = "methods: {elm: {C: 64, l: 5}, welm-w1: {C: 64, l: 5}}\n"


def pairs_of(elmbench, *options):
    answer = elmbench("report", "--stats", "--format", "csv", *options)
    return list(csv.DictReader(answer.out.splitlines())), answer.err


def test_the_39_sets_are_13_families_and_no_cut_is_a_family_of_its_own():
    assert len({family_of(name) for name in BINARY}) == 13
    assert not [name for name in packaged_files() if "_vs_" in family_of(name)]
    assert [family_of(name) for name in ("car_sales", "cardiotocography")] == [
        "car_sales",
        "cardiotocography",
    ]


@pytest.mark.parametrize(
    ("first", "second", "significant"),
    [("welm-w1", "de-welm", "yes"), ("auto-welm", "kernel-welm", "no")],
)
def test_the_shipped_results_by_family_against_scipy(elmbench, first, second, significant):
    asked = ("--results", "reference", "--table", 3, "--selection", "validated")
    (row,), _ = pairs_of(elmbench, *asked, "--method", first, "--method", second)
    rows = pd.concat(pd.read_csv(shipped.file_of(f"reference/{n}")) for n in ("keel", "rivals"))
    rows = rows[rows.dataset.isin(BINARY) & (rows.selection == "validated")]
    means = rows.pivot_table("gmean", "dataset", "method")
    gaps = means[first] - means[second]
    by_family = gaps.groupby(gaps.index.str.extract("([a-z]+)")[0].to_numpy()).mean().round(9)
    assert float(row["p"]) == pytest.approx(
        stats.wilcoxon(by_family[by_family != 0]).pvalue, rel=0.05
    )
    by_set = stats.wilcoxon(gaps[gaps.abs() > 1e-9], method="exact").pvalue
    assert float(row["p by set"]) == pytest.approx(by_set, rel=0.1)
    assert (row["significant"], by_set < 0.01) == (significant, True)


def test_one_family_gets_no_verdict_and_no_diagram(elmbench, tmp_path):
    run(tmp_path, "datasets: [glass0, glass1, {name: glass2, label: other}]\n" + TWO)
    (row,), said = pairs_of(elmbench, "--results", "out")
    assert (row["p"], row["significant"], float(row["p by set"]) > 0) == ("", "", True)
    assert "No verdict: all 3 data sets are of one family, glass" in said
    assert "one family" in elmbench("report", "--results", "out", "--figure", "ranks").refusal()


def test_a_family_is_one_file_or_what_the_config_says(elmbench, tmp_path):
    for seed, name in enumerate("abcd"):
        write_keel(tmp_path / f"{name}.dat", *blobs(seed=seed))
    sets = "a.dat, {path: a.dat, label: again}, {path: b.dat, family: x}, {path: c.dat, family: x}"
    run(tmp_path, f"datasets: [{sets}, d.dat]\n{TWO}")
    elmbench("export", "--results", "out", "--out", "s.csv")
    for results in ("out", "s.csv"):
        assert "5 data sets in 3 families" in pairs_of(elmbench, "--results", results)[1]


def test_a_tie_with_the_strongest_rival_comes_first_and_names_no_winner():
    matrix = np.random.default_rng(0).normal(size=(12, 4)) + np.array([0.1, 0, -9, -9])
    for control in (None, 0, 1):
        found = compare(matrix, ["a", "b", "weak", "feeble"], control=control)
        opening = verdict(found).partition(" (")[0]
        assert "equal within a point to its strongest rival" in opening
        assert headline(found, MEASURES["gmean"]).startswith("No winner")
    clear = compare(matrix[:, 1:], ["b", "weak", "feeble"])
    assert headline(clear, MEASURES["gmean"]).startswith("b is better than every")


def test_the_direction_is_that_of_the_ranks_and_not_of_the_count_of_wins():
    gaps = np.concatenate([np.linspace(0.01, 0.02, 52), -np.linspace(10, 20, 50)])
    found = compare(np.column_stack([gaps, 0 * gaps]), ["a", "b"], control=0)
    assert "a is worse than b" in verdict(found)


def test_the_page_names_no_winner_on_three_sets(elmbench, demo):
    assert '<p class="answer">No winner' in elmbench("report", "--format", "html").out


def test_a_test_rule_gives_no_verdict_between_unequal_grids(elmbench, demo, tmp_path):
    mine = "datasets: [haberman, ecoli1, glass0]\nmethods: {mine: {method: elm, C: [2, 4], l: 9}}"
    run(tmp_path, mine)
    both = ("--results", demo, "--results", "out", "--control", "mine")
    for table in ((), ("--table", 3)):
        rows, said = pairs_of(elmbench, *both, *table, "--selection", "test-mean")
        assert [row["second"].lower() for row in rows if row["p"]] == ["elm"]
        assert ("No verdict" in said, "Verdict" in said, "Friedman" in said) == (True, False, False)
    said = pairs_of(elmbench, *both)[1]
    assert "Verdict" in said
    assert "inner folds differ: 2 for de-welm, welm-w1, elm; 3 for mine" in said
    papers = ("--results", demo, "--table", 3, "--selection", "test-mean")
    assert "Verdict" in pairs_of(elmbench, *papers)[1]


def test_splits_in_time_are_corrected_by_their_mean_ratio(elmbench, tmp_path):
    X, y = blobs((200, 100))
    frame = pd.DataFrame(X, columns=list("abc")).assign(
        day=np.random.default_rng(0).permutation(300), y=y
    )
    frame.to_csv(tmp_path / "t.csv", index=False)
    run(tmp_path, "datasets: [{path: t.csv, time: day}]\n" + TWO)
    scores = load_results(tmp_path / "out").pivot_table("gmean", "fold", "method")
    gaps, ratio = scores["elm"] - scores["welm-w1"], np.mean(1 / np.arange(1, 6))
    expected = 2 * stats.t.sf(abs(gaps.mean()) / np.sqrt(gaps.var() * (1 / 5 + ratio)), 4)
    assert pairs_of(elmbench, "--results", "out")[0][0]["p"] == f"{expected:.2g}"


@pytest.mark.parametrize("moved", ["manifest", "rows"])
def test_times_from_different_machines_are_never_ranked(elmbench, tmp_path, moved):
    for name in ("elm", "welm-w1"):
        run(tmp_path, f"datasets: [iris0, pima]\nmethods: {{{name}: {{C: 1, l: 5}}}}", name)
    asked = ("report", "--results", "elm", "--results", "welm-w1", "--metric", "fit-time")
    assert "mean rank" in elmbench(*asked).out
    if moved == "manifest":
        other = read_manifest(tmp_path / "elm").model_copy(update={"machine": {"processor": "Z80"}})
        write(tmp_path / "elm" / "manifest.json", json.dumps(sealed(other)))
    else:
        file = next(tmp_path.glob("elm/runs/*/*/*.csv"))
        pd.read_csv(file, dtype=str).assign(machine="m0").to_csv(file, index=False)
    out = elmbench(*asked).out
    assert ("mean rank" in out, "different machines" in out) == (False, True)
    for more in (("--stats",), ("--figure", "ranks")):
        assert "different machines" in elmbench(*asked, *more).refusal()


REJECTING = """
datasets: [pima, haberman, glass0]
split: {repeats: 2}
costs: {}
inner_folds: 0
methods:
  sure: {method: cs-d-elm, l: [4, 5], members: 9, reject: margin, delta: 0}
  voting: {method: v-elm, l: [4, 5], members: 9}
  doubting: {method: cs-d-elm, l: [4, 5], members: 9, reject: margin, delta: 0.9}
"""


def test_a_method_cannot_win_by_rejecting_rows(elmbench, tmp_path):
    run(tmp_path, REJECTING, "results/rejecting")
    warning = "of doubting leaves out rejected rows"

    def table(*options):
        return elmbench("report", "--format", "markdown", *options).out

    for metric in ("gmean", "accuracy", "balanced-accuracy", "f1", "mcc", "recall", "precision"):
        out = table("--metric", metric)
        assert (warning in out, "mean rank" in out, "**" in out) == (True, False, False)
    ranking = ("--stats", "--figure=ranks", "--figure=rules", "--metric=standings")
    for option in (*ranking, "--metric=family-ranks"):
        assert warning in elmbench("report", option).refusal()
    assert warning in elmbench("report", "--figure=sensitivity", "--out=cells.svg").err
    assert warning not in elmbench("report", "--figure=roc", "--out=roc.svg").err

    for fair in (["--metric=cost"], ["--metric=roc-auc"], ["--method=sure", "--method=voting"]):
        assert (warning in table(*fair), "mean rank" in table(*fair)) == (False, True)
        assert "Verdict" in table(*fair, "--stats")


KERNEL = ("--results", "leaderboard", "--method", "kernel-welm", "--method", "welm-w1")
TINY = ("zoo-3", "lymphography-normal-fibrosis")


def test_a_gain_that_two_tiny_sets_decide_says_so_and_they_can_be_left_out(elmbench):
    means = shipped_rows("leaderboard").pivot_table("gmean", "dataset", "method")
    gains = 100 * (means["kernel-welm"] - means["welm-w1"]).groupby(family_of).mean()
    without = gains.drop([family_of(name) for name in TINY]).mean()
    assert without < gains.mean() / 4

    (row,), said = pairs_of(elmbench, *KERNEL, "--no-pooled")
    assert (row["gain"], row["gain without"]) == (f"{gains.mean():+.2f}", f"{without:+.2f}")
    assert row["verdict"] == "not known"
    assert f"{' and '.join(TINY)} decide most of kernel-welm's gain over welm-w1" in said
    (row,), said = pairs_of(
        elmbench, *KERNEL, "--no-pooled", *(f"--exclude={name}" for name in TINY)
    )
    assert (row["gain"], f"Left out: {', '.join(TINY)}." in said) == (f"{without:+.2f}", True)


def test_a_gain_that_all_families_share_names_none():
    gains = np.random.default_rng(0).normal(5, 1, 12)
    matrix = np.column_stack([gains, 0 * gains])
    assert compare(matrix, ["a", "b"]).pairs[0].deciders is None
    assert compare(matrix / 3 - [[1.6, 0]], ["a", "b"], point=0).pairs[0].deciders
    assert compare(3 * matrix - [[15, 0]], ["a", "b"]).pairs[0].deciders is None  # too slight
    matrix[3, 0] = 90
    found = compare(matrix, ["a", "b"])
    assert "a is better than b" in verdict(found)
    assert "row 4 decides most of a's gain over b" in on_deciders(found)
    matrix[:, 0] -= 7  # b now wins all rows but one
    assert "row 4 decides the sign of b's gain over a" in on_deciders(compare(matrix, ["a", "b"]))


def test_exclude_takes_a_family_and_refuses_what_it_does_not_know(elmbench):
    def sets(*options):
        return set(
            table_of(elmbench("report", *KERNEL, "--metric=gmean", "--format=csv", *options).out)
        )

    assert sets() - sets("--exclude", "glass") == {name for name in sets() if "glass" in name}
    assert "did you mean 'zoo-3'" in elmbench("report", *KERNEL, "--exclude", "zoo-4").refusal()
    assert (
        "no data set" in elmbench("report", *KERNEL, "--dataset=pima", "--exclude=pima").refusal()
    )


def test_the_rank_diagram_follows_the_control_and_its_verdict(elmbench):
    view = Report((Path("leaderboard"),), control="welm-w1").view()
    (axes,) = figures()["ranks"].paint(view, MEASURES["gmean"], "validated").axes
    (bar,) = (line for line in axes.lines if line.get_marker() == "o")
    ranks = {text.get_text().split()[0]: text.get_text().split()[1] for text in axes.texts}
    rows, _ = pairs_of(elmbench, "--results", "leaderboard", "--control=welm-w1", "--no-pooled")
    level = [row["second"] for row in rows if row["verdict"] not in ("better", "worse")]
    assert 0 < len(level) < len(rows)
    assert {f"{x:.2f}" for x in bar.get_xdata()} == {ranks[name] for name in ["welm-w1", *level]}


def test_wins_are_the_controls_in_both_tables(elmbench, demo):
    out = elmbench("report", "--control", "elm", "--format", "markdown").out
    footer = next(line for line in out.splitlines() if "wins/ties" in line).split("|")[2:4]
    rows = {row["second"]: row for row in pairs_of(elmbench, "--control", "elm")[0]}
    tested = ["{wins}/{ties}/{losses}".format(**rows[name]) for name in ("de-welm", "welm-w1")]
    assert [cell.strip() for cell in footer] == tested
    assert any(record != record[::-1] for record in tested)


def test_unequal_seeds_and_unequal_sets_are_noted(elmbench, demo, tmp_path):
    run(
        tmp_path, "datasets: [haberman, ecoli1]\nmethods: {mine: {method: elm, C: 1, l: 9}}", jobs=1
    )
    both, note = (
        ("report", "--results", demo, "--results", "out"),
        "seeds are unequal (1 for mine; 2",
    )
    for option in ("--metric=gmean", "--metric=standings", "--stats"):
        assert note in elmbench(*both, option, "--format=csv").err
    assert "unequal" not in elmbench("report", "--results", demo).out
    assert "mean rank (2 sets)" in elmbench(*both, "--no-notes").out
    assert "an average covers all 3" in elmbench(*both, "--format=csv").err
