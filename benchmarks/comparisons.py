"""How often the intervals of a comparison hold, and how often a method is told from itself."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import pandas as pd
from common import show

from elmbench.arrays import Floats
from elmbench.datasets.names import family_of
from elmbench.report.scores import ranks_by_row
from elmbench.report.statistics import Comparison, compare
from elmbench.results import shipped

TRIALS = 1000
FAMILIES = (6, 12, 26)
#: Draws some families' scores as (family, method, seed).
Law = Callable[[np.random.Generator, int], Floats]


def shipped_scores(config: str, rule: str, score: str = "gmean") -> pd.DataFrame:
    """Each data set's score in percent, with a column for each method and seed."""
    rows = pd.read_csv(shipped.file_of(config), low_memory=False).query("selection == @rule")
    return 100 * rows.pivot_table(score, "dataset", ["method", "seed"])


def made_up(failures: float, seeds: int) -> Law:
    """Five methods a point apart, which fail by 30 points on this share of the families."""

    def draw(rng: np.random.Generator, families: int) -> Floats:
        means = 80 + np.arange(5) + rng.normal(0, 2, (families, 5))
        means -= 30 * (rng.random((families, 5)) < failures)
        return means[..., None] + rng.normal(0, 2, (families, 5, seeds))

    return draw


def real(scores: pd.DataFrame, seeds: int) -> Law:
    """The families of some shipped results, and some of their seeds, drawn with replacement."""
    by_family = scores.groupby(family_of).mean()
    cube = by_family.to_numpy().reshape(len(by_family), len(scores.columns.levels[0]), -1)

    def draw(rng: np.random.Generator, families: int) -> Floats:
        picks = rng.integers(cube.shape[2], size=(families, 1, seeds))
        return np.take_along_axis(cube[rng.integers(len(cube), size=families)], picks, axis=2)

    return draw


def compared(scores: Floats, control: int = 0) -> Comparison:
    names = [str(index) for index in range(scores.shape[1])]
    by_seed = [dict(enumerate(means)) for means in scores.mean(axis=0)]
    return compare(scores.mean(axis=2), names, control=control, by_seed=by_seed)


def coverage(law: Law, families: int) -> str:
    """The percentage of the gains' intervals and of the ranks' that hold the law's own value."""
    rng = np.random.default_rng(families)
    many = law(rng, 50_000).mean(axis=2)
    means, ranks, held = many.mean(axis=0), ranks_by_row(many.round(6)).mean(axis=0), []
    for _ in range(TRIALS):
        found = compared(law(rng, families), control=int(rng.integers(len(means))))
        pair, place = (
            found.pairs[rng.integers(len(found.pairs))],
            found.methods.index(found.subject),
        )
        gain, rank = means[int(pair.first)] - means[int(pair.second)], ranks[int(found.subject)]
        ends = found.rank_intervals[place]
        held.append(
            (pair.interval.low <= gain <= pair.interval.high, ends.low <= rank <= ends.high)
        )
    return "{:.0f} / {:.0f}".format(*100 * np.mean(held, axis=0))


def against_itself(scores: pd.DataFrame, seeds: int) -> Iterator[bool]:
    """Whether a method is called better or worse than itself under other seeds, in each trial."""
    rng, by_family = np.random.default_rng(seeds), scores.groupby(family_of).mean()
    methods = scores.columns.levels[0]
    for _ in range(TRIALS):
        # Each family draws its own random numbers from a seed, so each may get its own order.
        own = rng.permuted(by_family[methods[rng.integers(len(methods))]].to_numpy(), axis=1)
        yield compared(own[:, : 2 * seeds].reshape(-1, 2, seeds)).pairs[0].differs


def noise_against_itself(families: int, deviation: float) -> Iterator[bool]:
    rng = np.random.default_rng(families)
    for _ in range(TRIALS):
        yield compared(rng.normal(80, deviation, (families, 2, 1))).pairs[0].differs


def main() -> None:
    ten_seeds = shipped_scores("reference/seeds", "test-mean")
    five_seeds = shipped_scores("auto_welm", "validated")
    laws = {
        "made up, one seed": made_up(0, 1),
        "made up, three seeds": made_up(0, 3),
        "made up, where a method fails on one family in 20": made_up(0.05, 1),
        "the leaderboard's Gmean": real(shipped_scores("leaderboard", "validated"), 1),
        "its average precision": real(
            shipped_scores("leaderboard", "validated", "average_precision"), 1
        ),
        "the paper's methods, one of ten seeds": real(ten_seeds, 1),
        "auto-welm and the trees, three of five seeds": real(five_seeds, 3),
    }
    show(
        f"Percent of {TRIALS:,} intervals that hold the true gain / the true mean rank",
        ["Scores", *(f"{count} families" for count in FAMILIES)],
        [[name, *(coverage(law, count) for count in FAMILIES)] for name, law in laws.items()],
    )
    trials = {
        "the paper's methods, one seed against another": against_itself(ten_seeds, 1),
        "the same, five seeds against five": against_itself(ten_seeds, 5),
        "auto-welm and the trees, one against another": against_itself(five_seeds, 1),
    }
    for families, deviation in product((12, 26), (2, 20)):
        name = f"made up: {families} families, and a deviation of {deviation} between seeds"
        trials[name] = noise_against_itself(families, deviation)
    show(
        f"Percent of {TRIALS:,} comparisons of a method with itself that call it better or worse",
        ["Scores", "Percent"],
        [[name, f"{100 * np.mean(list(each)):.1f}"] for name, each in trials.items()],
    )


if __name__ == "__main__":
    main()
