"""Ranks methods and judges their differences. Text and diagram both come from one `Comparison`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, partial
from itertools import combinations, compress, product

import numpy as np
from scipy import stats

from elmbench.arrays import Floats
from elmbench.errors import NotApplicableError, listing
from elmbench.report import significance
from elmbench.report.intervals import ALPHA, Interval, gain_interval, rank_intervals
from elmbench.report.scores import Scores, family_means, ranked, ranks_by_row
from elmbench.report.significance import Chances, holm, signed_ranks, wilcoxon
from elmbench.report.view import View
from elmbench.results.measures import Measure
from elmbench.results.selection import mean_of_defined

FEWEST_FAMILIES = 6  # with fewer, even a clean sweep is no rarer than `ALPHA`
STRICT_ALPHA = 0.01  # for a verdict beside an interval that includes 0
LARGEST_SURPRISE = 10  # in points or, for a measure without any, in percent of the mean score

#: A method's mean score under each of its seeds.
BySeed = Mapping[int, float]


class Verdict(StrEnum):
    """How the first of two methods stands against the second."""

    WORSE = "worse"
    NOT_KNOWN = "not known"
    EQUAL = "equal within a point"
    BETTER = "better"


@dataclass(frozen=True)
class Design:
    """What the rows of a comparison are, and how far apart two scores must be to matter."""

    names: Sequence[str]  # of the rows: families, data sets or splits
    point: float  # 0 for a measure that has no points
    largest_surprise: float
    test_over_train: float | None  # if the rows are one data set's splits


@dataclass(frozen=True, eq=False)
class Pair:
    """The comparison of two methods, the control or else the better-ranked first.

    `p` has Holm's correction, and `raw_p` does not.
    """

    first: str
    second: str
    gains: Floats  # of the first, in each row
    design: Design
    seed_error: float  # the standard error of the mean gain, as far as several seeds show it
    raw_p: float  # NaN if the pair may not be tested
    p: float

    @property
    def record(self) -> tuple[int, int, int]:
        """The first method's wins, ties and losses."""
        wins, losses = int((self.gains > 0).sum()), int((self.gains < 0).sum())
        return wins, len(self.gains) - wins - losses, losses

    @property
    def gain(self) -> float:
        """The first method's mean gain."""
        return float(self.gains.mean())

    @property
    def tested(self) -> bool:
        """Whether it has a p-value."""
        return not np.isnan(self.p)

    @property
    def significant(self) -> bool:
        """Whether the difference is significant at the level `ALPHA`."""
        return self.p < ALPHA

    @property
    def ahead(self) -> bool:
        """Whether the test's statistic favours the first method."""
        by_split = self.design.test_over_train is not None
        return bool((self.gains if by_split else signed_ranks(self.gains)).sum() > 0)

    @cached_property
    def interval(self) -> Interval:
        """The 95% interval of the mean gain."""
        if (ratio := self.design.test_over_train) is not None:
            return significance.corrected_interval(self.gains, ratio, self.seed_error)
        return gain_interval(self.gains, self.design.largest_surprise, self.seed_error)

    @cached_property
    def chances(self) -> Chances:
        """The chances that the first method is over a point worse, level, or over one better."""
        if (ratio := self.design.test_over_train) is not None:
            return significance.bayesian_t_test(self.gains, ratio, self.design.point)
        return significance.bayesian_signed_rank(self.gains, self.design.point)

    @property
    def verdict(self) -> Verdict:
        """What the Bayesian test or the interval is sure of, as far as Holm's p agrees."""
        by_family = self.design.test_over_train is None
        if not self.tested or (by_family and len(self.gains) < FEWEST_FAMILIES):
            return Verdict.NOT_KNOWN
        sure, point = 1 - ALPHA, self.design.point
        if self.chances.equal >= sure and abs(self.gain) < point:
            return Verdict.EQUAL
        if not self.significant or self.ahead != (self.gain > 0):
            return Verdict.NOT_KNOWN
        least = self.interval.low if self.ahead else -self.interval.high
        likely = (self.chances.better if self.ahead else self.chances.worse) >= sure
        if least > point or (likely and (least > 0 or self.p < STRICT_ALPHA)):
            return Verdict.BETTER if self.ahead else Verdict.WORSE
        return Verdict.NOT_KNOWN

    @property
    def differs(self) -> bool:
        """Whether one of the two is known to be the better."""
        return self.verdict in (Verdict.BETTER, Verdict.WORSE)

    @cached_property
    def deciders(self) -> tuple[list[str], float] | None:
        """The one or two families that decide the gain's sign or most of it, and what is left.

        It is None if there are none such that move it by a point, or if the methods are equal.
        """
        by_split = self.design.test_over_train is not None
        if by_split or self.verdict is Verdict.EQUAL or not round(self.gain, 6):
            return None
        order = np.argsort(-np.sign(self.gain) * self.gains, kind="stable")
        for share_left, count in product((0, 0.5), (1, 2)):
            rest = self.gains[order[count:]]
            if len(rest) <= count or abs(self.gain - rest.mean()) < self.design.point:
                continue
            if rest.mean() / self.gain < share_left:
                return [self.design.names[row] for row in order[:count]], float(rest.mean())
        return None


