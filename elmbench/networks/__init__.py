"""Describes the convolutional networks whose features the image experiments classify.

PyTorch is imported only when a network is really trained.
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.errors import MissingInputError
from elmbench.fingerprint import digest
from elmbench.networks.schedules import SCHEDULES

#: Raised by every change that moves a network's features, so that it is trained again.
REVISION = 1
# Format 1 named the training code by this hash, which its checksums and cached features carry.
_FIRST_REVISION = "7408c19f78a23f7728a4f9246c53d7b2374df35d034892103f8a7eb28ddfc46d"


def require_torch() -> None:
    """Raise an error that says how to install PyTorch, if it is missing."""
    if find_spec("torch") is None:
        raise MissingInputError("the feature networks need PyTorch; run: pip install torch")


@dataclass(frozen=True)
class FeatureNetwork:
    """A named architecture with the only images that it learns from, the paper's RES_DATA."""

    name: str
    images: Ints  # (sample, colour, height, width)
    labels: Ints
    steps: int | None  # None: Caffe's own number
    seed: int

    @property
    def width(self) -> int:
        """The number of features."""
        return SCHEDULES[self.name].width

    @property
    def family(self) -> str:
        """The architecture's name without its variant, such as cifarnet for cifarnet-full."""
        return SCHEDULES[self.name].family

    @property
    def description(self) -> str:
        """The name and the number of training steps, for captions."""
        return f"{self.name}, {self.steps or SCHEDULES[self.name].steps:,} steps"

    @cached_property
    def identity(self) -> str:
        """A hash that changes whenever the features would."""
        data = hashlib.sha256(self.images.tobytes() + self.labels.astype("<i8").tobytes())
        revision = _FIRST_REVISION if REVISION == 1 else REVISION
        return digest([self.description, self.seed, data.hexdigest(), revision])

    def __call__(self, X: Floats) -> tuple[Floats, Floats]:
        """Train; return the features of the flat images X, and the head that classifies them."""
        require_torch()
        from elmbench.networks.training import train_and_extract

        others = np.asarray(X, np.uint8).reshape(-1, *self.images.shape[1:])
        steps = self.steps or SCHEDULES[self.name].steps
        return train_and_extract(self.name, self.images, self.labels, steps, self.seed, others)
