"""Finds and loads a method's code, and records its source in a form that travels to workers.

A method is built in, a class on the import path, a class in the user's own file, or a pipeline
of such classes. Its slots may name functions in the same ways. Naming a user's code runs it.
"""

import re
import sys
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from elmbench.errors import InputError, MissingInputError, describe, unknown
from elmbench.fingerprint import digest
from elmbench.methods import Method
from elmbench.methods.registry import BUILT_IN, built_in, module_of
from elmbench.methods.slots import with_slots
from elmbench.plugins.code_hash import (
    DISTRIBUTIONS,
    NO_CODE,
    Reach,
    installed_version,
    is_installed,
    is_ours,
)

# Through these names, code can reach the estimators' methods, which are taken to be all but a few.
_ESTIMATORS = re.compile(r"elmbench(\.\w+Classifier|\.estimators\b.*)?")
_WITHOUT_ESTIMATORS = tuple(f"elmbench.methods.{name}" for name in ("rvfl", "rivals", "trees"))


@dataclass(frozen=True)
class Reference:
    """A class or function by name. A file's text is carried, so workers run what was hashed."""

    name: str
    file: str | None = None
    source: bytes = b""

    @classmethod
    def resolve(cls, given: str, folder: Path) -> "Reference":
        """Parse `package.module.Class`, or `file.py:Class` and read that file from `folder`."""
        if given.endswith(".py"):
            raise InputError(f"name the class or function too: {given}:NAME")
        relative = given.rpartition(":")[0]
        if not relative.endswith(".py"):
            return cls(given)
        path = folder / relative
        try:
            return cls(given, str(path.resolve()), path.read_bytes())
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None

    @property
    def place(self) -> tuple[str, str]:
        """The file or module, and the name within it."""
        where, _, attribute = self.name.rpartition(":" if ":" in self.name else ".")
        return where, attribute

    def load(self) -> Any:
        """Import or run the code, and give the class or whatever else has the name."""
        where, attribute = self.place
        if not self.file and (not where or where.startswith(".")):
            raise InputError(f"{self.name!r} is neither package.module.Class nor file.py:Class")
        module = _run_file(self.file, self.source) if self.file else _import(where)
        if not hasattr(module, attribute):
            names = [name for name in dir(module) if not name.startswith("_")]
            raise InputError(f"{where}: {unknown('name', attribute, names)}")
        return getattr(module, attribute)

    def defining_module(self) -> str:
        """Name the module that defines the class or function, or an instance's class."""
        loaded = self.load()
        return str(getattr(loaded, "__module__", None) or type(loaded).__module__)

    def own_file(self) -> Path | None:
        """Give the user's file that has the name; None for elmbench or an installed package."""
        self.load()
        file = self.file or getattr(sys.modules.get(self.place[0]), "__file__", None)
        theirs = not file or (
            not self.file and (is_ours(self.place[0]) or is_installed(Path(file)))
        )
        return None if theirs else Path(str(file))

    def add_to(self, reach: Reach) -> None:
        """Add the files and packages behind this class or function to `reach`."""
        if self.file:
            reach.add_file(Path(self.file), self.source)
            return
        reach.add_module(self.defining_module())
        if self.own_file():  # which is where an instance got its settings
            reach.add_module(self.place[0])


