"""How each of our programs starts and ends: one line for an error, and a quiet Ctrl-C."""

import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from neurogen_ros.dependencies import not_installed, require_libraries
from neurogen_ros.errors import NeurogenError

INTERRUPTED = 130
# Started through this, a program hears Ctrl-C only once ``run_program`` is ready for it. Before
# that, Python would answer with a traceback. Without nice, env would take a path that has an
# equals sign for a variable.
HOLD_INTERRUPTS = ("env", "--block-signal=INT", "nice", "-n", "0")
_BROKEN_PIPE = 128 + signal.SIGPIPE
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM)
_REPEAT = 0.2  # s
_YOUNG_OBJECTS = 250_000  # between collections: more than a start makes, none of them garbage


@dataclass
class Flag:
    """Set by a signal handler. An Event would deadlock if a second signal came inside its lock."""

    raised: bool = False


def run_program(
    main: Callable[[], int | None], interrupted: Callable[[int], int] = lambda _: INTERRUPTED
) -> NoReturn:
    """Call ``main`` and exit. A signal raises KeyboardInterrupt, but never during a clean-up.

    ``interrupted`` gives the exit status for the number of the first signal.
    """
    signalled: list[int] = []

    def on_signal(number: int, _: Any) -> None:
        # Finalisers, LLVM's callbacks and optional imports can swallow the exception, so an alarm
        # repeats it for as long as nothing is handling one.
        if first := not signalled:
            signalled.append(number)
        signal.setitimer(signal.ITIMER_REAL, _REPEAT)
        if first or (number == signal.SIGALRM and sys.exception() is None):
            raise KeyboardInterrupt

    gc.set_threshold(_YOUNG_OBJECTS)
    # numba would import it to see whether it is running, at a fifteenth of the cost of a start.
    sys.modules.setdefault("coverage", None)  # type: ignore[arg-type]
    _open_closed_streams()
    sys.unraisablehook = lambda lost: None if signalled else sys.__unraisablehook__(lost)
    # Our matrices are tiny, and BLAS's idle threads spin on the cores that the workers need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _log_plainly()
    try:
        _handle_signals(on_signal)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
        require_libraries()
        status = main() or 0
        sys.stdout.flush()
        deferred_signals()
    except BaseException as error:
        deferred_signals()
        if signalled:  # whatever a library turned the interrupt into
            status = interrupted(signalled[0])
        elif isinstance(error, BrokenPipeError):  # as under `| head`
            status = _BROKEN_PIPE
        elif isinstance(error, NeurogenError | OSError | MemoryError | ImportError):
            status = 1
            print(error_line(error), file=sys.stderr)
        else:
            raise
    _handle_signals(signal.SIG_IGN)  # Python drops its own handlers as it shuts down
    _drop_unwritable_output()
    gc.freeze()  # or Python's last collections take half a second over our libraries' objects
    sys.exit(status)


def deferred_signals() -> Flag:
    """From now on, let a signal raise the returned flag, not an exception."""
    received = Flag()
    _handle_signals(lambda *_: setattr(received, "raised", True))
    signal.setitimer(signal.ITIMER_REAL, 0)
    return received


def _handle_signals(handler: Any) -> None:
    for number in _SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, handler)


def end_with(parent: int, number: int = signal.SIGTERM) -> None:
    """Send this process a signal once its parent is gone, even if that was killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os.kill(os.getpid(), number)

    threading.Thread(target=watch, daemon=True).start()


def _open_closed_streams() -> None:
    """Fill their places, or the next file to be opened would get what is printed."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
            os.set_inheritable(getattr(sys, name).fileno(), True)


def _drop_unwritable_output() -> None:
    """Keep Python from failing at it once more as it shuts down."""
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _log_plainly() -> None:
    logger = logging.getLogger("neurogen_ros")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False


def error_line(error: BaseException) -> str:
    """Return the one line that a user gets."""
    text = str(error) or "out of memory"
    if isinstance(error, ImportError):  # a library is there, but too old or in part
        text = str(not_installed(text))
    elif isinstance(error, OSError) and error.strerror:
        text = ": ".join(filter(None, (str(error.filename or ""), error.strerror)))
    return "error: " + "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
