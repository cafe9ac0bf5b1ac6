"""Giving a data set the splits that a config asks for, unless it has its own."""

from dataclasses import replace

from elmbench.config.schema import Splitting
from elmbench.datasets import splits
from elmbench.datasets.arrangement import arranged, manner
from elmbench.datasets.dataset import Benchmark, Dataset, Split
from elmbench.datasets.names import OFFICIAL_FILES
from elmbench.datasets.own_splits import under_own_splits
from elmbench.errors import InputError
from elmbench.reading.options import ReadOptions, option
from elmbench.seeds import Seeds

FOLDS = 5


def with_splits(
    benchmark: Benchmark, splitting: Splitting | None, options: ReadOptions
) -> Benchmark:
    """Without a `splitting`, the benchmark's own splits if it has any."""
    if benchmark.splits and splitting is None:
        return under_own_splits(benchmark, options)
    asked = splitting or Splitting()
    once = asked.model_copy(update={"repeats": asked.repeats and 1})
    data = arranged(benchmark.whole, options, lambda own: _draw(own, once))
    keel = benchmark.keel_source
    source = f"{OFFICIAL_FILES if keel == 'official' else benchmark.source}, {_how(data, asked)}"
    # KEEL's rows in folds of our own are neither of the two sources that a table must not mix.
    keel = None if keel == "official" else keel
    return replace(benchmark, source=source, data=data, splits=_draw(data, asked), keel_source=keel)


def _test_share(splitting: Splitting) -> float | None:
    """None for folds."""
    held_out = not splitting.folds and (splitting.repeats or splitting.test_share)
    return splitting.test_share or 0.3 if held_out else None


def _draw(data: Dataset, splitting: Splitting) -> tuple[Split, ...]:
    seeds, grouping, repeats = (
        Seeds(("split", splitting.seed)),
        data.grouping,
        splitting.repeats or 1,
    )
    if grouping and grouping.in_time and repeats > 1:
        way_out = f"; {option('time', False)} ignores the dates" if grouping.inferred else ""
        raise InputError(
            f"splits in time are the same every time, so `repeats` does not apply{way_out}"
        )
    if share := _test_share(splitting):
        return splits.hold_out(data.y, repeats, share, seeds, grouping)
    each = (seeds.child("repeat", repeat) if repeat else seeds for repeat in range(repeats))
    folds = splitting.folds or FOLDS
    return tuple(split for own in each for split in splits.k_fold(data.y, folds, own, grouping))


def _how(data: Dataset, splitting: Splitting) -> str:
    kind, by = ("", f" {manner(data.grouping)}") if data.grouping else ("stratified ", "")
    if share := _test_share(splitting):
        return f"{kind}hold-out of {100 * share:g}%{by}"
    times = f" {splitting.repeats} times" if (splitting.repeats or 1) > 1 else ""
    return f"{kind}folds{by} drawn by elmbench{times}"
