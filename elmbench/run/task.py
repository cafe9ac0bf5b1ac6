"""Defines the task: all that a worker needs besides the rows, so no file system need be shared."""

import random
from dataclasses import dataclass
from typing import Any

import numpy as np

from elmbench.fitting.fold import Fold
from elmbench.fitting.scoring import score_cells, validate_cells
from elmbench.machine import machine_id
from elmbench.plugins.opened_files import opened_so_far, start_watching
from elmbench.plugins.source import MethodSource
from elmbench.results.manifest import REDRAWING, Identity, Opened, Pair, Place
from elmbench.results.rows import Answers, Scored, to_csv
from elmbench.seeds import Seeds
from elmbench.workers.process import Failure

#: Raised by every change that moves the results of all methods: to the seeds, the preparation of
#: inputs, the inner folds, the scoring or the solver.
RUNNER_REVISION = 1


@dataclass(frozen=True)
class Finished:
    """A task's CSV, and the files that its method has opened."""

    text: str
    opened: Opened


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    """A block of a method's cells on one split with one seed: what is run, stored and resumed."""

    identity: Identity
    label: str
    source: MethodSource
    plain_name: str  # of the data set, whose levels all get the same seeds
    rare_class: int
    seed: int
    fold: int
    block: str  # the id of the cells that have these `parameters`
    parameters: list[dict[str, Any]]
    nominal_seconds: float

    @property
    def dataset(self) -> str:
        """The name of its benchmark."""
        return self.identity.dataset

    @property
    def pair(self) -> Pair:
        """Its benchmark's name and its method's label, which name the result that it is part of."""
        return self.dataset, self.label

    @property
    def split(self) -> tuple[str, int, int]:
        """Its benchmark's name, its fold and the seed whose splits it has: all behind its rows."""
        return self.dataset, self.fold, self.seed if REDRAWING in self.identity.revised else 0

    @property
    def place(self) -> Place:
        """Its seed, fold and block, which tell it from the other tasks of its result."""
        return self.seed, self.fold, self.block

    def run(self, rows: Fold, /) -> Finished | Failure:
        """Compute the task in a worker, unless that has other code than the runner."""
        start_watching(self.source)
        planned = self.identity.runner_revision, self.identity.revision, self.identity.code
        if version_of(self.source) != planned:
            return Failure("the worker's code for this method differs from the runner's")
        return Finished(self.compute(rows), opened_so_far(self.source))

    def compute(self, rows: Fold) -> str:
        """Fit and score the cells, and give their CSV."""
        method, identity = self.source.load(), self.identity
        cells = [method.model_validate(cell) for cell in self.parameters]
        seeds = Seeds((self.plain_name, self.fold, self.seed))
        # A user's code may draw from these, as a splitter does that has no random_state.
        np.random.seed(seeds.integer("global"))  # noqa: NPY002
        random.seed(seeds.integer("global"))
        test, answers = score_cells(cells, rows, seeds, keep_scores=identity.keep_predictions)
        parts = {"test": test}
        if identity.inner_folds:
            parts["validation"] = validate_cells(cells, rows, identity.inner_folds, seeds)
        return self.csv(self.parameters, parts, answers, identity.keep_predictions)

    def csv(
        self,
        parameters: list[dict[str, Any]],
        parts: dict[str, Scored],
        answers: Answers,
        keep_predictions: bool,
    ) -> str:
        """Write the scores of some cells as this task's rows."""
        first = {
            "dataset": self.dataset,
            "method": self.label,
            "seed": self.seed,
            "fold": self.fold,
        }
        last = {"machine": machine_id(), "key": self.identity.key, "block": self.block}
        return to_csv(first | last, parameters, parts, answers, self.rare_class, keep_predictions)


def version_of(source: MethodSource) -> tuple[int, int, str]:
    """Give the runner's revision, the method's, and the hash of a user's code, in this process."""
    return RUNNER_REVISION, source.load().results_revision, source.code()