@dataclass(frozen=True)
class MethodSource:
    """A method as the config names it. Several `parts` make a pipeline; none, a built-in."""

    name: str
    parts: tuple[Reference, ...] = ()
    nested: tuple[Reference, ...] = ()  # the classes that its settings name
    behind: "MethodSource | None" = None  # the method, if `parts` are samplers before it
    functions: tuple[tuple[str, Reference], ...] = ()  # a user's own, each with its slot
    thresholded: bool = False  # whether it has gained the parameter `threshold`

    @classmethod
    def resolve(cls, given: Any, folder: Path) -> "MethodSource":
        """Parse the value of a `method` key: a name, or a list of names for a pipeline."""
        names = given if isinstance(given, list) else [given]
        if not names or not all(isinstance(name, str) for name in names):
            raise InputError(f"must be a name, or a list of names for a pipeline; got {given!r}")
        if len(names) == 1 and not _is_own(names[0]):
            return cls(names[0])
        return cls(" + ".join(names), tuple(Reference.resolve(name, folder) for name in names))

    def with_settings(self, settings: Any, samplers: Any, folder: Path) -> "MethodSource":
        """Give a copy with the classes that the settings name, and behind any samplers."""
        nested = tuple(
            Reference.resolve(name, folder) for name in sorted(set(_classes_in(settings)))
        )
        source = replace(self, nested=nested) if self.parts else self
        if samplers is None:
            return source
        names = samplers if isinstance(samplers, list) else [samplers]
        if not names or not all(isinstance(name, str) for name in names):
            raise InputError(
                f"`resample` must name a sampler's class, or list several; got {samplers!r}"
            )
        parts = tuple(Reference.resolve(name, folder) for name in names)
        return MethodSource(" + ".join([*names, self.name]), parts, nested, source)

    def with_function(self, slot: str, given: Any, folder: Path) -> "MethodSource":
        """Give a copy with the user's functions that a slot's values name."""
        values = given if isinstance(given, list) else [given]
        names = sorted({name for name in values if isinstance(name, str) and _is_own(name)})
        added = ((slot, Reference.resolve(name, folder)) for name in names)
        return replace(self, functions=(*self.functions, *added))

    @property
    def is_own(self) -> bool:
        """Whether any of the method's code comes from outside elmbench."""
        return bool(self.parts or self.functions)

    @property
    def references(self) -> list[Reference]:
        """The classes and functions that make the method itself."""
        return [*self.parts, *(reference for _, reference in self.functions)]

    @property
    def all_references(self) -> list[Reference]:
        """Those, with the classes that its settings name and all that is behind its samplers."""
        return [
            *self.references,
            *self.nested,
            *(self.behind.all_references if self.behind else ()),
        ]

    def load(self) -> type[Method]:
        """Load the method's class."""
        return _load(self)

    def code(self) -> str:
        """Hash a user's method, wherever its file lies, or the libraries of a built-in rival.

        Any other built-in method gives an empty string.
        """
        if self.is_own:
            return _code(self)
        return _library_versions(self.name, self.load().libraries)

    def modules(self) -> set[str]:
        """Name the installed packages that the method imports, as they are imported."""
        behind = self.behind.modules() if self.behind else set()
        return {*self.load().libraries, *self.reach().installed, *behind}

    def reach(self) -> Reach:
        """Give the files and packages behind a user's method."""
        return _reach(self)

    def own_files(self) -> list[Path]:
        """List the user's files behind the method, the one that the config names first."""
        behind = self.behind.own_files() if self.behind else []
        named = [part.own_file() for part in self.references]
        reached = self.reach().files
        files = dict.fromkeys([*behind, *filter(None, named), *reached])
        return [file for file in files if not is_installed(file)]

    def home(self) -> Path:
        """Give the folder of the user's first file, or the current folder if there is none."""
        return next((file.parent for file in self.own_files()), Path())

    def unload(self) -> None:
        """Make the next `load` run the user's files again."""
        files = set(map(str, self.own_files()))
        for name, module in sys.modules.copy().items():
            if getattr(module, "__dict__", {}).get("__file__") in files:
                del sys.modules[name]
        _run_file.cache_clear()
        _load.cache_clear()

    def raised_revisions(self) -> dict[str, int]:
        """Give the revision of each built-in method that a user's code imports, if above 1."""
        imported = self.reach().ours
        modules = set(map(module_of, BUILT_IN))
        reached = {module for module in modules if any(_overlap(module, i) for i in imported)}
        if any(_overlap("elmbench.methods.registry", name) for name in imported):
            reached = modules
        elif any(map(_ESTIMATORS.fullmatch, imported)):
            reached |= modules - {*_WITHOUT_ESTIMATORS}
        used = [name for name in BUILT_IN if module_of(name) in reached]
        return {n: revision for n in used if (revision := built_in(n).results_revision) > 1}


