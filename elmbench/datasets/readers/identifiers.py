"""Telling a column that identifies a row, or whom it is about, from one that measures something.

Values alone cannot: an account number in a file sorted by class looks just like an amount that
decides the class. So names come first, and values count only where they leave little doubt.
"""

import re

import numpy as np

from elmbench.arrays import Floats
from elmbench.datasets.readers import numbers
from elmbench.datasets.readers.column_types import ENOUGH_TO_JUDGE, FEW, filled_cells
from elmbench.datasets.readers.table import RawColumn

NEARLY_ALL = 0.9
FEWEST_SUBJECTS = 5
DENSE = 0.5  # of the whole numbers in its range, from which all-different values are a count

_MARKS = {"id", "uuid", "guid", "uid", "identifier", "mrn", "ssn", "iban"}
_NUMBERINGS = {"no", "nr", "nbr", "num", "number", "key", "code", "ref", "reference", "serial", "#"}
_SUBJECTS = {
    *("account", "acct", "applicant", "borrower", "card", "case", "claim", "client", "contract"),
    *("cust", "customer", "device", "employee", "household", "invoice", "loan", "member"),
    *("participant", "patient", "person", "policy", "respondent", "student", "subject"),
    *("ticket", "transaction", "user"),
}
_KINDS = {
    *("brand", "category", "city", "class", "code", "country", "county", "diagnosis", "kind"),
    *("model", "postcode", "product", "region", "sku", "source", "state", "status", "type", "zip"),
}
_MEASURES = {
    *("age", "amount", "amt", "balance", "cost", "count", "day", "days", "distance", "duration"),
    *("income", "length", "price", "quantity", "rank", "revenue", "salary", "score", "size"),
    *("sum", "time", "total", "value", "weight", "year"),
}
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")
_CODE = re.compile(r"([A-Za-z][A-Za-z_#-]*)\d{3,}")
_HASH = re.compile(r"(?i)(?=.*[a-f].*[a-f])(?=.*\d)[\da-f-]{8,}")


def is_identifier(column: RawColumn, missing: numbers.Missing) -> bool:
    """By its name, or by values that are codes, hashes or a count."""
    words = _words(column.heading)
    *_, stem, last = "", "", *words
    if words[:1] == ["id"]:  # as in id_client
        stem, last = last if stem else "", "id"
    marked, numbered = last in _MARKS, last in _NUMBERINGS
    if not (marked or numbered or (not stem and last in _SUBJECTS)):
        return not (_KINDS | _MEASURES) & set(words) and _by_values(column, missing)
    cells = filled_cells(column, missing)
    if cells.total() < ENOUGH_TO_JUDGE or any(_FRACTION.fullmatch(cell) for cell in cells):
        return False
    if (marked and not stem) or stem in _SUBJECTS:
        return len(cells) >= FEWEST_SUBJECTS
    if numbered or stem in _KINDS:  # such as visit_number and region_id
        return len(cells) > NEARLY_ALL * cells.total()
    return len(cells) > FEW


def is_free_text(column: RawColumn, missing: numbers.Missing) -> bool:
    """Whether a column of words has another in nearly every row."""
    n_rows = len(column.cells)
    if n_rows < ENOUGH_TO_JUDGE or isinstance(column.declared, tuple):
        return False
    return len(filled_cells(column, missing)) > NEARLY_ALL * n_rows


def best_group(identifiers: list[RawColumn], missing: numbers.Missing) -> RawColumn | None:
    """Of those that repeat, one that is named after a person or the like, or else the finest."""
    counts = {column: filled_cells(column, missing) for column in identifiers}
    repeating = [column for column, cells in counts.items() if len(cells) < cells.total()]

    def merit(column: RawColumn) -> tuple[bool, bool, int]:
        often = len(counts[column]) <= NEARLY_ALL * counts[column].total()
        return often, bool(_SUBJECTS & set(_words(column.heading))), len(counts[column])

    return max(repeating, key=merit, default=None)


def _words(heading: str) -> list[str]:
    """patient_id, PatientID and patientid all give patient and id."""
    words = re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())
    glued = re.fullmatch(r"(.+?)(id|no|nr|num|number)", words[-1]) if words else None
    return [*words[:-1], *glued.groups()] if glued and glued[1] in _SUBJECTS else words


def _by_values(column: RawColumn, missing: numbers.Missing) -> bool:
    if isinstance(column.declared, tuple):
        return False
    if column.values is not None:
        return _is_count(column.values)
    filled = (cell for cell in column.sample if cell and not missing.among_numbers(cell))
    # On a wide table of measurements, the first value settles it for every column.
    first = next(filled, "")
    if not (first.isdecimal() or _CODE.fullmatch(first) or _HASH.fullmatch(first)):
        return False
    sample = [first, *filled]
    if len(sample) < ENOUGH_TO_JUDGE:
        return False
    if len(set(sample)) == len(sample) and all(c.isascii() and c.isdecimal() for c in sample):
        values = numbers.all_plain(column.cells, ".")
        return values is not None and _is_count(values)
    prefixes = {code and code[1] for code in map(_CODE.fullmatch, sample)}
    coded = (len(prefixes) == 1 and None not in prefixes) or all(map(_HASH.fullmatch, sample))
    return coded and len(filled_cells(column, missing)) > FEW


def _is_count(values: Floats) -> bool:
    start = values[:ENOUGH_TO_JUDGE]  # which settles it for nearly every column, and at once
    if len(set(start)) < ENOUGH_TO_JUDGE or (start != start.round()).any():
        return False
    steps = np.diff(np.sort(values))
    whole = np.array_equal(values, values.round())
    return bool(whole and (steps > 0).all() and steps.mean() <= 1 / DENSE)
