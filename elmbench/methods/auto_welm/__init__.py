"""Defines auto-welm, which stacks varied layers and trees on held-out scores.

It sets its threshold on the same scores.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import ClassVar, Self

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.datasets.splits import thinned_rows
from elmbench.methods.auto_welm.candidates import (
    CS,
    FOLDS,
    LONG,
    MILD,
    MOST_INPUTS,
    RECIPES,
    Trials,
    nodes_for,
    recipes_for,
    trees_a_fold,
)
from elmbench.methods.auto_welm.threshold import best_offsets, softmax_offsets
from elmbench.methods.base import FLOPS, Method, Shape
from elmbench.parts.ensembles import Blend, stacked_shares
from elmbench.parts.training import HeldOut, TrainingSet
from elmbench.parts.trees import MOST_INPUTS_TRIED

TREES_SHARE = 4.0  # trees count as this many layers, until the held-out scores say otherwise
# One fold's trees score each held-out row, which understates the trees of all five folds together.
LONG_SHARES, LONG_PULL = (8.0, 24.0), 30.0  # of the forest and the boosted trees on a long table
SMALLEST_SHARE = 0.02  # of the best member's; a member below it is pruned
N_LAYERS = len(RECIPES)


class AutoWELM(Method):
    """Weighted ELMs and trees, stacked and thresholded on held-out scores. No settings."""

    results_revision: ClassVar[int] = 4
    compact_inputs = True
    most_rows: ClassVar[int] = 20_000  # a longer table is sampled down to this

    def fit(self, train: TrainingSet) -> Blend:
        """Fit the blend, on a sample of the common classes if there are over `most_rows` rows."""
        return _fit(thinned(train, self.most_rows)[0])[0]

    def fit_with_held_out(self, train: TrainingSet) -> tuple[Blend, HeldOut]:
        """Fit, and give the held-out scores that the blend and the threshold were chosen on."""
        sample, rows = thinned(train, self.most_rows)
        model, held_out = _fit(sample)
        return model, held_out if sample is train else at_true_rates(held_out, rows, train, model)

    @classmethod
    def warm_up(cls) -> None:
        """Load what the folds, the trees and the stack import."""
        for module in ("sklearn.model_selection", "sklearn.tree", "scipy.optimize"):
            import_module(module)

    def planned_fits(self) -> int:
        """Count one fit for each layer at each C."""
        return N_LAYERS * len(CS)

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the time of each layer's decompositions and outputs, the trees, and the test."""
        rows, inputs = min(shape.rows, cls.most_rows), min(shape.inputs, MOST_INPUTS)
        l, n_trees = nodes_for(rows), FOLDS * trees_a_fold(rows)
        decompositions = sum(1 + FOLDS if recipe.stretch else 1 for recipe in recipes_for(rows))
        a_row = 4 * inputs + 3 * l + 2 * len(CS) * shape.outputs + 300
        layers = decompositions * (rows * l * a_row + 10 * min(l, rows) ** 3)
        trees = n_trees * (2e7 + 3e3 * rows * min(inputs / 2, MOST_INPUTS_TRIED))
        test = shape.test_rows * (N_LAYERS * l * (2 * inputs + 300) + 5e3 * n_trees)
        return (layers + trees + test) / FLOPS

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the memory of the views, the trees at their largest, and one layer's work.

        Only one layer's H and outputs are held at a time.
        """
        rows, inputs = min(shape.rows, cls.most_rows), min(shape.inputs, MOST_INPUTS)
        l, trees = nodes_for(rows), FOLDS * trees_a_fold(rows) * (16 + shape.classes)
        a_row = 6 * l + 6 * shape.inputs + (5 * len(CS) + 3 * N_LAYERS) * shape.outputs + trees
        unfitted = shape.rows * shape.inputs + (shape.rows + shape.test_rows) * 2 * shape.outputs
        return 8.0 * (rows * a_row + l * (2 * N_LAYERS * inputs + 6 * l) + unfitted)


def _fit(train: TrainingSet) -> tuple[Blend, HeldOut]:
    trials = Trials(train)
    layers, trees = list(trials.layers(recipes_for(len(train.y)))), list(trials.trees())
    candidates, y = layers + trees, train.y[trials.rows]
    shares = shares_of(np.array([c.held_out for c in candidates]), y, len(trees))
    kept = [(share, c) for share, c in zip(shares, candidates, strict=True) if share]
    held_out = np.sum([share * c.held_out for share, c in kept], axis=0)
    intercept = np.sum([share * c.intercept for share, c in kept], axis=0)
    members = tuple(c.member.scaled(share) for share, c in kept)
    offsets = offsets_of(held_out, y)
    blend = Blend(members, intercept + offsets, train.X.min(axis=0), train.X.max(axis=0))
    return blend, HeldOut(trials.rows, held_out + offsets)


def shares_of(held_out: Floats, y: Ints, n_tree_kinds: int) -> Floats:
    """Give each candidate's share of the blend. `held_out` has the layers first, then the trees."""
    layers = [1.0] * (len(held_out) - n_tree_kinds)
    if n_tree_kinds < 2 or len(y) < LONG:
        return pruned(stacked_shares(held_out, y, np.array(layers + [TREES_SHARE] * n_tree_kinds)))
    return pruned(stacked_shares(held_out, y, np.array([*layers, *LONG_SHARES]), MILD, LONG_PULL))


def offsets_of(held_out: Floats, y: Ints) -> Floats:
    """Choose the offsets that are added to the blend's scores to set its threshold."""
    return (best_offsets if held_out.shape[1] == 1 else softmax_offsets)(held_out, y)


def pruned(shares: Floats) -> Floats:
    """Zero the shares that are far below the largest, and rescale the rest to sum to 1."""
    kept = np.where(shares < SMALLEST_SHARE * shares.max(), 0, shares)
    return np.asarray(kept / kept.sum())


def thinned(train: TrainingSet, most: int) -> tuple[TrainingSet, Ints]:
    """Give at most `most` rows and their indices, by cutting the largest classes to one size."""
    if len(train.y) <= most:
        return train, np.arange(len(train.y))
    rows = thinned_rows(train.y, most, train.seeds.rng("thinning"))
    return train.take(rows), rows


def at_true_rates(held_out: HeldOut, fitted: Ints, train: TrainingSet, model: Blend) -> HeldOut:
    """Extend the held-out scores of the `fitted` rows to the class rates of all of `train`."""
    rows = fitted[held_out.rows]
    if train.grouping:
        # The model has seen the other rows' groups or times, so the judged rows stand in for them.
        stands_for, y = np.bincount(train.y) / np.bincount(train.y[fitted]), train.y[rows]
        picks = np.concatenate(
            [
                np.resize(np.flatnonzero(y == label), round(size * stands_for[label]))
                for label, size in enumerate(np.bincount(y))
            ]
        )
        return HeldOut(rows[picks], held_out.scores[picks])
    rest = np.setdiff1d(np.arange(len(train.y)), fitted)
    scores = np.concatenate([held_out.scores, model.scores(train.X[rest])])
    return HeldOut(np.append(rows, rest), scores)
