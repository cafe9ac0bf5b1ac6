"""Writes the parts of the reference that the code knows best. Each function gives Markdown."""

import inspect
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib import import_module
from typing import Any

import click
from tabulate import tabulate

from elmbench.cli import cli
from elmbench.cli.configs import summary_of
from elmbench.cli.options import WIDTH
from elmbench.datasets.raw_tables import RAW_TABLES, load_raw
from elmbench.methods.registry import BUILT_IN, built_in
from elmbench.reading.yaml_file import shipped_configs
from elmbench.report.view import describe_values

#: The public modules, each with its names if it has no `__all__` and not all are public.
PUBLIC: dict[str, tuple[str, ...]] = {
    "elmbench": (),
    "elmbench.methods": (),
    "elmbench.methods.models": (),
    "elmbench.methods.auto_welm.threshold": ("best_offsets",),
    "elmbench.metrics": (),
}
#: The public members of the classes below the top level. Those of the top level's are all public.
MEMBERS = {
    "Method": ("fit", "fit_with_held_out", "evaluate", "nominal_seconds", "peak_bytes"),
    "Model": ("predict",),
    "SearchProblem": ("first_population", "errors"),
    "TrainingSet": ("hidden_layer", "targets", "class_sizes"),
    "WeightSearch": ("search",),
}


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Write a table without padding, since its cells may be long."""
    text: str = tabulate(rows, headings, "github", disable_numparse=True)
    return re.sub(r"-{4,}", "---", re.sub(r" {2,}", " ", text))


def commands() -> str:
    """Give the help of every command."""

    def sections(command: click.Command, name: str, parent: Any) -> Iterator[str]:
        settings = command.context_settings | {"terminal_width": WIDTH}
        context = command.context_class(command, parent, name, **settings)
        yield f"## `{context.command_path}`\n\n```text\n{command.get_help(context)}\n```"
        for word, each in getattr(command, "commands", {}).items():
            yield from sections(each, word, context)

    return "\n\n".join(sections(cli, "elmbench", None))


def methods() -> str:
    """Tabulate the built-in methods with their defaults."""

    def row(name: str) -> list[str]:
        method = built_in(name)
        values = (f"`{key}` = {describe_values(key, v)}" for key, v in method.defaults().items())
        return [f"`{name}`", (method.__doc__ or "").partition("\n")[0], "; ".join(values)]

    return table(["Name", "What it is", "Parameters and defaults"], list(map(row, BUILT_IN)))


def configs() -> str:
    """Tabulate the shipped configs that are not in a folder of their own."""
    rows = [
        [f"[`{name}`](../../configs/{name}.yaml)", summary_of(file)]
        for name, file in shipped_configs().items()
        if "/" not in name
    ]
    return table(["Name", "What it runs"], rows)


def raw_tables() -> str:
    """Tabulate the tables of the raw leaderboard."""

    def row(name: str) -> list[object]:
        entry, data = RAW_TABLES[name], load_raw(name).data
        left_out = (f"`{column}`" for column in f"{entry.leaking} {entry.identifying}".split())
        return [
            f"`{name}`",
            f"{entry.origin} ({entry.package}: {entry.item})",
            f"{data.y.sum():,} of {len(data.y):,}: {entry.meaning}",
            entry.group_name,
            ", ".join(left_out),
        ]

    headings = ["Name", "Source", "Rare rows", "Group", "Columns that are no inputs"]
    return table(headings, list(map(row, RAW_TABLES)))


def public_names(path: str) -> list[str]:
    """List a public module's classes and functions."""
    module = import_module(path)
    own = (name for name, item in vars(module).items() if getattr(item, "__module__", "") == path)
    names = PUBLIC[path] or getattr(module, "__all__", None) or own
    return [name for name in names if not name.startswith("_")]


def python() -> str:
    """Describe each public class and function by its signature and its docstring."""
    parts = []
    for path in PUBLIC:
        parts.append(f"## `{path}`")
        for name in public_names(path):
            item = getattr(import_module(path), name)
            parts += [f"### `{name}`", f"```text\n{name}{_arguments(item)}\n```", _described(item)]
            if inspect.isclass(item):
                names = _own_names(item) if path == "elmbench" else MEMBERS.get(name, ())
                parts.append(_members(item, names))
    return "\n\n".join(filter(None, parts))


def _arguments(item: Any) -> str:
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(item).parameters.values()
        if parameter.name != "self"
    ]
    is_protocol = getattr(item, "_is_protocol", False)
    return "" if is_protocol else re.sub(r"<[^<>]+>", "...", str(inspect.Signature(parameters)))


def _described(item: Any) -> str:
    """Turn a docstring into Markdown, with NumPy's sections as lists and without its examples."""
    text = (inspect.getdoc(item) or "").partition("\n\nExamples\n")[0]
    prose, *sections = re.split(r"\n\n(\w+)\n-{3,}\n", text)
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        entries = re.findall(r"^(\S[^:\n]*?)(?: : (.+))?\n((?: +.+\n?)+)", body, re.MULTILINE)
        prose += f"\n\n{title}:\n\n" + "\n".join(
            f"- `{names}`{f' ({kind})' * bool(kind)}: {' '.join(meaning.split())}"
            for names, kind, meaning in entries
        )
    return prose


def _own_names(kind: type) -> list[str]:
    """List the public names that elmbench, and not scikit-learn, gives a class."""
    bases = [base for base in kind.__mro__ if base.__module__.startswith("elmbench.")]
    names = dict.fromkeys(name for base in bases for name in vars(base))
    return [name for name in names if not re.fullmatch(r"_.*|set_\w+_request", name)]


def _members(kind: type, names: Sequence[str]) -> str:
    """Describe those of the names that are methods or properties."""
    lines = []
    for name in names:
        member = getattr(kind, name)
        is_property = isinstance(member, property | cached_property)
        if is_property or inspect.isroutine(member):
            arguments = "" if is_property else _arguments(member)
            lines.append(f"- `{name}{arguments}`: {' '.join(inspect.getdoc(member).split())}")
    return "\n".join(["Members:\n", *lines]) if lines else ""
