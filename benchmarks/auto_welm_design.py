"""auto-welm with one part changed at a time, on data that is not the paper's.

Every candidate member is fitted once on each split, and the variants only blend them anew. With
--cache the fits are kept; empty that folder after a change to a recipe or to elmbench.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import eq

import numpy as np
from common import DATA, introduce, show
from joblib import Memory

from elmbench import metrics
from elmbench.arrays import Floats, Ints
from elmbench.datasets.catalogue import Catalogue
from elmbench.datasets.dataset import Dataset, Split
from elmbench.datasets.splits import draw, k_fold, subsample
from elmbench.fitting.fold import Fold, fold_of, training_set
from elmbench.methods.auto_welm import TREES_SHARE, AutoWELM, offsets_of, shares_of
from elmbench.methods.auto_welm.candidates import RECIPES, Recipe, Trials, recipes_for
from elmbench.methods.auto_welm.threshold import best_offsets
from elmbench.ranking import ranking_metrics
from elmbench.reading.yaml_file import shipped_configs
from elmbench.report.statistics import wilcoxon
from elmbench.run.benchmarks import load_benchmarks
from elmbench.run.config import read_config
from elmbench.seeds import Seeds
from elmbench.solver import decode

MOST_ROWS = 4000  # of a larger table's training part, and three times as many of its test part
FEW_RARE_ROWS, COMMON_ROWS = (6, 10, 15, 30, 60), 300

FOREST, BOOSTED = "forest", "boosted trees"

Part = Recipe | str


@dataclass(frozen=True)
class Variant:
    """Which members are blended, and how."""

    without: Callable[[Part], bool] = lambda part: False
    shares: Callable[[Floats, Ints, int], Floats] = shares_of
    offsets: Callable[[Floats, Ints], Floats] = offsets_of


def midway(scores: Floats, y: Ints) -> Floats:
    return -np.mean([scores[y == label].mean(axis=0) for label in np.unique(y)], axis=0)


def fixed_shares(scores: Floats, y: Ints, n_tree_kinds: int) -> Floats:
    shares = np.array([1.0] * (len(scores) - n_tree_kinds) + [TREES_SHARE] * n_tree_kinds)
    return shares / shares.sum()


VARIANTS = {
    "auto-welm": Variant(),
    "no trees": Variant(lambda part: part in (FOREST, BOOSTED)),
    "no boosted trees": Variant(lambda part: part == BOOSTED),
    "trees alone": Variant(lambda part: isinstance(part, Recipe)),
    "fixed shares": Variant(shares=fixed_shares),
    "threshold midway between the classes": Variant(offsets=midway),
    "the threshold rule of two classes for many": Variant(offsets=best_offsets),
    "no stretched layers": Variant(lambda part: bool(getattr(part, "stretch", 0))),
    **{f"without {recipe.name}": Variant(partial(eq, recipe)) for recipe in RECIPES},
}


def folds() -> Iterator[tuple[str, str, Fold]]:
    """Each split, with its kind of data and its data set."""
    for benchmark in load_benchmarks(read_config(shipped_configs()["development"]), DATA, 0)[0]:
        kind = "binary" if len(benchmark.data.classes) == 2 else "multiclass"
        for number in range(len(benchmark.splits)):
            yield kind, benchmark.name, fold_of(benchmark, number + 1)
    catalogue = Catalogue(DATA, False)
    for name in catalogue.tabular:
        data, seeds = catalogue.load(name).data, Seeds(("design", name))
        rng, rare = seeds.rng("rows"), metrics.rarest(data.counts())
        for split in k_fold(data.y, 2, seeds):
            yield "larger", name, capped(data, split, rng)
        for size in FEW_RARE_ROWS:
            train = draw(data.y, np.where(np.arange(2) == rare, size, COMMON_ROWS), rng)
            rest = np.setdiff1d(np.arange(len(data.y)), train)
            test = rest[draw(data.y[rest], np.where(np.arange(2) == rare, 250, 750), rng)]
            yield "few rare rows", name, capped(data, Split(train, test), rng)


def capped(data: Dataset, split: Split, rng: np.random.Generator) -> Fold:
    train, test = (
        rows[subsample(data.y[rows], min(len(rows), most), rng)]
        for rows, most in ((split.train, MOST_ROWS), (split.test, 3 * MOST_ROWS))
    )
    return Fold(data.X[train], data.y[train], data.X[test], data.y[test], 2, data.nominal)


def scores_of(fold: Fold, seeds: Seeds) -> dict[Part, tuple[Floats, Floats]]:
    """Each candidate's held-out scores and test scores."""
    train, prepare, _ = training_set(fold, slice(None), AutoWELM(), seeds)
    trials, recipes, X = Trials(train), recipes_for(len(train.y)), prepare(fold.X_test).clip(-1, 1)
    found = zip(
        [*recipes, FOREST, BOOSTED], [*trials.layers(recipes), *trials.trees()], strict=False
    )
    return {part: (c.held_out, c.member.scores(X) + c.intercept) for part, c in found}


def measure(variant: Variant, scores: dict[Part, tuple[Floats, Floats]], fold: Fold) -> list[float]:
    """Gmean and average precision: the rare class's, or with more classes their mean."""
    parts = [part for part in scores if not variant.without(part)]
    held_out, test = map(np.array, zip(*(scores[part] for part in parts), strict=True))
    shares = variant.shares(held_out, fold.y_train, sum(isinstance(own, str) for own in parts))
    held_out, test = np.tensordot(shares, held_out, 1), np.tensordot(shares, test, 1)
    test += variant.offsets(held_out, fold.y_train)
    gmean = metrics.gmean(metrics.confusion(fold.y_test, decode(test), fold.n_classes))
    precisions, rare = ranking_metrics(fold.y_test, test[None])[1][0], np.bincount(fold.y_train)
    return [gmean, precisions[rare.argmin()] if fold.n_classes == 2 else np.nanmean(precisions)]


def report(results: dict[str, dict[str, list[list[list[float]]]]]) -> None:
    # (data set, variant, metric) for each kind
    means = {
        kind: 100 * np.array([np.nanmean(own, axis=0) for own in sets.values()])
        for kind, sets in results.items()
    }
    header = ["Variant", *(f"{kind} ({len(own)})" for kind, own in means.items()), "all", "p"]
    groups = [*means.values(), np.concatenate(list(means.values()))]
    for metric, title in enumerate(("Gmean", "Average precision")):
        rows = [["auto-welm", *(f"{own[:, 0, metric].mean():.2f}" for own in groups), ""]]
        for number, name in list(enumerate(VARIANTS))[1:]:
            changes = [own[:, number, metric] - own[:, 0, metric] for own in groups]
            p_value = f"{wilcoxon(changes[-1]):.2g}"
            rows.append([name, *(f"{own.mean():+.2f}" for own in changes), p_value])
        caption = "and each variant's change to it. p is Wilcoxon's over all, uncorrected."
        show(f"{title} (%), {caption}", header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", metavar="DIR")
    cached = Memory(parser.parse_args().cache, verbose=0).cache(scores_of)
    introduce()
    results = defaultdict(lambda: defaultdict(list))
    for kind, name, fold in folds():
        scores = cached(fold, Seeds((kind, name, len(results[kind][name]))))
        results[kind][name].append([measure(own, scores, fold) for own in VARIANTS.values()])
    report(results)
