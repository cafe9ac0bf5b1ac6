"""Defines V-ELM, D-ELM and their cost-sensitive forms (Liu et al. 2016).

docs/reference/methods.md says which parts are the paper's and which are reconstruction.
"""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from elmbench import metrics
from elmbench.arrays import Floats, Ints
from elmbench.datasets.dataset import Split
from elmbench.datasets.splits import can_hold_out, hold_out
from elmbench.methods.base import FLOPS, Count, Outcome, Shape, Share, fixed
from elmbench.methods.costs import Rejection, costs_of, least_cost
from elmbench.methods.layered import Layered, direct_flops
from elmbench.parts.ensembles import Committee
from elmbench.parts.network import Network
from elmbench.parts.training import TrainingSet
from elmbench.saving import saved_as
from elmbench.solver import decode, encode, pseudoinverse_solve

Dissimilarity = Literal["disagreement", "double-fault"]

AUTO_DELTAS = (0.0, 0.04, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
AUTO_REPEATS = 3


def dissimilarities(labels: Ints, y: Ints, kind: Dissimilarity) -> Ints:
    """Give each member's η: its disagreements or double faults with all other members, summed.

    `labels` is (member, row).
    """
    if kind == "double-fault":
        wrong = labels != y
        return np.asarray(wrong @ (wrong.sum(axis=0) - 1))
    votes = np.array([(labels == k).sum(axis=0) for k in range(labels.max() + 1)])
    return np.asarray((len(labels) - np.take_along_axis(votes, labels, axis=0)).sum(axis=1))


def survivors(labels: Ints, y: Ints, share: float, kind: Dissimilarity) -> Ints:
    """Give the indices of the members that stay after a `share` of them is eliminated.

    By disagreement, the odd ones go if the members are mostly right, and otherwise the most alike.
    By double fault, those that share the most errors go.
    """
    eta = dissimilarities(labels, y, kind)
    largest_go = kind == "double-fault" or (labels == y).mean() > 0.5
    first_to_go = np.argsort(-eta if largest_go else eta, kind="stable")
    return np.sort(first_to_go[min(round(share * len(labels)), len(labels) - 1) :])


class DELM(Layered):
    """Dissimilar ELM: V-ELM without the members that dissimilarity marks as unsuitable."""

    l: Count = 30
    members: Count = 100
    eliminate: Annotated[float, Field(ge=0, lt=1)] = 0.2
    dissimilarity: Dissimilarity = "disagreement"
    held_out: Annotated[float, Field(ge=0, le=0.9)] = 0.0

    effort_floors: ClassVar[Mapping[str, int]] = {"members": 9}

    def fit(self, train: TrainingSet) -> "Committee | CostRule":
        """Fit a committee of ELMs. A tied vote goes to the lowest class index."""
        return self.committee(train)

    def committee(self, train: TrainingSet) -> Committee:
        """Fit the members, and give those that survive elimination as a committee.

        They are not refitted: fresh layers would just be a smaller V-ELM.
        """
        split = Split(*[np.arange(len(train.y))] * 2)
        if self.held_out and can_hold_out(train.y, train.grouping):
            (split,) = hold_out(
                train.y, 1, self.held_out, train.seeds.child("dissimilarity"), train.grouping
            )
        members, labels = self._fit_members(train, split.train)
        labels, y = labels[:, split.test], train.y[split.test]
        if self.eliminate and self.members > 1 and (labels == y).all():
            warnings.warn(
                "every D-ELM member is right on all the rows that judge them, so elimination is "
                "arbitrary; use fewer hidden nodes, or set held_out",
                stacklevel=1,
            )
        if self.eliminate:
            members = [members[n] for n in survivors(labels, y, self.eliminate, self.dissimilarity)]
        return Committee(tuple(members), np.ones(len(members)), train.n_classes)

    def _fit_members(self, train: TrainingSet, rows: Ints) -> tuple[list[Network], Ints]:
        """Fit the members on `rows`, and give them with their labels for all the training rows."""
        targets = encode(train.y[rows], train.n_classes)
        members, labels = [], []
        for index in range(self.members):
            layer = self.layer(train, "member", index)
            H = layer(train.X)
            members.append(Network(layer, pseudoinverse_solve(H[rows], targets)))
            labels.append(decode(H @ members[-1].beta))
        return members, np.array(labels)

    def planned_fits(self) -> int:
        """Count one fit for each member."""
        return self.members

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the time of one committee, since the cells of a task share their members."""
        l = cells[0].l
        layer = (shape.rows + shape.test_rows) * l * (2 * shape.inputs + 100)
        return cells[0].members * (layer + 2 * direct_flops(shape, l) + 4e6) / FLOPS

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the memory of one member's fit, and of every member's layer and labels."""
        kept = cells[0].l * shape.inputs + 3 * (shape.rows + shape.test_rows)
        return super().peak_bytes(cells, shape) + 8.0 * cells[0].members * kept


class VELM(DELM):
    """Voting ELM: the majority of independent ELMs."""

    eliminate: float = fixed(0.0)
    dissimilarity: Dissimilarity = fixed("disagreement")
    held_out: float = fixed(0.0)


@saved_as("cost-rule")
@dataclass(frozen=True)
class CostRule:
    """A committee whose votes are turned into the answer with the least expected cost."""

    committee: Committee
    costs: Floats
    rule: Rejection
    delta: float

    def scores(self, X: Floats) -> Floats:
        """Give each class's share of the votes, before any costs are applied."""
        return self.committee.scores(X)

    def predict(self, X: Floats) -> Ints:
        """Give each row's class of least expected cost, or REJECT."""
        return self.decide(X)[0]

    def decide(self, X: Floats) -> tuple[Ints, Floats]:
        """Give what `predict` and `scores` do, in one pass."""
        shares = self.scores(X)
        return least_cost(shares, self.costs, self.rule, self.delta), shares


class CSDELM(DELM):
    """Cost-sensitive D-ELM, with optional rejection."""

    reject: Rejection = "none"
    delta: Share | Literal["auto"] = 0.04

    rejects = True
    shared: ClassVar[tuple[str, ...]] = ("reject", "delta")

    def fit(self, train: TrainingSet) -> CostRule:
        """Fit the committee, and choose the rejection margin δ if it is "auto"."""
        return CostRule(self.committee(train), costs_of(train), self.reject, self._delta(train))

    @classmethod
    def evaluate(
        cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats
    ) -> Iterator[Outcome]:
        """Evaluate all the rejection rules and thresholds on one set of votes."""
        shares, costs = cells[0].committee(train).scores(X_test), costs_of(train)
        for cell in cells:
            delta = cell._delta(train)
            answers = least_cost(shares, costs, cell.reject, delta)
            yield Outcome(answers, cell.planned_fits(), extras={"delta": delta}, scores=shares)

    @classmethod
    def settings_for_fit(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """Replace an automatic δ by its candidate values, so that `elmbench fit` chooses it.

        That command counts a rejected row as a miss, and not as a cheap answer.
        """
        settings = dict(super().settings_for_fit(given))
        if "auto" in (deltas := settings.get("delta", ())):
            settings["delta"] = list(dict.fromkeys([*deltas, *AUTO_DELTAS]))
            settings["delta"].remove("auto")
        return settings

    def _tunes_delta(self) -> bool:
        return self.delta == "auto" and self.reject == "margin"

    def _delta(self, train: TrainingSet) -> float:
        """Give δ as set, or else the one that costs least on held-out training rows."""
        if not self._tunes_delta() or not can_hold_out(train.y, train.grouping):
            return 0.0 if self.delta == "auto" else self.delta
        costs, totals = costs_of(train), np.zeros(len(AUTO_DELTAS))
        for split in hold_out(
            train.y, AUTO_REPEATS, 1 / 3, train.seeds.child("delta"), train.grouping
        ):
            shares = self.committee(train.take(split.train)).scores(train.X[split.test])
            answers = np.array([least_cost(shares, costs, "margin", d) for d in AUTO_DELTAS])
            counts = metrics.confusion(train.y[split.test], answers, train.n_classes)
            totals += metrics.average_cost(counts, costs)
        return AUTO_DELTAS[int(totals.round(12).argmin())]

    def planned_fits(self) -> int:
        """Count one fit for each member, and as many again for each hold-out that chooses δ."""
        return self.members * (1 + AUTO_REPEATS * self._tunes_delta())


class CSELM(CSDELM):
    """Cost-sensitive (not class-specific) ELM: V-ELM's votes with the least expected cost."""

    eliminate: float = fixed(0.0)
    dissimilarity: Dissimilarity = fixed("disagreement")
    held_out: float = fixed(0.0)
