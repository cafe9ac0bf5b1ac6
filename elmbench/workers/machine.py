"""The hardware that this process runs on, and how many workers fit in its memory."""

import os
import platform
from functools import cache
from pathlib import Path
from typing import Any

import psutil
from threadpoolctl import threadpool_info

from elmbench.errors import InputError
from elmbench.fingerprint import digest

WORKER_BYTES = 200 * 2**20  # Python with NumPy, SciPy and scikit-learn loaded


def machine() -> dict[str, Any]:
    """The hardware and BLAS, for the manifest."""
    keys = ("internal_api", "version", "architecture")
    blas = [info for info in threadpool_info() if info["user_api"] == "blas"]
    return _hardware() | {
        "memory_gb": round(psutil.virtual_memory().total / 2**30, 1),
        "blas": sorted({" ".join(str(info[k]) for k in keys if k in info) for info in blas}),
    }


@cache
def machine_id() -> str:
    """Stands in each row, since a run may be resumed elsewhere or shared out over a cluster."""
    return f"m{digest(_hardware())[:7]}"  # the letter keeps a spreadsheet from seeing a number


def _hardware() -> dict[str, Any]:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": next(names, None) or platform.processor(),
        "cores": os.cpu_count(),
    }


def how_many_fit(what: str, needed: float, memory: float) -> int:
    """Refuse work that needs more than `memory`."""
    if needed > memory:
        raise InputError(
            f"{what} needs about {needed / 2**30:,.1f} GB, but {memory / 2**30:,.1f} GB are "
            "available; use fewer hidden nodes or rows"
        )
    return int(memory // needed)
