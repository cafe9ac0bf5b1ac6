"""Iterates a search's generations in float32, choosing their directions and preconditioner.

All candidates share H, so a step of conjugate gradients is two matrix products for the whole
generation. Even weights need few steps with a diagonal preconditioner. Where a swarm gathers
around uneven ones, the directions are turned to suit them, or each candidate gets a Cholesky
factor of its own. Work is counted, not timed, so that a search always takes the same way.
"""

from bisect import bisect_left
from collections import Counter
from copy import copy

import numpy as np
from scipy.linalg import eigh

from elmbench.arrays import Floats, Ints
from elmbench.solver.loops.batch import Basis, Generation, Pass, Problem, Usual
from elmbench.solver.loops.cholesky import SEEN, usual_weights, weighted_gram
from elmbench.solver.loops.conjugate import settle, weigh_up
from elmbench.solver.loops.products import panels_of, rounded_up
from elmbench.solver.loops.vectors import LANES, PANEL, TILE_ROWS
from elmbench.solver.ridge import BATCH_FLOATS, LARGEST_SCALE, PLAIN_SCALE, Ridge, gram

_OCTAVES = 112  # 2^-80 to 2^31, more than the population solver iterates at

CUTS = (1e-2, 3e-4, 1e-6)  # the coarsest pass settles most candidates; each hands on the rest
MOST_STEPS = 60
# Below this scale·s², float32 products of the outputs underflow. Above it, they keep no digit.
CONDITIONS = (1e-8, 1e11)
# Directions are turned once iterating has cost this many times as much, and if that gains enough.
PATIENCE, WORTHWHILE_GAIN = 40, 1.2
FACTORED_STEPS = 3.0  # roughly the steps that a candidate takes if it has a factor
# Such a factor makes the error estimate surer, so a cheap one is taken even if it saves nothing.
AFFORDABLE_STEPS = 10
RETRY_AFTER = 20  # generations with such factors, after which the steps without are counted anew
CACHED_FLOATS = 2**20  # caps a batch's factors, so that they stay in the cache

_NO_FACTORS = Usual(np.empty(0, np.float32), np.empty((0, 0), np.float32))


def mismatch(shares: Floats, profile: Floats) -> Floats:
    """Compute mean(shares² / profile) for each row of `shares`, which are weights of mean 1.

    It is 1 at `profile` itself. Against equal weights, it is k if one row in k has all the weight.
    """
    return np.asarray(np.square(shares) @ (1 / (len(profile) * profile)))


def _falling_eigenpairs(matrix: Floats) -> tuple[Floats, Floats]:
    """Give the eigenvalues, largest first, and their eigenvectors as rows."""
    values, vectors = eigh(matrix, driver="evd", check_finite=False)
    return np.maximum(values[::-1], 0), np.ascontiguousarray(vectors.T[::-1])


