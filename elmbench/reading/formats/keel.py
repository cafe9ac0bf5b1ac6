"""Reads KEEL's .dat format, and Weka's ARFF from which it derives."""

import io
import re
from collections.abc import Iterator

import pandas as pd

from elmbench.errors import InputError, unknown
from elmbench.reading.cells import Cell
from elmbench.reading.limits import OBJECT_BYTES, check_size
from elmbench.reading.schema import Layout
from elmbench.reading.table import Declared, RawTable, Reading

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]+)\s*(.*)")
_VALUE = re.compile(rf"""\s*({_QUOTED}|(?!['"\s])[^,]*|)\s*(,|$)""")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=\S)%)*")
_WEKA_VALUE = re.compile(rf"{_QUOTED}|[^\s,]+")
_WEIGHT = re.compile(r"(?<=[\s,}])\{\s*(\d+\.?\d*)\s*\}$")
_HEADER_LINE = re.compile(r"(?:^|\n)[ \t]*@(?:relation|attribute)[ \t]", re.IGNORECASE)
_NUMERIC = re.compile(r"(real|integer|numeric)\s*([\[(].*[\])])?", re.IGNORECASE)
_DIRECTIVES = ("@relation", "@attribute", "@input", "@inputs", "@output", "@outputs", "@data")
_MISSING = ("?", "<null>", "")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def is_keel(text: str) -> bool:
    """Say whether a KEEL or ARFF header stands near the start."""
    return "@" in (head := text[: 2**20]) and bool(_HEADER_LINE.search(head))


def parse_keel(content: bytes, reading: Reading) -> RawTable:
    """Parse a KEEL or ARFF text.

    The class is the @output attribute, or the one that @inputs leaves out, if the header has
    either.
    """
    file, lines = reading.file, _content_lines(content)
    declared, roles = _parse_header(lines, file)
    names = list(declared)
    check_size(file, 1, len(names))
    if (most := content.count(b"\n") - len(names) - 10) > 0:
        check_size(file, most, len(names), OBJECT_BYTES)
    rows, numbers = [], []
    for number, line in lines:
        rows.append(_row(line, declared, f"{file}:{number}"))
        numbers.append(number)
    target = roles.get("@output", [None])[0]
    inputs = set(roles.get("@input", names))
    if target is None and "@input" in roles:
        target = ([name for name in names if name not in inputs] or names)[-1]
    unused = tuple(name for name in names if name not in inputs and name != target)
    frame = pd.DataFrame(rows, numbers, names, dtype=object)
    layout = Layout(tuple(names))
    return RawTable(
        reading, frame, layout, declared=declared, has_attributes=True, target=target, unused=unused
    )


def _row(line: str, declared: dict[str, Declared], where: str) -> list[Cell]:
    if line[-1] == "}" and (weight := _WEIGHT.search(line[-40:])):
        if float(weight[1]) != 1:
            raise InputError(
                f"{where}: instance weights such as {{{weight[1]}}} are not supported, since each "
                "method sets its own; remove them, or repeat the rows"
            )
        line = line[: -len(weight[0])].rstrip(", \t")
    if line[:1] == "{":
        return _sparse_row(line, declared, where)
    if line.count(",") > 2 * len(declared) + 1000 and "'" not in line and '"' not in line:
        raise InputError(
            f"{where}: {line.count(',') + 1} values, but {len(declared)} attributes declared"
        )
    # KEEL parts values at commas alone, and allows spaces within them. Weka parts at both.
    for split in (_values, _weka_values):
        row = split(line, where)
        if len(row) == len(declared) + 1 and line.endswith(","):
            row.pop()
        if len(row) == len(declared):
            return row
        if ",," in line.replace(" ", ""):  # Weka would close the gap, and shift the values
            break
    raise InputError(f"{where}: {len(row)} values, but {len(declared)} attributes declared")


def _content_lines(content: bytes) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(content), "utf-8"), 1):
        if "%" in line and (match := _BEFORE_COMMENT.match(line)):
            line = match[0]
        if line := line.strip():
            yield number, line


