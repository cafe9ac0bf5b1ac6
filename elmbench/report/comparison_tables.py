"""Makes the two tables of --stats: the pairs of methods with their verdict, and the mean ranks."""

from elmbench.report.formats import UNDEFINED, Detail, Table, number, span
from elmbench.report.intervals import ALPHA
from elmbench.report.significance import iman_davenport, nemenyi_distance
from elmbench.report.statistics import Comparison, Pair, comparison_of
from elmbench.report.verdicts import on_deciders, too_few, verdict
from elmbench.report.view import View
from elmbench.results.measures import Measure
from elmbench.spreadsheet import as_text

_RESTS = "‡"
_FOR_PEOPLE = ("first", "second", "wins", "ties", "losses", "gain", "95% interval", "verdict")


def comparison_tables(view: View, measure: Measure, rule: str) -> dict[str, Table]:
    """Make the table of the tests and that of the ranks."""
    found = comparison_of(view, measure, rule)
    over = f"by {measure.name} over {found.over}"
    under = f", under the rule {rule}" if view.selects else ""
    scope = _scope(view, found)
    context = [*view.cautions(measure), Detail(view.selection(rule)), view.provenance()]
    kind = f"{found.control} against the rest" if found.control else "Pairwise comparison"
    caption = f"{view.title}{kind} {over}: two-sided {found.test} with Holm's correction{under}."
    if too_few(found):
        caption = f"Too few {found.unit} for any pair to differ. {caption}"
    plain = [_for_programs(found, pair, measure.digits) for pair in found.pairs]
    shown = [*_FOR_PEOPLE, "p", "Holm p", *(["p by set", "Holm p by set"] * bool(found.by_set))]
    rows = [
        row | _for_people(pair, measure.digits)
        for row, pair in zip(plain, found.pairs, strict=True)
    ]
    said = verdict(found, measure.digits)
    notes = [
        said,
        *_legend(found, measure),
        *scope,
        *_warnings(found, view.selects and rule != "validated"),
        *context,
    ]
    pairs = Table(
        caption,
        shown,
        [[row[name] for name in shown] for row in rows],
        notes=notes,
        lead=said,
        text_columns=2,
        csv_header=list(plain[0]),
        csv_rows=[list(row.values()) for row in plain],
    )
    each = zip(found.methods, found.ranks, found.rank_intervals, found.means, strict=True)
    ranks = Table(
        f"{view.title}Mean ranks {over}{under}, with 95% intervals; 1 is best.",
        ["method", "mean rank", "rank low", "rank high", "mean"],
        [
            [method, *map(number, (rank, *interval)), number(mean, measure.digits)]
            for method, rank, interval, mean in each
        ],
        notes=[*map(Detail, scope), *_overall_tests(found), *map(Detail, context)],
    )
    return {"tests": pairs, "ranks": ranks}


def _for_programs(found: Comparison, pair: Pair, digits: int) -> dict[str, str]:
    """Give a pair's cells in CSV, by their headings."""
    row = {"first": pair.first, "second": pair.second}
    row |= dict(zip(("wins", "ties", "losses"), map(str, pair.record), strict=True))
    row |= {"gain": number(pair.gain, digits, signed=True), **_p_cells(pair)}
    row["significant"] = ("yes" if pair.significant else "no") if pair.tested else UNDEFINED
    if found.by_set:
        row |= _p_cells(found.by_set.pair(pair.first, pair.second), " by set")
    names, left = (pair.tested and pair.deciders) or ([], float("nan"))
    judged = {
        "gain low": number(pair.interval.low, digits, signed=True),
        "gain high": number(pair.interval.high, digits, signed=True),
        "verdict": str(pair.verdict),
        **{f"chance {name}": number(p, 3) for name, p in pair.chances._asdict().items()},
        "decided by": as_text(" and ".join(names)),
        "gain without": number(left, digits, signed=True),
    }
    return row | (judged if pair.tested else dict.fromkeys(judged, UNDEFINED))


def _for_people(pair: Pair, digits: int) -> dict[str, str]:
    """Give the cells that people get in another form."""
    mark = f"{_RESTS} " if pair.tested and pair.deciders else ""
    return {
        "gain": mark + number(pair.gain, digits, signed=True),
        "95% interval": span(pair.interval, digits, signed=True) if pair.tested else UNDEFINED,
    }


def _p_cells(pair: Pair, ending: str = "") -> dict[str, str]:
    values = {f"p{ending}": pair.raw_p, f"Holm p{ending}": pair.p}
    return {name: f"{p:.2g}" if pair.tested else UNDEFINED for name, p in values.items()}


def _legend(found: Comparison, measure: Measure) -> list[str]:
    by = " by over a point" if measure.point else ""
    whose = "Wins, gains and verdicts are the first method's."
    notes: list[str] = [
        Detail(
            f"{whose} It is better or worse only if Holm's p is under {ALPHA}, and a Bayesian test "
            f"or the interval is sure of a difference{by}. The intervals are not corrected for "
            "the number of pairs.",
            whose,
        )
    ]
    if any(pair.tested and pair.deciders for pair in found.pairs):
        notes.append(
            f"{_RESTS} One or two families decide the sign or most of this gain. --format csv "
            "names them, and --exclude leaves them out."
        )
    if examples := on_deciders(found, measure.digits):
        notes.append(Detail(examples))
    return notes


def _scope(view: View, found: Comparison) -> list[str]:
    notes: list[str] = []
    if found.unit != "splits" and (used := (found.by_set or found).blocks) < len(view.datasets):
        notes.append(f"Only {used} of {len(view.datasets)} data sets have every method.")
    if found.unit == "families":
        notes.append(
            Detail("Sets cut from one table are a family, which counts once, by its mean score.")
        )
        if any(view.results.datasets[name].conditions for name in view.datasets):
            notes.append("So are the levels of one set; to test at one level, give --level.")
    return notes


def _overall_tests(found: Comparison) -> list[str]:
    if not found.friedman:
        return []
    sizes = found.blocks, len(found.methods)
    F, p = iman_davenport(found.friedman[0], *sizes)
    return [
        "Friedman's test: χ² = {:.2f}, p = {:.2g}.".format(*found.friedman),
        f"Iman and Davenport's test: F = {F:.2f}, p = {p:.2g}.",
        f"Nemenyi's critical distance at the {ALPHA:.0%} level: {nemenyi_distance(*sizes):.2f}.",
    ]


def _warnings(found: Comparison, chosen_on_test: bool) -> list[str]:
    tested, warnings = [pair for pair in found.pairs if pair.tested], list[str]()
    if found.by_set:
        warnings.append(
            Detail(
                "The p-values by set take every data set as independent, which sets of one family "
                "are not."
            )
        )
    sweeps = (pair for pair in tested if 0 in pair.record[::2] and pair.raw_p < ALPHA)
    if not (found.control or too_few(found)) and not all(pair.significant for pair in sweeps):
        warnings.append(
            f"Holm's correction over all {len(tested)} pairs hides even a clean sweep. If "
            "your question is about one method, name it with --control."
        )
    if chosen_on_test:
        untested = len(tested) < len(found.pairs) and not found.sole_family
        rest = f"; grids of unequal size are not tested ({UNDEFINED})" if untested else ""
        warnings.append(f"This rule chooses on test data, which favours the larger grids{rest}.")
    return warnings
