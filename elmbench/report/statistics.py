"""Ranks methods and tests their differences. Text and diagram both come from one `Comparison`."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations, compress

import numpy as np
from scipy import stats

from elmbench.arrays import Floats
from elmbench.errors import NotApplicableError, listing
from elmbench.report.scores import Scores, family_means, ranked
from elmbench.report.view import View
from elmbench.results.measures import Measure
from elmbench.results.selection import mean_of_defined

ALPHA = 0.05


@dataclass(frozen=True)
class Pair:
    """The test of two methods, the control or else the better-ranked first.

    `p` has Holm's correction, and `raw_p` does not.
    """

    first: str
    second: str
    wins: int
    ties: int
    losses: int
    difference: float
    ahead: bool  # whether the test's statistic favours the first
    raw_p: float  # NaN if the pair may not be tested
    p: float

    @property
    def tested(self) -> bool:
        """Whether it has a p-value."""
        return not np.isnan(self.p)

    @property
    def significant(self) -> bool:
        """Whether the difference is significant at the level `ALPHA`."""
        return self.p < ALPHA


@dataclass(frozen=True)
class Comparison:
    """Ranks and tests of methods, best first, over `blocks` families, data sets or splits."""

    methods: list[str]
    ranks: list[float]
    means: list[float]
    blocks: int
    unit: str
    test: str
    friedman: tuple[float, float] | None  # the statistic and its p-value
    pairs: list[Pair]
    control: str | None = None  # if only its pairs were tested; it is then the first of each
    by_set: "Comparison | None" = None  # if the blocks are families: each data set as a block
    sole_family: str | None = None  # if all the data sets are of it, so that nothing is tested
    cells: dict[str, int] = field(default_factory=dict)  # the size of each method's grid

    @property
    def over(self) -> str:
        """What the methods were compared over, in words, such as "42 data sets"."""
        if self.by_set and not self.sole_family:
            return f"{self.by_set.blocks} data sets in {self.blocks} {self.unit}"
        return f"{self.blocks} {self.unit}"

    def pair(self, one: str, other: str) -> Pair:
        """Give the pair of these two methods, in whichever order it has them."""
        return next(pair for pair in self.pairs if {pair.first, pair.second} == {one, other})

    def groups(self) -> list[tuple[int, int]]:
        """Give the first and last index of each longest stretch of methods that do not differ."""
        differing = {(pair.first, pair.second) for pair in self.pairs if pair.significant}
        groups: list[tuple[int, int]] = []
        for start in range(len(self.methods)):
            end = start
            while end + 1 < len(self.methods) and not any(
                (method, self.methods[end + 1]) in differing
                for method in self.methods[start : end + 1]
            ):
                end += 1
            if end > start and (not groups or end > groups[-1][1]):
                groups.append((start, end))
        return groups


def holm(p_values: list[float]) -> list[float]:
    """Adjust p-values by Holm's step-down method."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(
        np.array(p_values)[order] * np.arange(len(order), 0, -1)
    )
    return [min(float(value), 1.0) for value in adjusted]


def _signed_ranks(differences: Floats) -> Floats:
    differences = differences[differences != 0]
    return np.asarray(np.sign(differences) * stats.rankdata(np.abs(differences)))


def wilcoxon(differences: Floats) -> float:
    """Give the exact two-sided p of the signed-rank test. Zeros are dropped; ties share a rank.

    SciPy picks an exact or an approximate method by its version and by whether there are ties.
    """
    signed = _signed_ranks(differences)
    ranks = np.rint(2 * np.abs(signed)).astype(int)  # doubled, to be whole
    smaller = min(ranks[signed > 0].sum(), ranks[signed < 0].sum())
    chances = np.zeros(smaller + 1)  # of each sum of ranks, if every sign is a coin's toss
    chances[0] = 1
    for rank in ranks:
        chances[rank:] += chances[: max(len(chances) - rank, 0)].copy()
        chances /= 2
    return min(2 * float(chances.sum()), 1.0)


def iman_davenport(chi_squared: float, blocks: int, methods: int) -> tuple[float, float]:
    """Convert Friedman's statistic to an F, which is less conservative, with its p-value."""
    room = blocks * (methods - 1) - chi_squared
    F = (blocks - 1) * chi_squared / room if room > 1e-9 else np.inf
    return F, float(stats.f.sf(F, methods - 1, (methods - 1) * (blocks - 1)))


def nemenyi_distance(blocks: int, methods: int) -> float:
    """Compute how far apart two mean ranks must be to differ at the level `ALPHA`."""
    q = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / np.sqrt(2)
    return float(q * np.sqrt(methods * (methods + 1) / (6 * blocks)))


