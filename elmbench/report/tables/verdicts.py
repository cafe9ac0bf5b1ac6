"""A comparison of methods as tables and a verdict in words."""

from elmbench.report.statistics import (
    ALPHA,
    Comparison,
    Pair,
    comparison_of,
    iman_davenport,
    nemenyi_distance,
)
from elmbench.report.table import UNDEFINED, Table, number
from elmbench.report.verdict import verdict
from elmbench.report.view import View
from elmbench.results.measures import Measure


def statistics_tables(view: View, measure: Measure, rule: str) -> list[Table]:
    """The pairwise tests with their verdict, and the mean ranks."""
    found = comparison_of(view, measure, rule)
    over = f"over {found.over}"
    context = [view.selection(rule), view.provenance()]
    kind = f"{found.control} against the rest" if found.control else "Pairwise comparison"
    under = f", under the rule {rule}" * view.selects
    notes = []
    if found.unit != "splits" and (used := (found.by_set or found).blocks) < len(view.datasets):
        notes.append(f"Only {used} of {len(view.datasets)} data sets have every method.")
    if found.unit == "families":
        notes.append("Sets cut from one table are a family, which counts once, by its mean score.")
    header = ["first", "second", "wins", "ties", "losses", "gain", "p", "Holm p", "significant"]
    pairs = Table(
        f"{view.title}{kind} by {measure.name} {over}: two-sided {found.test} with Holm's "
        f"correction{under}.",
        [*header, "p by set", "Holm p by set"] if found.by_set else header,
        [_pair_row(found, pair, measure.digits) for pair in found.pairs],
        notes=[
            verdict(found),
            "Wins and the mean gain are the first method's.",
            *notes,
            *_warnings(found, view.selects and rule != "validated"),
            *context,
        ],
        text_columns=2,
    )
    if found.friedman:
        notes.append("Friedman's test: χ² = {:.2f}, p = {:.2g}.".format(*found.friedman))
        sizes = found.blocks, len(found.methods)
        F, p = iman_davenport(found.friedman[0], *sizes)
        notes.append(f"Iman and Davenport's test: F = {F:.2f}, p = {p:.2g}.")
        notes.append(
            f"Nemenyi's critical distance at the {ALPHA:.0%} level: {nemenyi_distance(*sizes):.2f}."
        )
    ranks = Table(
        f"{view.title}Mean ranks by {measure.name} {over}{under}; 1 is best.",
        ["method", "mean rank", "mean"],
        [
            [method, number(rank), number(mean, measure.digits)]
            for method, rank, mean in zip(found.methods, found.ranks, found.means, strict=True)
        ],
        notes=[*notes, *context],
    )
    return [pairs, ranks]


def _pair_row(found: Comparison, pair: Pair, digits: int) -> list[str]:
    significant = "yes" if pair.significant else "no"
    return [
        *(pair.first, pair.second, str(pair.wins), str(pair.ties), str(pair.losses)),
        number(pair.difference, digits, signed=True),
        *_p_cells(pair),
        significant if pair.tested else UNDEFINED,
        *(_p_cells(found.by_set.pair(pair.first, pair.second)) if found.by_set else ()),
    ]


def _p_cells(pair: Pair) -> list[str]:
    return [f"{p:.2g}" if pair.tested else UNDEFINED for p in (pair.raw_p, pair.p)]


def _warnings(found: Comparison, chosen_on_test: bool) -> list[str]:
    tested, warnings = [pair for pair in found.pairs if pair.tested], []
    if found.by_set:
        warnings.append(
            "The p-values by set take every data set as independent, which sets of one family "
            "are not."
        )
    if found.unit != "splits" and len(tested) * 2.0 ** (1 - found.blocks) >= ALPHA:
        warnings.append(
            f"With {found.blocks} {found.unit} no difference can be significant; add data sets, "
            "or test one over its splits with --dataset NAME."
        )
    swept = any(p.wins * p.losses == 0 and p.raw_p < ALPHA and not p.significant for p in tested)
    if swept and not found.control:
        warnings.append(
            f"Holm's correction over all {len(tested)} pairs hides even a clean sweep. If "
            "your question is about one method, name it with --control."
        )
    if chosen_on_test:
        untested = len(tested) < len(found.pairs) and not found.sole_family
        rest = f"; grids of unequal size are not tested ({UNDEFINED})" if untested else ""
        warnings.append(f"This rule chooses on test data, which favours the larger grids{rest}.")
    return warnings
