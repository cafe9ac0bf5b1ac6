"""What a column of a training file holds: numbers, categories, dates or identifiers.

These guesses look at one column at a time, where a name is the first signal, and values count only
if they leave little doubt. `datasets.discovery` then judges them by each other and the class.
"""

import re
from collections import Counter

import numpy as np

from elmbench.arrays import Floats
from elmbench.reading.cells import (
    counts_up,
    looks_numeric,
    marks_of,
    plain_number,
    split_unit,
    unit_key,
)
from elmbench.reading.columns.values import days_of
from elmbench.reading.options import option
from elmbench.reading.schema import Column
from elmbench.reading.table import SAMPLE, RawTable

ENOUGH_TO_JUDGE = 20  # with fewer rows, all-different values are no sign of an identifier
FEW = 12  # different values, which may well be categories whatever they look like
NEARLY_ALL = 0.9
FEWEST_SUBJECTS = 5
FEWEST_DAYS = 3  # different ones, from which 20240131 and the like are no accident
DENSE = 0.5  # of the whole numbers in its range, from which all-different values are a count
DAY = 86400  # seconds
LONGEST_SPAN = 3653  # days, within which numbers of the size of dates are no accident

# pandas would also take the band 10-19, the version 1.2.3 and the word May for dates.
_DATE_SHAPE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/])\d\d?\1\d\d|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d$"
    r"|(19|20)\d\d-\d\d$|\d\d?:\d\d|.{0,20}?\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"[a-z]*\b.*\d\d",
    re.IGNORECASE,
)
_DATE_NAME = re.compile(r"(?i)date|\bday\b|timestamp")
_TIME_WORDS = {
    "at",
    "day",
    "dt",
    "epoch",
    "month",
    "period",
    "time",
    "ts",
    "unix",
    "when",
    "yyyymm",
}
_MOMENTS = (["at"], ["dt"], ["ts"], ["when"])  # last words of a name that no duration has
_CALENDAR_FORMS = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}  # by their digits
_WITH_MONTHS = _CALENDAR_FORMS | {6: "%Y%m"}
_EXCEL_DAYS = (25_000, 55_000)  # 1968 to 2050
_UNIX_SECONDS = (9e8, 2.2e9)  # 1998 to 2039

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
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")
_CODE = re.compile(r"([A-Za-z][A-Za-z_#-]*)\d{3,}")
_HASH = re.compile(r"(?i)(?=.*[a-f].*[a-f])(?=.*\d)[\da-f-]{8,}")


def guess_type(table: RawTable, name: str, forced: bool) -> Column:
    """Mostly numbers means numeric, so that a typo is an error rather than a category.

    A nominal column comes without its levels. `forced` says that it is numeric.
    """
    numeric, nominal, declared = Column(name), Column(name, ()), table.declared.get(name)
    if declared not in (None, "numeric") and not forced:
        return nominal
    if table.numbers(name) is not None:
        return numeric
    sample = _filled_sample(table, name)
    if 2 * sum(bool(marks_of(cell)) for cell in sample) >= len(sample):
        return numeric
    filled = table.filled(name)
    units = {cell: parts[1] for cell in filled if (parts := split_unit(cell))}
    forced = forced or declared == "numeric"
    if forced or 2 * sum(filled[cell] for cell in units) >= filled.total():
        unit = _unit(table, name, filled, units, forced)
        if unit is not None:
            if unit:
                table.notes.append(
                    f"column {name!r} is read as numbers in {unit}; "
                    f"{option('nominal')} would make it categories"
                )
            return Column(name, unit=unit or None)
    else:
        _refuse_censored(table, name, filled, units)
    if 5 * len(units) >= len(filled):
        table.notes.append(
            f"column {name!r} has numbers among its words, and is read as categories"
        )
    return nominal


def _filled_sample(table: RawTable, name: str) -> list[str]:
    """Of a column of text. If the usual sample misses the few values there are, all of them."""
    missing, counts = table.reading.missing, Counter(table.sample(name)).items()
    filled = Counter({cell: n for cell, n in counts if cell and not missing.among_numbers(cell)})
    return list((filled or table.filled(name)).elements())


