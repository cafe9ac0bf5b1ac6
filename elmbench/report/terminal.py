"""Arranges a report's tables for a terminal: the answer first, and the small print short."""

from contextlib import suppress
from dataclasses import replace

from elmbench.errors import NotApplicableError
from elmbench.report.formats import Detail, Table
from elmbench.report.report import Report
from elmbench.report.view import View
from elmbench.results.measures import MEASURES

_MORE = "--notes says how to read the table, and what was run."


def for_terminal(report: Report, view: View) -> list[Table]:
    """Make the tables, each with its conclusion and only the notes that must not be missed."""
    tables = report.tables(view)
    if _compares_methods(report, view):
        rules = report.rules(view)
        tables = [
            replace(table, conclusion=_conclusion(report, view, rule))
            for table, rule in zip(tables, rules, strict=True)
        ]
    tables = [replace(t, notes=[note for note in t.notes if note != t.lead]) for t in tables]
    if report.notes is not None:
        return tables
    short = [replace(table, notes=_shortened(table.notes)) for table in tables]
    if any(isinstance(note, Detail) for table in tables for note in table.notes):
        short[-1] = replace(short[-1], notes=[*short[-1].notes, _MORE])
    return short


def _shortened(notes: list[str]) -> list[str]:
    return list(filter(None, (note.brief if isinstance(note, Detail) else note for note in notes)))


def _compares_methods(report: Report, view: View) -> bool:
    is_of_scores = report.metric in (*MEASURES, "standings") and not report.describes_data
    return is_of_scores and not report.stats and len(view.methods) > 1


def _conclusion(report: Report, view: View, rule: str) -> str:
    """Say in one sentence whether some method wins, or give "" if nothing can be tested."""
    from elmbench.report.statistics import comparison_of  # SciPy is slow to import
    from elmbench.report.verdicts import headline

    measure = view.scoring(report.measure() if report.metric in MEASURES else view.results.goal)
    with suppress(NotApplicableError):
        return headline(comparison_of(view, measure, rule), measure)
    return ""
