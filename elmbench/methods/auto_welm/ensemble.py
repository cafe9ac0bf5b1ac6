"""Fit unlike layers and trees, stack them on held-out scores, and set the threshold."""

from collections.abc import Sequence
from importlib import import_module
from typing import ClassVar, Self

import numpy as np

from elmbench.arrays import Floats
from elmbench.methods.auto_welm.blend import Blend, scaled
from elmbench.methods.auto_welm.candidates import CS, FOLDS, TREES_A_FOLD, Trials
from elmbench.methods.auto_welm.forest import MOST_INPUTS_TRIED, Forest
from elmbench.methods.auto_welm.recipes import MOST_INPUTS, RECIPES, nodes_for
from elmbench.methods.auto_welm.sampling import MOST_ROWS, at_true_rates, thinned
from elmbench.methods.auto_welm.stacking import stacked_shares
from elmbench.methods.auto_welm.threshold import best_offsets
from elmbench.methods.base import FLOPS, HeldOut, Method, Model, Shape, TrainingSet

FOREST_SHARE = 4.0  # as many layers', until the held-out scores say otherwise
SMALLEST_SHARE = 0.02  # of the best member's; a member below it is pruned
N_LAYERS = len(RECIPES)


class AutoWELM(Method):
    """Weighted ELMs and trees, stacked and thresholded on held-out scores. No settings."""

    results_revision: ClassVar[int] = 3

    def fit(self, train: TrainingSet) -> Blend:
        """On a sample of the common classes, if the table is long."""
        return _fit(thinned(train)[0])[0]

    def fit_with_held_out(self, train: TrainingSet) -> tuple[Model, HeldOut | None]:
        """With the scores that the blend and the threshold were chosen on."""
        if type(self).fit is not AutoWELM.fit:  # a subclass's fit may be another
            return super().fit_with_held_out(train)
        sample, rows = thinned(train)
        model, held_out = _fit(sample)
        return model, held_out if sample is train else at_true_rates(held_out, rows, train, model)

    @classmethod
    def warm_up(cls) -> None:
        """Load what the folds, the trees and the stack import."""
        for module in (
            "sklearn.model_selection",
            "sklearn.neighbors",
            "sklearn.tree",
            "scipy.optimize",
        ):
            import_module(module)

    def planned_fits(self) -> int:
        """Each layer at each C."""
        return N_LAYERS * len(CS)

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Each decomposition with its layer and outputs, the trees, and the test."""
        rows, inputs = min(shape.rows, MOST_ROWS), min(shape.inputs, MOST_INPUTS)
        l, n_trees = nodes_for(rows), FOLDS * TREES_A_FOLD
        decompositions = N_LAYERS + FOLDS * sum(bool(recipe.stretch) for recipe in RECIPES)
        a_row = 4 * inputs + 3 * l + 2 * len(CS) * shape.outputs + 300
        layers = decompositions * (rows * l * a_row + 10 * min(l, rows) ** 3)
        trees = n_trees * (2e7 + 3e3 * rows * min(inputs / 2, MOST_INPUTS_TRIED))
        test = shape.test_rows * (N_LAYERS * l * (2 * inputs + 300) + 5e3 * n_trees)
        return (layers + trees + test) / FLOPS

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        """The views, the trees at their largest, and one layer's H and outputs at a time."""
        rows, inputs = min(shape.rows, MOST_ROWS), min(shape.inputs, MOST_INPUTS)
        l, trees = nodes_for(rows), FOLDS * TREES_A_FOLD * (16 + shape.classes)
        a_row = 6 * l + 6 * shape.inputs + (5 * len(CS) + 3 * N_LAYERS) * shape.outputs + trees
        unfitted = shape.rows * shape.inputs + (shape.rows + shape.test_rows) * 2 * shape.outputs
        return 8.0 * (rows * a_row + l * (2 * N_LAYERS * inputs + 6 * l) + unfitted)


def _fit(train: TrainingSet) -> tuple[Blend, HeldOut]:
    trials = Trials(train)
    candidates, y = list(trials.candidates(RECIPES)), train.y[trials.rows]
    usual = np.array([FOREST_SHARE if isinstance(c.member, Forest) else 1.0 for c in candidates])
    shares = pruned(stacked_shares(np.array([c.held_out for c in candidates]), y, usual))
    kept = [(share, c) for share, c in zip(shares, candidates, strict=True) if share]
    held_out = np.sum([share * c.held_out for share, c in kept], axis=0)
    intercept = np.sum([share * c.intercept for share, c in kept], axis=0)
    members = tuple(scaled(c.member, share) for share, c in kept)
    offsets = best_offsets(held_out, y)
    blend = Blend(members, intercept + offsets, train.X.min(axis=0), train.X.max(axis=0))
    return blend, HeldOut(trials.rows, held_out + offsets)


def pruned(shares: Floats) -> Floats:
    """Shares that sum to 1, and are 0 for members far behind the best."""
    kept = np.where(shares < SMALLEST_SHARE * shares.max(), 0, shares)
    return np.asarray(kept / kept.sum())
