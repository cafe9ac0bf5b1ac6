"""The fast way through a long, regular CSV: its first rows give the layout, and pandas the rest."""

import io
import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from elmbench.datasets.readers import numbers
from elmbench.datasets.readers.layout import Reading, clean_all
from elmbench.datasets.readers.roles import TARGET_NAMES
from elmbench.datasets.readers.table import Cells, RawColumn, Table, check_size, folded
from elmbench.datasets.readers.text import count_bytes
from elmbench.errors import InputError

SHORTEST = 2**20  # characters; below that, pandas takes longer to import than it saves
HEAD_LINES = 400

_GAPS = ["", "?", "NA", "NaN", "nan", "N/A", "NULL", "null"]


def read_regular(
    text: str,
    first_line: int,
    separator: str,
    quote: str,
    reading: Reading,
    parse: Callable[[str], Table],
    whole: Callable[[], Table],
) -> Table | None:
    """What `whole` gives, or None unless every line is one row with all its cells."""
    start = re.match(rf"(?:[^\n]*+\n){{{HEAD_LINES}}}", text) if len(text) >= SHORTEST else None
    if not start or start.end() == len(text) or separator == " " or not separator.isascii():
        return None
    try:
        head = parse(start[0])
    except InputError:
        return None
    lines = start[0].split("\n")
    skipped, width = head.lines[0] - first_line, len(head.layout.names)
    if len(head.lines) != HEAD_LINES - skipped or not _layout_is_sure(head, reading):
        return None
    content = text.encode()
    offset = len("".join(line + "\n" for line in lines[:skipped]).encode())
    n_rows, n_separators = _count(content, offset, separator)
    if n_separators != n_rows * (width - 1) or len(head.columns) != width or width < 2:
        return None
    check_size(reading.file, n_rows, width)
    as_text = [n for n, column in enumerate(head.columns) if _wants_text(column, head, reading)]
    frame = _frame(content, offset, separator, quote, width, as_text)
    if frame is None or len(frame) != n_rows:
        return None
    found = (
        _column(own, frame[n], partial(_cells, whole, n)) for n, own in enumerate(head.columns)
    )
    columns = [column for column in found if column]
    if len(columns) < width or _has_odd_rows(columns):
        return None
    return replace(head, columns=columns, lines=range(head.lines[0], head.lines[0] + n_rows))


def _layout_is_sure(head: Table, reading: Reading) -> bool:
    """A first row with numbers is data if its words recur, which may be far down."""
    if not head.layout.header or reading.options.header or reading.schema:
        return True
    return any(
        not numbers.looks_numeric(column.heading) and column.heading and _is_plain(column)
        for column in head.columns
    ) or [c.heading for c in head.columns[:3]] in (["0", "1", "2"], ["", "0", "1"])


def _count(content: bytes, offset: int, separator: str) -> tuple[int, int]:
    """The lines from `offset` on, but for empty ones at the end, and the separators in them."""
    end = len(content)
    while content[end - 1] in b"\r\n":
        end -= 1
    lines, separators = count_bytes(content, b"\n" + separator.encode(), offset, end)
    return lines + 1, separators


def _is_plain(column: RawColumn) -> bool:
    filled = [cell for cell in column.cells if cell and cell not in _GAPS]
    return bool(filled) and all(numbers.plain_number(cell) is not None for cell in filled)


def _wants_text(column: RawColumn, head: Table, reading: Reading) -> bool:
    """A wrong answer costs only time, since a column of numbers can still get its text."""
    if schema := reading.schema:
        names = [schema.target, *(c.name for c in schema.columns if c.levels is not None)]
    else:
        target = reading.options.target
        names = [
            *reading.options.nominal,
            *([target] if target else [*TARGET_NAMES, head.columns[-1].name]),
        ]
    group = schema.layout.group if schema else reading.options.group
    names += [*reading.kept, *([group] if group else [])]
    place = str(head.columns.index(column) + 1) if any(map(str.isdecimal, names)) else ""
    return bool({folded(column.name), place} & set(map(folded, names))) or not _is_plain(column)


def _frame(
    content: bytes, offset: int, separator: str, quote: str, width: int, as_text: list[int]
) -> Any:
    import pandas as pd

    # Before 3.1 pandas rounded the last digit its own way, which would change checksums.
    version = tuple(map(int, pd.__version__.split(".")[:2]))
    exactly = {"float_precision": "round_trip"} if version < (3, 1) else {}
    stream = io.BytesIO(content)
    stream.seek(offset)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about a column of mixed types, which is not used
            frame = pd.read_csv(
                stream,
                sep=separator,
                quotechar=quote,
                header=None,
                skipinitialspace=True,
                dtype=dict.fromkeys(as_text, object),
                keep_default_na=False,
                na_values=dict.fromkeys(set(range(width)) - set(as_text), _GAPS),
                **exactly,
            )
    except (ValueError, OverflowError):
        return None
    return frame if frame.shape[1] == width else None


def _column(head: RawColumn, series: Any, cells: Callable[[], Cells]) -> RawColumn | None:
    """None if pandas made something else of it than numbers or text."""
    values = series.to_numpy()
    if values.dtype.kind in "fi":
        column = RawColumn(
            head.name, cells, values=values.astype(float, copy=False), sample=head.cells
        )
    elif set(map(type, texts := values.tolist())) == {str}:
        column = RawColumn(head.name, clean_all(texts))
    else:
        return None
    column.heading = head.heading
    return column


def _cells(whole: Callable[[], Table], position: int) -> Cells:
    return whole().columns[position].cells


def _has_odd_rows(columns: list[RawColumn]) -> bool:
    """Whether a row may be empty or a repeated header, which the slow way knows how to treat."""
    texts = [column for column in columns if column.values is None]
    gappy = all(
        np.isnan(c.values).any() if c.values is not None else "" in c.counts for c in columns
    )
    return gappy or (bool(texts) and all(column.heading in column.counts for column in texts))
