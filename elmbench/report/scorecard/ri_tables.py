"""Judges Tables 1 to 9 of Ri et al. (2018), and tries other readings of those that differ."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from elmbench import metrics
from elmbench.arrays import Floats, Ints
from elmbench.errors import listing
from elmbench.report import protocols, tables
from elmbench.report.formats import number
from elmbench.report.growth import best_of
from elmbench.report.intervals import ALPHA
from elmbench.report.paper import HEADINGS, TABLES
from elmbench.report.published import published
from elmbench.report.scorecard.claims import POINTS, Claim, Finding
from elmbench.report.scorecard.evidence import (
    GMEAN,
    OTHER_RULES,
    beside,
    by_seed,
    gmean_by,
    means,
    part,
    study,
    table,
    with_spread,
)
from elmbench.report.view import View
from elmbench.results.measures import MEASURES, Measure

_ROW_RULE = f"the methods lie within {POINTS} points of the paper on average"
_FULL_GRID = 3500
_READINGS_OF_SOFTMAX = {
    "standard": "inputs with a mean of 0 and a standard deviation of 1",
    "unscaled": "unscaled inputs",
    "powers-of-2": "lambda as powers of 2",
    "balanced": "class weights",
    "balanced-standard": "class weights and standardised inputs",
    "balanced-unscaled": "class weights and unscaled inputs",
}
_READINGS_OF_DE = {
    "de-min-max": "verdict/validated",
    "de-fit-rest": "verdict/readings",
    "de-fit-validation": "verdict/readings",
    "de-max-1": "verdict/readings",
}


def claims() -> Iterator[Claim]:
    """Yield the rows for the nine tables, in the paper's order."""
    yield from map(_sizes, (1, 2))
    yield from map(_binary_column, table(3).methods)
    yield _one_protocol()
    yield from map(_multiclass_row, table(4).datasets)
    yield from map(_sizes, (5, 6))
    yield from (_large_row(7, dataset) for dataset in table(7).datasets)
    yield _sizes(8)
    yield _large_row(9, "youtube8m")
    yield _times()


def _sizes(number: int) -> Claim:
    view, theirs = table(number), published(number)
    if number > 2:
        ours = tables.facts_of_parts(view, theirs)
        says = f"The sizes and imbalance ratios of the samples from {view.datasets[0]}."
        equal = "All are equal, because elmbench draws its own samples to these sizes."
    else:
        ours = tables.facts_of_sets(view, binary=number == 1)
        says = f"The sizes and imbalance ratios of {len(theirs)} KEEL sets."
        equal = "All are equal."
    unlike = [
        f"{name}'s {fact} is {ours[name][fact]}, not {value}"
        for name, facts in theirs.items()
        for fact, value in facts.items()
        if float(ours[name][fact]) != float(value)
    ]
    found = Finding(f"{'; '.join(unlike)}. The rest are equal." if unlike else equal, not unlike)
    readings = {} if number > 2 else {"the sizes of any fold": _on_any_fold(number)}
    return Claim(f"Table {number}", says, "every printed number is equal", found, readings)


def _on_any_fold(number: int) -> Finding:
    """Look for each printed row among all the folds, with the ratio of its training part or all."""
    view, lost = table(number), []
    for name, facts in published(number).items():
        data = view.results.datasets[name]
        possible = {
            (sum(split.train), sum(split.test), round(min(sizes) / max(sizes), 4))
            for split in data.splits
            for sizes in (split.train, data.sizes)
        }
        if (int(facts["train"]), int(facts["test"]), float(facts["IR"])) not in possible:
            lost.append(name)
    text = f"No fold gives the row of {listing(lost)}." if lost else "Each row is that of a fold."
    return Finding(text, not lost)


def _on_fold_1(measure: Measure) -> Measure:
    return replace(measure, compute=lambda grid, part: measure.compute(grid, part)[:, :1])


