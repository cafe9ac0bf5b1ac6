"""Tables whose values have types already: DataFrames, pandas' file formats and matrices."""

import io
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from elmbench.arrays import Floats
from elmbench.errors import InputError, MissingInputError, describe
from elmbench.reading.cells import clean
from elmbench.reading.formats.header import find_header, names_by_position
from elmbench.reading.schema import Layout
from elmbench.reading.table import (
    SAMPLE,
    RawTable,
    Reading,
    check_size,
    numbered,
    text_of,
    unique_names,
)


@dataclass(frozen=True)
class PandasFormat:
    """A kind of file that pandas reads, perhaps with the help of another package."""

    name: str
    start: bytes  # a pattern for its first bytes
    read: Callable[[io.BytesIO], pd.DataFrame]
    package: str = "pandas"


_FORMATS = (
    PandasFormat("Parquet", rb"PAR1[\x00-\x08\x15-\x1f]", pd.read_parquet, "pyarrow"),
    PandasFormat("Feather", rb"ARROW1\0", pd.read_feather, "pyarrow"),
    # Before Stata 13: the format's number, the byte order and the type of file.
    PandasFormat("Stata", rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01", pd.read_stata),
    PandasFormat("SPSS", rb"\$FL[23]@", pd.read_spss, "pyreadstat"),
)


def frame_table(frame: pd.DataFrame, reading: Reading, first_line: int = 1) -> RawTable:
    """Columns go by name. Those that are only numbered, as an array's are, go by place."""
    headings = [" ".join(clean(str(name)).split()) for name in frame.columns]
    schema, notes = reading.schema, list[str]()
    counted = headings == [str(place) for place in range(len(headings))]
    if schema and (counted or not schema.layout.header) and find_header([headings], schema) is None:
        top = frame.iloc[:SAMPLE].to_numpy(object, na_value=None).T
        headings = names_by_position(
            reading.file, len(top), lambda n: list(map(text_of, top[n])), schema, notes
        )
    elif counted and not schema:
        headings = [""] * len(headings)
    names = unique_names(heading or numbered(n) for n, heading in enumerate(headings))
    frame = frame.copy(deep=False)
    frame.columns, frame.index = names, range(first_line, first_line + len(frame))
    layout = Layout(tuple(names), header=not counted)
    return RawTable(reading, frame, layout, notes, dict(zip(names, headings, strict=True)))


def matrix_table(X: Floats, reading: Reading) -> RawTable:
    """A matrix that may have the class among its columns."""
    check_size(reading.file, 1, X.shape[1])
    return frame_table(pd.DataFrame(X), reading)


def pandas_format(content: bytes) -> PandasFormat | None:
    """The one that the file starts like."""
    return next((own for own in _FORMATS if re.match(own.start, content)), None)


def parse_with_pandas(content: bytes, form: PandasFormat, reading: Reading) -> RawTable:
    """An index that has a name is a column like the others."""
    file = reading.file
    try:
        with warnings.catch_warnings(action="ignore"):  # about old files' encodings and dates
            frame = form.read(io.BytesIO(content))
    except ImportError:
        cause = f"{file}: reading {form.name} files needs the package {form.package}"
        raise MissingInputError(cause, f"run: pip install {form.package}") from None
    except Exception as error:  # each library has errors of its own
        raise InputError(f"{file}: not a readable {form.name} file ({describe(error)})") from None
    check_size(file, *frame.shape)
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame_table(frame.reset_index(named) if named else frame, reading)
