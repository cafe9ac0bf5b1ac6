"""Finds where each row of a delimited text starts and how wide it is. pandas tells neither."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee

import numpy as np

from elmbench.arrays import Ints
from elmbench.errors import InputError
from elmbench.reading.cells import clean
from elmbench.reading.limits import OBJECT_BYTES, check_size
from elmbench.reading.table import Reading

UNUSED = "\x1f"  # a separator that no text has
_LINE_FEED = ord("\n")
_AT_ONCE = 2**22  # bytes
_IS_ALPHANUMERIC = np.array([bytes([n]).isalnum() for n in range(256)])
_NOTHING = re.compile(rb"[^0-9A-Za-z\n]++\n")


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
            for own in source:
                ends.append(ends[-1] + len(own))
                yield own.decode()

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
        """Count them in each line, unless it takes a parser to tell which stand in quotes."""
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
        """Text that ends in these rows, and where they start. Usually that needs no copy."""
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
