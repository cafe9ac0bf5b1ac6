"""Writes the text and tables that `fit`, `evaluate` and `data info` print about a model."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from tabulate import tabulate

from elmbench.arrays import Ints
from elmbench.errors import listing
from elmbench.model.assessment import CONFIDENCE, OF_A_CLASS, TITLES
from elmbench.model.importances import FileColumns
from elmbench.model.operating_point import Aim
from elmbench.model.predictor import Predictor
from elmbench.reading.options import flag

SLIGHT = 0.005  # a loss of average precision below which `fit` does not list a column
MOST_LEAKS = 5
OTHER_AIMS = [Aim("recall", value) for value in (0.25, 0.5, 0.7, 0.8, 0.9)]
LUCKY_AREA = 0.56  # noise can lift the low end of a cross-validated ROC AUC this far


def percent(value: float | None) -> str:
    """Write a share as a percentage with one decimal, or n/a if it is undefined."""
    return "n/a" if value is None or value != value else f"{100 * value:z.1f}%"


def _table(rows: Sequence[Sequence[object]], header: Sequence[str]) -> str:
    alignment = ["left"] + ["right"] * (len(header) - 1)
    return str(tabulate(rows, header, disable_numparse=True, colalign=alignment))


def subject(classes: Sequence[str], positive: int | None) -> str:
    """Say what the figures are about: one class, or the mean over the classes."""
    return (
        "the mean of each class against the rest"
        if positive is None
        else f"the class {classes[positive]!r}"
    )


def figure_table(found: Mapping[str, Any], promised: Mapping[str, Any] | None = None) -> str:
    """Tabulate the figures with their intervals, beside any that were promised."""
    sides = {"promised": promised, "found": found} if promised else {"estimate": found}
    rows = [
        [title, *(cell for side in sides.values() for cell in _with_interval(side, name))]
        for name, title in TITLES.items()
        if found[name] is not None or name != "flagged"
    ]
    headings = (cell for side in sides for cell in (side, f"{CONFIDENCE:.0%} interval"))
    table = _table(rows, ["", *headings])
    if rejected := found.get("rejected"):
        share = percent(rejected / found["rows"])
        table += (
            f"\nGmean, recall and precision leave out the {share} of rows that were rejected, as "
            "an earlier release computed them; fit again for numbers that count them."
            if found.get("skips_rejected")
            else f"\nThe {share} of rows that were rejected count as missed."
        )
    return table


def _with_interval(figures: Mapping[str, Any], name: str) -> tuple[str, str]:
    return percent(figures[name]), " to ".join(map(percent, figures["intervals"].get(name, ())))


def period_table(by: str, periods: Sequence[Mapping[str, Any]]) -> str:
    """Tabulate the main figures of each period or value, and whether it keeps the promise."""
    verdicts = {True: "kept", False: "broken", None: "cannot tell"}
    rows = [
        [
            "".join(letter if letter.isprintable() else " " for letter in period["period"]),
            f"{period['rows']:,}",
            percent(period["flagged"]),
            *(cell for name in ("recall", "precision") for cell in _with_interval(period, name)),
            verdicts[period["kept"]],
        ]
        for period in periods
    ]
    interval = f"{CONFIDENCE:.0%} interval"
    header = [by, "rows", "flagged", "recall", interval, "precision", interval, "promise"]
    return _table(rows, header)


def class_table(found: Mapping[str, Any]) -> list[str]:
    """Give a table of each class against the rest, or no table if there are only two."""
    rows = [
        [label, figures["rows"], *(percent(figures[name]) for name in OF_A_CLASS)]
        for label, figures in found.get("per_class", {}).items()
    ]
    header = ["class", "rows", *(TITLES[name] for name in OF_A_CLASS)]
    return [_table(rows, header)] if rows else []


def importance_table(
    importances: Mapping[str, float | None], margins: Mapping[str, float] | None = None
) -> str:
    """Tabulate the columns' importances in the order given, with any margins."""
    rows = [[name, percent(loss)] for name, loss in importances.items()]
    header = ["column", "average precision lost when shuffled"]
    if margins:
        rows = [[*row, percent(margins[row[0]])] for row in rows]
        header.append("give or take")
    return _table(rows, header)


