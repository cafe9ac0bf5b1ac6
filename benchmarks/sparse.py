"""The batched ℓ1 solver against scikit-learn's Lasso, at the same duality gap, on one thread."""

import warnings

import numpy as np
from common import DATA, SEEDS, introduce, seconds, show
from sklearn.linear_model import Lasso
from threadpoolctl import threadpool_limits

from elmbench.datasets.catalogue import Catalogue
from elmbench.methods.sparse import unit_rows
from elmbench.solver import lasso

TAU, GAP = 5e-4, 1e-2
ATOMS, QUERIES, PEER_QUERIES = 200, 100, 5


def main() -> None:
    introduce()
    name = "orl" if (DATA / "faces").is_dir() else "movement_libras"
    rows = unit_rows(
        SEEDS.rng().permutation(Catalogue(DATA, False).load(name).data.X).astype(float)
    )
    atoms, queries = rows[:ATOMS], rows[ATOMS : ATOMS + QUERIES]
    codes = lasso(atoms, queries, TAU, GAP)
    objective = np.square(codes @ atoms - queries).sum(axis=1) + TAU * np.abs(codes).sum(axis=1)
    # scikit-learn's tolerance is an absolute gap, on half of this objective.
    tolerance = GAP * objective.mean() / 2
    peer = Lasso(
        TAU / (2 * atoms.shape[1]),
        fit_intercept=False,
        precompute=True,
        tol=tolerance,
        max_iter=10**5,
    )
    warnings.simplefilter("ignore")  # stopping short of the gap only flatters the peer
    times = (
        seconds(lasso, atoms, queries, TAU, GAP, repeats=3) / QUERIES,
        seconds(lambda: [lasso(atoms, query[None], TAU, GAP) for query in queries]) / QUERIES,
        seconds(peer.fit, atoms.T, queries[:PEER_QUERIES].T) / PEER_QUERIES,
    )
    header = [f"elmbench, {QUERIES} at once", "elmbench, one by one", "Lasso"]
    show(f"Time per query on {name}, {ATOMS} atoms", header, [[f"{1e3 * t:.2f} ms" for t in times]])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
