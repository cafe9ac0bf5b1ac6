"""How often the fast paths' labels equal those of a float64 SVD solve, over the paper's grids."""

from collections import Counter, defaultdict

import numpy as np
from common import SEEDS, SETS, first_fold, grid_of, introduce, prepared, show
from joblib import Parallel, delayed
from scipy.linalg import svd

from elmbench import metrics
from elmbench.arrays import Bools, Floats, Ints
from elmbench.methods.bwelm import BWELM
from elmbench.methods.de_welm import DEWELM
from elmbench.methods.layered import FULL_GRID
from elmbench.methods.pso_welm import PSOWELM
from elmbench.methods.search import SearchProblem, SearchSpace, WeightSearch
from elmbench.parts.ensembles import class_errors, reweigh
from elmbench.parts.weights import balanced
from elmbench.solver import Population, decode, encode
from elmbench.solver.reweighted import reweighted_outputs

DATA_SETS = (*SETS, "haberman", "ecoli4", "pageblocks")
# The constants of the error estimate were chosen on the sets above, and not on these.
FRESH_SETS = ("glass1", "ecoli1", "vehicle1", "yeast-2_vs_8", "glass4", "wisconsin")
SWEEP_SIZES = (10, 50, 120, 260, 500, 1000)
BANDS = {"2^-18 to 2^6": 6, "2^8 to 2^12": 12, "2^14 to 2^18": 18, "2^20 to 2^50": 50}

Tally = dict[tuple[str, str], Counter[str]]


def band(C: float) -> str:
    return next(name for name, top in BANDS.items() if 2.0**top >= C)


def svd_outputs(
    H: Floats, T: Floats, weights: Floats, rows: Floats, Cs: list[float]
) -> list[Floats]:
    """The outputs on `rows` for each C. It shares no code with the solver."""
    root = np.sqrt(weights.astype(float))[:, None]
    U, s, Vt = svd(root * H, full_matrices=False)
    rotated, projected = rows @ Vt.T, U.T @ (root * T)
    return [rotated @ ((s / (s * s + 1 / C))[:, None] * projected) for C in Cs]


def check_sweeps(name: str, tally: Tally) -> None:
    train, X = prepared(first_fold(name))
    T, Cs = encode(train.y, train.n_classes), list(FULL_GRID["C"])
    for method in ("elm", "welm-w1", "welm-w2"):
        grid = grid_of(method)
        cells = grid.blocks[0].cells
        outcomes = dict(
            zip(((c.C, c.l) for c in cells), grid.method.evaluate(cells, train, X), strict=True)
        )
        layer, weights = cells[-1].layer(train), cells[-1].weights(train)
        H, H_test = layer(train.X), layer(X)
        for l in SWEEP_SIZES:
            exact = svd_outputs(H[:, :l], T, weights, H_test[:, :l], Cs)
            for C, outputs in zip(Cs, exact, strict=True):
                wrong = outcomes[C, l].predictions != decode(outputs)
                tally["sweep", band(C)].update(rows=wrong.size, wrong=int(wrong.sum()))


def gmean(hits: Bools, labels: Ints) -> float:
    n_classes = labels.max() + 1
    answers = np.where(hits, labels, (labels + 1) % n_classes)
    return float(metrics.gmean(metrics.confusion(labels, answers, n_classes)))


class Audited:
    """A judge whose answers for two candidates a generation are checked."""

    def __init__(self, population: Population, C: float, tally: Counter[str]) -> None:
        self.population, self.judge, self.C, self.tally = population, population.at(C), C, tally
        self.rng = np.random.default_rng(0)

    def hits(self, weights: Floats, wanted: Floats, until_perfect: bool) -> Bools:
        hits = self.judge.hits(weights, wanted)
        ridge, labels = self.population.ridge, self.population.scored_labels
        for k in self.rng.choice(len(weights), 2, replace=False):
            if ridge.H.shape[1] > 200:  # an SVD each would take an hour
                exact = self.population.exact_hits(weights[k], self.C)
            else:
                outputs = svd_outputs(
                    ridge.H, ridge.T, weights[k], ridge.H[: len(labels)], [self.C]
                )
                exact = decode(outputs[0]) == labels
            if gmean(hits[k], labels) < wanted[k]:
                mistaken = gmean(exact, labels) >= wanted[k]
                self.tally.update(dropped=1, wrongly_dropped=int(mistaken))
            else:
                self.tally.update(rows=len(exact), wrong=int((hits[k] != exact).sum()))
        return hits


