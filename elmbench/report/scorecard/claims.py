"""Defines a row of the scorecard, and how its verdict and reason follow from what was found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

#: Scores agree within this many points, which is what `make reproduce` allows for rounding.
POINTS = 2


class Verdict(StrEnum):
    """How elmbench's result stands to a paper's."""

    AGREES = "agrees"
    DIFFERS = "differs"
    NOT_COMPARABLE = "cannot be compared"


@dataclass(frozen=True)
class Finding:
    """What the shipped results show of a claim under one reading of the paper."""

    text: str
    meets_rule: bool | None = None  # None if there is nothing to compare
    distance: float = 0.0  # the mean distance from the published scores, if there are any


@dataclass(frozen=True)
class Claim:
    """A table, figure or statement of a paper, with what elmbench finds.

    `rule` is the condition under which it agrees, or else why it cannot be compared.
    """

    place: str
    says: str
    rule: str
    finding: Finding
    readings: Mapping[str, Finding] = field(default_factory=dict)

    @property
    def verdict(self) -> Verdict:
        """The verdict under the default reading. No other reading changes it."""
        if self.finding.meets_rule is None:
            return Verdict.NOT_COMPARABLE
        return Verdict.AGREES if self.finding.meets_rule else Verdict.DIFFERS

    def fits(self, reading: Finding) -> bool:
        """Tell whether a reading meets the rule, with single scores no worse than the default's.

        Of many readings, one would otherwise match an average by chance.
        """
        return bool(reading.meets_rule) and reading.distance <= self.finding.distance

    @property
    def causes(self) -> list[str]:
        """The readings that fit, the nearest first."""
        fitting = [name for name, reading in self.readings.items() if self.fits(reading)]
        return sorted(fitting, key=lambda name: self.readings[name].distance)

    @property
    def reason(self) -> str:
        """The rule and, if the claim differs, a tested cause or that there is none."""
        if self.verdict is Verdict.NOT_COMPARABLE:
            return self.rule
        if self.verdict is Verdict.AGREES:
            return f"It meets the rule that {self.rule}."
        return f"It fails the rule that {self.rule}. {self._cause()}"

    def _cause(self) -> str:
        tried, causes = len(self.readings), self.causes
        if causes:
            return (
                f"Tested cause ({len(causes)} of {tried} readings fit): {causes[0]}. "
                f"{self.readings[causes[0]].text}"
            )
        if not tried:
            return "Not explained."
        text = f"Not explained (0 of {tried} readings fit)."
        nearest = min(self.readings, key=lambda name: self.readings[name].distance)
        if self.readings[nearest].distance < self.finding.distance:
            return f"{text} The nearest is {nearest}. {self.readings[nearest].text}"
        return text
