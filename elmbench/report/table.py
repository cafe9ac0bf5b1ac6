"""A table as text cells, ready for any output format."""

from collections.abc import Callable
from dataclasses import dataclass, field

INCOMPLETE = "incomplete"
NOT_RUN = "not run"
NOT_STORED = "not stored"
UNDEFINED = "n/a"
MIXED_MACHINES = "These times were taken on different machines, so they cannot be ranked"
GAPS = (INCOMPLETE, NOT_RUN, NOT_STORED, UNDEFINED)


@dataclass(frozen=True)
class Display:
    """The cells as people see them. `best` has (row, column), with the footer's rows counted on."""

    headings: list[str]
    rows: list[list[str]]
    footer: list[list[str]]
    best: frozenset[tuple[int, int]] = frozenset()

    def marked(
        self, plain: Callable[[str], str], mark: Callable[[str], str]
    ) -> tuple[list[list[str]], list[list[str]]]:
        """The rows and the footer, with each cell written by `plain`, and the best by `mark`."""
        cells = [
            [
                mark(plain(cell)) if (r, c) in self.best else plain(cell)
                for c, cell in enumerate(row)
            ]
            for r, row in enumerate(self.rows + self.footer)
        ]
        return cells[: len(self.rows)], cells[len(self.rows) :]


@dataclass(frozen=True)
class Table:
    """The first column names the rows. `footer` rows sum up the ones above."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    footer: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    titles: list[str] | None = None  # headings for people, if `header` is for programs
    text_columns: int = 1  # how many leading columns hold words rather than numbers
    display: Display | None = None  # if people get other cells than programs do
    label: str = ""  # for LaTeX

    @property
    def shown(self) -> Display:
        """What a reader sees."""
        return self.display or Display(self.titles or self.header, self.rows, self.footer)


def number(value: float, digits: int = 2, *, signed: bool = False) -> str:
    """A cell. NaN is undefined, and -0.00 is 0.00."""
    if value != value:
        return UNDEFINED
    return f"{round(value, digits) + 0.0:{'+' if signed else ''}.{digits}f}"
