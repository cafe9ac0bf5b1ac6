"""A real Dask scheduler and workers, which each test starts on loopback."""

import json
import socket
import subprocess
import sys
import time
from functools import partial

import pandas as pd
import psutil
import pytest
from distributed import Client
from support import (
    blobs,
    environment,
    not_on_windows,
    plan_of,
    posix_signals,
    rows_of,
    run,
    start,
    stored_rows,
    wait_until,
    write,
    write_keel,
)

from elmbench.workers.cluster import run_on_cluster, worker_memory

pytestmark = pytest.mark.slow


class Cluster:
    """No nanny restarts its workers, so a worker that is lost stays lost."""

    def __init__(self, home):
        self.home, self.processes = home, []

    def open(self):
        file = self.home / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", "0", "--scheduler-file", str(file))
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, *options, threads=1):
        return self._dask("worker", self.address, f"--nthreads={threads}", "--no-nanny", *options)

    def start_run(self, gates):
        options = "--out", "out", "--cluster", self.address
        self.processes.append(start("run", "config.yaml", *options, cwd=gates.folder))
        return self.processes[-1]

    def _dask(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.processes.append(subprocess.Popen(command, cwd=self.home, env=environment(), **quiet))
        return self.processes[-1]


@pytest.fixture
def unopened_cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    for process in cluster.processes:
        with process:
            process.kill()


@pytest.fixture
def cluster(unopened_cluster):
    unopened_cluster.open()
    return unopened_cluster


def finish(process, code=0):
    _, err = process.communicate(timeout=180)
    assert (process.returncode, "Traceback" in err) == (code, False), err
    return err


@not_on_windows("a launcher stands between the processes")
def test_same_results_without_shared_files_and_with_a_worker_killed(gates, cluster):
    data = write_keel(gates.folder / "own.dat", *blobs())
    text = gates.config.replace("glass0", "own.dat").replace(
        "split:", "  de-welm: {C: [1, 16], l: 20}\nsplit:"
    )
    run(gates.folder, text, "local")
    gates.set("hold-10")
    workers = [cluster.add_worker().pid for _ in range(2)]
    process = cluster.start_run(gates)
    wait_until(lambda: list(gates.folder.glob("waiting-*")))
    # From here on, neither the data nor the method's code can be read from disk.
    data.unlink()
    write(gates.folder / "gated.py", "raise SystemExit")
    held = psutil.Process(int(next(gates.folder.glob("waiting-*")).name.split("-")[1]))
    assert held.ppid() in workers
    held.parent().kill()
    wait_until(lambda: not held.is_running() or held.status() == psutil.STATUS_ZOMBIE)
    gates.clear("hold-10")
    finish(process)
    pd.testing.assert_frame_equal(stored_rows(gates.out), stored_rows(gates.folder / "local"))


@pytest.mark.parametrize(
    ("fault", "threads", "limit"), [("die", 1, "0"), ("die", 2, "0"), ("grow", 1, "800MiB")]
)
def test_a_task_that_crashes_or_outgrows_the_limit_fails_alone(
    gates, cluster, fault, threads, limit
):
    gates.set(f"{fault}-10")
    worker = cluster.add_worker("--memory-limit", limit, threads=threads)
    assert "3 task(s) of gated on glass0: the worker process died" in finish(
        cluster.start_run(gates), 1
    )
    assert (gates.finished(), worker.poll()) == (6, None)
    gates.clear(f"{fault}-10")
    assert "3 tasks computed, 6 already done" in finish(cluster.start_run(gates))
    gates.assert_equal_to_an_uninterrupted_run()


@not_on_windows("calls the C library's sleep")
def test_a_call_that_holds_the_gil_may_outlast_the_worker_ttl(gates, unopened_cluster, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL", "5s")
    unopened_cluster.open()
    workers = [unopened_cluster.add_worker() for _ in range(2)]
    gates.set("stall")
    finish(unopened_cluster.start_run(gates))
    assert not (gates.folder / "stall").exists()
    assert [worker.poll() for worker in workers] == [None, None]


def test_the_run_waits_for_workers_and_names_only_the_task_that_is_running(gates, cluster):
    gates.set("hold-20")
    process = cluster.start_run(gates)
    wait_until(lambda: (gates.out / "manifest.json").exists())
    cluster.add_worker()
    (note,) = gates.overdue_notes(process, 1)
    assert note in [f"Note: gated on glass0 (fold {fold}, seed 0, l=20)" for fold in (1, 2, 3)]


@pytest.mark.parametrize(("threads", "fewest", "most"), [(1, 32, 70), (40, 100, 180)])
def test_the_work_that_is_out_follows_the_size_of_the_cluster(
    gates, cluster, threads, fewest, most
):
    sent, ahead, done = [], [], []

    class Grown(Client):
        """Counts so many threads once the run is under way; real ones would each need a process."""

        def nthreads(self):
            return {"all": threads if done else 1}

        def submit(self, *arguments, key, **options):
            if key.startswith("task"):
                sent.append(key)
            return super().submit(*arguments, key=key, **options)

    cluster.add_worker()
    plan = plan_of(gates.folder, gates.config + "seeds: 20")
    tasks, fold_for = plan.tasks(), partial(rows_of, plan)
    with Grown(cluster.address, set_as_default=False) as client:
        for task, result in run_on_cluster(tasks, fold_for, client, lambda task: None):
            ahead.append(len(sent) - len(done))
            done.append(task)
            assert task.block in result.text
            if len(done) == 1:
                time.sleep(2)  # a slow disk
    assert (len(done), set(done)) == (180, set(tasks))
    assert fewest <= max(ahead) <= most


@posix_signals
def test_the_task_of_a_runner_that_has_gone_is_killed_and_blocks_no_later_run(gates, cluster):
    gates.set("freeze-5")
    cluster.add_worker()
    for stop in (subprocess.Popen.terminate, subprocess.Popen.kill):
        process = cluster.start_run(gates)
        (pid,) = gates.wait_for(finished=0, waiting=1)
        stop(process)
        process.communicate(timeout=60)
        wait_until(lambda pid=pid: not psutil.pid_exists(pid), seconds=30)
        gates.clear(f"waiting-{pid}")
    gates.clear("freeze-5")
    assert "9 tasks computed" in finish(cluster.start_run(gates))


def test_a_lost_scheduler_ends_the_run_and_keeps_finished_work(gates, cluster):
    run(gates.folder, gates.config.replace("[5, 10, 20]", "[5, 10]"))
    write(gates.folder / "config.yaml", gates.config)
    gates.set("hold-20")
    cluster.add_worker()
    process = cluster.start_run(gates)
    wait_until(lambda: list(gates.folder.glob("waiting-*")))
    cluster.scheduler.kill()
    assert "lost the Dask scheduler" in finish(process, 1)
    gates.clear("hold-20")
    assert run(gates.folder, gates.config).reused == 6


@pytest.mark.filterwarnings("ignore")
def test_no_scheduler_is_bad_input(gates, elmbench):
    with socket.socket() as ours:  # bound but not listening, so that the port is surely ours
        ours.bind(("127.0.0.1", 0))
        answer = elmbench("run", "config.yaml", "--cluster", f"127.0.0.1:{ours.getsockname()[1]}")
    assert answer.code == 2
    assert "no Dask scheduler" in answer.err
    assert "no Dask scheduler" in elmbench("run", "config.yaml", "--cluster", "what://x").err


def test_the_smallest_memory_counts_even_on_the_seventh_worker():
    class FiveByDefault:
        """As distributed 2025.4 answers."""

        def scheduler_info(self, n_workers=5):
            limits = [8e9] * 5 + [0, 2e9]
            listed = limits if n_workers == -1 else limits[:n_workers]
            return {
                "workers": {n: {"memory_limit": m, "nthreads": 2} for n, m in enumerate(listed)}
            }

    assert worker_memory(FiveByDefault()) == pytest.approx((0.95 * 2e9 - 100 * 2**20) / 2)
