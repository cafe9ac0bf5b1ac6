"""Makes the tables of data sets, times, classes and chosen cells."""

from collections.abc import Sequence

from elmbench import metrics
from elmbench.errors import InputError, listing
from elmbench.report import catalogue
from elmbench.report.formats import INCOMPLETE, UNDEFINED, Table, number, rows_of
from elmbench.report.published import Published
from elmbench.report.scores import Scores
from elmbench.report.view import View, describe_values
from elmbench.results.manifest import DataRecord
from elmbench.results.measures import MEASURES

#: Figures about the data as they are printed, by row and column.
Facts = dict[str, dict[str, str]]

_SHARING_NOTE = (
    "elmbench shares work between fits, which helps some methods more than others. The count of "
    "fits (Eq. 19) is what a plain implementation would compute."
)


def _imbalance(counts: Sequence[int]) -> str:
    """Write the imbalance ratio IR (Eq. 17): the smallest class over the largest."""
    return number(min(counts) / max(counts), 4)


def facts_of_sets(view: View, *, binary: bool, beyond_paper: bool = False) -> Facts:
    """Give each data set's sizes and imbalance, as the paper's Tables 1 (`binary`) and 2 do."""
    return {d: _facts(view.results.datasets[d], binary, beyond_paper) for d in view.datasets}


def _facts(data: DataRecord, binary: bool, beyond_paper: bool) -> dict[str, str]:
    first, sizes = data.splits[0], data.sizes
    facts = {
        "attributes": str(data.attributes),
        "classes": str(len(data.classes)),
        "train": str(sum(first.train)),
        "test": str(sum(first.test)),
        "IR": _imbalance(first.train if binary else sizes),
    }
    if binary:
        del facts["classes"]
    if beyond_paper:
        facts["class counts"] = "/".join(map(str, sorted(sizes, reverse=True)))
        facts["majority:minority"] = number(max(sizes) / min(sizes)) if min(sizes) else UNDEFINED
    return facts


@catalogue.table("data", on_page=(30, "Data"))
def data_table(
    view: View, published: Published | None = None, *, binary: bool = False, compare: bool = False
) -> Table:
    """Tabulate the data sets' sizes and imbalance, as in the paper's Tables 1 (`binary`) and 2."""
    facts = facts_of_sets(view, binary=binary, beyond_paper=not published)
    whose = "that training part" if binary else "the whole set"
    caption = (
        f"{view.title}The data sets. Sizes are those of the first split; IR is the smallest class "
        f"over the largest in {whose}."
    )
    return _with_differences(view, caption, facts, published or {}, compare)


def facts_of_parts(view: View, published: Published) -> Facts:
    """Give the sizes and imbalance of one data set's disjoint parts, under the paper's names."""
    data = view.results.datasets[view.datasets[0]]
    parts = [data.extractor_counts, data.splits[0].train, data.splits[0].test]
    if len(sizes := [counts for counts in parts if counts]) != len(published):
        raise InputError(f"{data.name} in these results is not the catalogue's data set")
    return {
        name: {
            "attributes": str(data.attributes),
            "classes": str(len(data.classes)),
            "rows": str(sum(counts)),
            "IR": _imbalance(counts),
        }
        for name, counts in zip(published, sizes, strict=True)
    }


def parts_table(view: View, published: Published, *, compare: bool = False) -> Table:
    """Tabulate the disjoint parts of one data set, as in the paper's Tables 5, 6 and 8."""
    caption = (
        f"{view.title}The disjoint parts of {view.datasets[0]}; IR is the smallest class over the "
        "largest."
    )
    return _with_differences(view, caption, facts_of_parts(view, published), published, compare)


def _with_differences(
    view: View, caption: str, facts: Facts, published: Published, compare: bool
) -> Table:
    """Tabulate facts about the data, and where the paper says otherwise.

    With `compare`, each fact has the paper's value and the gap beside it. Without, a last column
    lists the differences.
    """
    columns = list(next(iter(facts.values())))
    rows, differences = [], []
    for name, ours in facts.items():
        theirs = published.get(name, {})
        row = [name]
        for column in columns:
            row.append(ours[column])
            if compare and column in theirs:
                gap = float(ours[column]) - float(theirs[column])
                row += [theirs[column], number(gap, 4 if column == "IR" else 0, signed=True)]
            elif compare:
                row += [UNDEFINED] * 2
        rows.append(row)
        differing = (c for c in columns if theirs.get(c, ours[c]) != ours[c])
        differences.append("; ".join(f"{column} {theirs[column]}" for column in differing))
    extra = ("published", "gap") if compare else ()
    header = ["dataset", *(h for c in columns for h in (c, *(f"{c} {e}" for e in extra)))]
    titles = ["Data set", *(h for column in columns for h in (column, *extra))]
    if published and not compare:
        header, titles = [*header, "paper differs"], [*titles, "paper differs"]
        rows = [[*row, difference] for row, difference in zip(rows, differences, strict=True)]
    notes = [view.provenance(seeds=False), *view.notes()]
    return Table(caption, titles, rows, notes=notes, csv_header=header)


def _machines(view: View) -> str:
    """Name the processors that the manifests record."""
    names = (str(r.manifest.machine.get("processor")) for r in view.results.runs.values())
    return " and ".join(dict.fromkeys(names))


