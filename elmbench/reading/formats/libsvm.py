"""Reads the LIBSVM format, through scikit-learn."""

import io
import re

import numpy as np
import pandas as pd

from elmbench.errors import InputError
from elmbench.reading.limits import check_size
from elmbench.reading.schema import Layout
from elmbench.reading.table import RawTable, Reading

_NUMBER = r"[+-]?[\d.]++(?:[eE][+-]?\d+)?"
_LINE = re.compile(rf"\s*(?:{_NUMBER}\s*)?(?:qid:\d+\s+)?((?:\d++:{_NUMBER}\s*)*+)(?:#.*)?")


def is_libsvm(text: str) -> bool:
    """Say whether the first lines are a label and INDEX:VALUE pairs."""
    lines = text[: 2**20].splitlines()[:20]
    matches = [_LINE.fullmatch(line) for line in (lines[:-1] or lines)]
    return all(matches) and any(match and match[1] for match in matches)


def parse_libsvm(content: bytes, reading: Reading) -> RawTable:
    """Parse a LIBSVM text, and name each input after its index.

    A schema's inputs are there even if no row mentions them.
    """
    from sklearn.datasets import load_svmlight_file

    file, schema = reading.file, reading.schema
    lines = [n for n, line in enumerate(io.BytesIO(content), 1) if line.partition(b"#")[0].strip()]
    check_size(file, len(lines), content.count(b":") // len(lines))
    # Rows to predict may come without a label.
    labelled, unlabelled = re.subn(rb"(?m)^[ \t]*(?=\d+:)", b"nan ", content)
    try:
        X, y = load_svmlight_file(io.BytesIO(labelled), zero_based=True)[:2]
    except (ValueError, OverflowError) as error:
        raise InputError(f"{file}: not valid LIBSVM ({error})") from None
    indices = range(0 if X[:, 0].nnz else 1, X.shape[1])
    notes = []
    if schema:
        names = [re.fullmatch(r"x(\d+)", column.name) for column in schema.columns]
        wanted = [int(name[1]) for name in names if name]
        if unknown := len(np.setdiff1d(X.indices, wanted)):
            notes.append(f"{unknown} input(s) that the training file lacks are passed over")
        indices = range(min(wanted, default=1), max(wanted, default=0) + 1)
    check_size(file, len(y), len(indices))
    X.resize(len(y), indices.stop)
    frame = pd.DataFrame(X.toarray()[:, indices.start :], lines, [f"x{n}" for n in indices])
    target = schema.target if schema else "class"
    if unlabelled < len(y) or not schema:
        frame[target] = y
    return RawTable(reading, frame, Layout(header=False), notes, target=target)
