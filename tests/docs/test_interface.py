"""docs/python.md lists the whole public interface."""

import ast
import dataclasses
import inspect
import re
from importlib import import_module

import pytest
from manual import DOCS
from support import blobs

import elmbench
from elmbench import methods
from elmbench.methods import models
from elmbench.model.model import Model

TEXT = (DOCS / "python.md").read_text(encoding="utf-8")
ESTIMATORS = [name for name in elmbench.__all__ if name.endswith("Classifier")]
COMMON = {"fit", "predict", "predict_proba", "assumed_rates", "expected_failed_checks"}


def names_in(text):
    """What stands in backticks, without its arguments or the package before it."""
    return set(re.findall(r"`(?:elmbench\.)?([\w.]+)(?:\([^`]*\))?`", text))


def row_of(name):
    """The cells that follow `name` in its table."""
    (line,) = re.findall(rf"(?m)^\| \[?`{name}`.*", TEXT)
    return [names_in(cell) for cell in line.split("|")[2:-1]]


def defined_in(module):
    """The module's `__all__`, or else the public names that it defines itself."""
    if hasattr(module, "__all__"):
        return set(module.__all__)
    names = []
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.append(node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names += map(ast.unparse, getattr(node, "targets", None) or [node.target])
    return {name for name in names if not name.startswith("_")}


def own_members(cls):
    """The public methods and properties that do not come from scikit-learn."""
    bases = [base for base in cls.__mro__ if base.__module__.startswith("elmbench.")]
    names = {name for base in bases for name in vars(base) if not name.startswith("_")}
    return {name for name in names if not re.fullmatch(r"set_\w+_request", name)}


@pytest.mark.parametrize("path", ["", ".methods", ".methods.models", ".metrics", ".arrays"])
def test_every_public_name_is_listed(path):
    assert f"`elmbench{path}`" in TEXT
    assert defined_in(import_module(f"elmbench{path}")) - names_in(TEXT) == set()


def test_the_one_public_function_of_auto_welm():
    ((module, name),) = re.findall(r"`(elmbench\.methods\.auto_welm\S*)` has `(\w+)\(", TEXT)
    assert callable(getattr(import_module(module), name))


@pytest.mark.filterwarnings("ignore:every D-ELM member")
@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimators_row_has_its_arguments_and_members(name):
    estimator, (arguments, members) = getattr(elmbench, name), row_of(name)
    parameters = set(estimator().get_params())
    assert arguments == parameters - {"random_state"}
    fitted = {name for name in vars(estimator().fit(*blobs())) if name.endswith("_")}
    inherited = {"classes_", "n_features_in_", "model_"}
    assert members | COMMON == (own_members(estimator) - parameters) | (fitted - inherited)


@pytest.mark.parametrize("module", [methods, models], ids=["methods", "models"])
def test_a_records_row_has_its_fields(module):
    records = [getattr(module, name) for name in defined_in(module)]
    missing = {
        f"{record.__name__}.{field.name}"
        for record in filter(dataclasses.is_dataclass, records)
        for field in dataclasses.fields(record)
        if field.name not in row_of(record.__name__)[0]
    }
    assert missing == set()


def test_a_saved_models_members_are_listed():
    section = TEXT.partition("## Models")[2].partition("\n## ")[0]
    attributes = set(re.findall(r"self\.([a-z]\w+) =", inspect.getsource(Model)))
    assert (own_members(Model) | attributes) - names_in(section) == set()
