"""Puts a comparison into tables, and into words that claim no more than its tests."""

from elmbench.errors import listing
from elmbench.report.formats import UNDEFINED, Table, number
from elmbench.report.statistics import (
    ALPHA,
    Comparison,
    Pair,
    comparison_of,
    iman_davenport,
    nemenyi_distance,
)
from elmbench.report.view import View
from elmbench.results.measures import Measure

_WORSE = "significantly worse than"
_LEVEL = "not significantly different from"
_BETTER = "significantly better than"


def verdict(found: Comparison) -> str:
    """Say where the control, or else the best-ranked method, stands against each rival."""
    subject = found.control or found.methods[0]
    strongest, *rest = pairs = _pairs_of(found, subject)
    if reason := why_untested(found, pairs):
        return f"No verdict: {reason}."
    place = found.methods.index(subject) + 1
    rank = "first" if place == 1 else f"{place} of {len(found.methods)}"
    rival = f"its strongest rival, {strongest.second}" if rest else strongest.second
    text = (
        f"Verdict at the {ALPHA:.0%} level: {subject} is {_standing(strongest)} {rival} "
        f"({_p_values(found, strongest)}). It ranks {rank}"
    )
    for standing in (_WORSE, _LEVEL, _BETTER):
        if others := [pair.second for pair in rest if _standing(pair) == standing]:
            text += f"; it is {standing} {listing(others, 100)}"
    return f"{text}."


def headline(found: Comparison, measure: Measure) -> str:
    """Sum up a comparison, naming a winner only if it is significantly better than all others."""
    subject = found.control or found.methods[0]
    pairs = _pairs_of(found, subject)
    if why_untested(found, pairs):
        return "These results name no winner."
    by = f"by {measure.name} over {found.over}"
    if worse := [pair.second for pair in pairs if _standing(pair) == _WORSE]:
        return f"{subject} is {_WORSE} {listing(worse, 4)} {by}."
    if level := [pair.second for pair in pairs if _standing(pair) == _LEVEL]:
        return f"No winner {by}: the tests cannot tell {subject} from {listing(level, 4)}."
    mean = found.means[found.methods.index(subject)]
    return (
        f"{subject} is {_BETTER} every other method {by}. Its mean is {mean:.{measure.digits}f}, "
        f"and it leads {pairs[0].second} by {pairs[0].difference:.{measure.digits}f}."
    )


def why_untested(found: Comparison, pairs: list[Pair]) -> str:
    """Say why some of these pairs were not tested, or give "" if all were."""
    if found.sole_family:
        return (
            f"all {found.blocks} data sets are of one family, {found.sole_family}, and so count "
            "as one; add data sets of other families, or test one over its splits with --dataset"
        )
    untested = [pair for pair in pairs if not pair.tested]
    if not untested:
        return ""
    methods = dict.fromkeys(name for pair in untested for name in (pair.first, pair.second))
    sizes = listing((f"{name} {found.cells[name]:,}" for name in methods), 20)
    return (
        "choosing on test data favours the larger grid, and these differ in their numbers of "
        f"cells ({sizes}); compare them under validated, or give them grids of one size"
    )


def _pairs_of(found: Comparison, subject: str) -> list[Pair]:
    """List the pairs that have `subject` first, from its best-ranked rival to its worst."""
    return [pair for pair in found.pairs if pair.first == subject]


def _standing(pair: Pair) -> str:
    if not pair.significant:
        return _LEVEL
    return _BETTER if pair.ahead else _WORSE


def _p_values(found: Comparison, pair: Pair) -> str:
    if not found.by_set:
        return f"Holm p = {pair.p:.2g}"
    by_set = found.by_set.pair(pair.first, pair.second)
    return f"Holm p = {pair.p:.2g} by family, and {by_set.p:.2g} by data set"


def statistics_tables(view: View, measure: Measure, rule: str) -> dict[str, Table]:
    """Make two tables: the pairwise tests with their verdict, and the mean ranks."""
    found = comparison_of(view, measure, rule)
    over = f"over {found.over}"
    context = [view.selection(rule), view.provenance()]
    kind = f"{found.control} against the rest" if found.control else "Pairwise comparison"
    under = f", under the rule {rule}" if view.selects else ""
    notes = []
    if found.unit != "splits" and (used := (found.by_set or found).blocks) < len(view.datasets):
        notes.append(f"Only {used} of {len(view.datasets)} data sets have every method.")
    if found.unit == "families":
        notes.append("Sets cut from one table are a family, which counts once, by its mean score.")
        if any(view.results.datasets[name].conditions for name in view.datasets):
            notes.append("So are the levels of one set; to test at one level, give --level.")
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
    return {"tests": pairs, "ranks": ranks}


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
