"""Expands a method's entry in a config into checked cells, and cuts them into blocks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice, product
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from elmbench.errors import InputError, unknown
from elmbench.fingerprint import digest
from elmbench.methods import Method, Shape
from elmbench.methods.slots import open_slots
from elmbench.plugins.source import MethodSource
from elmbench.reading.yaml_file import explain, number

MAX_CELLS = 200_000
LONGEST_BLOCK = 120.0  # nominal seconds; a longer block is parted, down to single cells
JOINING_BYTES = 2**28  # the most memory that joining blocks may add


@dataclass(frozen=True)
class Block:
    """Cells that one task evaluates together."""

    cells: tuple[Method, ...]

    @cached_property
    def parameters(self) -> list[dict[str, Any]]:
        """Each cell's parameters, as plain values."""
        return [cell.stored_parameters() for cell in self.cells]

    @cached_property
    def id(self) -> str:
        """A short hash that changes with any parameter of any cell."""
        return digest(self.parameters)[:10]


@dataclass(frozen=True)
class MethodGrid:
    """All the cells of one entry of `methods`."""

    label: str
    source: MethodSource
    blocks: tuple[Block, ...]
    only: tuple[str, ...] = ()  # the data sets to run on; none means all

    @property
    def method(self) -> type[Method]:
        """The method's class, of which each cell is an instance."""
        return type(self.blocks[0].cells[0])

    @cached_property
    def n_cells(self) -> int:
        """The number of cells in all the blocks."""
        return sum(len(block.cells) for block in self.blocks)

    @cached_property
    def axes(self) -> dict[str, list[Any]]:
        """The values that each parameter takes."""
        cells = [cell for block in self.blocks for cell in block.parameters]
        return {k: list({repr(cell[k]): cell[k] for cell in cells}.values()) for k in cells[0]}

    def cut_for(self, shape: Shape, stored: Mapping[str, int] | None = None) -> tuple[Block, ...]:
        """Give the blocks for data of this size, with long ones split to fill cores and resume.

        Short ones are joined if the method gains by it, but so that the `stored` blocks of an
        earlier grid, given by id and size, serve again.
        """
        method, blocks = self.method, []
        for block in self.blocks:
            if not method.divisible or method.nominal_seconds(block.cells, shape) <= LONGEST_BLOCK:
                blocks.append(block)
                continue
            part: tuple[Method, ...] = ()
            for cell in block.cells:
                if part and method.nominal_seconds((*part, cell), shape) > LONGEST_BLOCK:
                    blocks.append(Block(part))
                    part = ()
                part += (cell,)
            blocks.append(Block(part))
        if not method.joins_blocks():
            return tuple(blocks)
        cut: list[Block] = []
        start = place = 0
        while place < len(blocks):
            if count := _stored_run(blocks[place:], stored or {}):
                cut += [*self._joined(blocks[start:place], shape), _whole(blocks[place:][:count])]
                start = place + count
            place += count or 1
        return (*cut, *self._joined(blocks[start:], shape))

    def _joined(self, blocks: list[Block], shape: Shape) -> list[Block]:
        """Join the blocks into one if time and memory allow, or else try each half of them."""
        if len(blocks) <= 1:
            return blocks
        whole = _whole(blocks)
        method, apart = self.method, (self.method.peak_bytes(b.cells, shape) for b in blocks)
        short = method.nominal_seconds(whole.cells, shape) <= LONGEST_BLOCK
        if short and method.peak_bytes(whole.cells, shape) <= max(apart) + JOINING_BYTES:
            return [whole]
        half = len(blocks) // 2
        return self._joined(blocks[:half], shape) + self._joined(blocks[half:], shape)

    def cut_as(self, sizes: Mapping[str, int]) -> tuple[Block, ...]:
        """Cut the grid into blocks with these ids and sizes; give none if it has no such cut."""
        if list(sizes) == [block.id for block in self.blocks]:
            return self.blocks
        cells = (cell for block in self.blocks for cell in block.cells)
        if sum(sizes.values()) != self.n_cells:
            return ()
        blocks = tuple(Block(tuple(islice(cells, size))) for size in sizes.values())
        return blocks if [block.id for block in blocks] == list(sizes) else ()


def _whole(blocks: Sequence[Block]) -> Block:
    return Block(tuple(cell for block in blocks for cell in block.cells))


