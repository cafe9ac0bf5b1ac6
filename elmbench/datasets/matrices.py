"""Makes a data set of the matrix and the labels in an .npz or .mat file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from elmbench.datasets.dataset import Dataset
from elmbench.errors import InputError
from elmbench.reading.cells import natural_order, respellings
from elmbench.reading.columns.levels import describe_respellings
from elmbench.reading.files import refuse_idle_options
from elmbench.reading.formats.arrays import (
    LABELS,
    dense,
    find_array,
    inputs_of,
    matrix_of,
    open_arrays,
    with_gaps,
)
from elmbench.reading.formats.frames import matrix_table
from elmbench.reading.limits import MAX_LEVELS
from elmbench.reading.schema import Layout
from elmbench.reading.sources import kind_of
from elmbench.reading.table import RawTable, Reading


def read_arrays(reading: Reading) -> Dataset | RawTable:
    """A matrix with a row (or column) per sample and its labels, or a table that holds them."""
    path, options, schema = Path(reading.file), reading.options, reading.schema
    refuse_idle_options(reading, "array")
    arrays, target = open_arrays(path), options.target
    X = matrix_of(path, arrays)
    inside = target.isdecimal() if target else not any(name in arrays for name in LABELS)
    if inside and (target not in arrays) and (target or schema or len(arrays) == 1):
        return matrix_table(X, reading)
    if options.ignore or options.nominal or options.numeric or options.group or options.time:
        raise InputError(f"{path}: has no named columns, so no option can name one")
    name = find_array(path, arrays, (target,) if target else LABELS, "labels")
    notes: list[str] = []
    labels = _label_vector(path, name, np.squeeze(dense(path, arrays[name])), X.shape, notes)
    if len(X) != len(labels) and X.shape[1] == len(labels):
        X = np.ascontiguousarray(X.T)
        notes.append("the matrix has a column per sample")
    if len(X) != len(labels):
        raise InputError(f"{path}: {len(labels):,} labels for a matrix of shape {X.shape}")
    words = _words(path, name, labels, arrays.get(f"{name}_names"))
    if schema:
        changes = respellings(dict.fromkeys(words), schema.classes)
        words = [changes.get(word, word) for word in words]
        notes += describe_respellings(name, changes)
    classes = natural_order(words)
    if not (1 if schema else 2) <= len(classes) <= MAX_LEVELS:
        raise InputError(f"{path}: {name} has {len(classes)} classes, not 2 to {MAX_LEVELS}")
    index = {label: position for position, label in enumerate(classes)}
    X = with_gaps(X, reading)
    data = Dataset.numeric(X, np.array([index[word] for word in words]), classes, tuple(notes))
    if schema:
        X = inputs_of(path, X, schema)
        return replace(data, X=X, columns=schema.columns, target=schema.target)
    return replace(data, layout=Layout(header=False, missing=options.missing))


def _label_vector(
    path: Path, name: str, labels: Any, shape: tuple[int, ...], notes: list[str]
) -> Any:
    """From one label a sample, or from an indicator for each class."""
    if labels.ndim == 2 and labels.dtype.kind in "fiub":
        for indicators in (labels, labels.T):
            marked = indicators == 1
            plain = np.isin(indicators, (-1, 0, 1)).all() and len(indicators) in shape
            if plain and (marked.sum(axis=1) == 1).all():
                first = int(kind_of(path) == ".mat")  # MATLAB counts from 1
                notes.append(
                    f"{name} has an indicator for each class; they are numbered from {first}"
                )
                return marked.argmax(axis=1) + first
    if labels.ndim > 1:
        raise InputError(f"{path}: {name} must be one label a sample, but has shape {labels.shape}")
    return np.atleast_1d(labels)


def _words(path: Path, name: str, labels: Any, names: Any) -> list[str]:
    if labels.dtype.kind in "OSU":  # a MATLAB cell array holds an array for each label
        return [str(np.squeeze(label).astype(str)).strip() for label in labels]
    if labels.dtype.kind not in "fiub" or not (np.isfinite(labels) & (labels == labels // 1)).all():
        raise InputError(f"{path}: {name} has gaps or looks continuous; labels are whole or text")
    codes = labels.astype(int)
    if names is None:
        return list(map(str, codes.tolist()))
    if np.ndim(names) != 1 or not np.isin(codes, range(len(names))).all():
        raise InputError(f"{path}: {name} must index {name}_names")
    return [str(word) for word in names.astype(str)[codes]]