def _other_protocols(number: int) -> dict[str, tuple[View, Measure, str]]:
    """Give the other ways in which the paper may have chosen cells and averaged their scores."""
    return {
        OTHER_RULES["test-fold"]: (table(number), GMEAN, "test-fold"),
        "the best cell on fold 1 alone": (table(number), _on_fold_1(GMEAN), "test-fold"),
        OTHER_RULES["validated"]: (table(number, "validated"), GMEAN, "validated"),
    }


def _binary_column(method: str) -> Claim:
    view = table(3)
    *each, average = view.published(method)

    def found(source: View, measure: Measure, rule: str, label: str = method) -> Finding:
        ours = means(part(source, view.datasets, [label]), measure, rule)[:, 0]
        gap, distance = ours.mean() - average, float(np.abs(ours - each).mean())
        text = (
            f"The average is {number(ours.mean())}, a gap of {number(gap, signed=True)}. A data "
            f"set is {number(distance, 1)} points off on average."
        )
        return Finding(text, bool(abs(gap) <= POINTS), distance)

    readings = {name: found(*way) for name, way in _other_protocols(3).items()}
    if method == "softmax":
        for label, name in _READINGS_OF_SOFTMAX.items():
            readings[name] = found(study("verdict/softmax"), GMEAN, "test-mean", label)
    if method == "de-welm":
        for label, name in _READINGS_OF_DE.items():
            readings[_settings_of(study(name), label)] = found(
                study(name), GMEAN, "test-mean", label
            )
    default = found(view, GMEAN, "test-mean")
    seeds = np.mean([by_seed(view, dataset, method) for dataset in view.datasets], axis=0)
    text = default.text.replace(number(seeds.mean()), with_spread(seeds), 1)
    return Claim(
        f"Table 3, {HEADINGS[method]}",
        f"The average Gmean over {len(each)} binary sets is {number(average)}.",
        f"the average is within {POINTS} points",
        replace(default, text=text + (_growth_of_swarm() if method == "pso-welm" else "")),
        readings,
    )


def _settings_of(view: View, label: str) -> str:
    record = view.results.methods[label]
    changed = (name for name, values in record.grid.items() if values != record.defaults[name])
    return listing(f"{name}: {record.grid[name][0]}" for name in changed)


