"""Words the facts that a model's page and its summary in a notebook share.

Everything here is plain text or a `Table`, and is escaped only when it is put into HTML.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from elmbench.model import wording
from elmbench.model.assessment import CONFIDENCE
from elmbench.model.evaluating import Evaluation
from elmbench.model.page.tally import Tally, scale_for
from elmbench.model.predictor import Predictor
from elmbench.model.wording import percent
from elmbench.report.formats import Table

Figures = Mapping[str, Any]

RANGES = f"Under a number is its {CONFIDENCE:.0%} interval: the range that chance leaves open."
NO_ESTIMATE = (
    "An earlier release fitted this model, and stored no estimate of how well it does. Test it "
    "on labelled rows, or fit it again."
)
_OF_A_CLASS = {
    "recall": "Cases that are caught (recall)",
    "precision": "Flags that are right (precision)",
    "flagged": "Rows that are flagged",
}
_OF_ALL_CLASSES = {
    "recall": "Rows of a class that are recognised (recall)",
    "precision": "Answers of a class that are right (precision)",
}
TECHNICAL = {
    "gmean": "Gmean: the geometric mean of all classes' recalls",
    "roc_auc": "ROC AUC: how often a row of the class ranks above another row; guessing gives 50%",
    "average_precision": "Average precision over all thresholds; guessing gives the class's rate",
}
_KINDS = {
    "cases": "Cases",
    "flagged": "Flagged",
    "caught": "Flagged rightly (caught)",
    "false alarms": "Flagged wrongly (false alarms)",
    "missed": "Cases not flagged (missed)",
}


def printable(text: str) -> str:
    """Put a space for each character that cannot be shown, or that could reorder the text."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def shortened(text: str, most: int = 60) -> str:
    """Cut the middle out of a long name, since names often differ only at one end."""
    text, tail = printable(text), most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"


def quoted(name: str) -> str:
    """Quote a name from the data, for use in a sentence."""
    return f"“{shortened(name)}”"


def chance(value: float) -> str:
    """Write a share as a percentage, with two significant digits if it is under 1%."""
    if not 0 < value < 0.01:
        return percent(value)
    return f"{100 * value:.2g}%" if value >= 1e-6 else "<0.0001%"


def over_range(value: str, ends: Sequence[str]) -> str:
    """Write a cell with a figure on its first line, and any range on its second."""
    return f"{value}\n{ends[0].removesuffix('%')}–{ends[1]}" if ends else value


def share_cell(figures: Figures, name: str) -> str:
    """Write one of the figures as a percentage, over its interval."""
    if figures.get(name) is None:
        return percent(None)
    ends = figures.get("intervals", {}).get(name, ())
    return over_range(chance(figures[name]), list(map(chance, ends)))


def count_cell(tally: Tally, kind: str, rows: int) -> str:
    """Write the count of one kind among so many rows, over its range."""
    ends = [f"{round(rows * end):,}" for end in tally.ranges().get(kind, ())]
    return over_range(f"{tally.counts(rows)[kind]:,}", ends)


def title(predictor: Predictor) -> str:
    """Name a model by the column that it predicts."""
    return f"A model that predicts {quoted(predictor.target)}"


def purpose(predictor: Predictor, label: int | None) -> str:
    """Say what the model does with a row, and what a case is."""
    target = quoted(predictor.target)
    if label is None:
        return f"The model says which of {len(predictor.classes)} classes a row's {target} is."
    return (
        f"The model flags rows in which it suspects that {target} is "
        f"{quoted(predictor.classes[label])}. A row in which that is true is called a case here."
    )


def rule(predictor: Predictor) -> str:
    """Say when the model flags a row, and for what aim."""
    threshold, point = predictor.threshold, predictor.point
    if threshold is None or predictor.positive is None:
        return "No aim was set, so the method's own rule decides each answer."
    name = quoted(predictor.classes[predictor.positive])
    when = f"A row is flagged if its probability of being {name} is at least {chance(threshold)}."
    if point is None:
        return f"{when} No aim was set, so that is the method's own threshold."
    aims = {
        "recall": f"to catch {100 * point.aim.value:g}% of those rows",
        "precision": f"that {100 * point.aim.value:g}% of the flags be right",
        "cost": f"the least cost, if a miss costs as much as {point.aim.value:,g} false alarms",
    }
    unmet = " It cannot be met; see the warnings." * bool(point.shortfall)
    return f"{when} The aim was {aims[point.aim.kind]}.{unmet}"


def _are(count: int, past: bool = False) -> str:
    return f"{count:,} {(('are', 'is'), ('were', 'was'))[past][count == 1]}"


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, in the plural unless it is 1."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def in_counts(tally: Tally, rows: int, past: bool = False) -> str:
    """Say how many of so many rows are flagged, right and missed."""
    n = tally.counts(rows)
    flags = f"Of {counted(rows, 'row')}, {_are(n['flagged'], past)} flagged"
    if n["flagged"]:
        flags += f", and {_are(n['caught'], past).replace(' ', ' of those ')} right"
    if not n["cases"]:
        return f"{flags}. There {'was' if past else 'is'} no case among the rows."
    return f"{flags}. Of {counted(n['cases'], 'case')}, {_are(n['missed'], past)} missed."


