"""Judges Figures 1 to 5 of Ri et al. (2018), and tries other readings of those that differ."""

from collections.abc import Callable, Iterator

import numpy as np

from elmbench import metrics
from elmbench.arrays import Floats
from elmbench.errors import listing
from elmbench.report.formats import number
from elmbench.report.paper import HEADINGS
from elmbench.report.published import published_figure
from elmbench.report.scorecard.claims import Claim, Finding
from elmbench.report.scorecard.evidence import (
    GMEAN,
    by_seed,
    means,
    part,
    study,
    table,
    with_spread,
)
from elmbench.results.measures import MEASURES

_SCHEMES = ("welm-w1", "welm-w2")
_RANDOM_WEIGHTS = {
    "by-row": "a random weight for each row, under other seeds",
    "by-row-best": "the best of ten draws for the rows",
    "by-class": "a random weight for each class",
    "by-class-best": "the best of ten draws for the classes",
}
#: The endings of the labels of the searches and of BWELM.
_SETTINGS = {
    "the same settings, with a new layer in each run": ("low", "high"),
    "C = 2^6 for all": ("low", "low"),
    "C = 2^12 for all": ("high", "high"),
    "each method's best cell": ("best", "best"),
}


def claims() -> Iterator[Claim]:
    """Yield the rows for the five figures."""
    yield from (_toy(), _samples(), _convergence(), _first_populations(), _confusions())


def _each_cell(dataset: str, method: str) -> Floats:
    grid = study("figures").runs[dataset, method].grid()
    assert grid
    return np.asarray(GMEAN.of(grid, "test").mean(axis=(0, 1)))


def _toy() -> Claim:
    draws = _each_cell("toy", "random-welm")
    fixed = {method: _each_cell("toy", method)[0] for method in ("elm", *_SCHEMES)}
    text = (
        f"Gmean: {', '.join(f'{HEADINGS[m]} {number(score, 1)}' for m, score in fixed.items())}, "
        f"and the random weights {' and '.join(number(score, 1) for score in draws)}."
    )
    view = study("verdict/toy")
    to_beat = np.max([by_seed(view, "toy", method) for method in _SCHEMES], axis=0)

    def under(label: str) -> Finding:
        scores = by_seed(view, "toy", label)
        wins = int((scores > to_beat).sum())
        return Finding(
            f"It scores {with_spread(scores)} against {with_spread(to_beat)} for the better of W1 "
            f"and W2, and beats both under {wins} of {len(scores)} seeds.",
            2 * wins > len(scores),
        )

    return Claim(
        "Figure 1",
        "On a toy problem, two WELMs with random weights beat WELM-W1 and WELM-W2.",
        "random weights beat both schemes more often than not",
        Finding(text, bool((draws > max(fixed[m] for m in _SCHEMES)).mean() > 0.5)),
        {name: under(label) for label, name in _RANDOM_WEIGHTS.items()},
    )


def _samples() -> Claim:
    sizes = table(9).results.datasets["youtube8m"].sizes
    return Claim(
        "Figure 2",
        "Example images, and the number of videos in each category of YouTube-8M.",
        "It is an illustration, and shows the 2017 release of YouTube-8M, whereas elmbench has "
        "that of 2018.",
        Finding(
            f"The sample's {len(sizes)} categories have {min(sizes)} to {max(sizes):,} videos."
        ),
    )


def _convergence() -> Claim:
    datasets = list(published_figure(3))
    view = part(study("verdict/convergence"), datasets, ["de-10", "de-50"])
    rises, gains = (np.diff(means(view, measure))[:, 0] for measure in (MEASURES["fitness"], GMEAN))
    each = ", ".join(f"{d} {number(rise, 1)}" for d, rise in zip(datasets, rises, strict=True))
    text = (
        f"Forty more iterations raise the fitness by: {each}. They change the test Gmean by "
        f"{number(gains.min(), 1, signed=True)} to {number(gains.max(), 1, signed=True)}."
    )
    return Claim(
        "Figure 3",
        "DE-WELM's fitness converges within ten iterations on six data sets.",
        "forty more iterations add under a point on each",
        Finding(text, bool((rises < 1).all())),
    )


def _wins(runs_of: Callable[[str, str], Floats]) -> Finding:
    """Count the runs in which DE-WELM is ahead of each rival on each data set."""
    ahead = {
        (dataset, rival): runs_of(dataset, "de-welm") > runs_of(dataset, rival)
        for dataset, rivals in published_figure(4).items()
        for rival in rivals
    }
    counts = {pair: f"{wins.sum()} of {len(wins)}" for pair, wins in ahead.items()}
    return Finding(_wins_in_words(counts), all(wins.mean() > 0.5 for wins in ahead.values()))


def _wins_in_words(counts: dict[tuple[str, str], str]) -> str:
    each = (f"{HEADINGS[rival]} on {name} in {count}" for (name, rival), count in counts.items())
    return f"DE-WELM beats {', '.join(each)} runs."


def _first_populations() -> Claim:
    def under(searches: str, boosting: str) -> Finding:
        labels = {
            "de-welm": f"de-{searches}",
            "pso-welm": f"pso-{searches}",
            "bwelm": f"bwelm-{boosting}",
        }
        return _wins(lambda name, method: by_seed(study("verdict/starts"), name, labels[method]))

    theirs = {
        (dataset, rival): f"{count} of 10"
        for dataset, rivals in published_figure(4).items()
        for rival, count in rivals.items()
    }
    return Claim(
        "Figure 4",
        _wins_in_words(theirs),
        "DE-WELM wins most runs in all four comparisons",
        _wins(_each_cell),
        {name: under(*endings) for name, endings in _SETTINGS.items()},
    )


def _confusions() -> Claim:
    view, rare = table(7), ["bird", "truck"]
    classes = view.results.datasets["cifar10"].classes
    ours, networks = (
        100 * metrics.recalls(view.runs["cifar10", method].chosen["test-mean"].pooled_counts())
        for method in ("de-welm", "cifarnet")
    )
    ahead = [name for name, a, b in zip(classes, ours, networks, strict=True) if a > b]
    each = " and ".join(
        f"{number(ours[k], 0)} against {number(networks[k], 0)} for {classes[k]}"
        for k in map(classes.index, rare)
    )
    return Claim(
        "Figure 5",
        "On CIFAR-10, DE-WELM beats CifarNet on bird, dog, frog and truck. Bird and truck are the "
        "two rarest classes.",
        "it is ahead on the two rarest classes",
        Finding(
            f"It is ahead on {listing(ahead, 10) or 'no class'}. The recalls are {each}.",
            set(rare) <= set(ahead),
        ),
    )
