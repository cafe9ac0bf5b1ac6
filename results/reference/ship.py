"""Runs the configs whose results come with elmbench, and writes their summaries and archives.

Run it from the top of the checkout, with all the data in ELMBENCH_DATA. Name configs to ship only
those. Tasks that are already in results/ are not computed again.
"""

import argparse
import io
import lzma
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd

from elmbench.results import shipped
from elmbench.results.folder import MANIFEST, RESULTS
from elmbench.results.results import BY_ROW, Results, summary_text
from elmbench.results.summary import SUMS

#: The methods of which a figure or the scorecard needs every cell.
ARCHIVED = {
    "reference/swarm": ["pso-welm"],
    "figures": ["elm", "welm-w1", "welm-w2", "random-welm", "de-welm", "pso-welm"],
    "cost_sensitive": ["reject-tuned"],
    "sparse_faces": ["ea-src-gates"],
}
GENERATED = "toy"  # the one data set whose rows are elmbench's own, and so may be shipped
#: Columns that an archive lacks. The summary has them for the chosen cells.
BULKY = ["extra_history", "extra_evaluations", "alone_seconds"]
#: Columns that are left out to keep the wheel small. The first are computed again from the counts.
DERIVED = ["accuracy", "balanced_accuracy", "f1", "mcc", "precision", "recall", "f_measure"]
NOT_ON_BOARDS = [
    *(f"validation_{name}" for name in ("confusion", "fits", "seconds", "roc_auc")),
    *("validation_class_roc_auc", "validation_class_average_precision"),
]


def as_text(source: Path | io.StringIO) -> pd.DataFrame:
    """Read a CSV without converting any value."""
    return pd.read_csv(source, dtype=str, keep_default_na=False)


def with_four_decimals(rows: pd.DataFrame, columns: str) -> pd.DataFrame:
    """Shorten the scores in the columns of text whose names match a pattern."""
    for name in rows.filter(regex=columns):
        rows[name] = [" ".join(f"{float(n):.4f}" for n in text.split()) for text in rows[name]]
    return rows


def compressed(content: bytes) -> bytes:
    """Compress with xz's slow setting for text, which saves about 4%."""
    tight = {"id": lzma.FILTER_LZMA2, "preset": 6 | lzma.PRESET_EXTREME, "pb": 0}
    return lzma.compress(content, filters=[tight])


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
            rows = as_text(file)
            rows = rows.drop(columns=[*BULKY, *(() if is_own else BY_ROW)], errors="ignore")
            if len(result.data.classes) == 2:  # of more, a score is the exact mean of the classes'
                rows = with_four_decimals(rows, "^test_.*(roc_auc|average_precision)")
            text = rows.to_csv(index=False, lineterminator="\n")
            files[file.relative_to(folder).as_posix()] = text.encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as target:
        for name, content in files.items():
            target.writestr(zipfile.ZipInfo(name), content)
    return compressed(packed.getvalue())  # as a whole, since the files are much alike


def shipped_text(folder: Path, goal: str | None) -> str:
    """Give the summary of a finished run; of a leaderboard, that for one `goal`."""
    without = {*BY_ROW, *DERIVED, SUMS}  # xz has its own checksum
    if goal:  # the score that chose the cell is the one that is kept
        others = set(shipped.BOARD_GOALS) - {goal}
        without |= {*NOT_ON_BOARDS, *(f"validation_{name.replace('-', '_')}" for name in others)}
    text, notes = summary_text(Results([folder], goal), without)
    if notes:
        sys.exit(f"{folder}: {notes[0]}")
    if not goal:
        return text
    rows = with_four_decimals(as_text(io.StringIO(text)), "^validation_")
    return rows.to_csv(index=False, lineterminator="\n")


def write_summary(file: Path, text: str) -> None:
    """Write a summary, compressed."""
    file.write_bytes(compressed(text.encode()))


def finish_run(config: str | Path, folder: Path) -> None:
    """Run or resume a config in a folder."""
    subprocess.run([sys.executable, "-m", "elmbench", "run", config, "--out", folder], check=True)


def ship(config: str) -> None:
    """Finish a config's run, and write what is shipped of it."""
    folder = RESULTS / config.replace("/", "_")
    finish_run(config, folder)
    for goal in shipped.BOARD_GOALS if config in shipped.BOARDS else [None]:
        write_summary(shipped.file_of(config, goal), shipped_text(folder, goal))
    if config in ARCHIVED:
        shipped.archive_of(config).write_bytes(archive(folder, ARCHIVED[config]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="*", default=list(shipped.CONFIGS))
    for name in parser.parse_args().configs:
        ship(name)
