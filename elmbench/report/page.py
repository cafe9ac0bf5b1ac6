"""One self-contained HTML page: tables and figures, with no script and no link to elsewhere."""

import base64
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from html import escape

from elmbench.errors import InputError
from elmbench.report.figures import Say, render
from elmbench.report.formats import as_html
from elmbench.report.published import published_scores
from elmbench.report.report import Request
from elmbench.report.statistics import comparison_of
from elmbench.report.verdicts import headline, verdict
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
.words { text-align: left; }
thead { border-bottom: 1px solid; }
thead th { white-space: normal; vertical-align: bottom; }
tfoot { border-top: 1px solid; }
.answer { font-size: 19px; font-weight: 600; }
nav ul { columns: 14rem; }
tbody tr:nth-child(even) { background: #f3f5f7; }
img { max-width: 100%; }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_PLOTS = {
    "robustness": "Robustness",
    "roc": "ROC curves",
    "precision-recall": "Precision and recall",
    "sensitivity": "Sensitivity",
    "convergence": "Convergence",
    "training-size": "Training size",
    "threshold": "Rejection threshold",
    "gate": "Gate",
}
_METRICS = {"optimism": "Optimism", "time": "Time", "data": "Data"}


def html_page(requests: Sequence[Request], view: View, say: Say) -> str:
    """The answer, then the contents, what was asked for, and whatever else the results allow."""
    title = escape(view.title + ", ".join(view.results.names))
    page = _Page(requests, view, say)
    sections = dict(page.sections())
    links = "".join(f'<li><a href="#s{n}">{heading}</a></li>' for n, heading in enumerate(sections))
    head = (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title>\n<style>{_STYLE}</style>\n<h1>{title}</h1>"
    )
    bodies = (
        f'<h2 id="s{n}">{heading}</h2>\n{body}'
        for n, (heading, body) in enumerate(sections.items())
    )
    contents = f"<nav><h2>Contents</h2><ul>{links}</ul></nav>" if len(sections) > 1 else ""
    return "\n".join([head, page.answer(), contents, *bodies, "</html>\n"])


@dataclass(frozen=True)
class _Page:
    requests: Sequence[Request]
    view: View
    say: Say

    @property
    def request(self) -> Request:
        """The one that the verdict and the figures are about."""
        return next((own for own in self.requests if own.metric in MEASURES), self.requests[0])

    @property
    def is_comparison(self) -> bool:
        return not self.request.describes_data and self.request.metric in MEASURES

    @property
    def rule(self) -> str:
        """Validated, if it was run and no other was asked for."""
        return self.request.rules(self.view)[-1]

    def answer(self) -> str:
        """Who wins, if anyone does, and how surely."""
        if not self.is_comparison:
            return ""
        measure, parts = self.request.measure(), []
        with suppress(InputError):  # too little to compare, or to draw
            found = comparison_of(self.view, measure, self.rule)
            parts.append(f'<p class="answer">{escape(headline(found, measure))}</p>')
            parts.append(f"<p>{escape(f'{verdict(found)} {self.view.selection(self.rule)}')}</p>")
            parts.append(self.plot("ranks", "Ranks"))
        return "\n".join(parts)

    def sections(self) -> Iterator[tuple[str, str]]:
        asked = [replace(request, stats=False) for request in self.requests]
        if not self.is_comparison:
            yield "Results", "\n".join(map(self.tables, asked))
            return
        yield "Results", "\n".join(self.tables(replace(own, selection=self.rule)) for own in asked)
        plain = replace(self.request, stats=False, compare=False, selection=self.rule)
        extras: dict[str, Callable[[], str]] = {
            "Significance": partial(self.tables, replace(plain, stats=True))
        }
        if len(self.request.rules(self.view)) > 1:
            extras["Chosen on test data"] = partial(
                self.tables, replace(self.request, stats=False, selection="test-mean")
            )
        if self.request.table and not self.request.compare and (own := self._papers_part()):
            beside = replace(plain, compare=True, spread=False)
            extras["Gap to the paper"] = partial(self.tables, beside, own)
        extras |= {heading: partial(self.plot, name, heading) for name, heading in _PLOTS.items()}
        lacking = {m: h for m, h in _METRICS.items() if all(own.metric != m for own in asked)}
        extras |= {h: partial(self.tables, replace(plain, metric=m)) for m, h in lacking.items()}
        for heading, make in extras.items():
            with suppress(InputError):  # these results do not have what that section needs
                yield heading, make()

    def _papers_part(self) -> View | None:
        """The paper's data sets, and its methods under their own names."""
        view, theirs = self.view, published_scores(self.view.datasets)
        names = {name for row in theirs.values() for name in row}
        methods = [m for m in view.methods if m in names and view.results.methods[m].method == m]
        datasets = [name for name in view.datasets if name in theirs]
        return replace(view, datasets=datasets, methods=methods, control=None) if methods else None

    def tables(self, request: Request, view: View | None = None) -> str:
        return "\n".join(map(as_html, request.tables(view or self.view)))

    def plot(self, name: str, title: str) -> str:
        view, notes = self.view, list[str]()
        if name == "training-size":
            view = replace(self.request, figure=name).view()
        elif name == "robustness":
            view = replace(self.request, figure=name, levels=()).view()
        picture = render(name, view, self.request.measure(name), self.rule, "png", say=notes.append)
        source = f"data:image/png;base64,{base64.b64encode(picture).decode()}"
        caption = ""
        for note in notes:
            self.say(note)
            caption += f"<figcaption>Note: {escape(note)}.</figcaption>"
        return f'<figure><img alt="{title}" src="{source}">{caption}</figure>'