def _unit(
    table: RawTable, name: str, filled: Counter[str], units: dict[str, str], forced: bool
) -> str | None:
    """The unit that most values have; None for codes like 1A and 2B, or a few bands."""
    kinds = Counter(unit_key(unit) for unit in units.values() if unit)
    if not kinds:
        return ""
    ((usual, count),) = kinds.most_common(1)
    uniform = count == len(filled)
    few_and_repeated = len(filled) <= FEW and filled.total() >= 2 * len(filled)
    varied = len(kinds) > 3 and 2 * count <= len(filled)
    if not (uniform or forced) and (few_and_repeated or varied):
        return None
    unit = next(unit for unit in units.values() if unit and unit_key(unit) == usual)
    for cell, own in units.items():
        if not own and plain_number(cell) != 0:
            cause = f"{cell!r} has no unit, but others are in {unit}; use one unit"
            remedy = f"or read it as categories with {option('nominal', name)}"
            raise table.error(name, cell, f"column {name!r}: {cause}, {remedy}")
    return unit


def _refuse_censored(
    table: RawTable, name: str, filled: Counter[str], units: dict[str, str]
) -> None:
    """Measurements of which most are one word, such as <LOD, are no categories."""
    words = [cell for cell in filled if cell not in units]
    fractions = any(re.search(r"\d[.,]\d", cell) for cell in units)
    if len(units) > len(words) and (fractions or len(units) > FEW):
        word = max(words, key=filled.__getitem__)
        cause = (
            f"column {name!r} has {len(units)} different numbers, but {word!r} in "
            f"{filled[word]} rows; mark that with {option('missing', word)}, "
            f"or read the column as categories with {option('nominal', name)}"
        )
        raise table.error(name, word, cause)


def is_dates(table: RawTable, name: str) -> bool:
    """Mostly dates means dates, in whatever format of text."""
    if table.declared or table.numbers(name) is not None:
        return table.declared.get(name) == "date"
    sample = _filled_sample(table, name)
    shaped = [cell for cell in sample if len(cell) < 60 and _DATE_SHAPE.match(cell)]
    if 2 * len(shaped) < len(sample) or not shaped:
        return False
    return bool(2 * np.isfinite(days_of(shaped, "mixed")).sum() >= len(sample))


def is_numbered_dates(table: RawTable, name: str) -> bool:
    """Whether it holds dates as numbers.

    Days of the calendar, such as 20240131, speak for themselves. Months such as 202401, Excel's day
    numbers and Unix times could be measurements, so they need a name that says otherwise.
    """
    values = table.numbers(name)
    if values is None:  # it has gaps or words
        values = np.array(list(map(plain_number, _filled_sample(table, name))), dtype=float)
    if not (values > _EXCEL_DAYS[0]).any():  # which settles it for most columns, and at once
        return False
    values = values[np.isfinite(values) & ~np.isin(values, table.reading.missing.values)]
    heading, words = table.heading(name), set(_words(table.heading(name)))
    called_date = bool(_DATE_NAME.search(heading)) or _words(heading)[-1:] in _MOMENTS
    if called_date and (_within(values, *_EXCEL_DAYS) or _within(values, 1900_01_01, 2100_12_31)):
        return True
    if not (called_date or words & _TIME_WORDS):
        return _on_calendar(values, _CALENDAR_FORMS, FEWEST_DAYS) and not _id_by_name(table, name)
    # A mere mention of time, as in cpu_time, may be a duration.
    is_moment = called_date or words <= _TIME_WORDS or words & {"at", "epoch", "unix"}
    return bool(is_moment and _unix_unit(values)) or _on_calendar(values, _WITH_MONTHS, 1)


def run_like_dates(values: Floats) -> bool:
    """Whether numbers are dates under any name.

    Unix times crowd into a few years of their range, or are whole minutes. Excel's days and months
    such as 202401 are in order, repeat, and leave out few.
    """
    if values[0] < _EXCEL_DAYS[0]:  # which settles it for most columns
        return False
    values = values[~np.isnan(values)].astype(float)
    distinct, steps = np.unique(values), np.diff(values)
    if len(distinct) < FEW:
        return False
    if unit := _unix_unit(values):
        span = np.ptp(values) / unit / DAY
        return bool(span >= 1 and (span <= LONGEST_SPAN or not (values % (60 * unit)).any()))
    days, is_sorted = np.unique(np.floor(distinct)), (steps >= 0).all() or (steps <= 0).all()
    if len(days) < FEW or 2 * len(days) > len(values) or np.median(np.diff(days)) > 1:
        return False
    if _within(values, *_EXCEL_DAYS):  # as postcodes may be, but they have no time of day
        return bool(np.ptp(days) <= LONGEST_SPAN and (is_sorted or not _are_whole(distinct)))
    return bool(is_sorted and np.ptp(days) > FEW) and _on_calendar(values, {6: "%Y%m"}, FEW)


