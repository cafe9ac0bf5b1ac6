"""Defines forests and boosted trees with a grid, seven cells of which come from each fit.

Settings that are not named here are the libraries' defaults.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Protocol, Self

import numpy as np
from pydantic import Field

from elmbench.arrays import Floats, Ints
from elmbench.methods.base import Count, Outcome, Positive, in_groups
from elmbench.methods.boosters import CatBoostTrees, LightGBMTrees
from elmbench.methods.rivals import Rival, seed_of
from elmbench.parts.network import ByBestScore
from elmbench.parts.training import TrainingSet
from elmbench.solver import decode

ROUNDS = [10, 20, 40, 70, 100, 150, 200]
#: Below this many rounds CatBoost changes its other defaults, so fewer are cut from a fit of these.
FEWEST_CATBOOST_ROUNDS = 200


class _Grown(Protocol):
    def predict_proba(self, X: Floats, size: int, /) -> Floats:
        """Give the class probabilities of the trees once they are cut back to `size`."""


@dataclass(frozen=True)
class _Cut(ByBestScore):
    """Trees that are cut back to one size."""

    trees: _Grown
    size: int

    def scores(self, X: Floats) -> Floats:
        shares = self.trees.predict_proba(X, self.size)
        return shares[:, 1:] - shares[:, :1] if shares.shape[1] == 2 else shares


class _Trees(Rival):
    """Trees that are grown once for all the values of their one `shared` parameter."""

    balanced: bool

    divisible = False

    @property
    def size(self) -> int:
        """The value of the shared parameter."""
        return int(getattr(self, self.shared[0]))

    def grown(self, train: TrainingSet) -> _Grown:
        """Grow trees that can be cut back to this cell's size, and to any smaller."""
        raise NotImplementedError

    def fit(self, train: TrainingSet) -> _Cut:
        return _Cut(self.grown(train), self.size)

    @classmethod
    def evaluate(
        cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats
    ) -> Iterator[Outcome]:
        def from_one_fit(own: Sequence[Self]) -> Iterator[Outcome]:
            trees = max(own, key=lambda cell: cell.size).grown(train)
            for cell in own:
                scores = _Cut(trees, cell.size).scores(X_test)
                yield Outcome(decode(scores), scores=scores)

        return in_groups(
            cells, lambda cell: repr(cell.model_dump(exclude=set(cls.shared))), from_one_fit
        )


@dataclass(frozen=True)
class _WholeForest:
    """A fully grown forest of scikit-learn's, with the nodes of all trees in one numbering."""

    forest: Any
    roots: Ints
    parents: Ints
    parent_rows: Floats  # infinite for a root
    shares: Floats

    @classmethod
    def of(cls, forest: Any) -> "_WholeForest":
        trees = [estimator.tree_ for estimator in forest.estimators_]
        ends = np.cumsum([tree.node_count for tree in trees])
        roots, parents = np.append(0, ends[:-1]), np.arange(ends[-1])
        for root, tree in zip(roots, trees, strict=True):
            inner = np.flatnonzero(tree.children_left >= 0)
            for children in (tree.children_left, tree.children_right):
                parents[root + children[inner]] = root + inner
        parent_rows = np.concatenate([tree.n_node_samples for tree in trees]).astype(float)[parents]
        parent_rows[roots] = np.inf
        shares = np.concatenate([tree.value[:, 0] for tree in trees])
        return cls(forest, roots, parents, parent_rows, shares)

    def predict_proba(self, X: Floats, size: int, /) -> Floats:
        """Let the trees vote as if no node of fewer than `size` rows had been split."""
        stops = np.where(self.parent_rows < size, self.parents, np.arange(len(self.parents)))
        while ((higher := stops[stops]) != stops).any():
            stops = higher
        rows, votes = np.ascontiguousarray(X, dtype=np.float32), 0.0
        for root, estimator in zip(self.roots, self.forest.estimators_, strict=True):
            votes += self.shares[stops[root + estimator.tree_.apply(rows)]]
        return np.asarray(votes / len(self.roots))


class Forest(_Trees):
    """A random forest, with or without class weights."""

    max_features: Literal["sqrt"] | Annotated[float, Field(gt=0, le=1)]
    min_samples_split: Annotated[int, Field(ge=2)]
    n_estimators: Count = 100

    grid: ClassVar[Mapping[str, Sequence[Any]]] = {
        "balanced": [False, True],
        "max_features": ["sqrt", 0.5],
        "min_samples_split": [2, 5, 10, 20, 50, 100, 200],
    }
    shared = ("min_samples_split",)
    compact_inputs = True
    class_name: ClassVar[str] = "RandomForestClassifier"

    def grown(self, train: TrainingSet) -> _WholeForest:
        """Grow the trees in full."""
        from sklearn import ensemble

        forest = getattr(ensemble, self.class_name)(
            self.n_estimators,
            max_features=self.max_features,
            class_weight="balanced" if self.balanced else None,
            random_state=seed_of(train),
        )
        return _WholeForest.of(forest.fit(train.X, train.y))


class ExtraTrees(Forest):
    """Extremely randomised trees, with or without class weights."""

    class_name = "ExtraTreesClassifier"


class LightGBM(_Trees):
    """LightGBM, with or without class weights."""

    num_leaves: Annotated[int, Field(ge=2)]
    n_estimators: Count
    learning_rate: Positive = 0.1
    min_child_samples: Count = 20

    grid: ClassVar[Mapping[str, Sequence[Any]]] = {
        "balanced": [False, True],
        "num_leaves": [4, 31],
        "n_estimators": ROUNDS,
    }
    shared = ("n_estimators",)
    libraries = ("lightgbm",)
    raw_inputs = True

    def grown(self, train: TrainingSet) -> LightGBMTrees:
        """Boost for this cell's number of rounds."""
        settings = {name: getattr(self, name) for name in LightGBM.model_fields}
        return LightGBMTrees.fit(train, seed_of(train), **settings)


class CatBoost(_Trees):
    """CatBoost, with or without class weights."""

    depth: Count
    iterations: Count
    learning_rate: Positive = 0.1

    grid: ClassVar[Mapping[str, Sequence[Any]]] = {
        "balanced": [False, True],
        "depth": [3, 6],
        "iterations": ROUNDS,
    }
    shared = ("iterations",)
    libraries = ("catboost",)
    raw_inputs = True

    def grown(self, train: TrainingSet) -> CatBoostTrees:
        """Boost for at least this cell's number of rounds."""
        settings = {name: getattr(self, name) for name in CatBoost.model_fields}
        settings["iterations"] = max(self.iterations, FEWEST_CATBOOST_ROUNDS)
        return CatBoostTrees.fit(train, seed_of(train), **settings)
