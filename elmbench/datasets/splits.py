"""Divides rows for training and testing: stratified, by group or in time, never by the inputs."""

import warnings
from bisect import bisect_right
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.datasets.dataset import Grouping, Split, ranks_of
from elmbench.errors import InputError
from elmbench.seeds import Seeds

MANY_GROUPS = 2000
BLOCKS = 20
LONG = 100_000  # rows, beyond which the checks of a table take short cuts


def k_fold(
    y: Ints, folds: int, seeds: Seeds, grouping: Grouping | None = None
) -> tuple[Split, ...]:
    """Make stratified folds. A class with fewer rows than folds is spread over as many as it can.

    In time, the keys are cut into one more part than folds, and each part but the first is tested
    on after training on all before it. In blocks, runs of consecutive times are dealt as groups.
    """
    from sklearn import model_selection  # here, so that workers start quickly

    folds = min(folds, (grouping and grouping.fold_limit) or folds)
    if most_folds(y, grouping) < folds:
        raise InputError(_too_few(y, folds, grouping))
    if grouping and grouping.in_blocks:
        blocks = stretches(grouping.keys, max(BLOCKS, 4 * folds))
        return k_fold(
            y, folds, seeds, Grouping(grouping.column, False, blocks, groups=grouping.groups)
        )
    if grouping and grouping.groups and not grouping.in_time:
        alone = k_fold(y, folds, seeds, replace(grouping, groups=None))
        return _with_groups_apart(alone, y, grouping.groups)
    if grouping and grouping.in_time:
        moments, ranks = np.unique(grouping.keys, return_inverse=True)
        splits = tuple(
            Split(np.flatnonzero(ranks <= early[-1]), np.flatnonzero(np.isin(ranks, late)))
            for early, late in model_selection.TimeSeriesSplit(folds).split(moments)
        )
        return _with_groups_apart(splits, y, grouping.groups)
    if grouping and _has_small_groups(y, grouping, folds):
        return _by_group(y, grouping, lambda labels: k_fold(labels, folds, seeds))
    kind = model_selection.StratifiedGroupKFold if grouping else model_selection.StratifiedKFold
    splitter = kind(folds, shuffle=True, random_state=seeds.integer("folds"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # the plan tells the user of small classes
        splits = tuple(Split(*parts) for parts in splitter.split(y, y, grouping and grouping.keys))
    if grouping and not all(len(split.test) for split in splits):  # a few groups of one class each
        plain = model_selection.GroupKFold(folds).split(y, y, grouping.keys)
        return tuple(Split(*parts) for parts in plain)
    return splits


def stretches(times: Floats | Ints, count: int) -> Ints:
    """Cut the different times into `count` runs of one length, and give each row's run."""
    ranks = ranks_of(times)
    return np.asarray(ranks * min(count, ranks.max() + 1) // (ranks.max() + 1))


def _has_small_groups(y: Ints, grouping: Grouping, folds: int) -> bool:
    """Say whether inferred groups are so many that each can be dealt to a fold as one row.

    That spares scikit-learn's placing them one by one, which is slow.
    """
    count = len(np.unique(grouping.keys)) if grouping.inferred and not grouping.in_time else 0
    return count >= (folds * (y.max() + 1) if grouping.of_copies else MANY_GROUPS)


def _by_group(
    y: Ints, grouping: Grouping, split: Callable[[Ints], tuple[Split, ...]]
) -> tuple[Split, ...]:
    """Split the groups as if each were a row of its rarest class."""
    groups, by_size = grouping.ranked().keys, np.argsort(-np.bincount(y)[y], kind="stable")[::-1]
    labels = y[by_size[np.unique(groups[by_size], return_index=True)[1]]]
    tested = (np.isin(groups, parts.test) for parts in split(labels))
    return tuple(Split(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in tested)


def _with_groups_apart(
    splits: Iterable[Split], y: Ints, groups: Grouping | None
) -> tuple[Split, ...]:
    """Drop rows until no group is on both sides of a split.

    Such groups keep, in turn, only their training rows or only their test rows.
    """
    if groups is None:
        return tuple(splits)
    keys, parted = groups.ranked().keys, []
    rare_rows = np.bincount(keys, y != np.bincount(y).argmax())
    for split in splits:
        both = np.intersect1d(keys[split.train], keys[split.test])
        both = both[np.argsort(-rare_rows[both], kind="stable")]  # so that both sides get some
        train = split.train[~np.isin(keys[split.train], both[1::2])]
        test = split.test[~np.isin(keys[split.test], both[::2])]
        if len(test) and len(train):
            parted.append(Split(train, test))
    if not parted:
        raise InputError("every test row belongs with a training row, so none is left to test on")
    return _with_groups_apart(parted, y, groups.groups)


def most_folds(y: Ints, grouping: Grouping | None) -> int:
    """Give the largest number of folds that `k_fold` can make."""
    largest = int(np.bincount(y).max())
    if grouping is None:
        return largest
    distinct = len(np.unique(grouping.keys))
    return distinct - 1 if grouping.goes_forward else min(distinct, largest)


def _too_few(y: Ints, folds: int, grouping: Grouping | None) -> str:
    if grouping is None or (not grouping.goes_forward and np.bincount(y).max() < folds):
        return f"{folds} folds need a class of at least {folds} rows"
    needed, found = folds + grouping.goes_forward, len(np.unique(grouping.keys))
    what = "rows" if grouping.of_copies else f"values of {grouping.column!r}"
    return f"{folds} folds need {needed} different {what}, not {found}"


def inner_splits(y: Ints, folds: int, seeds: Seeds, grouping: Grouping | None) -> tuple[Split, ...]:
    """Make up to `folds` folds: as many as the rows allow, which may be none."""
    possible = min(folds, most_folds(y, grouping))
    with suppress(InputError):  # groups that last through time may leave nothing to test
        if possible > 1:
            return k_fold(y, possible, seeds, grouping)
        if possible and grouping and grouping.in_time:
            return hold_out(y, 1, 0.5, seeds, grouping)
    return ()


def validation_splits(
    y: Ints, folds: int, seeds: Seeds, grouping: Grouping | None
) -> tuple[Split, ...]:
    """Make folds as `inner_splits` does, but never none.

    Rows that all have one time, or one group, are split without regard to it.
    """
    # Crossed groups leave some rows untested. Results record how many, whatever the seed.
    fixed = Seeds(()) if grouping and grouping.groups and not grouping.in_blocks else seeds
    if splits := inner_splits(y, folds, fixed, grouping):
        return splits
    return validation_splits(y, folds, seeds, grouping.groups) if grouping else k_fold(y, 2, seeds)


def hold_out(
    y: Ints, repeats: int, test_share: float, seeds: Seeds, grouping: Grouping | None = None
) -> tuple[Split, ...]:
    """Make repeated stratified hold-out splits. A class of two or more rows is on both sides.

    With a grouping it is that share of the keys instead; in time, only once and the latest.
    """
    if grouping and _has_small_groups(y, grouping, 2):
        splits = _by_group(y, grouping, lambda labels: hold_out(labels, repeats, test_share, seeds))
        return _with_groups_apart(splits, y, grouping.groups)
    if grouping:
        splits = _hold_out_keys(grouping, repeats, test_share, seeds)
        return _with_groups_apart(splits, y, grouping.groups)
    sizes = np.bincount(y)
    in_test = np.minimum(np.maximum(np.rint(sizes * test_share), 1), sizes - 1).astype(int)
    tests = (draw(y, in_test, seeds.rng("hold-out", repeat)) for repeat in range(repeats))
    return tuple(Split(np.setdiff1d(np.arange(len(y)), test), test) for test in tests)


def can_hold_out(y: Ints, grouping: Grouping | None) -> bool:
    """Say whether `hold_out` finds rows for both sides."""
    if grouping and grouping.groups:
        return bool(inner_splits(y, 1, Seeds(()), grouping))
    return len(np.unique(grouping.keys)) > 1 if grouping else bool(np.bincount(y).max() > 1)


def _hold_out_keys(
    grouping: Grouping, repeats: int, test_share: float, seeds: Seeds
) -> tuple[Split, ...]:
    from sklearn.model_selection import GroupShuffleSplit

    distinct = np.unique(grouping.keys)
    if len(distinct) < 2:
        raise InputError(f"a split needs two different values of {grouping.column!r}")
    held = min(max(round(test_share * len(distinct)), 1), len(distinct) - 1)
    if grouping.in_time:
        late = grouping.keys >= distinct[-held]
        return (Split(np.flatnonzero(~late), np.flatnonzero(late)),)
    splitter = GroupShuffleSplit(repeats, test_size=held, random_state=seeds.integer("hold-out"))
    return tuple(Split(*parts) for parts in splitter.split(grouping.keys, groups=grouping.keys))


def subsample(y: Ints, size: int, rng: np.random.Generator) -> Ints:
    """Draw `size` row indices in the classes' proportions, with at least a row of each class."""
    sizes = np.bincount(y)
    if not np.count_nonzero(sizes) <= size <= len(y):
        raise InputError(f"cannot draw {size} of {len(y)} rows and keep every class")
    return draw(y, apportion(size, sizes.astype(float), lowest=np.minimum(sizes, 1)), rng)


def apportion(total: int, shares: Floats, lowest: Ints) -> Ints:
    """Divide `total` into whole numbers, each at least `lowest` and near its share."""
    ideal = total * shares / shares.sum()
    counts: Ints = np.maximum(np.floor(ideal).astype(int), lowest)
    while counts.sum() < total:
        counts[np.argmax(ideal - counts)] += 1
    while counts.sum() > total:
        counts[np.argmax(np.where(counts > lowest, counts - ideal, -np.inf))] -= 1
    return counts


def thinned_rows(y: Ints, most: int, rng: np.random.Generator) -> Ints:
    """Draw at most `most` rows, by cutting the largest classes to one size."""
    sizes = np.bincount(y)
    cap = bisect_right(range(2, most), most, key=lambda n: np.minimum(sizes, n).sum()) + 1
    return draw(y, np.minimum(sizes, cap), rng)


def draw(y: Ints, counts: Ints, rng: np.random.Generator) -> Ints:
    """Draw `counts[k]` random rows of each class k, and give their sorted indices."""
    chosen = [rng.permutation(np.flatnonzero(y == k))[: max(n, 0)] for k, n in enumerate(counts)]
    return np.sort(np.concatenate(chosen))