@dataclass(frozen=True)
class Comparison:
    """Ranks and tests of methods, best first, over `blocks` families, data sets or splits."""

    methods: list[str]
    block_ranks: Floats  # as (block, method)
    means: list[float]
    unit: str
    test: str
    friedman: tuple[float, float] | None  # the statistic and its p-value
    pairs: list[Pair]
    control: str | None = None  # if only its pairs were tested; it is then the first of each
    by_set: "Comparison | None" = None  # if the blocks are families: each data set as a block
    sole_family: str | None = None  # if all the data sets are of it, so that nothing is tested
    cells: dict[str, int] = field(default_factory=dict)  # the size of each method's grid

    @property
    def blocks(self) -> int:
        """The number of families, data sets or splits."""
        return len(self.block_ranks)

    @property
    def ranks(self) -> list[float]:
        """Each method's mean rank."""
        return [float(rank) for rank in self.block_ranks.mean(axis=0)]

    @cached_property
    def rank_intervals(self) -> list[Interval]:
        """Each mean rank's interval. The sets of a sole family count as one."""
        if (ratio := self.pairs[0].design.test_over_train) is None:
            families = [self.sole_family] * self.blocks if self.sole_family else None
            return rank_intervals(self.block_ranks, families)
        each = (significance.corrected_interval(ranks, ratio, 0) for ranks in self.block_ranks.T)
        return [Interval(max(low, 1), min(high, len(self.methods))) for low, high in each]

    @property
    def subject(self) -> str:
        """The method that the verdict is about: the control, or else the best-ranked."""
        return self.control or self.methods[0]

    @property
    def over(self) -> str:
        """What the methods were compared over, in words, such as "42 data sets"."""
        if self.by_set and not self.sole_family:
            return f"{self.by_set.blocks} data sets in {self.blocks} {self.unit}"
        return f"{self.blocks} {self.unit}"

    @property
    def blocks_needed(self) -> int:
        """The fewest families over which a clean sweep would survive Holm's correction."""
        tested = max(sum(pair.tested for pair in self.pairs), 1)
        return int(np.log2(tested / ALPHA)) + 2

    def pair(self, one: str, other: str) -> Pair:
        """Give the pair of these two methods, in whichever order it has them."""
        return next(pair for pair in self.pairs if {pair.first, pair.second} == {one, other})

    def groups(self) -> list[list[str]]:
        """List groups of methods, so that two share one exactly if neither is known to be better.

        With a control, there is only its group, whose other members were not compared.
        """
        level = {frozenset((pair.first, pair.second)) for pair in self.pairs if not pair.differs}
        if self.control:
            members = {self.control}.union(*level)
            return [[name for name in self.methods if name in members]] if level else []
        groups: list[list[str]] = []
        for two in combinations(self.methods, 2):
            if frozenset(two) in level and not any(set(two) <= set(group) for group in groups):
                members = set(two)
                # The nearest in rank first, so that a bar has as few gaps as it can.
                middle = np.mean([self.methods.index(name) for name in two])
                for name in sorted(self.methods, key=lambda n: abs(self.methods.index(n) - middle)):
                    if all(frozenset((name, member)) in level for member in members):
                        members.add(name)
                groups.append([name for name in self.methods if name in members])
        return groups


def compare(
    matrix: Floats,
    methods: list[str],
    sign: int = 1,
    test_over_train: float | None = None,
    control: int | None = None,
    testable: Callable[[int, int], bool] = lambda first, second: True,
    point: float = 1.0,
    names: Sequence[str] = (),
    by_seed: Sequence[BySeed] = (),
) -> Comparison:
    """Compare the columns. Rows are data sets or, with `test_over_train`, one data set's splits."""
    merits = (sign * matrix).round(6)  # so that rounding noise is a tie
    order = ranked(merits)[1]
    indices = list(combinations(order, 2))
    if control is not None:
        indices = [(control, other) for other in order if other != control]
    gains = {(a, b): (merits[:, a] - merits[:, b]).round(6) for a, b in indices}
    by_split = test_over_train is not None
    test = wilcoxon
    if test_over_train is not None:
        test = partial(significance.corrected_t_test, test_over_train=test_over_train)
    raw = {pair: test(gain) for pair, gain in gains.items() if testable(*pair)}
    corrected = dict(zip(raw, holm(list(raw.values())), strict=True))
    surprise = LARGEST_SURPRISE * (point or float(np.abs(matrix).mean()) / 100)
    rows = names or [f"row {number + 1}" for number in range(len(matrix))]
    design = Design(rows, point, surprise, test_over_train)
    pairs = [
        Pair(
            *(methods[a], methods[b], gain, design),
            seed_error=_seed_error(by_seed[a], by_seed[b]) if by_seed else 0,
            raw_p=raw.get((a, b), np.nan),
            p=corrected.get((a, b), np.nan),
        )
        for (a, b), gain in gains.items()
    ]
    friedman = None
    differ = any(gain.any() for gain in gains.values())
    if not by_split and len(methods) > 2 and differ and len(raw) == len(gains):
        result = stats.friedmanchisquare(*merits.T)
        friedman = float(result.statistic), float(result.pvalue)
    return Comparison(
        methods=[methods[index] for index in order],
        block_ranks=ranks_by_row(merits)[:, order],
        means=[float(matrix[:, index].mean()) for index in order],
        unit="splits" if by_split else "data sets",
        test="corrected resampled t-test" if by_split else "Wilcoxon signed-rank test",
        friedman=friedman,
        pairs=pairs,
        control=None if control is None else methods[control],
    )


