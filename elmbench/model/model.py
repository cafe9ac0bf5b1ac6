"""Gives Python a fitted model to apply, evaluate, aim anew and save."""

import io
import json
import os
import shutil
import sys
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import compress
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elmbench import atomic
from elmbench.arrays import Floats, Ints
from elmbench.errors import InputError, unknown
from elmbench.metrics import REJECT
from elmbench.model import model_file, wording
from elmbench.model.drift import Watch
from elmbench.model.evaluating import Evaluation, evaluate
from elmbench.model.importances import FileColumns
from elmbench.model.new_rows import NewFile, NewRows, Oddities, in_batches
from elmbench.model.operating_point import aim_of
from elmbench.model.predicting import Reasons, reason_headings
from elmbench.model.predictor import Predictor, Scored, class_index
from elmbench.reading.columns.inputs import new_levels, read_inputs
from elmbench.reading.formats.frames import as_frame, frame_table
from elmbench.reading.options import CELLS, ReadOptions, advising_keywords, declared
from elmbench.reading.schema import Schema
from elmbench.reading.table import RawTable, Reading

MOST_REASONS = 1000


class Model:
    """A method fitted to a whole data set, as `fit` and `load_model` give it.

    Rows are a DataFrame of pandas or polars, an array or a path, and are read as the commands
    read a file. `classes_` has the labels, as pandas reads them from the training file, and
    `feature_names_in_` the columns that the model needs. In a notebook it shows a summary.
    """

    def __init__(self, predictor: Predictor, options: ReadOptions) -> None:
        self._predictor, self._options = predictor, options
        self.classes_ = _typed(predictor.classes)
        self.feature_names_in_ = np.array(FileColumns.of(predictor.columns).names, dtype=object)

    @property
    def expected(self) -> dict[str, Any] | None:
        """The scores to expect on new rows, as `data info --json` prints them."""
        expected: dict[str, Any] | None = json.loads(json.dumps(self._predictor.expected))
        return expected

    @property
    def threshold(self) -> float | None:
        """The probability from which a row is flagged, or None if no one probability decides."""
        return self._predictor.threshold

    @property
    def notes(self) -> list[str]:
        """The Notes and Warnings on how the rows were read, and on what the fit showed."""
        with advising_keywords():
            remarks = wording.remarks(self._predictor)
        return [*(f"Note: {note}" for note in self._predictor.notes), *remarks]

    def predict(self, X: Any) -> NDArray[Any]:
        """Give a label for each row, or None where the model rejects it."""
        answers = self._scored(X)[1].answers
        if (answers == REJECT).any():
            return np.asarray(np.array([*self.classes_.tolist(), None], dtype=object)[answers])
        return np.asarray(self.classes_[answers])

    def predict_proba(self, X: Any) -> Floats:
        """Give the probability of each of `classes_`, at the class rates of the training file."""
        return self._predictor.probabilities(self._scored(X)[1].scores)

    def reasons(self, X: Any, count: int = 3, *, positive: object = None) -> pd.DataFrame:
        """Give the columns that raise each row's risk most, as `predict --reasons` does."""
        if not (isinstance(count, Integral) and 1 <= count <= MOST_REASONS):
            raise InputError(f"the number of reasons must be 1 to {MOST_REASONS}, got {count!r}")
        label, (rows, scored) = self._class(positive), self._scored(X)
        finder = Reasons(self._predictor)
        found, factors = finder.strongest(rows.X, scored.rankings, scored.answers, label, count)
        every = np.arange(len(rows.X))
        cells = cache(lambda column: rows.cells(finder.columns.names[column], every))
        columns = [*finder.worded(found, lambda row, column: cells(column)[row]), *factors.T]
        frame = pd.DataFrame(dict(zip(reason_headings(count), columns, strict=True)))
        return frame.set_axis(X.index) if isinstance(X, pd.DataFrame) else frame

    def evaluate(
        self, X: Any, *, by: object = None, importances: bool = False, positive: object = None
    ) -> dict[str, Any]:
        """Score the model on labelled rows, and give what `evaluate --json` prints."""
        return self._evaluated(X, by, importances, positive).figures

    def with_aim(
        self,
        *,
        recall: float | None = None,
        precision: float | None = None,
        cost: float | None = None,
    ) -> "Model":
        """Give this model with the threshold that a new fit with that aim would have."""
        with advising_keywords():
            if (aim := aim_of(recall, precision, cost)) is None:
                raise InputError("give the new aim as one of recall=, precision= and cost=")
            predictor = self._predictor.with_aim(aim)
            known, doubts = map(wording.warnings, (self._predictor, predictor))
        _warn([doubt for doubt in doubts if doubt not in known])
        return Model(predictor, self._options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model's file. An existing file is replaced only if it is a model."""
        model_file.refuse_to_replace(Path(path), str(path))
        _write(Path(path), model_file.packed(self._predictor))

    def report(self, path: str | os.PathLike[str], X: Any = None, *, by: object = None) -> None:
        """Write the page of `--report`: on the model alone, or with its test on labelled rows."""
        from elmbench.model.page import html_page

        refuse_unless_html(Path(path))
        if X is None and by is not None:
            raise InputError("`by=` needs labelled rows to part")
        found = None if X is None else self._evaluated(X, by, False, None)
        source = Path(X).name if isinstance(X, str | os.PathLike) else "the new rows"
        _write(Path(path), html_page(self._predictor, found, source).encode())

    def __repr__(self) -> str:
        with advising_keywords():
            return wording.description(self._predictor)

    def _repr_html_(self) -> str:
        from elmbench.model.page import html_summary

        with advising_keywords():
            return html_summary(self._predictor)

    def _class(self, positive: object) -> int | None:
        with advising_keywords():
            label = class_index(positive, self._predictor.classes)
        return self._predictor.positive if label is None else label

    def _scored(self, X: Any) -> tuple[NewRows, Scored]:
        """Read and score rows, and warn of what is odd about them."""
        with advising_keywords():
            rows, notes = self._rows(X)
        if not len(rows.X):
            none = np.zeros((0, len(self.classes_)))
            return rows, Scored(np.zeros(0, dtype=int), none, none)
        scored, filled = self._predictor.scored(rows.X), ~rows.empty
        drift = Watch(self._predictor).add(rows.X[filled], scored.answers[filled]).drift()
        _warn([*notes, *drift.warnings])
        return rows, scored

    def _rows(self, X: Any) -> tuple[NewRows, list[str]]:
        schema = self._predictor.schema
        nothing = NewRows(np.zeros((0, len(schema.columns))), np.zeros(0, bool), [], lambda *_: [])
        if isinstance(X, str | os.PathLike):
            file = NewFile(self._predictor, Path(X), self._options)
            rows = next(in_batches(file, sys.maxsize), nothing)
            return rows, file.surprises()
        if (table := self._table(X)) is None:
            return nothing, []
        inputs, found = read_inputs(table, schema)
        _refuse_lost_levels(table, schema)

        def cells(name: str, rows: Ints) -> list[str]:
            return table.cells_at(table.find(name) or name, rows)

        notes = [*new_levels(schema, found), *Oddities(self._predictor).add(inputs).notes()]
        return NewRows(inputs, np.zeros(len(inputs), dtype=bool), [], cells), notes

    def _table(self, X: Any) -> RawTable | None:
        """Make a table of a DataFrame or an array, unless it has no rows."""
        frame = as_frame(X)
        frame = pd.DataFrame(X) if frame is None else frame
        reading = Reading("the DataFrame", self._options, self._predictor.schema)
        return frame_table(frame, reading, first_line=0) if len(frame) else None

    def _evaluated(self, X: Any, by: object, importances: bool, positive: object) -> Evaluation:
        schema, part = self._predictor.schema, None if by is None else str(by)
        with advising_keywords():
            if isinstance(X, str | os.PathLike):
                kept, table = (part,) if part else (), None
                reading = Reading(os.fspath(X), self._options, schema, kept=kept)
            elif (table := self._table(X)) is None:
                raise InputError("the DataFrame: has no rows")
            else:
                reading = table.reading
                _refuse_lost_levels(table, schema)
            label = self._class(positive)
            found = evaluate(self._predictor, reading, label, importances, part, table)
        _warn(found.warnings)
        return found


def _warn(messages: Iterable[str]) -> None:
    """Warn of each message, at the line of the user's that called the model."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename == __file__:
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, stacklevel=level)


def refuse_unless_html(path: Path) -> None:
    """Refuse to write a page under a name that may be that of some data or a model."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: the name of a page must end in .html")


