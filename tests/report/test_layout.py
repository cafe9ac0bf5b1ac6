"""Tables and figures as a paper needs them."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from support import run, table_of, write

from elmbench import load_results
from elmbench.datasets.names import BINARY
from elmbench.report.catalogue import figures
from elmbench.report.formats import PaperScore, Score, Table, as_latex, as_plain_text
from elmbench.report.paper import HEADINGS
from elmbench.report.report import Report
from elmbench.results.measures import MEASURES

VALIDATED = ("report", "--selection", "validated")


def markdown_rows(text):
    lines = [line for line in text.splitlines() if line.startswith("|")]
    return {
        row[0]: row[1:] for row in ([c.strip() for c in line.split("|")[1:-1]] for line in lines)
    }


@pytest.mark.parametrize(("metric", "sign"), [("gmean", 1), ("cost", -1)])
def test_one_column_a_method_with_the_best_marked_and_ranks_beneath(elmbench, demo, metric, sign):
    asked = (*VALIDATED, "--metric", metric, "--spread", "--control", "elm", "--format")
    plain = pd.DataFrame(table_of(elmbench(*asked, "csv").out)).T
    rows, methods = markdown_rows(elmbench(*asked, "markdown").out), ["de-welm", "welm-w1", "elm"]
    merits = sign * plain[methods].astype(float)
    for name, own in merits.iterrows():
        cells = [f"{plain.loc[name, m]} ± {plain.loc[name, f'{m} sd folds']}" for m in methods]
        assert rows[name] == [
            f"**{c}**" if v == own.max() else c for c, v in zip(cells, own, strict=True)
        ]
    merits = merits.drop("average")
    assert rows["mean rank"] == [f"{rank:.2f}" for rank in rankdata(-merits, axis=1).mean(axis=0)]
    gaps = merits["elm"] - merits["welm-w1"]
    assert rows["wins/ties/losses"][1:] == [f"{sum(gaps > 0)}/{sum(gaps == 0)}/{sum(gaps < 0)}", ""]


def test_several_metrics_give_several_labelled_tables_with_short_captions(elmbench, demo):
    asked = (*VALIDATED, "--metric", "gmean", "--metric", "roc-auc", "--metric", "fit-time")
    out = elmbench(*asked, "--format", "latex").out
    assert len(set(re.findall(r"\\label\{tab:[a-z0-9-]+\}", out))) == 3
    assert all(len(caption) < 200 for caption in re.findall(r"\\caption.*", out))
    assert ("Grids:" in out, "Grids:" in elmbench(*asked, "--no-notes").out) == (True, False)
    assert elmbench(*asked, "--format", "csv").out.count("dataset,de-welm") == 3
    assert "one --metric" in elmbench(*asked, "--figure", "ranks").refusal()
    assert "did you mean 'elm'" in elmbench("report", "--stats", "--control", "elmm").refusal()


def test_the_time_of_one_fit_and_the_classes_of_the_data(elmbench, demo):
    table = table_of(elmbench(*VALIDATED, "--metric", "fit-time", "--format", "csv").out)
    rows = load_results(demo, "validated").query("dataset == 'glass0' and method == 'de-welm'")
    assert (rows.alone_seconds > rows.test_seconds).all()
    assert float(table["glass0"]["de-welm"]) == pytest.approx(
        1e3 * rows.alone_seconds.mean(), abs=0.006
    )
    assert table["glass0"]["welm-w1"] == ""
    assert "not timed alone" in elmbench("report", "--metric", "fit-time").out
    row = table_of(elmbench("report", "--metric", "data", "--format", "csv").out)["ecoli1"]
    assert (row["class counts"], row["majority:minority"]) == ("259/77", "3.36")


def table_3(mean=88.88, spread=np.nan, paper=None):
    """With its longest names, and with wide cells in every column."""
    headings = ["Data set", *(name for name in HEADINGS.values() if "Net" not in name)]
    rows = []
    for name in (*BINARY, "average"):
        rows.append([name, *[Score(mean, 2, spread, best=True)] * 7])
        if paper:
            rows.append(["(paper, gap)", *[paper] * 7])
    return Table("Gmean (%).", headings, rows, [["wins/ties/losses", *["13/13/13"] * 7]])


def test_a_number_is_rounded_once():
    table = table_3(spread=1.2496, paper=PaperScore(88.88, -0.7496))
    assert "88.88 ± 1.25" in as_plain_text(table)
    assert "88.88 -0.7" in as_plain_text(table)
    table = table_3(spread=1.3496, paper=PaperScore(88.88, -0.7496))
    assert r"$\pm$1.3}" in as_latex(table)
    assert r"88.88\,$-$0.7}" in as_latex(table)


def test_a_name_that_looks_like_a_score_stays_a_name():
    table = Table("Classes.", ["dataset", "class", *"abcd"], [["1.25 ± 3.75", "10 20", *"1234"]])
    assert r"1.25 $\pm$ 3.75 & 10 20 &" in as_latex(table)


def test_table_3_beside_the_papers_fits_120_characters():
    text = as_plain_text(table_3(paper=PaperScore(88.88, -10.25)))
    assert max(map(len, text.splitlines())) <= 120


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_seven_methods_fit_a_page_unshrunk(tmp_path):
    spreads = table_3(spread=18.88), table_3(100, spread=0)
    compared = table_3(paper=PaperScore(88.88, -10.25))
    body = "".join(map(as_latex, [table_3(), *spreads, compared]))
    assert as_latex(compared).count("(paper, gap)") == 40
    write(
        tmp_path / "p.tex",
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{chr(10)}{body}\end{{document}}",
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "p.tex"], capture_output=True, input=b"", cwd=tmp_path
    )
    assert (done.returncode, re.findall(rb"Overfull.*|too large.*", done.stdout)) == (0, [])


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept")
    text = """
