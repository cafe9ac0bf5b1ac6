"""Runs the configs whose results come with elmbench, and writes their summaries and archives.

Run it from the top of the checkout, with all the data in ELMBENCH_DATA. Name configs to ship only
those. Tasks that are already in results/ are not computed again.
"""

import io
import lzma
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd

from elmbench.results import shipped
from elmbench.results.folder import MANIFEST, RESULTS
from elmbench.results.results import Results, summary_text

#: The methods of which a figure or the scorecard needs every cell.
ARCHIVED = {
    "reference/swarm": ["pso-welm"],
    "figures": ["elm", "welm-w1", "welm-w2", "random-welm", "de-welm", "pso-welm"],
    "cost_sensitive": ["reject-tuned"],
    "sparse_faces": ["ea-src-gates"],
}
GENERATED = "toy"  # the one data set whose rows are elmbench's own, and so may be shipped
BY_ROW = ["test_predictions", "test_labels", "test_scores"]
BULKY = ["extra_history", "extra_evaluations"]  # which the summary has for the chosen cells


def archive(folder: Path, labels: list[str]) -> bytes:
    """Pack these methods' files as a results folder of their own, the same bytes every time."""
    results = [result for (_, label), result in Results([folder]).runs.items() if label in labels]
    kept = {
        "runs": [result.record for result in results],
        "methods": [method for method in results[0].manifest.methods if method.label in labels],
        "config_file": None,
        "inputs": [],
    }
    files = {MANIFEST: results[0].manifest.model_copy(update=kept).model_dump_json().encode()}
    for result in results:
        is_own = result.record.dataset == GENERATED
        if is_own:
            files[result.data.exhibit] = result.exhibit_file().read_bytes()
        for file in sorted((folder / result.record.folder).glob("*.csv")):
            rows = pd.read_csv(file, dtype=str, keep_default_na=False)
            rows = rows.drop(columns=BULKY + ([] if is_own else BY_ROW), errors="ignore")
            text = rows.to_csv(index=False, lineterminator="\n")
            files[file.relative_to(folder).as_posix()] = text.encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as target:
        for name, content in files.items():
            target.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_LZMA)
    return packed.getvalue()


def ship(config: str) -> None:
    """Finish a config's run, and write what is shipped of it."""
    folder = RESULTS / config.replace("/", "_")
    subprocess.run([sys.executable, "-m", "elmbench", "run", config, "--out", folder], check=True)
    text, _ = summary_text(Results([folder]), with_rows=False)
    shipped.file_of(config).write_bytes(lzma.compress(text.encode()))
    if config in ARCHIVED:
        shipped.archive_of(config).write_bytes(archive(folder, ARCHIVED[config]))


if __name__ == "__main__":
    for name in sys.argv[1:] or shipped.CONFIGS:
        ship(name)
