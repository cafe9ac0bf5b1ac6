"""Makes a table of a DataFrame, whose columns have their types already."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from elmbench.arrays import Floats
from elmbench.errors import InputError, MissingInputError, describe
from elmbench.reading.cells import clean, text_of
from elmbench.reading.formats.layout import find_header, names_by_position
from elmbench.reading.limits import check_size
from elmbench.reading.schema import Layout
from elmbench.reading.table import SAMPLE, Declared, RawTable, Reading, numbered, unique_names

#: What pandas finds in a column of objects. A mixture declares nothing, and is read as text is.
_OF_OBJECTS: dict[str, Declared] = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), "numeric"),
    **dict.fromkeys(("date", "datetime"), "date"),
    "timedelta": "duration",
    "string": "text",
}
_OF_KINDS: dict[str, Declared] = {
    **dict.fromkeys("fiu", "numeric"),
    "M": "date",
    "m": "duration",
}
_CALENDAR = np.array(["1677-12-01", "9999-12-31"], dtype="datetime64[D]")


def as_frame(rows: Any) -> pd.DataFrame | None:
    """Give a DataFrame of pandas or polars, or a pyarrow table, as one of pandas; else None."""
    if hasattr(rows, "to_pandas") and hasattr(rows, "columns"):
        rows = rows.to_pandas()
    return rows if isinstance(rows, pd.DataFrame) else None


def frame_table(frame: pd.DataFrame, reading: Reading, first_line: int = 1) -> RawTable:
    """Make a table of a DataFrame.

    Columns are matched by name. Those that are only numbered, as an array's are, go by number.
    """
    headings = [" ".join(clean(str(name)).split()) for name in frame.columns]
    schema, notes = reading.schema, list[str]()
    places = [str(place) for place in range(len(headings))]
    if schema and not schema.layout.header and set(headings) == set(places):
        frame, headings = frame.iloc[:, [headings.index(place) for place in places]], places
    counted = headings == places
    if schema and (counted or not schema.layout.header) and find_header([headings], schema) is None:
        top = frame.iloc[:SAMPLE].astype(object).to_numpy(object, na_value=None).T
        headings = names_by_position(
            reading.file, len(top), lambda n: list(map(text_of, top[n])), schema, notes
        )
    elif counted and not schema:
        headings = [""] * len(headings)
    names = unique_names(heading or numbered(n) for n, heading in enumerate(headings))
    frame = frame.copy(deep=False)
    frame.columns, frame.index = names, range(first_line, first_line + len(frame))
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.ArrowDtype) and dtype.kind not in "fiuU":
            frame[name] = _in_pandas_type(frame[name])
        if dtype.kind == "M" and isinstance(frame[name].dtype, pd.DatetimeTZDtype):
            frame[name] = _within_the_calendar(frame[name])
    layout = Layout(tuple(names), header=not counted)
    return _typed(RawTable(reading, frame, layout, notes, dict(zip(names, headings, strict=True))))


def _in_pandas_type(values: pd.Series) -> pd.Series:
    import pyarrow as pa

    return pa.array(values).to_pandas(date_as_object=False).set_axis(values.index)


def _within_the_calendar(times: pd.Series) -> pd.Series:
    """Move far times with a zone to nearer placeholders, since pandas 2 crashes Python on them."""
    if times.dt.unit == "ns":
        return times
    utc = times.dt.tz_convert(None)
    held = pd.Series(np.clip(utc.to_numpy(), *_CALENDAR), times.index, utc.dtype)
    return held.dt.tz_localize("UTC").dt.tz_convert(times.dt.tz)


def _typed(table: RawTable) -> RawTable:
    """Record the types of the frame's columns as declared, and read its durations as seconds."""
    declared = {}
    for name, values in table.frame.items():
        if kind := _declared_type(values):
            declared[name] = kind
        if kind == "duration":
            table.parsed[name] = seconds_in(values)
        elif kind == "numeric" and name not in table.parsed:
            table.parsed[name] = _floats(values)
    table.declared = declared
    return table


def _declared_type(values: pd.Series) -> Declared | None:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "category"
    return _OF_KINDS.get(values.dtype.kind) or _OF_OBJECTS.get(infer_dtype(values))


def seconds_in(durations: pd.Series) -> Floats:
    """Give the length of each duration in seconds, or NaN for a gap."""
    if durations.dtype == object:  # which may be too long for pandas' own type
        seconds = durations.map(lambda duration: duration.total_seconds(), na_action="ignore")
    else:
        seconds = durations.dt.total_seconds()
    return _floats(seconds)


def _floats(values: pd.Series) -> Floats:
    if values.dtype == object:  # through text, a whole number that is too large becomes infinite
        values = values.map(lambda item: float(str(item) if type(item) is int else item), "ignore")
    return np.asarray(values.where(values.notna()).to_numpy(float, na_value=np.nan))


def matrix_table(X: Floats, reading: Reading) -> RawTable:
    """Make a table of a matrix that may have the class among its columns."""
    check_size(reading.file, 1, X.shape[1])
    return frame_table(pd.DataFrame(X), reading)


@contextmanager
def reading_as(form: str, file: str) -> Iterator[None]:
    """Turn whatever a format's library raises into a message about the file."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about old files' encodings and styles
            yield
    except (InputError, MemoryError):
        raise
    except ImportError as error:
        package = (error.name or "").partition(".")[0]
        cause = f"{file}: reading {form} files needs the package {package}"
        raise MissingInputError(cause, f"run: pip install {package}") from None
    except Exception as error:  # each library has errors of its own
        raise InputError(f"{file}: not a readable {form} file ({describe(error)})") from None
