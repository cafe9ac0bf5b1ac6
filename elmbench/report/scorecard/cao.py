"""Judges the claims of Cao et al. (2016), from the abstract and Sections 2 and 3.

The available text ends before the experiments, and their data sets may not be passed on.
"""

from collections.abc import Iterator

from elmbench.report.formats import number
from elmbench.report.scorecard.claims import Claim, Finding
from elmbench.report.scorecard.evidence import difference, means, paired, part, study
from elmbench.results.measures import MEASURES

_ACCURACY, _TIME = MEASURES["accuracy"], MEASURES["query-time"]
_NAMES = {
    "plain-elm": "its ELM",
    "relm-loo": "its ELM",
    "src": "SRC",
    "elm-src": "ELM-SRC",
    "ea-src": "EA-SRC",
}


def claims() -> Iterator[Claim]:
    """Yield the rows for the paper's claims, and one for its tables and figures."""
    yield _more_accurate("Abstract", "ea-src", "relm-loo")
    yield _more_accurate("Abstract", "ea-src", "src")
    yield _faster("Abstract", "ea-src", "src")
    yield _more_accurate("Section 2.2", "elm-src", "plain-elm")
    yield _more_accurate("Section 2.2", "src", "elm-src")
    yield _faster("Section 2.2", "elm-src", "src")
    yield _more_accurate("Section 3", "ea-src", "elm-src")
    yield _faster("Section 3", "ea-src", "elm-src")
    view = study("sparse_faces")
    sets = ", ".join(
        f"{data.name} ({sum(data.splits[0].train):,} atoms of {data.attributes:,} pixels)"
        for data in view.results.datasets.values()
    )
    yield Claim(
        "Tables and figures",
        "Accuracy and time on image sets such as the AR faces.",
        "The available text ends in Section 3.1, before any of them.",
        Finding(f"The claims above are tested on other sets: {sets}."),
    )


def _more_accurate(place: str, first: str, second: str) -> Claim:
    view = study("sparse_faces")
    pairs = {
        d: paired(part(view, [d]), first, second, _ACCURACY, "test-mean") for d in view.datasets
    }
    each = ", ".join(f"{difference(pair, _ACCURACY)} on {d}" for d, pair in pairs.items())
    return Claim(
        f"{place}, {_NAMES[first]}'s accuracy against {_NAMES[second]}",
        f"{_NAMES[first]} is more accurate than {_NAMES[second]}.",
        "it is ahead on both data sets",
        Finding(f"Its lead is {each}.", all(pair.gain > 0 for pair in pairs.values())),
    )


def _faster(place: str, first: str, second: str) -> Claim:
    view = part(study("sparse_faces"), methods=[first, second])
    ours, theirs = means(view, _TIME).T
    ratios = dict(zip(view.datasets, ours / theirs, strict=True))
    each = ", ".join(f"{number(ratio, 1)} times as long on {d}" for d, ratio in ratios.items())
    return Claim(
        f"{place}, {_NAMES[first]}'s time against {_NAMES[second]}",
        f"{_NAMES[first]} answers faster than {_NAMES[second]}.",
        "it is faster on both data sets",
        Finding(f"A query takes {each}.", max(ratios.values()) < 1),
    )
