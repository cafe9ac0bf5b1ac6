import json
import re
import shutil
import subprocess
import sys

import click
import pytest
from manual import parse
from support import ROOT, plan_of, rows_of, run, write

from elmbench import machine
from elmbench.cli import cli
from elmbench.methods import SearchProblem
from elmbench.methods.registry import BUILT_IN
from elmbench.reading.yaml_file import shipped_configs
from elmbench.run import forecast

SMALL = "datasets: [iris0]\nmethods: {de-welm: {C: [1, 4], l: [10, 20]}}\n"


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from elmbench.cli import cli; cli(['--help'], standalone_mode=False);"
        "print({'numpy', 'pandas', 'sklearn', 'matplotlib', 'pydantic'} & set(sys.modules))"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert out.startswith("Usage:")
    assert out.endswith("set()\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run quickstrat", "did you mean 'quickstart'?"),
        ("run quickstart --jobs 0", "--jobs"),
        ("run quickstart --data-dir nowhere", "nowhere: no such data folder"),
        ("report --table 12", "--table"),
        ("report --results nowhere", "nowhere: no results here"),
        ("data info nothing.csv", "nothing.csv: no such file"),
        ("reproduce", "no reference tables"),
    ],
)
def test_mistakes_get_one_line(elmbench, arguments, message):
    assert message in elmbench(*arguments.split()).refusal()


def test_methods_and_data_are_listed(elmbench):
    listed = [line.split()[0] for line in elmbench("methods").out.splitlines() if line[0] != " "]
    assert listed == list(BUILT_IN)
    assert "ecoli1" in elmbench("data", "list").out
    facts = json.loads(elmbench("data", "info", "ecoli1", "--json").out)
    assert (facts["rows"], facts["attributes"]) == (336, 7)
    assert facts["classes"] == {"negative": 259, "positive": 77}


def test_dry_run_counts_work_and_writes_nothing(elmbench, tmp_path):
    run(tmp_path, SMALL)
    before = sorted(tmp_path.rglob("*"))
    write(tmp_path / "config.yaml", SMALL + "seeds: 3")
    out = elmbench("run", "config.yaml", "--out", "out", "--dry-run").out
    assert ["all", "30", "10", "132,000"] in [line.split()[:4] for line in out.splitlines()]
    assert "Estimated time" in out
    assert sorted(tmp_path.rglob("*")) == before


def test_calibration_runs_only_a_sliver_of_a_long_search(elmbench, tmp_path, monkeypatch):
    fits, score_cells = [], forecast.score_cells

    def counted(cells, *rest):
        fits.append(cells[0].planned_fits())
        return score_cells(cells, *rest)

    monkeypatch.setattr(forecast, "score_cells", counted)
    config = write(
        tmp_path / "c.yaml", "datasets: [yeast4]\nmethods: {pso-welm: {C: 2^50, l: 1000}}"
    )
    assert "12,750" in elmbench("run", config, "--dry-run").out
    assert 0 < max(fits) < 50


@pytest.mark.parametrize("name", ["iris0", "haberman"], ids=["ends at once", "runs to its end"])
def test_the_estimate_of_a_search_does_not_scale_up_its_set_up(name, tmp_path, monkeypatch):
    spent, errors = [0.0], SearchProblem.errors

    def charged(problem, weights, ceilings=None):
        spent[0] += len(weights) if problem.fits else 300  # a clock that the set-up dominates
        return errors(problem, weights, ceilings)

    monkeypatch.setattr(SearchProblem, "errors", charged)
    monkeypatch.setattr(forecast, "cpu_seconds", lambda: spent[0])
    config = f"datasets: [{name}]\nmethods: {{pso-welm: {{C: 2^24, l: 60}}}}\nsplit: {{folds: 2}}"
    plan = plan_of(tmp_path, config)
    tasks = plan.tasks()
    monkeypatch.setattr(forecast, "LONGEST_SAMPLE", tasks[0].nominal_seconds / 30)
    estimate, spent[0] = forecast.cost_of(plan, tasks).cpu_seconds, 0
    for task in tasks:
        task.compute(rows_of(plan, task))
    assert 0.5 < estimate / spent[0] < 2


def test_workers_are_cut_to_what_memory_allows(elmbench, tmp_path, monkeypatch):
    monkeypatch.setattr("elmbench.run.runner.available_bytes", lambda: 1.5 * machine.WORKER_BYTES)
    answer = elmbench("run", write(tmp_path / "small.yaml", SMALL), "--jobs", 2)
    assert (answer.code, answer.out) == (0, "")
    assert "Using 1 of 2 workers" in answer.err
    assert (tmp_path / "results" / "small" / "manifest.json").exists()


@pytest.mark.slow
def test_reproduce_fails_on_drift(elmbench, tmp_path):
    reference = shutil.copytree(ROOT / "results/reference/reproduce", tmp_path / "reference")
    file = reference / "table4-test-mean.csv"
    header, first, *rest = file.read_text().splitlines()
    write(file, "\n".join([header, first.rpartition(",")[0] + ",1.00", *rest]))
    answer = elmbench("reproduce", "--table", 2, "--table", 4, "--reference", reference)
    assert answer.code == 1
    assert "Table 2: matches" in answer.err
    assert "1 value(s) drifted" in answer.err
    assert "table4-test-mean.csv: hayes-roth, de-welm" in answer.err


@pytest.mark.parametrize("more", ["", "inner_folds: 2", "keep_predictions: true"])
def test_the_disk_estimate_is_near_what_a_run_writes(tmp_path, more):
    text = f"datasets: [glass0]\nmethods: {{welm-w1: {{l: [5, 10, 20]}}}}\n{more}"
    plan = plan_of(tmp_path, text)
    estimate = forecast.cost_of(plan, plan.tasks()).disk_bytes
    run(tmp_path, text, jobs=1)
    written = sum(file.stat().st_size for file in (tmp_path / "out").rglob("*.csv"))
    assert estimate == pytest.approx(written, rel=0.25)


def every_command(command=cli, words=()):
    yield pytest.param(command, words, id=" ".join(words) or "elmbench")
    for word, each in getattr(command, "commands", {}).items():
        yield from every_command(each, (*words, word))


@pytest.mark.parametrize(("command", "words"), list(every_command()))
def test_help_is_whole_and_has_an_example_that_parses(elmbench, command, words):
    text = elmbench(*words, "--help").out
    assert not re.search(r"(?m)\w\.\.\.$", text)
    assert all(option.help for option in command.params if isinstance(option, click.Option))
    lines = text.partition("Examples:\n")[2].splitlines()
    assert lines
    for line in lines:
        assert line.split()[: len(words) + 1] == ["elmbench", *words]
        parse(cli, line.partition(">")[0].split()[1:])


def test_every_shipped_config_is_listed_with_a_sentence_and_can_be_printed(elmbench):
    entries = re.findall(r"(?m)^(\S+) +(\S.*(?:\n +.*)*)", elmbench("configs").out)
    assert {name for name, _ in entries} == set(shipped_configs())
    assert all(summary.endswith(".") for _, summary in entries)
    assert elmbench("configs", "quickstart").out == (ROOT / "configs/quickstart.yaml").read_text()
    assert "did you mean 'quickstart'" in elmbench("configs", "quickstrat").refusal()