def check_searches(name: str, tally: Tally) -> None:
    train, _ = prepared(first_fold(name))
    cells: list[WeightSearch] = [c for block in grid_of("de-welm").blocks for c in block.cells]
    cells += [PSOWELM(C=C, l=l, iterations=5) for l in (30, 110) for C in FULL_GRID["C"]]
    cells += [PSOWELM(C=2.0**power, l=510, iterations=5) for power in (-18, 16, 32, 46)]
    cells += [PSOWELM(C=2.0**p, l=l) for p in (6, 8, 10, 12, 16) for l in (10, 50, 510)]
    spaces = {l: SearchSpace.of(train, DEWELM(C=1, l=l).layer(train)) for l in {c.l for c in cells}}
    for cell in cells:
        problem = SearchProblem(spaces[cell.l], cell)
        counts = tally["DE" if isinstance(cell, DEWELM) else "PSO", band(cell.C)]
        problem._judge = Audited(spaces[cell.l].population, cell.C, counts)
        cell.search(problem, SEEDS.rng(cell.C, cell.l))


def check_boosting(name: str, tally: Tally) -> None:
    """One round's labels, on training and test rows, with the weights of a real fifth round."""
    train, X = prepared(first_fold(name))
    layer, T = BWELM(C=1, l=1000).layer(train), encode(train.y, train.n_classes)
    H, H_test, D = layer(train.X), layer(X), balanced(train.y) / train.n_classes
    for member in BWELM(C=2**16, l=100, rounds=4).fit(train).members:
        wrong = member.predict(train.X) != train.y
        D = reweigh(D, train.y, wrong, class_errors(D, train.y, wrong))
    Cs, rows = list(FULL_GRID["C"]), np.vstack([H, H_test])
    sizes = np.repeat(SWEEP_SIZES, len(Cs))
    cells = np.tile(D, (len(sizes), 1)), np.tile(Cs, len(SWEEP_SIZES)), sizes
    for own, outputs in reweighted_outputs(H, T, train.y, H_test, *cells):
        l = sizes[own[0]]
        exact = svd_outputs(H[:, :l], T, D, rows[:, :l], Cs)
        for C, wrong in zip(Cs, decode(outputs) != decode(np.array(exact)), strict=True):
            tally["BWELM", band(C)].update(rows=wrong.size, wrong=int(wrong.sum()))


class Exact:
    """A judge that solves every candidate directly in float64."""

    def __init__(self, population: Population, C: float) -> None:
        self.population, self.C = population, C

    def hits(self, weights: Floats, wanted: Floats, until_perfect: bool) -> Bools:
        return np.array([self.population.exact_hits(row, self.C) for row in weights])


def check_whole_searches(name: str, tally: Tally) -> None:
    """The test labels that a search ends with, against those of the same search solved exactly."""
    train, X = prepared(first_fold(name))
    cells: list[WeightSearch] = [DEWELM(C=C, l=l) for C in DEWELM.grid["C"] for l in (10, 110)]
    cells += [PSOWELM(C=C, l=110 if k % 2 else 40) for k, C in enumerate(FULL_GRID["C"][::2])]
    for cell in cells:
        space, labels = SearchSpace.of(train, cell.layer(train)), []
        for judge in (space.population.at(cell.C), Exact(space.population, cell.C)):
            problem = SearchProblem(space, cell)
            problem._judge = judge
            best = cell.search(problem, SEEDS.rng(cell.C, cell.l)).astype(float)
            labels.append(decode(space.layer(X) @ space.population.ridge.solve(best, cell.C)))
        path = "whole DE searches" if isinstance(cell, DEWELM) else "whole PSO searches"
        path += ", fresh sets" if name in FRESH_SETS else ""
        tally[path, band(cell.C)].update(rows=len(X), wrong=int((labels[0] != labels[1]).sum()))


def check(name: str) -> Tally:
    tally: Tally = defaultdict(Counter)
    if name in DATA_SETS:
        check_sweeps(name, tally)
        check_boosting(name, tally)
        check_searches(name, tally)
    check_whole_searches(name, tally)
    return tally


def main() -> None:
    introduce()
    total: Tally = defaultdict(Counter)
    for tally in Parallel(n_jobs=-1)(map(delayed(check), DATA_SETS + FRESH_SETS)):
        for key, counts in tally.items():
            total[key].update(counts)
    rows = [
        [
            *key,
            f"{counts['rows']:,}",
            counts["wrong"],
            f"{1 - counts['wrong'] / counts['rows']:.4%}",
            f"{counts['wrongly_dropped']} of {counts['dropped']:,}" if counts["dropped"] else "",
        ]
        for key, counts in sorted(total.items())
    ]
    header = ["path", "C", "labels", "differ", "agreement", "candidates wrongly dropped"]
    show(f"Fold 1 of {', '.join(DATA_SETS)}; fresh: {', '.join(FRESH_SETS)}", header, rows)
    if any(counts["wrong"] > 1e-4 * counts["rows"] for counts in total.values()):
        raise SystemExit("agreement is below 99.99%")


if __name__ == "__main__":
    main()
