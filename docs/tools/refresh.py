"""Renews all that the manual takes from the code, the shipped results and its own examples.

Name pages to renew only those. With --quick it runs no example.
"""

import argparse
import re
import shutil
import tempfile
from pathlib import Path

import findings
import from_code
from shown import DOCS, Reader

ROOT = DOCS.parent
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
GENERATED = re.compile(r"(<!-- generated: ([^\n]+) -->\n).*?(<!-- end -->)", re.DOTALL)
MARKED = re.compile(r"\d[\d,]*(?:\.(?P<decimals>\d+))?(?P<mark>%?<!--(?P<call>\w[^>]*)-->)")


def _answer(call: str) -> object:
    name, *arguments = call.split()
    return getattr(findings if hasattr(findings, name) else from_code, name)(*arguments)


def with_generated(text: str) -> str:
    """Write a page's generated parts anew."""
    return GENERATED.sub(lambda part: f"{part[1]}\n{_answer(part[2])}\n\n{part[3]}", text)


def with_numbers(text: str) -> str:
    """Compute a page's marked numbers anew, each to as many decimals as it had."""
    return MARKED.sub(
        lambda old: f"{_answer(old['call']):,.{len(old['decimals'] or '')}f}{old['mark']}", text
    )


def pictures_of(text: str) -> list[str]:
    """Name the pictures that a page shows as made by its own commands."""
    return re.findall(r"\]\(\.\./pictures/([^)]+)\)", text)


def refresh(page: Path, quick: bool) -> None:
    """Rewrite one page, and copy in the pictures that its examples draw."""
    text = with_numbers(with_generated(page.read_text(encoding="utf-8")))
    if not quick:
        with tempfile.TemporaryDirectory() as folder:
            reader = Reader(Path(folder))
            text = reader.follow(text)
            for name in pictures_of(text):
                shutil.copy(reader.folder / name, DOCS / "pictures")
    page.write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, default=PAGES)
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    for each in arguments.pages:
        refresh(each, arguments.quick)
