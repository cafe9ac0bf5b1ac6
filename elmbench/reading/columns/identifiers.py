"""Tells whether a column only says which row or subject it is.

A name is the first signal, and values count only if they leave little doubt. `datasets.discovery`
then judges the columns by each other and by the class.
"""

import re

import numpy as np

from elmbench.arrays import Floats
from elmbench.reading.cells import GAP, counts_up, looks_numeric, matching
from elmbench.reading.table import RawTable

ENOUGH_TO_JUDGE = 20  # with fewer rows, all-different values are no sign of an identifier
FEW = 12  # different values, which may well be categories whatever they look like
NEARLY_ALL = 0.9
FEWEST_SUBJECTS = 5
DENSE = 0.5  # of the whole numbers in its range, from which all-different values are a count

_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|index|row|uuid)|unnamed.*|no\.?|#)|.*[a-z]I[Dd]")
_UNNAMED = re.compile(r"|Unnamed: ?\d+(\.\d+)*|\.\.\.\d+")
_INDEX_NAME = re.compile(r"(?i)index|idx|level_0|row[ _.]?(|id|no|num|number|names?)|no\.?|#")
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
_FRACTION = r"^-?\d*[.,]0*[1-9]\d*$"
_CODE = re.compile(r"([A-Za-z][A-Za-z_#-]*)\d{3,}")
_HASH = re.compile(r"(?i)(?=(?:[^a-f]*+[a-f]){2})(?=.*\d)[\da-f-]{8,}")


def is_row_index(table: RawTable, name: str) -> bool:
    """Say whether the column only numbers or names the rows, as pandas and R write them out."""
    heading, first = table.heading(name), name == table.names[0]
    unnamed = table.layout.header and _UNNAMED.fullmatch(heading) and (first or heading)
    named_so = _INDEX_NAME.fullmatch(heading)
    might_be = first and (not table.layout.header or heading == "X")
    if table.has_attributes or not (unnamed or named_so or might_be or _ID_NAME.fullmatch(heading)):
        return False
    values = table.numbers(name)
    if values is None:
        are_names = unnamed and not any(cell and looks_numeric(cell) for cell in table.sample(name))
        return bool(are_names and table.text(name).sizes.max(initial=0) == 1)
    if not is_numbering(values):
        return False
    if unnamed or len(values) < ENOUGH_TO_JUDGE:
        return bool(unnamed)
    if named_so:  # shuffled, filtered or joined rows keep their old numbers
        return len(np.unique(values)) == len(values) or bool((np.diff(values) == 1).mean() > 0.8)
    return counts_up(values)


def is_numbering(values: Floats) -> bool:
    """Say whether every row has a whole number from 0 up."""
    return are_whole(values) and not np.isnan(values).any()


def are_whole(values: Floats) -> bool:
    """Say whether every value that is not missing is a whole number from 0 up."""
    return bool(((values == np.abs(values).round()) | np.isnan(values)).all())


def sounds_measured(heading: str) -> bool:
    """Say whether a column is named after a quantity, such as an amount or an age."""
    return bool(_MEASURES & set(words_of(heading)))


def is_identifier(table: RawTable, name: str) -> bool:
    """Say whether the column is an identifier, by its name or by codes, hashes or a count in it."""
    if table.declared.get(name) == "duration":
        return False
    if (by_name := named_as_identifier(table, name)) is not None:
        return by_name
    spared = (_KINDS | _MEASURES) & set(words_of(table.heading(name)))
    if spared or isinstance(table.declared.get(name), tuple):
        return False
    if (values := table.numbers(name)) is not None:
        return _is_count(values)
    sample = table.filled_sample(name)
    if len(sample) < ENOUGH_TO_JUDGE:
        return False
    prefixes = {code and code[1] for code in map(_CODE.fullmatch, sample)}
    coded = (len(prefixes) == 1 and None not in prefixes) or all(map(_HASH.fullmatch, sample))
    return coded and len(table.sizes(name)) > FEW


