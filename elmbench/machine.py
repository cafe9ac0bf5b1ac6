"""Measures the machine that this process runs on: its CPU time, its memory and its hardware."""

import os
import platform
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import psutil
from threadpoolctl import threadpool_info

from elmbench.errors import InputError
from elmbench.fingerprint import digest

WINDOWS_TICK = 1 / 64  # seconds; `get_clock_info` claims 100 ns

WORKER_BYTES = 200 * 2**20  # Python with NumPy, SciPy and scikit-learn loaded


class FineClock(threading.local):
    """A thread's CPU time, where the system counts that only in whole ticks.

    Between two readings it advances by the time that passed, but by at most one tick more than
    the system counted. So short work is not free, and a long wait is not work.
    """

    def __init__(self, counted: Callable[[], float], passed: Callable[[], float]) -> None:
        self._counted, self._passed = counted, passed
        self._last, self._seconds = (counted(), passed()), 0.0

    def __call__(self) -> float:
        """Give the thread's CPU seconds since an arbitrary moment."""
        counted, passed = self._counted(), self._passed()
        self._seconds += min(passed - self._last[1], counted - self._last[0] + WINDOWS_TICK)
        self._last = counted, passed
        return self._seconds


#: The CPU seconds of the calling thread. Only the difference of two readings has a meaning.
cpu_seconds: Callable[[], float] = (
    FineClock(time.thread_time, time.perf_counter) if sys.platform == "win32" else time.thread_time
)


def available_bytes() -> float:
    """Give the free memory, within the limit of a container or a batch job if there is one."""
    return min([float(psutil.virtual_memory().available), *memory_limits()])


def memory_limits(
    membership: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> Iterator[float]:
    """Yield the memory limits of this process's cgroup and each one above it, in version 1 or 2.

    A container may see its own group at the root, under another name than it is listed by.
    """
    lines = membership.read_text().splitlines() if membership.exists() else []
    for _, controllers, name in (line.split(":", 2) for line in lines):
        if controllers and "memory" not in controllers.split(","):
            continue
        group = PurePosixPath(name.lstrip("/"))
        file = "memory.limit_in_bytes" if controllers else "memory.max"
        for level in (group, *group.parents):
            with suppress(OSError, ValueError):  # no such group here, or "max"
                yield float((root / controllers / level / file).read_text())


def room_to_grow() -> float:
    """Give the bytes that this process can still take, within `ulimit` too."""
    process = psutil.Process()
    used = process.memory_info()
    rooms = [psutil.virtual_memory().available, *(cap - used.rss for cap in memory_limits())]
    if psutil.LINUX:
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                rooms.append(limit - taken)
    return float(max(min(rooms), 0))


def machine() -> dict[str, Any]:
    """Describe the hardware and BLAS, for the manifest."""
    keys = ("internal_api", "version", "architecture")
    blas = [info for info in threadpool_info() if info["user_api"] == "blas"]
    return _hardware() | {
        "memory_gb": round(psutil.virtual_memory().total / 2**30, 1),
        "blas": sorted({" ".join(str(info[k]) for k in keys if k in info) for info in blas}),
    }


@cache
def machine_id() -> str:
    """Give a short hash of the hardware.

    Each result row has it, since a run may be resumed elsewhere or shared out over a cluster.
    """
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
    """Count how many times `needed` bytes fit in `memory`, and refuse work that does not fit."""
    if needed > memory:
        raise InputError(
            f"{what} needs about {needed / 2**30:,.1f} GB, but {memory / 2**30:,.1f} GB are "
            "available; use fewer hidden nodes or rows"
        )
    return int(memory // needed)
