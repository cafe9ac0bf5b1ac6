import subprocess
import sys

import pytest
from support import environment, not_on_windows, write

# A small function stands in for the solver's loops, which take seconds to compile.
LOOPS = """
from elmbench.solver.loops.cache import compiled, load_checked

@compiled
def double(x):
    return 2 * x

load_checked(double, lambda: double(1))
print(double(21), sum(double.stats.cache_hits.values()))
"""


@pytest.mark.slow
def test_a_damaged_cache_heals(tmp_path):
    script = write(tmp_path / "loops.py", LOOPS)

    def answer_and_hits():
        env = environment() | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run([sys.executable, script], env=env, capture_output=True)
        answer, hits = done.stdout.split()
        assert done.stderr.count(b"Compiling the weight search") == (hits == b"0")
        return [answer, hits]

    assert answer_and_hits() == [b"42", b"0"]
    damages = {"*.nbi": lambda b: b[:30], "*.nbc": lambda b: b[:300] + bytes(600) + b[900:]}
    for pattern, damage in damages.items():
        (file,) = tmp_path.rglob(pattern)
        write(file, damage(file.read_bytes()))
        assert answer_and_hits() == [b"42", b"0"]
    assert answer_and_hits() == [b"42", b"1"]


@pytest.mark.slow
@not_on_windows("has no fcntl")
def test_a_file_system_without_locks_still_compiles(tmp_path):
    refusal = "import errno, fcntl\ndef f(*_): raise OSError(errno.ENOLCK, 0)\nfcntl.flock = f"
    script = write(tmp_path / "loops.py", refusal + LOOPS)
    assert subprocess.run([sys.executable, script], capture_output=True).stdout.split()[0] == b"42"


@pytest.mark.slow
@not_on_windows("has no limit on the size of a file")
def test_a_cache_that_cannot_be_written_or_mended_is_done_without(tmp_path):
    def answer(first=""):
        script = write(tmp_path / "loops.py", f"{first}\n{LOOPS}")
        env = environment() | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.run([sys.executable, script], env=env, capture_output=True).stdout.split()

    full_disk = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (100, 100))"
    assert answer(full_disk) == [b"42", b"0"]
    assert answer() == [b"42", b"0"]
    (file,) = tmp_path.rglob("*.nbc")
    write(file, bytes(1000))
    read_only = "import pathlib\ndef f(*_, **__): raise PermissionError\npathlib.Path.unlink = f"
    assert answer(read_only) == [b"42", b"0"]
    assert file.read_bytes() == bytes(1000)


@pytest.mark.slow
def test_a_search_gives_the_same_answer_under_numba_disable_jit():
    script = """
import numba, numpy as np
from elmbench import DEWELMClassifier, PSOWELMClassifier
X = np.random.default_rng(0).normal(size=(80, 3))
for kind in (DEWELMClassifier, PSOWELMClassifier):
    print(kind(n_hidden=8, iterations=2, random_state=0).fit(X, X[:, 0] > X[:, 1] ** 2).weights_)
print(numba.config.DISABLE_JIT)
"""
    command = [sys.executable, "-c", script]
    usual, disabled = (
        subprocess.check_output(command, env=environment() | {"NUMBA_DISABLE_JIT": flag}).split()
        for flag in "01"
    )
    assert (disabled[:-1], disabled[-1]) == (usual[:-1], b"1")


def test_only_a_search_loads_numba():
    script = "import sys, elmbench.methods.de_welm; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
