"""How often new rows get a warning of drift: under the training law, and with other units."""

import argparse
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from common import introduce, show
from scipy.special import expit

import elmbench

KINDS = ("plain", "groups", "seasons", "daily weather", "many levels")
LENGTHS = (30, 300, 3000, 30_000)
UNITS: dict[str, Callable[[pd.Series], pd.Series]] = {
    "divided by 60": lambda values: values / 60,
    "times 1,000": lambda values: values * 1000,
    "times 2.2": lambda values: values * 2.2,
    "Celsius as Fahrenheit": lambda values: 1.8 * values + 32,
}
SHAPES = (  # from a standard normal value to a column's
    lambda z: z.round(2),
    lambda z: (20 + 6 * z).round(1),
    lambda z: np.exp(3 + 0.8 * z).round(2),
    lambda z: np.floor(np.exp(1 + 0.6 * z)),
)


@dataclass(frozen=True)
class Law:
    """A made-up kind of table. The class depends most on x0, and not at all on the last column."""

    kind: str
    seed: int

    def rows(self, n: int, draw: int, days: tuple[int, int] = (0, 365)) -> pd.DataFrame:
        """Each draw has other rows, other groups and, with dates, another year."""
        fixed, rng = np.random.default_rng(self.seed), np.random.default_rng([self.seed, draw])
        width, visits, phase = fixed.integers(4, 13), fixed.integers(3, 12), fixed.random()
        Z, day = rng.normal(size=(n, width)), np.sort(rng.integers(*days, size=n))
        who = rng.permutation(n) // visits
        if self.kind == "groups":
            Z = 0.95 * rng.normal(size=(n, width))[who] + 0.3 * Z
        if self.kind == "seasons":
            season = np.sqrt(2) * np.sin(2 * np.pi * (day / 365 + phase))
            Z[:, :2] = 0.85 * season[:, None] + 0.5 * Z[:, :2]
        if self.kind == "daily weather":
            Z[:, 1] = rng.normal(size=365)[day]
        n_levels = 300 if self.kind == "many levels" else 5
        chances = 1 / np.arange(1, n_levels + 1)
        level = rng.choice(n_levels, n, p=chances / chances.sum())
        log_odds = 1.5 * Z[:, 0] + 0.8 * Z[:, 1] + 0.4 * Z[:, 2] - fixed.uniform(2.5, 4.5)
        log_odds += 0.6 * fixed.normal(size=n_levels)[level]
        shapes = fixed.integers(len(SHAPES), size=width)
        frame = pd.DataFrame({f"x{k}": SHAPES[s](Z[:, k]) for k, s in enumerate(shapes)})
        frame = frame.rename(columns={f"x{width - 1}": "idle"})
        frame["x2"] = frame["x2"].mask(rng.random(n) < 0.1)
        frame["kind"] = [f"type {number}" for number in level]
        if self.kind == "groups":
            frame["patient"] = [f"P{draw}-{number:05}" for number in who]
        if self.kind in ("seasons", "daily weather"):
            frame["date"] = pd.Timestamp(2000 + draw, 1, 1) + pd.to_timedelta(day, "D")
        return frame.assign(label=(rng.random(n) < expit(log_odds)).astype(int))


def drift_warnings(model: elmbench.Model, rows: pd.DataFrame) -> list[str]:
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.predict(rows)
    texts = (str(warning.message) for warning in caught)
    return [text for text in texts if "has shifted" in text or "are flagged" in text]


def trial(law: Law, **options: object) -> dict[str, bool]:
    n_rows = (600, 1500, 3000)[law.seed % 3]
    model = elmbench.fit(law.rows(n_rows, 0), target="label", recall=0.8, folds=3, **options)
    found = {}
    for draw, n in enumerate(LENGTHS, 1):
        found[f"The training law, {n:,} rows: any warning"] = drift_warnings(
            model, law.rows(n, draw)
        )
    start = 30 * (law.seed // len(KINDS) % 12)
    month = law.rows(1000, 7, (start, start + 30))
    found["The training law, 1,000 rows of one month: any warning"] = drift_warnings(model, month)
    broken = model.evaluate(law.rows(3000, 8))["kept"] is False
    found["The training law, 3,000 rows: the promise is called broken"] = broken
    for n in (50, 500):
        rows = law.rows(n, 9)
        for name, change in UNITS.items():
            said = drift_warnings(model, rows.assign(x0=change(rows.x0)))
            found[f"The main column {name}, {n} rows: it is named"] = "'x0'" in "".join(said)
    said = drift_warnings(model, rows.assign(idle=rows.idle / 60))
    found["An idle column divided by 60, 500 rows: it is named"] = "'idle'" in "".join(said)
    return {case: bool(outcome) for case, outcome in found.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true", help="Fit one small weighted ELM instead.")
    given = parser.parse_args()
    quick = {"method": "welm-w1", "set": {"C": 64, "l": 40}, "jobs": 1} if given.quick else {}
    warnings.simplefilter("ignore")
    introduce()
    counts: dict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys(KINDS, 0))
    for seed in range(given.first_seed, given.first_seed + given.tables):
        law = Law(KINDS[seed % len(KINDS)], seed)
        for case, outcome in trial(law, **quick).items():
            counts[case][law.kind] += outcome
        print(seed, end=" ", file=sys.stderr, flush=True)
    rows = [[case, sum(each.values()), *each.values()] for case, each in counts.items()]
    show(f"Of {given.tables} tables", ["New rows", "All", *KINDS], rows)
