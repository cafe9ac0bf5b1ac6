"""Writes the sections of a model's page. A section with nothing to show gives no parts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from elmbench.arrays import Floats
from elmbench.errors import listing
from elmbench.model import wording
from elmbench.model.aiming import Aiming
from elmbench.model.evaluating import Evaluation
from elmbench.model.importances import FileColumns
from elmbench.model.operating_point import Aim
from elmbench.model.page import pictures, tally, words
from elmbench.model.page.markup import bullets, paragraph, tabulated
from elmbench.model.page.tally import Tally
from elmbench.model.page.words import Figures, chance, counted, over_range, quoted, share_cell
from elmbench.model.predictor import Predictor
from elmbench.report.formats import Table

TRADED = [Aim("recall", step / 20) for step in range(1, 20)]
MOST_PERIODS = 60  # in the table; the pictures show all
MOST_COLUMNS = 20
_VERDICTS = {True: "kept", False: "broken", None: "cannot tell"}


@dataclass(frozen=True)
class Sections:
    """The parts of the page on a model and, if it was evaluated, on the rows of `source`."""

    predictor: Predictor
    found: Evaluation | None
    source: str

    @property
    def label(self) -> int | None:
        """The class that the page is about, or None for all of them."""
        return self.found.positive if self.found else self.predictor.positive

    @property
    def sides(self) -> dict[str, Figures]:
        """The figures that can be set side by side, by their heading."""
        if self.found is None:
            return {"Expected": self.predictor.expected} if self.predictor.expected else {}
        promised = {"Promised": self.found.promised} if self.found.promised else {}
        return promised | {"Found": self.found.figures}

    @property
    def tallies(self) -> dict[str, Tally]:
        """The counts of each side, if the page is about one class."""
        each = {
            side: Tally.found(self.found)
            if self.found and side == "Found"
            else Tally.promised(self.predictor)
            for side in self.sides
        }
        return {side: counts for side, counts in each.items() if counts}

    @property
    def scale(self) -> int:
        """The round number of rows that the counts are of."""
        return max((counts.scale for counts in self.tallies.values()), default=tally.SCALES[0])

    @property
    def aiming(self) -> Aiming | None:
        """The model's held-out scores, unless they are of another class than the page's."""
        aiming = self.predictor.aiming
        return aiming if aiming and self.label in (None, aiming.label) else None

    def lead(self) -> Iterator[str]:
        """Give the answer in a few sentences: the verdict on new rows, or else what to expect."""
        predictor, found = self.predictor, self.found
        if found is None:
            yield paragraph(words.purpose(predictor, self.label))
            yield paragraph(words.headline(predictor), "answer verdict")
            yield from map(paragraph, words.doubt(predictor))
        else:
            kind = {True: " kept", False: " broken", None: ""}[found.figures["kept"]]
            yield paragraph(found.verdict, f"answer verdict{kind}")
            yield paragraph(words.purpose(predictor, self.label))
            rows, counts = found.figures["rows"], Tally.found(found)
            outcome = words.in_counts(counts, rows, past=True) if counts else ""
            yield paragraph(f"It was tested on {self.source or 'new rows'}. {outcome}")

    def all(self) -> dict[str, list[str]]:
        """Give the parts of each section that has any, by its heading."""
        parts = {
            "Warnings": self._warnings(),
            "What the model is for": self._purpose(),
            " and ".join(self.sides).capitalize()
            if self.found
            else "What to expect": self._counts(),
            "Columns that have shifted": self._shifts(),
            "Catching more means checking more": self._trade(),
            "The cost": self._cost(),
            "Can the probabilities be taken at their word?": self._calibration(),
            "The columns that matter": self._columns(),
            "Each period or value in the new rows": self._new_periods(),
            "The periods of the training rows": self._training_periods(),
            "Decisions and notes": self._decisions(),
            "For the specialist": self._technical(),
        }
        written = {heading: list(each) for heading, each in parts.items()}
        return {heading: each for heading, each in written.items() if each}

    def _warnings(self) -> Iterator[str]:
        if warnings := words.warnings(self.predictor, self.found):
            yield bullets(warnings, "warnings")

    def _purpose(self) -> Iterator[str]:
        predictor, sizes = self.predictor, self.predictor.class_sizes
        names = FileColumns.of(predictor.columns).names
        shown = listing(map(quoted, names), MOST_COLUMNS)
        yield paragraph(
            f"It predicts {quoted(predictor.target)} from {counted(len(names), 'column')}: {shown}."
        )
        yield paragraph(words.rule(predictor))
        if not sizes:
            yield paragraph(f"Its classes are {listing(map(quoted, predictor.classes), 50)}.")
            return
        rows = [
            [words.printable(name), f"{size:,}", chance(size / sum(sizes))]
            for name, size in zip(predictor.classes, sizes, strict=True)
        ]
        yield tabulated(
            Table(f"It learnt from {sum(sizes):,} rows", ["Class", "Rows", "Share"], rows)
        )

    def _counts(self) -> Iterator[str]:
        predictor, found = self.predictor, self.found
        if not self.sides:
            return
        if found is None:
            yield paragraph(
                "These numbers come from fitting the model again on parts of the training rows, "
                "and testing it each time on the rows that were held out. They are the model's "
                "promise, and they hold only for new rows that are like the training rows."
            )
        elif found.promised:
            yield paragraph(
                "The promise was made when the model was fitted, from training rows that were held "
                "out. It is broken only if recall or precision falls short by more than chance "
                "explains, so a smaller shortfall can go unnoticed."
            )
        if self.tallies:
            yield tabulated(words.count_table(self.tallies, self.scale))
        yield tabulated(words.share_table(self.sides, self.label))
        if found:
            yield from map(tabulated, words.class_tables(found.figures))
        else:
            yield from map(
                tabulated, words.class_tables(predictor.expected or {}, predictor.class_sizes)
            )

    def _shifts(self) -> Iterator[str]:
        if self.found is None:
            return
        if self.predictor.training_shares is None:
            yield paragraph("This model keeps nothing with which to compare the new rows' columns.")
        elif columns := self.found.drift.columns:
            yield paragraph(
                "These differ from the training rows enough to change the model's answers. The "
                "warnings say how."
            )
            yield bullets(columns)
        else:
            yield paragraph("No column was found to have shifted enough to matter.")

    def _trade(self) -> Iterator[str]:
        aiming, found, rows = self.aiming, self.found, self.scale
        lines: dict[str, tuple[Floats, Tally]] = {}
        table = None
        if aiming:
            is_about = self.predictor.positive is not None
            saved = (self.predictor.expected or {}) if is_about else aiming.unaimed
            rate = tally.rate_of(self.predictor, aiming.label)
            point = Tally.expected(saved, rate)
            rows = max(rows, point.scale)
            if others := aiming.trade_off(TRADED):
                line = sorted((each["flagged"], each["recall"]) for each in others)
                lines["promised" if found else "expected"] = np.array(line), point
                table = _trade_table(aiming, saved, rate, rows)
        if found and (counts := Tally.found(found)) and counts.cases:
            lines["found"] = _found_line(found), counts
        if not lines:
            return
        yield paragraph(
            "A lower threshold catches more cases, and flags more rows for someone to check."
            + self._case_here()
        )
        yield pictures.trade(lines, rows)
        if table:
            yield tabulated(table)

    def _case_here(self) -> str:
        """Name the class of a section that must be about one, on a page about all of them."""
        if self.label is not None or self.aiming is None:
            return ""
        return (
            f" Here a case is a row of the class {quoted(self.aiming.classes[self.aiming.label])}."
        )

    def _cost(self) -> Iterator[str]:
        point, rows = self.predictor.point, self.scale
        if not (point and point.aim.kind == "cost" and self.label == self.predictor.positive):
            return
        ratio = point.aim.value
        yield paragraph(f"A false alarm costs 1, and a missed case costs {ratio:,g}.")
        for side, counts in self.tallies.items():
            plain = {
                "Flag no row": Tally(counts.cases, 0, 0, {}),
                "Flag every row": Tally(counts.cases, 1, counts.cases, {}),
            }
            cells = [
                [
                    name,
                    f"{rows * (each.cases - each.caught):z,.1f}",
                    f"{rows * (each.flagged - each.caught):z,.1f}",
                    over_range(
                        f"{rows * each.cost(ratio):z,.0f}",
                        [f"{rows * end:,.0f}" for end in each.cost_range(ratio) if each is counts],
                    ),
                ]
                for name, each in ({"Use the model": counts} | plain).items()
            ]
            low, high = counts.cost_range(ratio)
            rival = min(each.cost(ratio) for each in plain.values())
            if high < rival:
                result = "the model costs less than both, even at the top of its range"
            elif low > rival:
                result = "the model costs more than the cheaper of the two, over all of its range"
            else:
                result = (
                    "the model's range includes the cheaper of the two, so a saving is not sure"
                )
            yield paragraph(f"{side}: compared with flagging no row or every row, {result}.")
            headings = [f"Of {rows:,} rows", "Missed", "False alarms", "Cost"]
            note = (
                "The range has misses and false alarms both at their fewest, or both at their most."
            )
            yield tabulated(Table("", headings, cells, notes=[note]))

    def _calibration(self) -> Iterator[str]:
        aiming = self.aiming
        label = aiming.label if aiming else self.label
        if self.found and label is not None:
            bands, which = tally.found_bands(self.found, label), "new rows"
        else:
            bands, which = tally.held_out_bands(aiming) if aiming else [], "held-out training rows"
        if not bands:
            return
        close = sum(band.interval[0] <= band.said <= band.interval[1] for band in bands)
        yield paragraph(
            f"Of rows that are given a probability of 10%, one in ten should be a case."
            f"{self._case_here()} To check that calibration, the {which} are put into bands by "
            f"their probability. In {close} of {counted(len(bands), 'band')}, the probability "
            "lies within the interval of what happened."
        )
        yield pictures.calibration(bands)
        cells = [
            [
                chance(band.said),
                f"{band.rows:,.0f}",
                f"{band.rows * band.happened:,.0f}",
                over_range(chance(band.happened), list(map(chance, band.interval))),
            ]
            for band in bands
        ]
        headings = ["Mean probability", "Rows", "Cases", "Share that were cases"]
        note = "These intervals take the rows as independent, and groups or dates may widen them."
        yield tabulated(Table("", headings, cells, notes=[note]))

    def _columns(self) -> Iterator[str]:
        table = words.importance_table(self.predictor)
        new = self.found.figures.get("importances") if self.found else None
        if table or new:
            yield paragraph(
                "Each column's values were shuffled among the rows, to see how many points of "
                "average precision (a score for the ranking, out of 100) the model loses without "
                "them. This shows what the model leans on, and not what causes the event. Columns "
                "that say the same thing cover for each other."
            )
        elif self.predictor.importances is None:
            yield paragraph("They were not measured. “elmbench evaluate --importances” does that.")
        else:
            yield paragraph("No one column was shown to matter by more than chance.")
        if table:
            notes = ["± is the margin of the 95% interval."] * bool(
                self.predictor.importance_margins
            )
            yield tabulated(
                Table("On held-out training rows", table.headings, table.rows, notes=notes)
            )
        if new:
            cells = [
                [words.printable(name), "n/a" if loss is None else f"{100 * loss:z.1f}"]
                for name, loss in list(new.items())[:MOST_COLUMNS]
            ]
            notes = ["No interval is known for these. A loss near 0, of either sign, is no loss."]
            notes += [f"These are the first of {len(new):,} columns."] * (len(new) > len(cells))
            headings = ["Column", "Points lost without it"]
            yield tabulated(Table("On the new rows", headings, cells, notes=notes))

    def _new_periods(self) -> Iterator[str]:
        if not (self.found and (periods := self.found.figures.get("periods"))):
            return
        by = self.found.by or ""
        promised, verdicts = self.found.promised, Counter(each["kept"] for each in periods)
        summary = f"The rows are cut into {counted(len(periods), 'part')} by {quoted(by)}."
        if promised:
            summary += (
                f" The promise is kept in {verdicts[True]:,} and broken in {verdicts[False]:,}, "
                f"and in {verdicts[None]:,} there is no telling. It was made for all rows, so a "
                "part may differ from it, and among many parts a few fall short by chance."
            )
        yield paragraph(summary)
        for name, meaning in (("recall", "cases caught"), ("precision", "flags that are right")):
            axis = f"mean {name}" if self.label is None else f"{meaning} ({name})"
            yield pictures.periods(periods, name, promised, ("", axis))
        yield _wide(_period_table(by, periods, judged=bool(promised)))

    def _training_periods(self) -> Iterator[str]:
        if not (self.aiming and (blocks := tally.blocks(self.predictor))):
            return
        shares = [block["flags"] / block["rows"] for block in blocks]
        yield paragraph(
            f"The training rows were cut by {quoted(self.predictor.layout.time or 'time')} into "
            f"{len(blocks)} blocks, and each was tested by a fit that had not seen it. From "
            f"{chance(min(shares))} to {chance(max(shares))} of a block's rows were flagged, so "
            f"the work of one period can differ from the average.{self._case_here()}"
        )
        promised = None if self.label is None else self.predictor.expected
        labels = "block of dates, from the earliest", "cases caught (recall)"
        yield pictures.periods(blocks, "recall", promised, labels)
        cells = [
            [block["period"], f"{block['rows']:,.0f}\n{counted(round(block['cases']), 'case')}"]
            + [f"{block[kind]:,.0f}" for kind in ("flags", "caught")]
            + [share_cell(block, "recall")]
            for block in blocks
        ]
        headings = ["Block", "Rows", "Flagged", "Caught", "Recall"]
        notes = [f"{words.RANGES} A block without a case has n/a."]
        yield _wide(Table("", headings, cells, notes=notes))

    def _decisions(self) -> Iterator[str]:
        if decisions := words.decisions(self.predictor):
            yield paragraph("When the model was fitted:") + bullets(decisions)
        if self.found and self.found.notes:
            yield paragraph("When the new rows were read:") + bullets(words.new_notes(self.found))
        if not words.warnings(self.predictor, self.found):
            yield paragraph("There was no warning.")

    def _technical(self) -> Iterator[str]:
        predictor = self.predictor
        settings = ", ".join(f"{name} = {value}" for name, value in predictor.parameters.items())
        facts = [f"Method: {predictor.method}" + f" ({settings})" * bool(settings)]
        if predictor.expected:
            facts.append(f"Estimate: {wording.validation(predictor)}")
        if self.found and (brier := self.found.figures["brier"]) is not None:
            facts.append(f"Brier score on the new rows: {brier:.4f}")
        yield bullets(facts)
        if sides := self.sides:
            cells = [
                [meaning, *(share_cell(figures, name) for figures in sides.values())]
                for name, meaning in words.TECHNICAL.items()
            ]
            yield tabulated(Table("", ["Measure", *sides], cells, notes=[words.RANGES]))


def _wide(table: Table) -> str:
    """Write a table of many columns and rows, which is set small and may run over pages."""
    return f'<div class="dense">{tabulated(table)}</div>'


def _period_table(by: str, periods: Sequence[Figures], judged: bool) -> Table:
    """Tabulate the periods or values in order. Of many, keep the broken ones and the largest."""
    first = sorted(periods, key=lambda each: (each["kept"] is not False, -each["rows"]))
    shown, label = {each["period"] for each in first[:MOST_PERIODS]}, periods[0]["positive"]

    def cells(part: Figures) -> list[str]:
        name = words.printable(part["period"]) + f"\n({_VERDICTS[part['kept']]})" * judged
        counts = [f"{part['rows']:,}"]
        if label is not None:
            counts[0] += f"\n{counted(sum(part['confusion'][label].values()), 'case')}"
            counts.append(f"{sum(answers[label] for answers in part['confusion'].values()):,}")
        return [name, *counts, share_cell(part, "recall"), share_cell(part, "precision")]

    notes = [f"{words.RANGES} A part without a case has n/a."]
    if len(shown) < len(periods):
        notes.append(
            f"The table has {len(shown)} of the {len(periods):,} parts, chosen first for a broken "
            "promise and then for size. “elmbench evaluate --by” prints them all."
        )
    headings = [
        words.printable(by),
        "Rows",
        *["Flagged"] * (label is not None),
        "Recall",
        "Precision",
    ]
    rows = [cells(part) for part in periods if part["period"] in shown]
    return Table("", headings, rows, notes=notes)


def _trade_table(aiming: Aiming, saved: Figures, rate: float, rows: int) -> Table:
    """Tabulate what other aims for the recall would give, and last the model as it is."""

    def cells(name: str, figures: Figures) -> list[str]:
        flagged = words.count_cell(Tally.expected(figures, rate), "flagged", rows)
        return [name, share_cell(figures, "recall"), flagged, share_cell(figures, "precision")]

    points = (point for point in map(aiming.point, wording.OTHER_AIMS) if not point.shortfall)
    others = [cells(f"Catch {point.aim.value:.0%}", aiming.expected(point)) for point in points]
    headings = ["Aim", "Cases caught", f"Flagged, of {rows:,} rows", "Flags that are right"]
    notes = [f"{words.RANGES} “elmbench aim” sets another aim without the data."]
    caption = "What other aims would give, by the held-out training rows"
    return Table(caption, headings, others, [cells("This model", saved)], notes)


def _found_line(found: Evaluation) -> Floats:
    """Give the share flagged and the recall at up to some hundred thresholds on the new rows."""
    scores = found.answered.scores[:, found.positive]
    of_cases = np.sort(scores[found.answered.y == found.positive])
    limits = np.unique(of_cases[:: max(len(of_cases) // 100, 1)])[::-1]
    shares = [1 - each.searchsorted(limits) / len(each) for each in (np.sort(scores), of_cases)]
    return np.vstack([(0, 0), np.column_stack(shares)])
