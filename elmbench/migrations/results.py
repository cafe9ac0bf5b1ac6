"""Upgrades the manifests, rows and summaries of earlier formats as they are opened.

Format 1 had no checksums and no scores, and its keys were hashes of the code. Format 2 did not
list an experiment's files, time cells alone, or sum a summary's columns. In format 3 all seeds had
the same splits. Nothing is changed on disk here, and a fault is a ValueError.
"""

import json
import math
import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elmbench.arrays import Bools, Floats
from elmbench.datasets.names import OFFICIAL, PACKAGED, PAPER_SETS
from elmbench.errors import InputError
from elmbench.fingerprint import digest

FORMAT_VERSION = 4
NO_RANKINGS = (
    "format 1 kept no scores, and so no ROC AUC or average precision; run the config again to "
    "compute all its results anew"
)
NOT_RESUMED = "results of format 1 are not resumed"

Content = dict[str, Any]
#: Stored rows, as an array for each column. A DataFrame takes too long over a few of them.
Rows = dict[str, NDArray[Any]]

#: The hashes that released built-in methods had in format 1. They stand for revision 1.
_CODES: dict[str, list[str]] = json.loads(
    files(__package__).joinpath("format1_codes.json").read_bytes()
)


def checksum_of(manifest: Content) -> str:
    """Give the checksum of everything in a manifest but its stored checksum."""
    return digest({name: value for name, value in manifest.items() if name != "checksum"})[:16]


def upgraded_manifest(manifest: Content, file: Path, folder: Path | None = None) -> Content:
    """Check a manifest and upgrade it in place. `format_version` still says how it was stored.

    `folder` is the results folder that it describes. One in a summary has none.
    """
    version = manifest["format_version"]
    if version > FORMAT_VERSION:
        raise InputError(
            f"{file}: has format {version}, but this elmbench reads up to {FORMAT_VERSION}; "
            "upgrade elmbench"
        )
    if version == 1:
        _check_format_1(manifest)
        _from_format_1(manifest)
    elif manifest.get("checksum") != checksum_of(manifest):
        raise ValueError("its checksum does not fit its content")
    if version < 3 and folder:
        manifest["inputs"] = _inputs(manifest, folder)
    return manifest


def _check_format_1(manifest: Content) -> None:
    """Refuse a format 1 manifest that contradicts itself.

    It has no checksum, but whatever decides a number is stated twice.
    """
    config = manifest["config"]
    if any(config[name] != manifest[name] for name in ("seeds", "inner_folds")):
        raise ValueError("its seeds or inner folds are not its config's")
    datasets = {data["name"]: data for data in manifest["datasets"]}
    methods = {method["label"]: method for method in manifest["methods"]}
    for run in manifest["runs"]:
        name, label = run["dataset"], run["method"]
        method, grid = methods[label]["method"], methods[label]["grid"]
        if config["methods"][label] != {"method": method} | grid:
            raise ValueError(f"the grid of {label} is not its config's")
        if method in _CODES and sum(run["blocks"].values()) != math.prod(map(len, grid.values())):
            raise ValueError(f"the blocks of {label} are not its grid's")
        settings = config | datasets[name] | {"dataset": name}
        if not run["folder"].endswith(
            _folder_hash(settings, label, method, methods[label]["code"])
        ):
            raise ValueError(f"{run['folder']} is not where {label} on {name} belongs")


def _from_format_1(manifest: Content) -> None:
    """Make fields of the facts that format 1 kept inside names, sources and hashes."""
    sources = {OFFICIAL: "official", PACKAGED: "packaged"}
    for data in manifest["datasets"]:
        if copy := re.fullmatch(r"(.+)@(\d+)", data["name"]):
            data |= {"copy_of": copy[1], "train_rows": int(copy[2])}
        elif data["name"] in PAPER_SETS:
            data["keel_source"] = sources.get(data["source"].split(",")[0])
    for method in manifest["methods"]:
        if method["code"] in _CODES.get(method["method"], ()):
            method["code"] = ""
        method["traces_convergence"] = "CR" in method["grid"]
        if {"population", "iterations", "fit_on", "schemes"} <= set(method["grid"]):
            method["revision"] = 0  # a less exact solver ran the weight searches


