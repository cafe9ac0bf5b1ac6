"""The examples of each page, followed as a reader would."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import refresh
import shown
from manual import DOCS, examples, name_of
from PIL import Image
from support import ROOT, split_of, table_of, write

from elmbench import WELMClassifier, load_model, load_results
from elmbench.parts import features, weights

#: Tests below follow these pages, and also check what they make.
CHECKED_FURTHER = ("compare", "rare-event", "write-a-method")


def follow(page, folder):
    """Follow a page, and hold it to the output and the pictures that it shows."""
    reader, text = shown.Reader(folder), page.read_text(encoding="utf-8")
    assert reader.follow(text) == text, f"run: make refresh-docs PAGES={name_of(page)}"
    for name in refresh.pictures_of(text):
        with Image.open(DOCS / "pictures" / name) as old, Image.open(reader.folder / name) as new:
            assert old.size == new.size, name
            # Another version of the fonts' renderer moves a few pixels.
            assert np.abs(np.asarray(old, float) - np.asarray(new, float)).mean() < 2, name
    return reader


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        page
        for page in refresh.PAGES
        if any(example.runs for example in examples(page, "console", "sh", "python"))
        and page.stem not in CHECKED_FURTHER
    ],
    ids=name_of,
)
def test_a_page_shows_what_its_commands_print(page, tmp_path):
    follow(page, tmp_path)


def test_output_that_has_changed_is_found(tmp_path):
    page = "```console\n$ elmbench data info iris0\n{} rows, 4 attributes\n...\n```\n"
    assert shown.Reader(tmp_path).follow(page.format(151)) == page.format(150)
    assert shown.agree("a  72.1 b", "a 72.2 b")
    assert not any(shown.agree("a 72.1 b", other) for other in ("a 72.4 b", "a 72.1 c", "a 72.1"))


@pytest.mark.slow
def test_the_guide_to_comparing(elmbench, tmp_path):
    follow(DOCS / "guides/compare.md", tmp_path)
    assert (tmp_path / "for-review/comparison.py").is_file()
    assert "too few" in elmbench("report", "--level=label_noise=0", "--stats").out
    main, tests = ((tmp_path / f"{name}.tex").read_text() for name in ("main", "tests"))
    assert (main.count(r"\pm$"), "wins/ties/losses" in main) == (11 * 12 + 1, True)
    assert (tests.count("\nmine & "), "Nemenyi" in tests) == (11 + 1, True)
    assert all(name in main for name in ("ccr-elm", "rvfl", "fuzzy-welm", "reduced-kernel-welm"))
    noisy = elmbench("report", "--level=label_noise=0.3", "--stats", "--format=latex").out
    assert ["damaged" in text for text in (main, tests, noisy)] == [False, False, True]
    page = (tmp_path / "report.html").read_text()
    assert all(text in page for text in ("30 data sets in 10 families", 'alt="Robustness"'))
    assert "paper" not in re.sub(r'src="[^"]*"', "", page)
    beside = elmbench("report", "--results=results/mine", "--results=reference", "--table", 3)
    assert all(text in beside.out for text in ("mine", "DE-WELM"))


@pytest.mark.slow
def test_the_guide_to_writing_a_method(elmbench, tmp_path):
    follow(DOCS / "guides/write-a-method.md", tmp_path)
    searched = load_results("results/all").query("method == 'scipy-de'")
    assert set(searched.extra_evaluations) == {"20 40 60 80 100 120"}
    histories = np.array([own.split() for own in searched.extra_history], dtype=float)
    assert histories[:, -1].mean() > histories[:, 0].mean()
    config = """
datasets: [pima, new-thyroid]
methods:
  mine: {method: "nearest.py:NearestMean"}
  peer: {method: sklearn.neighbors.NearestCentroid}
  by-hand: {method: "docs/tutorial/class_search.py:ClassSearch", C: 1, l: 20, iterations: 3}
"""
    assert elmbench("run", write(tmp_path / "config.yaml", config), "--jobs", 1).code == 0
    for row in table_of(elmbench("report", "--format", "csv").out).values():
        assert float(row["mine"]) == float(row["peer"]) > 50
        assert float(row["by-hand"]) > 50


@pytest.mark.slow
def test_the_rare_event_guide_gives_equal_results_by_command_and_in_python(
    elmbench, tmp_path, monkeypatch
):
    reader = follow(DOCS / "guides/rare-event.md", tmp_path)
    monkeypatch.chdir(reader.folder)
    asked = ("seventy.model", "this_week.csv", "--keep=parcel", "--probabilities", "--top=3")
    assert elmbench("predict", *asked, "--out", "listed.csv").code == 0
    listed, names = pd.read_csv("listed.csv"), reader.names
    assert names["listed"].parcel.tolist() == listed.parcel.tolist()
    assert names["listed"].damaged.to_numpy() == pytest.approx(listed.p_damaged, rel=1e-6)
    assert names["model"].expected == load_model("seventy.model").expected
    for model in ("seventy.model", "from-python.model"):
        found = elmbench("evaluate", model, "later.csv", "--by=month", "--json")
        assert json.loads(found.out) == names["found"]
    pages = ((reader.folder / f"{name}.html").read_text() for name in ("parcels", "from-python"))
    ours, theirs = (re.findall(r"[\d.,]+%", re.sub(r'src="[^"]*"', "", page)) for page in pages)
    assert ours == theirs != []


@pytest.mark.parametrize(
    ("number", "module", "names", "setting"),
    [
        (0, weights, weights.WEIGHTINGS, {"weighting": "root"}),
        (1, features, features.FEATURES, {"features": "on-sphere"}),
    ],
    ids=["weighting", "features"],
)
def test_a_contributors_part_needs_only_its_own_module(number, module, names, setting, monkeypatch):
    monkeypatch.setitem(names, *setting.values(), None)  # so that the name is taken out again
    exec(examples(ROOT / "CONTRIBUTING.md", "python")[number].code, dict(vars(module)))
    train, X, y = split_of("ecoli1")
    new, plain = (WELMClassifier(random_state=0, **own) for own in (setting, {}))
    scores = [model.fit(train.X, train.y).decision_function(X) for model in (new, plain)]
    assert not np.allclose(*scores)
    assert new.score(X, y) > 0.8