def _stored_run(blocks: Sequence[Block], stored: Mapping[str, int]) -> int:
    """Count the leading blocks that together make a stored one; give 0 if none do."""
    sizes = accumulate(len(block.cells) for block in blocks) if stored else ()
    counts = (count for count, size in enumerate(sizes, 1) if size in stored.values())
    return next((count for count in counts if _whole(blocks[:count]).id in stored), 0)


class GridError(InputError):
    """A problem with one parameter of a method."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(f"{key}: {cause}")
        self.key, self.cause = key, cause


def source_of(method: Any, settings: Mapping[str, Any], folder: Path) -> MethodSource:
    """Find the named method, with the user's functions that the settings put in its slots."""
    source = MethodSource.resolve(method, folder)
    for slot in open_slots(source.load()):
        try:
            source = source.with_function(slot, settings.get(slot), folder)
            source.load()
        except InputError as error:
            raise GridError(slot, str(error)) from None
    return source


def expand(
    label: str, source: MethodSource, settings: Mapping[str, Any], other_keys: Sequence[str] = ()
) -> MethodGrid:
    """Make a cell of each combination of the given values, with the method's grid for the rest.

    `other_keys` are what else a misspelt key may have meant.
    """
    method = source.load()
    axes = {key: list(values) for key, values in method.grid.items()}
    for key, given in settings.items():
        if not method.accepts(key):
            if key == "bags" or (key.startswith("resample__") and not source.behind):
                raise GridError(key, "needs `resample:`, which names the sampler")
            raise GridError(key, unknown("key", key, [*other_keys, *method.parameter_names()]))
        axes[key] = _axis(key, given)
    if (size := math.prod(map(len, axes.values()))) > MAX_CELLS:
        raise InputError(f"the grid has {size:,} cells; the limit is {MAX_CELLS:,}")
    keys = sorted(axes)
    blocks: dict[str, list[Method]] = {}
    for values in product(*(axes[key] for key in keys)):
        cell = dict(zip(keys, values, strict=True))
        apart = [value for key, value in cell.items() if key not in method.shared]
        blocks.setdefault(repr(apart), []).append(_checked(method, cell))
    return MethodGrid(label, source, tuple(Block(tuple(cells)) for cells in blocks.values()))


def _checked(method: type[Method], cell: dict[str, Any]) -> Method:
    try:
        return method.model_validate(cell)
    except ValidationError as error:
        key, cause = explain(error, method)
        raise (GridError(str(key[0]), cause) if key else InputError(cause)) from None


def _axis(key: str, given: Any) -> list[Any]:
    if isinstance(given, dict) and ("from" in given or "to" in given):
        return _range(key, given)
    values = [_as_number(value) for value in (given if isinstance(given, list) else [given])]
    if not values:
        raise GridError(key, "must not be empty")
    numeric = all(type(value) in (int, float) for value in values)
    if len(set(values if numeric else map(repr, values))) < len(values):
        raise GridError(key, "lists a value twice")
    return sorted(values) if numeric else values


def _as_number(value: Any) -> Any:
    # JSON and other tools can write 2^20 and 1e3 only in quotes.
    parsed = number(value) if isinstance(value, str) else None
    return value if parsed is None else parsed


def _range(key: str, given: Mapping[str, Any]) -> list[Any]:
    bounds = {name: _as_number(value) for name, value in given.items()}
    numeric = all(type(value) in (int, float) and math.isfinite(value) for value in bounds.values())
    if set(bounds) not in ({"from", "to", "step"}, {"from", "to", "times"}) or not numeric:
        raise GridError(key, "a range is {from: A, to: B, step: S} or {from: A, to: B, times: F}")
    start, end = bounds["from"], bounds["to"]
    if "step" in bounds and bounds["step"] > 0 and start <= end:
        steps = (end - start) / bounds["step"]
    elif "times" in bounds and bounds["times"] > 1 and 0 < start <= end:
        steps = math.log(end / start, bounds["times"])
    else:
        raise GridError(
            key, "a range must rise: from <= to, and step > 0 or times > 1 from above 0"
        )
    if steps > MAX_CELLS:
        raise GridError(key, f"the range has more than {MAX_CELLS:,} values")
    indices: Sequence[int] = range(int(steps + 1e-9) + 1)
    if "times" in bounds:
        return [start * bounds["times"] ** index for index in indices]
    return [round(start + index * bounds["step"], 12) for index in indices]
