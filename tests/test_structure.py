"""The shape of the package: no import circle, and each thing declared in one place."""

import subprocess
import sys
from dataclasses import fields
from graphlib import TopologicalSorter

import grimp
import pytest

from elmbench import AutoWELMClassifier, load_model
from elmbench.cli import cli
from elmbench.reading.options import CELLS, COLUMNS, ReadOptions, declared
from elmbench.run.config import DataEntry
from elmbench.saving import saved_as


def test_no_modules_import_each_other_even_inside_a_function_or_for_types():
    graph = grimp.build_graph("elmbench", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(graph.modules) > 100


def test_every_read_option_is_a_flag_a_key_and_where_it_applies_a_keyword():
    names = {option.name for option in fields(ReadOptions)}
    assert names <= {parameter.name for parameter in cli.commands["fit"].params}
    assert names <= set(DataEntry.model_fields)
    of_frames = set(declared(COLUMNS, CELLS)) - {"target"}
    assert set(AutoWELMClassifier().get_params()) == {*of_frames, "random_state"}
    with pytest.raises(TypeError, match="did you mean 'decimal'"):
        load_model("any.model", decimals=",")


def test_a_tag_of_the_model_file_belongs_to_one_class():
    with pytest.raises(ValueError, match="already belongs to Network"):
        saved_as("network")(type("Other", (), {}))


def test_a_model_file_finds_classes_that_nothing_has_imported_yet():
    script = """
from elmbench.model.model_file import CLASSES, _class_of
assert "cascade" not in CLASSES
print(_class_of("cascade").__name__, _class_of("forest").__name__)
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [
        b"Cascade",
        b"Forest",
    ]