def _write(path: Path, content: bytes) -> None:
    with atomic.replacing(path.resolve()) as file:
        if path.exists():
            shutil.copymode(path, file.name)
        file.write(content)


def _typed(labels: Sequence[str]) -> NDArray[Any]:
    """Give the labels as booleans or numbers if all are and stay distinct, or else as text."""
    words = [label.casefold() for label in labels]
    if sorted(words) == ["false", "true"]:
        return np.array([word == "true" for word in words])
    with suppress(ValueError):
        numbers = pd.to_numeric(pd.Series(labels, dtype=object))
        if numbers.is_unique and numbers.notna().all():
            return np.asarray(numbers)
    return np.array(labels, dtype=object)


def _refuse_lost_levels(table: RawTable, schema: Schema) -> None:
    """Refuse NaN in a column where it may stand for a category.

    pandas reads a category such as None as missing, and then nobody can tell which it was.
    """
    for column in schema.columns:
        name = table.find(column.name)
        if name is None or not column.levels or not table.frame[name].isna().any():
            continue
        if lost := sorted(_read_as_missing(column.levels) - set(table.text(name).counts)):
            raise InputError(
                f"column {column.name!r} has NaN, which may stand for its category {lost[0]!r}; "
                "read the file with keep_default_na=False, or write a missing value as empty text"
            )


@lru_cache(maxsize=256)
def _read_as_missing(levels: tuple[str, ...]) -> set[str]:
    text = pd.Series(levels).to_csv(index=False)
    gaps = pd.read_csv(io.StringIO(text), dtype=str).iloc[:, 0].isna()
    return set(compress(levels, gaps))


def load_model(path: str | os.PathLike[str], **options: Any) -> Model:
    """Open a model file, which runs no code from it.

    The options, such as `missing`, `decimal` and `date_format`, say how to read the text of the
    rows that the model is given.
    """
    for key in options.keys() - declared(CELLS):
        raise TypeError(f"load_model: {unknown('option', key, declared(CELLS))}")
    return Model(model_file.load(Path(path)), ReadOptions.of_keywords(**options))
