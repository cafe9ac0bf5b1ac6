"""Shows on standard error how far the workers have come."""

import sys
from typing import Any

from tqdm import tqdm

_BAR = "{percentage:3.0f}%|{bar}| {desc}, {elapsed} spent, {remaining} left"


def progress_bar(title: str, total: int, shown: bool) -> Any:
    """Make a bar, which moves only twice a minute unless a person is watching."""
    return tqdm(
        desc=title,
        total=total,
        bar_format=_BAR,
        smoothing=0,
        mininterval=0.2 if sys.stderr.isatty() else 30,
        maxinterval=60,
        disable=not (shown and total),
    )
