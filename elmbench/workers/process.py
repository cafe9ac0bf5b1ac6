"""Calls a function in a child process, which may crash, leak or hang without harm to its parent.

Dask's workers and each starting process import this module, so it loads nothing heavy.
"""

import atexit
import faulthandler
import gc
import os
import pickle
import signal
import sys
import threading
import time
import traceback
import warnings
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache, partial
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from typing import IO, Any, cast

import cloudpickle
import psutil

from elmbench.errors import describe

TRIES = 2  # a first death may be a kill from outside, or the fault of an earlier task
MOST_GROWTH = 300e6  # bytes since its first task, at which a worker is replaced

_THREAD_COUNTS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS", "NUMEXPR_NUM_THREADS"),
)
# Where glibc's own limits end up. Until then it hands back each freed array, and asks for it anew.
_KEPT_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}


@dataclass(frozen=True)
class Failure:
    """Says why a call gave no result."""

    cause: str
    details: str = ""
    circumstances: tuple[str, ...] = ()
    may_pass: bool = False  # whether another try could go otherwise


WORKER_DIED = Failure(
    "the worker process died: a crash, a kill, or too little memory", may_pass=True
)


def pack(value: Any) -> bytes:
    """Pickle a value, in such a way that closures travel too."""
    return cast(bytes, cloudpickle.dumps(value))


def unpack(reply: bytes) -> Any:
    """Give the value that a worker sent, or a `Failure` if this process cannot rebuild it."""
    try:
        return pickle.loads(reply)
    except Exception as error:  # as when the worker has another release of elmbench
        return Failure(describe(error))


@cache
def exit_quickly() -> None:
    """Skip the last search for garbage, which takes 0.2 s once the libraries are loaded."""
    atexit.register(gc.freeze)


class WorkerProcess:
    """Runs one call at a time, and is replaced when it dies, leaks or outgrows `memory` bytes."""

    def __init__(self, memory: float | None = None) -> None:
        self.killed = False
        self._memory = memory
        self._turn = threading.Lock()
        self._process: Popen[bytes] | None = None
        self._pid = self._first_size = 0

    def call(self, function: bytes, *arguments: bytes) -> bytes:
        """Call a packed function with packed arguments, and give its packed value or `Failure`."""
        with self._turn:
            for _ in range(TRIES):
                if self.killed:
                    break
                try:
                    return self._exchange([function, *arguments])
                except (OSError, EOFError, pickle.UnpicklingError):
                    if not self._process:  # it could not be started
                        raise
                    self._stop()
                except BaseException:  # Ctrl-C, after which nobody waits for the reply
                    _kill_tree(self._process)
                    raise
        return pack(WORKER_DIED)

    def kill(self) -> None:
        """End the worker for good, with any processes that it has started. Any thread may."""
        self.killed = True
        while not self._turn.acquire(timeout=0.01):
            _kill_tree(self._process)
        try:
            self._stop()
        finally:  # or the call at exit would wait for ever
            self._turn.release()

    def _exchange(self, parts: list[bytes]) -> bytes:
        if self._process and self._process.poll() is not None:  # it was killed while idle
            self._stop()
        process = self._process or self._start()
        _send(parts, cast(IO[bytes], process.stdin))
        reply: bytes = pickle.load(cast(IO[bytes], process.stdout))
        size = _size(self._pid)
        self._first_size = self._first_size or size
        if size > self._first_size + MOST_GROWTH:
            self._stop()
        return reply

    def _start(self) -> Popen[bytes]:
        process = _python("serve", stdout=PIPE)
        self._process, self._first_size = process, 0
        _REAPER.watch(process.pid)
        atexit.register(self.kill)
        # In a virtual environment on Windows, `process` is only a launcher that starts the worker.
        self._pid = pickle.load(cast(IO[bytes], process.stdout))
        if self._memory:
            limit = (process, self._pid, self._memory)
            threading.Thread(target=_limit, args=limit, daemon=True).start()
        return process

    def _stop(self) -> None:
        if self._process:
            _end(self._process)
            self._process = None


