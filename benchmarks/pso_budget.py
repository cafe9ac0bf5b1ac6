"""PSO-WELM's share of `paper/keel_binary`, scaled up from whole searches in random cells.

It is the yardstick for `--dry-run`, which times only shortened searches.
"""

import numpy as np
from common import SEEDS, first_fold, grid_of, introduce, seconds, show
from scipy.stats import bootstrap
from threadpoolctl import threadpool_limits

from elmbench.datasets.names import BINARY
from elmbench.fitting.scoring import score_cells
from elmbench.methods.pso_welm import PSOWELM

CELLS_A_SET = 15
FOLDS_AND_SEEDS = 5 * 10


def main() -> None:
    introduce()
    PSOWELM.warm_up()
    rng, axes, times = SEEDS.rng("pso budget"), grid_of("pso-welm").axes, []
    for name in BINARY:
        fold = first_fold(name)
        # One cell from each part of both axes, since the time varies so much along them.
        Cs, sizes = (map(rng.choice, np.array_split(axes[key], CELLS_A_SET)) for key in "Cl")
        for C, l in zip(Cs, rng.permutation(list(sizes)), strict=True):
            times.append(seconds(score_cells, [PSOWELM(C=float(C), l=int(l))], fold, SEEDS))
    searches = len(BINARY) * FOLDS_AND_SEEDS * len(axes["C"]) * len(axes["l"])
    days = np.array(times) * searches / 86400
    low, high = bootstrap([days], np.mean, random_state=rng).confidence_interval
    row = [len(days), f"{days.mean():.0f}", f"{low:.0f} to {high:.0f}"]
    show("The full grid with ten seeds", ["searches timed", "CPU days", "95% interval"], [row])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
