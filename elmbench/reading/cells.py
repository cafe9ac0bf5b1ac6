"""Says what cells of text hold: a gap, a number with its unit, or a spelling of a label."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from elmbench.arrays import Bools, Floats, Ints

#: None is where the format itself says that a value is missing.
Cell = str | None

LARGEST = 1e100  # squares of anything larger overflow soon
TRUTHS = {"false": 0.0, "true": 1.0}

#: Missing among categories too, unless the user names the markers: each may be somebody's level.
MISSING_WORDS = frozenset({"na", "n/a", "nan", "null"})
_MISSING_SIGNS = frozenset({"", "?", "#n/a", "<null>", "<na>", "\\n"})
_MISSING_NUMBER = MISSING_WORDS | _MISSING_SIGNS | {"-", "--", "–", "—", ".", "none", "nat"}

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")
_GAP = "[ \u00a0\u202f\u2009'’]"
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_LONGEST = 400  # characters of a number; anything longer is text

GAP = -1


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{_GAP}|[{other}])\d{{3}})+"
    return re.compile(rf"[+\-−]?(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+){_EXPONENT}")


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_PLAIN = {mark: re.compile(rf"[0-9eE+\-{mark}]*") for mark in ".,"}
_CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹₽₩]|USD|EUR|GBP|CHF|JPY|CNY|INR"
_AMOUNT = re.compile(
    rf"(?:(?P<sign>[+\-−]?)(?P<before>{_CURRENCY})\s?)?"
    rf"(?P<number>[+\-−]?[.,]?\d(?:[\d.,]|{_GAP}(?=\d))*+{_EXPONENT})\s?"
    r"(?(before)|(?P<after>(?!(?:st|nd|rd|th)$)(?:[%‰°$€£¥₹₽₩]|[^\W\d_])[^\s\d]{0,11}[23]?))"
)
# pandas would also take the band 10-19, the version 1.2.3 and the word May for dates.
_DATE_SHAPE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/])\d\d?\1\d\d|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d$"
    r"|(19|20)\d\d-\d\d$|\d\d?:\d\d|.{0,20}?\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"[a-z]*\b.*\d\d|\d\d?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\d\d",
    re.IGNORECASE,
)
# As pandas and Python write one: 3 days 04:05:06, -1 days +23:00:00, 1 day, 2:00:00 or 2:00:00.
_DURATION = re.compile(r"(?:(-?\d{1,9}) days?,? ?)?(?:\+?(\d{1,9}):(\d\d):(\d\d(?:\.\d{1,9})?))?")


def clean(cell: str) -> str:
    """Remove padding and invisible characters, and make no-break spaces plain ones."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).replace("\u00a0", " ")
    return cell.strip()


