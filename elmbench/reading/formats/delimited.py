"""Reads CSV and its relatives: finds the dialect and the rows, and lets pandas parse them."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, count, islice, pairwise, tee

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from elmbench.arrays import Ints
from elmbench.errors import InputError
from elmbench.reading.cells import TRUTHS, all_plain, clean, is_word, plain_number
from elmbench.reading.formats.layout import Region
from elmbench.reading.limits import OBJECT_BYTES, check_size
from elmbench.reading.options import SEPARATOR_NAMES, TARGET_NAMES, option
from elmbench.reading.table import LONGEST_FOOTER, SAMPLE, RawTable, Reading, folded

UNUSED = "\x1f"  # a separator that no text has
_LINE_FEED = ord("\n")
_AT_ONCE = 2**22  # bytes
_IS_ALPHANUMERIC = np.array([bytes([n]).isalnum() for n in range(256)])
_NOTHING = re.compile(rb"[^0-9A-Za-z\n]++\n")

# In order of preference: a file that splits evenly at both ; and , has decimal commas.
_SEPARATORS = ("\t", ";", "|", ",")
_HEAD = 2**22  # bytes that the guesses look at
_GAPS = ("", "?", "NA", "NaN", "nan", "N/A", "NULL", "null")
_WIDE = 1000  # columns, from which pandas is quicker if it takes all rows at once
# Each part costs time in every column, so a wide table's grow to this many lines or bytes.
_PART_LINES, _PART_SIZE = 1000, 2**24
_MOST_READINGS = 8  # of single columns as text, after which all are read so at once
_LARGEST_PART = 2**28
_FEWEST_LINES = 60  # which hold any titles, the header and some rows
# Before 3.1, pandas rounds the last digit its own way unless it is told otherwise.
_VERSION = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACTLY = {"float_precision": "round_trip"} if _VERSION < (3, 1) else {}


class TextRows:
    """The rows of a text in UTF-8, whose lines end in a line feed."""

    def __init__(
        self, content: bytes, separator: str, quote: str, reading: Reading, first_line: int
    ) -> None:
        self.separator: str | None = separator
        self.delimiter, self.quote, self._file = separator, quote, reading.file
        if separator == " ":
            content = b"\n".join(line.strip(b" \t") for line in content.split(b"\n"))
        elif not separator.isascii():  # which pandas' parser does not take
            outside_quotes = f"({quote}[^{quote}]*{quote})|{separator}".encode()
            content = re.sub(outside_quotes, lambda found: found[1] or UNUSED.encode(), content)
            self.delimiter = UNUSED
        self._content = content if content.endswith(b"\n") else content + b"\n"
        pieces, start, line = [], 0, first_line
        while start < len(self._content):
            end = self._content.find(b"\n", start + _AT_ONCE) + 1 or len(self._content)
            starts, lines, widths = self._scan(start, end, line, reading.goes_on)
            check_size(self._file, lines[-1] - first_line, int(widths.max()))
            pieces.append((starts[:-1], lines[:-1], widths))
            start, line = int(starts[-1]), int(lines[-1])
        starts, self.lines, self.widths = map(np.concatenate, zip(*pieces, strict=True))
        self._starts = np.append(starts, len(self._content))

    def _scan(self, start: int, end: int, line: int, goes_on: bool) -> tuple[Ints, Ints, Ints]:
        """Give the starts, lines and widths of the rows up to `end`, and the next row's start."""
        piece = self._content[start:end]
        starts = _line_starts(piece)
        if (counts := self._separators(piece)) is not None:
            widths = np.where(np.diff(starts) > 1, counts + 1, 0)
            return start + starts, line + np.arange(len(starts)), widths
        check_size(self._file, 1, 1, more_bytes=OBJECT_BYTES * int(np.diff(starts).max()))
        source = io.BytesIO(self._content)
        source.seek(start)
        ends = [start]  # of the lines that the parser has taken

        def texts() -> Iterator[str]:
            for raw_line in source:
                ends.append(ends[-1] + len(raw_line))
                yield raw_line.decode()

        cut_at = self._content.count(b"\n", start) if goes_on else None
        firsts, sizes = [], []
        for first, cells in records(texts(), self.delimiter, self.quote, self._file, line, cut_at):
            firsts.append(first - line)
            sizes.append(len(cells))
            if ends[-1] >= end:
                break
        places = np.array([*firsts, len(ends) - 1])
        return np.array(ends)[places], line + places, np.array(sizes)

    def _separators(self, piece: bytes) -> Ints | None:
        """Count each line's separators, or give None if only a parser can tell the quoted ones."""
        if self.delimiter == " ":
            return None
        separator, quote = ord(self.delimiter), ord(self.quote)
        others = bytes({*range(256)} - {separator, quote, _LINE_FEED})
        marks = piece.translate(None, others).replace(bytes([quote, quote]), b"")
        if quote in marks:
            data = np.frombuffer(piece, np.uint8)
            before_opening = data[np.flatnonzero(data == quote)[::2] - 1]
            codes = np.frombuffer(marks, np.uint8)
            quoted = np.logical_xor.accumulate(codes == quote)
            opens_value = np.isin(before_opening, (separator, quote, _LINE_FEED))
            if not opens_value.all() or (quoted & (codes == _LINE_FEED)).any():
                return None
            marks = codes[~quoted & (codes != quote)].tobytes()
        return np.diff(_line_starts(marks)) - 1

    def cut(self, row: int) -> tuple[int, bytes]:
        """Leave out the rows from this one on, and give its line and their text."""
        line, start = int(self.lines[row]), self._starts[row]
        self._content, rest = self._content[:start], self._content[start:]
        self.lines, self.widths = self.lines[:row], self.widths[:row]
        self._starts = self._starts[: row + 1]
        return line, rest

    def cells(self, row: int) -> list[str]:
        record = self._content[self._starts[row] : self._starts[row + 1]].decode()
        found = records([record], self.delimiter, self.quote, self._file, self.lines[row])
        cells = next(found)[1]
        return list(map(str.strip if record.isascii() else clean, cells))

    def maybe_empty(self) -> Iterator[int]:
        data, rows = np.frombuffer(self._content, np.uint8), np.arange(len(self.lines))
        for offset in range(3):  # a letter or a digit near its start rules out nearly every row
            places = np.minimum(self._starts[rows] + offset, self._starts[rows + 1] - 1)
            rows = rows[~_IS_ALPHANUMERIC[data[places]]]
        rows = rows[self.widths[rows] > 0]
        return (row for row in rows.tolist() if _NOTHING.match(self._content, self._starts[row]))

    def maybe_holding(self, words: Sequence[str]) -> Iterable[int]:
        # By ASCII letters and digits alone, which cleaning leaves as they are.
        pieces = re.findall(rb"[0-9A-Za-z]+", " ".join(words).encode())
        if not pieces:
            return range(len(self.lines))
        first, *others = pieces
        start = first + rb"(?<![0-9A-Za-z]" + first + rb")"  # in this order, the search is quick
        pattern = rb"[^0-9A-Za-z]+".join([start, *others]) + rb"(?![0-9A-Za-z])"
        ends = (match.end() for match in re.finditer(pattern, self._content))
        return (int(self._starts.searchsorted(end)) - 1 for end in ends)

    def joined(self, rows: Ints) -> tuple[bytes, int]:
        """Give a text that ends in these rows, and where they start. Usually that needs no copy."""
        if len(rows) == len(self.lines) - rows[0]:
            return self._content, int(self._starts[rows[0]])
        breaks, content = np.flatnonzero(np.diff(rows) > 1), memoryview(self._content)
        firsts, lasts = rows[np.append(0, breaks + 1)], rows[np.append(breaks, -1)]
        spans = zip(self._starts[firsts].tolist(), self._starts[lasts + 1].tolist(), strict=True)
        return b"".join(content[start:end] for start, end in spans), 0


