"""The README and the manual, read as a browser and a shell would."""

import re
import shlex
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import click
from markdown_it import MarkdownIt
from support import ROOT

DOCS = ROOT / "docs"
REFERENCE = ROOT / "results" / "reference"
PAGES = sorted(
    [*ROOT.glob("*.md"), ROOT / "data" / "README.md", *DOCS.rglob("*.md"), *REFERENCE.rglob("*.md")]
)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings, with a number after a repeated one."""
    tokens, found = _tokens(page), []
    for opening, heading in pairwise(tokens):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children)
            found.append(re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-"))
    repeats = [found[:place].count(anchor) for place, anchor in enumerate(found)]
    return {f"{anchor}-{n}" if n else anchor for anchor, n in zip(found, repeats, strict=True)}


def links(page):
    """The file and the anchor of each link or image that stays within the project."""
    parts = [part for token in _tokens(page) for part in token.children or ()]
    targets = [part.attrs.get("href") or part.attrs.get("src") for part in parts]
    local = [urlsplit(target) for target in targets if target and not urlsplit(target).scheme]
    return [
        ((page.parent / unquote(url.path)).resolve() if url.path else page, unquote(url.fragment))
        for url in local
    ]


@dataclass(frozen=True)
class Example:
    """A fenced block. It is not run if `<!-- not run: REASON -->` stands on the line above."""

    page: Path
    line: int
    language: str
    code: str
    runs: bool

    def __str__(self):
        return f"{name_of(self.page)}:{self.line}"

    def commands(self):
        """The words of each line of shell."""
        lines = self.code.replace("\\\n", " ").splitlines()
        if self.language == "console":
            lines = [line[2:] for line in lines if line.startswith("$ ")]
        return [words for line in lines if (words := shlex.split(line, comments=True))]


def examples(page, *languages):
    lines = ["", *page.read_text(encoding="utf-8").splitlines()]
    return [
        Example(
            page,
            token.map[0] + 1,
            token.info,
            token.content,
            runs=not re.fullmatch(r"<!-- not run: .+ -->", lines[token.map[0]]),
        )
        for token in _tokens(page)
        if token.type == "fence" and token.info in languages
    ]


def parse(command, words):
    """Check a command line as click would, but run nothing and open no file."""
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        if words[0] not in command.commands:
            raise click.UsageError(f"no command {words[0]}")
        command, words = command.commands[words[0]], words[1:]
    context = click.Context(command)
    values, rest, given = command.make_parser(context).parse_args(list(words))
    if rest:
        raise click.UsageError(f"extra arguments {rest}")
    for parameter in given:
        if isinstance(parameter.type, click.Choice | click.IntRange | click.FloatRange):
            parameter.type_cast_value(context, values[parameter.name])
