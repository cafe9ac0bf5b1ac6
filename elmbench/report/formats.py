"""Holds a table's cells, and writes them as text, Markdown, CSV, HTML or LaTeX.

Users' names stay text in each format, and a number is rounded only when it is written."""

import csv
import io
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from html import escape
from math import isnan, nan
from typing import Self, TypeVar

from tabulate import SEPARATING_LINE, tabulate

from elmbench.spreadsheet import as_text

INCOMPLETE = "incomplete"
NOT_RUN = "not run"
NOT_STORED = "not stored"
UNDEFINED = "n/a"
GAPS = (INCOMPLETE, NOT_RUN, NOT_STORED, UNDEFINED)

T = TypeVar("T")

_WIDTH = 100
_SHRINK = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"

_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # or a row's first cell would be read as an argument of \\
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "χ": r"$\chi$",
    "²": r"$^2$",
    "δ": r"$\delta$",
}
_DENSE_LATEX = 6  # columns from which a table is set in small type with stacked headings
_WIDE_LATEX = 9  # and from which it is also shrunk to the line if need be


@dataclass(frozen=True)
class Score:
    """A cell with a mean, perhaps its standard deviation, and whether it is marked as the best."""

    mean: float
    digits: int
    spread: float = nan
    best: bool = False

    def __str__(self) -> str:
        mean = number(self.mean, self.digits)
        return mean if isnan(self.spread) else f"{mean} ± {number(self.spread, self.digits)}"


@dataclass(frozen=True)
class PaperScore:
    """A cell with the paper's score, and the gap: ours minus theirs."""

    published: float
    gap: float

    def words(self) -> list[str]:
        """Write the score and the gap, the gap to one decimal so 7 methods fit in 120 columns."""
        words = number(self.published), number(self.gap, 1, signed=True)
        return [word for word in words if word != UNDEFINED]

    def __str__(self) -> str:
        return " ".join(self.words())


Cell = str | Score | PaperScore


class Detail(str):
    """A note that plain text has only on request. Otherwise `brief` stands in its place."""

    brief: str

    def __new__(cls, text: str, brief: str = "") -> Self:
        """Make the note from its whole text, and the part of it that must never be left out."""
        note = super().__new__(cls, text)
        note.brief = brief
        return note


@dataclass(frozen=True)
class Table:
    """A table's cells, caption and notes, ready for any format.

    The first column names the rows. `footer` rows sum up the ones above.
    """

    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    footer: Sequence[Sequence[Cell]] = ()
    notes: list[str] = field(default_factory=list)
    text_columns: int = 1  # how many leading columns hold words rather than numbers
    csv_header: Sequence[str] = ()  # if programs get other headings than people do
    csv_rows: Sequence[Sequence[str]] = ()  # or other cells
    label: str = ""  # for LaTeX
    prose: bool = False  # whether the columns from the fourth on hold sentences
    lead: str = ""  # what plain text says before the table
    conclusion: str = ""  # and what it says after it


def number(value: float, digits: int = 2, *, signed: bool = False) -> str:
    """Write a number to `digits` decimals, with NaN as n/a and -0.00 as 0.00."""
    if isnan(value):
        return UNDEFINED
    return f"{round(value, digits) + 0.0:{'+' if signed else ''}.{digits}f}"


def span(ends: tuple[float, float], digits: int = 2, *, signed: bool = False) -> str:
    """Write an interval as "low to high"."""
    return " to ".join(number(end, digits, signed=signed) for end in ends)


def rows_of(columns: Iterable[Sequence[T]]) -> list[list[T]]:
    """Transpose columns into rows."""
    return [list(row) for row in zip(*columns, strict=True)]


def _printable(text: Cell) -> str:
    return "".join(char if char.isprintable() else " " for char in str(text))


def _alignment(table: Table) -> list[str]:
    return ["left" if i < table.text_columns else "right" for i in range(len(table.headings))]


