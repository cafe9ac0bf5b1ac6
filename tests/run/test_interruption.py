"""Real processes and real signals."""

import errno
import os
import signal
import sys

import pandas as pd
import psutil
import pytest
from support import not_on_windows, posix_signals, run, start, wait_until, write

from elmbench.errors import ElmbenchError

pytestmark = pytest.mark.slow

RUN = ("run", "config.yaml", "--out", "out", "--jobs", "2")


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@posix_signals
@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    ("send", "name", "code"),
    [("killpg", "SIGINT", 130), ("kill", "SIGTERM", 130), ("kill", "SIGKILL", -9)],
)
def test_a_signal_keeps_finished_work_and_leaves_no_worker(gates, send, name, code, jobs):
    gates.set("hold-20")
    # A shell's background job ignores SIGINT, and its children would inherit that.
    process = start(
        *RUN[:-1], jobs, cwd=gates.folder, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)
    )
    assert len(gates.wait_for(finished=6, waiting=jobs)) == jobs
    workers = psutil.Process(process.pid).children(recursive=True)
    getattr(os, send)(process.pid, signal.Signals[name])
    _, err = process.communicate(timeout=60)
    assert process.returncode == code
    assert "Traceback" not in err
    assert ("run the command again to resume" in err) == (code == 130)
    wait_until(lambda: all(map(gone, workers)))
    gates.clear("hold-20")
    resumed = run(gates.folder, gates.config)
    assert (resumed.computed, resumed.reused) == (3, 6)
    gates.assert_equal_to_an_uninterrupted_run()


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_worker_killed_from_outside_costs_nothing(gates, jobs):
    gates.set("hold-10")
    process = start(*RUN[:-1], jobs, cwd=gates.folder)
    psutil.Process(gates.wait_for(finished=3, waiting=jobs)[0]).kill()
    gates.clear("hold-10")
    _, err = process.communicate(timeout=90)
    assert process.returncode == 0, err
    gates.assert_equal_to_an_uninterrupted_run()


@pytest.mark.parametrize(
    ("fault", "cause", "jobs"),
    [
        ("fail", "told to fail", 1),
        ("cancel", "CancelledError: a library gave up", 2),
        ("die", "process died", 1),
        ("die", "process died", 2),
    ],
)
def test_a_bad_task_is_recorded_spares_the_others_and_is_retried(
    gates, elmbench, fault, cause, jobs
):
    gates.set(f"{fault}-10")
    answer = elmbench(*RUN[:-1], jobs)
    assert (answer.code, gates.finished()) == (1, 6)
    assert cause in answer.err
    failures = pd.read_csv(gates.out / "failures.csv")
    assert sorted(failures.fold) == [1, 2, 3]
    assert all(cause in text for text in failures.cause)
    assert "incomplete" in elmbench("report", "--results", "out").out

    gates.clear(f"{fault}-10")
    assert "3 tasks computed, 6 already done" in elmbench(*RUN).err
    assert not (gates.out / "failures.csv").exists()
    gates.assert_equal_to_an_uninterrupted_run()


@posix_signals
def test_a_worker_inside_compiled_code_ends_with_a_killed_runner(gates):
    gates.set("freeze-5")
    process = start(*RUN[:-1], 1, cwd=gates.folder)
    (worker,) = map(psutil.Process, gates.wait_for(finished=0, waiting=1))
    process.kill()
    wait_until(lambda: gone(worker), seconds=30)
    process.communicate(timeout=60)


@pytest.mark.parametrize("when", ["on import", "in a dry run"])
def test_a_cancellation_in_the_runners_own_process_shows_no_traceback(gates, elmbench, when):
    for l in (5, 10, 20):
        gates.set(f"cancel-{l}")
    if when == "on import":
        write(gates.folder / "gated.py", "import asyncio\nraise asyncio.CancelledError")
    answer = elmbench("run", "config.yaml", "--dry-run")
    assert answer.code == (2 if when == "on import" else 1)
    assert "CancelledError" in answer.err.splitlines()[-1]


