"""Draws the figures of a report, and saves them as pictures in one style."""

import io
import warnings
from collections.abc import Callable

import matplotlib
from matplotlib.figure import Figure
from matplotlib.text import Text

from elmbench.errors import listing
from elmbench.report import catalogue
from elmbench.report.figures.canvas import fallback_for, undrawable, without_caption
from elmbench.report.view import View
from elmbench.results.measures import Measure

Say = Callable[[str], None]

_STYLE = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a user's label is a dollar sign
    "svg.hashsalt": "elmbench",
}
_NO_DATE = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def render(
    name: str,
    view: View,
    measure: Measure,
    rule: str,
    form: str,
    *,
    say: Say,
    captioned: bool = True,
) -> bytes:
    """Draw the named figure as PNG, SVG or PDF. The same results give the same bytes."""
    view.check_comparable(measure, rule, "figure")
    entry = catalogue.figures()[name]
    picture = picture_of(lambda: entry.paint(view, measure, rule), form, captioned, say)
    if entry.notes_rejections and (rejections := view.rejections(measure, rule)):
        say(rejections)
    return picture


def picture_of(
    paint: Callable[[], Figure], form: str, captioned: bool = True, say: Say = warnings.warn
) -> bytes:
    """Draw any figure in the common style. `say` is told of characters that no font has."""
    picture = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = paint()
        if not captioned:
            without_caption(figure)
        families, boxes = fallback_for(undrawable(figure))
        if families:
            # For the texts that exist, and for those that are made as it is drawn.
            matplotlib.rcParams["font.family"] = [*matplotlib.rcParams["font.family"], *families]
            for text in figure.findobj(Text):
                text.set_fontfamily(matplotlib.rcParams["font.family"])
        if boxes:
            say(
                f"no installed font has {listing(sorted(boxes), 8)}, so the figure shows boxes "
                "there; install a font for that script, such as one of Noto's, or use other labels"
            )
        figure.savefig(picture, format=form, dpi=130, metadata=_NO_DATE[form])
    return picture.getvalue()
