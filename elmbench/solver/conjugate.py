"""Preconditioned conjugate gradients on (I + ZᵀAZ)x = ZᵀAt for a batch of diagonal A = C·W."""

import numpy as np

from elmbench.arrays import Bools, Floats
from elmbench.solver.spectrum import Spectrum

# The three parts of the error estimate; benchmarks/agreement.py measures the labels they give.
RESIDUAL_SAFETY = 1.25
TAIL_SIGMAS = 3.0
ROUNDING = 1e-5  # float32's error in an output of size 1, with room to spare

_TINY = np.float32(1e-35)  # keeps 0/0 out of a system that is already solved


class Batch:
    """Systems in step. Arrays are (candidate, column of T, row or direction), in float32."""

    def __init__(
        self, spectrum: Spectrum, a: Floats, targets: Floats, start: Floats, cut: float
    ) -> None:
        """Begin at `start`, one for all or one each, in the directions that `cut` leaves."""
        scales = a.mean(axis=1)
        rank = spectrum.rank(float(scales.max()), cut)
        self._Zt, self._n_scored = spectrum.Zt[:rank], spectrum.n_scored
        self._a = a[:, None, :]
        self.flops = 0

        # The best multiple of the start is never worse than zero, whatever the weights' scale.
        start = start[:, :, :rank]
        outputs = self._forward(start)
        weighted = self._a * outputs
        size = np.vecdot(start, start) + np.vecdot(weighted, outputs) + _TINY
        multiple = (np.vecdot(weighted, targets) / size)[..., None]
        self.x: Floats = multiple * start
        self.outputs: Floats = multiple * outputs[:, :, : self._n_scored]
        weighted *= multiple
        errors = self._a * targets - weighted

        inverse, self._reach, amplification = spectrum.references(scales)
        self._inverse = inverse[:, None, :rank]
        self._residual = self._backward(errors) - self.x
        self._direction = self._residual * self._inverse
        self._size = np.vecdot(self._residual, self._direction)
        self._longest_step = np.ones(len(a), np.float32)

        typical_error = np.sqrt(np.vecdot(errors, errors).max(axis=1) / a.shape[1])
        typical_output = np.minimum(1, scales * np.float32(spectrum.energies[0]))
        #: The error from dropped directions and rounding, which no further step removes.
        self.floor: Floats = (TAIL_SIGMAS * typical_error)[:, None] * spectrum.tail(rank)
        self.floor += (ROUNDING * typical_output)[:, None]
        self.floor *= amplification

    @property
    def step_flops(self) -> int:
        """What one step costs a single system."""
        return 4 * self._Zt.size

    def step(self) -> None:
        """Advance every system by one iteration."""
        direction = self._direction
        moved = self._forward(direction)
        image = self._backward(self._a * moved)
        image += direction
        length = self._size / (np.vecdot(direction, image) + _TINY)
        np.maximum(self._longest_step, length.max(axis=1), out=self._longest_step)
        length = length[..., None]
        self.x += length * direction
        self.outputs += length * moved[:, :, : self._n_scored]
        image *= length
        self._residual -= image
        preconditioned = self._residual * self._inverse
        size = np.vecdot(self._residual, preconditioned)
        direction *= (size / (self._size + _TINY))[..., None]
        direction += preconditioned
        self._size = size

    def error(self) -> Floats:
        """An estimate from above of the error in each scored output, as (candidate, row)."""
        # A long step reveals a small eigenvalue, along which the residual understates the error.
        residual = RESIDUAL_SAFETY * self._longest_step * np.sqrt(self._size.max(axis=1))
        error: Floats = self._reach * residual[:, None]
        error += self.floor
        return error

    def keep(self, wanted: Bools) -> None:
        """Drop all other candidates."""
        rows = wanted.nonzero()[0]
        for name in _PER_CANDIDATE:
            setattr(self, name, getattr(self, name).take(rows, axis=0))

    def _forward(self, x: Floats) -> Floats:
        return self._product(x, self._Zt)

    def _backward(self, rows: Floats) -> Floats:
        return self._product(rows, self._Zt.T)

    def _product(self, stack: Floats, matrix: Floats) -> Floats:
        flat = stack.reshape(-1, stack.shape[2])
        self.flops += 2 * len(flat) * matrix.size
        # A matrix product first copies `matrix`, which a few vector products do not repay.
        product = flat[:, None] @ matrix if len(flat) <= 6 else flat @ matrix
        return product.reshape(*stack.shape[:2], -1)


_PER_CANDIDATE = (
    *("x", "outputs", "floor", "_a", "_reach", "_inverse"),
    *("_residual", "_direction", "_size", "_longest_step"),
)