def test_a_second_run_on_the_folder_waits_for_the_first(gates):
    gates.set("hold-20")
    first = start(*RUN, cwd=gates.folder)
    gates.wait_for(finished=6, waiting=1)
    second = start(*RUN, cwd=gates.folder)
    assert any("Waiting for another run" in line for line in second.stderr)
    gates.clear("hold-20")
    assert "9 tasks computed" in first.communicate(timeout=60)[1]
    assert "0 tasks computed, 9 already done" in second.communicate(timeout=60)[1]
    gates.assert_equal_to_an_uninterrupted_run()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_write_that_the_kernel_cuts_short_leaves_no_result(gates):
    gates.set("hold-20")
    process = start(*RUN, cwd=gates.folder)
    gates.wait_for(finished=6, waiting=2)
    psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (100, 100))
    gates.clear("hold-20")
    _, err = process.communicate(timeout=60)
    assert (process.returncode, gates.finished()) == (1, 6)
    assert "finished work is kept" in err
    assert "Traceback" not in err
    assert not list(gates.out.rglob("*.partial"))
    assert run(gates.folder, gates.config).computed == 3
    gates.assert_equal_to_an_uninterrupted_run()


def test_a_full_disk_is_named(gates, monkeypatch):
    def full(descriptor):
        if gates.finished() >= 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(ElmbenchError, match="No space left on device"):
            run(gates.folder, gates.config)
    assert run(gates.folder, gates.config).reused == 2


@not_on_windows("launchers are among the children")
def test_one_job_has_one_worker_of_its_own(gates):
    gates.set("hold-20")
    process = start(*RUN[:-1], 1, cwd=gates.folder)
    held = gates.wait_for(finished=6, waiting=1)
    children = psutil.Process(process.pid).children(recursive=True)
    workers = [c.pid for c in children if "reap" not in " ".join(c.cmdline())]
    gates.clear("hold-20")
    process.communicate(timeout=60)
    assert (workers, process.returncode) == (held, 0)


def test_overdue_tasks_are_named_while_they_run_but_not_one_that_waits_its_turn(gates):
    gates.set("hold-20")
    assert gates.overdue_notes(start(*RUN, cwd=gates.folder), 2) == [
        f"Note: gated on glass0 (fold {fold}, seed 0, l=20)" for fold in (1, 2)
    ]


def test_report_tells_how_far_a_run_is(gates, elmbench):
    gates.set("hold-20")
    process = start(*RUN[:-1], 1, cwd=gates.folder)
    gates.wait_for(finished=6, waiting=1)
    wait_until(lambda: "6 of 9" in elmbench("report", "--results", "out").err)
    out = elmbench("report", "--results", "out").out
    assert "the run is still going, with 6 of 9 tasks done" in out
    process.kill()
    process.communicate(timeout=60)
    answer = elmbench("report", "--results", "out")
    assert "the last run ended with 6 of 9" in answer.err
    assert "still going" not in answer.out


@posix_signals
@pytest.mark.parametrize(
    ("module", "in_worker", "jobs"),
    [
        *((module, False, 1) for module in ("click", "numpy")),
        *((module, True, jobs) for module in ("psutil", "scipy") for jobs in (1, 2)),
    ],
)
def test_ctrl_c_while_modules_load_shows_no_traceback(gates, monkeypatch, module, in_worker, jobs):
    # A worker loads psutil as it starts, and SciPy with its first task.
    hook = f"""
import os, signal, sys, time
class Hook:
    def find_spec(self, name, *rest):
        if name == {module!r} and (os.getpid() != os.getpgrp()) == {in_worker}:
            sys.meta_path.remove(self)
            try:
                os.unlink("once")
            except FileNotFoundError:
                return
            try:
                os.killpg(0, signal.SIGINT)
                time.sleep(0.5)
            except KeyboardInterrupt:
                raise ImportError("as an extension module would put it")
sys.meta_path.insert(0, Hook())
"""
    site = write(gates.folder / "site/sitecustomize.py", hook).parent
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    gates.set("once")
    gates.set("hold-20")
    process = start(
        *RUN[:-1], jobs, cwd=gates.folder, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)
    )
    _, err = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in err, err.count("Interrupted")) == (130, False, 1), (
        err
    )