def _written(
    rows: Sequence[Sequence[Cell]], write: Callable[[Cell], str], best: str
) -> list[list[str]]:
    """Write each cell with `write`. One that is marked best goes in the place of {} in `best`."""
    return [
        [best.replace("{}", write(c)) if isinstance(c, Score) and c.best else write(c) for c in row]
        for row in rows
    ]


def as_plain_text(table: Table) -> str:
    """Write a table as plain text, for a terminal."""
    body = _as_paragraphs(table) if table.prose else _as_columns(table)
    lead, caption, conclusion = map(_wrapped, (table.lead, table.caption, table.conclusion))
    notes = "\n".join(map(_wrapped, table.notes))
    return "\n\n".join(filter(None, [lead, caption, body, conclusion, notes])) + "\n"


def _as_columns(table: Table) -> str:
    rows, footer = (_written(part, _printable, "*{}") for part in (table.rows, table.footer))
    text: str = tabulate(
        [*rows, *([SEPARATING_LINE, *footer] if footer else [])],
        table.headings,
        disable_numparse=True,
        colalign=_alignment(table),
    )
    return text


def _as_paragraphs(table: Table) -> str:
    """Write each row as a title, and under it a labelled paragraph for each of its sentences."""
    labels = [f"  {heading}: " for heading in table.headings[3:]]
    width = max(map(len, labels))
    return "\n\n".join(
        "\n".join(
            [
                "{}, {}: {}".format(*row[:3]),
                *(
                    _wrapped(s, label.ljust(width))
                    for label, s in zip(labels, row[3:], strict=True)
                ),
            ]
        )
        for row in table.rows
    )


def _wrapped(text: Cell, label: str = "") -> str:
    return textwrap.fill(
        _printable(text),
        _WIDTH,
        initial_indent=label,
        subsequent_indent=" " * len(label),
        break_on_hyphens=False,
        break_long_words=False,
    )


def _markdown(text: Cell) -> str:
    return re.sub(r"([\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", _printable(text))


def as_markdown(table: Table) -> str:
    """Write a table as a Markdown pipe table, with its caption and notes."""
    rows = _written([*table.rows, *table.footer], _markdown, "**{}**")
    headings = list(map(_markdown, table.headings))
    body = tabulate(rows, headings, "pipe", disable_numparse=True, colalign=_alignment(table))
    if table.prose:  # whose columns are too wide to line up
        body = re.sub(r"( |-)\1{3,}", r"\1", body)
    notes = "\n".join(f"- {_markdown(note)}" for note in table.notes)
    return "\n\n".join(filter(None, [_markdown(table.caption), body, notes])) + "\n"


