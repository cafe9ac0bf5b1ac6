"""Formats and figures, with names chosen to break them."""

import json
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from support import COMMAND, ROOT, blobs, environment, run, table_of, write, write_keel

from elmbench.report.catalogue import figures
from elmbench.report.published import published
from elmbench.report.report import Report, metric_names
from elmbench.results.measures import MEASURES

DATA, LABEL = "=1+1 ../../<b>50%_$x^{$", "[@a|b] <script>#&\\~"


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    write_keel(folder / "d.dat", *blobs())
    grid = {"C": [1, 64], "l": [5, 10]}
    config = {
        "datasets": [{"path": "d.dat", "label": DATA}, "haberman"],
        "methods": {LABEL: {"method": "welm-w1"} | grid, "elm": grid},
        "inner_folds": 2,
    }
    run(folder, json.dumps(config))
    return folder / "out"


def test_names_steer_no_path_and_start_no_formula(elmbench, odd):
    assert {path.name for path in odd.parent.iterdir()} == {"d.dat", "config.yaml", "out"}
    assert len(list(odd.glob("runs/*/*/*.csv"))) == 20
    assert not any("\n=" in file.read_text() for file in odd.rglob("*.csv"))
    table = table_of(elmbench("report", "--results", odd, "--format", "csv").out)
    assert list(table[f"'{DATA}"]) == [LABEL, "elm"]


def test_markdown_keeps_its_columns(elmbench, odd):
    out = elmbench("report", "--results", odd, "--format", "markdown").out
    rows = [line.replace("\\|", "") for line in out.splitlines() if line.startswith("|")]
    assert {row.count("|") for row in rows} == {4}
    assert "<script>" not in out


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.sources = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_html_is_self_contained_and_names_stay_text(elmbench, odd):
    page = Page(elmbench("report", "--results", odd, "--format", "html").out)
    assert {DATA, LABEL, "Significance", "Optimism", "Time"} <= set(page.texts)
    assert not page.tags & {"script", "b", "link"}
    assert [source[:15] for source in page.sources if source[0] != "#"] == ["data:image/png;"] * 3


def test_a_page_speaks_of_the_paper_only_if_asked(elmbench, odd):
    def page(*options):
        out = elmbench("report", "--results", odd, "--format", "html", *options).out
        return " ".join(Page(out).texts)

    assert "paper" not in page()
    assert "Gap to the paper" in page("--table", 3)
    assert "(paper, gap)" in page("--compare")


def font_with(letter, path):
    """A font that has one letter, as a triangle."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((500, 0))
    pen.lineTo((250, 700))
    pen.closePath()
    font = FontBuilder(1000)
    font.setupGlyphOrder([".notdef", "letter"])
    font.setupCharacterMap({ord(letter): "letter"})
    font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "letter": pen.glyph()})
    font.setupHorizontalMetrics(dict.fromkeys([".notdef", "letter"], (600, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Lone", "styleName": "Regular", "psName": "Lone-Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(write(path, b""))


@pytest.mark.skipif(sys.platform != "linux", reason="installs a font where Linux keeps them")
def test_other_scripts_are_drawn_with_an_installed_font_or_else_named(elmbench, tmp_path):
    letter = "\U00018b00"  # of the Khitan small script, which hardly any machine has a font for
    methods = {f"my {letter}": {"method": "elm", "C": 1, "l": 5}, "elm": {"C": 64, "l": 9}}
    config = {"datasets": ["haberman"], "methods": methods}
    run(tmp_path, json.dumps(config, ensure_ascii=False), jobs=1)
    figure = ["report", "--results", "out", "--figure", "ranks", "--out", "ranks.svg"]
    assert f"Note: no installed font has {letter}," in elmbench(*figure).err
    page = elmbench("report", "--results", "out", "--format", "html")
    assert (page.err.count("no installed font"), "no installed font" in page.out) == (1, True)
    font_with(letter, tmp_path / "share" / "fonts" / "lone.ttf")
    own = environment() | {"XDG_DATA_HOME": str(tmp_path / "share")}
    done = subprocess.run([*COMMAND, *figure], env=own, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert 'id="Lone-Regular' in (tmp_path / "ranks.svg").read_text()


def test_latex_escapes_names(elmbench, odd):
    out = elmbench("report", "--results", odd, "--format", "latex").out
    assert r"\textless{}b\textgreater{}50\%\_\$x\textasciicircum{}\{\$" in out


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(elmbench, odd, tmp_path):
    options = (["--spread", "--compare"], ["--stats"], ["--metric", "time"])
    body = "".join(
        elmbench("report", "--results", odd, "--format", "latex", *o).out for o in options
    )
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    write(tmp_path / "paper.tex", f"{preamble}\n{body}\\end{{document}}\n")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True, input=b""
    )
    assert done.returncode == 0, done.stdout[-500:]


@pytest.mark.parametrize(
    ("form", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_figure_formats(elmbench, odd, tmp_path, form, start):
    answer = elmbench("report", "--results", odd, "--figure", "ranks", "--format", form)
    assert (tmp_path / answer.out.strip()).read_bytes().startswith(start)


def drawn(elmbench, tmp_path, *options):
    """Matplotlib's SVG keeps each text as a comment."""
    answer = elmbench("report", "--out", "picture.svg", *options)
    assert answer.code == 0, answer.err
    return (tmp_path / "picture.svg").read_text()


