"""Reading a CSV against pandas, and how soon a file beyond the limits is refused."""

import csv
import gzip
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from common import introduce, show
from scipy.io import savemat
from scipy.sparse import csc_array

from elmbench.datasets.files import load

PEAK = """
import re, sys
from elmbench.cli import main
sys.argv = ["elmbench", "data", "info", sys.argv[1]]
try:
    main()
finally:
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def cpu_seconds(work: Callable[[Path], object], file: Path) -> float:
    """The shortest of three."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work(file)
        times.append(time.process_time() - start)
    return min(times)


def table(rows: int, columns: int, digits: int = 17) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, columns)).round(digits)).add_prefix("x")
    return frame.assign(label=rng.choice(["ok", "fault"], rows))


def records(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    words = {f"kind{n}": rng.choice(["red", "dark blue", "green"], rows) for n in range(8)}
    days = pd.date_range("2020", periods=rows, freq="min")
    return table(rows, 5, 4).assign(customer_id=rng.integers(9000, size=rows), day=days, **words)


def against_pandas(file: Path) -> list[list[str]]:
    cases = {
        "200,000 x 30, 4 decimals": (table(200_000, 30, 4), {}),
        "200,000 x 30, all digits": (table(200_000, 30), {}),
        "200,000 x 30, quoted labels": (table(200_000, 30, 4), {"quoting": csv.QUOTE_NONNUMERIC}),
        "200,000 x 30, decimal commas": (table(200_000, 30, 4), {"sep": ";", "decimal": ","}),
        "200,000 x 15, with IDs, dates and words": (records(200_000), {}),
        "200 x 5,000, 4 decimals": (table(200, 5000, 4), {}),
        "200 x 20,000, 4 decimals": (table(200, 20_000, 4), {}),
    }
    rows = []
    for title, (frame, dialect) in cases.items():
        frame.to_csv(file, index=False, **dialect)
        dialect.pop("quoting", None)  # to read_csv it would mean that numbers are floats
        theirs = cpu_seconds(lambda path, dialect=dialect: pd.read_csv(path, **dialect), file)
        ours = cpu_seconds(load, file)
        rows.append([title, f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.1f}"])
    return rows


def refusals(folder: Path) -> list[list[str]]:
    texts = {
        "tiny-rows.csv.gz": b"a,b\n" + b"1,2\n" * 50_000_000,
        "blank-rows.csv.gz": b"a,b\n" + b"\n" * 200_000_000,
        "empty-cells.csv.gz": b"a,b\n" + (b"," * 99 + b"\n") * 2_000_000,
        "one-line.csv.gz": b"1," * 100_000_000,
        "rows.arff.gz": b"@attribute a real\n@attribute b real\n@data\n" + b"1,2\n" * 50_000_000,
    }
    for name, content in texts.items():
        (folder / name).write_bytes(gzip.compress(content, 6))
    savemat(folder / "sparse.mat", {"X": csc_array((10**8, 15)), "y": [0, 1]}, do_compression=True)
    rows = []
    for name in [*texts, "sparse.mat"]:
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", PEAK, folder / name], capture_output=True, text=True
        )
        outcome = (
            "refused" if done.returncode == 2 and "limit" in done.stderr else done.stderr[-99:]
        )
        rows.append(
            [name, outcome, f"{time.perf_counter() - start:.1f} s", f"{int(done.stdout) >> 10} MB"]
        )
    return rows


if __name__ == "__main__":
    introduce()
    with tempfile.TemporaryDirectory() as scratch:
        header = ["Numbers", "elmbench", "pandas.read_csv", "Ratio"]
        show("CPU time to read a CSV", header, against_pandas(Path(scratch, "t.csv")))
        show(
            "Files beyond the limits",
            ["File", "Outcome", "Time", "Peak memory"],
            refusals(Path(scratch)),
        )
