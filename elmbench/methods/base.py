"""Defines what the runner asks of a method, and helps a method to evaluate cells in groups."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Annotated, Any, ClassVar, Protocol, Self, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from elmbench.arrays import Floats, Ints
from elmbench.machine import cpu_seconds
from elmbench.metrics import REJECT
from elmbench.parts.training import HeldOut, TrainingSet

# A nominal machine. Estimates in its seconds rank tasks, and --dry-run calibrates them.
FLOPS = 3e10

Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
#: Held-out scores, or a function that works them out only if they are wanted.
CheapScores = HeldOut | Callable[[], HeldOut | None] | None

T = TypeVar("T")


@dataclass(frozen=True)
class Shape:
    """The size of one fit and its test, from which a method estimates its time and memory."""

    rows: int
    inputs: int
    classes: int
    test_rows: int

    @property
    def outputs(self) -> int:
        """The number of columns of the target matrix T: one for two classes, else one a class."""
        return 1 if self.classes == 2 else self.classes


class Model(Protocol):
    """A fitted method. With a `scores(X)` too, laid out as in `Outcome`, it gets an AUC."""

    def predict(self, X: Floats) -> Ints:
        """Give each row's class index, or `elmbench.metrics.REJECT` if the method `rejects`."""


@dataclass(frozen=True)
class Outcome:
    """One cell's test predictions. Time that no cell claims is shared equally in the task.

    `scores` has a row for each test row and a column for each class, larger for the likelier; two
    classes need only the second one's. Scores that take work are given as a function, so that
    the work stays out of the cell's time. Set `standalone` if the cell alone would take its
    `seconds` plus all the time that no cell claims.
    """

    predictions: Ints
    fits: int = 1
    seconds: float = 0.0
    predict_seconds: float | None = None
    extras: Mapping[str, Any] = field(default_factory=dict)  # numbers, words or lists of numbers
    scores: Floats | Callable[[], Floats | None] | None = None
    standalone: bool = False

    def given_scores(self) -> Floats | None:
        """Give the scores as an array, working them out if they were given as a function."""
        scores = self.scores() if callable(self.scores) else self.scores
        return None if scores is None else np.asarray(scores, dtype=float)


