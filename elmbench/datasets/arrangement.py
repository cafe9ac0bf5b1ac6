"""Decides what the splits of a user's table must respect: its time, its groups and its copies.

Folds or a test file that the user brings are checked against the same."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.datasets.copies import combined, find_copies
from elmbench.datasets.dataset import Benchmark, Dataset, Grouping, Split
from elmbench.datasets.discovery import with_findings
from elmbench.datasets.keel_sets import is_published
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

INNER_FOLDS = 5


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
    """Arrange the table as `arranged` does, for a cross-validation."""
    return arranged(data, options, in_folds(folds, seeds), in_blocks, strict)


def in_folds(folds: int, seeds: Seeds) -> Draw:
    """Give a function that draws the folds of a cross-validation."""
    return lambda data: k_fold(data.y, folds, seeds, data.grouping)


def settled(
    data: Dataset, options: ReadOptions, draw: Draw, in_blocks: bool = False, strict: bool = True
) -> Dataset:
    """Choose the strictest grouping that leaves enough rows to test, and note the choice.

    This is `arranged` for a table whose groups and time have already been looked for.
    """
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
        asked = Grouping.of(
            *(part if part and not part.inferred else None for part in (time, group))
        )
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
    """Say whether most rows have one date, and the few other dates say nothing of the class."""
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
    """Name a sizeable class that is never tested by a fit that has seen it, if there is one."""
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
    """Say whether a long table has each class in so many groups and times that any split works."""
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
    """Count, by class, the rows that some split tests after training on `fewest` of the class."""
    tested = np.zeros(len(data.y), dtype=bool)
    for split in splits:
        known = np.array(data.counts(split.train)) >= fewest
        tested[split.test] |= known[data.y[split.test]]
    return np.array(data.counts(np.flatnonzero(tested)))


def _overruling(time: Grouping | None, group: Grouping | None) -> str:
    """Name the options that switch off an inferred time or group."""
    parts = {"time": time, "group": group}
    return " or ".join(option(key, False) for key, part in parts.items() if part and part.inferred)


def _decision(
    choice: Grouping | None, time: Grouping | None, group: Grouping | None, copies: Grouping | None
) -> list[str]:
    """Say in one line what the splits respect without being asked, and how to overrule it."""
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


def under_own_splits(benchmark: Benchmark, options: ReadOptions) -> Benchmark:
    """Check the user's splits, drop training copies of test rows, and group the inner folds.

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
