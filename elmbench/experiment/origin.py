"""Where a method's code comes from, in a form that travels to workers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elmbench.errors import InputError
from elmbench.fingerprint import code_digest
from elmbench.methods import Method
from elmbench.methods.registry import built_in


@dataclass(frozen=True)
class Origin:
    """A method as the config names it."""

    name: str

    @classmethod
    def resolve(cls, given: Any, folder: Path) -> "Origin":
        """Understand the value of a `method` key."""
        if not isinstance(given, str):
            raise InputError(f"must name a method, got {given!r}")
        return cls(given)

    def load(self) -> type[Method]:
        """The method's class."""
        return built_in(self.name)

    def code(self) -> str:
        """A hash of all the code that decides this method's results."""
        return code_digest(self.load().__module__, "elmbench.experiment.evaluation")
