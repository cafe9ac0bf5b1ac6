"""What can be checked in the manual without running its examples."""

import re

import click
import pytest
from manual import DOCS, PAGES, REFERENCE, anchors, examples, links, name_of
from support import ROOT, write

from elmbench import __version__
from elmbench.cli import cli
from elmbench.methods.registry import BUILT_IN
from elmbench.report.catalogue import figures
from elmbench.report.report import metric_names
from elmbench.run.config import Config, DataEntry, read_config

README = ROOT / "README.md"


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
    assert set(DOCS.glob("*.md")) - {file for file, _ in links(README)} == set()


def test_every_table_and_figure_is_in_an_index():
    index = REFERENCE / "README.md"
    files = {file for file in REFERENCE.rglob("*") if file.suffix in (".md", ".png")}
    linked = {file for page in (index, DOCS / "auto-welm.md") for file, _ in links(page)}
    assert sorted(map(name_of, files - linked - {index})) == []


def test_the_readmes_averages_are_table_3s():
    def figures(page, row):
        """Those of the first row that matches, without the gaps and spreads, which have a sign."""
        found = re.search(rf"(?m)^\| {row}", page.read_text(encoding="utf-8"))
        return re.findall(r"(?<![+\-\d])(?<!± )\d+\.\d\d", found[0])

    ours, published = figures(README, "elmbench .*"), figures(README, "Published .*")
    assert len(ours) == 7
    assert figures(REFERENCE / "table3.md", r"average .*\n\| \(paper.*") == ours + published


def parse(command, words):
    """Check a command line as click would, but run nothing and open no file."""
    while isinstance(command, click.Group) and not words[0].startswith("-"):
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


COMMANDS = [
    pytest.param(words, id=str(example))
    for page in PAGES
    for example in examples(page, "sh")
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
        (["methods", "companions", "large-data", "reports"], BUILT_IN),
    ],
    ids=["metrics and figures", "keys", "methods"],
)
def test_every_name_is_described(pages, names):
    text = "".join((DOCS / f"{page}.md").read_text(encoding="utf-8") for page in pages)
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_citation_has_the_release_number():
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