def named_as_identifier(table: RawTable, name: str) -> bool | None:
    """Say whether a column that is named like an identifier is one. Give None for any other."""
    words = words_of(table.heading(name))
    *_, stem, last = "", "", *words
    if words[:1] == ["id"]:  # as in id_client
        stem, last = last if stem else "", "id"
    marked, numbered = last in _MARKS, last in _NUMBERINGS
    if not (marked or numbered or (not stem and last in _SUBJECTS)):
        return None
    cells = table.sizes(name)
    if cells.sum() < ENOUGH_TO_JUDGE or _has_fractions(table, name):
        return False
    if (marked and not stem) or stem in _SUBJECTS:
        return len(cells) >= FEWEST_SUBJECTS
    if numbered or stem in _KINDS:  # such as visit_number and region_id
        return len(cells) > NEARLY_ALL * int(cells.sum())
    return len(cells) > FEW


def _has_fractions(table: RawTable, name: str) -> bool:
    if name in table.parsed:
        return bool((np.modf(table.parsed[name][table.codes(name) != GAP])[0] != 0).any())
    return bool(matching(table.filled(name).cells, _FRACTION).any())


def _is_count(values: Floats) -> bool:
    start = values[:ENOUGH_TO_JUDGE]  # which settles it for nearly every column, and at once
    if not is_numbering(start) or len(set(start)) < ENOUGH_TO_JUDGE or not is_numbering(values):
        return False
    steps = np.diff(np.sort(values))
    return bool((steps > 0).all() and steps.mean() <= 1 / DENSE)


def is_free_text(table: RawTable, name: str) -> bool:
    """Say whether a column of words has a different value in nearly every row."""
    n_rows = len(table.lines)
    if n_rows < ENOUGH_TO_JUDGE or isinstance(table.declared.get(name), tuple):
        return False
    return len(table.sizes(name)) > NEARLY_ALL * n_rows


def best_group(table: RawTable, identifiers: list[str]) -> str | None:
    """Choose the column to group the rows by, among the identifiers that repeat.

    One that is named after a person or the like comes first, and then the finest. If that one is
    nested in another, as a customer's transactions are, the coarsest such is taken.
    """
    counts = {name: table.sizes(name) for name in identifiers}
    repeating = [name for name, sizes in counts.items() if len(sizes) < sizes.sum()]

    def merit(name: str) -> tuple[bool, bool, int]:
        often = bool(len(counts[name]) <= NEARLY_ALL * counts[name].sum())
        return often, bool(_SUBJECTS & set(words_of(table.heading(name)))), len(counts[name])

    if (best := max(repeating, key=merit, default=None)) is None:
        return None
    coarser = (name for name in repeating if len(counts[name]) < len(counts[best]))
    holders = [name for name in coarser if _is_nested(table, best, name)]
    return min(holders, key=lambda name: len(counts[name]), default=best)


def _is_nested(table: RawTable, inner: str, outer: str) -> bool:
    """Say whether nearly all rows that repeat a value of `inner` repeat its `outer` value too."""
    codes = np.array([table.codes(inner), table.codes(outer)])
    inner_codes, outer_codes = codes[:, (codes != GAP).all(axis=0)]
    repeats, of_both = (
        int((np.diff(np.sort(keys)) == 0).sum())
        for keys in (inner_codes, inner_codes * len(codes.T) + outer_codes)
    )
    return bool(of_both >= NEARLY_ALL * max(repeats, 1))


def words_of(heading: str) -> list[str]:
    """Split a name into words: patient_id, PatientID and patientid all give patient and id."""
    words = re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())
    glued = re.fullmatch(r"(.+?)(id|no|nr|num|number)", words[-1]) if words else None
    return [*words[:-1], *glued.groups()] if glued and glued[1] in _SUBJECTS else words
