"""The commands and Python examples of each page, run in order as a reader would."""

import shutil

import numpy as np
import pytest
from manual import DOCS, PAGES, examples, name_of
from support import ROOT, split_of, table_of, write

from elmbench import WELMClassifier
from elmbench.parts import features, weights

pytestmark = pytest.mark.slow

#: Pages whose examples use the files of the rare-event guide.
WITH_PARCELS = ("auto-welm", "models", "python")
#: Other tests follow these, here or in tests/test_tutorial.py, and check what they make.
FOLLOWED_ELSEWHERE = ("tutorial", "comparison", "rare-event", "CONTRIBUTING")
#: These have only examples that are slow, or need a cluster or the reader's own files.
NOT_FOLLOWED = ("cluster", "performance")


def runnable(page):
    return [example for example in examples(page, "sh", "python") if example.runs]


@pytest.fixture(scope="module")
def quickstart(tmp_path_factory):
    """Where the first page to run quickstart leaves it, so that the others only resume it."""
    return tmp_path_factory.mktemp("examples") / "quickstart"


@pytest.fixture
def follow(elmbench, tmp_path, quickstart):
    """Run the examples, and give what each command printed."""

    def run(found):
        printed, names = [], {"__name__": "__main__"}
        for example in found:
            if example.language == "python":
                exec(compile("\n" * example.line + example.code, example.page, "exec"), names)
                continue
            for program, *words in example.commands():
                assert program == "elmbench", f"{example}: mark it <!-- not run: REASON -->"
                is_quickstart = words == ["run", "quickstart"]
                if is_quickstart and quickstart.exists():
                    shutil.copytree(quickstart, tmp_path / "results" / "quickstart")
                answer = elmbench(*words)
                assert answer.code == 0, (str(example), words, answer.err)
                if is_quickstart and not quickstart.exists():
                    shutil.copytree(tmp_path / "results" / "quickstart", quickstart)
                printed.append(answer.out)
        return printed

    return run


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if runnable(page)
        and page != ROOT / "README.md"
        and page.stem not in FOLLOWED_ELSEWHERE + NOT_FOLLOWED
    ],
    ids=name_of,
)
def test_every_example_of_a_page(page, follow, tmp_path):
    if page.stem in WITH_PARCELS:
        shutil.copytree(DOCS / "rare-event", tmp_path, dirs_exist_ok=True)
    follow(runnable(page))


def test_the_example_method_is_scikit_learns_nearest_centroid(elmbench, tmp_path):
    *_, example = examples(DOCS / "own-method.md", "python")
    write(tmp_path / "mine.py", example.code)
    config = """
datasets: [pima, new-thyroid]
methods:
  mine: {method: "mine.py:NearestMean"}
  peer: {method: sklearn.neighbors.NearestCentroid}
"""
    write(tmp_path / "config.yaml", config)
    assert elmbench("run", "config.yaml", "--jobs", 1).code == 0
    table = table_of(elmbench("report", "--format", "csv").out)
    assert all(float(row["mine"]) == float(row["peer"]) > 50 for row in table.values())
    assert list(table) == ["pima", "new-thyroid", "average"]


@pytest.mark.parametrize("number", [0, 1], ids=["weighting", "features"])
def test_the_example_functions_run_with_their_configs(elmbench, tmp_path, number):
    code, config = (
        examples(DOCS / "own-method.md", kind)[number].code for kind in ("python", "yaml")
    )
    write(tmp_path / "mine.py", code)
    small = config.replace("{}", "{C: 64, l: 9}").replace("welm, ", "welm, C: 1024, l: [9, 20], ")
    write(tmp_path / "config.yaml", f"datasets: [ecoli1]\n{small}")
    assert elmbench("run", "config.yaml", "--jobs", 1).code == 0
    scores = table_of(elmbench("report", "--format", "csv").out)["ecoli1"]
    assert min(map(float, scores.values())) > 80


@pytest.fixture
def readme(follow, tmp_path):
    """Follow the README's one example that has this text, in a copy of the files it may use."""

    def run(text):
        shutil.copytree(DOCS, tmp_path / "docs")
        (example,) = [found for found in runnable(ROOT / "README.md") if text in found.code]
        return follow([example])

    return run


def test_the_readme_has_three_paths():
    assert len(runnable(ROOT / "README.md")) == 3


def test_the_readmes_path_to_table_3(readme):
    (table,) = readme("--compare")
    assert all(text in table for text in ("Table 3.", "DE-WELM", "93.33"))


def test_the_readmes_path_for_a_new_method(readme, elmbench):
    _, table, tests = readme("mine.yaml")
    assert all(text in table for text in ("Standings over 100 data sets", "mine", "de-welm"))
    assert "over 100 data sets" in tests
    assert "Verdict: mine " in tests
    beside = elmbench("report", "--results=results/mine", "--results=reference", "--table", 3)
    assert all(text in beside.out for text in ("mine", "DE-WELM"))


def test_the_readmes_path_to_a_model(readme):
    _, figures, listed = readme("parcels.model")
    assert "recall" in figures
    header, *rows = listed.splitlines()
    assert (header, len(rows)) == ("parcel,outcome,p_damaged,p_intact", 10)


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
