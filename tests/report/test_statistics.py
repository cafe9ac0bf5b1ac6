from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import table_of

from elmbench.report.significance import (
    bayesian_signed_rank,
    bayesian_t_test,
    corrected_t_test,
    holm,
    iman_davenport,
    nemenyi_distance,
    wilcoxon,
)
from elmbench.report.statistics import Verdict, compare
from elmbench.report.verdicts import verdict


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([0.7, 0.8]) == [1, 1]


def test_a_worked_comparison():
    # b and c take turns at the top on eight sets; a is always last.
    swing = np.array([1, -2, 3, -4, 5, -6, 7, -8])
    matrix = np.column_stack([-np.arange(20, 28), np.zeros(8), swing])
    found = compare(matrix, ["a", "b", "c"])
    assert (found.methods, found.ranks) == (["b", "c", "a"], [1.5, 1.5, 3])
    assert [pair.record for pair in found.pairs] == [(4, 0, 4), (8, 0, 0), (8, 0, 0)]
    assert (found.pairs[1].raw_p, found.pairs[1].p) == pytest.approx((2 / 2**8, 6 / 2**8))
    assert found.friedman == pytest.approx((12, np.exp(-6)))
    assert found.groups() == [["b", "c"]]
    said = verdict(found)
    assert "b is not known to be better or worse than its strongest rival, c (gain +0.50," in said
    assert "Holm p = 0.84). It ranks first; it is better than a." in said
    assert compare(matrix, ["a", "b", "c"], sign=-1).methods[0] == "a"


@pytest.mark.parametrize("control", [None, 3])
def test_two_methods_share_a_bar_exactly_if_no_verdict_parts_them(control):
    rng, with_gaps = np.random.default_rng(0), 0
    for _ in range(8):
        matrix = rng.normal(size=(30, 7)) * rng.choice([1, 9], 7) + 1.5 * np.arange(7)
        found = compare(matrix, list("abcdefg"), control=control)
        bars = found.groups()
        for pair in found.pairs:
            assert any({pair.first, pair.second} <= set(bar) for bar in bars) != pair.differs
        assert {pair.differs for pair in found.pairs} == {True, False}
        with_gaps += any("".join(bar) not in "".join(found.methods) for bar in bars)
    assert with_gaps or control  # which no unbroken bar could have shown


def test_identical_methods_tie():
    found = compare(np.ones((7, 3)), list("abc"))
    assert ([pair.p for pair in found.pairs], found.friedman, found.groups()) == (
        [1, 1, 1],
        None,
        [["a", "b", "c"]],
    )


def test_the_corrected_t_test_is_the_plain_one_with_a_wider_variance():
    differences = np.random.default_rng(0).normal(0.5, 1, 10)
    plain = stats.ttest_1samp(differences, 0)
    assert corrected_t_test(differences, 0) == pytest.approx(plain.pvalue)
    expected = 2 * stats.t.sf(plain.statistic / np.sqrt(1 + 10 * 0.25), 9)
    assert corrected_t_test(differences, 0.25) == pytest.approx(expected)


def test_on_one_data_set_the_interval_excludes_zero_exactly_if_the_test_does():
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(20):
        found = compare(
            rng.normal([1.5, 0], 1, (10, 2)), ["a", "b"], test_over_train=0.25, control=0
        )
        outcomes.add((found.pairs[0].significant, found.pairs[0].interval.low > 0))
        for rank, (low, high) in zip(found.ranks, found.rank_intervals, strict=True):
            assert 1 <= low <= rank <= high <= 2
    assert outcomes == {(True, True), (False, False)}


def test_the_command_tests_over_data_sets_or_over_one_sets_splits(elmbench, demo):
    command = (
        "report",
        "--stats",
        "--selection",
        "validated",
        "--method",
        "elm",
        "--method",
        "welm-w1",
    )
    out = " ".join(elmbench(*command).out.split())
    assert "data sets are too few for any pair to differ" in out[:60]
    answer = elmbench(*command, "--dataset", "haberman", "--format", "csv")
    assert "over 5 splits: two-sided corrected resampled t-test" in answer.err
    assert table_of(answer.out)["welm-w1"]["second"] == "elm"
    assert "needs two methods" in elmbench(*command[:-2]).refusal()


