"""The hardware that this process runs on."""

import os
import platform
from functools import cache
from pathlib import Path
from typing import Any

import psutil
from threadpoolctl import threadpool_info

from elmbench.fingerprint import digest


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
