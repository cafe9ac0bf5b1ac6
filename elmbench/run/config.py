"""Finds, reads and checks a config file. docs/reference/configs.md describes each key."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
    field_validator,
    model_validator,
)

from elmbench.datasets.conditions import CONDITIONS
from elmbench.errors import InputError, unknown
from elmbench.reading.options import Declaration, ReadOptions, declared
from elmbench.reading.yaml_file import Document, explain, shipped_configs
from elmbench.results.names import Goal

MAX_SEEDS = 10_000
MAX_SPLITS = 1000
MAX_LEVELS = 20
INNER_FOLDS = 3


def _as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) or value is None else [value]


def _column_or_false(value: Any) -> Any:
    if value is None or value is False or (isinstance(_as_text(value), str) and value != ""):
        return _as_text(value)
    raise ValueError(f"must name a column, or be false; got {value!r}")


ColumnOrFalse = Annotated[str | Literal[False] | None, BeforeValidator(_column_or_false)]
Text = Annotated[str, BeforeValidator(_as_text), Field(min_length=1)]
Names = Annotated[list[Text], BeforeValidator(_as_list)]
Marker = Annotated[str, BeforeValidator(lambda value: "null" if value is None else _as_text(value))]
Count = Annotated[int, Field(ge=1)]
Cost = Annotated[float, Field(ge=0)]
Levels = Annotated[
    Annotated[list[float], Field(min_length=1, max_length=MAX_LEVELS)] | None,
    BeforeValidator(_as_list),
]


class Section(BaseModel):
    """A mapping with no unknown keys and no silent conversions."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class Splitting(Section):
    """A config's `split`: folds drawn `repeats` times or, without `folds`, repeated hold-out."""

    folds: Annotated[int, Field(ge=2, le=1000)] | None = None
    repeats: Annotated[int, Field(ge=1, le=1000)] | None = None
    test_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    seed: int = 0
    per_seed: bool = False  # whether each of the config's seeds draws splits of its own

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.folds and self.test_share:
            raise ValueError("give either folds or test_share")
        if (self.folds or 1) * (self.repeats or 1) > MAX_SPLITS:
            raise ValueError(f"folds times repeats may be at most {MAX_SPLITS:,}")
        return self


class Costs(Section):
    """A config's `costs`: `matrix[true label][predicted label]`, and the cost of no answer."""

    matrix: dict[str, dict[str, Cost]] | None = None
    rejection: Cost = 0.2


class NetworkSettings(Section):
    """The settings of the feature network of mnist or cifar10."""

    steps: Count | None = None
    variant: Literal["quick", "full"] = "quick"


class DataDefaults(Section):
    """Keys that a config gives for all its data sets, and an entry for one."""

    split: Splitting | None = None
    costs: Costs | None = None
    select_features: Count | None = None
    label_noise: Levels = None
    imbalance: Levels = None
    missing_share: Levels = None

    @field_validator("label_noise", "missing_share")
    @classmethod
    def _are_shares(cls, levels: list[float] | None) -> list[float] | None:
        for level in levels or ():
            if not 0 <= level < 1:
                raise ValueError(f"must be a share from 0 to below 1, as 0.1 is 10%; got {level:g}")
        return levels

    @field_validator("imbalance")
    @classmethod
    def _are_ratios(cls, levels: list[float] | None) -> list[float] | None:
        for level in levels or ():
            if level and level <= 1:
                raise ValueError(
                    "must be the largest class over the rare one, and so above 1, or 0 for the "
                    f"set as it is; got {level:g}"
                )
        return levels

    @field_validator(*CONDITIONS)
    @classmethod
    def _each_once(cls, levels: list[float] | None) -> list[float] | None:
        if levels and len(set(levels)) < len(levels):
            raise ValueError("lists a level twice")
        return levels

    @property
    def levels(self) -> dict[str, list[float]]:
        """The levels of each condition that this section gives."""
        return {key: levels for key in CONDITIONS if (levels := getattr(self, key))}


def _read_key(declaration: Declaration) -> tuple[Any, Any]:
    """Give the type and the default of a read option as a config's key."""
    kinds: dict[str, Any] = {
        "text": Literal[declaration.choices] if declaration.choices else Text,
        "names": Names,
        "markers": Annotated[list[Marker], BeforeValidator(_as_list)],
        "count": Annotated[int, Field(ge=0)],
        "switch": bool,
        "column or off": ColumnOrFalse,
    }
    kind, default = kinds[declaration.kind], declaration.default
    if declaration.takes_several:
        return kind, []
    optional = default is None and kind is not ColumnOrFalse  # which takes None itself
    return (kind | None if optional else kind), default


if TYPE_CHECKING:
    ReadKeys = DataDefaults
