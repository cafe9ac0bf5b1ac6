"""A column as text, held so that no work is done twice for a value that recurs."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from elmbench.arrays import Bools, Floats, Ints
from elmbench.reading.cells import clean

GAP = -1


@dataclass(frozen=True, eq=False)
class ColumnText:
    """The different `cells` in the order of their first rows, and each row's place among them."""

    cells: pd.Series
    codes: Ints  # GAP for an empty row

    @classmethod
    def of(cls, values: pd.Series, is_clean: bool = False) -> "ColumnText":
        """Write out the values. Unless the text `is_clean`, padding goes, and then "" is a gap."""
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
        """Make gaps of the other cells."""
        if kept.all():
            return self
        return ColumnText(self.cells[kept].reset_index(drop=True), renumbered(self.codes, kept))

    @cached_property
    def sizes(self) -> Ints:
        """The number of rows of each cell."""
        return np.bincount(self.codes + 1, minlength=len(self.cells) + 1)[1:]

    @cached_property
    def counts(self) -> Counter[str]:
        """The same by cell, which suits a column of few values."""
        return Counter(dict(zip(self.cells.tolist(), self.sizes.tolist(), strict=True)))

    def first_row(self, cell: str) -> int:
        """Find where a cell first stands."""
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