@given(st.lists(st.integers(-4, 4), min_size=1, max_size=10))
def test_wilcoxon_counts_every_pattern_of_signs(differences):
    nonzero = np.array([d for d in differences if d], dtype=float)
    ranks = stats.rankdata(np.abs(nonzero))
    sums = np.array([np.dot(signs, ranks) for signs in product((-1, 1), repeat=len(ranks))])
    expected = (np.abs(sums) >= abs(np.sign(nonzero) @ ranks) - 1e-9).mean()
    assert wilcoxon(np.array(differences, dtype=float)) == pytest.approx(expected)


def test_demsars_worked_example():
    # Demšar (2006): four classifiers on 14 data sets, with Friedman's statistic at 9.28.
    F, p = iman_davenport(9.28, 14, 4)
    assert (F, p < 0.05) == (pytest.approx(3.69, abs=0.005), True)
    assert nemenyi_distance(14, 4) == pytest.approx(1.25, abs=0.005)


@pytest.mark.filterwarnings("ignore")
def test_against_scikit_posthocs():
    import scikit_posthocs

    matrix = np.random.default_rng(1).normal(size=(20, 5)) + 0.35 * np.arange(5)
    found = compare(matrix, list("01234"))
    nemenyi = scikit_posthocs.posthoc_nemenyi_friedman(matrix).to_numpy()
    signed = scikit_posthocs.posthoc_wilcoxon(matrix.T, p_adjust="holm").to_numpy()
    ranks = dict(zip(found.methods, found.ranks, strict=True))
    apart = []
    for pair in found.pairs:
        place = int(pair.first), int(pair.second)
        apart.append(abs(ranks[pair.first] - ranks[pair.second]) > nemenyi_distance(20, 5))
        assert apart[-1] == (nemenyi[place] < 0.05)
        assert pair.p == pytest.approx(signed[place])
    assert set(apart) == {True, False}


def test_a_control_that_loses_nine_to_nothing_is_worse():
    matrix = np.random.default_rng(0).normal(size=(9, 7)) - 10 * (np.arange(7) == 2)
    assert not any(pair.significant for pair in compare(matrix, list("abcdefg")).pairs)
    found = compare(matrix, list("abcdefg"), control=2)
    assert [(p.first, p.record[2], p.p) for p in found.pairs] == [("c", 9, 6 * 2 / 2**9)] * 6
    assert "c is worse than its strongest rival, g" in verdict(found)
    assert "Holm p = 0.023). It ranks 7" in verdict(found)


@pytest.mark.parametrize(("gain", "margin"), [(0.2, 1), (1.1, 1), (-1.5, 1), (0.3, 0)])
def test_the_bayesian_tests_against_baycomp(gain, margin):
    import baycomp

    gains = np.random.default_rng(2).normal(gain, 1.5, 15).round(1)
    theirs = baycomp.SignedRankTest.probs(0 * gains, gains, margin, nsamples=8000, random_state=0)
    ours = bayesian_signed_rank(gains, margin)
    assert (ours if margin else ours[::2]) == pytest.approx(theirs, abs=0.02)
    # Its three runs of five folds test on a fifth of the rows.
    theirs = baycomp.two_on_single(0 * gains, gains, margin, runs=3)
    ours = bayesian_t_test(gains, 1 / 4, margin)
    assert (ours if margin else ours[::2]) == pytest.approx(theirs)


@pytest.mark.parametrize(
    ("gain", "deviation", "families", "expected"),
    [
        (5, 2, 12, Verdict.BETTER),
        (-5, 2, 12, Verdict.WORSE),
        (0.4, 0.1, 12, Verdict.EQUAL),  # although it is significant
        (0, 6, 12, Verdict.NOT_KNOWN),
        (0, 0.1, 5, Verdict.NOT_KNOWN),
        (50, 1, 5, Verdict.NOT_KNOWN),
    ],
)
def test_the_four_verdicts(gain, deviation, families, expected):
    gains = np.random.default_rng(0).normal(gain, deviation, families)
    found = compare(np.column_stack([gains, 0 * gains]), ["a", "b"], control=0)
    assert found.pairs[0].verdict is expected


