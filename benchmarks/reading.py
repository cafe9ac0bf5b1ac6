"""Reading a CSV against pandas, within a process and as the command `data info`."""

import csv
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from common import introduce, measured, payments, show

from elmbench.datasets.files import load

LONG = 1_500_000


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


def long_tables() -> dict[str, Callable[[], pd.DataFrame]]:
    def labelled(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(label=(np.random.default_rng(1).random(len(frame)) < 0.001) * 1)

    def without_payer() -> pd.DataFrame:
        return payments(LONG)[0].drop(columns="payer")

    return {
        "11 numbers": lambda: labelled(table(LONG, 10, 4)),
        "payments, with one column of IDs": without_payer,
        "payments, with two columns of IDs": lambda: payments(LONG)[0],
        "IDs, times to the minute and words": lambda: labelled(records(LONG).iloc[:, :12]),
    }


def as_commands(file: Path) -> list[list[str]]:
    """The least of three runs of each, which take turns."""
    commands = (
        [sys.executable, "-m", "elmbench", "data", "info", file],
        [sys.executable, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", file],
    )
    rows = []
    for title, make in long_tables().items():
        make().to_csv(file, index=False)
        runs = [[measured(command, check=True) for command in commands] for _ in range(3)]
        costs = np.array([[(own.cpu_seconds, own.megabytes) for own in pair] for pair in runs])
        ours, theirs = costs.min(axis=0)
        both = (f"{seconds:.1f} s, {megabytes:.0f} MB" for seconds, megabytes in (ours, theirs))
        rows.append([title, *both, "{:.1f}, {:.1f}".format(*ours / theirs)])
    return rows


if __name__ == "__main__":
    introduce()
    with tempfile.TemporaryDirectory() as scratch:
        header, file = ["The file", "elmbench", "pandas.read_csv", "Ratio"], Path(scratch, "t.csv")
        show("CPU time to read a CSV", header, against_pandas(file))
        show(f"CPU time and memory of the commands, on {LONG:,} rows", header, as_commands(file))
