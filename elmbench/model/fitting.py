"""Chooses a cell by cross-validation, fits it on all rows, and estimates how it will do."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from elmbench import machine, metrics
from elmbench.arrays import Floats, Ints
from elmbench.datasets.arrangement import manner, untestable_class
from elmbench.datasets.dataset import Dataset, Grouping, Split
from elmbench.datasets.splits import k_fold, thinned_rows
from elmbench.errors import ElmbenchError, InputError, listing
from elmbench.fitting.fold import Fold, training_set
from elmbench.fitting.grids import GridError, MethodGrid, expand, source_of
from elmbench.fitting.scoring import validate_cells
from elmbench.machine import available_bytes
from elmbench.methods import Shape
from elmbench.methods.auto_welm import AutoWELM
from elmbench.model.estimate import Estimate, fit_cell, forward_split, try_cell
from elmbench.model.importances import FileColumns, Shuffling, alone
from elmbench.model.model_file import refuse_unsavable
from elmbench.model.predicting import usual_values
from elmbench.model.predictor import Predictor
from elmbench.model.shares import TrainingShares
from elmbench.model.sketch import Sketch
from elmbench.plugins.source import MethodSource
from elmbench.reading.options import flag
from elmbench.reading.schema import in_use
from elmbench.results.rows import field
from elmbench.results.selection import choose, tie_order
from elmbench.seeds import Seeds
from elmbench.workers.local import run_locally
from elmbench.workers.process import Failure
from elmbench.workers.progress import progress_bar

MOST_ROWS, MOST_VALUES, FEWEST_ROWS = 300_000, 20_000_000, 50_000  # of a sample of a long table

Work = Callable[[], Any]


def grid_for(method: str, settings: Mapping[str, Any]) -> MethodGrid:
    """Give the grid of cells to choose from. Refuse a method that cannot be saved."""
    kind = MethodSource.resolve(method, Path()).load()
    if kind.network or not kind.saveable:
        raise InputError(f"{method} can be compared with `elmbench run`, but not saved as a model")
    if settings and not kind.parameter_names():
        raise InputError(
            f"{method} has no settings; name another with {flag('method')}, or drop {flag('set')}"
        )
    try:
        source = source_of(method, settings, Path())
        return expand(method, source, kind.settings_for_fit(settings))
    except GridError as error:
        raise InputError(f"{flag('set')} {error}") from None


def fit_best(
    data: Dataset,
    grid: MethodGrid,
    folds: int,
    seed: int,
    jobs: int | None,
    progress: bool = False,
    positive: int | None = None,
) -> Predictor:
    """Choose the grid's best cell, fit it, and estimate how it will do on new rows.

    The choice follows the `validated` rule, with all the rows as the training part.
    """
    n_classes, seeds, table = len(data.classes), Seeds(("fit", seed)), data.pooled()
    data, stands_for = _thinned(table, grid, seeds)
    rows_and_none = data.X, data.y, data.X[:0], data.y[:0]
    whole = Fold(*rows_and_none, n_classes, data.nominal, grouping=data.grouping, anonymous=True)
    whole = replace(whole, date_parts=data.date_parts, stands_for=stands_for)
    workers = min(_workers(data, grid, jobs), (folds + 1) * len(grid.blocks))
    run = partial(_run, grid.label, workers, progress)
    # In a worker, which needs scikit-learn anyway, so that this process need not import it.
    splitting = partial(_splits, data.y, folds, estimate_seeds(seed), data.grouping)
    (splits,) = _run(grid.label, workers, False, "", [splitting])
    if isinstance(splits, InputError):
        raise splits
    _refuse_untestable(data, splits)
    if grid.source.is_own and grid.n_cells > 1:  # before the long part
        trial = partial(_first_model, grid.source, grid.blocks[0].parameters[0], whole, seeds)
        refuse_unsavable(*_run(grid.label, workers, False, "", [trial]))
    interest = metrics.rarest(table.counts()) if positive is None else positive
    # With more classes and no word from the user, the figures are means over the classes.
    shown = interest if n_classes == 2 or positive is not None else None
    # The whole procedure runs again in each fold, so the estimate covers the choice of the cell
    # and of the threshold too.
    tried = [*splits, *forward_split(data)]
    parameters, *by_fold = _choose(grid, whole, tried, folds, seeds, run)
    common = whole, folds, seeds, interest
    works: list[Work] = [partial(fit_cell, grid.source, parameters, *common)]
    for chosen, split in zip(by_fold, tried, strict=True):
        works.append(partial(try_cell, grid.source, chosen, *common, split))
    (final, basis), *trials = run("Fitting", works)
    estimate = Estimate(data, trials[: len(splits)], trials[len(splits) :], interest, stands_for)
    answered, expected = estimate.answered, estimate.expected(shown)
    of_interest = estimate.expected(interest) if shown is None else expected
    columns, held_out = in_use(data.columns, final.preparation.source), data.X[estimate.rows]
    with threadpool_limits(1):  # more would spin between these small products
        leaks, likeliest = alone(held_out, columns, answered, shown)
        rankers, units = (
            [trial.ranker for trial in estimate.trials],
            next(iter(estimate.units), None),
        )
        shuffling = Shuffling(held_out, FileColumns.of(columns), answered, rankers, shown, units)
        is_slow = getattr(final.model, "slow_to_score", False)
        importances, margins = (None, None) if is_slow else shuffling.of_the_best(likeliest)
    originals = table.grouping.keys if table.grouping and table.grouping.of_copies else None
    step = round(len(table.y) / len(data.y))
    return Predictor(
        *(grid.label, parameters, data.target, data.classes, columns),
        *(final.preparation, final.model, data.layout, final.calibration),
        positive=shown,
        point=None,
        class_sizes=tuple(table.counts()),
        expected=expected,
        keeps_rows=grid.method.model_validate(parameters).keeps_rows(),
        gaps=tuple(np.isnan(table.X).mean(axis=0).round(2).tolist()),
        usual_values=usual_values(table.X[::step], data.nominal, table.y[::step] == interest),
        importances=importances,
        leaks=leaks,
        importance_margins=margins,
        sketch=Sketch.of(table.X, columns, originals),
        aiming=estimate.aiming(basis, of_interest),
        training_shares=TrainingShares.of(_sample(table, seeds), final.preparation.ranges),
        periods=estimate.periods(),
        grid_sizes={name: len(values) for name, values in grid.axes.items()},
        notes=tuple(_notes(table, len(data.y))),
    )


def _sample(table: Dataset, seeds: Seeds) -> Dataset:
    """Give the table or, of a very long one, rows drawn without regard to their class."""
    if len(table.y) <= (most := _most_rows(table)):
        return table
    return table.take(np.sort(seeds.rng("sample").choice(len(table.y), most, replace=False)))


def _most_rows(table: Dataset) -> int:
    return int(np.clip(MOST_VALUES / len(table.columns), FEWEST_ROWS, MOST_ROWS))


def _notes(table: Dataset, n_used: int) -> Iterator[str]:
    if pooled := [repr(column.name) for column in table.columns if column.pooled]:
        yield f"levels that few rows or groups share are not saved, in {listing(pooled)}"
    if n_used < len(table.y):
        yield (
            f"the largest classes were thinned, which left {n_used:,} rows; the probabilities, the "
            "threshold and the estimates are for the class rates of all rows"
        )


def _thinned(table: Dataset, grid: MethodGrid, seeds: Seeds) -> tuple[Dataset, Floats | None]:
    """Give the rows to work on and, for a sample, how many rows each stands for, by class.

    auto-welm fits on a far smaller sample anyway, so further rows could only narrow the intervals.
    """
    if len(table.y) <= (most := _most_rows(table)) or grid.method is not AutoWELM:
        return table, None
    data = table.take(thinned_rows(table.y, most, seeds.rng("thinning")))
    return data, np.array(table.counts()) / np.maximum(data.counts(), 1)


def estimate_seeds(seed: int) -> Seeds:
    """Give the seeds of the folds that the estimate comes from."""
    return Seeds(("fit", seed)).child("inner")


def _splits(
    y: Ints, folds: int, seeds: Seeds, grouping: Grouping | None
) -> tuple[Split, ...] | InputError:
    try:
        return k_fold(y, folds, seeds, grouping)
    except InputError as error:  # which is the user's, and no failure of the method
        return error


def _refuse_untestable(data: Dataset, splits: Sequence[Split]) -> None:
    """Refuse splits in which some class is never tested by a fit that has seen it.

    Nothing could set such a class's probability, or its threshold.
    """
    if data.grouping and (label := untestable_class(data, splits)):
        raise InputError(
            f"split {manner(data.grouping)}, no row of the class {label!r} is ever "
            "tested by a fit that has seen the class, so its probability cannot be set; add rows "
            "of it from other groups or times, or merge it with another class"
        )


def _workers(data: Dataset, grid: MethodGrid, jobs: int | None) -> int:
    shape = Shape(len(data.y), data.n_encoded, len(data.classes), 0)
    largest = max(grid.method.peak_bytes(block.cells, shape) for block in grid.blocks)
    room = machine.how_many_fit(grid.label, machine.WORKER_BYTES + largest, available_bytes())
    return min(jobs or cpu_count(), room)


def _run(label: str, workers: int, progress: bool, title: str, works: Sequence[Work]) -> list[Any]:
    """Run the calls on local workers, and give their results in order. A failure ends them all."""
    found = {}
    results = run_locally(range(len(works)), works.__getitem__, workers)
    with closing(results), progress_bar(title, len(works), progress) as bar:
        for number, result in results:
            if isinstance(result, Failure):
                raise ElmbenchError(f"{label} failed: {result.cause}")
            found[number] = result
            bar.update()
    return [found[number] for number in range(len(works))]


def _choose(
    grid: MethodGrid,
    whole: Fold,
    splits: Sequence[Split],
    folds: int,
    seeds: Seeds,
    run: Callable[[str, list[Work]], list[Any]],
) -> list[dict[str, Any]]:
    """Give the best cell for all the rows, and then for the training part of each split."""
    cells = [cell for block in grid.blocks for cell in block.parameters]
    parts = [None, *splits]
    if len(cells) == 1:
        return cells * len(parts)
    works: list[Work] = [
        partial(_counts, grid.source, block.parameters, whole, part, folds, seeds)
        for part in parts
        for block in grid.blocks
    ]
    found = np.concatenate(run("Choosing", works))
    order = tie_order(
        {name: [field(cell[name]) for cell in cells] for name in grid.axes}, len(cells)
    )
    counts = found.reshape(1, len(parts), len(cells), *found.shape[1:])[:, :, order]
    counts = metrics.with_rejections_missed(counts)
    tie_breakers = counts if whole.n_classes > 2 else None
    return [
        cells[order[best]]
        for best in choose("validated", 100 * metrics.gmean(counts), tie_breakers)[0]
    ]


def _first_model(source: MethodSource, parameters: dict[str, Any], fold: Fold, seeds: Seeds) -> Any:
    cell = source.load().model_validate(parameters)
    return cell.fit(training_set(fold, slice(None), cell, seeds)[0])


def _counts(
    source: MethodSource,
    parameters: list[dict[str, Any]],
    whole: Fold,
    part: Split | None,
    folds: int,
    seeds: Seeds,
) -> Ints:
    cells = [source.load().model_validate(cell) for cell in parameters]
    fold = whole.within(part) if part else whole
    if np.bincount(fold.y_train).max() < 2:  # nothing to validate on, so the first cell serves
        return np.zeros((len(cells), fold.n_classes, fold.n_classes + 1), dtype=int)
    return validate_cells(cells, fold, folds, seeds).counts
