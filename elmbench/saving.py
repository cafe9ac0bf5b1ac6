"""Names the dataclasses that a model file may hold. Each registers where it is defined."""

from collections.abc import Callable
from typing import TypeVar

C = TypeVar("C", bound=type)

CLASSES: dict[str, type] = {}  #: by tag, as far as their modules have been imported
TAGS: dict[type, str] = {}


def saved_as(tag: str) -> Callable[[C], C]:
    """Let a model file hold this dataclass, under `tag`.

    The tag and the names of the fields are part of the model format, so a change to either needs a
    step in `migrations/models.py`.
    """

    def register(part: C) -> C:
        if CLASSES.setdefault(tag, part) is not part:
            raise ValueError(f"the tag {tag!r} already belongs to {CLASSES[tag].__name__}")
        TAGS[part] = tag
        return part

    return register
