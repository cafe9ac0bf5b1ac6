"""Follows a page's examples as a reader would, and puts what each command prints under it.

A `console` block has commands after `$ ` and shows their output, in which a line `...` stands for
those that are left out. `sh` and `python` blocks are only run. A comment on the line above a block
may say `not run: REASON`, `file: NAME` to save the block, or `varies: REGEX` for such things as
times.
"""

import math
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from typing import Any

DOCS = Path(__file__).parents[1]
BLOCK = re.compile(
    r"(?:<!-- (?P<kind>not run|file|varies): (?P<detail>[^\n]+) -->\n)?"
    r"^```(?P<language>\w*)\n(?P<code>.*?)^```$",
    re.DOTALL | re.MULTILINE,
)
CUT = "..."
_COMMAND = re.compile(r"^\$ (.*)\n", re.MULTILINE)
_NUMBER = re.compile(r"(\d+\.\d+)")
#: What passes or depends on the machine: a bar of progress, and the first search's notice.
_PASSING = re.compile(r"(?:^Compiling the weight search.*|^.*\r.*)\n", re.MULTILINE)


class Reader:
    """A reader at the top of a fresh clone, who types one example after another."""

    def __init__(self, folder: Path) -> None:
        shutil.copytree(DOCS, folder / "docs", ignore=shutil.ignore_patterns("pictures"))
        self.folder = folder
        self.names: dict[str, Any] = {"__name__": "__main__"}

    def follow(self, text: str) -> str:
        """Run a page's examples, and give the page with their real output."""
        return BLOCK.sub(self._follow_block, text)

    def _follow_block(self, block: re.Match[str]) -> str:
        kind, language, code = block["kind"], block["language"], block["code"]
        if kind == "file":
            (self.folder / block["detail"]).write_text(code, encoding="utf-8")
        elif kind == "not run":
            pass
        elif language == "python":
            with chdir(self.folder):
                exec(code, self.names)
        elif language == "sh":
            for command in code.splitlines():
                self._type(command, may_fail=False)
        elif language == "console":
            _, *parts = _COMMAND.split(code)
            varying = block["detail"] if kind == "varies" else "(?!)"
            pairs = zip(parts[::2], parts[1::2], strict=True)
            return block[0].replace(code, "".join(self._renewed(*p, varying) for p in pairs))
        return block[0]

    def _renewed(self, command: str, shown: str, varying: str) -> str:
        printed = _cut_like(self._type(command, may_fail="Error:" in shown), shown)
        alike = agree(*(re.sub(varying, "", text) for text in (shown, printed)))
        return f"$ {command}\n{shown if alike else printed}"

    def _type(self, command: str, may_fail: bool) -> str:
        program, *words = shlex.split(command, comments=True)
        if program == "cd":
            self.folder /= words[0]
            return ""
        if program != "elmbench":
            raise ValueError(f"{command}: mark it <!-- not run: REASON -->")
        environment = {key: value for key, value in os.environ.items() if key != "ELMBENCH_DATA"}
        done = subprocess.run(
            [sys.executable, "-m", "elmbench", *words],
            cwd=self.folder,
            env=environment | {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        printed = done.stdout.decode().replace(os.linesep, "\n")
        if done.returncode and not may_fail:
            raise RuntimeError(f"{command} failed:\n{printed}")
        return "".join(f"{line.rstrip()}\n" for line in _PASSING.sub("", printed).splitlines())


def _cut_like(printed: str, shown: str) -> str:
    """Keep as many lines from the start and from the end as are shown around a `...`."""
    lines, pattern = printed.splitlines(keepends=True), shown.splitlines()
    if CUT not in pattern:
        return printed
    before = pattern.index(CUT)
    after = len(pattern) - before - 1
    return "".join([*lines[:before], f"{CUT}\n", *lines[len(lines) - after :]])


def agree(shown: str, printed: str) -> bool:
    """Tell whether two outputs are the same, but for spacing and another processor's rounding."""
    ours, theirs = (_NUMBER.split(" ".join(text.split())) for text in (shown, printed))
    return ours[::2] == theirs[::2] and all(
        math.isclose(float(a), float(b), rel_tol=0.002, abs_tol=1.5 / 10 ** len(a.split(".")[1]))
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )
