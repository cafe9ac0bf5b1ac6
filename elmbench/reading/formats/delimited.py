"""CSV and its relatives: find the dialect and the table's rows, and let pandas parse them."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice, pairwise, tee

import numpy as np
import pandas as pd

from elmbench.arrays import Ints
from elmbench.errors import InputError
from elmbench.reading.cells import all_plain, clean, plain_number
from elmbench.reading.formats.layout import Region
from elmbench.reading.formats.text import MAX_TEXT_BYTES
from elmbench.reading.options import SEPARATOR_NAMES, TARGET_NAMES, option
from elmbench.reading.table import LONGEST_FOOTER, SAMPLE, RawTable, Reading, check_size, folded

# In order of preference: a file that splits evenly at both ; and , has decimal commas.
_SEPARATORS = ("\t", ";", "|", ",")
_UNUSED = "\x1f"  # a separator that no text has
_HEAD = 2**22  # characters that the guesses look at
_GAPS = ("", "?", "NA", "NaN", "nan", "N/A", "NULL", "null")
_WIDE = 1000  # columns, from which pandas is quicker if it takes all rows at once
# Each part costs time in every column, so a wide table's grow to this many lines or characters.
_PART_LINES, _PART_SIZE = 1000, 2**24
_FEWEST_LINES = 60  # which hold any titles, the header and some rows
# Before 3.1, pandas rounds the last digit its own way unless it is told otherwise.
_VERSION = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACTLY = {"float_precision": "round_trip"} if _VERSION < (3, 1) else {}


def parse_delimited(text: str, reading: Reading) -> RawTable:
    """The table in `text`, whose lines end in a line feed."""
    options = reading.options
    text = "".join(_without_top([text], options.skip_rows or 0))
    dialect, text = _Dialect.of(_without_footer(text, options.skip_footer), reading)
    rows = _TextRows(text, dialect, reading, 1 + (options.skip_rows or 0))
    return dialect.table(rows, Region(rows, reading), reading, text)


def parse_in_parts(texts: Iterable[str], reading: Reading) -> Iterator[RawTable]:
    """As `parse_delimited` on the texts joined, a few megabytes at a time.

    The first part settles the dialect and the header. Each part's notes are on the file so far.
    """
    options, dialect, region = reading.options, None, None
    text, line = "", 1 + (options.skip_rows or 0)
    held = options.skip_footer + 2 * LONGEST_FOOTER  # so that the last part has any footer whole
    texts = filter(None, _without_top(texts, options.skip_rows or 0))
    for more, following in pairwise(chain([""], texts, [""])):
        text += more
        part = replace(reading, goes_on=bool(following))
        check_size(reading.file, n_lines := text.count("\n"), 1)
        if len(text) > MAX_TEXT_BYTES:
            cause = f"the next few rows exceed the limit of {MAX_TEXT_BYTES // 2**20} MB"
            raise InputError(f"{reading.file}:{line}: {cause}")
        if not part.goes_on:
            text = _without_footer(text, options.skip_footer)
        elif n_lines < held + (_PART_LINES if len(text) < _PART_SIZE else _FEWEST_LINES):
            continue
        if not dialect:
            dialect, text = _Dialect.of(text, reading)
        end = text.rfind("\n") + 1 if part.goes_on else len(text)
        rows, rest = _TextRows(text[:end], dialect, part, line), text[end:]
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
            yield dialect.table(rows, region, part, text)
        text = rest


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quote: str
    notes: tuple[str, ...]

    @classmethod
    def of(cls, text: str, reading: Reading) -> tuple["_Dialect", str]:
        """And the text, less any words that name the separator as Excel understands."""
        options, notes = reading.options, []
        if hint := re.match(r'"?sep=(.)"?[^\w\n]*(?=\n)', text):
            text = text[hint.end() :]
        head = text[: _HEAD + len(text) - len(text.lstrip())].lstrip()
        quote = options.quote or _find_quote(head)
        given = options.separator or (hint and hint[1])
        separator = given or _find_separator(head, quote, reading)
        if not given and separator not in (",", _UNUSED):
            name = next(name for name, own in SEPARATOR_NAMES.items() if own == separator)
            notes.append(f"the separator is a {name}; {option('separator')} overrules that")
        if quote == "'" and not options.quote:
            notes.append(f"values are in single quotes; {option('quote')} overrules that")
        return cls(separator, quote, tuple(notes)), text

    def table(self, rows: "_TextRows", region: Region, reading: Reading, text: str) -> RawTable:
        table, quote = _read(rows, region, reading), self.quote
        if self.separator == ",":  # then only a quoted number can have a comma
            quoted = rf"{quote}[^{quote},\n]*+(?<=\d),\d[^{quote}\n]*+{quote}"
            table.may_have_commas = quote in text and bool(re.search(quoted, text))
        else:
            table.may_have_commas = self.separator == ";" or bool(re.search(r",(?<=\d,)\d", text))
        table.notes += self.notes
        return table


def _read(rows: "_TextRows", region: Region, reading: Reading) -> RawTable:
    """pandas parses the columns of plain numbers, and leaves the others as text."""
    content, start = rows.joined(region.body)
    width = max(int(rows.widths[region.body].max()), len(region.headings))
    words = (marker for marker in reading.missing.markers if plain_number(marker) is None)
    # Each costs time in every column, so only those that may occur.
    gaps = {gap for gap in (*_GAPS, *words) if gap[:1].encode() in content}
    mark, numeric = _numeric_columns(region, gaps, reading)

    def read_csv(numeric: Sequence[int]) -> pd.DataFrame:
        stream = io.BytesIO(content)
        stream.seek(start)
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                stream,
                sep=rows.delimiter,
                quotechar=rows.quote,
                decimal=mark,
                names=range(width),
                dtype=dict.fromkeys({*range(width)} - {*numeric}, object),
                na_values=dict.fromkeys(numeric, gaps),
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=width < _WIDE,
                **_EXACTLY,
            )

    try:
        frame, written = read_csv(numeric), cache(lambda: read_csv([]))
    except pd.errors.ParserError:
        line = rows.lines[region.body[-1]]
        raise InputError(f"{reading.file}:{line}: a quote is not closed") from None
    kinds = [dtype.kind for dtype in frame.dtypes]
    for n in numeric:
        if kinds[n] not in "fiu":  # a word further down, which is a gap or a fault
            frame[n] = written()[n]
    table = region.table(frame, decimal=mark if mark.encode() in content else None)
    places = {name: n for n, name in enumerate(table.layout.names)}
    table.as_written = lambda name: written()[places[name]]
    return table


def _numeric_columns(region: Region, gaps: set[str], reading: Reading) -> tuple[str, list[int]]:
    """The decimal mark under which most columns start with plain numbers, and those columns."""
    as_text = _wanted_as_text(region.headings, reading)
    depth = SAMPLE if len(region.head) < _WIDE else SAMPLE // 10
    starts = {n: [*{*own[:depth]} - gaps] for n, own in enumerate(region.head) if n not in as_text}
    plain = {
        mark: [n for n, cells in starts.items() if cells and all_plain(cells, mark) is not None]
        for mark in reading.options.decimal or ".,"
    }
    return max(plain.items(), key=lambda pair: len(pair[1]))


def _wanted_as_text(headings: list[str], reading: Reading) -> set[int]:
    """The likely class and categories. A miss costs only a second reading."""
    options, schema = reading.options, reading.schema
    if schema:
        names = [schema.target, schema.layout.group]
        names += [column.name for column in schema.columns if column.levels is not None]
    else:
        names = [options.target] if options.target else [*TARGET_NAMES, str(len(headings))]
        names += [*options.nominal, options.group or None]
    wanted = {folded(name) for name in (*names, *reading.kept) if name}
    return {n for n, heading in enumerate(headings) if wanted & {folded(heading), str(n + 1)}}


class _TextRows:
    """Where each row starts and how wide it is, of which pandas says nothing."""

    def __init__(self, text: str, dialect: _Dialect, reading: Reading, first_line: int) -> None:
        separator, quote = dialect.separator, dialect.quote
        self.separator: str | None = separator
        self.delimiter, self.quote, self._file = separator, quote, reading.file
        if separator == " ":
            text = "\n".join(line.strip(" \t") for line in text.split("\n"))
        elif not separator.isascii():  # which pandas' parser does not take
            outside_quotes = f"({quote}[^{quote}]*{quote})|{separator}"
            text = re.sub(outside_quotes, lambda found: found[1] or _UNUSED, text)
            self.delimiter = _UNUSED
        self._content = text.encode() if text.endswith("\n") else text.encode() + b"\n"
        starts = _line_starts(self._content)
        wanted = f"{self.delimiter}{quote}\n".encode()
        marks = self._content.translate(None, bytes(set(range(256)) - set(wanted)))
        marks = marks.replace(2 * quote.encode(), b"")
        if separator != " " and quote.encode() not in marks:  # no quotes hide a separator
            firsts = np.arange(len(starts) - 1)
            self.widths: Ints = np.where(np.diff(starts) > 1, np.diff(_line_starts(marks)), 0)
        else:
            stream = io.TextIOWrapper(io.BytesIO(self._content), "utf-8", newline="\n")
            cut_at = len(starts) - 1 if reading.goes_on else None
            found = _records(stream, self.delimiter, quote, self._file, first_line, cut_at)
            pairs = ((line - first_line, len(cells)) for line, cells in found)
            firsts, self.widths = np.fromiter(pairs, (np.intp, 2)).T
        self.lines: Ints = firsts + first_line
        self._starts = np.append(starts[firsts], len(self._content))

    def cut(self, row: int) -> tuple[int, str]:
        """Leave out the rows from this one on, and give its line and their text."""
        line, start = int(self.lines[row]), self._starts[row]
        self._content, rest = self._content[:start], self._content[start:]
        self.lines, self.widths = self.lines[:row], self.widths[:row]
        self._starts = self._starts[: row + 1]
        return line, rest.decode()

    def cells(self, row: int) -> list[str]:
        record = self._content[self._starts[row] : self._starts[row + 1]].decode()
        found = _records([record], self.delimiter, self.quote, self._file, self.lines[row])
        cells = next(found)[1]
        return list(map(str.strip if record.isascii() else clean, cells))

    def maybe_empty(self) -> Iterator[int]:
        yield 0
        yield from self._matching(rb"\n[^0-9A-Za-z\n]++(?=\n)")

    def maybe_holding(self, words: Sequence[str]) -> Iterable[int]:
        # By ASCII letters and digits alone, which cleaning leaves as they are.
        pieces = re.findall(rb"[0-9A-Za-z]+", " ".join(words).encode())
        if not pieces:
            return range(len(self.lines))
        first, *others = pieces
        start = first + rb"(?<![0-9A-Za-z]" + first + rb")"  # in this order, the search is quick
        return self._matching(rb"[^0-9A-Za-z]+".join([start, *others]) + rb"(?![0-9A-Za-z])")

    def _matching(self, pattern: bytes) -> Iterator[int]:
        for match in re.finditer(pattern, self._content):
            yield int(self._starts.searchsorted(match.end())) - 1

    def joined(self, rows: Ints) -> tuple[bytes, int]:
        """Text that ends in these rows, and where they start. Usually that needs no copy."""
        if len(rows) == len(self.lines) - rows[0]:
            return self._content, int(self._starts[rows[0]])
        spans = zip(self._starts[rows].tolist(), self._starts[rows + 1].tolist(), strict=True)
        return b"".join(self._content[start:end] for start, end in spans), 0


def _line_starts(content: bytes) -> Ints:
    """And the end of the last line."""
    return np.append(0, np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n")) + 1)


def _records(
    lines: Iterable[str],
    separator: str,
    quote: str,
    file: str,
    first_line: int,
    cut_at: int | None = None,
) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line, and its cells. A row that reaches the line `cut_at` may go on."""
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
    """Whether a line within a value looks like a row, as the `unquoted` part of this one does."""
    later_lines = (line for cell in cells for line in cell.split("\n")[1:])
    if separator in unquoted and f"{separator} " not in unquoted and separator != " ":
        later_lines = (line.replace(f"{separator} ", "") for line in later_lines)  # it is prose
    return any(line.count(separator) >= max(len(cells) - 1, 1) for line in later_lines)


def _without_top(texts: Iterable[str], count: int) -> Iterator[str]:
    """Less that many lines."""
    for text in texts:
        pieces = text.split("\n", count)
        count -= len(pieces) - 1
        yield "" if count else pieces[-1]


def _without_footer(text: str, count: int) -> str:
    return "".join(text.rstrip("\n").rsplit("\n", count)[:-count]) if count else text


def _find_quote(head: str) -> str:
    """Single quotes only where whole values stand in them, and none in double quotes."""
    head, edge = head[: 2**16], r"(?m)(?:^|[,;\t| ]) ?"
    if "'" in head and not re.search(edge + '"', head):
        starts = len(re.findall(r"(?m)(?:^|[,;\t|]) ?'", head))
        whole = len(re.findall(edge + r"'[^'\n]*'(?= ?(?:[,;\t| ]|$))", head))
        if starts and whole >= max(0.9 * starts, 2):
            return "'"
    return '"'


def _find_separator(head: str, quote: str, reading: Reading) -> str:
    """The one that gives the most rows of one width."""
    lines = [line + "\n" for line in head.split("\n", 10 * SAMPLE)[: 10 * SAMPLE]]
    if reading.schema and len(reading.schema.columns) == 1:
        names = (folded(clean(line).strip(quote)) for line in lines[:3])
        if folded(reading.schema.columns[0].name) in names:
            return _UNUSED

    def evenness(separator: str) -> int:
        own = [line.strip(" \t\n") + "\n" for line in lines] if separator == " " else lines
        try:
            records = islice(_records(own, separator, quote, "", 1), SAMPLE)
            widths = Counter(len(cells) for _, cells in records if cells)
        except InputError:
            return 0
        width, count = widths.most_common(1)[0] if widths else (0, 0)
        return count if width > 1 else 0

    present = [separator for separator in _SEPARATORS if separator in head]
    counts = {separator: evenness(separator) for separator in present}
    if any(counts.values()):
        return max(counts, key=counts.__getitem__)
    if evenness(" ") and not (present and head.count("\n") < 3):
        return " "
    return max(present, key=head.count, default=",")
