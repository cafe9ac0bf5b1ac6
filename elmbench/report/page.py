"""Writes tables and figures as one self-contained HTML page, with no script or outside link."""

import base64
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from html import escape

from elmbench.errors import NotApplicableError
from elmbench.report import catalogue
from elmbench.report.catalogue import FigureEntry, TableEntry
from elmbench.report.figures import Say, render
from elmbench.report.formats import as_html
from elmbench.report.published import published_scores
from elmbench.report.report import Report
from elmbench.report.statistics import comparison_of
from elmbench.report.verdicts import headline, on_deciders, verdict
from elmbench.report.view import View
from elmbench.results.measures import MEASURES

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff;
       max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2.5rem; }
figure { margin: 1.5rem 0; }
figcaption, .note { font-size: 13px; color: #444; margin: .4rem 0; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; border-block: 2px solid; font-variant-numeric: tabular-nums; }
th, td { padding: .15rem .45rem; text-align: right; white-space: nowrap; }
.words, .prose { text-align: left; }
.prose { white-space: normal; vertical-align: top; }
thead { border-bottom: 1px solid; }
thead th { white-space: normal; vertical-align: bottom; }
tfoot { border-top: 1px solid; }
.answer { font-size: 19px; font-weight: 600; }
nav ul { columns: 14rem; }
tbody tr:nth-child(even) { background: #f3f5f7; }
img { max-width: 100%; }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def document(title: str, parts: Sequence[str], style: str = "") -> str:
    """Put parts of HTML under a title, in a page that can run and fetch nothing."""
    head = (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{_STYLE}{style}</style>\n<h1>{escape(title)}</h1>"
    )
    return "\n".join([head, *parts, "</html>\n"])


def html_page(reports: Sequence[Report], view: View, say: Say) -> str:
    """Write the page: the verdict, the contents, what was asked for, and what else applies."""
    page = _Page(reports, view, say)
    sections = dict(page.sections())
    links = "".join(f'<li><a href="#s{n}">{heading}</a></li>' for n, heading in enumerate(sections))
    bodies = (
        f'<h2 id="s{n}">{heading}</h2>\n{body}'
        for n, (heading, body) in enumerate(sections.items())
    )
    contents = f"<nav><h2>Contents</h2><ul>{links}</ul></nav>" if len(sections) > 1 else ""
    title = view.title + ", ".join(view.results.names)
    return document(title, [page.answer(), contents, *bodies])


@dataclass(frozen=True)
class _Page:
    reports: Sequence[Report]
    view: View
    say: Say

    @property
    def report(self) -> Report:
        """The report that the verdict and the figures are about."""
        return next(
            (report for report in self.reports if report.metric in MEASURES), self.reports[0]
        )

    @property
    def is_comparison(self) -> bool:
        return not self.report.describes_data and self.report.metric in MEASURES

    @property
    def rule(self) -> str:
        """The page's selection rule: validated, if it was run and no other was asked for."""
        return self.report.rules(self.view)[-1]

    def answer(self) -> str:
        """Say in HTML which method wins, if any does, and how surely."""
        if not self.is_comparison:
            return ""
        measure, parts = self.report.measure(), []
        with suppress(NotApplicableError):  # too little to compare, or to draw
            found = comparison_of(self.view, measure, self.rule)
            parts.append(f'<p class="answer">{escape(headline(found, measure))}</p>')
            said = [verdict(found, measure.digits), on_deciders(found, measure.digits)]
            said += [*self.view.cautions(measure), self.view.selection(self.rule)]
            parts.append(f"<p>{escape(' '.join(filter(None, said)))}</p>")
            parts.append(self.plot("ranks", "Ranks"))
        return "\n".join(parts)

    def sections(self) -> Iterator[tuple[str, str]]:
        asked = [replace(report, stats=False) for report in self.reports]
        if not self.is_comparison:
            yield "Results", "\n".join(map(self.tables, asked))
            return
        yield (
            "Results",
            "\n".join(self.tables(replace(each, selection=self.rule)) for each in asked),
        )
        plain = replace(self.report, stats=False, compare=False, selection=self.rule)
        extras: dict[str, Callable[[], str]] = {
            "Significance": partial(self.tables, replace(plain, stats=True))
        }
        if len(self.report.rules(self.view)) > 1:
            extras["Chosen on test data"] = partial(
                self.tables, replace(self.report, stats=False, selection="test-mean")
            )
        if self.report.table and not self.report.compare and (part := self._papers_part()):
            beside = replace(plain, compare=True, spread=False)
            extras["Gap to the paper"] = partial(self.tables, beside, part)
        for name, heading in _sections(catalogue.figures()):
            extras[heading] = partial(self.plot, name, heading)
        for name, heading in _sections(catalogue.TABLES):
            if all(report.metric != name for report in asked):
                extras[heading] = partial(self.tables, replace(plain, metric=name))
        for heading, make in extras.items():
            with suppress(NotApplicableError):  # these results do not have what that section needs
                yield heading, make()

    def _papers_part(self) -> View | None:
        """Narrow the view to the paper's data sets, and its methods that were not relabelled."""
        view, theirs = self.view, published_scores(self.view.datasets)
        names = {name for row in theirs.values() for name in row}
        methods = [m for m in view.methods if m in names and view.results.methods[m].method == m]
        datasets = [name for name in view.datasets if name in theirs]
        return replace(view, datasets=datasets, methods=methods, control=None) if methods else None

    def tables(self, report: Report, view: View | None = None) -> str:
        return "\n".join(map(as_html, report.tables(view or self.view)))

    def plot(self, name: str, title: str) -> str:
        report, entry = replace(self.report, figure=name), catalogue.figures()[name]
        view, notes = self.view, list[str]()
        if entry.across_levels or entry.with_smaller_copies:  # it has other rows than the tables
            view = replace(report, levels=() if entry.across_levels else report.levels).view()
        picture = render(name, view, report.measure(), self.rule, "png", say=notes.append)
        source = f"data:image/png;base64,{base64.b64encode(picture).decode()}"
        caption = ""
        for note in notes:
            self.say(note)
            caption += f"<figcaption>Note: {escape(note)}.</figcaption>"
        return f'<figure><img alt="{title}" src="{source}">{caption}</figure>'


def _sections(entries: Mapping[str, FigureEntry | TableEntry]) -> list[tuple[str, str]]:
    """Give the name and heading of each entry that a page shows, in the page's order."""
    shown = sorted((entry.on_page, name) for name, entry in entries.items() if entry.on_page)
    return [(name, heading) for (_, heading), name in shown]