def what_matters(predictor: Predictor) -> list[str]:
    """List the columns that `fit` found to matter most, or say how to find them."""
    losses, margins = predictor.importances, predictor.importance_margins
    if losses is None:
        return ["`elmbench evaluate --importances` shows which columns matter."]
    if shown := {name: loss for name, loss in losses.items() if loss >= SLIGHT}:
        return [
            f"The columns that matter most, on held-out rows:\n{importance_table(shown, margins)}"
        ]
    return ["No one column costs the model more than chance would when it is shuffled."]


def remarks(predictor: Predictor) -> list[str]:
    """Give the lines, each a Warning or a Note, on what a model's cross-validation showed."""
    if predictor.expected is None:
        return []
    kinds = _chance_remarks, _drift_remarks, _leak_remarks, _aim_remarks, _missed_remarks
    return [line for kind in kinds for line in kind(predictor)]


def warnings(predictor: Predictor) -> list[str]:
    """Give those of the remarks that are warnings, without that word."""
    lines = remarks(predictor)
    return [line.removeprefix("Warning: ") for line in lines if line.startswith("Warning: ")]


def _aim_remarks(predictor: Predictor) -> list[str]:
    if not (point := predictor.point):
        return []
    expected, unmet = predictor.expected or {}, f"Warning: the aim of {point.aim} cannot be met"
    if point.shortfall:
        return [f"{unmet}: {point.shortfall}. The nearest threshold is saved."]
    if (ends := expected["intervals"].get(point.aim.kind)) and ends[1] < point.aim.value:
        found = expected[point.aim.kind]
        return [f"{unmet} on new rows, it seems: cross-validation gave {found:.1%}."]
    return []


def _missed_remarks(predictor: Predictor) -> list[str]:
    """Name the classes of which cross-validation got no row right."""
    expected, positive = predictor.expected or {}, predictor.positive
    if expected["gmean"] != 0:
        return []
    sizes = dict(zip(predictor.classes, predictor.class_sizes, strict=True))
    missed = [name for name, each in expected.get("per_class", {}).items() if each["recall"] == 0]
    if len(sizes) == 2 and positive is not None:
        missed = [predictor.classes[positive if expected["recall"] == 0 else 1 - positive]]
    names = listing(f"{name!r} ({sizes[name]} of the rows)" for name in missed) or "some class"
    chooser = "balanced accuracy" if len(sizes) > 2 else "the rule for ties"
    instead = f", so {chooser} chose the cell" * (_n_cells(predictor) > 1 and not predictor.point)
    return [f"Warning: no row of {names} was predicted right. That makes Gmean 0{instead}."]


def _n_cells(predictor: Predictor) -> int:
    return math.prod((predictor.grid_sizes or {}).values())


def _chance_remarks(predictor: Predictor) -> list[str]:
    intervals, sizes = (predictor.expected or {})["intervals"], predictor.class_sizes
    rate = 1 / len(sizes) if predictor.positive is None else sizes[predictor.positive] / sum(sizes)
    area, precision = (intervals.get(name, (1, 1)) for name in ("roc_auc", "average_precision"))
    if area[0] <= 0.5:
        title, ends, guessed = "ROC AUC", area, 0.5
    elif area[0] <= LUCKY_AREA and precision[0] <= rate:
        title, ends, guessed = "average precision", precision, rate
    else:
        return []
    used = {c.name for c in predictor.columns if c.part != "unused" and c.levels != ()}
    unused = [n for n in predictor.layout.names if n and n not in used and n != predictor.target]
    return [
        f"Warning: the model is no better than chance, as far as these rows can tell. Its {title} "
        f"is {' to '.join(map(percent, ends))}, and guessing gives {percent(guessed)}."
        + f" The columns that were left out are: {listing(map(repr, unused))}."
        * bool(unused)
    ]


