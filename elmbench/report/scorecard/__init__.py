"""Sets every table, figure and headline claim of the three papers against the shipped results.

Each paper's module lists its claims. What a paper says and the rule that judges it are written
there; what elmbench finds, the verdict and the cause are computed.
"""

from collections import Counter
from functools import cache

from elmbench.errors import listing
from elmbench.report.formats import Table
from elmbench.report.scorecard import cao, liu, ri_claims, ri_figures, ri_tables
from elmbench.report.scorecard.claims import Claim, Verdict

_ON_READINGS = (
    "A reading is another way to fill in what a paper leaves open. It fits if it meets the row's "
    "rule and is no farther from the published scores than the default. That shows that it could "
    "have given the paper's result, and not that the authors used it."
)
_ON_FIGURES = (
    "Scores are in percent, and a gap is elmbench's score minus the paper's. Brackets hold a 95% "
    "interval, and ± is the standard deviation over seeds. A verdict goes by the means, as the "
    "papers do, so other splits could turn one whose interval holds 0. Ri et al. do not say how "
    "they chose C and l, so their rows use test-mean, the best cell on the test data. The rows of "
    "Liu et al. use validated."
)


@cache
def _claims() -> list[tuple[str, Claim]]:
    papers = {
        "Ri et al. 2018": (*ri_tables.claims(), *ri_figures.claims(), *ri_claims.claims()),
        "Liu et al. 2016": liu.claims(),
        "Cao et al. 2016": cao.claims(),
    }
    return [(paper, claim) for paper, claims in papers.items() for claim in claims]


def scorecard() -> Table:
    """Tabulate what each paper says, what elmbench finds, the verdict and its reason."""
    claims = _claims()
    rows = [
        [paper, c.place, c.verdict.value, c.says, c.finding.text, c.reason] for paper, c in claims
    ]
    counts = Counter(claim.verdict for _, claim in claims)
    unexplained = sum(c.verdict is Verdict.DIFFERS and not c.causes for _, c in claims)
    caption = (
        "The three papers against the results that are shipped with elmbench. "
        f"{listing(f'{verdict.value}: {counts[verdict]}' for verdict in Verdict).capitalize()}. "
        f"Of those that differ, {unexplained} are not explained."
    )
    notes = [_ON_FIGURES, f"{_ON_READINGS} elmbench report --readings lists them all."]
    headings = ["paper", "item", "verdict", "the paper says", "elmbench finds", "reason"]
    return Table(caption, headings, rows, notes=notes, text_columns=len(headings), prose=True)


def readings() -> Table:
    """Tabulate every reading that was tried for a row of the scorecard that differs."""
    rows = [
        [paper, claim.place, "fits" if claim.fits(found) else "does not fit", name, found.text]
        for paper, claim in _claims()
        if claim.verdict is Verdict.DIFFERS
        for name, found in claim.readings.items()
    ]
    caption = "Every reading that was tried for a row of the scorecard that differs."
    headings = ["paper", "item", "verdict", "reading", "elmbench finds"]
    notes = [_ON_FIGURES, _ON_READINGS]
    return Table(caption, headings, rows, notes=notes, text_columns=len(headings), prose=True)
