"""How much memory there is to use."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil


def available_bytes() -> float:
    """Free memory, within the limit of a container or a batch job if there is one."""
    return min([float(psutil.virtual_memory().available), *memory_limits()])


def memory_limits(
    membership: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> Iterator[float]:
    """Those of this process's control group and of each group above it, in version 1 and 2.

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
    rooms = [psutil.virtual_memory().available, *(own - used.rss for own in memory_limits())]
    if psutil.LINUX:
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                rooms.append(limit - taken)
    return float(max(min(rooms), 0))