datasets: [pima]
methods:
  kernel-welm: {C: [1, 2^8], gamma: [2^-3, 1], weighting: [w1, null]}
  pso-welm: {C: 4, l: 9, population: 4, iterations: 3}
keep_predictions: true
"""
    run(folder, text)
    return folder / "out"


def painted(kept, name, **options):
    return figures()[name].paint(Report((kept,), **options).view(), MEASURES["gmean"], "test-mean")


@pytest.mark.parametrize(
    ("name", "column"), [("roc", "roc_auc"), ("precision-recall", "average_precision")]
)
def test_the_area_under_a_curve_is_the_tables_metric(kept, name, column):
    expected = load_results(kept, "test-mean").groupby("method")[column].mean()
    lines = painted(kept, name).axes[0].lines
    areas = [np.trapezoid(line.get_ydata(), line.get_xdata()) for line in lines]
    assert areas == pytest.approx(expected.tolist(), abs=0.005)
    assert len({line.get_linestyle() for line in lines}) == 2


@pytest.mark.parametrize("rule", ["test-mean", "test-fold", "validated"])
def test_sensitivity_chooses_the_other_parameters_at_each_point(kept, rule):
    def expected(*names):
        by = [f"param_{name}" for name in names]
        rows = load_results(kept).query("method == 'kernel-welm'")
        cell = ["param_C", "param_gamma", "param_weighting"]
        merit = {
            "test-mean": rows.groupby(cell).gmean.transform("mean"),
            "test-fold": rows.gmean,
            "validated": rows.validation_gmean,
        }[rule]
        best = rows.loc[merit.groupby([rows.fold, *(rows[name] for name in by)]).idxmax()]
        return 100 * best.groupby(by).gmean.mean()

    def drawn(*names):
        view = Report((kept,), parameters=names).view()
        return figures()["sensitivity"].paint(view, MEASURES["gmean"], rule).axes[0]

    line = drawn("weighting").lines[0].get_ydata()
    assert line == pytest.approx(expected("weighting").to_numpy())
    axes = drawn("gamma", "C")
    surface = np.asarray(axes.images[0].get_array())
    assert surface == pytest.approx(expected("C", "gamma").unstack().to_numpy())
    assert axes.get_xticklabels()[0].get_text() == "2⁻³"


def test_speed_has_each_methods_score_and_time(elmbench, demo):
    (axes,) = figures()["speed"].paint(Report((demo,)).view(), MEASURES["gmean"], "validated").axes
    scores = 100 * load_results(demo, "validated").groupby("method").gmean.mean()
    seconds = load_results(demo).groupby("method").test_seconds.sum() / 2
    front, *marks = axes.lines
    drawn = {mark.get_label(): mark.get_xydata()[0].tolist() for mark in marks}
    assert drawn == {name: pytest.approx([seconds[name], scores[name]]) for name in scores.index}
    assert (np.diff(front.get_xydata(), axis=0) >= 0).all()
    assert elmbench("report", "--figure", "speed", "--out", "s.svg").code == 0
    assert "mathdefault" not in Path("s.svg").read_text()
    joined = ("--results", demo, "--results", "reference", "--figure", "speed")
    assert "different machines" in elmbench("report", *joined).refusal()


HISTORY = """
import numpy as np
from elmbench.methods import Method
from elmbench.methods.models import Linear
class Own(Method):
    kind: str = "list"
    def fit(self, train):
        kind = {"list": list, "tuple": tuple, "array": np.array}[self.kind]
        history = kind(np.array([3, 2, 1.5]))
        return Linear(np.ones((train.X.shape[1], 1)), np.zeros(1), {"history": history})
