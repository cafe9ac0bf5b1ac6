"""Computes the numbers and tables of the README and the findings from the shipped results.

A page names one of these functions and its arguments: after a number as in `6.3<!--lead a b-->`,
or above a table as in `<!-- generated: gains -->`.
"""

import re
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

from from_code import table

from elmbench.report import scorecard as judging
from elmbench.report.formats import as_markdown, number
from elmbench.report.paper import HEADINGS
from elmbench.report.protocols import one_split_tests
from elmbench.report.published import published
from elmbench.report.report import Report
from elmbench.report.scorecard import evidence
from elmbench.report.scorecard.evidence import GMEAN, means, part
from elmbench.report.standings import Field
from elmbench.report.statistics import Comparison, comparison_of
from elmbench.report.view import View
from elmbench.results.measures import MEASURES
from elmbench.results.names import RULES

BENCHMARKS = Path(__file__).parents[2] / "results" / "reference" / "benchmarks.md"


def score(paper_table: str, method: str, dataset: str = "") -> float:
    """Give a method's Gmean in one of the paper's tables, on average or on one data set."""
    view = part(evidence.table(int(paper_table)), [dataset] * bool(dataset), [method])
    return float(means(view).mean())


def paper(paper_table: str, method: str, dataset: str = "average") -> float:
    """Give the published score."""
    return float(published(int(paper_table))[dataset][method])


def sets(name: str) -> int:
    """Count the data sets of one of the paper's tables, or of a leaderboard."""
    return len((evidence.table(int(name)) if name.isdigit() else _board(name)).datasets)


def families(name: str) -> int:
    """Count the families of those data sets."""
    view = evidence.table(int(name)) if name.isdigit() else _board(name)
    return len(set(map(view.results.family, view.datasets)))


def cells(method: str) -> int:
    """Count a method's cells in Table 3."""
    return max(evidence.table(3).grid_sizes(method).values())


def study(name: str, method: str, dataset: str = "", metric: str = "gmean") -> float:
    """Give a method's mean in one of the other shipped experiments."""
    view = evidence.study(name)
    whole = [d for d in view.datasets if not view.results.datasets[d].copy_of]
    rule = "validated" if "validated" in view.results.rules else "test-mean"
    view = part(view, whole if dataset in ("", "all") else [dataset], [method])
    return float(means(view, MEASURES[metric], rule).mean())


@cache
def _scorecard() -> list[list[str]]:
    return [list(map(str, row)) for row in judging.scorecard().rows]


def scorecard(verdict: str = "") -> int:
    """Count the scorecard's rows, those with a verdict that starts so, or the `unexplained`."""
    if verdict == "unexplained":
        return sum("Not explained" in row[-1] for row in _scorecard())
    counts = Counter(row[2] for row in _scorecard())
    return sum(count for name, count in counts.items() if name.startswith(verdict))


def table3() -> str:
    """Tabulate the averages of Table 3: as published, and under two selection rules."""
    methods = evidence.table(3).methods
    rows = [["Published", *(number(paper("3", method)) for method in methods)]]
    for title, rule in (("Picked on test data", "test-mean"), ("Picked without", "validated")):
        averages = means(part(evidence.table(3, rule), methods=methods), rule=rule).mean(axis=0)
        rows.append([title, *map(number, averages)])
    return table(["Settings", *map(HEADINGS.__getitem__, methods)], rows)


@cache
def _against_de(rule: str, rivals: tuple[str, ...], studies: tuple[str, ...] = ()) -> Comparison:
    paths = (*(Path("reference/verdict", name) for name in studies), Path("reference"))
    report = Report(paths, None if studies else 3, selection=rule, methods=("de-welm", *rivals))
    return comparison_of(replace(report.view(), control="de-welm"), GMEAN, rule)


