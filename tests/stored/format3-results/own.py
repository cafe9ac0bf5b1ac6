from pathlib import Path
from typing import ClassVar

from elmbench.methods import WeightSearch


class FirstBest(WeightSearch):
    grid: ClassVar = {"C": [4.0], "l": [6]}

    def search(self, problem, rng):
        weights = problem.first_population(
            int(Path(__file__).with_name("size.txt").read_text()), rng
        )
        return weights[problem.errors(weights).argmin()]
