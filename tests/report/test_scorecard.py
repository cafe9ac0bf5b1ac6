"""The paper's fourteen tables and figures from the shipped results, and the scorecard."""

import csv
import re
import shlex
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from support import ROOT, table_of, write

from elmbench import load_results
from elmbench.cli.reproduce import check_scorecard
from elmbench.reading.yaml_file import shipped_configs
from elmbench.report.catalogue import figures
from elmbench.report.growth import expected_best
from elmbench.report.scorecard.claims import Claim, Finding, Verdict
from elmbench.results import shipped
from elmbench.run.config import find_config, read_config

SHIPPED = ("report", "--results", "reference")
#: A number that each table prints, from the paper.
PUBLISHED = ["0.4786", "0.2066", "93.33", "94.60", "13470", "12351", "57.25", "0.0018", "49.51"]


def rows_of(file):
    text = (ROOT / "results/reference/reproduce" / file).read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


@pytest.mark.parametrize("number", range(1, 10))
def test_each_table_comes_at_once_beside_the_published_values(elmbench, number):
    out = " ".join(elmbench(*SHIPPED, "--table", number).out.split())
    assert out.startswith(f"Table {number}.")
    assert PUBLISHED[number - 1] in out
    assert "gap" in out
    assert "shipped with elmbench" in out


def test_the_published_values_stay_out_of_a_csv_and_can_be_turned_off(elmbench):
    for options in (("--format", "csv"), ("--no-compare",)):
        assert "94.60" not in elmbench(*SHIPPED, "--table", 4, *options).out


@pytest.mark.parametrize(
    ("number", "words"),
    [
        (1, "In the paper"),
        (2, "Class sizes"),
        (3, "grey line"),
        (4, "(paper: 9"),
        (5, "(paper: 57"),
    ],
)
def test_each_figure_comes_at_once(elmbench, tmp_path, number, words):
    assert elmbench(*SHIPPED, "--figure", number, "--out", "f.svg").code == 0
    text = " ".join(re.findall("<!-- (.*?) -->", (tmp_path / "f.svg").read_text(encoding="utf-8")))
    assert words in text
    assert "shipped with elmbench" in text


def test_a_hint_names_a_config_and_the_folder_that_it_writes(elmbench):
    refusal = elmbench("report", "--results", "leaderboard", "--figure", 3).refusal()
    folder, config = re.search(r"--results (\S+) after: elmbench run (\S+)", refusal).groups()
    assert folder == f"results/{read_config(find_config(config)).config.name}"


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(figures()) - set("12345")))
def test_a_plot_of_the_shipped_results_is_drawn_or_its_hint_names_a_config(elmbench, name):
    answer = elmbench(*SHIPPED, "--table", 4, "--figure", name)
    if answer.code:
        named = re.findall(r"elmbench run ([\w/]+)", answer.refusal())
        assert set(named) <= set(shipped_configs())
    else:
        assert answer.out == f"figure-{name}.png\n"


def test_every_shipped_experiment_opens_by_name_and_a_misspelling_is_named(elmbench):
    assert "toy" in elmbench("report", "--results", "reference/verdict/toy").out
    assert "did you mean 'figures'" in elmbench("report", "--results", "reference/figure").refusal()
    configs = {config for configs in shipped.STUDIES.values() for config in configs}
    assert configs <= set(shipped_configs())


@pytest.mark.slow
def test_the_scorecard_equals_the_committed_ones_and_a_change_is_caught(elmbench, tmp_path):
    reference = ROOT / "results/reference"
    assert check_scorecard(reference / "reproduce", update=False)[1] == []
    for name in ("scorecard", "readings"):
        out = elmbench(*SHIPPED, f"--{name}", "--format", "markdown").out
        assert out == (reference / f"{name}.md").read_text(encoding="utf-8")
    stored = (reference / "reproduce/scorecard.csv").read_text(encoding="utf-8")
    write(tmp_path / "scorecard.csv", stored.replace(",differs,", ",agrees,", 1))
    (breach,) = check_scorecard(tmp_path, update=False)[1]
    assert "verdict: differs, reference agrees" in breach
    text = elmbench("report", "--scorecard").out
    assert max(map(len, text.splitlines())) <= 100
    assert "Ri et al. 2018, Figure 4: differs" in text
    command = re.search(r"elmbench (report --\w+)", " ".join(text.split()))[1]
    assert "does not fit" in elmbench(*shlex.split(command)).out
    assert "<table>" in elmbench(*SHIPPED, "--scorecard", "--format", "html").out


