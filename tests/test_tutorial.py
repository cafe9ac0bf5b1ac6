import io
import json
import re
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
from manual import DOCS, examples
from support import ROOT, write

from elmbench import load_model, load_results

pytestmark = pytest.mark.slow


def follow(page, elmbench, tmp_path):
    """Run a page's commands in a copy of its folder. Give all they print, and the last answer."""
    if (ROOT / "docs" / page).is_dir():
        shutil.copytree(ROOT / "docs" / page, tmp_path, dirs_exist_ok=True)
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / f"{page}.md").read_text(), re.DOTALL)
    printed = ""
    for command in "".join(blocks).splitlines():
        answer = elmbench(*shlex.split(command)[1:])
        assert answer.code == 0, (command, answer.err)
        printed += answer.out
    return printed, answer


def test_every_command_of_the_comparison(elmbench, tmp_path):
    printed, _ = follow("comparison", elmbench, tmp_path)
    assert all(
        text in printed for text in ("over 9 data sets", "by pooled Gmean", "Estimated time")
    )
    assert (tmp_path / "for-review/comparison.py").is_file()
    assert "too few" in elmbench("report", "--level=label_noise=0", "--stats").out
    main, tests = ((tmp_path / f"{name}.tex").read_text() for name in ("main", "tests"))
    assert (main.count(r"\pm$"), "wins/ties/losses" in main) == (11 * 12 + 1, True)
    assert (tests.count("\nmine & "), "Nemenyi" in tests) == (11 + 1, True)
    assert "ROC AUC" in (tmp_path / "auc.tex").read_text()
    assert all(
        (tmp_path / f"{name}.pdf").stat().st_size for name in ("sensitivity", "ranks", "speed")
    )
    assert all(name in main for name in ("ccr-elm", "rvfl", "fuzzy-welm", "reduced-kernel-welm"))
    noisy = (tmp_path / "noise-tests.tex").read_text()
    assert all("over 10 data sets:" in text for text in (tests, noisy))
    assert ["damaged" in text for text in (main, tests, noisy)] == [False, False, True]
    assert (tmp_path / "noise.pdf").read_bytes().startswith(b"%PDF")
    page = (tmp_path / "report.html").read_text()
    assert all(text in page for text in ("30 data sets in 10 families", 'alt="Robustness"'))
    assert "paper" not in re.sub(r'src="[^"]*"', "", page)


def test_scipys_optimiser_judges_a_generation_in_one_call(elmbench, tmp_path):
    code, config = (
        next(e.code for e in examples(DOCS / "own-method.md", kind) if "SciPySearch" in e.code)
        for kind in ("python", "yaml")
    )
    write(tmp_path / "mine.py", code)
    write(tmp_path / "c.yaml", f"datasets: [glass0]\ninner_folds: 0\n{config}")
    for out in ("a", "b"):
        assert elmbench("run", "c.yaml", "--jobs", 1, "--out", out).code == 0
    first, second = (load_results(tmp_path / out) for out in "ab")
    assert set(first.extra_evaluations) == {"20 40 60 80 100 120"}
    assert first.extra_history.tolist() == second.extra_history.tolist()
    histories = np.array([own.split() for own in first.extra_history], dtype=float)
    assert histories[:, -1].mean() > histories[:, 0].mean()
    assert first.gmean.mean() > 0.6


def test_the_guide_gives_equal_results_by_command_and_in_python(elmbench, tmp_path, capsys):
    printed, _ = follow("rare-event", elmbench, tmp_path)
    assert "on blocks of time by 'sent'" in printed
    assert "for a recall of 70%" in printed
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    listed = pd.read_csv(io.StringIO(printed[printed.index("parcel,outcome") :]), nrows=10)
    reasons = ["reason_1", "reason_2", "odds_1", "odds_2"]
    assert list(listed) == ["parcel", "outcome", "p_damaged", "p_intact", *reasons]
    assert listed.p_damaged.is_monotonic_decreasing
    assert printed.partition("parcel,outcome")[2].splitlines()[11].startswith("On 599 rows")

    (example,), names = examples(DOCS / "rare-event.md", "python"), {}
    exec(example.code, names)
    capsys.readouterr()
    assert names["listed"].parcel.tolist() == listed.parcel.tolist()
    assert names["listed"].damaged.to_numpy() == pytest.approx(listed.p_damaged, rel=1e-6)
    assert names["model"].expected == load_model("seventy.model").expected
    for model in ("seventy.model", "from-python.model"):
        found = elmbench("evaluate", model, "later.csv", "--by=month", "--json")
        assert json.loads(found.out) == names["found"]
    pages = ((tmp_path / f"{name}.html").read_text() for name in ("parcels", "from-python"))
    ours, theirs = (re.findall(r"[\d.,]+%", re.sub(r'src="[^"]*"', "", page)) for page in pages)
    assert ours == theirs != []


def test_every_command_of_the_tutorial(elmbench, tmp_path):
    printed, answer = follow("tutorial", elmbench, tmp_path)
    assert "400 rows, 5 attributes" in printed
    assert "Verdict: " in printed
    assert r"\toprule" in (tmp_path / "table.tex").read_text()
    assert (tmp_path / "ranks.pdf").read_bytes().startswith(b"%PDF")
    header, *labels = answer.out.split()
    assert (header, len(labels), set(labels) <= {"ok", "failed"}) == ("Outcome", 8, True)
    assert (
        "looks like an identifier"
        in elmbench("data", "info", "pumps.csv", "--target", "Outcome").out
    )
