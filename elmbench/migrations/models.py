"""Upgrades a stored model's description to the current format.

A description is a tree of plain values, in which {"part": TAG, "fields": {...}} stands for an
object. Each step takes it up by one format, so the rest of the code knows only the last.
"""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

Description = dict[str, Any]


def upgraded_model(description: Description, version: int) -> Description:
    """Upgrade a description in place, and return it. The model's answers stay the same."""
    for step in _MODEL_STEPS[version - 1 :]:
        step(description)
    return description


def _from_format_1(predictor: Description) -> None:
    """Add a layout, and empty values for the other fields that format 1 lacked.

    The names of the columns show whether the file had a header.
    """
    names = [column["name"] for column in _parts(predictor, "column")]
    header = not all(re.fullmatch(r"column \d+", name) for name in names)
    predictor["fields"] |= {
        "layout": {"part": "layout", "fields": {"header": header}},
        **dict.fromkeys(("calibration", "positive", "point", "expected")),
        "class_sizes": [],
    }


def _from_format_2(predictor: Description) -> None:
    """Change nothing, since format 3 only added kinds of part."""


def _from_format_3(predictor: Description) -> None:
    """Leave the inputs unbounded, and mark the models that keep training rows.

    In format 3, inputs were not held to the training range, and radial nodes sat on training rows.
    """
    for blend in _parts(predictor, "blend"):
        blend |= {"low": -math.inf, "high": math.inf}
    holders = "kernel-network", "kernel-machine", "dictionary", "radial"
    keeps_rows = any(True for tag in holders for _ in _parts(predictor, tag))
    predictor["fields"] |= {"keeps_rows": keeps_rows, "gaps": []}


def _from_format_4(predictor: Description) -> None:
    """Rewrite each kind of network as the one `network` part, with layers to match.

    In format 4, each kind had a class of its own.
    """
    for cascade in _parts(predictor, "cascade"):
        cascade["network"] = _on_unit_rows(cascade["network"])
    renewals: dict[str, Callable[..., Description]] = {
        "inputs": lambda: _part("shrunk"),
        "projections": lambda **nodes: _chain(_part("layer", **nodes), _part("shrunk")),
        "chosen": lambda columns, view: _chain(_part("chosen", columns=columns), view),
        "member": lambda view, layer, beta: _part("network", layer=_chain(view, layer), beta=beta),
        "unit-network": _on_unit_rows,
        "kernel-network": lambda rows, alpha, gamma: _part(
            "network",
            layer=_part("radial", centres=rows, kernel="gaussian", gamma=gamma),
            beta=alpha,
        ),
    }
    for tag, renewed in renewals.items():
        for part in list(_tagged(predictor, tag)):
            part |= renewed(**part["fields"])


def _from_format_5(predictor: Description) -> None:
    """Record how format 5 treated time zones, tied ranks and rejected rows.

    Zones were read in UTC, ranks tied only exactly, and the figures skipped rejected rows.
    """
    for ranked in _parts(predictor, "ranked"):
        ranked["slack"] = 1e-14
    for column in _parts(predictor, "column"):
        if column.get("date_format"):
            column["zones"] = [0.0]
    expected = (predictor["fields"]["expected"] or {}).get("mapping", {})
    if expected.get("rejected"):
        expected["skips_rejected"] = True


def _on_unit_rows(network: Description) -> Description:
    layer = _chain(_part("unit-rows"), network["fields"]["layer"])
    return _part("network", **network["fields"] | {"layer": layer})


def _chain(*steps: Description) -> Description:
    return _part("chain", steps=list(steps))


def _part(tag: str, /, **fields: Any) -> Description:
    return {"part": tag, "fields": fields}


_MODEL_STEPS: tuple[Callable[[Description], None], ...] = (
    _from_format_1,
    _from_format_2,
    _from_format_3,
    _from_format_4,
    _from_format_5,
)
MODEL_FORMAT = len(_MODEL_STEPS) + 1


def _parts(value: Any, tag: str) -> Iterator[Description]:
    """Yield the fields of each part with this tag."""
    return (part["fields"] for part in _tagged(value, tag))


def _tagged(value: Any, tag: str) -> Iterator[Description]:
    if isinstance(value, dict) and value.get("part") == tag:
        yield value
    children = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    )
    for child in list(children):
        yield from _tagged(child, tag)