def _seed_error(one: BySeed, other: BySeed) -> float:
    """Give the standard error of a difference of two means over seeds, which pair up if equal."""
    samples = [list(one.values()), list(other.values())]
    if one.keys() == other.keys():
        samples = [[one[seed] - other[seed] for seed in one]]
    return float(np.sqrt(sum(np.var(s, ddof=1) / len(s) for s in samples if len(s) > 1)))


def comparison_of(view: View, measure: Measure, rule: str) -> Comparison:
    """Compare the view's methods over the families of the data sets that all of them have.

    With one data set, compare them over its splits.
    """
    view.check_ranked(measure, rule, "comparison")
    scores, names = Scores.of(view, measure, rule), list(map(view.heading, view.methods))
    matrix = scores.matrix
    if by_split := len(view.datasets) == 1 and not np.isnan(matrix).any():
        if scores.measure.is_pooled:
            raise NotApplicableError(
                "a test on one data set needs the score of each split; give --no-pooled"
            )
        matrix = np.column_stack([_by_split(scores, method) for method in view.methods])
    whole = np.asarray(~np.isnan(matrix).any(axis=1))
    if len(names) < 2 or whole.sum() < 2:
        lacking = [name for name, col in zip(names, matrix.T, strict=True) if np.isnan(col).all()]
        cause = f" ({listing(lacking)}: {measure.if_undefined or 'no value'})" if lacking else ""
        raise NotApplicableError(
            "a comparison needs two methods with results on two data sets, or on two splits of "
            f"one; narrow it with --method or --dataset{cause}"
        )
    datasets = view.datasets if by_split else list(compress(view.datasets, whole))
    compared = partial(
        compare,
        methods=names,
        sign=measure.sign,
        control=view.methods.index(view.control) if view.control else None,
        testable=lambda a, b: view.is_fair(view.methods[a], view.methods[b], rule),
        point=measure.point,
        by_seed=[scores.by_seed(datasets, method) for method in view.methods],
    )
    if by_split:
        # Splits in time have training parts of very different sizes.
        first = view.runs[view.datasets[0], view.methods[0]]
        drawn = (split for seed in sorted(first.draws) for split in first.data.splits_of(seed))
        splits = compress(drawn, whole)
        ratio = float(np.mean([sum(split.test) / sum(split.train) for split in splits]))
        found = compared(matrix[whole], test_over_train=ratio)
    else:
        found = _by_family(matrix[whole], datasets, view, compared)
    cells = {view.heading(m): max(view.grid_sizes(m).values()) for m in view.methods}
    return replace(found, cells=cells)


def _by_split(scores: Scores, method: str) -> Floats:
    """Give a method's score on each different split of the view's one data set."""
    pair = scores.view.datasets[0], method
    result, values = scores.view.runs[pair], scores.values[pair]
    if result.data.redrawn is None:
        return mean_of_defined(values, axis=0)
    return values[np.argsort(result.manifest.seeds)].ravel()


def _by_family(
    matrix: Floats, datasets: list[str], view: View, compared: Callable[..., Comparison]
) -> Comparison:
    """Compare by each family's mean score, since sets that were cut from one table share rows."""
    families = list(map(view.results.family, datasets))
    by_set, distinct = compared(matrix, names=datasets), list(dict.fromkeys(families))
    if len(distinct) == len(families):
        return by_set
    if len(distinct) == 1:
        untested = compared(matrix, names=datasets, testable=lambda first, second: False)
        return replace(untested, by_set=by_set, sole_family=distinct[0])
    names = [datasets[families.index(f)] if families.count(f) == 1 else f for f in distinct]
    found = compared(family_means(matrix, families), names=names)
    return replace(found, unit="families", by_set=by_set)
