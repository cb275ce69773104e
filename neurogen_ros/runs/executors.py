"""Where a study's runs are carried out: this machine's cores, or a Dask cluster."""

import logging
import multiprocessing
import os
import signal
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager

from neurogen_ros.errors import NeurogenError
from neurogen_ros.process import end_with
from neurogen_ros.settings.schema import Settings

_log = logging.getLogger(__name__)


def open_executor(settings: Settings) -> AbstractContextManager[Executor]:
    """Return an executor that, however it is left, leaves no work running."""
    return _cluster(settings.scheduler) if settings.scheduler else _processes(settings.cores)


@contextmanager
def _processes(count: int) -> Iterator[Executor]:
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _serve, (os.getpid(),))
    try:
        yield pool
    except BrokenProcessPool:
        raise NeurogenError("a worker process died; it may have run out of memory") from None
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        pool.shutdown()


def _serve(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and ends us
    logging.getLogger("neurogen_ros").setLevel(logging.ERROR)
    end_with(parent, signal.SIGKILL)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise NeurogenError('scheduler: this needs Dask: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NeurogenError(f"scheduler: cannot reach {address}: {error}") from None
    with client:
        if not client.nthreads():
            _log.info("Waiting for a worker to join %s", address)
        try:
            yield client.get_executor(pure=False)
        except KilledWorker as error:
            raise NeurogenError(f"scheduler: {error}") from None