def headline(predictor: Predictor) -> str:
    """Say in a sentence or two what to expect of the model on new rows."""
    if (expected := predictor.expected) is None:
        return NO_ESTIMATE
    if tally := Tally.promised(predictor):
        return in_counts(tally, tally.scale)
    return (
        f"On average over the classes, {percent(expected['recall'])} of a class's rows are "
        f"recognised, and {percent(expected['precision'])} of the answers that name it are right."
    )


def doubt(predictor: Predictor) -> list[str]:
    """Give a sentence on how far the headline's counts may be off, if it has counts."""
    if (tally := Tally.promised(predictor)) is None:
        return []
    spans = [
        f"{round(tally.scale * ends[0]):,} to {round(tally.scale * ends[1]):,} {kind}"
        for kind in ("flagged", "missed")
        if (ends := tally.ranges().get(kind))
    ]
    return [f"These are estimates. Their likely range is {', and '.join(spans)}."] * bool(spans)


def count_table(sides: Mapping[str, Tally], rows: int) -> Table:
    """Tabulate each kind of row, with a column for each side."""
    cells = [
        [words, *(count_cell(tally, kind, rows) for tally in sides.values())]
        for kind, words in _KINDS.items()
    ]
    notes = ["Under a count is its likely range, if cases stay as common as they were."]
    return Table("", [f"Of {rows:,} rows", *sides], cells, notes=notes)


def share_table(sides: Mapping[str, Figures], label: int | None) -> Table:
    """Tabulate the recall, the precision and the share flagged, with a column for each side."""
    names = _OF_ALL_CLASSES if label is None else _OF_A_CLASS
    cells = [
        [words, *(share_cell(figures, name) for figures in sides.values())]
        for name, words in names.items()
    ]
    notes = [RANGES]
    for side, figures in sides.items():
        if rejected := figures.get("rejected"):
            fate = (
                "are left out of recall and precision"
                if figures.get("skips_rejected")
                else "count as missed"
            )
            share = chance(rejected / figures["rows"])
            notes.append(f"{side}: the model gives no answer for {share} of the rows. They {fate}.")
    heading = "Mean over the classes" if label is None else "Share of"
    return Table("", [heading, *sides], cells, notes=notes)


def class_tables(figures: Figures, sizes: Sequence[int] | None = None) -> list[Table]:
    """Tabulate each of several classes: among round rows of the class `sizes`, or as counted."""
    if not (classes := figures.get("per_class")):
        return []
    counts, total = [each["rows"] for each in classes.values()], figures["rows"]
    if sizes:
        total = scale_for(min(sizes) / sum(sizes))
        counts = [round(total * size / sum(sizes)) for size in sizes]
    cells = [
        [
            printable(name),
            f"{count:,}",
            f"{round(count * (each['recall'] or 0)):,}",
            *(percent(each[key]) for key in ("recall", "precision")),
        ]
        for (name, each), count in zip(classes.items(), counts, strict=True)
    ]
    notes = ["No interval is known for these numbers. Those of a small class are the least sure."]
    headings = ["Class", "Rows", "Right", "Recall", "Precision"]
    return [Table(f"Each class, among {total:,} rows", headings, cells, notes=notes)]


def importance_table(predictor: Predictor) -> Table | None:
    """Tabulate the columns that `fit` found to matter, if any."""
    margins = predictor.importance_margins or {}
    cells = [
        [
            printable(name),
            f"{100 * loss:.1f}" + (f" ± {100 * margins[name]:.1f}" if margins else ""),
        ]
        for name, loss in (predictor.importances or {}).items()
        if loss >= wording.SLIGHT
    ]
    return Table("", ["Column", "Points lost without it"], cells) if cells else None


def warnings(predictor: Predictor, found: Evaluation | None = None) -> list[str]:
    """List every warning: those on any new rows, then those of the fit."""
    new = [f"On the new rows: {warning}" for warning in found.warnings] if found else []
    return [*new, *map(_sentence, [*wording.warnings(predictor), *wording.privacy(predictor)])]


def decisions(predictor: Predictor) -> list[str]:
    """List the notes on how the training rows were read and used."""
    remarks = (line for line in wording.remarks(predictor) if not line.startswith("Warning: "))
    return [*map(_sentence, (*predictor.notes, *(n.removeprefix("Note: ") for n in remarks)))]


def new_notes(found: Evaluation) -> list[str]:
    """List the notes on the evaluated rows."""
    return list(map(_sentence, found.notes))


def _sentence(text: str) -> str:
    """Give a message a full stop and, unless it may start with a name, a capital."""
    is_word = text.partition(" ")[0].isalpha()
    return (text[:1].upper() + text[1:] if is_word else text) + "." * (not text.endswith("."))