def test_the_scorecard_has_every_table_and_figure_and_a_reason_for_each_difference():
    rows = rows_of("scorecard.csv")
    for paper, tables, drawn in (("Ri", 9, 5), ("Liu", 2, 8)):
        items = {row["item"].partition(",")[0] for row in rows if row["paper"].startswith(paper)}
        assert items >= {f"Table {n + 1}" for n in range(tables)}
        assert items >= {f"Figure {n + 1}" for n in range(drawn)}
    assert {row["verdict"] for row in rows} == set(Verdict)
    for row in rows:
        has_cause = bool(re.search("Tested cause|Not explained", row["reason"]))
        assert has_cause == (row["verdict"] == "differs")


def test_the_scorecards_figures_are_those_of_the_stored_rows():
    found = {row["item"]: row["elmbench finds"] for row in rows_of("scorecard.csv")}
    rows = pd.read_csv(shipped.file_of("reference/seeds"), low_memory=False)
    rows = rows.query("selection == 'test-mean' and method == 'de-welm'")
    binary = rows[~rows.dataset.isin(["hayes-roth", "new-thyroid", "pageblocks"])]
    assert f"The average is {100 * binary.gmean.mean():.2f} " in found["Table 3, DE-WELM"]
    costs = (
        load_results("reference/cost_sensitive", "validated").groupby(["dataset", "method"]).cost
    )
    heart = np.mean([costs.mean()[f"heart@{size}", "reject-0.04"] for size in (60, 120, 180)])
    assert f"with rejection {heart:.3f}" in found["Figure 8"]


@pytest.mark.parametrize(
    "options",
    [("--table", 3), ("--method", "elm"), ("--format", "latex"), ("--results", "leaderboard")],
)
def test_the_scorecard_refuses_what_does_not_apply(elmbench, options):
    assert "scorecard" in elmbench("report", "--scorecard", *options).refusal()


def test_a_reading_explains_a_difference_only_if_it_fits_and_never_changes_the_verdict():
    def claim(**readings):
        return Claim("", "", "the rule", Finding("", False, distance=5), readings)

    by_luck, near = Finding("luck.", True, distance=6), Finding("near.", False, distance=3)
    assert claim().reason.endswith("Not explained.")
    assert claim(a=by_luck, b=near).reason.endswith(
        "(0 of 2 readings fit). The nearest is b. near."
    )
    explained = claim(a=by_luck, c=Finding("fit.", True, distance=1))
    assert explained.reason.endswith("Tested cause (1 of 2 readings fit): c. fit.")
    assert explained.verdict is Verdict.DIFFERS


def test_the_expected_best_of_some_cells_against_every_choice_of_them():
    merits = np.random.default_rng(0).integers(0, 6, size=9).astype(float)
    exact = [np.mean([max(some) for some in combinations(merits, k)]) for k in range(1, 10)]
    assert expected_best(merits) == pytest.approx(exact)


def test_the_scores_that_one_split_can_give_against_enumeration(elmbench):
    table = table_of(elmbench(*SHIPPED, "--table", 3, "--metric", "one-split", "--format=csv").out)
    printed = pd.read_csv(ROOT / "elmbench/report/published/table3.csv", index_col=0)
    sizes = {data.name: data.splits[0].test for data in shipped.read("reference/boosting")[0]}
    for method in ("bwelm", "de-welm"):
        possible = 0
        for name, score in printed[method].drop("average").items():
            P, N = sizes[name]
            gmeans = [100 * (a * b / P / N) ** 0.5 for a in range(P + 1) for b in range(N + 1)]
            possible += score < 100 and any(-0.005 <= gmean - score < 0.01 for gmean in gmeans)
        assert int(table[method.upper()]["possible"]) == possible
    assert float(table["BWELM"]["p"]) < 1e-6 < 0.5 < float(table["DE-WELM"]["p"])
