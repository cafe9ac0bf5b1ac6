"""Recognises a file of a model's training rows, without keeping anything that shows one row."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import pdtrik

from elmbench.arrays import Bools, Floats, Ints
from elmbench.datasets.preparation import MISSING_LEVEL, POOLED_LEVEL
from elmbench.reading.schema import Column
from elmbench.saving import saved_as

ROWS_A_BIT = 4
SURE = 3.5  # standard errors
FALSE_ALARMS = 1e-4
VALUES_AT_ONCE = 2**20


@saved_as("sketch")
@dataclass(frozen=True)
class Sketch:
    """A summary of the training rows, by which a file of them is recognised.

    Each different row is hashed to one of the `bits` and to a vote, and the majority is kept. A new
    row's vote matches its bit half of the time, and a training row's about seven times in ten. That
    says little of any one row, but plainly shows a few hundred of them.
    """

    bits: Bools
    matching: float  # the share of the training rows whose vote matches
    repeating: float  # the share that have a twin, as a new row may then have by chance
    digest: str  # of all the rows together, for a table that is too small or plain for the bits

    @classmethod
    def of(cls, X: Floats, columns: Sequence[Column], originals: Ints | None) -> "Sketch":
        """Summarise the rows. Those that share a key of `originals` may be copies, and no twins."""
        hashes = _hashes(X, columns)
        distinct = np.unique(hashes)
        places, votes = _ballots(distinct, size := max(len(distinct) // ROWS_A_BIT, 1))
        bits = np.bincount(places, 2.0 * votes - 1, size) > 0
        once = hashes if originals is None else hashes[np.unique(originals, return_index=True)[1]]
        sizes = np.unique(once, return_counts=True)[1]
        repeating = float(sizes[sizes > 1].sum() / len(once))
        return cls(bits, float((bits[places] == votes).mean()), repeating, _digest(hashes))

    def share_known(self, X: Floats, columns: Sequence[Column]) -> float:
        """Estimate the share of these rows that were trained on; 0 unless it is beyond chance."""
        hashes = _hashes(X, columns)
        if _digest(hashes) == self.digest:
            return 1.0
        distinct, lead = np.unique(hashes), self.matching - 0.5
        if lead <= 0:
            return 0.0
        places, votes = _ballots(distinct, len(self.bits))
        known = ((self.bits[places] == votes).sum() - len(distinct) / 2) / lead
        twins = pdtrik(1 - FALSE_ALARMS, self.repeating * len(hashes)) if self.repeating else 0
        is_sure = known - SURE * np.sqrt(len(distinct)) / 2 / lead > twins
        return float(min(known / len(distinct), 1)) if is_sure else 0.0


def _hashes(X: Floats, columns: Sequence[Column]) -> Ints:
    """Hash what a model sees of each row, but for the parts of its dates."""
    step = max(VALUES_AT_ONCE // X.shape[1], 1)
    return np.concatenate([_of_rows(X[n : n + step], columns) for n in range(0, len(X), step)])


def _of_rows(X: Floats, columns: Sequence[Column]) -> Ints:
    values = np.nan_to_num(X, nan=MISSING_LEVEL) + 0.0
    for place, column in enumerate(columns):
        if column.levels is not None:
            values[values[:, place] >= len(column.levels), place] = POOLED_LEVEL
    plain = values[:, [not column.part for column in columns]]
    # In single precision, which outlasts a change of file format.
    rows = np.ascontiguousarray(plain.clip(-1e38, 1e38), dtype="<f4")
    found = b"".join(hashlib.blake2b(row.tobytes(), digest_size=8).digest() for row in rows)
    return np.asarray(np.frombuffer(found, "<u8") >> 1, dtype=np.int64)


def _ballots(hashes: Ints, size: int) -> tuple[Ints, Bools]:
    return (hashes >> 1) % size, hashes % 2 == 1


def _digest(hashes: Ints) -> str:
    return hashlib.sha256(np.sort(hashes).astype("<i8").tobytes()).hexdigest()[:8]
