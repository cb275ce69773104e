"""How each of our programs starts and ends: one line for an error, and a quiet Ctrl-C."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from neurogen_ros.errors import NeurogenError

INTERRUPTED = 130
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass
class Flag:
    """Set by a signal handler. An Event would deadlock if a second signal came inside its lock."""

    raised: bool = False


def run_program(main: Callable[[], int | None], *, interrupted: int = INTERRUPTED) -> NoReturn:
    """Call ``main`` and exit. Only the first signal raises KeyboardInterrupt, to spare clean-up."""
    signalled = Flag()

    def on_signal(*_: Any) -> None:
        if not signalled.raised:
            signalled.raised = True
            raise KeyboardInterrupt

    def on_unraisable(unraisable: Any) -> None:
        # Python drops an exception that is raised in a finaliser or in one of LLVM's callbacks.
        if unraisable.exc_type is KeyboardInterrupt:
            signalled.raised = False
            signal.signal(signal.SIGALRM, on_signal)
            signal.setitimer(signal.ITIMER_REAL, 0.01)
        elif not signalled.raised:
            sys.__unraisablehook__(unraisable)

    for number in _SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, on_signal)
    sys.unraisablehook = on_unraisable
    # Our matrices are tiny, and BLAS's idle threads spin on the cores that the workers need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _log_plainly()
    try:
        status = main() or 0
    except BaseException as error:
        if signalled.raised:  # whatever a library turned the interrupt into
            status = interrupted
        elif isinstance(error, NeurogenError | OSError | MemoryError):
            status = 1
            print(f"error: {_one_line(error)}", file=sys.stderr)
        else:
            raise
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    sys.exit(status)


def deferred_signals() -> Flag:
    """From now on, let a signal raise the returned flag, not an exception."""
    received = Flag()
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: setattr(received, "raised", True))
    return received


def end_with(parent: int, number: int = signal.SIGTERM) -> None:
    """Send this process a signal once its parent is gone, even if that was killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os.kill(os.getpid(), number)

    threading.Thread(target=watch, daemon=True).start()


def _log_plainly() -> None:
    logger = logging.getLogger("neurogen_ros")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False


def _one_line(error: BaseException) -> str:
    text = str(error) or "out of memory"
    if isinstance(error, OSError) and error.strerror:
        text = ": ".join(filter(None, (str(error.filename or ""), error.strerror)))
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
