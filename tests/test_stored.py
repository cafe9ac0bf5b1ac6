"""Results and models written in each released format must keep opening, whole.

The files under stored/ are never regenerated. A new format adds a folder.
"""

from pathlib import Path

import pytest

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("model", sorted(STORED.glob("*/models/*.model")), ids=lambda p: p.stem)
def test_a_stored_model_predicts_as_it_did(elmbench, model):
    answer = elmbench("predict", model, model.parents[1] / "rows.csv")
    assert answer.out == model.with_suffix(".csv").read_text()
    assert len(set(answer.out.split())) > 2


@pytest.mark.parametrize("table", sorted(STORED.glob("*/tables/*.csv")), ids=lambda p: p.stem)
def test_stored_results_report_as_they_did(elmbench, table):
    metric, rule = table.stem.split("_")
    options = ("--metric", metric, "--selection", rule, "--format", "csv")
    answer = elmbench("report", "--results", table.parents[1] / "results", *options)
    assert answer.out == table.read_text()
