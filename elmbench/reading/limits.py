"""Limits the size of a table, and checks it before the memory for the table is taken."""

from elmbench.errors import InputError
from elmbench.machine import room_to_grow

MAX_BYTES = 2 * 2**30
MAX_ARRAY_BYTES = 4 * 2**30
MAX_LINE_BYTES = 2**25
MAX_VALUES = 300_000_000
MAX_LINES = 40_000_000
MAX_COLUMNS = 100_000
MAX_LEVELS = 1000

# The memory that reading takes; see benchmarks/reading.py.
ROW_BYTES = 60
NUMBER_BYTES = 18  # once in the frame and once among the inputs
OBJECT_BYTES = 80  # for a value that a parser in Python holds
_SLIGHT = 2**26  # bytes, for which the system is not asked


def check_size(
    file: str, n_rows: int, n_columns: int, value_bytes: int = NUMBER_BYTES, more_bytes: int = 0
) -> None:
    """Refuse a table that is past a limit, or that would not fit in memory with `more_bytes`."""
    sizes = (
        (n_rows, MAX_LINES, "lines"),
        (n_columns, MAX_COLUMNS, "columns"),
        (n_rows * n_columns, MAX_VALUES, "values"),
    )
    for size, limit, unit in sizes:
        if size > limit:
            raise InputError(f"{file}: its {size:,} {unit} or more exceed the limit of {limit:,}")
    check_memory(file, n_rows * (ROW_BYTES + n_columns * value_bytes) + more_bytes)


def check_bytes(what: str, size: int, limit: int = MAX_BYTES) -> None:
    """Refuse content of this unpacked size if it is past the limit."""
    if size > limit:
        raise InputError(f"{what} is larger than the limit of {_amount(limit)}, unpacked")


def check_memory(file: str, needed: int) -> None:
    """Refuse a file whose reading needs more bytes than are still free."""
    if needed > _SLIGHT and needed > (room := room_to_grow()):
        raise too_large_for(file, room)


def too_large_for(file: str, room: float) -> InputError:
    """Make the error for a file that does not fit in this many free bytes."""
    cause = f"reading it takes more memory than the limit of {_amount(room)} that is free"
    return InputError(f"{file}: {cause}; use fewer rows or columns")


def _amount(size: float) -> str:
    return f"{size / 2**30:.3g} GB" if size >= 1000 * 2**20 else f"{size / 2**20:.3g} MB"
