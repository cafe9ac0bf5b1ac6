"""Reads feature matrices from NumPy's .npz and MATLAB's .mat files."""

import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from elmbench.arrays import Floats
from elmbench.errors import InputError, describe, listing
from elmbench.reading.cells import LARGEST
from elmbench.reading.formats.frames import matrix_table
from elmbench.reading.limits import MAX_ARRAY_BYTES
from elmbench.reading.options import option
from elmbench.reading.schema import Schema
from elmbench.reading.sources import kind_of
from elmbench.reading.table import RawTable, Reading

ARRAY_KINDS = (".npz", ".mat")

_FEATURES = ("X", "x", "features", "fea", "data", "mean_rgb")
LABELS = ("y", "Y", "gnd", "vertical", "target", "label", "labels", "class")
_BYTES = {"logical": 1, "uint8": 1, "int8": 1, "char": 4, "single": 4, "int32": 4}


def read_matrix(reading: Reading, schema: Schema) -> Floats | RawTable:
    """Read the schema's inputs as a matrix, or as a table if they stand among other columns."""
    path = Path(reading.file)
    X = matrix_of(path, open_arrays(path))
    if X.shape[1] != len(schema.columns) and schema.layout.names and not schema.layout.header:
        return matrix_table(X, reading)
    return with_gaps(inputs_of(path, X, schema), reading)


def inputs_of(path: Path, X: Floats, schema: Schema) -> Floats:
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


def with_gaps(X: Floats, reading: Reading) -> Floats:
    """Give the matrix with NaN for each number that marks a gap."""
    markers = reading.missing.values
    return np.where(np.isin(X, np.array(markers, X.dtype)), np.nan, X) if markers else X


def dense(path: Path, array: Any) -> Any:
    """Give the array as a dense one, and refuse a sparse one that would be too large."""
    if not hasattr(array, "toarray"):
        return np.asarray(array)
    _check_bytes(path, 8 * math.prod(array.shape))
    return array.toarray()


def _check_bytes(path: Path, size: int) -> None:
    if size > MAX_ARRAY_BYTES:
        cause = f"its arrays take {size / 2**30:,.1f} GB unpacked and dense"
        raise InputError(f"{path}: {cause}, over the limit of {MAX_ARRAY_BYTES // 2**30} GB")


def open_arrays(path: Path) -> Mapping[str, Any]:
    """Load the file's arrays by name, after checking their size."""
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


def find_array(path: Path, arrays: Mapping[str, Any], names: tuple[str, ...], what: str) -> str:
    """Give the first of the `names` that is among the arrays, and refuse a file with none."""
    for name in names:
        if name in arrays:
            return name
    cause = f"no array of {what} (named {listing(names)}); it has {listing(arrays) or 'none'}"
    if what == "labels":
        cause += f"; name the array, or a column's number, with {option('target')}"
    raise InputError(f"{path}: {cause}")


def matrix_of(path: Path, arrays: Mapping[str, Any]) -> Floats:
    """Find the features among the arrays, and give them as a checked matrix of floats."""
    others = [name for name in arrays if name not in LABELS]
    name = find_array(
        path, arrays, (*_FEATURES, *others) if len(others) == 1 else _FEATURES, "features"
    )
    X = dense(path, arrays[name])
    if X.dtype.kind not in "fiub" or X.ndim < 2 or not X.size:
        raise InputError(f"{path}: {name} must be a matrix of numbers, not {X.dtype} {X.shape}")
    X = np.ascontiguousarray(X.reshape(len(X), -1), np.promote_types(X.dtype, np.float32))
    if len(rows := np.flatnonzero((np.abs(X) > min(LARGEST, float(np.finfo(X.dtype).max))).any(1))):
        raise InputError(f"{path}: row {rows[0] + 1} of {name} has an infinite or huge value")
    return X