else:
    _keys = {key: _read_key(declaration) for key, declaration in declared().items()}
    ReadKeys = create_model("ReadKeys", __base__=DataDefaults, **_keys)


class DataEntry(ReadKeys):
    """One item of `datasets`."""

    name: Text | None = None
    path: Text | None = None
    label: Text | None = None
    family: Text | None = None
    test: Text | None = None
    train_rows: Annotated[list[Count] | None, BeforeValidator(_as_list)] = None
    test_rows: Count | None = None
    network: NetworkSettings | None = None
    optional: bool = False
    instead_of: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_word(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"name": value}

    @property
    def read_options(self) -> ReadOptions:
        """The keys that say how to read a file."""
        given: dict[str, Any] = {key: getattr(self, key) for key in declared()}
        given |= {key: tuple(value) for key, value in given.items() if isinstance(value, list)}
        return ReadOptions(**given)

    @model_validator(mode="after")
    def _has_source(self) -> Self:
        if not (self.name or self.path):
            raise ValueError("needs a name or a path")
        return self


class Config(DataDefaults):
    """The content of a whole config file."""

    name: Text
    datasets: Annotated[list[DataEntry], BeforeValidator(_as_list), Field(min_length=1)]
    methods: Annotated[dict[str, dict[str, Any]], Field(min_length=1)]
    seeds: Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1)] = [0]
    inner_folds: Annotated[int, Field(ge=0, le=100)] | None = None
    keel_source: Literal["auto", "official", "packaged"] = "auto"
    select_by: Goal = "gmean"
    keep_predictions: bool = False
    notes: Names = []

    @field_validator("name")
    @classmethod
    def _usable_as_folder(cls, name: str) -> str:
        usable = re.fullmatch(r'(?!\.)[^/\\:*?"<>|\0-\x1f]+', name) and len(name) <= 60
        if not usable or not name.strip() or name.casefold() == "reference":
            raise ValueError(
                f"{name!r} cannot name a folder under results/: it must be short, not the word "
                'reference, and without a leading dot or any of / \\ : * ? " < > |'
            )
        return name

    @field_validator("methods", mode="before")
    @classmethod
    def _with_settings(cls, methods: Any) -> Any:
        if isinstance(methods, str):
            methods = [methods]
        if isinstance(methods, list) and all(isinstance(name, str) for name in methods):
            if len(set(methods)) < len(methods):
                raise ValueError("lists a method twice")
            methods = dict.fromkeys(methods)
        if isinstance(methods, dict):
            return {label: {} if given is None else given for label, given in methods.items()}
        return methods

    @field_validator("seeds", mode="before")
    @classmethod
    def _from_count(cls, seeds: Any) -> Any:
        if isinstance(seeds, list):
            if len(set(map(repr, seeds))) < len(seeds):
                raise ValueError("lists a seed twice")
            return seeds
        if type(seeds) is not int or not 1 <= seeds <= MAX_SEEDS:
            raise ValueError(f"must be a list or a count from 1 to {MAX_SEEDS}, got {seeds!r}")
        return list(range(seeds))

    @field_validator("inner_folds")
    @classmethod
    def _not_one(cls, folds: int | None) -> int | None:
        if folds == 1:
            raise ValueError("must be 0 (no validation) or at least 2")
        return folds

    def inner_folds_for(self, n_cells: int) -> int:
        """Give the number of inner folds for a method with `n_cells` cells.

        Unless the config says otherwise, a method is validated only if it has a cell to choose.
        """
        if self.inner_folds is not None:
            return self.inner_folds
        return INNER_FOLDS if n_cells > 1 else 0


@dataclass(frozen=True)
class ConfigFile:
    """A checked config, and the document that later errors point into."""

    config: Config
    document: Document

    @property
    def folder(self) -> Path:
        """The folder that the config's paths are relative to."""
        return self.document.file.parent


def read_config(path: Path) -> ConfigFile:
    """Read and check a config. Its name defaults to the file's."""
    document = Document.read(path)
    if not isinstance(document.value, dict):
        raise document.error((), "expected a mapping with the keys datasets and methods")
    try:
        return ConfigFile(Config.model_validate({"name": path.stem} | document.value), document)
    except ValidationError as error:
        raise document.error(*explain(error, Config)) from None


def find_config(given: str) -> Path:
    """Find the file at `given`, or else the shipped config of that name."""
    path, shipped = Path(given), shipped_configs()
    if path.is_file():
        return path
    name = path.as_posix().removeprefix("configs/").removesuffix(".yaml")
    if name not in shipped:
        raise InputError(f"{given}: no such file, and {unknown('shipped config', name, shipped)}")
    return shipped[name]