def calendar_form(table: RawTable, name: str) -> str | None:
    """Give the format of dates such as 20240131, by their number of digits."""
    digits = Counter(len(cell.removesuffix(".0")) for cell in _filled_sample(table, name))
    return _CALENDAR_FORMS.get(max(digits, key=digits.__getitem__, default=0))


def _unix_unit(values: Floats) -> float | None:
    """Give the units a second, if the values can be Unix times."""
    return next((own for own in (1, 1e3, 1e6, 1e9) if _within(values / own, *_UNIX_SECONDS)), None)


def numbers_as_days(values: Floats) -> Floats:
    """Rescale Unix times and the like, so that the moments of one day share their whole part."""
    known = values[~np.isnan(values)]
    for digits in (12, 14):
        if _within(known, 1900 * 10 ** (digits - 4), 2101 * 10 ** (digits - 4)) and _on_calendar(
            known, {digits: _CALENDAR_FORMS[digits]}, 1
        ):
            return np.asarray(values / 10 ** (digits - 8))
    return values / (unit * DAY) if (unit := _unix_unit(known)) else values


def may_be_excel_days(name: str, values: Floats) -> bool:
    """Whether an input is of their size, and is named after time or rises from row to row."""
    if values[0] < _EXCEL_DAYS[0] or not _within(values := values[~np.isnan(values)], *_EXCEL_DAYS):
        return False
    rising = values[0] < values[-1] and (np.diff(values) >= 0).all() and _are_whole(values)
    return bool(rising or re.search(r"(?i)day|time", name))


def suspected_dates(name: str) -> str:
    """Give the start of the note on an input that `may_be_excel_days`."""
    return f"column {name!r} looks like dates written as numbers"


def _within(values: Floats, low: float, high: float) -> bool:
    return bool(len(values) and low <= values.min() and values.max() <= high)