def _is_own(name: str) -> bool:
    return "." in name or ":" in name


def _classes_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("class"), str):
        yield value["class"]
    for item in (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    ):
        yield from _classes_in(item)


def _overlap(module: str, imported: str) -> bool:
    return f"{imported}.".startswith(f"{module}.")


@cache
def _load(source: MethodSource) -> type[Method]:
    if source.thresholded:
        from elmbench.methods.thresholding import thresholded

        return thresholded(replace(source, thresholded=False).load())
    parts = [part.load() for part in source.parts]
    classes = {reference.name: reference.load() for reference in source.nested}
    if source.behind:
        from elmbench.methods.resampling import resampled

        return resampled(source.behind.load(), parts, classes)
    method = parts[0] if parts else built_in(source.name)
    if len(parts) <= 1 and isinstance(method, type) and issubclass(method, Method):
        if lacking := [name for name in method.libraries if not find_spec(name)]:
            raise MissingInputError(f"{source.name} needs {_how_to_install(lacking[0])}")
        return with_slots(
            method, {(slot, function.name): function.load() for slot, function in source.functions}
        )
    from elmbench.methods.estimator import method_for  # imports scikit-learn, which is slow

    return method_for(parts, classes)


@cache
def _reach(source: MethodSource) -> Reach:
    reach = Reach()
    for part in (*source.references, *source.nested):
        part.add_to(reach)
    return reach


@cache
def _code(source: MethodSource) -> str:
    reach, parts = source.reach(), source.references
    movable = [part.own_file() for part in parts]
    names = [p.place[1] if path else p.name for p, path in zip(parts, movable, strict=True)]
    if not source.parts:
        names.append(source.name)
    files = [
        ["" if file in movable else file.name, code]
        for file, code in reach.files.items()
        if code != NO_CODE
    ]
    if source.behind:
        names.append(source.behind.code() or source.behind.name)
    packages = sorted(set(map(installed_version, reach.installed)) - {""})
    return digest([names, sorted(files), packages, source.raised_revisions()])


@cache
def _library_versions(method: str, libraries: tuple[str, ...]) -> str:
    return digest([method, *map(installed_version, libraries)]) if libraries else ""


def _how_to_install(module: str) -> str:
    name = DISTRIBUTIONS.get(module, module)
    return f"{name}; install elmbench's extra `rivals`, or run: pip install {name}"


def _import(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if error.name in DISTRIBUTIONS:
            advice = f"run: pip install {DISTRIBUTIONS[error.name]}"
            raise MissingInputError(f"cannot import {name}; {advice}") from None
        advice = "a class in a file is written file.py:Class"
        raise InputError(f"cannot import {name} ({error}); {advice}") from None
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise InputError(f"cannot import {name}: {describe(error)}") from None


@cache
def _run_file(file: str, source: bytes) -> ModuleType:
    name = f"elmbench_plugin_{digest([file, source.hex()])[:12]}"
    module = module_from_spec(ModuleSpec(name, SourceFileLoader(name, file)))
    module.__file__ = file
    sys.modules[module.__name__] = module
    if (folder := str(Path(file).parent)) not in sys.path:
        sys.path.append(folder)  # for the modules beside it
    try:
        exec(compile(source, file, "exec"), module.__dict__)
    except SyntaxError as error:
        raise InputError(f"{error.filename}:{error.lineno}: SyntaxError: {error.msg}") from None
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((f":{f.lineno}" for f in reversed(frames) if f.filename == file), "")
        raise InputError(f"{file}{line}: {describe(error)}") from None
    return module
