"""Commands that are printed for a shell, and arguments that come from one."""

import json
import os
import shlex
from pathlib import PureWindowsPath
from types import SimpleNamespace

import click
import pytest
import yaml
from support import write

from elmbench import shell
from elmbench.reading.options import option

SMALL = "datasets: [iris0]\nmethods: {elm: {C: 1, l: 5}}"


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(shell, "WINDOWS", True)
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))


@pytest.mark.parametrize(
    ("word", "written"),
    [
        (PureWindowsPath(r"D:\results\größe"), "D:/results/größe"),
        (PureWindowsPath(r"C:\Users\Ann O'Neil\out"), '"C:/Users/Ann O\'Neil/out"'),
        ("%d/%m/%Y", "%d/%m/%Y"),
        *((word, f'"{word}"') for word in ("?", "a,b", "R&D", "@home", "size(cm)")),
        ("Ann's $", "'Ann''s $'"),
        ('5" pipe', "'5\" pipe'"),
    ],
)
def test_windows_gets_its_own_quotes(windows, word, written):
    assert shell.quoted(word) == written


@pytest.mark.parametrize("word", ["?", "it's", "%d/%m/%Y", "a: b", "#N/A", "-", "a\\b", "plain"])
@pytest.mark.parametrize("on_windows", [False, True])
def test_advice_is_valid_in_a_config_whatever_the_shell(monkeypatch, word, on_windows):
    monkeypatch.setattr(shell, "WINDOWS", on_windows)
    _, in_config, on_command_line = option("missing", word).split("`")
    assert yaml.safe_load(in_config) == {"missing": word}
    assert shlex.split(on_command_line[:-1]) == ["(or", "--missing", word]


def test_printed_commands_suit_windows(windows, elmbench, tmp_path):
    answer = elmbench("run", write(tmp_path / "c.yaml", SMALL), "--out", "my out", "--jobs", 1)
    assert 'Next: elmbench report --results "my out"' in answer.err
    assert 'run CONFIG --out "no out"' in elmbench("report", "--results", "no out").refusal()
    assert "mnist, then elmbench run" in elmbench("report", "--figure", 2).refusal()


def test_a_question_mark_is_no_pattern_and_a_tilde_is_home(
    windows, elmbench, tmp_path, monkeypatch
):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    write(tmp_path / "home" / "t.csv", "a,class\n1,x\n*,y\n?,x\n2,y\n")
    write(tmp_path / "x", "a file that both would match")
    answer = elmbench("data", "info", "~/t.csv", "--missing", "?", "--missing", "*", "--json")
    assert json.loads(answer.out)["classes"] == {"x": 2, "y": 2}