class Method(BaseModel):
    """One cell of a method's grid: the fields are its parameters. Only `fit` must be written."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        strict=True,
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
        protected_namespaces=(),
    )

    #: Raised by every change that moves a built-in method's results, so that stored ones are
    #: computed again. A user's own method is told apart by its code instead.
    results_revision: ClassVar[int] = 1
    #: Whether it may answer `REJECT`. From any other method, -1 is a mistaken label.
    rejects: ClassVar[bool] = False
    #: Whether it gets the inputs that suit a raw table: a gap as a signal, and a category of many
    #: levels as its common ones and one column that numbers them all.
    compact_inputs: ClassVar[bool] = False
    #: Whether it gets gaps as NaN, and each category as one input that numbers its levels. Those
    #: inputs are `train.origins.coded`. Under `select_features` it gets the usual inputs instead.
    raw_inputs: ClassVar[bool] = False
    #: Whether the extra `history` has a best fitness for the start and for every iteration.
    traces_convergence: ClassVar[bool] = False
    #: The values tried for parameters that the config leaves out.
    grid: ClassVar[Mapping[str, Sequence[Any]]] = {}
    #: What `elmbench fit` tries instead, since it chooses anew in each fold of its estimate.
    fit_grid: ClassVar[Mapping[str, list[Any]]] = {}
    #: Parameters that time grows in step with, and the values above which --dry-run's samples
    #: halve them.
    effort_floors: ClassVar[Mapping[str, int]] = {}
    #: Parameters that are stored only if a config gives them, so that adding one to a method
    #: leaves its stored results valid.
    unlisted_unless_given: ClassVar[tuple[str, ...]] = ()
    #: Parameters along which cells share work in `evaluate`, and so stay in one task.
    shared: ClassVar[tuple[str, ...]] = ()
    #: Whether cells may still be split up on large data, where each is long enough for a task.
    divisible: ClassVar[bool] = True
    #: The feature network that the data must come from, if the method depends on one.
    network: ClassVar[str] = ""
    #: The class names of the samplers that the training rows pass through.
    samplers: ClassVar[tuple[str, ...]] = ()
    #: Those of the samplers that come after a pipeline's first transformer.
    later_samplers: ClassVar[tuple[str, ...]] = ()
    #: The optional libraries that a built-in method needs, by the names that import them.
    libraries: ClassVar[tuple[str, ...]] = ()
    #: Whether `elmbench fit` can try to save what `fit` returns.
    saveable: ClassVar[bool] = True
    #: Whether `nominal_seconds` is too rough for --dry-run, as it is for any method of a user's.
    timed_by_trials: ClassVar[bool] = False
    #: The parameters that name a function, each with the functions that it may name.
    slot_functions: ClassVar[Mapping[str, Mapping[str | None, Callable[..., Any]]]] = {}

    def fit(self, train: TrainingSet) -> Model:
        """Fit a model to the training rows with this cell's parameters."""
        raise NotImplementedError(f"{type(self).__name__} must define fit(self, train)")

    def fit_with_held_out(self, train: TrainingSet) -> tuple[Model, CheapScores]:
        """Fit, and give held-out scores too if they come cheaply.

        Otherwise cross-validation gets them.
        """
        return self.fit(train), None

    @classmethod
    def evaluate(
        cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats
    ) -> Iterator[Outcome]:
        """Yield each cell's outcome, in order. Override to share work between the cells."""
        for cell in cells:
            start = cpu_seconds()
            model = cell.fit(train)
            fitted = cpu_seconds()
            predictions = model.predict(X_test)
            end = cpu_seconds()
            extras = getattr(model, "extras", {})
            scores = partial(cell.class_scores, model, X_test)
            times = end - start, end - fitted
            yield Outcome(predictions, cell.planned_fits(), *times, extras, scores, standalone=True)

    @classmethod
    def checked_predictions(cls, predictions: Any, n_classes: int) -> Ints:
        """Give the predictions as int16, or raise a ValueError if one is not a valid answer."""
        labels = np.asarray(predictions)
        wanted = f"predictions must be class indices from 0 to {n_classes - 1}"
        if labels.dtype.kind not in "iub" or labels.min() < REJECT or labels.max() >= n_classes:
            raise ValueError(wanted)
        if labels.min() == REJECT and not cls.rejects:
            raise ValueError(
                f"{wanted}, but some are -1; if that is meant as no answer, "
                "declare `rejects = True` in the method's class"
            )
        return labels.astype(np.int16, copy=False)

    @classmethod
    def joins_blocks(cls) -> bool:
        """Say whether `evaluate` takes any cells together, and gains from having many at once."""
        return False

    @classmethod
    def class_scores(cls, model: Any, X: Floats) -> Floats | None:
        """Give the scores that rank the rows X for each class, or None if the model has none."""
        return model.scores(X) if callable(getattr(model, "scores", None)) else None

    @classmethod
    def parameter_names(cls) -> list[str]:
        """List the parameters by the names that a config uses."""
        return [info.alias or key for key, info in cls.model_fields.items() if not info.exclude]

    @classmethod
    def accepts(cls, name: str) -> bool:
        """Say whether a config may give this parameter."""
        return name in cls.parameter_names()

    def stored_parameters(self) -> dict[str, Any]:
        """Give the cell's parameters as the plain values that are stored with its results."""
        unlisted = self.unlisted_unless_given
        given = {name: getattr(self, name) for name in unlisted if name in self.model_fields_set}
        return {k: v for k, v in self.model_dump().items() if k not in unlisted} | given

    @classmethod
    def defaults(cls) -> dict[str, list[Any]]:
        """Give the values that each parameter takes when a config gives none."""
        fields = {info.alias or name: info for name, info in cls.model_fields.items()}
        single = {k: [v.default] for k, v in fields.items() if not (v.is_required() or v.exclude)}
        grid = {key: list(values) for key, values in cls.grid.items()}
        return grid | {key: value for key, value in single.items() if key not in grid}

    @classmethod
    def grid_for_fit(cls) -> Mapping[str, list[Any]]:
        """Give `fit_grid`, or nothing if it was made for a `grid` that a subclass has replaced."""
        nearest = next(
            attrs for attrs in map(vars, cls.__mro__) if {"grid", "fit_grid"} & set(attrs)
        )
        return cls.fit_grid if "fit_grid" in nearest else {}

    @classmethod
    def settings_for_fit(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """Give the values that `elmbench fit` chooses among, with those of its --set."""
        return {**cls.grid_for_fit(), **given}

    @classmethod
    def warm_up(cls) -> None:
        """Do what is needed once in a process, so that no cell's time includes it."""
        for library in cls.libraries:
            import_module(library)

    def wants_scaling(self) -> bool:
        """Say whether the inputs are mapped to [-1, 1] first."""
        return True

    def keeps_rows(self) -> bool:
        """Say whether the fitted model holds training rows."""
        return False

    def planned_fits(self) -> int:
        """Count the models that a plain implementation fits for this cell (Eq. 19)."""
        return 1

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the time that `evaluate` takes. Only the estimates' proportions matter."""
        return len(cells) * (0.02 + 1e-6 * shape.rows * shape.inputs)

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the memory that `evaluate` needs beyond its arguments."""
        return 8.0 * 3 * (shape.rows + shape.test_rows) * shape.inputs


def fixed(value: T) -> T:
    """Fix an inherited parameter at this value, so that a config can no longer give it."""
    return Field(value, exclude=True)


def alike(cells: Sequence[T], key: Callable[[T], Hashable]) -> list[list[int]]:
    """Group the indices of the cells by their key."""
    groups: dict[Hashable, list[int]] = {}
    for place, cell in enumerate(cells):
        groups.setdefault(key(cell), []).append(place)
    return list(groups.values())


def in_groups(
    cells: Sequence[T],
    key: Callable[[T], Hashable],
    evaluate: Callable[[Sequence[T]], Iterable[Outcome]],
) -> Iterator[Outcome]:
    """Evaluate the cells that share a key together, and give the outcomes in the cells' order."""
    if len(groups := alike(cells, key)) == 1:
        return iter(evaluate(cells))
    outcomes: dict[int, Outcome] = {}
    for places in groups:
        outcomes |= zip(places, evaluate([cells[place] for place in places]), strict=True)
    return (outcomes.pop(place) for place in range(len(cells)))
