"""Judges the tables and figures of Liu et al. (2016), by what the paper's text says of them.

The available text lacks the printed figures, so each rule is about the direction of an effect.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from elmbench import metrics
from elmbench.report.formats import number
from elmbench.report.scorecard.claims import Claim, Finding
from elmbench.report.scorecard.evidence import difference, gmean_by, means, paired, part, study
from elmbench.report.view import View
from elmbench.results.measures import MEASURES, Measure

_COST, _RULE = MEASURES["cost"], "validated"
_DRAWN = ("diabetes", "heart", "leukemia")
_TABULATED = ("leukemia", "colon", "mushroom")
_DELTA = 0.04
_STEPS = {("cs-d-elm", "d-elm"): "using costs", ("reject-0.04", "cs-d-elm"): "rejection"}
_READINGS = {
    "verdict/cheap_errors": "a miss costs 2",
    "verdict/dear_errors": "a miss costs 10 and a rejection 1",
    "verdict/large_members": "members have 100 nodes",
}
_GMEAN_OF_ALL_ROWS = replace(
    gmean_by(lambda counts: metrics.gmean(metrics.with_rejections_missed(counts))),
    skips_rejected=False,
)


def claims() -> Iterator[Claim]:
    """Yield the rows for the paper's four tables and eight figures."""
    yield _data()
    for figure, dataset in enumerate(_DRAWN, 1):
        yield _claim(
            f"Figure {figure}",
            f"On {dataset.title()}, CS-D-ELM costs less than D-ELM, and less with more rows.",
            "it is cheaper at every training size, and cheaper at the largest than the smallest",
            partial(_against_d_elm, dataset),
        )
    for figure, dataset in enumerate(_DRAWN, 4):
        yield _claim(
            f"Figure {figure}",
            f"On {dataset.title()}, CS-D-ELM costs less than CS-ELM and CS-SVM.",
            "it is cheaper than both, on average over the training sizes",
            partial(_against_rivals, dataset),
        )
    yield _claim(
        "Figure 7",
        f"On Heart, the cost is lowest at the rejection threshold δ = {_DELTA}.",
        "the best δ is above 0 and at most 0.1",
        _best_threshold,
    )
    yield _claim(
        "Figure 8",
        f"On Heart, rejection at δ = {_DELTA} lowers the cost greatly.",
        "it saves a tenth of CS-D-ELM's cost, on average over the training sizes",
        _saving,
    )
    yield _speed()
    for (first, second), step in _STEPS.items():
        for measure, effect in ((_GMEAN_OF_ALL_ROWS, "raises Gmean"), (_COST, "lowers the cost")):
            yield _claim(
                f"Tables 3 and 4, {step} {effect}",
                f"On Leukemia, Colon, Mushroom and Protein, {step} {effect}.",
                "it does so on each of the first three",
                partial(_on_tabulated_sets, first, second, measure),
            )


def _claim(place: str, says: str, rule: str, find: Callable[[View], Finding]) -> Claim:
    readings = {name: find(study(config)) for config, name in _READINGS.items()}
    return Claim(place, says, rule, find(study("cost_sensitive")), readings)


def _data() -> Claim:
    view = study("cost_sensitive")
    sets = (data for data in view.results.datasets.values() if not data.copy_of)
    each = ", ".join(f"{data.name} {sum(data.sizes):,} × {data.attributes:,}" for data in sets)
    return Claim(
        "Table 1",
        "Six reduced data sets: Diabetes, Heart, Colon, Mushroom, Protein and Leukemia.",
        "The paper does not say how it reduced them, and Protein could not be identified.",
        Finding(f"Rows and inputs taken from the public originals: {each}."),
    )


def _by_size(view: View, dataset: str) -> list[str]:
    """List the copies of a data set with fewer training rows, the smallest first."""
    records = view.results.datasets.values()
    copies = [data for data in records if data.copy_of == dataset]
    return [data.name for data in sorted(copies, key=lambda data: data.train_rows or 0)]


