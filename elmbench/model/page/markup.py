"""Puts text and tables into HTML for a model's page, so that names from the data stay text."""

import re
from collections.abc import Iterable
from html import escape

from elmbench.model.page.words import printable
from elmbench.report.formats import Table, as_html


def paragraph(text: str, kind: str = "") -> str:
    """Write text as a paragraph of the class `kind`."""
    opening = f'<p class="{kind}">' if kind else "<p>"
    return f"{opening}{escape(printable(text))}</p>"


def tabulated(table: Table) -> str:
    """Write a table, with the second line of any cell in small type."""
    return re.sub(r"(<td[^<\n]*)\n([^<]*)", r"\1<br><small>\2</small>", as_html(table))


def bullets(texts: Iterable[str], kind: str = "") -> str:
    """Write texts as a list of the class `kind`, or nothing if there are none."""
    items = "".join(f"<li>{escape(printable(text))}</li>" for text in texts)
    opening = f'<ul class="{kind}">' if kind else "<ul>"
    return f"{opening}{items}</ul>" if items else ""
