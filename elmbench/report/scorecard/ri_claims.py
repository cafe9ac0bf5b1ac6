"""Judges the headline claims of Ri et al. (2018), which are about DE-WELM's lead and its cost."""

from collections.abc import Callable, Iterator

import numpy as np

from elmbench.report.formats import number
from elmbench.report.paper import HEADINGS
from elmbench.report.scorecard.claims import POINTS, Claim, Finding
from elmbench.report.scorecard.evidence import (
    GMEAN,
    OTHER_RULES,
    difference,
    means,
    paired,
    part,
    study,
    table,
)
from elmbench.report.view import View

_SETS = {3: "binary", 4: "multiclass"}
_LEADS_OVER_ELM = {3: 10.15, 4: 1.48}


def claims() -> Iterator[Claim]:
    """Yield the rows for the abstract's and the conclusion's claims."""
    yield from map(_lead_over_elm, _SETS)
    yield from map(_best_on_keel, _SETS)
    yield from (_best_on_large_sets(), _smaller_grid(), _fits())


def _under_each_rule(place: str, says: str, rule: str, find: Callable[[str], Finding]) -> Claim:
    readings = {name: find(selection) for selection, name in OTHER_RULES.items()}
    return Claim(place, says, rule, find("test-mean"), readings)


def _lead(view: View, rival: str, rule: str) -> tuple[float, str]:
    """Give DE-WELM's lead in the average over the data sets, and that lead in words."""
    ours, theirs = means(part(view, methods=["de-welm", rival]), GMEAN, rule).mean(axis=0)
    by_family = difference(paired(view, "de-welm", rival, GMEAN, rule), GMEAN)
    lead = number(ours - theirs, signed=True)
    if not by_family.startswith(lead):
        by_family = f"{lead}, or {by_family} if the sets from one table count once"
    return ours - theirs, f"Its lead over {HEADINGS[rival]} is {by_family}."


def _lead_over_elm(of_table: int) -> Claim:
    claimed = _LEADS_OVER_ELM[of_table]

    def find(rule: str) -> Finding:
        lead, text = _lead(table(of_table, rule), "elm", rule)
        return Finding(text, bool(abs(lead - claimed) <= POINTS))

    return _under_each_rule(
        f"Abstract, lead on the {_SETS[of_table]} sets",
        f"DE-WELM's average Gmean is {claimed} points above ELM's.",
        f"the lead is within {POINTS} points of that",
        find,
    )


def _best_on_keel(of_table: int) -> Claim:
    def find(rule: str) -> Finding:
        view = table(of_table, rule)
        order = [view.methods[k] for k in np.argsort(-means(view, GMEAN, rule).mean(axis=0))]
        place = order.index("de-welm") + 1
        _, text = _lead(view, order[place == 1], rule)
        return Finding(f"It takes place {place} of {len(order)}. {text}", place == 1)

    return _under_each_rule(
        f"Abstract, best on the {_SETS[of_table]} sets",
        "DE-WELM is better than the other methods.",
        "it has the highest average",
        find,
    )


def _best_on_large_sets() -> Claim:
    leads, each = [], []
    for view in (table(7), table(9)):
        for dataset in view.datasets:
            rivals = [m for m in view.methods if "elm" in m and m != "de-welm"]
            ours, *theirs = means(part(view, [dataset], ["de-welm", *rivals]))[0]
            leads.append(ours - max(theirs))
            best = HEADINGS[rivals[int(np.argmax(theirs))]]
            each.append(f"{number(leads[-1], 1, signed=True)} over {best} on {dataset}")
    return Claim(
        "Sections V-C to V-E",
        "DE-WELM is the best of the ELMs on MNIST, CIFAR-10 and YouTube-8M.",
        "it leads on all three",
        Finding(f"Its lead over the best other ELM is {', '.join(each)}.", bool(min(leads) > 0)),
    )


def _smaller_grid() -> Claim:
    rivals = ["w1-de-grid", "w1-70-cells", "w2-70-cells"]

    def find(rule: str) -> Finding:
        view = table(3, "validated")  # the packaged folds, which the rivals were run on
        ours = means(part(view, methods=["de-welm"]), GMEAN, rule).mean()
        theirs = means(part(study("verdict/validated"), view.datasets, rivals), GMEAN, rule)
        leads = ours - theirs.mean(axis=0)
        return Finding(
            "Its lead over WELM on three grids of 70 cells each is "
            f"{', '.join(number(lead, signed=True) for lead in leads)}.",
            bool(leads.min() > 0),
        )

    return _under_each_rule(
        "Section V-B5",
        "DE-WELM does better although it searches a smaller grid.",
        "it leads at least when WELM's grid is as small",
        find,
    )


def _fits() -> Claim:
    view = table(3)

    def on_full_grid(method: str) -> float:
        record = view.results.methods[method]
        cells = len(record.defaults["C"]) * len(record.defaults["l"])
        runs = view.runs_of(method)
        return cells * sum(run.totals.fits / run.record.n_cells for run in runs if run.totals)

    swarm, boosting = (on_full_grid(m) / on_full_grid("de-welm") for m in ("pso-welm", "bwelm"))
    return Claim(
        "Eq. 19",
        "PSO-WELM needs 500 times as many fits as DE-WELM, and BWELM needs as many. That count "
        "gives PSO-WELM 100 iterations, whereas the experiments give it 50.",
        "both ratios are within a factor of two, with 250 for 50 iterations",
        Finding(
            f"On the paper's grids, the ratios are {number(swarm, 0)} and {number(boosting)}.",
            all(0.5 <= ratio <= 2 for ratio in (swarm / 250, boosting)),
        ),
    )
