"""Names random streams after what they drive, so that no result depends on the order of work."""

import hashlib
import json
from dataclasses import dataclass

import numpy as np

Name = str | int | float


@dataclass(frozen=True)
class Seeds:
    """A source of random streams, named by a path such as (data set, fold, seed).

    Equal paths give equal streams.
    """

    path: tuple[Name, ...]

    def child(self, *names: Name) -> "Seeds":
        """Give the seeds of this path extended by `names`."""
        return Seeds(self.path + names)

    def rng(self, *names: Name) -> np.random.Generator:
        """Make a fresh generator for this path extended by `names`."""
        return np.random.Generator(np.random.PCG64(self._entropy(names)))

    def integer(self, *names: Name) -> int:
        """Derive an integer seed, for libraries that take a `random_state`."""
        return self._entropy(names) % 2**31

    def _entropy(self, names: tuple[Name, ...]) -> int:
        parts = [_canonical(name) for name in self.path + names]
        return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:16])


def _canonical(name: Name) -> Name:
    # C = 1 and C = 1.0 are the same cell.
    if isinstance(name, str):
        return name
    return int(name) if name == int(name) else float(name)
