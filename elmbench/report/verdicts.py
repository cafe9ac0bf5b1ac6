"""Puts a comparison into words that claim no more than its tests."""

from collections.abc import Sequence

from elmbench.errors import listing
from elmbench.report.formats import number, span
from elmbench.report.statistics import Comparison, Pair, Verdict
from elmbench.results.measures import Measure

MOST_EXPLAINED = 3  # of the gains that rest on one or two families

_PHRASES = {
    Verdict.WORSE: "is worse than",
    Verdict.NOT_KNOWN: "is not known to be better or worse than",
    Verdict.EQUAL: "is equal within a point to",
    Verdict.BETTER: "is better than",
}


def verdict(found: Comparison, digits: int = 2) -> str:
    """Say where the control, or else the best-ranked method, stands against each rival."""
    strongest, *rest = pairs = _pairs_of_subject(found)
    if reason := why_untested(found, pairs):
        return f"No verdict: {reason}."
    place = found.methods.index(found.subject) + 1
    rank = "first" if place == 1 else f"{place} of {len(found.methods)}"
    rival = f"its strongest rival, {strongest.second}" if rest else strongest.second
    text = (
        f"Verdict: {found.subject} {_PHRASES[strongest.verdict]} {rival} "
        f"({_evidence(found, strongest, digits)}){_reservation(strongest)}. It ranks {rank}"
    )
    for standing, phrase in _PHRASES.items():
        if others := _rivals(rest, standing):
            text += f"; it {phrase} {listing(others, 6)}"
    return f"{too_few(found)} {text}.".lstrip()


def headline(found: Comparison, measure: Measure) -> str:
    """Sum up a comparison, naming a winner only if it is known to be better than all others."""
    subject, pairs = found.subject, _pairs_of_subject(found)
    if why_untested(found, pairs):
        return "These results name no winner."
    by = f"by {measure.name} over {found.over}"
    is_first = subject == found.methods[0]
    if too_few(found):
        though = f", though {found.methods[0]} ranks first"
        return f"No winner {by}, which are too few for any pair of methods to differ{though}."
    if worse := _rivals(pairs, Verdict.WORSE):
        return f"{subject} is worse than {listing(worse, 4)} {by}."
    for standing in (Verdict.NOT_KNOWN, Verdict.EQUAL):
        if others := _rivals(pairs, standing):
            who = f"{subject} ranks first, but" if is_first else subject
            return f"No winner {by}: {who} {_PHRASES[standing]} {listing(others, 4)}."
    mean, digits = found.means[found.methods.index(subject)], measure.digits
    return (
        f"{subject} is better than every other method {by}, with a mean of {mean:.{digits}f} and "
        f"a lead over {pairs[0].second} of {pairs[0].gain:.{digits}f} "
        f"(95% interval {span(pairs[0].interval, digits)})."
    )


def too_few(found: Comparison) -> str:
    """Say that no pair can differ over so few families, or give "" if one can."""
    if found.unit == "splits" or found.sole_family or found.blocks >= found.blocks_needed:
        return ""
    tested = sum(pair.tested for pair in found.pairs)
    because = f"testing {tested} pairs takes" if tested > 1 else "a test takes"
    ways = ["add data sets", "test one over its splits with --dataset NAME"]
    if not found.control and len(found.methods) > 2 and found.blocks > 5:
        ways[1] = "test fewer pairs with --control or --method"
    return (
        f"{found.blocks} {found.unit} are too few for any pair to differ, since {because} "
        f"{found.blocks_needed}; {', or '.join(ways)}."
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


def _pairs_of_subject(found: Comparison) -> list[Pair]:
    """List the pairs that the verdict is about, from the best-ranked rival to the worst."""
    return [pair for pair in found.pairs if pair.first == found.subject]


def _rivals(pairs: Sequence[Pair], standing: Verdict) -> list[str]:
    return [pair.second for pair in pairs if pair.verdict is standing]


def _evidence(found: Comparison, pair: Pair, digits: int) -> str:
    text = (
        f"gain {number(pair.gain, digits, signed=True)}, 95% interval "
        f"{span(pair.interval, digits, signed=True)}; Holm p = {pair.p:.2g}"
    )
    if not found.by_set:
        return text
    return f"{text} by family, and {found.by_set.pair(pair.first, pair.second).p:.2g} by data set"


def _reservation(pair: Pair) -> str:
    """Reconcile a verdict with a p-value or an interval that seems to say otherwise."""
    low, high = pair.interval
    if pair.verdict is Verdict.NOT_KNOWN:
        side = "ahead" if pair.ahead else "behind"
        return f": it is {side} more often than not, but perhaps by little" * pair.significant
    unsure = low <= 0 <= high if pair.differs else max(-low, high) > pair.design.point
    by_family = pair.design.test_over_train is None
    return " on a typical table, though a rare one may move the mean" * (unsure and by_family)


def on_deciders(found: Comparison, digits: int = 2) -> str:
    """Name the gains that rest on one or two families, the first and the largest in full."""
    pairs = _pairs_of_subject(found)
    resting = [(pair, pair.deciders) for pair in pairs if pair.tested and pair.deciders]
    resting.sort(key=lambda entry: (entry[0] is not pairs[0], -abs(entry[0].gain)))
    sentences = [
        f"{' and '.join(names)} decide{'s' * (len(names) == 1)} "
        f"{'most' if left * pair.gain > 0 else 'the sign'} of {found.subject}'s gain over "
        f"{pair.second}, which is {number(pair.gain, digits, signed=True)}, and "
        f"{number(left, digits, signed=True)} without {'it' if len(names) == 1 else 'them'}."
        for pair, (names, left) in resting[:MOST_EXPLAINED]
    ]
    if others := [pair.second for pair, _ in resting[MOST_EXPLAINED:]]:
        sentences.append(f"One or two families also decide its gain over {listing(others, 100)}.")
    return " ".join(sentences)