def _parse_header(
    lines: Iterator[tuple[int, str]], file: str
) -> tuple[dict[str, Declared], dict[str, list[str]]]:
    declared: dict[str, Declared] = {}
    roles: dict[str, list[str]] = {}
    for number, line in lines:
        where = f"{file}:{number}"
        word, *rest = line.split(maxsplit=1)
        directive, argument = word.lower(), "".join(rest)
        if not word.startswith("@"):
            raise InputError(f"{where}: expected @attribute or @data, found {line[:40]!r}")
        if directive not in _DIRECTIVES:
            raise InputError(f"{where}: {unknown('directive', word, _DIRECTIVES)}")
        if directive == "@attribute":
            name, kind = _parse_attribute(argument, where)
            if name in declared:
                raise InputError(f"{where}: attribute {name!r} is declared twice")
            declared[name] = kind
        elif directive == "@data":
            if not declared or argument:
                cause = "rows start on the line after @data" if declared else "no @attribute line"
                raise InputError(f"{where}: {cause}")
            return declared, roles
        elif directive != "@relation":
            roles[directive.removesuffix("s")] = _parse_role(argument, declared, where)
            if len(roles.get("@output", "x")) != 1:
                raise InputError(f"{where}: exactly one output is needed, the class")
    raise InputError(f"{file}: no @data line" if declared else f"{file}: has no @attribute line")


def _parse_attribute(argument: str, where: str) -> tuple[str, Declared]:
    match = _ATTRIBUTE.fullmatch(argument)
    if not match or not match[2]:
        raise InputError(f"{where}: an attribute needs a name and a type")
    name, kind = _unquote(match[1]), match[2]
    if kind.startswith("{") and kind.endswith("}"):
        split = _values if "," in kind else _weka_values
        return name, tuple(level for level in split(kind[1:-1], where) if level is not None)
    if _NUMERIC.fullmatch(kind):
        return name, "numeric"
    if kind.lower() == "string":
        return name, "category"
    if kind.lower().split()[0] == "date":
        return name, "date"
    raise InputError(
        f"{where}: attribute {name!r} has type {kind[:40]!r}; "
        "expected real, integer, numeric, string, date or {a, b}"
    )


def _parse_role(argument: str, declared: dict[str, Declared], where: str) -> list[str]:
    by_folded = {name.casefold(): name for name in declared}
    names = []
    for given in filter(None, _values(argument, where)):
        if given not in declared and given.casefold() not in by_folded:
            raise InputError(f"{where}: {unknown('attribute', given, declared)}")
        names.append(given if given in declared else by_folded[given.casefold()])
    return names


def _values(line: str, where: str) -> list[Cell]:
    if "'" not in line and '"' not in line:
        tokens = map(str.strip, line.split("," if "," in line else "\t"))
        return [None if token in _MISSING else token for token in tokens]
    values: list[Cell] = []
    position = 0
    while match := _VALUE.match(line, position):
        token = match[1].rstrip()
        values.append(None if token in _MISSING else _unquote(token))
        if not match[2]:
            return values
        position = match.end()
    return _weka_values(line, where)


def _weka_values(line: str, where: str) -> list[Cell]:
    tokens = _WEKA_VALUE.findall(line)
    if any(token[0] in "'\"" and (len(token) < 2 or token[-1] != token[0]) for token in tokens):
        raise InputError(f"{where}: a quote is not closed, or text follows it")
    return [None if token in _MISSING else _unquote(token) for token in tokens]


def _sparse_row(line: str, declared: dict[str, Declared], where: str) -> list[Cell]:
    """Expand ARFF's {index value, ...}. The rest are 0, or a nominal attribute's first level."""
    row: list[Cell] = [
        kind[0] if isinstance(kind, tuple) and kind else "0" for kind in declared.values()
    ]
    if not line.endswith("}"):
        raise InputError(f"{where}: a sparse row must end with }}")
    for pair in re.findall(rf"(?:{_QUOTED}|[^,])+", line[1:-1].strip()):
        index, *value = pair.split(maxsplit=1) or [""]
        if not (index.isdecimal() and value and int(index) < len(row)):
            raise InputError(f"{where}: {pair.strip()!r} is not an attribute's index and a value")
        row[int(index)] = _values(value[0], where)[0]
    return row


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])
