"""Builds the manual as a site. Its source is the whole repository, so links hold in both."""

import shutil
from pathlib import Path
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx

CONTENTS = {
    "Start": ["start", "terms"],
    "Guides": [
        f"guides/{name}"
        for name in (
            *("reproduce", "compare", "write-a-method", "rare-event"),
            *("long-runs", "troubleshooting"),
        )
    ],
    "Findings": ["findings/verdict", "findings/leaderboards", "findings/speed"],
    "Reference": [
        f"reference/{name}"
        for name in (
            *("commands", "configs", "data", "reports", "methods", "models", "files"),
            *("python", "internals"),
        )
    ],
    "The project": ["../results/reference/README", "../CHANGELOG", "../CONTRIBUTING"],
}

project = html_title = "elmbench"
root_doc = "README"
include_patterns = ["*.md", "docs/**.md", "results/reference/**.md"]
extensions = ["myst_parser", "sphinx_copybutton"]
suppress_warnings = ["toc.not_included"]  # the tables of results, which their index links
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
highlight_language = "text"
smartquotes = False  # which would join the two hyphens of an option
copybutton_exclude = ".gp, .go"  # prompts and output
html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["wide.css"]
html_math_renderer = "mathml"
html_show_copyright = False
html_copy_source = False


def _complete(app: Sphinx, name: str, source: list[str]) -> None:
    """Add the contents to the first page, and a title to each table that has only a caption."""
    if name == root_doc:
        for caption, pages in CONTENTS.items():
            entries = "\n".join(f"docs/{page}" for page in pages)
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}\n```\n"
    elif not source[0].startswith("# "):
        source[0] = f"# {name.removeprefix('results/reference/')}\n\n{source[0]}"


def _write_formula(writer: Any, node: nodes.Element) -> None:
    """Write a formula as MathML, which a browser shows without a script or a network."""
    display = "inline" if isinstance(node, nodes.math) else "block"
    writer.body.append(convert(node.astext(), display=display))
    raise nodes.SkipNode


def _add_index(app: Sphinx, error: Exception | None) -> None:
    if not error:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    """Hook the three additions into Sphinx."""
    app.connect("source-read", _complete)
    app.connect("build-finished", _add_index)
    app.add_html_math_renderer("mathml", (_write_formula, None), (_write_formula, None))
