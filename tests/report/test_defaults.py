"""What a plain config and a plain report give: nothing that was chosen on test data."""

import shutil

import pytest
from support import run, write

from elmbench import load_results
from elmbench.reading.yaml_file import shipped_configs
from elmbench.run.config import read_config

PLAIN = "datasets: [glass0, haberman]\nmethods: {elm: {C: [1, 64], l: 5}, welm-w1: {C: 1, l: 5}}\n"


def test_only_a_method_with_a_choice_is_validated(tmp_path):
    run(tmp_path, PLAIN)
    fits = load_results(tmp_path / "out").groupby("method").validation_fits.max()
    assert fits.fillna(0).tolist() == [3, 0]
    assert run(tmp_path, PLAIN.replace("elm: {C: [1, 64], l: 5}, ", "")).computed == 0


@pytest.mark.parametrize("form", ["text", "markdown", "csv", "latex", "html"])
def test_every_format_is_validated_alone(elmbench, demo, form):
    answer = elmbench("report", "--format", form)
    said = " ".join((answer.out + answer.err).split())
    assert ("Selection validated" in said, "Selection test-" in said) == (True, False)
    assert answer.out == elmbench("report", "--format", form, "--selection", "validated").out


def test_a_test_rule_serves_only_if_it_is_all_that_the_run_has(elmbench, demo, tmp_path):
    run(tmp_path, PLAIN + "inner_folds: 0\ncosts: {}")
    assert "Selection test-mean" in elmbench("report", "--results", "out").out
    assert (
        "config has no validation"
        in elmbench("report", "--results", "out", "--results", demo).refusal()
    )


def test_the_papers_own_table_shows_the_papers_rule_first(elmbench, tmp_path):
    run(tmp_path, PLAIN.replace("glass0, haberman", "hayes-roth") + "name: keel_multiclass")
    out = elmbench("report", "--results", "out", "--table", 4).out
    assert 0 < out.index("Selection test-mean") < out.index("Selection validated")
    assert "test-mean" not in elmbench("report", "--results", "out").out


def test_the_papers_configs_have_no_validation():
    names = [name for name in shipped_configs() if name.startswith("paper/")]
    for name in [*names, "keel_binary", "youtube8m"]:
        assert read_config(shipped_configs()[name]).config.inner_folds == 0, name


def test_a_bare_command_takes_the_last_run_wherever_it_is(elmbench, demo, tmp_path):
    for name, out in (("a", "elsewhere/a"), ("b", "results/b"), ("keel_binary", tmp_path / "far")):
        elmbench("run", write(tmp_path / f"{name}.yaml", PLAIN), "--out", out, "--jobs", 1)
        (demo / "manifest.json").touch()
        assert f"Source: {name} " in elmbench("report").out
        elmbench("export", "--out", "s.csv")
        assert f"Source: {name} " in elmbench("report", "--results", "s.csv").out
    assert "Source: keel_binary " in elmbench("report", "--table", 3).out
    shutil.rmtree("far")
    assert "results in far are gone" in elmbench("report").refusal()