def test_the_papers_figures(elmbench, tmp_path):
    assert "elmbench run figures" in elmbench("report", "--figure", 3).refusal()
    text = (
        (ROOT / "configs" / "figures.yaml")
        .read_text()
        .replace("510", "20")
        .replace("to: 10", "to: 2")
    )
    run(tmp_path, text.replace("segment0, ", "") + "split: {folds: 2}", "results/figures")
    gmean = table_of(elmbench("report", "--format", "csv").out)["toy"]["welm-w1"]
    assert f"WELM-W1: Gmean {float(gmean):.1f}%" in drawn(elmbench, tmp_path, "--figure", 1)
    assert "C = 2⁻², l = 110" in drawn(elmbench, tmp_path, "--figure", 3)
    assert "PSO-WELM" in drawn(elmbench, tmp_path, "--figure", 4)
    for number in (2, 5):
        picture = drawn(
            elmbench,
            tmp_path,
            "--figure",
            number,
            "--results",
            "results/figures",
            "--dataset",
            "toy",
        )
        assert "minority" in picture


def test_the_companions_plots(elmbench, tmp_path):
    text = """
datasets: [glass0, {name: glass0, train_rows: [30, 60]}]
split: {repeats: 2}
costs: {}
methods:
  doubting: {method: cs-d-elm, l: 5, members: 9, reject: margin, delta: [0, 0.5]}
  ea-src: {l: 20, gate: [0, 0.5]}
"""
    run(tmp_path, text, "results/curves")
    expected = {"training-size": "training rows", "threshold": "Average cost", "gate": "Accuracy"}
    for name, words in expected.items():
        assert words in drawn(elmbench, tmp_path, "--figure", name)
    assert list(table_of(elmbench("report", "--format", "csv").out)) == ["glass0", "average"]
    assert "several values of both" in elmbench("report", "--figure", "heatmap").refusal()
    assert "cannot be csv" in elmbench("report", "--figure", "gate", "--format", "csv").refusal()


def test_the_rules_figure_marks_the_tables_averages(elmbench, demo):
    (axes,) = figures()["rules"].paint(Report().view(), MEASURES["gmean"], "validated").axes
    names = dict(zip(axes.get_yticks(), axes.get_yticklabels(), strict=True))
    *ours, theirs = ({names[y].get_text(): x for x, y in line.get_xydata()} for line in axes.lines)
    for marks, rule in zip(ours, ("validated", "test-mean", "test-fold"), strict=True):
        table = table_of(elmbench("report", "--format", "csv", "--selection", rule).out)
        assert marks == pytest.approx({m: float(v) for m, v in table["average"].items()}, abs=0.006)
    assert max(ours[0], key=ours[0].get) == names[2].get_text()
    printed = [float(published(3)[name]["elm"]) for name in ("haberman", "ecoli1", "glass0")]
    assert theirs["elm"] == pytest.approx(sum(printed) / 3)


def test_the_help_lists_every_figure_and_table_of_the_catalogue(elmbench):
    text = "".join(elmbench("report", "--help").out.split())
    assert all(f"[oneof:{','.join(names)}]" in text for names in (figures(), metric_names()))
    assert "'roc'" in elmbench("report", "--figure", "rock").refusal()


@pytest.mark.parametrize(
    ("column", "cause"),
    [("test_scores", "are damaged"), ("extra_history", "not a list of numbers")],
)
def test_a_page_names_damage_as_its_figure_does(elmbench, tmp_path, column, cause):
    search = "de-welm: {C: 1, l: 5, population: 4, iterations: 1}"
    run(tmp_path, f"datasets: [glass0]\nmethods: {{{search}}}\nkeep_predictions: true")
    page = ("report", "--results", "out", "--out", "page.html")
    assert elmbench(*page).code == 0
    whole = (tmp_path / "page.html").read_text()
    assert ("ROC curves" in whole, "Convergence" in whole, "Gate" in whole) == (True, True, False)
    file = next(tmp_path.glob("out/runs/*/*/*.csv"))
    pd.read_csv(file, dtype=str).assign(**{column: "1 x"}).to_csv(file, index=False)
    assert cause in elmbench(*page).refusal()
    assert (tmp_path / "page.html").read_text() == whole