@dataclass(frozen=True)
class Missing:
    """The rules for which cells are gaps, given the markers that the user named."""

    markers: tuple[str, ...] = ()

    @cached_property
    def values(self) -> list[float]:
        """The markers that are numbers, such as -999."""
        return [value for value in map(plain_number, self.markers) if value is not None]

    @cached_property
    def _words(self) -> frozenset[str]:
        words = {marker.strip().casefold() for marker in self.markers}
        infinities = {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity")}
        return frozenset(words | infinities if words & infinities else words)

    def among_numbers(self, cell: Cell) -> bool:
        """Say whether the cell is a gap in a column of numbers.

        The usual markers always count here, since nothing else could be meant by them.
        """
        return is_missing_number(cell) or self.is_named(cell)

    def among_all(self, cells: pd.Series) -> Bools:
        """Apply `among_numbers` to many cells at once."""
        words = {*_MISSING_NUMBER, *self._words, *(word.strip().lower() for word in self.markers)}
        gaps = np.zeros(len(cells), dtype=bool)
        if len(cells) and (short := np.asarray(cells.str.len() <= max(map(len, words)))).any():
            gaps[short] = cells[short].str.lower().isin(words)
        if self.values:
            gaps |= np.asarray(pd.to_numeric(cells.astype(object), "coerce").isin(self.values))
        return gaps

    def among_levels(self, cell: str) -> bool:
        """Say whether the cell is a gap in a column of categories.

        The user's markers take the place of the usual words, such as NA.
        """
        word = cell.casefold()
        return word in _MISSING_SIGNS or (
            self.is_named(cell) if self.markers else word in MISSING_WORDS
        )

    def is_named(self, cell: Cell) -> bool:
        """Say whether the cell is one of the user's markers."""
        if cell is None or not self.markers:
            return False
        return cell.casefold() in self._words or plain_number(cell) in self.values


def marks_of(cell: str) -> list[str]:
    """Give the decimal marks under which the cell is a number."""
    return [mark for mark in _NUMBER if len(cell) < _LONGEST and _NUMBER[mark].fullmatch(cell)]


def value_of(cell: str, mark: str) -> float | None:
    """Give the cell's value, or None if it is no number with this decimal mark."""
    if len(cell) >= _LONGEST or not _NUMBER[mark].fullmatch(cell):
        return None
    return float(re.sub(rf"[^\d{mark}eE+-]", "", cell.replace("−", "-")).replace(",", "."))


def plain_number(cell: str) -> float | None:
    """Give the value of a cell such as 3, -0.5 or 1e3, or None for any other cell."""
    try:
        return float(cell) if _PLAIN["."].fullmatch(cell) else None
    except ValueError:
        return None


def split_unit(cell: str) -> tuple[str, str] | None:
    """Split a cell such as 70 kg, 5% or $12 into its number and unit, or give None.

    The unit of a bare number is empty.
    """
    if marks_of(cell):
        return cell, ""
    match = _AMOUNT.fullmatch(cell) if len(cell) < _LONGEST else None
    if match and marks_of(number := (match["sign"] or "") + match["number"]):
        return number, match["before"] or match["after"]
    return None


def is_currency(unit: str) -> bool:
    """Say whether the unit is a sign such as $, or a code such as EUR."""
    return bool(re.fullmatch(_CURRENCY, unit))


def unit_key(unit: str) -> str:
    """Reduce a unit to what kg and KG, or year and years, have in common.

    m and M, or m and ms, stay different.
    """
    key = unit.removesuffix(".")
    key = key.casefold() if len(key) > 1 else key
    return key.removesuffix("s") if len(key) > 2 else key


def looks_numeric(cell: str) -> bool:
    """Say whether the cell is a number in some convention, perhaps with a unit."""
    return split_unit(cell) is not None


def looks_like_date(cell: str) -> bool:
    """Say whether the cell has the shape of a date or a time of day."""
    return len(cell) < 60 and bool(_DATE_SHAPE.match(cell))


def seconds_of(cell: str) -> float | None:
    """Give the length of a duration such as 3 days 04:05:06, or None for any other cell."""
    if not (cell and (found := _DURATION.fullmatch(cell))):
        return None
    days, hours, minutes, seconds = map(float, found.groups("0"))
    return 60 * (60 * (24 * days + hours) + minutes) + seconds


def is_missing_number(cell: Cell) -> bool:
    """Say whether the cell is one of the usual markers of a gap in a column of numbers."""
    return cell is None or cell.casefold() in _MISSING_NUMBER


def is_word(cell: str) -> bool:
    """Say whether the cell is neither a number nor a gap."""
    return not is_missing_number(cell) and not looks_numeric(cell)


def all_plain(cells: Sequence[str], mark: str) -> Floats | None:
    """Convert the cells quickly, or give None unless all are numbers with no unit or grouping."""
    try:
        if not _PLAIN[mark].fullmatch("".join(cells)):
            return None
        pointed = cells if mark == "." else [cell.replace(",", ".") for cell in cells]
        return np.array(pointed, dtype=float)
    except ValueError:  # a gap, or something like a date
        return None


def counts_up(values: Floats) -> bool:
    """Say whether the values run 0, 1, 2, ... or 1, 2, 3, ..."""
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def natural_order(labels: Iterable[str]) -> tuple[str, ...]:
    """Sort the distinct labels, as numbers if they all are."""
    distinct = sorted(set(labels))
    if all(plain_number(label) is not None for label in distinct):
        distinct.sort(key=float)
    return tuple(distinct)


def skeleton(label: str) -> str:
    """Reduce a label to lower case and single spaces, without final punctuation."""
    folded = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return folded.rstrip(".,;:! ") or folded


def respellings(found: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """Map each unknown label to the known level that it spells differently, if just one fits."""
    known = set(known)
    if not (strangers := [label for label in found if label not in known]):
        return {}
    by_essence = defaultdict(list)
    for level in known:
        by_essence[_essence(level)].append(level)
    matches = {label: by_essence.get(_essence(label), []) for label in strangers}
    return {label: levels[0] for label, levels in matches.items() if len(levels) == 1}


def _essence(label: str) -> str | float:
    """Reduce a label to what its spellings have in common.

    Case, a final stop, single quotes and the spelling of a number do not count. True is 1.
    """
    word = skeleton(label[1:-1] if len(label) > 2 and label[0] == label[-1] == "'" else label)
    marks = marks_of(word)
    value = value_of(word, marks[0]) if marks else TRUTHS.get(word)
    # Beyond 15 digits a float would make different codes equal.
    return word if value is None or abs(value) >= 1e15 else value


@dataclass(frozen=True, eq=False)
class ColumnText:
    """A column as text: its distinct `cells`, in order of appearance, and each row's code."""

    cells: pd.Series
    codes: Ints  # GAP for an empty row

    @classmethod
    def of(cls, values: pd.Series, is_clean: bool = False) -> "ColumnText":
        """Turn a column into text.

        Unless the text `is_clean`, padding is removed, and an empty cell is then a gap.
        """
        try:
            codes, distinct = pd.factorize(values)
        except (TypeError, NotImplementedError, OverflowError):  # lists and the like
            codes, distinct = pd.factorize(values.map(text_of, na_action="ignore"))
        text = cls(_as_text(distinct), codes)
        if is_clean:
            return text
        tidy = changed(text.cells, _may_be_untidy(text.cells), clean)
        if tidy is text.cells and tidy.dtype == values.dtype and (tidy != "").all():
            return text
        return text.renamed(tidy.mask(tidy == ""))

    def renamed(self, cells: pd.Series) -> "ColumnText":
        """Put these cells in the place of the present ones. Equal ones merge, and NaN is a gap."""
        places, distinct = pd.factorize(cells)
        return ColumnText(pd.Series(distinct), np.append(places, GAP)[self.codes])

    def only(self, kept: Bools) -> "ColumnText":
        """Keep the cells that `kept` marks, and make gaps of the others."""
        if kept.all():
            return self
        return ColumnText(self.cells[kept].reset_index(drop=True), renumbered(self.codes, kept))

    @cached_property
    def sizes(self) -> Ints:
        """The number of rows of each cell."""
        return np.bincount(self.codes + 1, minlength=len(self.cells) + 1)[1:]

    @cached_property
    def counts(self) -> Counter[str]:
        """The number of rows of each cell, keyed by its text. It suits a column of few values."""
        return Counter(dict(zip(self.cells.tolist(), self.sizes.tolist(), strict=True)))

    def first_row(self, cell: str) -> int:
        """Find the first row that has this cell."""
        return int((self.codes == (self.cells == cell).argmax()).argmax())

    def spread(self, values: Floats | Ints) -> Floats:
        """Turn a value for each cell into one for each row, with NaN for a gap."""
        return np.append(values, np.nan)[self.codes]


def renumbered(codes: Ints, kept: Bools) -> Ints:
    """Number the `kept` values anew, and give the others the code GAP."""
    return np.append(np.where(kept, kept.cumsum() - 1, GAP), GAP)[codes]


def matching(cells: pd.Series, pattern: str) -> Bools:
    """Mark the cells that contain the pattern, which must suit both Python's `re` and RE2."""
    return np.array(cells.str.contains(pattern), dtype=bool) if len(cells) else np.zeros(0, bool)


def changed(cells: pd.Series, chosen: Bools, change: Callable[[str], str | None]) -> pd.Series:
    """Apply a slow function to the chosen cells alone."""
    if not chosen.any():
        return cells
    new = cells.copy()
    new[chosen] = pd.Series(list(map(change, cells[chosen].tolist())), dtype=cells.dtype).array
    return new


def text_of(value: object) -> str:
    """Write a value as a clean cell, which is empty for a gap."""
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None else clean(str(value))


def _may_be_untidy(cells: pd.Series) -> Bools:
    # pandas 3 has isascii, which is far quicker than a pattern.
    if len(cells) and hasattr(cells.str, "isascii"):
        return np.asarray(~cells.str.isascii() | (cells.str.strip() != cells), dtype=bool)
    return matching(cells, r"^ | $|[^ -~]")


def _as_text(distinct: pd.Index) -> pd.Series:
    if distinct.dtype.kind not in "iu" and distinct.inferred_type != "string":
        distinct = pd.Index(list(map(text_of, distinct.to_numpy(object).tolist())), dtype=object)
    return pd.Series(distinct.astype(str))