@catalogue.table("time", on_page=(20, "Time"))
def time_table(view: View) -> Table:
    """Tabulate the CPU time and the number of fits of each whole grid."""
    columns = [[*view.datasets, "total", "fits"]]
    for method in view.methods:
        each = [view.results.totals(dataset, method) for dataset in view.datasets]
        cells = [
            number(totals.seconds) if totals else view.gap(dataset, method)
            for dataset, totals in zip(view.datasets, each, strict=True)
        ]
        sums = [INCOMPLETE if INCOMPLETE in cells else UNDEFINED] * 2
        if len(finished := [totals for totals in each if totals]) == len(each):
            seconds, fits = sum(t.seconds for t in finished), sum(t.fits for t in finished)
            sums = [number(seconds), number(fits, 0)]
        columns.append(cells + sums)
    rows = rows_of(columns)
    caption = (
        f"{view.title}CPU seconds for the whole grid on all folds, per seed and without inner "
        f"validation, whatever the selection rule; on {_machines(view)}."
    )
    titles = ["Data set", *map(view.heading, view.methods)]
    notes = [_SHARING_NOTE, *view.origins(), *view.remarks]
    header = ["dataset", *view.methods]
    return Table(caption, titles, rows[:-2], rows[-2:], notes, csv_header=header)


def score_and_time_table(view: View, rule: str, published: Published | None) -> Table:
    """Tabulate one data set's Gmean and running time, as in the paper's Table 9."""
    (dataset,) = view.datasets
    scores = Scores.of(view, MEASURES["gmean"], rule)
    names = [scores.measure.title, "CPU time (s)", "fits"]
    notes = [_SHARING_NOTE]
    if published:
        names += ["published Gmean (%)", "gap", "published time (s)"]
        notes.append("The published times are for the paper's full grids, on unstated hardware.")
    columns = [names]
    for method in view.methods:
        totals, gap = view.results.totals(dataset, method), view.gap(dataset, method)
        ours = scores.mean(dataset, method)
        cells = [number(ours) if (dataset, method) in scores.values else gap]
        cells += [number(totals.seconds, 1), number(totals.fits, 0)] if totals else [gap, gap]
        if published:
            name = view.results.methods[method].method
            gmean, seconds = (
                float(published[row].get(name, "nan")) for row in (dataset, "seconds")
            )
            difference = number(ours - gmean, signed=True)
            cells += [number(gmean), difference, number(seconds, 1)]
        columns.append(cells)
        notes += _missed_classes(view, dataset, method, rule)
    caption = (
        f"{view.title}Gmean, and the time of the whole grid per seed on {_machines(view)}. "
        f"{view.selection(rule)}"
    )
    rows = rows_of(columns)
    titles = [dataset, *map(view.heading, view.methods)]
    notes += [*view.origins(), *view.notes()]
    return Table(caption, titles, rows, notes=notes, csv_header=["measure", *view.methods])


def _missed_classes(view: View, dataset: str, method: str, rule: str) -> list[str]:
    """Give a note that names the classes which a method misses under every seed, if any."""
    if not (grid := view.results.chosen(dataset, method, rule)):
        return []
    data, recalls = view.results.datasets[dataset], metrics.recalls(grid.pooled_counts())
    sizes = map(sum, zip(*(split.test for split in data.splits), strict=True))
    missed = [
        f"{label!r} ({size})"
        for label, size, recall in zip(data.classes, sizes, recalls, strict=True)
        if recall == 0
    ]
    note = f"{view.heading(method)} has a Gmean of 0, because it misses all the test rows of"
    return [f"{note} {listing(missed, 4)}."] if missed else []


@catalogue.table("class-accuracy", under_a_rule=True)
def class_table(view: View, rule: str) -> Table:
    """Tabulate each class's accuracy, from the counts of all seeds and folds together."""
    rows = []
    for dataset in view.datasets:
        classes = view.results.datasets[dataset].classes
        columns = [[dataset] * len(classes), classes]
        for method in view.methods:
            if grid := view.results.chosen(dataset, method, rule):
                recalls = metrics.recalls(grid.pooled_counts())
                columns.append([number(100 * recall) for recall in recalls])
            else:
                columns.append([view.gap(dataset, method)] * len(classes))
        rows += rows_of(columns)
    caption = (
        f"{view.title}Accuracy of each class (%) on accepted rows, pooled over seeds and folds. "
        f"{view.selection(rule)}"
    )
    notes = [*filter(None, [view.unstored()]), view.provenance(), *view.notes()]
    header = ["dataset", "class", *view.methods]
    return Table(caption, header, rows, notes=notes, text_columns=2)


@catalogue.table("parameters", under_a_rule=True)
def parameter_table(view: View, rule: str) -> Table:
    """Tabulate the cell that the rule chooses most often, for each data set and method."""
    rows = []
    for dataset in view.datasets:
        for method in view.methods:
            grid = view.results.chosen(dataset, method, rule)
            if grid is None:
                rows.append([dataset, method, view.gap(dataset, method), UNDEFINED])
                continue
            axes = view.runs[dataset, method].method.grid
            cells = [
                ", ".join(
                    f"{name} = {describe_values(name, [row[f'param_{name}']])}"
                    for name, values in axes.items()
                    if len(values) > 1
                )
                for row in grid.records()
            ]
            usual = max(cells, key=cells.count)
            rows.append(
                [dataset, method, usual or "one cell", f"{cells.count(usual)} of {len(cells)}"]
            )
    caption = f"{view.title}The cell chosen most often. {view.selection(rule)}"
    notes = [*filter(None, [view.unstored()]), view.provenance()]
    header = ["dataset", "method", "cell", "times chosen"]
    return Table(caption, header, rows, notes=notes, text_columns=3)
