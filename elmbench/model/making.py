"""Makes a model from a user's file or DataFrame, for `elmbench fit` and `elmbench.fit` alike."""

import os
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from elmbench.datasets.arrangement import arranged_for_folds
from elmbench.datasets.catalogue import load_named_or_file
from elmbench.datasets.dataset import Dataset
from elmbench.datasets.tables import interpret
from elmbench.errors import InputError
from elmbench.metrics import rarest
from elmbench.model import model_file, wording
from elmbench.model.fitting import estimate_seeds, fit_best, grid_for
from elmbench.model.model import Model, refuse_unless_html
from elmbench.model.operating_point import Aim, aim_of
from elmbench.model.predictor import Predictor, class_index
from elmbench.reading.cells import MISSING_WORDS
from elmbench.reading.files import refuse_idle_options
from elmbench.reading.formats.frames import as_frame, frame_table
from elmbench.reading.options import CELLS, ReadOptions, advising_keywords, declared, flag
from elmbench.reading.table import Reading

MOST_FOLDS = 100

_QUOTED = re.compile(r"""`[^`]*`|(?<!\w)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)""")


def fit(
    data: Any,
    *,
    method: str = "auto-welm",
    set: Mapping[str, Any] | None = None,
    folds: int = 5,
    seed: int = 0,
    recall: float | None = None,
    precision: float | None = None,
    cost: float | None = None,
    positive: object = None,
    jobs: int | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    report: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Model:
    """Fit a model to a labelled table, as the command `elmbench fit` does.

    `data` is a path, a data set's name, or a DataFrame of pandas or polars. The keywords are the
    command's options, among them those that say how to read the table, such as `target`. It
    runs in worker processes, which stay for the next call until Python ends.
    """
    with advising_keywords():
        reading, aim = ReadOptions.of_keywords(**options), aim_of(recall, precision, cost)
        _check_count("folds", folds, 2, MOST_FOLDS)
        _check_count("seed", seed, 0)
        _check_count("jobs", 1 if jobs is None else jobs, 1)
        if out is not None:
            model_file.refuse_to_replace(Path(out), str(out))
        if report is not None:
            refuse_unless_html(Path(report))
        settings = {key: _plain(values) for key, values in (set or {}).items()}
        folder = Path(data_dir or os.environ.get("ELMBENCH_DATA") or "data")
        counts = int(folds), int(seed), jobs and int(jobs)
        predictor = make_model(data, reading, method, settings, aim, positive, *counts, folder)
        doubts = wording.warnings(predictor)
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    model = Model(predictor, ReadOptions(**{key: getattr(reading, key) for key in declared(CELLS)}))
    if out is not None:
        model.save(out)
    if report is not None:
        model.report(report)
    return model


def _check_count(key: str, value: object, least: int, most: float = np.inf) -> None:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        upto = f" to {most}" if most < np.inf else " on"
        raise InputError(f"{flag(key)} must be a whole number from {least}{upto}, got {value!r}")


def _plain(values: Any) -> Any:
    """Give a parameter's values as a config has them, from tuples, ranges and NumPy's types."""
    if isinstance(values, np.ndarray | np.generic):
        return values.tolist()
    return list(map(_plain, values)) if isinstance(values, list | tuple | range) else values


def make_model(
    data: Any,
    reading: ReadOptions,
    method: str,
    settings: Mapping[str, Any],
    aim: Aim | None,
    positive: object,
    folds: int,
    seed: int,
    jobs: int | None,
    data_dir: Path,
    say: Callable[[str], None] | None = None,
) -> Predictor:
    """Read the rows, fit the method and set the aim. With `say`, tell of notes and of progress."""
    grid = grid_for(method, settings)
    with threadpool_limits(1):  # more would spin between the few small products
        rows = _rows(data, reading, folds, seed, data_dir)
    label = class_index(positive, rows.classes)
    if aim and label is None:  # so that the columns that matter are those of the aim's class
        label = rarest(rows.counts())
    tell = say or (lambda note: None)
    for note in rows.notes:
        tell(note)
    predictor = fit_best(rows, grid, folds, seed, jobs, progress=bool(say), positive=label)
    for note in predictor.notes:
        tell(note)
    notes = (*(_without_cells(note, rows, predictor) for note in rows.notes), *predictor.notes)
    predictor = replace(predictor, notes=notes)
    return predictor.with_aim(aim) if aim else predictor


def _rows(data: Any, options: ReadOptions, folds: int, seed: int, data_dir: Path) -> Dataset:
    """Read the training rows, with the groups and the time that their splits must respect."""
    if isinstance(data, str | os.PathLike):
        rows = load_named_or_file(os.fspath(data), options, data_dir).whole
        if not Path(data).exists():  # a named set, whose rows are taken as independent
            return rows
    elif (frame := as_frame(data)) is not None:
        rows = _of_frame(frame, Reading("the DataFrame", options))
    else:
        raise TypeError(f"data must be a path or a DataFrame, got {type(data).__name__}")
    return arranged_for_folds(rows, options, folds, estimate_seeds(seed), in_blocks=True)


def _of_frame(frame: Any, reading: Reading) -> Dataset:
    """Read a DataFrame as a training file would be read."""
    refuse_idle_options(reading, "DataFrame", header=True)
    if frame.empty:
        raise InputError(f"{reading.file}: has no rows")
    rows = interpret(frame_table(frame, reading, first_line=0))
    return replace(rows, grouping=rows.grouping and rows.grouping.ranked())


def _without_cells(note: str, rows: Dataset, predictor: Predictor) -> str:
    """Blank out the cells that a note quotes, since a saved model keeps no value of one row."""
    levels = (level for column in predictor.columns for level in column.levels or ())
    names = (*rows.layout.names, *(column.name for column in rows.columns), rows.target)
    harmless = frozenset(map(repr, (*names, *rows.classes, *levels)))

    def blanked(found: re.Match[str]) -> str:
        quoted = found[1]
        is_cell = quoted and quoted not in harmless and quoted[1:-1].casefold() not in MISSING_WORDS
        return "'…'" if is_cell else found[0]

    return _QUOTED.sub(blanked, note)
