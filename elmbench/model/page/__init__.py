"""Writes one page about a model for a reader who is no specialist, and a summary for a notebook."""

from elmbench.model.evaluating import Evaluation
from elmbench.model.page import words
from elmbench.model.page.markup import bullets, paragraph, tabulated
from elmbench.model.predictor import Predictor

_STYLE = """
body { max-width: 44rem; overflow-wrap: anywhere; }
h1 { font-size: 1.6rem; line-height: 1.2; }
h2 { font-size: 1.2rem; line-height: 1.25; break-after: avoid; }
h2 + p { break-after: avoid; }
ul { padding-left: 1.2rem; }
li { margin: .3rem 0; }
.verdict, .warnings { border-left: 5px solid #0072b2; background: #f3f5f7; padding: .7rem .9rem; }
.kept { border-color: #009e73; }
.broken { border-color: #d55e00; background: #fdf0e7; }
.warnings { border-color: #e69f00; background: #fff8e6; padding-left: 1.8rem; }
figure, tr, li { break-inside: avoid; }
figcaption:empty { display: none; }
.picture img { display: block; width: 27rem; }
table { width: 100%; overflow-wrap: normal; }
td { vertical-align: top; }
td.words { white-space: normal; overflow-wrap: anywhere; min-width: 4.8em; }
small { font-size: .82em; color: #555; }
tfoot { display: table-row-group; font-weight: 600; }
.dense figure { break-inside: auto; }
@media (max-width: 30rem) {
  th, td { padding-inline: .2rem; }
  table { font-size: 13px; }
  .dense table { font-size: 12px; }
}
@media print {
  body { margin: 0 auto; font-size: 13px; }
  h2 { margin-top: 1.5rem; }
  figure { margin: 1rem 0; }
  .picture img { width: 22rem; }
  .scroll { overflow: visible; }
}
"""
# No colour is set, so that the notebook's theme shows through.
_SUMMARY_STYLE = """
.elmbench-model { max-width: 44em; overflow-wrap: anywhere; }
.elmbench-model figure { margin: .8em 0; }
.elmbench-model table { border-collapse: collapse; margin: 0; color: inherit; table-layout: auto; }
.elmbench-model :is(th, td) { padding: .2em .6em; text-align: right; white-space: nowrap; }
.elmbench-model tr { border-bottom: 1px solid #8886; }
.elmbench-model .words { text-align: left; white-space: normal; }
.elmbench-model .answer { font-weight: 600; }
.elmbench-model small { opacity: .8; }
.elmbench-model .note { font-size: .9em; opacity: .8; margin: .3em 0; }
.elmbench-model .warnings { border-left: 4px solid #e69f00; }
"""


def html_page(predictor: Predictor, found: Evaluation | None = None, source: str = "") -> str:
    """Give the page on a model and, if it was evaluated, on the rows of `source`."""
    from elmbench.model.page.sections import Sections  # here, so that a summary needs no matplotlib
    from elmbench.report.page import document

    sections = Sections(predictor, found, source)
    parts = list(sections.lead())
    for heading, body in sections.all().items():
        parts += [f"<h2>{heading}</h2>", *body]
    return document(words.title(predictor), parts, _STYLE)


def html_summary(predictor: Predictor) -> str:
    """Give a fragment of HTML with the main facts, for a notebook."""
    expected, label, sizes = predictor.expected, predictor.positive, predictor.class_sizes
    fitted = f", fitted on {sum(sizes):,} rows" * bool(sizes)
    parts = [
        paragraph(f"{words.title(predictor)}: {predictor.method}{fitted}", "answer"),
        paragraph(f"{words.purpose(predictor, label)} {words.rule(predictor)}"),
        paragraph(words.headline(predictor), "answer"),
        bullets((f"Warning: {warning}" for warning in words.warnings(predictor)), "warnings"),
    ]
    if expected:
        shares = words.share_table({"Expected": expected}, label)
        parts += map(tabulated, [shares, *words.class_tables(expected, sizes)])
    if columns := words.importance_table(predictor):
        names = ", ".join(words.quoted(str(row[0])) for row in columns.rows)
        parts.append(paragraph(f"The columns that matter most: {names}."))
    if decisions := words.decisions(predictor):
        summary = f"<summary>{words.counted(len(decisions), 'note')}</summary>"
        parts.append(f"<details>{summary}{bullets(decisions)}</details>")
    classes = "elmbench-model tex2jax_ignore mathjax_ignore"  # a $ in a name is no formula
    return "\n".join([f'<div class="{classes}"><style>{_SUMMARY_STYLE}</style>', *parts, "</div>"])
