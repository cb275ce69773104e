"""Compile kernels once, into a cache that is writable and never stale."""

import atexit
import contextlib
import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching, event

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])

# Every package that defines a kernel, or a constant that one could use.
_KERNEL_PACKAGES = ("settings", "compiled", "network", "plants", "tasks", "encodings")

# Kernels never allocate, so they do without reference counts, which would dominate short calls.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: FunctionT) -> FunctionT:
    """Compile a function that Python calls, and keep it on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = cache_folder()  # a cache reads this as it is made
    try:
        compiled._cache = _DispensableCache(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    return cast(FunctionT, compiled)


def inlined(function: FunctionT) -> FunctionT:
    """Compile a function that only kernels call, into each of them."""
    return cast(
        FunctionT, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    )


def template(function: FunctionT) -> FunctionT:
    """Expand a function that takes kernels as arguments in its caller, which can then be cached."""
    return cast(FunctionT, numba.njit(inline="always", **_OPTIONS)(function))


@cache
def cache_folder() -> str:
    """Return a folder named for the source of all kernels.

    numba notices a change only in a kernel's own file, not in the files of what it calls.
    """
    digest = hashlib.sha256(f"{numba.config.BOUNDSCHECK}".encode())
    for package in _KERNEL_PACKAGES:
        for path in sorted((Path(__file__).parents[1] / package).rglob("*.py")):
            digest.update(path.read_bytes())
    root = numba.config.CACHE_DIR or platformdirs.user_cache_dir("neurogen_ros")
    folder = os.path.join(root, digest.hexdigest()[:16])
    try:
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = tempfile.mkdtemp(prefix="neurogen_ros-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


class _DispensableCache(caching.FunctionCache):
    """A cache whose damaged file or full disk costs only a compilation."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling has many errors for a file that is cut short
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            super().save_overload(signature, result)
        except Exception as error:  # or the index is damaged, and could not be replaced
            _report_unsaved(getattr(error, "strerror", "a file there is damaged"))


@cache
def _report_unsaved(reason: str) -> None:
    logging.getLogger(__name__).warning(
        "Cannot write to %s (%s), so the next start will compile again.", cache_folder(), reason
    )


class _Announcer(event.Listener):
    """Explains the pause when the first of our kernels is compiled rather than loaded."""

    announced = False

    def on_start(self, started: event.Event) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("neurogen_ros")
        if ours and not self.announced:
            self.announced = True
            logging.getLogger(__name__).info(
                "Compiling kernels, which takes up to half a minute; later starts reuse them."
            )

    def on_end(self, ended: event.Event) -> None:
        """Nothing follows a compilation."""


event.register("numba:compile", _Announcer())
