"""Gives Python a model that `elmbench fit` has saved."""

import io
import os
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elmbench.arrays import Floats
from elmbench.errors import InputError, unknown
from elmbench.metrics import REJECT
from elmbench.model import model_file
from elmbench.model.importances import FileColumns
from elmbench.model.new_rows import Oddities
from elmbench.model.predictor import Predictor
from elmbench.reading.columns.inputs import new_levels, read_inputs
from elmbench.reading.formats.frames import as_frame, frame_table
from elmbench.reading.options import CELLS, ReadOptions, advising_keywords, declared
from elmbench.reading.schema import Schema
from elmbench.reading.table import RawTable, Reading


class Model:
    """A method fitted to a whole data set. It reads a DataFrame as `predict` reads a file."""

    def __init__(self, predictor: Predictor, options: ReadOptions) -> None:
        self._predictor, self._options = predictor, options
        #: The labels as pandas reads them from a file, in the order of `predict_proba`'s columns.
        self.classes_ = _typed(predictor.classes)
        self.feature_names_in_ = np.array(FileColumns.of(predictor.columns).names, dtype=object)

    def predict(self, X: Any) -> NDArray[Any]:
        """Give a label for each row, or None where the model rejects it."""
        inputs = self._inputs(X)
        answers = self._predictor.scored(inputs).answers if len(inputs) else np.zeros(0, dtype=int)
        if (answers == REJECT).any():
            return np.asarray(np.array([*self.classes_.tolist(), None], dtype=object)[answers])
        return np.asarray(self.classes_[answers])

    def predict_proba(self, X: Any) -> Floats:
        """Give each class's probability for each row, at the class rates of the training file."""
        inputs = self._inputs(X)
        return (
            self._predictor.probabilities(self._predictor.scored(inputs).scores)
            if len(inputs)
            else np.zeros((0, len(self.classes_)))
        )

    def _inputs(self, X: Any) -> Floats:
        frame, schema = as_frame(X), self._predictor.schema
        frame = pd.DataFrame(X) if frame is None else frame
        if not len(frame):
            return np.zeros((0, len(schema.columns)))
        with advising_keywords():
            table = frame_table(
                frame, Reading("the DataFrame", self._options, schema), first_line=0
            )
            inputs, found = read_inputs(table, schema)
        _refuse_lost_levels(table, schema)
        for note in [*new_levels(schema, found), *Oddities(self._predictor).add(inputs).notes()]:
            warnings.warn(note, stacklevel=3)
        return inputs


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