def _growth_of_swarm() -> str:
    """Say how much of PSO-WELM's gap the cells that were not run might close."""
    view = table(3)
    curve = best_of(view, "pso-welm", GMEAN)
    cells, doubling = len(curve), curve[-1] - curve[len(curve) // 2 - 1]
    hoped = curve[-1] + doubling * np.log2(_FULL_GRID / cells)
    whole, some = (
        means(part(source, view.datasets, ["welm-w1"])).mean()
        for source in (view, study("verdict/swarm_grid"))
    )
    return (
        f" It ran on {cells} of its {_FULL_GRID:,} cells. The last doubling of the cells added "
        f"{number(doubling)} points, and at that rate all of them would give {number(hoped, 1)}. "
        f"WELM-W1 gains {number(whole - some, 1)} points between the same two grids."
    )


def _one_protocol() -> Claim:
    tests = protocols.one_split_tests(table(3))
    suspects = [method for method, test in tests.items() if test.p < ALPHA]
    each = "; ".join(
        f"{HEADINGS[method]} {test.fitting} of {test.tried} ({number(test.by_chance, 1)} by chance)"
        for method, test in tests.items()
    )
    verdict = f"That is beyond chance for {listing(HEADINGS[m] for m in suspects) or 'none'}."
    text = f"Printed scores that a single run on KEEL's fold 1 can give: {each}. {verdict}"
    readings = {
        f"some of {HEADINGS[method]}'s scores are single runs on fold 1": Finding(
            f"Chance gives {test.fitting} or more with p = {test.p:.2g}, after Holm's correction. "
            "The test cannot see a mean of several runs on one split.",
            method in suspects,
        )
        for method, test in tests.items()
    }
    return Claim(
        "Table 3, protocol",
        "All results are averaged over ten runs.",
        "no column has more such scores than chance allows",
        Finding(text, not suspects),
        readings,
    )


def _largest_against_rest(counts: Ints) -> Floats:
    largest = counts.sum(axis=(0, 2)).argmax()
    rest = np.delete(counts, largest, axis=1).sum(axis=1)
    found = 1 - rest[:, largest] / rest.sum(axis=1)
    return np.asarray(np.sqrt(metrics.recalls(counts)[:, largest] * found))


def _without_missed_classes(counts: Ints) -> Floats:
    recalls = metrics.recalls(counts)
    return np.asarray(np.exp(np.nanmean(np.log(np.where(recalls > 0, recalls, np.nan)), axis=1)))


def _multiclass_row(dataset: str) -> Claim:
    view, accuracy = table(4), MEASURES["accuracy"]
    other_scores = {
        "Gmean of all folds pooled": GMEAN.pooled(),
        "accuracy": accuracy,
        "balanced accuracy": MEASURES["balanced-accuracy"],
        "Gmean of the largest class against the rest": gmean_by(_largest_against_rest),
        "Gmean without the classes that are never found": gmean_by(_without_missed_classes),
    }
    ways = {
        **_other_protocols(4),
        **{name: (view, measure, "test-mean") for name, measure in other_scores.items()},
        "accuracy, with cells chosen by it": (study("verdict/accuracy"), accuracy, "test-mean"),
    }
    theirs = _published_row(4, dataset, view.methods)

    def found(source: View, measure: Measure, rule: str) -> Finding:
        ours = means(part(source, [dataset], view.methods), measure, rule)[0]
        return beside(view.methods, ours, theirs)

    return Claim(
        f"Table 4, {dataset}",
        _in_words(view.methods, theirs),
        _ROW_RULE,
        found(view, GMEAN, "test-mean"),
        {name: found(*way) for name, way in ways.items()},
    )


def _published_row(number: int, dataset: str, methods: list[str]) -> Floats:
    return np.array([float(published(number)[dataset][method]) for method in methods])


def _in_words(methods: list[str], scores: Floats) -> str:
    each = (f"{HEADINGS[m]} {number(score)}" for m, score in zip(methods, scores, strict=True))
    return f"Gmean: {', '.join(each)}."


def _large_row(number: int, dataset: str) -> Claim:
    view = table(number)
    methods = [method for method in view.methods if (dataset, method) in view.runs]
    theirs = _published_row(number, dataset, methods)
    ours = means(part(view, [dataset], methods))[0]
    found = beside(methods, ours, theirs)
    spreads = (by_seed(view, dataset, method) for method in methods)
    largest = max((each.std(ddof=1) for each in spreads if len(each) > 1), default=None)
    noise = "" if largest is None else f" Seeds scatter by up to ± {largest:.1f}."
    scaled = [m for m in methods if (dataset, f"{m}-fan-in") in study("fan_in").runs]
    labels = [f"{method}-fan-in" for method in scaled]
    # The other methods keep their scores, so that the reading is judged on the same row.
    ours[np.isin(methods, scaled)] = means(part(study("fan_in"), [dataset], labels))[0]
    reading = beside(methods, ours, theirs)
    name = f"smaller input weights for {listing(HEADINGS[method] for method in scaled)}"
    return Claim(
        f"Table {number}, {dataset}",
        _in_words(methods, theirs),
        _ROW_RULE,
        replace(found, text=found.text + noise),
        {name: reading},
    )


def _times() -> Claim:
    view, (dataset,) = table(9), TABLES[9].datasets
    theirs = (f"{HEADINGS[m]} {float(s):,.0f}" for m, s in published(9)["seconds"].items())
    ours = (
        f"{HEADINGS[method]} {result.totals.seconds:,.0f} on {result.record.n_cells:,} cells"
        for method in view.methods
        if (result := view.runs[dataset, method]).totals
    )
    return Claim(
        "Table 9, time",
        f"Seconds for the whole grid: {', '.join(theirs)}.",
        "The paper names no hardware, and elmbench shares work between fits. The row on Eq. 19 "
        "compares the numbers of fits instead.",
        Finding(f"CPU seconds: {', '.join(ours)}."),
    )
