"""Deciding what the splits of a user's own table keep to: time, groups and copies."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.datasets.copies import combined, find_copies
from elmbench.datasets.dataset import Dataset, Grouping, Split
from elmbench.datasets.discovery import with_findings
from elmbench.datasets.preparation import SIGNIFICANT
from elmbench.datasets.splits import BLOCKS, LONG, k_fold, stretches
from elmbench.errors import InputError
from elmbench.reading.options import AS_PUBLISHED, ReadOptions, option
from elmbench.seeds import Seeds

ENOUGH_RARE = 10  # testable rows; or half of the rare ones, if that is fewer
FEWEST_TO_LEARN = 2  # rows of a class in a training part
SIZEABLE = 5  # rows, from which a class must not go wholly untested
FEWEST_DAYS = 5  # up to which the moments within a day are split instead of the days
ENOUGH_DAYS = 20  # from which they never are
LOPSIDED = 2 / 3  # of the rows on one date, which leaves too few to train on without it
STRETCHES = 50  # runs of consecutive dates that are kept together where time order fails

_WAY_OUT = "shuffled rows could give each other's class away, but if they are independent, give"

Draw = Callable[[Dataset], Sequence[Split]]


def arranged(
    data: Dataset, options: ReadOptions, draw: Draw, in_blocks: bool = False, strict: bool = True
) -> Dataset:
    """Find the table's groups and time, settle how `draw` keeps to them, and note that.

    If they leave too few rare rows to test, that is an error; or, unless `strict`, a note.
    """
    if options is AS_PUBLISHED:
        return data
    return settled(with_findings(data, options), options, draw, in_blocks, strict)


def arranged_for_folds(
    data: Dataset,
    options: ReadOptions,
    folds: int,
    seeds: Seeds,
    in_blocks: bool = False,
    strict: bool = True,
) -> Dataset:
    """As `arranged`, for a cross-validation."""
    return arranged(data, options, in_folds(folds, seeds), in_blocks, strict)


def in_folds(folds: int, seeds: Seeds) -> Draw:
    """Give what draws the folds of a cross-validation."""
    return lambda data: k_fold(data.y, folds, seeds, data.grouping)


def settled(
    data: Dataset, options: ReadOptions, draw: Draw, in_blocks: bool = False, strict: bool = True
) -> Dataset:
    """As `arranged`, for a table whose groups and time have been looked for."""
    time, group = data.grouping.parts if data.grouping else (None, None)
    time = None if time and time.inferred and _is_idle(time, data.y) else time
    copies = None if options.group is False else find_copies(data.plain_X)
    group = combined(group, copies) if copies else group
    choices = list(_choices(data, time and replace(time, in_blocks=in_blocks), group))
    objections = []
    for choice in choices:
        if not (reason := _objection(replace(data, grouping=choice), draw)):
            break
        objections.append(f"the rows cannot be split {manner(choice)}, since {reason}")
    else:
        choice = choices[0]
        asked = Grouping.of(*(own if own and not own.inferred else None for own in (time, group)))
        guessed = _overruling(time, group)
        if guessed and not _objection(replace(data, grouping=asked), draw):
            data = replace(data, doubt=data.doubt or f"{objections[-1]}; {_WAY_OUT} {guessed}")
        objections = []
    if data.doubt and strict:
        raise InputError(data.doubt)
    data = replace(data.grouped(choice), notes=(*data.notes, *objections[:1]))
    return data.noting(*([data.doubt] if data.doubt else _decision(choice, time, group, copies)))


def _choices(
    data: Dataset, time: Grouping | None, group: Grouping | None
) -> Iterator[Grouping | None]:
    """Give the ways to split, the strictest first. None of them shuffles what belongs together."""
    if time is None:
        yield group and group.ranked()
        return
    days = data.by_day(time)
    n_days = days.ranked().keys.max() + 1
    if n_days > FEWEST_DAYS:
        yield replace(days, groups=group).ranked()
    if n_days < ENOUGH_DAYS:
        yield replace(time, groups=group).ranked()
    if time.inferred:
        moments = days.keys if n_days > FEWEST_DAYS else time.keys
        yield Grouping(time.column, False, stretches(moments, STRETCHES), True, group).ranked()
        if _largest_share(moments) <= LOPSIDED:
            limit = len(np.unique(moments))
            yield Grouping(time.column, False, moments, True, group, fold_limit=limit).ranked()
        if group and not group.of_copies:
            yield combined(group, Grouping(time.column, False, moments, True)).ranked()


def _largest_share(keys: Floats) -> float:
    return float(np.unique(keys, return_counts=True)[1].max() / len(keys))


def _is_idle(time: Grouping, y: Ints) -> bool:
    """Whether most rows have one date, and the few other dates say nothing of the class."""
    if time.ranked().keys.max() >= FEWEST_DAYS or _largest_share(time.keys) <= LOPSIDED:
        return False
    from scipy.stats import chi2_contingency, contingency  # here, since it is slow to load

    return bool(chi2_contingency(contingency.crosstab(time.keys, y).count).pvalue > SIGNIFICANT)


def manner(grouping: Grouping | None) -> str:
    """Say how the rows are split, such as "in time by day and by patient"."""
    if grouping is None:
        return ""
    if grouping.in_time:
        words = f"in {'blocks of ' * grouping.in_blocks}time by {grouping.column}"
    else:
        words = "with copies together" if grouping.of_copies else f"by {grouping.column}"
    return " and ".join(filter(None, [words, manner(grouping.groups)]))


def untestable_class(data: Dataset, splits: Sequence[Split]) -> str | None:
    """A sizeable class that is never tested by a fit that has seen it."""
    sizeable = np.array(data.counts()) >= SIZEABLE
    lost = np.flatnonzero(sizeable & (_testable(data, splits, fewest=1) == 0))
    return data.classes[lost[0]] if len(lost) else None


def _objection(data: Dataset, draw: Draw) -> str:
    """Say why this grouping leaves too little to test, unless the rows alone are too few."""
    if data.grouping is None or _is_plentiful(data.y, data.grouping):
        return ""
    try:
        plain = draw(replace(data, grouping=None))
    except InputError:
        return ""
    try:
        splits = draw(data)
    except InputError as error:
        return str(error)
    sizes = np.array(data.counts())
    rare = np.arange(len(sizes)) != sizes.argmax()
    testable, total = _testable(data, splits, FEWEST_TO_LEARN)[rare].sum(), sizes[rare].sum()
    by_chance = _testable(data, plain, FEWEST_TO_LEARN)[rare].sum()
    if data.grouping.groups:  # half of whose groups are set aside for training
        by_chance /= 2
    if testable < min(ENOUGH_RARE, by_chance / 2):
        return f"only {testable} of the {total} rare rows could then be tested"
    if label := untestable_class(data, splits):
        return f"no row of {label!r} could then be tested"
    return ""


def _is_plentiful(y: Ints, grouping: Grouping) -> bool:
    """Whether a long table has every class in so many groups and times that any split will do."""
    if len(y) <= LONG:
        return False
    keys = stretches(grouping.keys, BLOCKS) if grouping.in_time else grouping.keys
    for label in range(y.max() + 1):
        sizes = np.bincount(keys[y == label], minlength=BLOCKS)
        spread = sizes.min() if grouping.in_time else np.count_nonzero(sizes) / BLOCKS
        if spread < ENOUGH_RARE:
            return False
    return grouping.groups is None or _is_plentiful(y, grouping.groups)


def _testable(data: Dataset, splits: Sequence[Split], fewest: int) -> Ints:
    """Of each class, the rows that some split tests after training on `fewest` of the class."""
    tested = np.zeros(len(data.y), dtype=bool)
    for split in splits:
        known = np.array(data.counts(split.train)) >= fewest
        tested[split.test] |= known[data.y[split.test]]
    return np.array(data.counts(np.flatnonzero(tested)))


def _overruling(time: Grouping | None, group: Grouping | None) -> str:
    """Name the options that switch off what nobody asked for."""
    parts = {"time": time, "group": group}
    return " or ".join(option(key, False) for key, own in parts.items() if own and own.inferred)


def _decision(
    choice: Grouping | None, time: Grouping | None, group: Grouping | None, copies: Grouping | None
) -> list[str]:
    """Say in one line what nobody asked for, and how to overrule it."""
    done, part = [], choice
    while part:
        if part.inferred and part.goes_forward:
            done.append(f"tests on rows that are later by {part.column!r}")
        elif part.inferred and part.in_time:
            done.append(f"keeps blocks of consecutive dates in {part.column!r} together")
        elif part.inferred and not part.of_copies:
            done.append(f"keeps the rows of one {part.column!r} together")
        part = part.groups
    if copies:
        count = len(copies.keys) - copies.keys.max() - 1
        done.append(f"keeps copies of a row together ({count:,} rows repeat another)")
    overrule = f"; {keys} overrules that" if (keys := _overruling(time, group)) else ""
    return [f"every split {' and '.join(done)}{overrule}"] if done else []