def test_a_measure_without_points_is_never_equal_within_one():
    gains = np.random.default_rng(0).normal(0.04, 0.01, 12)
    matrix = 0.2 + np.column_stack([gains, 0 * gains])
    assert compare(matrix, ["a", "b"], point=0).pairs[0].verdict is Verdict.BETTER


@pytest.mark.parametrize(("families", "failures"), [(4, 0), (8, 0), (12, 0.05), (25, 0.05)])
def test_intervals_hold_the_true_gain_and_rank(families, failures):
    rng = np.random.default_rng(families)

    def draw(count):
        scores = np.array([2, 1, 0]) + rng.normal(0, 3, (count, 3))
        return scores - np.array([30, 0, 0]) * (rng.random((count, 1)) < failures)

    rank, held = stats.rankdata(-draw(100_000), axis=1)[:, 0].mean(), []
    for _ in range(100):
        found = compare(draw(families), list("abc"), control=0)
        gain, ranks = found.pair("a", "b").interval, found.rank_intervals[found.methods.index("a")]
        held.append([gain.low <= 1 - 30 * failures <= gain.high, ranks.low <= rank <= ranks.high])
        assert gain.high - gain.low < 70 / np.sqrt(families)
    assert min(np.sum(held, axis=0)) >= 90


def test_the_rank_interval_of_two_methods_is_clopper_and_pearsons():
    wins = np.arange(20) < 15
    found = compare(np.column_stack([wins, ~wins]).astype(float), ["a", "b"])
    exact = stats.binomtest(5, 20).proportion_ci()
    assert found.rank_intervals[0] == pytest.approx((1 + exact.low, 1 + exact.high), abs=0.005)


@pytest.mark.parametrize("deviation", [1, 5, 20])
def test_a_method_is_seldom_told_from_itself(deviation):
    rng = np.random.default_rng(deviation)
    trials = (compare(rng.normal(80, deviation, (15, 2)), ["a", "b"]) for _ in range(200))
    assert sum(found.pairs[0].differs for found in trials) <= 10


def test_an_interval_is_no_narrower_than_the_seeds_make_it():
    matrix = np.column_stack([np.full(10, 3.0), np.zeros(10)])
    reach = stats.t.isf(0.025, 9)
    for theirs, error in (({0: 0, 1: 0}, 2), ({0: -2, 1: 2}, 0), ({7: -2, 8: 2}, np.sqrt(8))):
        (pair,) = compare(matrix, ["a", "b"], by_seed=[{0: 1, 1: 5}, theirs]).pairs
        assert pair.interval == pytest.approx((3 - reach * error, 3 + reach * error))


def test_no_interval_depends_on_the_order_of_sets_or_methods():
    matrix = np.random.default_rng(0).normal(size=(12, 2))
    one, other = (
        compare(matrix, ["a", "b"], control=0),
        compare(matrix[::-1], ["a", "b"], control=1),
    )
    assert one.rank_intervals == other.rank_intervals
    assert one.pairs[0].interval == pytest.approx(-np.array(other.pairs[0].interval)[::-1])


@pytest.mark.parametrize(
    ("families", "methods"), [(5, 2), (6, 2), (8, 4), (7, 4), (11, 11), (12, 11)]
)
def test_too_few_is_said_first_exactly_if_a_clean_sweep_is_not_significant(families, methods):
    matrix = 10 * np.arange(methods) + np.random.default_rng(0).random((families, methods))
    found = compare(matrix, [f"m{index}" for index in range(methods)])
    said = verdict(found).startswith(f"{families} data sets are too few for any pair to differ")
    assert said != any(pair.significant for pair in found.pairs)