def _drift_remarks(predictor: Predictor) -> list[str]:
    expected, names = predictor.expected or {}, ("recall", "precision", "roc_auc")
    if not (later := expected.get("later")):
        return []
    found = ", ".join(f"{TITLES[name]} {percent(later[name])}" for name in names)
    is_worse = any((later[name] or 0) < (expected[name] or 0) for name in names)
    return [
        f"Warning: later periods by {predictor.layout.time!r} "
        f"{'do worse than' if is_worse else 'differ from'} the estimate, so the data seems to "
        f"drift. The last quarter of the dates gave: {found}. The intervals are widened to cover "
        "that and as much again, but further drift can take new rows beyond them."
    ]


def _leak_remarks(predictor: Predictor) -> list[str]:
    """Warn of each of the first few leaks. If most columns leak, the task is merely easy."""
    leaks, names = predictor.leaks, [repr(leak.column) for leak in predictor.leaks]
    if len(leaks) > max(2, len(FileColumns.of(predictor.columns).names) / 2):
        return [f"Note: most columns part the classes almost alone: {listing(names)}"]
    lines = [
        f"Warning: column {leak.column!r} tells {predictor.classes[leak.label]!r} from the rest "
        f"almost alone, with a ROC AUC of {percent(leak.roc_auc)}. If it is not known until the "
        f"class is, it leaks the answer; leave it out with {flag('ignore', leak.column)}."
        for leak in leaks[:MOST_LEAKS]
    ]
    if others := names[MOST_LEAKS:]:
        lines.append(f"Warning: the same goes for {listing(others)}.")
    return lines


def threshold_table(thresholds: Sequence[Mapping[str, float]]) -> str:
    """Tabulate what other values of --recall would give."""
    rows = [
        [f"--recall {row['aim']:g}", f"{row['probability']:.3g}"]
        + [percent(row[name]) for name in ("recall", "precision", "flagged")]
        for row in thresholds
    ]
    return _table(rows, ["other thresholds", "probability", "recall", "precision", "flagged"])


def confusion_table(classes: Sequence[str], counts: Ints) -> str:
    """Tabulate the confusion matrix, with a row for each true class."""
    shown = len(classes) + int(counts[:, -1].any())
    header = ["true \\ predicted", *classes, "rejected"][: shown + 1]
    return _table(
        [[name, *row[:shown]] for name, row in zip(classes, counts.tolist(), strict=True)], header
    )


def validation(predictor: Predictor) -> str:
    """Name the cross-validation that made the estimate."""
    layout, folds = predictor.schema.layout, (predictor.expected or {})["folds"]
    how = "blocks of time" if "later" in (predictor.expected or {}) else "later rows"
    ways = [f" on {how} by {layout.time!r}"] if layout.time else []
    if layout.group:
        ways.append(f" by {layout.group!r}")
    return f"{folds}-fold cross-validation{' and'.join(ways)}"


def privacy(predictor: Predictor) -> list[str]:
    """Give a line of warning if the model file must be guarded as the data is."""
    if predictor.keeps_rows:
        return ["The model contains training rows, so share it only as you would share the data."]
    if predictor.sketch is None:
        return ["An earlier release fitted it, and kept every level and each column's extremes."]
    return []


def threshold(predictor: Predictor) -> str:
    """Say at what threshold the model flags a row."""
    if predictor.point is None or predictor.positive is None:
        return "Threshold: the method's own"
    label, point = predictor.classes[predictor.positive], predictor.point
    return (
        f"Threshold: flags {label!r} from a probability of {point.probability:.3g}, for {point.aim}"
    )


