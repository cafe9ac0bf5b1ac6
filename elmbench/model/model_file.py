"""Writes and reads model files, which are NumPy .npz archives with one JSON description.

Loading one runs no code from it.
"""

import io
import json
import zipfile
from dataclasses import fields
from importlib import import_module
from itertools import chain
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

import numpy as np

from elmbench import parts
from elmbench.errors import InputError
from elmbench.methods.registry import BUILT_IN, module_of
from elmbench.migrations.models import MODEL_FORMAT, upgraded_model
from elmbench.model.predictor import Predictor
from elmbench.parts.features import OwnLayer
from elmbench.reading.limits import MAX_ARRAY_BYTES, check_bytes, check_memory
from elmbench.saving import CLASSES, TAGS, is_model
from elmbench.version import __version__

MAX_DESCRIPTION_BYTES = 2**28
MAX_ITEMS = {b",": 5_000_000, b"[{": 1_000_000}  # values, and lists or mappings


def packed(predictor: Predictor) -> bytes:
    """Give the bytes of the predictor's model file."""
    arrays: dict[str, Any] = {}
    described = _describe(predictor, arrays)
    header = {"format_version": MODEL_FORMAT, "elmbench": __version__, "content": described}
    arrays["description"] = np.frombuffer(
        _checked(json.dumps(header).encode(), "the model"), np.uint8
    )
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    return content.getvalue()


def refuse_unsavable(model: Any) -> None:
    """Refuse a fitted model that a model file could not hold, and say why."""
    _describe(model, {})


def load(path: Path) -> Predictor:
    """Read a model file, and check that it can predict."""
    with path.open("rb") as file:
        try:
            _check_sizes(zipfile.ZipFile(file), str(path))
            file.seek(0)
            arrays = dict(np.load(file, allow_pickle=False))
            header = json.loads(_checked(arrays.pop("description").tobytes(), str(path)))
            if (version := header["format_version"]) > MODEL_FORMAT:
                raise InputError(
                    f"{path}: has model format {version}, but this elmbench reads up to "
                    f"{MODEL_FORMAT}; upgrade elmbench"
                )
            predictor: Predictor = _rebuild(upgraded_model(header["content"], version), arrays)
            predictor.labels(np.zeros((1, len(predictor.columns))))
        except InputError:
            raise
        except Exception:  # any part of a foreign or damaged file may be what fails
            raise InputError(f"{path}: not a model file from `elmbench fit`, or damaged") from None
    return predictor


def _check_sizes(archive: zipfile.ZipFile, file: str) -> None:
    described = archive.getinfo("description.npy").file_size
    check_bytes(f"{file}'s description", described, MAX_DESCRIPTION_BYTES)
    check_bytes(file, size := sum(entry.file_size for entry in archive.infolist()), MAX_ARRAY_BYTES)
    check_memory(file, size + 3 * described)


def _checked(description: bytes, file: str) -> bytes:
    """Refuse a description of so many items that parsing it would take long, or all the memory."""
    for marks, limit in MAX_ITEMS.items():
        if sum(map(description.count, marks)) > limit:
            raise InputError(f"{file}: its description is over the limit of {limit:,} items")
    return description


def _describe(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {"array": name}
    if type(value) in TAGS:
        described = {f.name: _describe(getattr(value, f.name), arrays) for f in fields(value)}
        return {"part": TAGS[type(value)], "fields": described}
    if isinstance(value, dict):
        return {"mapping": {key: _describe(item, arrays) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [_describe(item, arrays) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, OwnLayer):
        raise InputError(
            "your features are a function, which cannot be saved without pickle; "
            "build them from the layers in elmbench.methods.models"
        )
    raise InputError(
        f"a {type(value).__name__} cannot be saved without pickle; "
        "have the method's fit return a model from elmbench.methods.models"
    )


def _rebuild(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, list):
        return tuple(_rebuild(item, arrays) for item in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    if "mapping" in value:
        return {key: _rebuild(item, arrays) for key, item in value["mapping"].items()}
    return _class_of(value["part"])(**{k: _rebuild(v, arrays) for k, v in value["fields"].items()})


def _class_of(tag: str) -> type:
    """Find a tag's class, importing the parts and then the methods until one has registered it."""
    of_parts = (found.name for found in iter_modules(parts.__path__, f"{parts.__name__}."))
    modules = chain(of_parts, map(module_of, BUILT_IN))
    while tag not in CLASSES and (module := next(modules, None)):
        import_module(module)
    return CLASSES[tag]


def refuse_to_replace(path: Path, name: str) -> None:
    """Refuse to save a model over a file of any other kind. `name` is for the message."""
    if path.is_file() and path.stat().st_size and not is_model(path):
        raise InputError(f"{name} would overwrite a file that is not a model")
