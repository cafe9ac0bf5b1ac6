"""Draws the layers and trees that may join auto-welm's blend, each with its held-out scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Literal

import numpy as np
from scipy.linalg import blas, block_diag
from scipy.special import softmax

from elmbench.arrays import Floats, Ints
from elmbench.datasets.dataset import Split
from elmbench.datasets.splits import inner_splits
from elmbench.parts.ensembles import Behind, Scorer
from elmbench.parts.layers import (
    Activation,
    Chain,
    Chosen,
    HiddenLayer,
    Kernel,
    Layer,
    Radial,
    Ranked,
    Shrunk,
    Standardised,
    Whitened,
)
from elmbench.parts.level_rates import LevelRates
from elmbench.parts.network import Network
from elmbench.parts.training import TrainingSet
from elmbench.parts.trees import BoostedTrees, Forest, boost, grow, relevance_of
from elmbench.parts.weights import row_weights
from elmbench.seeds import Seeds
from elmbench.solver import LeaveOneOut, encode
from elmbench.solver.leave_one_out import betas_of_each

MOST_INPUTS = 256  # bounds the inputs of the nodes and of the neighbour search on a wide table
MIXED = 5  # a row and its four nearest
SEARCHED_AT_ONCE = 64  # rows, so that their distances stay in the cache
MILD = 0.5
LONG = 2000  # from this many rows, speed matters more than the last member or digit

CS = tuple(10 ** np.arange(0, 5.1, 0.5))  # for row weights that sum to 1
INTERCEPT = 10.0  # a constant column this large is hardly penalised
SHARPNESS = 0.25
FOLDS = 5
BOOSTED_FROM = 50  # rare rows; with fewer, boosted trees gain no Gmean
LOG_ODDS_UNIT = 4.0  # brings log-odds to about the scale of the other members' scores

# A draft takes half the time. It keeps the folds and the members, so its threshold and calibration
# are chosen as the full fit's are. With less of each member, it errs toward worse figures.
DRAFT_TREES, DRAFT_NODES = 0.4, 0.6  # as shares of the usual numbers
DRAFT_PACE = 2  # of boosting


class Mixtures:
    """A source of points to place nodes on, so that a model does not reveal its training rows.

    Each point is a random convex combination of a row and its nearest different rows. Those may be
    of any class. Mixing within a class would tell a node the label of a row that is later held out,
    which with many inputs inflates the held-out scores and so the threshold.
    """

    def __init__(self, X: Floats, seeds: Seeds) -> None:
        some = X[:, seeds.rng("mixtures").permutation(X.shape[1])[:MOST_INPUTS]]
        Z, self._firsts, self._places = np.unique(
            Standardised.fit(some)(some), axis=0, return_index=True, return_inverse=True
        )
        # On a grid of values many rows are equally near, and rounding must not pick among them.
        Z += 1e-4 * seeds.rng("ties").standard_normal(Z.shape)
        self._X, self._Z, self._halves = X, Z, np.vecdot(Z, Z) / 2

    def near(self, rows: Ints, rng: np.random.Generator) -> Floats:
        """Draw one point near each of the rows."""
        places, again = np.unique(self._places.ravel()[rows], return_inverse=True)
        parts = np.split(places, range(SEARCHED_AT_ONCE, len(places), SEARCHED_AT_ONCE))
        neighbours = np.concatenate([self._neighbours(part) for part in parts])[again]
        shares = rng.dirichlet(np.ones(neighbours.shape[1]), len(rows))
        return np.asarray(np.einsum("rk,rki->ri", shares, self._X[neighbours]))

    def _neighbours(self, places: Ints) -> Ints:
        """Find the rows nearest to these different rows. Most rows of a long table need none."""
        nearness = self._Z[places] @ self._Z.T
        nearness -= self._halves
        found = []
        for _ in range(min(MIXED, len(self._Z))):  # for so few, quicker than a partition
            found.append(nearness.argmax(axis=1))
            nearness[np.arange(len(places)), found[-1]] = -np.inf
        return np.sort(self._firsts[np.column_stack(found)], axis=1)


@dataclass(frozen=True)
class Recipe:
    """The settings by which one of auto-welm's layers is drawn and its rows are weighted."""

    name: str
    view: type[Standardised | Whitened | Ranked]
    nodes: Literal["linear"] | Activation | Kernel
    scale: float = 1.0
    inputs_a_node: int | None = None
    balance: float = 1.0  # a row weighs its class's size to the power of minus this
    stretch: float = 0.0  # an input is multiplied by its relevance to this power

    def draw(
        self,
        train: TrainingSet,
        mixtures: Mixtures,
        chances: Floats,
        relevance: Floats | None = None,
    ) -> Chain:
        """Draw the layer for these training rows.

        `chances` gives each row's probability of carrying a node. Only a layer with a `stretch`
        takes the inputs' `relevance`.
        """
        if self.nodes == "linear":
            return Chain((self.view.fit(train.X), Shrunk()))
        rng, n_rows = train.seeds.rng("layer", self.name), len(train.y)
        l = round(nodes_for(n_rows) * (DRAFT_NODES if train.draft else 1))
        view = self._view(train, relevance, rng)
        if self.nodes == "gaussian" or self.nodes == "laplacian":
            centres = mixtures.near(
                rng.choice(n_rows, min(l, n_rows), replace=False, p=chances), rng
            )
            radial = Radial.around(view(centres), self.nodes, self.scale)
            return Chain((view, replace(radial, quick=n_rows >= LONG)))
        anchors = mixtures.near(
            rng.choice(n_rows, l, p=chances if self.nodes == "tanh" else None), rng
        )
        nodes = HiddenLayer.through(view(anchors), self.nodes, self.scale, rng, self.inputs_a_node)
        return Chain((view, replace(nodes, quick=n_rows >= LONG), Shrunk()))

    def _view(
        self, train: TrainingSet, relevance: Floats | None, rng: np.random.Generator
    ) -> Layer:
        X, columns = train.X, None
        if X.shape[1] > MOST_INPUTS:
            ranking = rng.permutation(X.shape[1]) if relevance is None else np.argsort(-relevance)
            columns = np.sort(ranking[:MOST_INPUTS])
            X, relevance = X[:, columns], None if relevance is None else relevance[columns]
        view = Ranked.fit(X, train.anonymous) if self.view is Ranked else self.view.fit(X)
        if relevance is not None and isinstance(view, Standardised):
            view = replace(view, factor=view.factor * relevance**self.stretch)
        return view if columns is None else Chain((Chosen(columns), view))


