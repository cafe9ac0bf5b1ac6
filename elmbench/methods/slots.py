"""Handles slots: parameters that name a function, such as `weighting`.

The function's arguments become parameters of the method too.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal, TypeVar

from pydantic import create_model, model_validator

from elmbench.errors import InputError
from elmbench.methods.base import Method
from elmbench.parts.training import TrainingSet

M = TypeVar("M", bound=Method)
Function = Callable[..., Any]

CONFIG_KEYS = ("method", "datasets", "resample", "bags")


def function_in(cell: Method, slot: str) -> Function:
    """Give the function that the cell names in this slot."""
    return cell.slot_functions[slot][getattr(cell, slot)]


def call(cell: Method, slot: str, train: TrainingSet) -> Any:
    """Call the function in a slot, with those of the cell's parameters that it takes."""
    X, y = train.X.view(), train.y.view()
    X.flags.writeable = y.flags.writeable = False  # the test rows would not follow a change
    function = function_in(cell, slot)
    settings = {
        argument.name: getattr(cell, name)
        for name, argument in arguments_of(function, slot).items()
        if name in cell.model_fields_set or argument.default is argument.empty
    }
    return function(replace(train, X=X, y=y), **settings)


@lru_cache(maxsize=256)
def arguments_of(function: Function, slot: str) -> dict[str, inspect.Parameter]:
    """Map parameter names to the function's arguments that follow the training set."""
    _, *arguments = inspect.signature(function).parameters.values()
    named = [arg for arg in arguments if arg.kind in (arg.POSITIONAL_OR_KEYWORD, arg.KEYWORD_ONLY)]
    found = {arg.name: arg for arg in named}
    if slot == "features" and "l" not in found and named and named[0].default is named[0].empty:
        found["l"] = found.pop(named[0].name)  # whatever the user calls the size
    return found


def open_slots(method: type[Method]) -> list[str]:
    """List the slots that a config may set, which are those that the method has not fixed."""
    return [slot for slot in method.slot_functions if method.accepts(slot)]


def with_slots(method: type[M], own: Mapping[tuple[str, str], Any]) -> type[M]:
    """Derive a method that has its slot functions' arguments as parameters.

    `own` holds the user's functions by slot and name, which join the built-in ones.
    """
    if not (slots := open_slots(method)):
        return method
    tables = {slot: dict(known) for slot, known in method.slot_functions.items()}
    fields: dict[str, Any] = {}
    added: list[str] = []
    for (slot, name), function in own.items():
        tables[slot][name] = _checked_function(function, name, slot, method)
    for slot in slots:
        fields[slot] = Literal[tuple(tables[slot])], method.model_fields[slot].default
        names = (
            name for function in tables[slot].values() for name in arguments_of(function, slot)
        )
        added += [name for name in names if name not in (*method.model_fields, *added)]

    def check_arguments(cell: M) -> M:
        taken = {k: v for s in slots for k, v in arguments_of(function_in(cell, s), s).items()}
        for name in added:
            given = name in cell.model_fields_set
            if given and name not in taken:
                chosen = " or ".join(f"{slot} {getattr(cell, slot)}" for slot in slots)
                raise ValueError(f"{name} is no argument of {chosen}")
            if not given and name in taken and taken[name].default is inspect.Parameter.empty:
                raise ValueError(f"{name} is required, since the function has no default for it")
        return cell

    validators: dict[str, Any] = {"_arguments": model_validator(mode="after")(check_arguments)}
    fields |= dict.fromkeys(added, (Any, None))
    made: Any = create_model(method.__name__, __base__=method, __validators__=validators, **fields)
    made.slot_functions = tables
    made.unlisted_unless_given = (*method.unlisted_unless_given, *added)
    return made  # type: ignore[no-any-return]


def _checked_function(function: Any, name: str, slot: str, method: type[Method]) -> Function:
    usage = f"{slot}(train, l)" if slot == "features" else f"{slot}(train)"
    try:
        arguments = arguments_of(function, slot)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a function, such as {usage}") from None
    for argument in arguments:
        reserved = hasattr(method, argument) or argument.startswith("_")
        if reserved or argument in (*CONFIG_KEYS, *method.slot_functions):
            raise InputError(f"{name} has an argument {argument!r}, which is taken; rename it")
    return function  # type: ignore[no-any-return]
