"""Reads Stata's and SPSS's files, in which a column of codes may have a label for each."""

import io
from collections.abc import Mapping
from typing import Any

import pandas as pd

from elmbench.errors import listing
from elmbench.reading.cells import respellings, text_of
from elmbench.reading.formats.frames import frame_table, reading_as
from elmbench.reading.limits import check_size
from elmbench.reading.options import option
from elmbench.reading.table import RawTable, Reading

_VALUE_BYTES = 32  # since both libraries copy the values

Labels = Mapping[Any, str]


def parse_stata(content: bytes, reading: Reading) -> RawTable:
    """Parse a Stata file, with pandas for its values and dates and pyreadstat for its labels."""
    with reading_as("Stata", reading.file):
        import pyreadstat

        facts = pyreadstat.read_dta(io.BytesIO(content), metadataonly=True)[1]
        check_size(reading.file, facts.number_rows or 0, facts.number_columns, _VALUE_BYTES)
        frame = pd.read_stata(io.BytesIO(content), convert_categoricals=False)
    return _labelled_table(frame, facts.variable_value_labels, reading)


def parse_spss(content: bytes, reading: Reading) -> RawTable:
    """Parse an SPSS file. The codes that it declares as missing are gaps."""
    with reading_as("SPSS", reading.file):
        import pyreadstat

        encoding = reading.options.encoding
        facts = pyreadstat.read_sav(io.BytesIO(content), metadataonly=True, encoding=encoding)[1]
        check_size(reading.file, facts.number_rows or 0, facts.number_columns, _VALUE_BYTES)
        frame = pyreadstat.read_sav(io.BytesIO(content), encoding=encoding)[0]
    return _labelled_table(frame, facts.variable_value_labels, reading)


def _labelled_table(
    frame: pd.DataFrame, labels: Mapping[str, Labels], reading: Reading
) -> RawTable:
    """Make a table whose numbers are the codes, and whose text is their labels."""
    words = {}
    columns = dict(frame.items())
    for name in labels.keys() & columns.keys():
        by_code = {code: text_of(label) or text_of(code) for code, label in labels[name].items()}
        named = [
            code
            for code, label in by_code.items()
            if reading.missing.is_named(label) or reading.missing.is_named(text_of(code))
        ]
        columns[name], words[name] = columns[name].mask(columns[name].isin(named)), by_code
    table = frame_table(pd.DataFrame(columns), reading)
    names = dict(zip(columns, table.names, strict=True))
    known = _known_levels(table)
    declared, texts, partly = dict(table.declared), {}, []
    for name, by_code in ((names[name], words[name]) for name in columns if name in words):
        codes = table.frame[name]
        present = codes.dropna().unique().tolist()
        shown = {code: by_code[code] for code in present if code in by_code}
        if not shown or _trained_on_codes(known.get(name, ()), by_code):
            continue
        texts[name] = codes.map({code: shown.get(code, text_of(code)) for code in present})
        if len(shown) == len(present):
            declared[name] = "category"
        elif name in table.parsed and not reading.schema:
            partly += [f"{text_of(code)} is {shown[code]!r} in {name!r}" for code in sorted(shown)]
        if name not in table.parsed:  # codes of text, which have no other use
            table.frame[name] = texts[name]
    if partly:
        table.notes.append(
            f"a column with labels for only some values holds numbers ({listing(partly, 4)}); "
            f"{option('missing')} marks a label as a gap, and {option('nominal')} makes categories"
        )
    table.declared, table.as_written = declared, lambda name: texts.get(name, table.frame[name])
    return table


def _known_levels(table: RawTable) -> dict[str | None, tuple[str, ...]]:
    """Give the training file's levels and classes, by this table's names for their columns."""
    if (schema := table.reading.schema) is None:
        return {}
    levels = {table.find(column.name): column.levels or () for column in schema.columns}
    return levels | {table.find(schema.target): schema.classes}


def _trained_on_codes(known: tuple[str, ...], labels: Labels) -> bool:
    """Say whether the training file had the codes where this file has labels."""

    def is_known(words: list[str]) -> bool:
        return bool({*words} & {*known} or respellings(words, known))

    return not is_known(list(labels.values())) and is_known(list(map(text_of, labels)))