"""


def test_a_history_that_is_a_list_is_plotted(tmp_path):
    write(tmp_path / "m.py", HISTORY)
    entries = (f"{k}: {{method: 'm.py:Own', kind: {k}}}" for k in ("list", "tuple", "array"))
    run(tmp_path, f"datasets: [iris0]\nsplit: {{folds: 2}}\nmethods: {{{', '.join(entries)}}}")
    for file in tmp_path.glob("out/runs/list/*/*.csv"):  # as d0d6bef stored it
        assert ",3.0 2.0 1.5," in file.read_text()
        file.write_text(file.read_text().replace("3.0 2.0 1.5", '"[3.0, 2.0, 1.5]"'))
    lines = painted(tmp_path / "out", "convergence").axes[0].lines
    assert [line.get_xydata().tolist() for line in lines] == [[[1, 3], [2, 2], [3, 1.5]]] * 3


def test_convergence_of_any_search_and_the_confusion_figures_gmean(kept):
    rows = load_results(kept, "test-mean").query("method == 'pso-welm'")
    (line,) = painted(kept, "convergence").axes[0].lines
    last = [float(history.split()[-1]) for history in rows.extra_history]
    assert line.get_ydata()[-1] == pytest.approx(100 * np.mean(last))
    assert f"Gmean {100 * rows.gmean.mean():.1f}%" in painted(kept, "confusion").axes[1].get_title()


def test_what_a_figure_lacks_is_named_and_its_caption_can_go(elmbench, demo, tmp_path):
    assert "keep_predictions: true" in elmbench("report", "--figure", "roc").refusal()
    asked = ("report", "--figure", "sensitivity", "--out", "s.svg", "--parameter")
    assert "unknown varied parameter 'F'" in elmbench(*asked, "F").refusal()
    for option, captioned in (("--caption", True), ("--no-caption", False)):
        elmbench(*asked, "C", option)
        assert ("Any other" in (tmp_path / "s.svg").read_text()) == captioned


def test_the_page_opens_with_the_validated_answer(elmbench, demo):
    page = elmbench("report", "--format", "html").out
    landmarks = ["ranks first", "Selection validated", "<img", "Contents", "<table>", "test-mean"]
    places = [page.index(landmark) for landmark in landmarks]
    assert places == sorted(places)
