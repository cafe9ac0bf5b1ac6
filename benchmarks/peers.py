"""elmbench against hpelm and a plain NumPy loop, on one thread, on fold 1 of three sets.

elmbench is timed on whole grids, from raw rows to confusion counts. The peers are timed on a
sample of cells, and scaled up by the number of fits.
"""

import contextlib
import io
from collections import Counter
from collections.abc import Callable
from itertools import product

import hpelm
import numpy as np
from common import SEEDS, SETS, first_fold, grid_of, introduce, prepared, seconds, show
from threadpoolctl import threadpool_limits

from elmbench.arrays import Floats, Ints
from elmbench.fitting.grids import MethodGrid
from elmbench.fitting.scoring import score_cells
from elmbench.methods import Shape, TrainingSet
from elmbench.methods.search import SearchProblem, SearchSpace
from elmbench.methods.welm import WELM1
from elmbench.parts.layers import HiddenLayer
from elmbench.parts.weights import balanced

PEER_SAMPLE = 70  # cells for each set and grid

Peer = Callable[[TrainingSet, Floats, HiddenLayer, float], Ints]


def with_hpelm(train: TrainingSet, X: Floats, layer: HiddenLayer, C: float) -> Ints:
    """hpelm takes a weight per class only, which costs the same as a weight per row."""
    model = hpelm.ELM(X.shape[1], train.n_classes, norm=1 / C)
    model.add_neurons(len(layer.biases), "sigm", -layer.weights.T, -layer.biases)
    # The weights go to train(): it discards those given to the constructor.
    with contextlib.redirect_stdout(io.StringIO()):
        model.train(train.X, np.eye(train.n_classes)[train.y], "wc", w=1 / np.bincount(train.y))
    return model.predict(X).argmax(axis=1)


def with_numpy(train: TrainingSet, X: Floats, layer: HiddenLayer, C: float) -> Ints:
    """Eq. 7 as it is printed."""
    H, w = layer(train.X), balanced(train.y)[:, None]
    T, (n, l) = 2 * np.eye(train.n_classes)[train.y] - 1, H.shape
    if n < l:
        beta = H.T @ np.linalg.solve(np.eye(n) / C + w * (H @ H.T), w * T)
    else:
        beta = np.linalg.solve(np.eye(l) / C + H.T @ (w * H), H.T @ (w * T))
    return (layer(X) @ beta).argmax(axis=1)


def check_that_peers_fit_the_same_model() -> None:
    """A speed-up over something that computes another answer would mean nothing."""
    train, X = prepared(first_fold("pima"))
    cell = WELM1(C=1024, l=100)
    for peer in (with_hpelm, with_numpy):
        if not np.array_equal(peer(train, X, cell.layer(train), 1024), cell.fit(train).predict(X)):
            raise SystemExit(f"{peer.__name__} disagrees with elmbench")


def peer_seconds_per_fit(peer: Peer, name: str, grid: MethodGrid) -> float:
    """The mean over a sample that has every C equally often and l evenly spread."""
    train, X = prepared(first_fold(name))
    if grid.label in ("de-welm", "pso-welm"):
        X = train.X[::2]  # a candidate is scored on half of the training rows
    elif grid.label == "bwelm":
        X = np.concatenate([train.X, X])
    Cs, sizes = grid.axes["C"], grid.axes["l"]
    spread = np.random.default_rng(0).permutation(PEER_SAMPLE) + 0.5
    times = []
    for C, position in zip(np.resize(Cs, PEER_SAMPLE), spread, strict=True):
        cell = WELM1(C=float(C), l=sizes[int(position * len(sizes) / PEER_SAMPLE)])
        times.append(seconds(peer, train, X, cell.layer(train), cell.C))
    return float(np.mean(times))


def compare(grid: MethodGrid, repeats: int) -> list[str]:
    """One row of the table."""
    ours, theirs, fits = 0.0, np.zeros(2), {}

    def whole_grid(name: str) -> None:
        blocks = grid.cut_for(Shape(*fold.X_train.shape, fold.n_classes, len(fold.y_test)))
        fits[name] = sum(score_cells(b.cells, fold, SEEDS)[0].fits.sum() for b in blocks)

    for name in SETS:
        fold = first_fold(name)
        ours += seconds(whole_grid, name, repeats=repeats)
        theirs += [
            fits[name] * peer_seconds_per_fit(p, name, grid) for p in (with_hpelm, with_numpy)
        ]
    shape = f"{grid.label}, {len(grid.axes['C'])} x {len(grid.axes['l'])}"
    peers = [f"{time:,.0f} s ({time / ours:,.0f}x)" for time in theirs]
    return [shape, f"{sum(fits.values()):,}", f"{ours:.2f} s", *peers]


def gemm_share(grids: list[MethodGrid]) -> list[list[str]]:
    """The rate of the searches' products, over all their time, against a large float32 one's."""
    square = np.ones((2000, 2000), np.float32)
    peak = 2 * 2000**3 / seconds(np.matmul, square, square, repeats=5)
    rows = []
    for grid, name in product(grids, SETS):
        train, _ = prepared(first_fold(name))
        work, spent = Counter[str](), 0.0
        for block in grid.blocks:
            space = SearchSpace.of(train, block.cells[0].layer(train))
            space.population.prepare()
            for cell in block.cells:
                spent += seconds(cell.search, SearchProblem(space, cell), SEEDS.rng())
            work += space.population.work
        rate = work["flops"] / spent
        rows.append([f"{grid.label} on {name}", f"{rate / 1e9:.0f} of {peak / 1e9:.0f} GFLOP/s"])
        rows[-1] += [f"{rate / peak:.0%}", f"{work['direct'] / work['candidates']:.2%}"]
    return rows


def main() -> None:
    introduce()
    check_that_peers_fit_the_same_model()
    searched = {"C": [2.0**power for power in range(-6, 13, 2)], "l": [10, 110, 310, 910]}
    swarms = grid_of("pso-welm", **searched)
    rows = [
        compare(grid_of("welm-w1"), repeats=3),
        compare(grid_of("de-welm"), repeats=2),
        compare(grid_of("bwelm", l=[10, 30, 100, 200, 500]), repeats=1),
        compare(swarms, repeats=1),
    ]
    title = f"Whole grids on {', '.join(SETS)}; peers scaled up from {PEER_SAMPLE} cells a set"
    show(title, ["grid", "fits", "elmbench", "hpelm", "NumPy loop"], rows)
    header = ["search", "rate, everything else included", "share of GEMM", "solved directly"]
    show("The population solver", header, gemm_share([grid_of("de-welm"), swarms]))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
