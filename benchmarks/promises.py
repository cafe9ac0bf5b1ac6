"""How often the intervals that `fit --recall 0.8` prints hold on fresh rows of made-up tables."""

import argparse
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, command, introduce, show
from scipy.special import expit

TRAINING_ROWS, FRESH_ROWS = 1500, 15_000
FIGURES = ("recall", "precision")


def labelled(rng: np.random.Generator, X: np.ndarray, log_odds: np.ndarray) -> pd.DataFrame:
    frame = pd.DataFrame(X.round(2), columns=list("abcd"))
    return frame.assign(label=(rng.random(len(X)) < expit(log_odds)).astype(int))


def plain(rng: np.random.Generator, n: int, year: int) -> pd.DataFrame:
    X = rng.normal(size=(n, 4))
    return labelled(rng, X, 1.6 * X[:, 0] + X[:, 1] * X[:, 2] - 3.8)


def grouped(rng: np.random.Generator, n: int, year: int) -> pd.DataFrame:
    """Six visits a patient, who has traits and a hidden risk. Nothing calls the column an ID."""
    who = rng.permutation(n) // 6
    traits, hidden = rng.normal(size=(n // 6, 4)), rng.normal(size=n // 6)
    X = traits[who] + 0.1 * rng.normal(size=(n, 4))
    frame = labelled(rng, X, 2.4 * X[:, 0] + 2 * hidden[who] - 4.8)
    return frame.assign(Akte=rng.choice(900_000, n // 6, replace=False)[who] + 100_000)


def dated(law: str, rng: np.random.Generator, n: int, year: int) -> pd.DataFrame:
    """One year, in which `t` runs on from the first. The season is the same in every year."""
    days = np.sort(rng.integers(365, size=n))
    t, X = year + days / 365, rng.normal(size=(n, 4))
    phase = rng.bit_generator.seed_seq.entropy[0] / 20  # the seed's, and so the same in both years
    season = np.sqrt(2) * np.sin(2 * np.pi * (t + phase))
    if law == "seasons":
        X[:, 0] = 0.9 * season + 0.45 * X[:, 0]
    log_odds = {
        "steady": 1.6 * X[:, 0] + X[:, 1] - 3.8,
        "seasons": 1.6 * X[:, 0] + 1.2 * X[:, 1] - 3.9,
        "turning": 2.2 * (np.cos(1.2 * t) * X[:, 0] + np.sin(1.2 * t) * X[:, 1]) - 4,
        "fading": 2.6 * np.exp(-t) * X[:, 0] - 2.2 - 1.8 * np.exp(-t),
        "rarer": 1.6 * X[:, 0] + X[:, 1] - 3 - 1.5 * t,
        "sudden": 2.2 * np.where(t < 0.75, X[:, 0], X[:, 1]) - 4,
    }[law]
    dates = pd.Timestamp(2021 + year, 1, 1) + pd.to_timedelta(days, "D")
    return labelled(rng, X, log_odds).assign(date=dates)


def panel(rng: np.random.Generator, n: int, year: int) -> pd.DataFrame:
    """Those patients, with their visits spread over the year."""
    days = pd.to_timedelta(rng.integers(365, size=n), "D")
    return grouped(rng, n, year).assign(date=pd.Timestamp(2021 + year, 1, 1) + days)


TABLES = {
    "no dates": plain,
    "groups": grouped,
    "seasons": partial(dated, "seasons"),
    "dates, steady": partial(dated, "steady"),
    "groups and dates": panel,
    "drift: the cause turns": partial(dated, "turning"),
    "drift: the signal fades": partial(dated, "fading"),
    "drift: the class grows rarer": partial(dated, "rarer"),
    "drift: a sudden new cause": partial(dated, "sudden"),
}


def promised_and_found(train: Path, fresh: Path, folder: Path, *options: object) -> list[dict]:
    command("fit", train, "--recall", 0.8, "--out", folder / "m", *options)
    promised = json.loads(command("data", "info", folder / "m", "--json"))["expected"]
    return [promised, json.loads(command("evaluate", folder / "m", fresh, "--json"))]


def trial(name: str, seed: int, folder: Path) -> list[float]:
    """For each figure whether it held and its interval's width, and whether drift was named."""
    for year, size in enumerate((TRAINING_ROWS, FRESH_ROWS)):
        frame = TABLES[name](np.random.default_rng([seed, year]), size, year)
        frame.to_csv(folder / f"{year}.csv", index=False)
    promised, found = promised_and_found(folder / "0.csv", folder / "1.csv", folder)
    ends = [promised["intervals"][figure] for figure in FIGURES]
    held = [low <= found[own] <= high for own, (low, high) in zip(FIGURES, ends, strict=True)]
    return [*held, *np.ptp(ends, axis=1), bool(promised.get("later"))]


def flights(folder: Path) -> None:
    files = DATA / "flights/train.csv", DATA / "flights/later.csv"
    if not files[0].exists():
        return
    promised, found = promised_and_found(*files, folder)
    rows = [
        [name, *(f"{100 * x:.1f}" for x in (promised[name], *promised["intervals"][name]))]
        + [f"{100 * x:.1f}" for x in (found[name], *found["intervals"][name])]
        for name in (*FIGURES, "flagged", "roc_auc")
    ]
    title = f"Flights; later periods said to do worse: {bool(promised['later'])}"
    show(title, ["Figure", "Promised", "from", "to", "Found", "from", "to"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    given = parser.parse_args()
    seeds, rows = range(given.first_seed, given.first_seed + given.seeds), []
    introduce()
    with tempfile.TemporaryDirectory() as scratch:
        for name in TABLES:
            sums = np.sum([trial(name, seed, Path(scratch)) for seed in seeds], axis=0)
            widths = (f"{100 * total / len(seeds):.0f}" for total in sums[2:4])
            rows.append([name, *(f"{n:.0f}" for n in sums[:2]), *widths, f"{sums[4]:.0f}"])
            print(*rows[-1], file=sys.stderr)
        header = ["Table", "Recall held", "Precision held", "Width: recall", "precision", "Warned"]
        show(f"Of {len(seeds)} seeds", header, rows)
        flights(Path(scratch))