def corrected_t_test(differences: Floats, test_over_train: float) -> float:
    """Give the p of Nadeau and Bengio's t-test, which allows for splits sharing training rows."""
    variance = differences.var(ddof=1) * (1 / len(differences) + test_over_train)
    if variance == 0:
        return float(differences.mean() == 0)
    return float(2 * stats.t.sf(abs(differences.mean()) / np.sqrt(variance), len(differences) - 1))


def compare(
    matrix: Floats,
    methods: list[str],
    sign: int = 1,
    test_over_train: float | None = None,
    control: int | None = None,
    testable: Callable[[int, int], bool] = lambda first, second: True,
) -> Comparison:
    """Compare the columns. Rows are data sets or, with `test_over_train`, one data set's splits."""
    merits = (sign * matrix).round(6)  # so that rounding noise is a tie
    ranks, order = ranked(merits)
    indices = list(combinations(order, 2))
    if control is not None:
        indices = [(control, other) for other in order if other != control]
    gaps = {(a, b): (merits[:, a] - merits[:, b]).round(6) for a, b in indices}
    raw = {
        pair: wilcoxon(gap) if test_over_train is None else corrected_t_test(gap, test_over_train)
        for pair, gap in gaps.items()
        if testable(*pair)
    }
    corrected = dict(zip(raw, holm(list(raw.values())), strict=True))
    pairs = [
        Pair(
            first=methods[a],
            second=methods[b],
            wins=int((gap > 0).sum()),
            ties=int((gap == 0).sum()),
            losses=int((gap < 0).sum()),
            difference=float(gap.mean()),
            ahead=bool((_signed_ranks(gap) if test_over_train is None else gap).sum() > 0),
            raw_p=raw.get((a, b), np.nan),
            p=corrected.get((a, b), np.nan),
        )
        for (a, b), gap in gaps.items()
    ]
    friedman = None
    differ = any(gap.any() for gap in gaps.values())
    if test_over_train is None and len(methods) > 2 and differ and len(raw) == len(gaps):
        result = stats.friedmanchisquare(*merits.T)
        friedman = float(result.statistic), float(result.pvalue)
    return Comparison(
        methods=[methods[index] for index in order],
        ranks=[float(ranks[index]) for index in order],
        means=[float(matrix[:, index].mean()) for index in order],
        blocks=len(matrix),
        unit="data sets" if test_over_train is None else "splits",
        test="Wilcoxon signed-rank test"
        if test_over_train is None
        else "corrected resampled t-test",
        friedman=friedman,
        pairs=pairs,
        control=None if control is None else methods[control],
    )


def comparison_of(view: View, measure: Measure, rule: str) -> Comparison:
    """Compare the view's methods over the families of the data sets that all of them have.

    With one data set, compare them over its splits.
    """
    view.check_ranked(measure, rule, "comparison")
    scores, names = Scores.of(view, measure, rule), list(map(view.heading, view.methods))
    matrix = scores.matrix
    if by_split := len(view.datasets) == 1 and not np.isnan(matrix).any():
        each = (scores.values[view.datasets[0], method] for method in view.methods)
        matrix = np.column_stack([mean_of_defined(values, axis=0) for values in each])
    whole = np.asarray(~np.isnan(matrix).any(axis=1))
    if len(names) < 2 or whole.sum() < 2:
        lacking = [name for name, col in zip(names, matrix.T, strict=True) if np.isnan(col).all()]
        cause = f" ({listing(lacking)}: {measure.if_undefined or 'no value'})" if lacking else ""
        raise NotApplicableError(
            "a comparison needs two methods with results on two data sets, or on two splits of "
            f"one; narrow it with --method or --dataset{cause}"
        )
    compared = partial(
        compare,
        methods=names,
        sign=measure.sign,
        control=view.methods.index(view.control) if view.control else None,
        testable=lambda a, b: view.is_fair(view.methods[a], view.methods[b], rule),
    )
    if by_split:
        # Splits in time have training parts of very different sizes.
        splits = compress(view.results.datasets[view.datasets[0]].splits, whole)
        ratio = float(np.mean([sum(split.test) / sum(split.train) for split in splits]))
        found = compared(matrix[whole], test_over_train=ratio)
    else:
        families = [view.results.family(name) for name in compress(view.datasets, whole)]
        found = _by_family(matrix[whole], families, compared)
    cells = {view.heading(m): max(view.grid_sizes(m).values()) for m in view.methods}
    return replace(found, cells=cells)


def _by_family(
    matrix: Floats, families: list[str], compared: Callable[..., Comparison]
) -> Comparison:
    """Compare by each family's mean score, since sets that were cut from one table share rows."""
    by_set, distinct = compared(matrix), list(dict.fromkeys(families))
    if len(distinct) == len(families):
        return by_set
    if len(distinct) == 1:
        untested = compared(matrix, testable=lambda first, second: False)
        return replace(untested, by_set=by_set, sole_family=distinct[0])
    return replace(compared(family_means(matrix, families)), unit="families", by_set=by_set)