class _Reaper:
    """A small process that kills the workers if this one is killed outright.

    A worker cannot do that itself while compiled code holds its interpreter's lock.
    """

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._process: Popen[bytes] | None = None

    def watch(self, pid: int) -> None:
        with self._turn, suppress(OSError):  # a worker that is idle ends without it
            if self._process is None or self._process.poll() is not None:
                self._process = _python("reap", stdout=DEVNULL, stderr=DEVNULL)
                atexit.register(_end, self._process)
            _send(pid, cast(IO[bytes], self._process.stdin))


_REAPER = _Reaper()


def _python(function: str, **streams: Any) -> Popen[bytes]:
    """Start a function of this module in a new process, with one thread for linear algebra."""
    # Not multiprocessing, which would run the user's script again, and which a Dask worker may
    # not use.
    command = [sys.executable, "-P", "-c", f"from {__name__} import {function}; {function}()"]
    settings = dict.fromkeys(_THREAD_COUNTS, "1") | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with ExitStack() as stack:
        if sys.platform != "win32":  # the child inherits the hold, until it can ignore Ctrl-C
            before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        return Popen(command, stdin=PIPE, env=_KEPT_MEMORY | dict(os.environ) | settings, **streams)


def _end(process: Popen[bytes]) -> None:
    """Close a child's input, which tells it to exit, and kill it if it does not."""
    # Not `communicate`, which on Windows needs a thread, and cannot have one at exit.
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()
    try:
        process.wait(timeout=2)
    except TimeoutExpired:
        _kill_tree(process)
        process.wait()


def _size(pid: int) -> int:
    with suppress(psutil.Error):  # Windows and macOS deny access to a process that is ending
        return int(psutil.Process(pid).memory_info().rss)
    return 0


def _limit(process: Popen[bytes], pid: int, memory: float) -> None:
    while process.poll() is None:
        if _size(pid) > memory:
            _kill_tree(process)
        time.sleep(0.1)


def _kill_tree(process: Popen[bytes] | None) -> None:
    if process is not None and process.poll() is None:
        with suppress(psutil.Error):
            _kill_with_children(psutil.Process(process.pid))


def _kill_with_children(process: Any) -> None:
    for each in [*process.children(recursive=True), process]:
        with suppress(psutil.Error):
            each.kill()


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def reap() -> None:
    """Be the reaper: collect process ids until the parent is gone, then kill those processes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    workers = []
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        while True:
            with suppress(psutil.Error):  # these objects notice if an id has been used again
                workers.append(psutil.Process(pickle.load(sys.stdin.buffer)))
    for worker in workers:
        with suppress(psutil.Error):
            _kill_with_children(worker)


def serve() -> None:
    """Be a worker: answer the calls on standard input until it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its workers itself
    exit_quickly()
    with os.fdopen(os.dup(0), "rb") as calls, os.fdopen(os.dup(1), "wb") as replies:
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)  # so that a method cannot read the calls
        os.dup2(2, 1)  # and what it prints does not mix with the replies
        sys.stdout = sys.stderr  # on Windows it was made for a pipe's narrow encoding
        if sys.platform != "win32":  # a fork that kept the pipes open would hide a death
            for pipe in (calls, replies):
                os.register_at_fork(after_in_child=partial(os.dup2, nowhere, pipe.fileno()))
        faulthandler.enable()
        try:
            _send(os.getpid(), replies)
            while calls.peek(1):
                _send(_answer(pickle.load(calls)), replies)
        except (OSError, EOFError, pickle.UnpicklingError):  # the parent is gone
            os._exit(1)


def _answer(parts: list[bytes]) -> bytes:
    """Make one call. Whatever it raises, even SystemExit or CancelledError, is its failure."""
    warnings.showwarning = _show_warning
    try:
        function, *arguments = map(pickle.loads, parts)
        parts.clear()  # a second copy of the rows
        return pack(function(*arguments))
    except BaseException as error:
        notes, passing = getattr(error, "__notes__", ()), isinstance(error, OSError | MemoryError)
        return pack(Failure(describe(error), traceback.format_exc(), tuple(notes), passing))


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    _say_once(" ".join(str(message).split()))


@cache
def _say_once(message: str) -> None:
    # A method may warn in each of thousands of fits.
    print(f"\nWarning: {message}", file=sys.stderr)
