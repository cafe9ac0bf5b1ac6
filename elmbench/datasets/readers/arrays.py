"""Feature matrices in NumPy's .npz and MATLAB's .mat files."""

import math
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from elmbench.arrays import Floats
from elmbench.datasets.dataset import Dataset, Layout, Schema
from elmbench.datasets.readers.cells import LARGEST, natural_order, respellings
from elmbench.datasets.readers.frames import matrix_table
from elmbench.datasets.readers.options import option
from elmbench.datasets.readers.table import MAX_LEVELS, RawTable, Reading
from elmbench.datasets.readers.text import MAX_BINARY_BYTES, kind_of
from elmbench.datasets.readers.values import describe_respellings
from elmbench.errors import InputError, describe, listing

ARRAY_KINDS = (".npz", ".mat")

_FEATURES = ("X", "x", "features", "fea", "data", "mean_rgb")
_LABELS = ("y", "Y", "gnd", "vertical", "target", "label", "labels", "class")
_BYTES = {"logical": 1, "uint8": 1, "int8": 1, "char": 4, "single": 4, "int32": 4}


def read_arrays(reading: Reading) -> Dataset | RawTable:
    """A matrix with a row (or column) per sample and its labels, or a table that holds them."""
    path, options, schema = Path(reading.file), reading.options, reading.schema
    arrays, target = _open(path), options.target
    X = _matrix(path, arrays)
    inside = target.isdecimal() if target else not any(name in arrays for name in _LABELS)
    if inside and (target not in arrays) and (target or schema or len(arrays) == 1):
        return matrix_table(X, reading)
    if options.ignore or options.nominal or options.numeric or options.group or options.time:
        raise InputError(f"{path}: has no named columns, so no option can name one")
    name = _find(path, arrays, (target,) if target else _LABELS, "labels")
    notes: list[str] = []
    labels = _label_vector(path, name, np.squeeze(_dense(path, arrays[name])), X.shape, notes)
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
    X = _with_gaps(X, reading)
    data = Dataset.numeric(X, np.array([index[word] for word in words]), classes, tuple(notes))
    if schema:
        X = _inputs(path, X, schema)
        return replace(data, X=X, columns=schema.columns, target=schema.target)
    return replace(data, layout=Layout(header=False, missing=options.missing))


def read_matrix(reading: Reading, schema: Schema) -> Floats | RawTable:
    """The schema's inputs alone, or a table that has them among other columns."""
    path = Path(reading.file)
    X = _matrix(path, _open(path))
    if X.shape[1] != len(schema.columns) and schema.layout.names and not schema.layout.header:
        return matrix_table(X, reading)
    return _with_gaps(_inputs(path, X, schema), reading)


def _inputs(path: Path, X: Floats, schema: Schema) -> Floats:
    """Give the matrix without the columns that were left out of the training matrix."""
    names = schema.layout.names
    if X.shape[1] == len(names) and schema.target not in names:
        X = X[:, np.isin(names, [column.name for column in schema.columns])]
    if X.shape[1] != len(schema.columns) or any(column.levels for column in schema.columns):
        raise InputError(
            f"{path}: has {X.shape[1]} unnamed numeric inputs, which are not the training file's "
            f"({listing(column.name for column in schema.columns)})"
        )
    return X


def _with_gaps(X: Floats, reading: Reading) -> Floats:
    markers = reading.missing.values
    return np.where(np.isin(X, np.array(markers, X.dtype)), np.nan, X) if markers else X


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


def _dense(path: Path, array: Any) -> Any:
    if not hasattr(array, "toarray"):
        return np.asarray(array)
    _check_bytes(path, 8 * math.prod(array.shape))
    return array.toarray()


def _check_bytes(path: Path, size: int) -> None:
    if size > MAX_BINARY_BYTES:
        cause = f"its arrays take {size / 2**30:,.1f} GB unpacked and dense"
        raise InputError(f"{path}: {cause}, over the limit of {MAX_BINARY_BYTES // 2**30} GB")


def _open(path: Path) -> Mapping[str, Any]:
    from scipy.io import loadmat, whosmat

    try:
        if kind_of(path) == ".mat":
            # A sparse matrix has at least a pointer for each column.
            sizes = (
                s[-1] * 4 if kind == "sparse" else math.prod(s) * _BYTES.get(kind, 8)
                for _, s, kind in whosmat(path)
            )
            _check_bytes(path, sum(sizes))
            found = loadmat(path, spmatrix=False)
            return {k: v for k, v in found.items() if not k.startswith("__")}
        with zipfile.ZipFile(path) as archive:
            _check_bytes(path, sum(member.file_size for member in archive.infolist()))
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except InputError:
        raise
    except NotImplementedError:
        raise InputError(f"{path}: MATLAB's v7.3 is not supported; save it with -v7") from None
    except Exception as error:  # the two libraries raise a dozen kinds for damaged files
        raise InputError(f"{path}: cannot be read as arrays ({describe(error)})") from None


def _find(path: Path, arrays: Mapping[str, Any], names: tuple[str, ...], what: str) -> str:
    for name in names:
        if name in arrays:
            return name
    cause = f"no array of {what} (named {listing(names)}); it has {listing(arrays) or 'none'}"
    if what == "labels":
        cause += f"; name the array, or a column's number, with {option('target')}"
    raise InputError(f"{path}: {cause}")


def _matrix(path: Path, arrays: Mapping[str, Any]) -> Floats:
    others = [name for name in arrays if name not in _LABELS]
    name = _find(path, arrays, (*_FEATURES, *others) if len(others) == 1 else _FEATURES, "features")
    X = _dense(path, arrays[name])
    if X.dtype.kind not in "fiub" or X.ndim < 2 or not X.size:
        raise InputError(f"{path}: {name} must be a matrix of numbers, not {X.dtype} {X.shape}")
    X = np.ascontiguousarray(X.reshape(len(X), -1), np.promote_types(X.dtype, np.float32))
    if len(rows := np.flatnonzero((np.abs(X) > min(LARGEST, float(np.finfo(X.dtype).max))).any(1))):
        raise InputError(f"{path}: row {rows[0] + 1} of {name} has an infinite or huge value")
    return X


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