def as_csv(table: Table) -> str:
    """Write a table's headings and cells as CSV, with missing values left empty."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_text, table.csv_header or table.headings))
    for row in table.csv_rows or _written([*table.rows, *table.footer], str, "{}"):
        words, numbers = row[: table.text_columns], row[table.text_columns :]
        writer.writerow([*map(as_text, words), *("" if n in GAPS else n for n in numbers)])
    return text.getvalue()


def as_html(table: Table) -> str:
    """Write a table as an HTML figure element, for the page."""

    def lines(rows: Sequence[Sequence[Cell]], tag: str) -> str:
        words = "prose" if table.prose else "words"
        kinds = [f' class="{words}"' if side == "left" else "" for side in _alignment(table)]
        cells = (
            "".join(f"<{tag}{kind}>{text}</{tag}>" for kind, text in zip(kinds, row, strict=True))
            for row in _written(rows, lambda cell: escape(str(cell)), "<strong>{}</strong>")
        )
        return "\n".join(f"<tr>{row}</tr>" for row in cells)

    footer = f"<tfoot>{lines(table.footer, 'td')}</tfoot>" if table.footer else ""
    notes = "".join(f'<p class="note">{escape(note)}</p>' for note in table.notes)
    return (
        f'<figure><figcaption>{escape(table.caption)}</figcaption>\n<div class="scroll"><table>'
        f"<thead>{lines([table.headings], 'th')}</thead>\n<tbody>{lines(table.rows, 'td')}</tbody>"
        f"{footer}</table></div>{notes}</figure>"
    )


def _latex(text: Cell) -> str:
    escaped = "".join(_LATEX.get(char, char) for char in _printable(text))
    return re.sub(r"\b2\\textasciicircum\{\}(-?\d+)", r"$2^{\1}$", escaped)


def _latex_cell(cell: Cell, dense: bool, crowded: bool) -> str:
    def with_minus(text: str) -> str:
        return re.sub(r"(?<!\S)-(?=[\d.]+(?!\S))", "$-$", _latex(text))

    if isinstance(cell, Score):
        mean = with_minus(number(cell.mean, cell.digits))
        if isnan(cell.spread):
            return mean
        spread = number(cell.spread, 1 if dense and cell.digits == 2 else cell.digits)
        size = r"\tiny" if dense else r"\scriptsize"
        return rf"{mean}{{\normalfont{size}$\pm${spread}}}"
    if isinstance(cell, PaperScore) and not isnan(cell.gap):
        return r"{\tiny " + r"\,".join(map(with_minus, cell.words())) + "}"
    if crowded and len(str(cell)) > 12:  # a long name
        return rf"{{\tiny {_latex(cell)}}}"
    return with_minus(str(cell))


def _has_two_numbers(cell: Cell) -> bool:
    if isinstance(cell, Score):
        return not isnan(cell.spread)
    return isinstance(cell, PaperScore) and not isnan(cell.gap)


def _latex_heading(text: str, dense: bool) -> str:
    words = re.findall(r"[^- ]+[- ]?|[- ]", text) if dense and len(text) > 6 else []
    stacked = r"\\".join(_latex(word.strip()) for word in words)
    return rf"\shortstack[r]{{{stacked}}}" if len(words) > 1 else _latex(text)


def as_latex(table: Table) -> str:
    """Write a table as a booktabs float, or one float a page. Wide tables also need graphicx."""
    dense, wide = (len(table.headings) >= least for least in (_DENSE_LATEX, _WIDE_LATEX))
    crowded = dense and any(_has_two_numbers(cell) for row in table.rows for cell in row)

    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    bold = (
        r"{\fontseries{b}\selectfont {}}" if crowded else r"\textbf{{}}"
    )  # the former is narrower
    cell = partial(_latex_cell, dense=dense, crowded=crowded)
    rows, footer = (_written(part, cell, bold) for part in (table.rows, table.footer))
    columns = "".join(side[0] for side in _alignment(table))
    headings = [_latex(table.headings[0]), *(_latex_heading(h, dense) for h in table.headings[1:])]
    if dense:
        size = rf"\scriptsize\setlength{{\tabcolsep}}{{{1.5 if crowded else 3}pt}}"
    else:
        size = r"\small" if len(rows) <= 30 else r"\footnotesize"
    small = r"\scriptsize" if dense else r"\footnotesize"
    notes = rf"\par\smallskip\raggedright{small} {_latex(' '.join(table.notes))}"
    lines = [r"% Needs \usepackage{booktabs" + (",graphicx}" if wide else "}")]
    # A float cannot break, and its last rows would fall off the page.
    page = 46 if dense else 40  # even, since a data set may have two rows
    for start in range(0, max(len(rows), 1), page):
        last = start + page >= len(rows)
        title = [rf"\caption{{{_latex(table.caption)}}}"]
        title += [rf"\label{{{table.label}}}"] if table.label else []
        tabular = [
            rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}",
            *(r"\toprule", line(headings), r"\midrule"),
            *map(line, rows[start : start + page]),
            *([r"\midrule", *map(line, footer)] if footer and last else []),
            *(r"\bottomrule", r"\end{tabular}"),
        ]
        lines += [
            r"\begin{table}",
            *([r"\addtocounter{table}{-1}\caption[]{Continued.}"] if start else title),
            rf"\smallskip\centering{size}",
            *([_SHRINK, *tabular, "}"] if wide else tabular),
            *([notes] if table.notes and last else []),
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


WRITERS = {"text": as_plain_text, "markdown": as_markdown, "csv": as_csv, "latex": as_latex}
