"""Lists the figures and the special tables that a report can show, with what each needs.

Each registers where it is made, through `@figure` or `@table`. The command line and the page take
their names from here. One that does not apply to the results raises `NotApplicableError`, and the
page then leaves it out. Any other error, such as damaged results, ends the report.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, TypeVar

from elmbench.report.formats import Table
from elmbench.report.view import View
from elmbench.results.measures import Measure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

F = TypeVar("F", bound=Callable[..., Any])

#: The place of a section among those of its kind, and its heading.
Section = tuple[int, str]


@dataclass(frozen=True)
class FigureEntry:
    """One value of --figure. `paint` gets the view, the measure and the selection rule."""

    paint: Callable[[View, Measure, str], "Figure"]
    on_page: Section | None = None
    metric: str | None = None  # that it shows unless --metric names one
    experiments: tuple[str, ...] = ()  # the shipped configs behind it, if it is the paper's
    about_one_class: bool = False  # whether --positive applies
    notes_rejections: bool = False  # whether it shows scores that rejected rows would flatter
    with_smaller_copies: bool = False  # whether it shows the sets that `train_rows` made
    across_levels: bool = False  # whether --dataset stands for all the levels of a set


@dataclass(frozen=True)
class TableEntry:
    """One value of --metric that is a table of its own, and no score by data set and method."""

    make: Callable[..., Table]  # gets the view and, if it is `under_a_rule`, that rule
    on_page: Section | None = None
    under_a_rule: bool = False
    needs_validation: bool = False


TABLES: dict[str, TableEntry] = {}
_FIGURES: dict[str, FigureEntry] = {}


def table(name: str, **facts: Any) -> Callable[[F], F]:
    """Register a function as the table `name`, with the other fields of a `TableEntry`."""

    def register(make: F) -> F:
        TABLES[name] = TableEntry(make, **facts)
        return make

    return register


def figure(name: str, **facts: Any) -> Callable[[F], F]:
    """Register a function as the figure `name`, with the other fields of a `FigureEntry`."""

    def register(paint: F) -> F:
        _FIGURES[name] = FigureEntry(paint, **facts)
        return paint

    return register


@cache
def figures() -> dict[str, FigureEntry]:
    """Give every figure by name. This loads Matplotlib, which a table does without."""
    package = import_module("elmbench.report.figures")
    for module in iter_modules(package.__path__, f"{package.__name__}."):
        import_module(module.name)
    return dict(sorted(_FIGURES.items()))
