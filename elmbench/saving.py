"""Tells a model file by its look, and names the dataclasses that one may hold."""

import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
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


def is_model(path: Path) -> bool:
    """Tell whether a file looks like a model: an archive of arrays with a description."""
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return False
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {"description.npy", "array0.npy"} <= set(archive.namelist())
    return False