def _lead_of_de(found: Comparison, rival: str) -> str:
    pair = next(p for p in found.pairs if p.second in (rival, HEADINGS.get(rival)))
    by_set = (found.by_set or found).pair(pair.first, pair.second)  # as the paper averages
    return f"{number(by_set.gain, signed=True)} (p = {pair.p:.2g})"


def leads() -> str:
    """Tabulate DE-WELM's lead over the paper's other ELMs."""
    rivals = ("elm", "welm-w1", "welm-w2", "bwelm", "pso-welm")
    rows = [
        [
            HEADINGS[rival],
            number(paper("3", "de-welm") - paper("3", rival), signed=True),
            *(_lead_of_de(_against_de(rule, rivals), rival) for rule in RULES),
        ]
        for rival in rivals
    ]
    return table(["DE-WELM's lead over", "Published", *(f"`{rule}`" for rule in RULES)], rows)


def controls() -> str:
    """Tabulate DE-WELM's lead over smaller grids, a random search and its other readings."""
    groups = (
        {
            "w1-de-grid": "WELM-W1 on DE-WELM's grid",
            "w1-70-cells": "WELM-W1 on every fifth C",
            "w2-70-cells": "WELM-W2 on every fifth C",
        },
        {"random-search": "a random search"},
        {"de-min-max": "itself with `bounds: min-max`"},
    )
    rows = [
        [title, *(_lead_of_de(_against_de(r, (*group,), ("validated",)), rival) for r in RULES)]
        for group in groups
        for rival, title in group.items()
    ]
    return table(["DE-WELM's lead over", *(f"`{rule}`" for rule in RULES)], rows)


def behind(method: str, rival: str) -> float:
    """Give the points by which a method trails another on Table 3's sets, under `validated`."""
    paths = Path("reference/verdict/validated"), Path("reference")
    view = part(Report(paths, selection="validated").view(), methods=[method, rival])
    ours, theirs = means(view, rule="validated").mean(axis=0)
    return float(theirs - ours)


@cache
def _board(name: str) -> View:
    return Report((Path(name),)).for_each((), None, as_page=False)[0].view()


def seeds(name: str) -> int:
    """Count a leaderboard's seeds."""
    return len(next(iter(_board(name).runs.values())).manifest.seeds)


def standings(name: str) -> str:
    """Give a leaderboard's table without its caption and notes."""
    (made,) = Report(metric="standings", pooled=True).tables(_board(name))
    return as_markdown(made).split("\n\n")[1]


def standing(name: str, method: str) -> float:
    """Give a method's mean score on a leaderboard, in the metric by which that ranks."""
    view = _board(name)
    field = Field.of(view, "validated", view.results.goal)
    return float(field.means(view.results.goal)[view.methods.index(method)])


@cache
def against(name: str, control: str) -> Comparison:
    """Test one method of a leaderboard against the others."""
    view = replace(_board(name), control=control)
    return comparison_of(view, view.scoring(view.results.goal), "validated")


def gain(name: str, method: str, rival: str) -> float:
    """Give a method's mean gain over a rival on a leaderboard."""
    return against(name, method).pair(method, rival).gain


def gain_low(name: str, method: str, rival: str) -> float:
    """Give the lower end of that gain's 95% interval."""
    return against(name, method).pair(method, rival).interval.low


def gain_high(name: str, method: str, rival: str) -> float:
    """Give its upper end."""
    return against(name, method).pair(method, rival).interval.high


def timed(*words: str) -> float:
    """Give a number from the record of the benchmarks: the one before the last of these words.

    It is taken from the first line that has all of them.
    """
    lines = BENCHMARKS.read_text(encoding="utf-8").splitlines()
    line = next(line for line in lines if all(word in line for word in words))
    return float(re.findall(rf"([\d.]+) ?{words[-1]}", line)[0])


def one_split(method: str, count: str) -> float:
    """Give a count from the test of whether a published column comes from one split."""
    return float(getattr(one_split_tests(evidence.table(3))[method], count))
