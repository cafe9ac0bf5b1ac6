import shutil

import pytest
from support import run

CONFIG = """
name: demo
datasets: [haberman, ecoli1, glass0]
methods:
  de-welm: {C: [1, 16], l: [10, 20], population: 5, iterations: 1}
  welm-w1: {C: [1, 2^8, 2^16], l: [10, 30]}
  elm: {C: [1, 2^8], l: 10}
seeds: 2
inner_folds: 2
costs: {}
"""


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    run(folder, CONFIG)
    return folder / "out"


@pytest.fixture
def demo(stored, tmp_path):
    """A small finished experiment at results/demo, which the test may change."""
    return shutil.copytree(stored, tmp_path / "results" / "demo")