def outlook(predictor: Predictor) -> str:
    """Give the text that `fit` and `aim` print on what to expect of a model."""
    expected, n_cells = predictor.expected or {}, _n_cells(predictor)
    caveat = f", choosing anew among {n_cells} cells in each fold" * (n_cells > 1)
    gmean = "n/a" if expected["gmean"] is None else f"{100 * expected['gmean']:.2f}%"
    lines = [
        f"Gmean in {validation(predictor)}: {gmean}{caveat}",
        threshold(predictor),
        *privacy(predictor),
        f"\nWhat to expect on new rows, for {subject(predictor.classes, predictor.positive)}:",
        figure_table(expected),
    ]
    tables, aiming = class_table(expected), predictor.aiming
    if aiming and predictor.positive is not None and (others := aiming.trade_off(OTHER_AIMS)):
        tables.append(threshold_table(others))
    return "\n\n".join(["\n".join(lines), *tables, *what_matters(predictor)])


def facts(predictor: Predictor) -> dict[str, Any]:
    """Give the facts that `data info --json` prints about a model."""
    point, layout = predictor.point, predictor.schema.layout
    columns = [
        {"name": c.name, "type": "numeric" if c.levels is None else "nominal"}
        | ({"levels": list(c.levels)} if c.levels is not None else {})
        | ({"pooled": True} if c.pooled else {})
        | ({"unit": c.unit} if c.unit else {})
        | ({"part": c.part} if c.part else {})
        for c in predictor.columns
        if c.part != "unused"
    ]
    sizes = predictor.class_sizes or [None] * len(predictor.classes)
    return {
        "method": predictor.method,
        "parameters": predictor.parameters,
        "target": predictor.target,
        "classes": dict(zip(predictor.classes, sizes, strict=True)),
        "positive": None if predictor.positive is None else predictor.classes[predictor.positive],
        "attributes": len(columns),
        "columns": columns,
        "group": layout.group,
        "time": layout.time,
        "keeps_rows": predictor.keeps_rows,
        "probabilities": predictor.calibration is not None,
        "threshold": point and {point.aim.kind: point.aim.value, "probability": point.probability},
        "expected": predictor.expected,
        "notes": list(predictor.notes),
        "importances": predictor.importances,
        "importance_margins": predictor.importance_margins,
        "leaks": [
            {
                "column": leak.column,
                "class": predictor.classes[leak.label],
                "roc_auc": leak.roc_auc,
                "average_precision": leak.average_precision,
            }
            for leak in predictor.leaks
        ],
    }


def description(predictor: Predictor) -> str:
    """Give the text that `data info` prints about a model."""
    known = facts(predictor)
    settings = ", ".join(f"{name} = {value}" for name, value in predictor.parameters.items())
    method = f"{predictor.method} ({settings})" if settings else predictor.method
    classes = listing(
        (f"{c}{'' if n is None else f' ({n})'}" for c, n in known["classes"].items()), 50
    )
    rows = [
        [c["name"], c["type"], listing(c.get("levels", [c.get("unit") or c.get("part", "")]), 6)]
        for c in known["columns"][:100]
    ]
    lines = [
        f"A model of {method} on {known['attributes']} inputs",
        f"Class {predictor.target!r}: {classes}",
        threshold(predictor),
        *privacy(predictor),
        "",
        tabulate(rows, ["input", "type", "levels or unit"], disable_numparse=True),
        "",
    ]
    if predictor.expected is None:
        return "\n".join([*lines, "An earlier release fitted it, so it has no probabilities."])
    about = subject(predictor.classes, predictor.positive)
    lines += [f"In {validation(predictor)}, for {about}:", figure_table(predictor.expected)]
    more = [*class_table(predictor.expected), *what_matters(predictor), *remarks(predictor)]
    more += ["\n".join(f"Note: {note}" for note in predictor.notes)] * bool(predictor.notes)
    return "\n\n".join(["\n".join(lines), *more])
