"""Where a table starts under its titles, whether it has a header, and its names if it has none."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from elmbench.errors import InputError
from elmbench.reading.cells import (
    all_plain,
    counts_up,
    is_missing_number,
    is_word,
    looks_like_date,
    looks_numeric,
    plain_number,
    respellings,
)
from elmbench.reading.schema import Schema
from elmbench.reading.table import SAMPLE, folded, numbered, unique_names

MOST_TITLES = 50
SHORTEST_COUNT = 5  # rows from which 0, 1, 2, ... is no accident

Row = list[str]


def count_titles(rows: Sequence[Row], last_rows: Sequence[Row]) -> int:
    """How many leading rows are thinner than a row of words below them, the header."""
    usual = Counter(map(n_filled, last_rows)).most_common(1)[0][0]
    width = max(usual, n_filled(last_rows[-1]))
    has_numbers_below = any(map(looks_numeric, last_rows[-1]))
    for index, cells in enumerate(rows[:-1][:MOST_TITLES]):
        below = rows[index + 1]
        is_thin = n_filled(cells) == 1 < width or 2 * n_filled(cells) < width
        under_header = n_filled(cells) < n_filled(below) == sum(map(is_word, below))
        is_comment = cells[0].startswith(("# ", "//")) and all(map(is_word, filter(None, below)))
        if not (is_thin or is_comment or (under_header and has_numbers_below)):
            return index
        if n_filled(cells) > 1 and not any(map(is_word, cells)):
            return index  # numbers alone: a row of data with gaps
        if not under_header and _fits(cells, rows[index + 1 :]):
            return index
    return 0


def is_data(first: Row, below: Sequence[Row], recurs: Callable[[int, str], bool]) -> bool:
    """Whether the first row looks like the rest. `recurs` says if a column has a cell again."""
    over_words, has_numbers = [], any(map(looks_numeric, first))
    for n, cell in enumerate(first):
        values = _values(below, n)
        if _mostly_numbers(values):
            if is_word(cell) and not recurs(n, cell):
                return False
        elif values:
            over_words.append(_is_like(cell, values, has_numbers) or recurs(n, cell))
    if over_words:
        return 2 * sum(over_words) >= len(over_words)
    counted = [str(n) for n in range(len(first) + 1)]  # as pandas names unnamed columns
    return bool(below) and first not in (counted[:-1], counted[1:], ["", *counted[:-2]])


def _is_like(cell: str, values: list[str], beside_numbers: bool) -> bool:
    """Whether it is a date over dates or, beside numbers, a code such as P001 over such codes."""
    if looks_like_date(cell):
        return 2 * sum(map(looks_like_date, values)) >= len(values)
    shape = re.sub(r"\d", "0", cell)
    return beside_numbers and "00" in shape and shape == re.sub(r"\d", "0", values[0])


def units_in(cells: Row, below: Sequence[Row]) -> list[str]:
    """A row's words and dashes over numbers, unless it has anything that the rows below it have."""
    units = []
    for n, cell in enumerate(cells):
        values = _values(below, n)
        if cell in values or (looks_numeric(cell) and cell != "1"):  # 1 is a ratio's unit
            return []
        if (is_word(cell) or cell == "-") and _mostly_numbers(values):
            units.append(cell)
    return units if len(cells) > 1 else []


def find_header(rows: Sequence[Row], schema: Schema) -> int | None:
    """The first row that names all the schema's inputs."""
    wanted = set(map(folded, _input_names(schema)))
    for index, cells in enumerate(rows[: MOST_TITLES + 1]):
        names = unique_names(" ".join(cell.split()) for cell in cells)
        if wanted <= {folded(name or numbered(n)) for n, name in enumerate(names)} and (
            schema.layout.header or wanted <= set(map(folded, names))
        ):
            return index
    return None


def _input_names(schema: Schema) -> list[str]:
    """In the training file's order. A date is there once, and only if a part of it is used."""
    places = {name: place for place, name in enumerate(schema.layout.names)}
    names = dict.fromkeys(column.name for column in schema.columns if column.part != "unused")
    return sorted(names, key=lambda name: places.get(name, 0))


def n_filled(cells: Row) -> int:
    """How many of the cells hold something."""
    return len(cells) - cells.count("")


def _values(rows: Sequence[Row], n: int) -> list[str]:
    return [row[n] for row in rows[:SAMPLE] if n < len(row) and not is_missing_number(row[n])]


def _mostly_numbers(cells: list[str]) -> bool:
    if not cells or all_plain(cells, ".") is not None:
        return bool(cells)
    return 2 * sum(map(looks_numeric, cells)) >= len(cells)


def _fits(cells: Row, below: Sequence[Row]) -> bool:
    """Whether a thin row is data with gaps: it has every column, and values like theirs."""
    if len(cells) != len(below[0]) or (not cells[-1] and n_filled(cells) == 1):
        return False
    columns = ((cell, _values(below, n)) for n, cell in enumerate(cells) if cell)
    return all(
        cell in values or (_mostly_numbers(values) and not is_word(cell))
        for cell, values in columns
    )


def names_by_position(
    file: str, width: int, cells_at: Callable[[int], list[str]], schema: Schema, notes: list[str]
) -> list[str]:
    """It may have all the training file's columns, all but the class, or the inputs alone.

    Row numbers may stand before them. `cells_at` gives the first cells of a column.
    """
    inputs = _input_names(schema)
    names = list(schema.layout.names) or _unrecorded_names(inputs, schema.target, width)
    forms = [names, [name for name in names if name != schema.target], inputs]
    by_width = {len(form): form for form in reversed(forms)}
    first = [plain_number(cell) for cell in cells_at(0)]
    indexed = None not in first and len(first) > 1 and counts_up(np.array(first))
    own, after_index = by_width.get(width), by_width.get(width - 1) if indexed else None
    if (
        own
        and schema.target in own
        and not _are_classes(cells_at(own.index(schema.target)), schema)
    ):
        own = None
    elif own and after_index and own[0] in inputs and len(first) >= SHORTEST_COUNT:
        raise InputError(
            f"{file}: its first column counts the rows, so it may be an index or the input "
            f"{own[0]!r}; remove it, or add a header that names the inputs"
        )
    if own:
        return own
    if after_index:
        notes.append("the first column numbers the rows, and is left out")
        return ["row number", *after_index]
    raise InputError(
        f"{file}: has no header, and its {width} columns are neither the training file's "
        f"{len(names)} with the class {schema.target!r} nor its {len(inputs)} inputs; "
        "remove the others, or add a header that names the inputs"
    )


def _unrecorded_names(inputs: list[str], target: str, width: int) -> list[str]:
    """For arrays, and for models of format 1, whose names of unnamed columns tell their places."""
    wanted = {*inputs, target}
    for size in range(len(wanted), max(width, len(wanted)) + 2):
        if wanted <= set(names := list(map(numbered, range(size)))):
            return list(map(numbered, range(width))) if width > size + 1 else names
    return [*inputs, target]


def _are_classes(cells: list[str], schema: Schema) -> bool:
    """Gaps, or one word in every row, are a placeholder for classes that are not known yet."""
    found = {cell for cell in cells if not is_missing_number(cell)}
    placeholder = len(found) == 1 and (len(cells) > 1 or not looks_numeric(min(found)))
    known = found & set(schema.classes) or respellings(found, schema.classes)
    return not found or placeholder or 2 * sum(cell in known for cell in cells) >= len(cells) / 2
