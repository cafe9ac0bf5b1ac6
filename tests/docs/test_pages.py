"""What can be checked in the manual without running its examples."""

import re
import runpy

import click
import pytest
import refresh
from manual import DOCS, PAGES, REFERENCE, anchors, examples, links, name_of, parse
from support import ROOT, write

from elmbench import __version__
from elmbench.cli import cli
from elmbench.report.catalogue import figures
from elmbench.report.report import metric_names
from elmbench.run.config import Config, DataEntry, read_config

README = ROOT / "README.md"


def text_of(file):
    return file.read_text(encoding="utf-8")


def broken_links(page):
    return [
        f"{file.name}#{anchor}" if anchor else file.name
        for file, anchor in links(page)
        if not file.exists() or (anchor and file.suffix == ".md" and anchor not in anchors(file))
    ]


def test_links_lead_to_files_and_headings():
    assert {name_of(page): bad for page in PAGES if (bad := broken_links(page))} == {}


def test_a_broken_link_is_found(tmp_path):
    write(tmp_path / "b.md", "# The `fit` (format 2)\n## Twice\n## Twice\n```\n# Code\n```")
    good = "[a](b.md#the-fit-format-2) [a](b.md#twice-1) [a](#own) `[a](quoted.md)`"
    bad = "![a](gone.png) [two\nlines](b.md#code)\n\n| a |\n|---|\n| [a](#other) |"
    page = write(tmp_path / "a.md", f"# Own\n{good} {bad}")
    assert broken_links(page) == ["gone.png", "b.md#code", "a.md#other"]


def test_the_readme_links_every_page():
    assert set(DOCS.rglob("*.md")) - {file for file, _ in links(README)} == set()


def test_the_sites_contents_have_every_page():
    contents = runpy.run_path(DOCS / "conf.py")["CONTENTS"]
    listed = {DOCS / f"{page}.md" for pages in contents.values() for page in pages}
    assert set(DOCS.rglob("*.md")) - listed == set()


def test_every_table_and_figure_is_in_an_index():
    indexes = [*REFERENCE.rglob("README.md")]
    files = {file for file in REFERENCE.rglob("*") if file.suffix in (".md", ".png")}
    linked = {file for page in indexes for file, _ in links(page)}
    assert sorted(map(name_of, files - linked - {REFERENCE / "README.md"})) == []


def test_every_picture_is_shown():
    shown = {file for page in PAGES for file, _ in links(page)}
    assert set((DOCS / "pictures").iterdir()) - shown == set()


@pytest.mark.parametrize(
    "page", [page for page in refresh.PAGES if "<!--" in text_of(page)], ids=name_of
)
def test_what_a_page_takes_from_the_code_and_the_shipped_results_is_current(page):
    text = text_of(page)
    assert refresh.with_numbers(refresh.with_generated(text)) == text, "run: make refresh-docs"


def test_a_stale_number_or_table_is_found():
    stale = "<!-- generated: table3 -->\n\nold\n\n<!-- end --> 93.3<!--paper 3 elm-->"
    renewed = refresh.with_numbers(refresh.with_generated(stale))
    assert ("| Published | 76.37 |" in renewed, "old" in renewed) == (True, False)
    assert renewed.endswith(" 84.2<!--paper 3 elm-->")


def typed_numbers(text):
    """The numbers in prose that no function gives, and that are no part of a name."""
    text = refresh.MARKED.sub("", refresh.GENERATED.sub("", text))
    code, links = r"```.*?```|`[^`]*`|\$[^$]*\$|<!--.*?-->", r"\]\([^)]*\)"
    names = r"(?:Tables?|Figures?|Python|al\.)\s[\d.]+(?:\s(?:and|to)\s[\d.]+)?|95%|\w-\d+|\d+:1"
    return re.findall(r"\b\d[\d,.]*", re.sub(f"(?s){code}|{links}|{names}", "", text))


@pytest.mark.parametrize("page", [README, *sorted(DOCS.glob("findings/*.md"))], ids=name_of)
def test_no_number_in_the_readme_or_the_findings_is_typed(page):
    assert typed_numbers(text_of(page)) == []


def test_a_typed_number_is_found():
    assert typed_numbers("Table 3 on CIFAR-10 has 4<!--sets 3--> sets, and 6.3 points") == ["6.3"]


def test_the_messages_in_the_troubleshooting_guide_are_the_programs():
    source = "".join(map(text_of, (ROOT / "elmbench").rglob("*.py")))
    source = re.sub(r'"\s+f?"', "", source)
    headings = "".join(re.findall(r"(?m)^### .*", text_of(DOCS / "guides/troubleshooting.md")))
    shown = "".join(e.code for e in examples(DOCS / "guides/troubleshooting.md", "console"))
    quoted = re.findall(r'"([^"]+)"', headings)
    assert len(quoted) > 10
    assert [words for words in quoted if words not in source + shown] == []


COMMANDS = [
    pytest.param(words, id=str(example))
    for page in PAGES
    for example in examples(page, "sh", "console")
    for program, *words in example.commands()
    if program == "elmbench"
]


@pytest.mark.parametrize("words", COMMANDS)
def test_commands_have_real_options(words):
    parse(cli, words)


@pytest.mark.parametrize("line", ["repot", "report --tabel 3", "report --table 10", "run a b"])
def test_a_wrong_command_is_found(line):
    with pytest.raises(click.UsageError):
        parse(cli, line.split())


@pytest.mark.parametrize("example", [e for page in PAGES for e in examples(page, "yaml")], ids=str)
def test_configs_have_real_keys(example, tmp_path):
    required = {"datasets": "[ecoli1]", "methods": "[elm]"}
    rest = [f"{k}: {v}\n" for k, v in required.items() if not re.search(f"(?m)^{k}:", example.code)]
    read_config(write(tmp_path / "example.yaml", example.code + "".join(rest)))


@pytest.mark.parametrize(
    ("pages", "names"),
    [
        (["reports"], [*metric_names(), *(figure for figure in figures() if not figure.isdigit())]),
        (["configs", "data"], [*Config.model_fields, *DataEntry.model_fields]),
    ],
    ids=["metrics and figures", "keys"],
)
def test_every_name_is_described(pages, names):
    text = "".join(text_of(DOCS / f"reference/{page}.md") for page in pages)
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_citation_has_the_release_number():
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