def _inputs(manifest: Content, folder: Path) -> list[str]:
    """List the files that the experiment may have read, as far as its config tells."""
    named = manifest.get("config_file")
    config = (folder.resolve() / named if named else Path(f"{manifest['name']}.yaml")).absolute()
    entries = manifest["config"].get("datasets", [])
    names = [entry.get(key) for entry in entries for key in ("name", "path", "test")]
    for method in manifest["methods"]:
        names += [part.rpartition(":")[0] for part in method["method"].split(" + ")]
    paths = [config.parent / name for name in names if name]
    return [str(file) for path in [config, *paths] for file in (path, *path.glob("*.dat"))]


def _folder_hash(settings: Content, label: str, method: str, code: str) -> str:
    data = [settings.get(name) for name in ("dataset", "checksum", "costs", "select_features")]
    rest = settings["inner_folds"], bool(settings.get("keep_predictions"))
    return digest([1, *data, label, method, code, *rest])[:16]


def upgraded_block(header: bytes, body: bytes, key: str, block: str) -> tuple[bytes, bytes]:
    """Give a task file's header and lines, adding the format, key and block to format 1's."""
    if b"format" in (name.strip(b'\xef\xbb\xbf"\r') for name in header.split(b",")):
        return header, body
    ending = f",1,{key},{block}\n".encode()
    lines = (line + ending for line in body.splitlines() if line.strip())
    return header.rstrip() + b",format,key,block", b"".join(lines)


def upgraded_rows(rows: Rows, n_cells: int) -> Rows:
    """Fill in `alone_seconds` for a grid of one cell, and rewrite histories that are JSON.

    Such a cell was timed alone, though before format 3 no row said so.
    """
    for name in {"extra_history", "extra_evaluations"} & set(rows):
        if str(rows[name][0]).startswith("["):
            spaced = [" ".join(str(text).strip("[]").split(", ")) for text in rows[name]]
            rows = rows | {name: np.array(spaced, dtype=object)}
    return rows | {"alone_seconds": rows["test_seconds"]} if n_cells == 1 else rows


def is_weighted_rvfl(method: str, revision: int) -> bool:
    """Tell whether stored results are of the first `rvfl`, which weighted the classes."""
    return method.rpartition(" + ")[2] == "rvfl" and revision == 1


def truthful_label(label: str, method: str, revision: int) -> str:
    """Give the label under which stored results are shown: theirs, unless it would mislead."""
    if is_weighted_rvfl(method, revision) and "weighted" not in label.casefold():
        return re.sub("(?i)rvfl", r"weighted-\g<0>", label, count=1)
    return label


def without_rankings(rows: Rows) -> Bools:
    """Mark the rows of format 1, which kept no scores and so no ROC AUC or average precision."""
    return np.asarray(rows["format"] == 1)


def outdated_rows(rows: Rows, rejects: bool) -> dict[str, Bools]:
    """Mark, by cause, the rows under today's key that are not what would be stored today."""
    outdated = {NOT_RESUMED: without_rankings(rows)}
    rejected = [rows[name] for name in ("test_rejected", "validation_rejected") if name in rows]
    if rejected and not rejects:
        given = [[isinstance(text, str) for text in column] for column in rejected]
        outdated["answers of -1 were taken for rejections"] = np.any(given, axis=0)
    return outdated


def even_evaluations(row: Mapping[str, Any], length: int) -> Floats:
    """Guess the evaluation counts of a search's history, which formats 1 and 2 did not store.

    It is made on request, so that no export passes it on as a fact. The steps are equal, and a
    search that stopped early has taken fewer.
    """
    steps = max(length, row.get("param_iterations", 0) + 1)
    return np.asarray(np.arange(1, length + 1) * row["test_fits"] / steps)


def upgraded_summary(chosen: dict[str, Rows], version: int, by_gmean: bool) -> dict[str, Rows]:
    """Check and upgrade one run's summary rows, which are given by rule and in one order.

    Before format 3 there were no sums to check, so the rows must be what the rules would choose.
    """
    if version >= 3:
        return chosen
    if mean := chosen.get("test-mean"):
        columns = [mean[name] for name in mean if name == "seed" or name.startswith("param_")]
        if len(set(zip(*columns, strict=True))) > len(set(mean["seed"])):
            raise ValueError("the test-mean rows have several cells for one seed")
    for rule, name in (("test-fold", "test_gmean"), ("validated", "validation_gmean")):
        if by_gmean and name in chosen.get(rule, ()):
            gmeans = {other: rows[name].astype(float) for other, rows in chosen.items()}
            if any((other > gmeans[rule] + 1e-6).any() for other in gmeans.values()):
                raise ValueError(f"the {rule} rows are not the ones that {rule} would choose")
    return {rule: rows | {"value_checks": np.array(["{}"])} for rule, rows in chosen.items()}
