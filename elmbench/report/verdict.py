"""What a comparison shows, in words that claim no more than its tests."""

from elmbench.errors import listing
from elmbench.report.statistics import ALPHA, Comparison, Pair
from elmbench.results.measures import Measure

_WORSE = "significantly worse than"
_LEVEL = "not significantly different from"
_BETTER = "significantly better than"


def verdict(found: Comparison) -> str:
    """Where the control stands, or else the best-ranked method: first against its best rival."""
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
    """Names a winner only if it is significantly better than every other method."""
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
    """Empty if all these pairs were tested."""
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
    """From its best-ranked rival to its worst."""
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
