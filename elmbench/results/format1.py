"""Format 1, whose keys were hashes of elmbench's own code.

Its files are format 2's before they are merged, without scores, so they serve where they lie.
format1.json has the hashes of the code that wrote them, which is revision 1 of all but the
weight searches.
"""

import json
import re
from importlib.resources import files
from typing import Any

from elmbench.datasets.names import OFFICIAL, PACKAGED, PAPER_SETS
from elmbench.fingerprint import digest
from elmbench.results.identity import Identity, run_folder
from elmbench.results.manifest import Manifest

HASHES: dict[str, Any] = json.loads(files(__package__).joinpath("format1.json").read_bytes())


def folder(identity: Identity, label: str, method: str, code: str) -> str:
    """Where format 1 kept these results, given the method's name and hash of that time."""
    data = identity.dataset, identity.checksum, identity.costs, identity.select_features
    settings = identity.inner_folds, identity.keep_predictions
    return run_folder(label, identity.dataset, digest([1, *data, label, method, code, *settings]))


def upgraded(content: dict[str, Any]) -> Manifest:
    """With the facts that format 1 kept inside names, sources and hashes as fields."""
    manifest = Manifest.model_validate(content)
    _check(manifest)
    sources = {OFFICIAL: "official", PACKAGED: "packaged"}
    datasets = []
    for data in manifest.datasets:
        facts: dict[str, Any] = {}
        if copy := re.fullmatch(r"(.+)@(\d+)", data.name):
            facts = {"copy_of": copy[1], "train_rows": int(copy[2])}
        elif data.name in PAPER_SETS:
            facts = {"keel_source": sources.get(data.source.split(",")[0])}
        datasets.append(data.model_copy(update=facts))
    methods = []
    for method in manifest.methods:
        code = "" if method.code in HASHES["built_in"].get(method.method, ()) else method.code
        facts = {"code": code, "traces_convergence": "CR" in method.grid}
        if method.is_search:  # a less exact solver ran them
            facts["revision"] = 0
        methods.append(method.model_copy(update=facts))
    return manifest.model_copy(update={"datasets": datasets, "methods": methods})


def _check(manifest: Manifest) -> None:
    """There is no checksum, but whatever decides a number is stated twice."""
    config = manifest.config
    if (config["seeds"], config["inner_folds"]) != (manifest.seeds, manifest.inner_folds):
        raise ValueError("its seeds or inner folds are not its config's")
    for run in manifest.runs:
        method = manifest.method_of(run)
        if config["methods"][method.label] != {"method": method.method} | method.grid:
            raise ValueError(f"the grid of {method.label} is not its config's")
        if method.built_in and run.n_cells != method.n_combinations:
            raise ValueError(f"the blocks of {method.label} are not its grid's")
        if run.folder != folder(Identity.of(manifest, run), run.method, method.method, method.code):
            raise ValueError(f"{run.folder} is not where {run.method} on {run.dataset} belongs")