class Spectrum:
    """The decomposition H = Z·Vᵀ, with orthogonal columns in Z, longest first.

    Outputs need Z alone.
    """

    def __init__(self, ridge: Ridge, n_scored: int) -> None:
        H = ridge.H
        wide = len(H) < H.shape[1]
        energies, vectors = _falling_eigenpairs(ridge.kernel if wide else gram(H))
        Zt = vectors * np.sqrt(energies)[:, None] if wide else vectors @ H.T
        self._n_scored = n_scored
        #: The squared singular values, and zeros up to a whole number of vectors.
        self.energies: Floats = np.pad(energies, (0, -len(energies) % LANES))
        self._rising: list[float] = (-self.energies).tolist()
        self._tails: dict[int, Floats] = {}
        self._expect(panels_of(Zt.T), panels_of(Zt), np.ones(len(H), np.float32), self.energies, 0)

    def _expect(
        self, Z: Floats, Zt: Floats, profile: Floats, curvatures: Floats, turned: int
    ) -> None:
        self.profile = profile  # the weights, of mean 1, that the references assume
        self._curvatures, self._turned = curvatures, turned
        scored = rounded_up(self._n_scored, PANEL)
        self._squares = np.square(Zt[: scored // PANEL, : len(curvatures)])
        # Rows by the scale's power of two, negative ones from the end, filled in on first use.
        inverses = np.empty((_OCTAVES, len(curvatures)), np.float32)
        reaches, amplifications = np.empty((2, _OCTAVES, self._n_scored), np.float32)
        rarities = (1 / (len(profile) * profile)).astype(np.float32)
        self.basis = Basis(Z, Zt, rarities, inverses, reaches, amplifications)
        self._known_octaves: set[int] = set()

    def suited_to(self, profile: Floats, rank: int) -> "Spectrum":
        """Make a copy whose first `rank` directions are turned to be orthogonal under `profile`."""
        Z, Zt = self.basis.Z, self.basis.Zt.copy()
        width = rounded_up(rank, PANEL)
        columns = np.concatenate(Z[: width // PANEL, : len(profile)], axis=1, dtype=np.float64)
        values, vectors = _falling_eigenpairs(gram(columns[:, :rank] * np.sqrt(profile)[:, None]))
        columns[:, :rank] = columns[:, :rank] @ vectors.T
        Zt[:, :width] = panels_of(columns.T)
        Z = Z.copy()
        Z[: width // PANEL] = panels_of(columns)
        suited = copy(self)
        suited._expect(Z, Zt, profile, np.r_[values, self.energies[rank:]], rank)
        return suited

    def rank(self, scale: float, cut: float) -> int:
        """Count the directions to keep when those with scale·s² below `cut` may go."""
        # Under a strong penalty all shares are small, so the cut follows the second direction:
        # the first is nearly constant and separates no classes.
        kept = bisect_left(self._rising, -cut * min(1 / scale, -self._rising[1]))
        return min(len(self.energies), max(self._turned, rounded_up(kept + 1, LANES)))

    def prepare(self, octaves: Ints) -> None:
        """For each octave, note in `basis` three facts about the diagonal system of `profile`.

        They are its inverse, which is the preconditioner; how far a unit of preconditioned
        residual can move each scored output; and each scored row's 1 / (1 - leverage), the
        factor by which its output moves more once the row has lost its weight.
        """
        basis, scored = self.basis, slice(self._n_scored)
        for octave in set(octaves.tolist()) - self._known_octaves:
            scale = 2.0**octave
            basis.inverses[octave] = 1 / (1 + scale * self._curvatures)
            spread = (basis.inverses[octave] @ self._squares).ravel()[scored]
            leverages = scale * self.profile[scored] * spread
            basis.amplifications[octave] = 1 / np.maximum(1 - leverages, 1e-7)
            basis.reaches[octave] = np.sqrt(spread) * basis.amplifications[octave]
            self._known_octaves.add(octave)

    def tail(self, rank: int) -> Floats:
        """Give the standard deviation that the directions beyond `rank` add to each scored output.

        It holds for weighted errors of unit size that favour no direction.
        """
        if rank not in self._tails:
            energies = self.energies[rank:].astype(np.float32)
            self._tails[rank] = np.sqrt(energies @ self._squares[:, rank:]).ravel()
        return self._tails[rank]


class Iteration:
    """The solver of one search's generations at one C. Each starts from the last one's mean fit."""

    def __init__(
        self, spectrum: Spectrum, T: Floats, labels: Ints, C: float, work: Counter[str]
    ) -> None:
        self._C, self._work = float(C), work
        targets = np.zeros((T.shape[1], rounded_up(len(T), PANEL)), np.float32)
        targets[:, : len(T)] = T.T
        self._entries = T.size
        self._problem = Problem(targets, labels.astype(np.int32), np.bincount(labels))
        self._spectrum = self._unturned = spectrum
        self._top_energy = float(self._spectrum.energies[0])
        self._start: Floats = np.zeros((1, T.shape[1], len(self._spectrum.energies)), np.float32)
        self._flops = 0  # since `_follow` last looked at the candidates
        self._plain_steps = 0.0  # that a candidate last took without a factor
        self._factored_for = 0  # generations in a row

    def attempt(self, weights: Floats, wanted: Floats) -> Generation:
        """Solve for each row of `weights`, and settle the candidates that float32 can vouch for."""
        count = len(weights)
        generation = Generation(
            a=np.zeros((count, self._problem.targets.shape[1]), np.float32),
            scales=np.empty(count),
            octaves=np.empty(count, np.intp),
            wanted=np.ascontiguousarray(wanted, np.float64),
            x=np.zeros((count, *self._start.shape[1:]), np.float32),
            hits=np.zeros((count, len(self._problem.labels)), dtype=bool),
            settled=np.zeros(count, dtype=bool),
        )
        weigh_up(np.ascontiguousarray(weights, np.float32), self._C, generation)
        conditions = generation.scales * self._top_energy
        highest = min(CONDITIONS[1], LARGEST_SCALE * self._top_energy)
        if len(who := ((conditions >= CONDITIONS[0]) & (conditions <= highest)).nonzero()[0]):
            self._iterate(generation, who)
        return generation

    def _iterate(self, generation: Generation, who: Ints) -> None:
        largest, settled = float(generation.scales[who].max()), generation.settled
        if (usual := self._factors_from(generation, who, largest)) is _NO_FACTORS:
            self._factored_for = 0
            self._follow(generation, who, largest)
        else:
            self._factored_for += 1
            self._adopt(self._unturned)
        self._spectrum.prepare(generation.octaves[who])
        for cut in CUTS:
            rank = self._spectrum.rank(largest, cut)
            plan = Pass(rank, self._spectrum.tail(rank), self._top_energy, MOST_STEPS)
            steps = self._pass(generation, plan, usual, who, afresh=cut == CUTS[0])
            if cut == CUTS[0] and usual is _NO_FACTORS:
                self._plain_steps = steps / len(who)
            if not len(who := who[~settled[who]]):
                break
        if count := np.count_nonzero(settled):
            shares = settled * np.float32(1 / count)
            self._start = (shares @ generation.x.reshape(len(shares), -1)).reshape(
                self._start.shape
            )

    def _pass(
        self, generation: Generation, plan: Pass, usual: Usual, who: Ints, afresh: bool
    ) -> int:
        """Iterate the candidates `who` by one plan, in batches, and return the number of steps."""
        cached = rounded_up(CACHED_FLOATS // (usual.gram.size + 1) + 1, TILE_ROWS)
        most, steps = max(1, min(BATCH_FLOATS // self._entries, cached)), 0
        for first in range(0, len(who), most):
            batch = who[first : first + most]
            start = self._start if afresh else generation.x[batch]
            steps += settle(
                self._problem, self._spectrum.basis, generation, plan, usual, batch, start
            )
        flops = 2 * (2 * steps + len(who)) * self._entries * plan.rank
        self._flops += flops
        self._work["flops"] += flops
        self._work["factors"] += len(who) * (usual is not _NO_FACTORS)
        return steps

    def _factors_from(self, generation: Generation, who: Ints, largest: float) -> Usual:
        """Give the usual weights and their Gram matrix, from which each candidate's factor starts.

        Give _NO_FACTORS unless factors are needed, are cheap or save work.
        """
        needed, spectrum = largest > PLAIN_SCALE, self._unturned
        if self._factored_for >= RETRY_AFTER:
            self._factored_for, self._plain_steps = 0, 0.0
        a, rows = usual_weights(generation, who)
        size, (columns, n) = spectrum.rank(largest, SEEN), self._problem.targets.shape
        step = 4 * columns * n * spectrum.rank(largest, CUTS[0])
        # In flops of a step's products, as timed on one machine.
        dividing = columns * size * (8 * size + 1500)
        factorising = size * (size * (1.3 * rows + 0.45 * size) + 6000)
        cost = factorising + FACTORED_STEPS * (step + dividing)
        if not needed and cost > max(AFFORDABLE_STEPS, 1.2 * self._plain_steps) * step:
            return _NO_FACTORS
        size = spectrum.rank(2.0 ** generation.octaves[who].max(), SEEN)
        usual = Usual(a, np.zeros((size, size), np.float32))
        weighted_gram(spectrum.basis.Z, *usual)
        return usual

    def _follow(self, generation: Generation, who: Ints, largest: float) -> None:
        """Suit the directions to the candidates' mean weights, as a swarm gathers around them."""
        rank, n = self._unturned.rank(largest, CUTS[0]), len(self._unturned.profile)
        if self._flops < PATIENCE * (rank**2 * (n + 3 * rank) + 1e6):
            return
        self._flops = 0
        shares = np.divide(generation.a[who, :n], generation.scales[who, None], dtype=np.float32)
        profile: Floats = 0.95 * shares.mean(axis=0) + 0.05  # no row is ruled out
        gains = mismatch(shares, self._spectrum.profile) / mismatch(shares, profile)
        if np.median(gains) > WORTHWHILE_GAIN:
            self._adopt(self._unturned.suited_to(profile, rank))

    def _adopt(self, spectrum: Spectrum) -> None:
        if spectrum is not self._spectrum:
            self._spectrum, self._start = spectrum, np.zeros_like(self._start)