def _change(view: View, dataset: str, first: str, second: str) -> str:
    return difference(paired(part(view, [dataset]), first, second, _COST, _RULE), _COST)


def _against_d_elm(dataset: str, view: View) -> Finding:
    sizes = _by_size(view, dataset)
    ours, theirs = means(part(view, sizes, ["cs-d-elm", "d-elm"]), _COST, _RULE).T
    rows = "/".join(str(view.results.datasets[name].train_rows) for name in sizes)
    costs, others = ("/".join(number(cost, 3) for cost in each) for each in (ours, theirs))
    return Finding(
        f"With {rows} rows it costs {costs}, and D-ELM {others}. The last difference is "
        f"{_change(view, sizes[-1], 'cs-d-elm', 'd-elm')}.",
        bool((ours < theirs).all() and ours[-1] < ours[0]),
    )


def _against_rivals(dataset: str, view: View) -> Finding:
    sizes, rivals = _by_size(view, dataset), ["cs-elm", "cs-svm"]
    ours, *theirs = means(part(view, sizes, ["cs-d-elm", *rivals]), _COST, _RULE).mean(axis=0)
    best = rivals[int(np.argmin(theirs))]
    return Finding(
        f"It costs {number(ours, 3)}, CS-ELM {number(theirs[0], 3)} and CS-SVM "
        f"{number(theirs[1], 3)}. At the largest size, its difference from {best.upper()} is "
        f"{_change(view, sizes[-1], 'cs-d-elm', best)}.",
        bool(ours < min(theirs)),
    )


def _best_threshold(view: View) -> Finding:
    best = view.runs["heart", "reject-tuned"].chosen["test-mean"]
    delta = float(best.values("param_delta")[0, 0, 0])
    cost, rejected = (MEASURES[name].of(best, "test").mean() for name in ("cost", "rejection"))
    return Finding(
        f"The test cost is lowest at δ = {delta:g}, where it is {number(cost, 3)} and "
        f"{number(rejected, 0)}% of the rows are rejected.",
        0 < delta <= 0.1,
    )


def _saving(view: View) -> Finding:
    sizes, methods = _by_size(view, "heart"), ["d-elm", "cs-d-elm", "reject-0.04"]
    plain, costed, rejecting = means(part(view, sizes, methods), _COST, _RULE).mean(axis=0)
    return Finding(
        f"D-ELM costs {number(plain, 3)}, CS-D-ELM {number(costed, 3)}, and CS-D-ELM with "
        f"rejection {number(rejecting, 3)}. At the largest size, rejection changes the cost by "
        f"{_change(view, sizes[-1], 'reject-0.04', 'cs-d-elm')}.",
        bool(rejecting <= 0.9 * costed),
    )


def _speed() -> Claim:
    view = study("cost_sensitive")
    committee, single = (
        sum(run.totals.fits for run in view.runs_of(method) if run.totals)
        for method in ("cs-d-elm", "elm")
    )
    return Claim(
        "Table 2",
        "On 32 cores, CS-D-ELM takes three to four times as long as one ELM.",
        "elmbench fits a committee on one core.",
        Finding(
            f"It makes {committee / single:.0f} times as many fits, which is "
            f"{committee / single / 32:.1f} for each of 32 cores."
        ),
    )


def _on_tabulated_sets(first: str, second: str, measure: Measure, view: View) -> Finding:
    pairs = {d: paired(part(view, [d]), first, second, measure, _RULE) for d in _TABULATED}
    each = ", ".join(f"{difference(pair, measure)} on {d}" for d, pair in pairs.items())
    text = f"The change is {each}."
    if measure is _GMEAN_OF_ALL_ROWS and first.startswith("reject"):
        text += " A rejected row counts as missed."
    if all(pair.interval.low < 0 < pair.interval.high for pair in pairs.values()):
        text += " All three are within chance."
    return Finding(text, all(pair.gain > 0 for pair in pairs.values()))
