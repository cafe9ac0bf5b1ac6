"""Memory limits, from trees laid out as Linux's documentation of control groups gives them."""

import pytest
from support import write

from elmbench.machine import memory_limits

SLURM = "slurm/uid_7/job_9"


@pytest.mark.parametrize(
    ("membership", "files", "limits"),
    [
        (
            f"0::/{SLURM}/step_0\n",
            {f"{SLURM}/step_0/memory.max": "max", f"{SLURM}/memory.max": "2048"},
            [2048],
        ),
        (
            f"5:cpu,cpuacct:/other\n4:memory:/{SLURM}\n0::/\n",
            {
                f"memory/{SLURM}/memory.limit_in_bytes": "4096",
                "memory/slurm/memory.limit_in_bytes": "1024",
                "memory/other/memory.limit_in_bytes": "1",
            },
            [4096, 1024],
        ),
        ("4:memory:/docker/abc\n", {"memory/memory.limit_in_bytes": "512"}, [512]),
        ("0::/\n", {"memory.max": "256"}, [256]),
        ("0::/user.slice\n", {"user.slice/memory.max": "max"}, []),
        (None, {}, []),
    ],
    ids=["v2 job", "v1 job", "v1 container", "v2 container", "no limit", "not Linux"],
)
def test_the_own_group_and_those_above_it_count(tmp_path, membership, files, limits):
    for name, limit in files.items():
        write(tmp_path / "fs" / name, limit + "\n")
    if membership:
        write(tmp_path / "cgroup", membership)
    assert list(memory_limits(tmp_path / "cgroup", tmp_path / "fs")) == limits