RECIPES = (
    Recipe("linear", Standardised, "linear"),
    Recipe("ranked tanh", Ranked, "tanh"),
    Recipe("whitened tanh", Whitened, "tanh", 0.5),
    Recipe("wide whitened bells", Whitened, "bump", 0.5),
    Recipe("narrow whitened bells", Whitened, "bump"),
    Recipe("bells", Standardised, "bump", 0.5),
    Recipe("sparse tanh", Standardised, "tanh", 2.0, inputs_a_node=3, balance=MILD),
    Recipe("whitened Gaussian", Whitened, "gaussian", balance=MILD),
    Recipe("ranked Laplacian", Ranked, "laplacian", 2.0, balance=MILD),
    Recipe("stretched Laplacian", Standardised, "laplacian", 2.0, balance=MILD, stretch=1.0),
    Recipe("stretched Gaussian", Standardised, "gaussian", 2.0, balance=MILD, stretch=0.5),
)


#: On a long table the trees find what the other layers would, in less time.
_LEAN = ("linear", "whitened tanh", "bells", "sparse tanh", "whitened Gaussian", "ranked Laplacian")


def recipes_for(n_rows: int) -> tuple[Recipe, ...]:
    """Choose the layers to draw, which are fewer on a long table."""
    return tuple(recipe for recipe in RECIPES if n_rows < LONG or recipe.name in _LEAN)


