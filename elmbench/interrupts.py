"""Ends the program quietly on Ctrl-C and SIGTERM, whatever it is doing at that moment."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

INTERRUPTED = 130


class Resumable(KeyboardInterrupt):
    """An interruption of a run, whose text says how to resume it."""


@contextmanager
def ending_quietly() -> Iterator[None]:
    """Exit with one line if the block is interrupted.

    Any error after the signal counts, since a library that is being imported may turn the signal
    into one.
    """
    received = []

    def interrupt(number: int, frame: FrameType | None) -> None:
        received.append(number)
        raise KeyboardInterrupt

    def lost(unraisable: "sys.UnraisableHookArgs") -> None:
        # The signal met a finaliser, which cannot pass it on. Soon that will have ended.
        if isinstance(unraisable.exc_value, KeyboardInterrupt):
            _again_soon()
        elif not received:
            usual_hook(unraisable)

    numbers = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) != signal.SIG_IGN]
    usual_handlers = {number: signal.signal(number, interrupt) for number in numbers}
    usual_hook, sys.unraisablehook = sys.unraisablehook, lost
    try:
        yield
    except BaseException as error:
        if not received and not isinstance(error, KeyboardInterrupt):
            raise
        # A second signal would break into the clean-up at exit.
        usual_handlers = (
            dict.fromkeys(usual_handlers, signal.SIG_DFL) if received else usual_handlers
        )
        kept = f" Finished work is kept: {error}." if isinstance(error, Resumable) else ""
        print(f"Interrupted.{kept}", file=sys.stderr)
        sys.exit(INTERRUPTED)
    finally:
        sys.unraisablehook = usual_hook
        for number, handler in usual_handlers.items():
            signal.signal(number, handler)


def _again_soon() -> None:
    import threading

    timer = threading.Timer(0.05, signal.raise_signal, [signal.SIGTERM])
    timer.daemon = True
    timer.start()
