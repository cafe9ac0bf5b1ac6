import re
import shlex
import shutil

from support import ROOT


def test_every_command_of_the_tutorial(elmbench, tmp_path):
    shutil.copytree(ROOT / "docs" / "tutorial", tmp_path, dirs_exist_ok=True)
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.DOTALL)
    printed = ""
    for command in "".join(blocks).splitlines():
        answer = elmbench(*shlex.split(command)[1:])
        assert answer.code == 0, (command, answer.err)
        printed += answer.out
    assert "400 rows, 5 attributes" in printed
    assert "Verdict at the 5% level" in printed
    assert r"\toprule" in (tmp_path / "table.tex").read_text()
    assert (tmp_path / "ranks.pdf").read_bytes().startswith(b"%PDF")
    header, *labels = answer.out.split()
    assert (header, len(labels), set(labels) <= {"ok", "failed"}) == ("Outcome", 8, True)
    assert "looks like an identifier" in elmbench("data", "info", "pumps.csv").refusal()