def _line_starts(content: bytes) -> Ints:
    """Give the place at which each line starts, and then the end of the last."""
    return np.append(0, np.flatnonzero(np.frombuffer(content, np.uint8) == _LINE_FEED) + 1)


def records(
    lines: Iterable[str],
    separator: str,
    quote: str,
    file: str,
    first_line: int,
    cut_at: int | None = None,
) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of each row's first line, and its cells.

    A quote that is not closed is an error, but a row that reaches the line `cut_at` may go on.
    """
    lines, written = tee(lines)
    reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
    done = 0
    try:
        for cells in reader:
            start, *more = islice(written, reader.line_num - done)
            if more and reader.line_num != cut_at:
                unquoted = "".join(start.split(quote)[::2])
                if _swallows_rows(cells, separator, unquoted):
                    raise InputError(f"{file}:{first_line + done}: a quote is not closed")
            yield first_line + done, cells
            done = reader.line_num
    except csv.Error as error:
        raise InputError(f"{file}:{first_line + done}: a quote is not closed, or {error}") from None


def _swallows_rows(cells: list[str], separator: str, unquoted: str) -> bool:
    """Say whether a line within a value looks like a row, which betrays an unclosed quote.

    `unquoted` is the part of the row's first line that stands outside quotes.
    """
    later_lines = (line for cell in cells for line in cell.split("\n")[1:])
    if separator in unquoted and f"{separator} " not in unquoted and separator != " ":
        later_lines = (line.replace(f"{separator} ", "") for line in later_lines)  # it is prose
    return any(line.count(separator) >= max(len(cells) - 1, 1) for line in later_lines)


def parse_delimited(content: bytes, reading: Reading) -> RawTable:
    """Parse a delimited text in UTF-8, whose lines end in a line feed."""
    options = reading.options
    (content,) = _without_top([content], options.skip_rows or 0)
    dialect, content = _Dialect.of(_without_footer(content, options.skip_footer), reading)
    rows = dialect.rows(content, reading, 1 + (options.skip_rows or 0))
    return dialect.table(rows, Region(rows, reading), reading)


def parse_in_parts(blocks: Iterable[bytes], reading: Reading) -> Iterator[RawTable]:
    """Parse a delimited text a few megabytes at a time, and yield a table for each part.

    The first part settles the dialect and the header. Each part's notes are on the file so far.
    """
    options, dialect, region = reading.options, None, None
    text, line = b"", 1 + (options.skip_rows or 0)
    held = options.skip_footer + 2 * LONGEST_FOOTER  # so that the last part has any footer whole
    blocks = filter(None, _without_top(blocks, options.skip_rows or 0))
    for more, following in pairwise(chain([b""], blocks, [b""])):
        text += more
        part = replace(reading, goes_on=bool(following))
        check_size(reading.file, n_lines := text.count(b"\n"), 1)
        if len(text) > _LARGEST_PART:
            cause = f"the next few rows exceed the limit of {_LARGEST_PART // 2**20} MB"
            raise InputError(f"{reading.file}:{line}: {cause}")
        if not part.goes_on:
            text = _without_footer(text, options.skip_footer)
        elif n_lines < held + (_PART_LINES if len(text) < _PART_SIZE else _FEWEST_LINES):
            continue
        if not dialect:
            dialect, text = _Dialect.of(text, reading)
        end = text.rfind(b"\n") + 1 if part.goes_on else len(text)
        rows, rest = dialect.rows(text[:end], part, line), text[end:]
        if part.goes_on:
            if len(filled := np.flatnonzero(rows.widths)) < held + _FEWEST_LINES:
                continue
            line, unread = rows.cut(filled[-held])
            rest = unread + rest
        if region:
            region.move_on(rows, part)
        else:
            region = Region(rows, part)
        if len(region.body):
            yield dialect.table(rows, region, part)
        text = rest


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quote: str
    notes: tuple[str, ...]

    @classmethod
    def of(cls, content: bytes, reading: Reading) -> tuple["_Dialect", bytes]:
        """Find the dialect, and give it with the content less any `sep=` hint for Excel."""
        options, notes = reading.options, []
        if hint := re.match(r'"?sep=(.)"?[^\w\n]*(?=\n)', _start_of(content, 0)):
            content = content[len(hint[0].encode()) :]
        first = re.search(rb"\S", content)
        head = _start_of(content, first.start() if first else 0).lstrip()
        quote = options.quote or _find_quote(head)
        given = options.separator or (hint and hint[1])
        separator = given or _find_separator(head, quote, reading)
        if not given and separator not in (",", UNUSED):
            name = next(name for name, sign in SEPARATOR_NAMES.items() if sign == separator)
            notes.append(f"the separator is a {name}; {option('separator')} overrules that")
        if quote == "'" and not options.quote:
            notes.append(f"values are in single quotes; {option('quote')} overrules that")
        return cls(separator, quote, tuple(notes)), content

    def rows(self, content: bytes, reading: Reading, first_line: int) -> TextRows:
        return TextRows(content, self.separator, self.quote, reading, first_line)

    def table(self, rows: TextRows, region: Region, reading: Reading) -> RawTable:
        content, start = rows.joined(region.body)
        table = _read(content, start, rows, region, reading)
        table.may_have_commas = cache(partial(self._may_have_commas, content))
        table.notes += self.notes
        return table

    def _may_have_commas(self, content: bytes) -> bool:
        quote = self.quote
        if self.separator == ",":  # then only a quoted number can have a comma
            quoted = rf"{quote}[^{quote},\n]*+(?<=\d),\d[^{quote}\n]*+{quote}".encode()
            return ord(quote) in content and bool(re.search(quoted, content))
        return self.separator == ";" or bool(re.search(rb",(?<=\d,)\d", content))


def _start_of(content: bytes, start: int) -> str:
    return content[start : start + _HEAD].decode(errors="ignore")  # it may end within a character


def _read(content: bytes, start: int, rows: TextRows, region: Region, reading: Reading) -> RawTable:
    """Have pandas parse the columns of plain numbers, and leave the others as text."""
    width = max(int(rows.widths[region.body].max()), len(region.headings))
    words = (marker for marker in reading.missing.markers if plain_number(marker) is None)
    # Each costs time in every column, so only those that may occur.
    gaps = {gap for gap in (*_GAPS, *words) if gap[:1].encode() in content}
    mark, numeric = _numeric_columns(region, gaps, reading)
    # pandas reads single columns only if no row is short.
    is_long = (
        len(content) > _PART_SIZE and width < _WIDE and (rows.widths[region.body] == width).all()
    )
    as_text = dict.fromkeys(range(width), str)
    # It makes text three times as quickly if it is left to find that a column is text.
    heads = enumerate(region.head if is_long else ())
    worded = [n for n, cells in heads if n not in numeric and any(map(_is_text, cells))]
    types = dict.fromkeys({*as_text} - {*numeric, *worded}, str)
    delimiter, quote, readings = rows.delimiter, rows.quote, count()

    def read_csv(
        types: Mapping[int, object], numeric: Sequence[int] = (), only: Sequence[int] | None = None
    ) -> pd.DataFrame:
        stream = io.BytesIO(content)
        stream.seek(start)
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                stream,
                sep=delimiter,
                quotechar=quote,
                decimal=mark,
                names=range(width),
                usecols=only,
                dtype=types,
                na_values=dict.fromkeys(numeric, gaps),
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=width < _WIDE,
                **_EXACTLY,
            )

    try:
        frame, all_as_text = read_csv(types, numeric), cache(lambda: read_csv(as_text))
    except pd.errors.ParserError as error:
        if "out of memory" in str(error):
            raise MemoryError from None
        line = rows.lines[region.body[-1]]
        raise InputError(f"{reading.file}:{line}: a quote is not closed") from None

    def written(places: list[int]) -> pd.DataFrame:
        is_one_of_few = is_long and next(readings) < _MOST_READINGS
        return read_csv(as_text, only=places) if is_one_of_few else all_as_text()

    kinds = [dtype.kind for dtype in frame.dtypes]
    mixed = [n for n in numeric if kinds[n] not in "fiu"]  # by a gap or a fault further down
    if mixed := mixed + [n for n in worded if infer_dtype(frame[n]) != "string"]:
        frame[mixed] = written(mixed)[mixed]
    table = region.table(frame, decimal=mark if mark.encode() in content else None)
    places = {name: n for n, name in enumerate(table.layout.names)}
    table.as_written = cache(lambda name: written([places[name]])[places[name]])
    return table


def _is_text(cell: str) -> bool:
    """Say whether pandas, left to itself, takes a column with this cell for text."""
    return is_word(cell) and cell.casefold() not in TRUTHS


def _numeric_columns(region: Region, gaps: set[str], reading: Reading) -> tuple[str, list[int]]:
    """Give the decimal mark by which most columns start with plain numbers, and those columns."""
    as_text = _wanted_as_text(region.headings, reading)
    depth = SAMPLE if len(region.head) < _WIDE else SAMPLE // 10
    starts = {
        n: [*{*cells[:depth]} - gaps] for n, cells in enumerate(region.head) if n not in as_text
    }
    plain = {
        mark: [n for n, cells in starts.items() if cells and all_plain(cells, mark) is not None]
        for mark in reading.options.decimal or ".,"
    }
    return max(plain.items(), key=lambda pair: len(pair[1]))


def _wanted_as_text(headings: list[str], reading: Reading) -> set[int]:
    """Guess the places of the class and the categories. A miss costs only a second reading."""
    options, schema = reading.options, reading.schema
    if schema:
        names = [schema.target, schema.layout.group]
        names += [column.name for column in schema.columns if column.levels is not None]
    else:
        names = [options.target] if options.target else [*TARGET_NAMES, str(len(headings))]
        names += [*options.nominal, options.group or None]
    wanted = {folded(name) for name in (*names, *reading.kept) if name}
    return {n for n, heading in enumerate(headings) if wanted & {folded(heading), str(n + 1)}}


def _without_top(blocks: Iterable[bytes], n_lines: int) -> Iterator[bytes]:
    """Yield the blocks without their first `n_lines` lines."""
    for block in blocks:
        pieces = block.split(b"\n", n_lines) if n_lines else [block]
        n_lines -= len(pieces) - 1
        yield b"" if n_lines else pieces[-1]


def _without_footer(content: bytes, n_lines: int) -> bytes:
    return b"".join(content.rstrip(b"\n").rsplit(b"\n", n_lines)[:-n_lines]) if n_lines else content


def _find_quote(head: str) -> str:
    """Choose single quotes if whole values stand in them and none in double ones; else double."""
    head, edge = head[: 2**16], r"(?m)(?:^|[,;\t| ]) ?"
    if "'" in head and not re.search(edge + '"', head):
        starts = len(re.findall(r"(?m)(?:^|[,;\t|]) ?'", head))
        whole = len(re.findall(edge + r"'[^'\n]*'(?= ?(?:[,;\t| ]|$))", head))
        if starts and whole >= max(0.9 * starts, 2):
            return "'"
    return '"'


def _find_separator(head: str, quote: str, reading: Reading) -> str:
    """Choose the separator that gives the most rows of one width."""
    lines = [line + "\n" for line in head.split("\n", 10 * SAMPLE)[: 10 * SAMPLE]]
    if reading.schema and len(reading.schema.columns) == 1:
        names = (folded(clean(line).strip(quote)) for line in lines[:3])
        if folded(reading.schema.columns[0].name) in names:
            return UNUSED

    def evenness(separator: str) -> int:
        texts = [line.strip(" \t\n") + "\n" for line in lines] if separator == " " else lines
        try:
            first = islice(records(texts, separator, quote, "", 1), SAMPLE)
            widths = Counter(len(cells) for _, cells in first if cells)
        except InputError:
            return 0
        width, n_rows = widths.most_common(1)[0] if widths else (0, 0)
        return n_rows if width > 1 else 0

    present = [separator for separator in _SEPARATORS if separator in head]
    counts = {separator: evenness(separator) for separator in present}
    if any(counts.values()):
        return max(counts, key=counts.__getitem__)
    if evenness(" ") and not (present and head.count("\n") < 3):
        return " "
    return max(present, key=head.count, default=",")
