"""Reads a user's or a shipped YAML config, and words each mistake as one cause at one line.

Duplicate keys are refused, and 1e3 and 2^20 are numbers."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from elmbench.errors import InputError, unknown
from elmbench.reading.sources import read_text

MAX_BYTES = 2**20
MAX_DEPTH = 20
MAX_VALUES = 100_000  # counted after aliases are expanded

Key = tuple[str | int, ...]

_DECIMAL = r"[+-]?(?:\d+\.?\d*|\.\d+)"
_NUMBER = re.compile(rf"{_DECIMAL}(?:[eE][+-]?\d+)?", re.ASCII)
_POWER = re.compile(rf"(\d+\.?\d*) *(?:\^|\*\*) *\(?({_DECIMAL})\)?", re.ASCII)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_TAGS = {f"tag:yaml.org,2002:{kind}" for kind in ("str", "seq", "map")}

_PLAIN_WORDS = {
    "a valid dictionary": "a mapping (key: value)",
    "a valid integer": "a whole number",
    "a valid number": "a number",
    "a valid string": "text",
    "a valid list": "a list",
    "a valid boolean": "true or false",
}


def number(word: str) -> int | float | None:
    """Give the value of a word such as 12, 0.5, 1e3 or 2^-18, or None if it is no number.

    A whole number is an int unless it is written with a point.
    """
    try:
        if power := _POWER.fullmatch(word):
            value = math.pow(float(power[1]), float(power[2]))
        elif _NUMBER.fullmatch(word):
            if word.lstrip("+-").isdigit() and len(word) < 40:
                return int(word)
            value = float(word)
        else:
            return None
    except (OverflowError, ValueError):
        return math.inf
    return int(value) if value.is_integer() and "." not in word and abs(value) < 2**63 else value


def scalar(word: str) -> Any:
    """Read an unquoted word as null, true, false, a number, or else text."""
    if word.lower() in _WORDS:
        return _WORDS[word.lower()]
    return word if (value := number(word)) is None else value


@dataclass
class Document:
    """A parsed YAML file, which can say on which line each key stands."""

    file: Path
    value: Any = None
    lines: dict[Key, int] = field(default_factory=dict)

    @classmethod
    def read(cls, file: Path) -> "Document":
        """Parse `file`. No tag is honoured, so reading runs no code."""
        source = read_text(file, MAX_BYTES)
        # Text pasted from a web page brings no-break spaces, which YAML takes for letters.
        source = source.replace("\u00a0", " ")
        document = cls(file)
        try:
            root = yaml.compose(source, _ShallowLoader)
        except yaml.MarkedYAMLError as error:
            line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
            cause = ", ".join(filter(None, [error.context, error.problem]))
            if "'\\t'" in cause:
                cause = "a tab; YAML is indented with spaces"
            raise InputError(f"{file}{line}: not valid YAML: {cause}") from None
        except yaml.YAMLError as error:
            raise InputError(f"{file}: not valid YAML: {str(error).splitlines()[0]}") from None
        document.value = None if root is None else _Builder(document).build(root, ())
        return document

    def error(self, key: Key, cause: str) -> InputError:
        """Make an error that names the place of `key`."""
        return InputError(f"{self.place(key)}: {cause}")

    def place(self, key: Key) -> str:
        """Name the file, the line of `key` or of the nearest key above it, and the key."""
        known = next((key[:n] for n in range(len(key), 0, -1) if key[:n] in self.lines), None)
        line = f":{self.lines[known]}" if known else ""
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key)
        return f"{self.file}{line}{': ' + path.lstrip('.') if path else ''}"


class _ShallowLoader(yaml.BaseLoader):
    depth = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            cause = f"nested more than {MAX_DEPTH} deep"
            raise yaml.MarkedYAMLError(problem=cause, problem_mark=self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


class _Builder:
    def __init__(self, document: Document) -> None:
        self._document, self._values = document, 0

    def build(self, node: yaml.Node, key: Key) -> Any:
        self._document.lines.setdefault(key, node.start_mark.line + 1)
        self._values += 1
        if self._values > MAX_VALUES or len(key) > MAX_DEPTH:
            cause = f"aliases expand to over {MAX_VALUES:,} values or {MAX_DEPTH} levels"
            raise self._document.error(key[:1], cause)
        if node.tag not in _TAGS:
            raise self._document.error(key, f"the tag {node.tag} is not supported")
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*key, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, key)
        return node.value if getattr(node, "style", None) else scalar(node.value)

    def _mapping(self, node: yaml.MappingNode, key: Key) -> dict[str, Any]:
        # Keys stay text, so that the class labels 1, 1.0 and no are what the user wrote.
        mapping: dict[str, Any] = {}
        for name_node, value_node in node.value:
            if not isinstance(name_node, yaml.ScalarNode):
                raise self._document.error(key, "a key must be plain text")
            name, earlier = name_node.value, self._document.lines.get((*key, name_node.value))
            self._document.lines[(*key, name)] = name_node.start_mark.line + 1
            if name in mapping:
                raise self._document.error((*key, name), f"duplicate key, also on line {earlier}")
            mapping[name] = self.build(value_node, (*key, name))
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self._document.error((*key, "<<"), "only mappings can be merged")
            mapping |= {name: value for name, value in defaults.items() if name not in mapping}
        return mapping


def _keys_of(model: type[BaseModel]) -> list[str]:
    return [info.alias or name for name, info in model.model_fields.items()]


def explain(error: ValidationError, model: type[BaseModel]) -> tuple[Key, str]:
    """Give the key and the cause of the first problem that pydantic found.

    A misspelt key comes before the missing key that it was meant to be.
    """
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    key, kind = problem["loc"], problem["type"]
    if kind == "extra_forbidden":
        return key, unknown("key", key[-1], _keys_of(_model_at(model, key[:-1])))
    if kind == "missing":
        return key, "is required"
    if kind == "too_short":
        return key, "must not be empty"
    if kind == "value_error":
        return key, problem["msg"].removeprefix("Value error, ")
    cause = problem["msg"].replace("Input should", "must").split(" or instance of ")[0]
    for theirs, ours in _PLAIN_WORDS.items():
        cause = cause.replace(theirs, ours)
    given = "nothing" if problem["input"] is None else repr(problem["input"])[:60]
    return key, f"{cause}, got {given}"


def _model_at(model: type[BaseModel], key: Key) -> type[BaseModel]:
    for part in key:
        if isinstance(part, str) and part in model.model_fields:
            model = _model_within(model.model_fields[part].annotation) or model
    return model


def _model_within(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_within, get_args(annotation))), None)


def shipped_configs() -> dict[str, Path]:
    """Find the configs that come with elmbench, by names like quickstart or paper/keel_binary."""
    package = Path(__file__).parents[1]
    # A wheel has them inside the package, and a checkout beside it.
    root = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    files = sorted(root.rglob("*.yaml"))
    return {file.relative_to(root).with_suffix("").as_posix(): file for file in files}
