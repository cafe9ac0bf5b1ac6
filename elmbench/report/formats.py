"""Tables as text, Markdown, CSV and LaTeX. Users' names stay text in each."""

import csv
import io
import re
import textwrap

from tabulate import SEPARATING_LINE, tabulate

from elmbench.report.table import GAPS, Table
from elmbench.spreadsheet import as_text

_WIDTH = 100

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
    "χ": r"$\chi$",
    "²": r"$^2$",
    "δ": r"$\delta$",
}
_WIDE_LATEX = 8  # columns from which a table is shrunk to the line if need be


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def _alignment(table: Table) -> list[str]:
    return ["left" if i < table.text_columns else "right" for i in range(len(table.header))]


def as_plain_text(table: Table) -> str:
    """For a terminal."""
    rows, footer = ([list(map(_printable, r)) for r in part] for part in (table.rows, table.footer))
    body = tabulate(
        [*rows, *([SEPARATING_LINE, *footer] if footer else [])],
        table.headings,
        disable_numparse=True,
        colalign=_alignment(table),
    )
    caption, *notes = (
        textwrap.fill(_printable(text), _WIDTH, break_on_hyphens=False, break_long_words=False)
        for text in (table.caption, *table.notes)
    )
    return "\n\n".join(filter(None, [caption, body, "\n".join(notes)])) + "\n"


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", _printable(text))


def as_markdown(table: Table) -> str:
    """A pipe table."""
    rows = [list(map(_markdown, row)) for row in table.rows + table.footer]
    headings = list(map(_markdown, table.headings))
    body = tabulate(rows, headings, "pipe", disable_numparse=True, colalign=_alignment(table))
    notes = "\n".join(f"- {_markdown(note)}" for note in table.notes)
    return "\n\n".join(filter(None, [_markdown(table.caption), body, notes])) + "\n"


def as_csv(table: Table) -> str:
    """The cells alone, with gaps left empty."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_text, table.header))
    for row in table.rows + table.footer:
        words, numbers = row[: table.text_columns], row[table.text_columns :]
        writer.writerow([*map(as_text, words), *("" if n in GAPS else n for n in numbers)])
    return text.getvalue()


def _latex(text: str) -> str:
    escaped = "".join(_LATEX.get(char, char) for char in _printable(text))
    return re.sub(r"\b2\\textasciicircum\{\}(-?\d+)", r"$2^{\1}$", escaped)


def as_latex(table: Table) -> str:
    """A booktabs table float. Wide tables also need graphicx."""

    def line(cells: list[str]) -> str:
        signed = [re.sub(r"^-(?=[\d.]+$)", "$-$", _latex(cell)) for cell in cells]
        return " & ".join(signed) + r" \\"

    columns = "".join(side[0] for side in _alignment(table))
    tabular = [
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", line(table.headings), r"\midrule"),
        *map(line, table.rows),
        *([r"\midrule", *map(line, table.footer)] if table.footer else []),
        *(r"\bottomrule", r"\end{tabular}"),
    ]
    wide = len(table.header) >= _WIDE_LATEX
    if wide:
        tabular = [
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *tabular,
            "}",
        ]
    notes = rf"\par\smallskip\raggedright\footnotesize {_latex(' '.join(table.notes))}"
    lines = [
        r"% Needs \usepackage{booktabs" + (",graphicx}" if wide else "}"),
        *(r"\begin{table}", rf"\caption{{{_latex(table.caption)}}}", r"\smallskip\centering\small"),
        *tabular,
        *([notes] if table.notes else []),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


WRITERS = {"text": as_plain_text, "markdown": as_markdown, "csv": as_csv, "latex": as_latex}