def nodes_for(n_rows: int) -> int:
    """Give a layer's number of nodes: a tenth of the rows, kept between 256 and 512."""
    return min(max(n_rows // 10, 256), 512)


def trees_a_fold(n_rows: int) -> int:
    """Give the number of trees that the forest grows in each fold."""
    return 30 if n_rows < LONG else 20


@dataclass(frozen=True)
class Candidate:
    """A possible member of the blend: one layer's fits blended over C, or a tree ensemble."""

    member: Scorer
    intercept: Floats
    held_out: Floats  # of the judged rows, in their order in the training set


class Trials:
    """A fitter of candidates on one training set, which scores them all on the same `rows`."""

    def __init__(self, train: TrainingSet) -> None:
        self._train, seeds = train, train.seeds.child("folds")
        self._mixtures = Mixtures(train.X, train.seeds)
        grouped = inner_splits(train.y, FOLDS, seeds, train.grouping) if train.grouping else ()
        self._grouped = () if train.allows_leave_one_out else grouped
        self._folds = grouped or inner_splits(train.y, FOLDS, seeds, None)
        self.rows = _tested(self._folds) if self._folds else np.arange(len(train.y))
        # The folds' trees serve as the model too, but in time none has seen the latest rows.
        self._fitted = [fold.train for fold in self._folds]
        self._final = slice(None)
        if len(self.rows) < len(train.y):
            self._fitted.append(np.arange(len(train.y)))
            self._final = slice(-1, None)
        self._rates, self._inputs = _with_level_rates(train, self._folds, self._fitted)
        a_fold = round(trees_a_fold(len(train.y)) * (DRAFT_TREES if train.draft else 1))
        self._trees = []
        for number, (X, rows) in enumerate(zip(self._inputs, self._fitted, strict=True)):
            is_fold = number < len(self._folds)
            count, name = (a_fold, number) if is_fold else (FOLDS * a_fold, "all")
            self._trees.append(grow(X[rows], train.y[rows], count, seeds.integer(name)))
        self._final_trees = list(chain(*self._trees[self._final]))

    def layers(self, recipes: Sequence[Recipe]) -> Iterator[Candidate]:
        """Yield a fitted candidate for each recipe."""
        for recipe in recipes:
            if recipe.stretch and self._folds:
                yield self._stretched(recipe)
            else:
                layer = recipe.draw(self._train, self._mixtures, row_weights(self._train.y))
                weights = row_weights(self._train.y, recipe.balance)
                yield blend_over_c(layer, self._train, weights, recipe.balance, self._grouped)

    def trees(self) -> Iterator[Candidate]:
        """Yield the forest, and then boosted trees for two classes with enough rare rows.

        There is no forest if one row in each class leaves no folds.
        """
        if self._folds:
            yield self._forest()
        if self._train.n_classes == 2 and self._train.class_sizes.min() >= BOOSTED_FROM:
            yield self._boosted()

    def _forest(self) -> Candidate:
        n_classes = self._train.n_classes
        parts = [
            Forest.of(trees, n_classes).scores(X[fold.test])
            for trees, X, fold in zip(self._trees, self._inputs, self._folds, strict=False)
        ]
        return self._on_rates(Forest.of(self._final_trees, n_classes), parts, 1)

    def _boosted(self) -> Candidate:
        y = self._train.y
        fitted, judged = np.zeros((2, len(self._fitted), len(y)), dtype=bool)
        for number, rows in enumerate(self._fitted):
            fitted[number, rows] = True
        for number, fold in enumerate(self._folds):
            judged[number, fold.test] = True
        rng, pace = self._train.seeds.rng("boosting"), DRAFT_PACE if self._train.draft else 1
        found = boost(self._inputs, y, fitted, judged, rng, pace)
        parts = [
            scores[fold.test, None] for scores, fold in zip(found.scores, self._folds, strict=False)
        ]
        return self._on_rates(BoostedTrees.mean(found.fits[self._final]), parts, LOG_ODDS_UNIT)

    def _on_rates(self, trees: Scorer, parts: Sequence[Floats], unit: float) -> Candidate:
        held_out = _in_row_order(parts, self._folds) / unit
        member = Behind(self._rates, trees) if len(self._rates.columns) else trees
        return Candidate(member.scaled(1 / unit), np.zeros(held_out.shape[1]), held_out)

    @cached_property
    def _relevances(self) -> list[Floats]:
        """The relevance of each input, by each fold's trees and then by the final model's."""
        by_fit = (*self._trees[: len(self._folds)], self._final_trees)
        relevances, kept = np.zeros((len(by_fit), self._train.X.shape[1])), self._rates.kept
        relevances[:, kept] = [relevance_of(trees, len(kept)) for trees in by_fit]
        return list(relevances)

    def _stretched(self, recipe: Recipe) -> Candidate:
        """Fit a layer whose inputs are scaled by their relevance.

        Relevance is learnt from the labels, so each fold is scored with that of its own trees.
        """
        train, chances = self._train, row_weights(self._train.y)
        *by_fold, whole = (
            recipe.draw(train, self._mixtures, chances, relevance) for relevance in self._relevances
        )
        parts = [
            _outputs(_hidden(layer, train.X)[0], train, recipe.balance, [fold])[0]
            for layer, fold in zip(by_fold, self._folds, strict=True)
        ]
        weights = row_weights(train.y, recipe.balance)
        return blend_over_c(whole, train, weights, recipe.balance, self._folds, parts)


def _with_level_rates(
    train: TrainingSet, folds: Sequence[Split], fitted: Sequence[Ints]
) -> tuple[LevelRates, list[Floats]]:
    """Give the class rates of category levels for new rows, and the inputs of each fit.

    No row's label shows in its inputs.
    """
    targets, parts = (train.targets + 1) / 2, np.full(len(train.y), -1)
    columns = np.array(train.origins.numbered if train.origins else (), dtype=np.intp)
    # With the rates beside them, those columns' indicators would only distract the trees.
    source = train.origins.source if train.origins else np.arange(train.X.shape[1])
    kept = np.union1d(np.flatnonzero(~np.isin(source, source[columns])), columns)
    rates = LevelRates.fit(train.X, targets, kept, columns)
    if not len(columns):
        return rates, [train.X] * len(fitted)
    for number, fold in enumerate(folds):
        parts[fold.test] = number
    return rates, [rates.unseen(train.X, targets, rows, parts) for rows in fitted]


def blend_over_c(
    layer: Chain,
    train: TrainingSet,
    weights: Floats,
    balance: float,
    splits: Sequence[Split] = (),
    parts: Sequence[Floats] = (),
    Cs: Sequence[float] = CS,
) -> Candidate:
    """Fit the layer at every C, and blend the fits by their weighted held-out error.

    That error is on each row left out in turn, or on the test parts of `splits`, whose rows are
    weighted anew by `balance` and whose outputs may be given as `parts`.
    """
    (H, mixing), y = _hidden(layer, train.X), train.y
    if splits:
        (betas,) = betas_of_each(H, train.targets, weights[None], Cs)
        parts = parts or _outputs(H, train, balance, splits, Cs)
        held_out, y = _in_row_order(parts, splits), y[_tested(splits)]
        weights = row_weights(y, balance)
    else:
        fits = LeaveOneOut(H, train.targets, weights, Cs)
        betas, held_out = fits.betas(), fits.outputs(train.copies)
    errors = np.square(held_out - encode(y, train.n_classes)).mean(axis=2) @ weights
    # A tempered Gaussian likelihood: the more rows count, the more a lower error is believed.
    merits = -SHARPNESS / (weights @ weights) * np.log(errors + 1e-4)
    shares = softmax(merits)
    beta = np.tensordot(shares, betas, axes=1)
    member = Network(layer, beta[:-1] if mixing is None else mixing @ beta[:-1])
    return Candidate(member, INTERCEPT * beta[-1], np.tensordot(shares, held_out, axes=1))


def _hidden(layer: Chain, X: Floats) -> tuple[Floats, Floats | None]:
    """Give H with a constant column, and the matrix that mixed any radial nodes' outputs."""
    outputs, nodes = layer(X), layer.steps[-1]
    H = np.empty((len(X), outputs.shape[1] + 1))
    H[:, :-1], H[:, -1] = outputs, INTERCEPT
    if not isinstance(nodes, Radial):
        return H, None
    mixing = nodes.mixing()
    # It is triangular, so the product takes half the work, and can be made in place.
    return blas.dtrmm(1.0, block_diag(mixing, 1), H.T, trans_a=1, overwrite_b=1).T, mixing


def _outputs(
    H: Floats, train: TrainingSet, balance: float, splits: Sequence[Split], Cs: Sequence[float] = CS
) -> list[Floats]:
    """Fit on each split's training rows, and give its test rows' outputs as (C, row, column)."""
    weights = np.zeros((len(splits), len(H)))
    for split_weights, split in zip(weights, splits, strict=True):
        split_weights[split.train] = row_weights(train.y[split.train], balance)
    betas = betas_of_each(H, train.targets, weights, Cs)
    return [H[split.test] @ beta for split, beta in zip(splits, betas, strict=True)]


def _tested(splits: Sequence[Split]) -> Ints:
    return np.sort(np.concatenate([split.test for split in splits]))


def _in_row_order(parts: Sequence[Floats], splits: Sequence[Split]) -> Floats:
    order = np.argsort(np.concatenate([split.test for split in splits]))
    return np.concatenate(parts, axis=-2)[..., order, :]
