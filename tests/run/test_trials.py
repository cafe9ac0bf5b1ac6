"""`--dry-run` for a user's own method, on a clock that the method itself moves."""

from types import SimpleNamespace

import pytest
from support import plan_of, rows_of, write

from elmbench.run import forecast, trials

OWN = """
import numpy as np
from elmbench.methods import Method
from elmbench.methods.models import Linear

class Own(Method):
    size: int = 1
    other: int = 0

    def fit(self, train):
        rows, inputs = train.X.shape
        CLOCK[0] += %s
        return Linear(np.ones((inputs, 1)), np.zeros(1))

CLOCK = [0.0]
"""
CONFIG = """
datasets: [iris0, glass0, haberman, ecoli3, wisconsin, pima, vehicle1, yeast4, segment0, abalone19]
split: {folds: 2}
methods: {m: {method: 'm.py:Own', size: [1, 3, 10, 30], other: [0, 1, 2]}}
"""


@pytest.mark.parametrize(
    "cost",
    [
        "0.5",
        "1e-6 * rows * inputs * self.size",
        "1e-7 * rows**2 * self.size",
        "1e-9 * rows**3",
        "0.02 + 1e-6 * rows * self.size**2",
    ],
)
def test_the_estimate_is_within_a_factor_of_two(tmp_path, monkeypatch, cost):
    write(tmp_path / "m.py", OWN % cost)
    plan = plan_of(tmp_path, CONFIG)
    clock = plan.grids[0].method.fit.__globals__["CLOCK"]
    monkeypatch.setattr(trials, "time", SimpleNamespace(perf_counter=lambda: clock[0]))
    estimate, dry = forecast.cost_of(plan, plan.tasks()).cpu_seconds, clock[0]
    for task in plan.tasks():
        task.compute(rows_of(plan, task))
    assert 0.6 < estimate / (clock[0] - dry) < 1.7
    assert dry < 0.1 * clock[0]