def _on_calendar(values: Floats, forms: dict[int, str], fewest: int) -> bool:
    """Whether nearly all are dates from 1900 to 2100. The rest may be slips, or stand for gaps."""
    sample = values[:: max(1, len(values) // SAMPLE)].tolist()
    cells = [str(value).removesuffix(".0") for value in sample]
    for digits, form in forms.items():
        shaped = [cell for cell in cells if len(cell) == digits and "1900" <= cell[:4] <= "2100"]
        if shaped and len(shaped) >= NEARLY_ALL * len(cells):
            days = days_of(shaped, form)
            days = days[~np.isnan(days)]
            return len(days) >= NEARLY_ALL * len(cells) and len(set(days)) >= fewest
    return False


def is_row_index(table: RawTable, name: str) -> bool:
    """Whether it only numbers or names the rows, as pandas and R write them out."""
    heading, first = table.heading(name), name == table.names[0]
    unnamed = table.layout.header and _UNNAMED.fullmatch(heading) and (first or heading)
    named_so = _INDEX_NAME.fullmatch(heading)
    might_be = first and (not table.layout.header or heading == "X")
    if table.declared or not (unnamed or named_so or might_be or _ID_NAME.fullmatch(heading)):
        return False
    values = table.numbers(name)
    if values is None:
        are_names = unnamed and not any(cell and looks_numeric(cell) for cell in table.sample(name))
        return bool(are_names and len(table.counts(name)) == len(table.lines))
    if not _are_whole(values):
        return False
    if unnamed or len(values) < ENOUGH_TO_JUDGE:
        return bool(unnamed)
    if named_so:  # shuffled, filtered or joined rows keep their old numbers
        return len(np.unique(values)) == len(values) or bool((np.diff(values) == 1).mean() > 0.8)
    return counts_up(values)


def _are_whole(values: Floats) -> bool:
    return bool((values == np.abs(values).round()).all())


def sounds_measured(heading: str) -> bool:
    """Whether a column is named after a quantity, such as an amount or an age."""
    return bool(_MEASURES & set(_words(heading)))


def is_identifier(table: RawTable, name: str) -> bool:
    """By its name, or by values that are codes, hashes or a count."""
    if (by_name := _id_by_name(table, name)) is not None:
        return by_name
    spared = (_KINDS | _MEASURES) & set(_words(table.heading(name)))
    if spared or isinstance(table.declared.get(name), tuple):
        return False
    if (values := table.numbers(name)) is not None:
        return _is_count(values)
    sample = _filled_sample(table, name)
    if len(sample) < ENOUGH_TO_JUDGE:
        return False
    prefixes = {code and code[1] for code in map(_CODE.fullmatch, sample)}
    coded = (len(prefixes) == 1 and None not in prefixes) or all(map(_HASH.fullmatch, sample))
    return coded and len(table.filled(name)) > FEW


def _id_by_name(table: RawTable, name: str) -> bool | None:
    """None if the name says nothing of it."""
    words = _words(table.heading(name))
    *_, stem, last = "", "", *words
    if words[:1] == ["id"]:  # as in id_client
        stem, last = last if stem else "", "id"
    marked, numbered = last in _MARKS, last in _NUMBERINGS
    if not (marked or numbered or (not stem and last in _SUBJECTS)):
        return None
    cells = table.filled(name)
    if cells.total() < ENOUGH_TO_JUDGE or any(_FRACTION.fullmatch(cell) for cell in cells):
        return False
    if (marked and not stem) or stem in _SUBJECTS:
        return len(cells) >= FEWEST_SUBJECTS
    if numbered or stem in _KINDS:  # such as visit_number and region_id
        return len(cells) > NEARLY_ALL * cells.total()
    return len(cells) > FEW


def _is_count(values: Floats) -> bool:
    start = values[:ENOUGH_TO_JUDGE]  # which settles it for nearly every column, and at once
    if not _are_whole(start) or len(set(start)) < ENOUGH_TO_JUDGE or not _are_whole(values):
        return False
    steps = np.diff(np.sort(values))
    return bool((steps > 0).all() and steps.mean() <= 1 / DENSE)


def is_free_text(table: RawTable, name: str) -> bool:
    """Whether a column of words has another in nearly every row."""
    n_rows = len(table.lines)
    if n_rows < ENOUGH_TO_JUDGE or isinstance(table.declared.get(name), tuple):
        return False
    return len(table.filled(name)) > NEARLY_ALL * n_rows


def best_group(table: RawTable, identifiers: list[str]) -> str | None:
    """Choose among the identifiers that repeat.

    One that is named after a person or the like comes first, and then the finest. If that one is
    nested in another, as a customer's transactions are, the coarsest such is taken.
    """
    counts = {name: table.filled(name) for name in identifiers}
    repeating = [name for name, cells in counts.items() if len(cells) < cells.total()]

    def merit(name: str) -> tuple[bool, bool, int]:
        often = len(counts[name]) <= NEARLY_ALL * counts[name].total()
        return often, bool(_SUBJECTS & set(_words(table.heading(name)))), len(counts[name])

    if (best := max(repeating, key=merit, default=None)) is None:
        return None
    holders = [name for name in repeating if name == best or _is_nested(table, best, name)]
    return min(holders, key=lambda name: (len(counts[name]), name != best))


def _is_nested(table: RawTable, inner: str, outer: str) -> bool:
    """Whether nearly all rows that repeat a value of `inner` repeat its value of `outer` too."""
    pairs = [pair for pair in zip(table.cells(inner), table.cells(outer), strict=True) if all(pair)]
    repeats = len(pairs) - len({value for value, _ in pairs})
    return len(pairs) - len(set(pairs)) >= NEARLY_ALL * max(repeats, 1)


def _words(heading: str) -> list[str]:
    """patient_id, PatientID and patientid all give patient and id."""
    words = re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())
    glued = re.fullmatch(r"(.+?)(id|no|nr|num|number)", words[-1]) if words else None
    return [*words[:-1], *glued.groups()] if glued and glued[1] in _SUBJECTS else words
