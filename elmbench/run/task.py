"""One task as a worker gets it: self-contained, so that no file system need be shared."""

import random
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from elmbench.fitting.fold import Fold
from elmbench.fitting.scoring import score_cells, validate_cells
from elmbench.machine import machine_id
from elmbench.plugins.opened_files import opened_so_far, start_watching
from elmbench.plugins.source import MethodSource
from elmbench.results.folder import Opened
from elmbench.results.rows import Address, to_csv
from elmbench.seeds import Seeds
from elmbench.workers.guard import Failure, guarded, pin_threads

#: Raised by every change that moves the results of all methods: to the seeds, the preparation of
#: inputs, the inner folds, the scoring or the solver.
RUNNER_REVISION = 1


@dataclass(frozen=True)
class Job:
    """All but the data, which many jobs share."""

    address: Address
    plain_name: str  # of the data set, whose levels all get the same seeds
    source: MethodSource
    version: tuple[int, int, str]
    parameters: list[dict[str, Any]]
    inner_folds: int
    rare_class: int
    keep_predictions: bool


@dataclass(frozen=True)
class Finished:
    """A task's CSV, and the files that its method has opened."""

    text: str
    opened: Opened


def execute(job: Job, fold: Fold) -> str:
    """The task's CSV."""
    method = job.source.load()
    cells = [method.model_validate(cell) for cell in job.parameters]
    seeds = Seeds((job.plain_name, job.address.fold, job.address.seed))
    # A user's code may draw from these, as a splitter does that it makes without a random_state.
    np.random.seed(seeds.integer("global"))  # noqa: NPY002
    random.seed(seeds.integer("global"))
    test, answers = score_cells(cells, fold, seeds, keep_scores=job.keep_predictions)
    parts = {"test": test}
    if job.inner_folds:
        parts["validation"] = validate_cells(cells, fold, job.inner_folds, seeds)
    return to_csv(
        job.address,
        job.parameters,
        parts,
        answers,
        job.rare_class,
        job.keep_predictions,
        machine_id(),
    )


def version_of(source: MethodSource) -> tuple[int, int, str]:
    """The runner's revision, the method's, and the hash of a user's code, in this process."""
    return RUNNER_REVISION, source.load().results_revision, source.code()


def attempt(job: Job, fold: Fold) -> Finished | Failure:
    """Run a job in a worker."""

    def checked() -> Finished | Failure:
        start_watching(job.source)
        if version_of(job.source) != job.version:
            return Failure("the worker's code for this method differs from the runner's")
        pin_threads(len(sys.modules))  # loading the method may have brought another library
        return Finished(execute(job, fold), opened_so_far(job.source))

    return guarded(checked)
