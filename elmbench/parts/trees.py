"""Grows the trees of auto-welm: extremely randomised ones (Geurts et al., 2006), and boosted.

The boosted trees are oblivious: each asks one question at each depth, so it is a table of 2^depth
values. That makes it quick to grow and to apply with NumPy alone, and plain to store.
"""

import warnings
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from elmbench.arrays import Bools, Floats, Ints
from elmbench.parts.weights import balanced
from elmbench.saving import saved_as

Complexes = NDArray[np.complex128]

MOST_INPUTS_TRIED = 64  # at a split; otherwise half of them
LEAF = -1
PATHS_AT_ONCE = 2**14  # so that their arrays stay in the cache
STEPS_AT_ONCE = 4

BINS = 48
DEPTH = 4
RATE = 0.12
MOST_ROUNDS = 200
PATIENCE = 20  # rounds without a lower held-out loss
RIDGE = 3.0  # on a leaf's value
TRIED = 6, 24  # the fewest and the most inputs tried at a depth; between them, a quarter of all


@saved_as("forest")
@dataclass(frozen=True)
class Forest:
    """Trees whose nodes are all in one numbering, in which a child comes after its parent."""

    roots: Ints
    inputs: Ints  # the one that a node looks at, or LEAF
    cuts: Floats  # a larger value goes to the second child
    children: Ints  # (node, 2); a leaf has its row of `votes` instead
    votes: Floats  # laid out as targets are

    def __post_init__(self) -> None:
        # A damaged model file must not send a row round in a circle.
        branches = np.flatnonzero(self.inputs != LEAF)
        if (self.children[branches] <= branches[:, None]).any():
            raise ValueError("a node of a tree comes before its parent")

    @classmethod
    def of(cls, trees: Sequence[Any], n_classes: int) -> "Forest":
        """Make a forest of fitted scikit-learn trees, which may each lack some of the classes."""
        sizes = np.array([tree.tree_.node_count for tree in trees])
        roots = np.cumsum(sizes) - sizes
        inputs, children, shares = [], [], [np.eye(n_classes)]
        n_votes = n_classes
        for root, tree in zip(roots, trees, strict=True):
            nodes, known = tree.tree_, tree.classes_.astype(int)
            is_leaf, values = nodes.children_left < 0, nodes.value[:, 0]
            # Most leaves hold one class, and share that class's vote.
            mixed = is_leaf & (np.count_nonzero(values, axis=1) > 1)
            votes = np.where(mixed, n_votes + np.cumsum(mixed) - 1, known[values.argmax(axis=1)])
            shares.append(values[mixed] @ shares[0][known])
            n_votes += int(mixed.sum())
            pairs = root + np.column_stack([nodes.children_left, nodes.children_right])
            children.append(np.where(is_leaf[:, None], votes[:, None], pairs).astype(np.int32))
            inputs.append(np.where(is_leaf, LEAF, nodes.feature).astype(np.int32))
        targets = 2 * np.concatenate(shares) - 1
        return cls(
            roots,
            np.concatenate(inputs),
            np.concatenate([tree.tree_.threshold for tree in trees]),
            np.concatenate(children),
            targets[:, 1:] if n_classes == 2 else targets,
        )

    def scores(self, X: Floats) -> Floats:
        """Give the trees' mean vote for each row."""
        values, total = _single(X).ravel(), np.zeros((len(X), self.votes.shape[1]))
        starts = np.arange(len(X)) * X.shape[1]
        count = max(PATHS_AT_ONCE // max(len(X), 1), 1)
        for roots in np.split(self.roots, range(count, len(self.roots), count)):
            leaves = self._leaves(values, np.repeat(roots, len(X)), np.tile(starts, len(roots)))
            for vote_rows in self.children[leaves, 0].reshape(len(roots), len(X)):
                total += self.votes.take(vote_rows, axis=0)
        return total / len(self.roots)

    def _leaves(self, values: Floats, nodes: Ints, starts: Ints) -> Ints:
        """Follow each path from its node to a leaf. Its row's `values` begin at its `starts`."""
        inputs, onward, is_branch = self._steps
        leaves, moving = nodes.copy(), np.arange(len(nodes))
        while len(moving):
            for _ in range(STEPS_AT_ONCE):
                larger = values.take(starts + inputs.take(nodes)) > self.cuts.take(nodes)
                nodes = onward.take(nodes + nodes + larger)
            leaves[moving] = nodes
            going = np.flatnonzero(is_branch.take(nodes))
            moving, nodes, starts = moving.take(going), nodes.take(going), starts.take(going)
        return leaves

    @cached_property
    def _steps(self) -> tuple[Ints, Ints, Bools]:
        """Each node's input, its two next nodes, and whether it is a branch.

        A leaf leads to itself, so that finished paths need not be sorted out at every step.
        """
        is_branch, nodes = self.inputs != LEAF, np.arange(len(self.inputs))
        onward = np.where(is_branch[:, None], self.children, nodes[:, None])
        return self.inputs.clip(0).astype(np.intp), onward.astype(np.intp).ravel(), is_branch

    def scaled(self, share: float) -> "Forest":
        """Give a copy whose scores are multiplied by `share`."""
        return replace(self, votes=share * self.votes)


def grow(X: Floats, y: Ints, n_trees: int, seed: int) -> list[Any]:
    """Grow extremely randomised trees to full depth, with the same total weight for each class."""
    from sklearn import config_context  # here, so that `predict` starts quickly
    from sklearn.tree import ExtraTreeClassifier

    rows, weights = np.asfortranarray(_single(X)), balanced(y)
    settings = {
        "criterion": "entropy",
        "max_features": min(max(X.shape[1] // 2, 1), MOST_INPUTS_TRIED),
        "random_state": np.random.RandomState(seed),
    }
    # On a small table the checks would take longer than the trees.
    with config_context(skip_parameter_validation=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        return [
            ExtraTreeClassifier(**settings).fit(rows, y, weights, check_input=False)
            for _ in range(n_trees)
        ]


def relevance_of(trees: Sequence[Any], n_inputs: int) -> Floats:
    """Give the first inputs' shares of the entropy that the trees removed, equal if it is none."""
    shares = np.mean([tree.feature_importances_[:n_inputs] for tree in trees], axis=0).clip(0)
    return np.asarray(shares if shares.any() else np.full(len(shares), 1 / len(shares)))


def _single(X: Floats) -> Any:
    """Convert to single precision, in which scikit-learn's trees compare values."""
    largest = np.finfo(np.float32).max
    return np.clip(X, -largest, largest).astype(np.float32)


@saved_as("boosted-trees")
@dataclass(frozen=True)
class BoostedTrees:
    """Oblivious trees whose leaf values add up to the score."""

    inputs: Ints  # (tree, depth)
    cuts: Floats  # a larger value sets that depth's bit of the leaf's number
    values: Floats  # (tree, leaf)

    @classmethod
    def mean(cls, fits: Sequence["BoostedTrees"]) -> "BoostedTrees":
        """Join several fits' trees into one model that gives their mean score."""
        inputs, cuts, values = map(np.concatenate, zip(*map(astuple, fits), strict=True))
        return cls(inputs, cuts, values / len(fits))

    def scores(self, X: Floats) -> Floats:
        """Give the second class's scores, as one column."""
        columns = np.ascontiguousarray(X.T)
        leaves = np.zeros((len(self.values), len(X)), dtype=np.uint8)
        for inputs, cuts in zip(self.inputs.T, self.cuts.T, strict=True):
            leaves += leaves + (columns[inputs] > cuts[:, None])
        firsts = self.values.shape[1] * np.arange(len(self.values))[:, None]
        return np.asarray(self.values.take(firsts + leaves).sum(axis=0))[:, None]

    def scaled(self, share: float) -> "BoostedTrees":
        """Give a copy whose scores are multiplied by `share`."""
        return replace(self, values=share * self.values)


@dataclass(frozen=True)
class Boosted:
    """Boosted fits with equally many trees. The scores are log-odds, less the class rate's."""

    fits: list[BoostedTrees]
    scores: Floats  # (fit, row)


def boost(
    inputs: Sequence[Floats],
    y: Ints,
    fitted: Bools,
    judged: Bools,
    rng: np.random.Generator,
    pace: float = 1.0,
) -> Boosted:
    """Boost trees on each of the `inputs`, with the rows that `fitted` marks, as (fit, row).

    They stop together, where the log loss of the `judged` rows is least. A greater `pace` takes
    longer steps, and as many times fewer.
    """
    n_fits, n_inputs = len(inputs), inputs[0].shape[1]
    cuts = _cuts(inputs[-1])
    bins = np.array(
        [[row.searchsorted(X[:, n]) for X in inputs] for n, row in enumerate(cuts)], dtype=np.uint8
    )
    starts = logit((fitted @ y + 0.5) / (fitted.sum(axis=1) + 1))[:, None]
    n_tried = min(int(np.clip(n_inputs // 4, *TRIED)), max(2 * n_inputs // 3, 1))
    # The fitted rows of all fits, row by row, so that successive sums go to different places.
    rows, fit_of = np.nonzero(fitted.T)
    fitted_places, fitted_y, fitted_starts = fit_of * len(y) + rows, y[rows], starts[fit_of, 0]
    fitted_bins = bins.reshape(n_inputs, -1).take(fitted_places, axis=1)
    signs = np.broadcast_to(1.0 - 2 * y, judged.shape)[judged]
    scores, fits = np.zeros(fitted.shape), np.arange(n_fits)
    trees: list[tuple[Any, Floats]] = []
    best_loss, best_rounds, best_scores = np.inf, 0, scores
    while len(trees) < min(MOST_ROUNDS / pace, best_rounds + PATIENCE / pace):
        chances = 1 / (1 + np.exp(-fitted_starts - scores.take(fitted_places)))
        # The loss's slope and curvature as one complex number, so that one pass sums both.
        terms = np.column_stack([fitted_y - chances, chances * (1 - chances)]).view(complex)[:, 0]
        leaves, asked = np.repeat(fits, len(y)).reshape(fitted.shape), []
        for depth in range(DEPTH):
            tried = rng.choice(n_inputs, n_tried, replace=False)
            sums = _sums(fitted_bins[tried], leaves.take(fitted_places), terms, n_fits << depth)
            below = sums.reshape(n_tried, n_fits, -1, BINS).cumsum(axis=-1)
            place, cut = np.divmod(_gains(below).reshape(n_fits, -1).argmax(axis=1), BINS - 1)
            leaves += leaves + (bins[tried[place], fits] > cut[:, None])
            asked.append((tried[place], cut))
        lower, both = below[place, fits, :, cut], below[place, fits, :, -1]
        totals = np.stack([lower, both - lower], axis=-1).reshape(n_fits, -1)
        values = pace * RATE * totals.real / (totals.imag + RIDGE)
        scores = scores + values.take(leaves)
        trees.append((asked, values))
        loss = np.log1p(np.exp(signs * (starts + scores)[judged])).sum()
        if loss < best_loss:
            best_loss, best_rounds, best_scores = loss, len(trees), scores
    questions, tables = (np.array(part) for part in zip(*trees[:best_rounds], strict=True))
    used, numbers = questions.transpose(2, 3, 0, 1)
    found = [BoostedTrees(used[n], cuts[used[n], numbers[n]], tables[:, n]) for n in fits]
    return Boosted(found, best_scores)


def _cuts(X: Floats) -> Floats:
    """Give BINS - 1 rising cuts for each input, each midway between two values that occur.

    An input with too few values is padded with the largest float32.
    """
    cuts = np.full((X.shape[1], BINS - 1), np.finfo(np.float32).max, dtype=float)
    for input_cuts, values in zip(cuts, X.T, strict=True):
        distinct = np.unique(values)
        below = np.arange(len(distinct))
        if len(distinct) > BINS:
            below = np.unique(distinct.searchsorted(np.quantile(values, np.arange(1, BINS) / BINS)))
        below = below[below < len(distinct) - 1]
        input_cuts[: len(below)] = (distinct[below] + distinct[below + 1]) / 2
    return cuts


def _sums(bins: Ints, leaves: Ints, terms: Complexes, n_leaves: int) -> Complexes:
    """Sum the rows' terms by their leaf and their bin of each input, as (input, leaf and bin)."""
    sums = np.zeros((len(bins), n_leaves * BINS), dtype=complex)
    firsts = (BINS * leaves).astype(np.uint16)  # which is quicker to add to than 64 bits
    for input_sums, input_bins in zip(sums, bins, strict=True):
        np.add.at(input_sums, (firsts + input_bins).astype(np.intp), terms)
    return sums


def _gains(below: Complexes) -> Floats:
    """Give how much each cut would lower the loss, as (fit, input, cut), up to a constant.

    `below` has the terms' sums up to each bin, as (input, fit, leaf, bin).
    """
    lower, upper = (
        np.square(side.real) / (side.imag + RIDGE) for side in (below, below[..., -1:] - below)
    )
    # Rounded, so that the order of a sum cannot choose between equal cuts.
    return np.asarray((lower + upper).sum(axis=2)[..., :-1].swapaxes(0, 1).round(9))
