"""Checks the folds or the test file that a user brings. Their test rows always stay as they are."""

from dataclasses import replace

import numpy as np

from elmbench.datasets.arrangement import in_folds, settled
from elmbench.datasets.copies import combined, find_copies
from elmbench.datasets.dataset import Benchmark, Dataset, Grouping, Split
from elmbench.datasets.discovery import with_findings
from elmbench.datasets.published import is_published
from elmbench.errors import InputError
from elmbench.reading.options import AS_PUBLISHED, ReadOptions, option
from elmbench.seeds import Seeds

INNER_FOLDS = 5


def under_own_splits(benchmark: Benchmark, options: ReadOptions) -> Benchmark:
    """Leave out the training rows that copy a test row, and set what inner folds keep to.

    The splits must respect a `group` or `time` that is asked for, and any other breach is noted.
    KEEL's sets keep every row and column, so that their scores compare with other papers'.
    """
    if options is AS_PUBLISHED:
        return benchmark
    data, splits = benchmark.data, benchmark.splits
    if data.doubt:
        raise InputError(data.doubt)
    is_users = not is_published(benchmark.whole)
    if is_users:
        data = with_findings(data, options, judged=splits[0].train)
    notes = _breaches(data, splits)
    if is_users and options.group is not False:
        splits, said = _without_copies(data, splits)
        notes += said
    if len(splits) == 1:
        data = _with_inner_grouping(data, splits[0], options)
    elif is_users and options.group is not False:
        data = _with_copies_together(data, splits)
    grouping = data.grouping and data.grouping.ranked()
    data = replace(data, notes=(*data.notes, *notes), grouping=grouping)
    return replace(benchmark, data=data, splits=splits)


def _breaches(data: Dataset, splits: tuple[Split, ...]) -> list[str]:
    notes = []
    for part in filter(None, data.grouping.parts if data.grouping else ()):
        if breach := next(filter(None, (_breach(part, split) for split in splits)), ""):
            if not part.inferred:
                raise InputError(breach)
            notes.append(
                f"{breach}, so the scores hold only for rows that are related as these are"
            )
    return notes


def _breach(part: Grouping, split: Split) -> str:
    train, test = part.keys[split.train], part.keys[split.test]
    if part.in_time:
        early = test.min() < train.max()
        return f"some test rows are earlier by {part.column!r} than training rows" if early else ""
    shared = len(np.intersect1d(train, test))
    where = "are in both the training and the test rows"
    return f"{shared} value(s) of {part.column!r} {where}" if shared else ""


def _without_copies(
    data: Dataset, splits: tuple[Split, ...]
) -> tuple[tuple[Split, ...], list[str]]:
    """Give the splits without the training rows that repeat a test row beyond chance."""
    X, kept, n_copied, n_left_out = data.plain_X, [], 0, 0
    for split in splits:
        if copies := find_copies(X[np.concatenate([split.train, split.test])]):
            train, test = np.split(copies.keys, [len(split.train)])
            repeats = np.isin(train, test)
            n_copied, n_left_out = n_copied + np.isin(test, train).sum(), n_left_out + repeats.sum()
            split = Split(split.train[~repeats], split.test)
        if len(split.train) < 2:
            raise InputError(
                "the training rows are copies of the test rows, so no score would hold for new "
                f"rows; {option('group', False)} uses them all the same"
            )
        kept.append(split)
    over = f" over the {len(splits)} folds" * (len(splits) > 1)
    note = (
        f"{n_copied} test row(s) are copies of training rows, so {n_left_out} training row(s) are "
        f"left out{over}; {option('group', False)} keeps them"
    )
    return tuple(kept), [note] * bool(n_left_out)


def _with_inner_grouping(data: Dataset, split: Split, options: ReadOptions) -> Dataset:
    """Arrange the inner folds by the training rows alone."""
    train = settled(data.take(split.train), options, in_folds(INNER_FOLDS, Seeds(())), strict=False)
    places = np.zeros(len(data.y), dtype=np.intp)
    places[split.train] = np.arange(len(split.train))
    # If nothing has changed, the files' own keys stay, and with them the checksum.
    unchanged = data.grouping and _same(data.grouping.take(split.train).ranked(), train.grouping)
    grouping = data.grouping if unchanged else train.grouping and train.grouping.take(places)
    return replace(train, X=data.X, y=data.y, grouping=grouping, asides=data.asides)


def _same(given: Grouping | None, found: Grouping | None) -> bool:
    if given is None or found is None:
        return given is found
    alike = given.in_time == found.in_time and np.array_equal(given.keys, found.keys)
    return alike and _same(given.groups, found.groups)


def _with_copies_together(data: Dataset, splits: tuple[Split, ...]) -> Dataset:
    """Keep the copies within each fold's training file together in its inner folds."""
    X, keys = data.plain_X, np.arange(len(data.y))
    for split in splits:
        if found := find_copies(X[split.train]):
            keys[split.train] = split.train[np.unique(found.keys, return_index=True)[1]][found.keys]
    if len(np.unique(keys)) == len(keys):
        return data
    copies = Grouping("", False, keys, inferred=True)
    time, group = data.grouping.parts if data.grouping else (None, None)
    return data.grouped(Grouping.of(time, combined(group, copies)))
