"""Hand functions to numba, with a cache on disk that is writable and never stale."""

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
from typing import Any

import numba
import platformdirs
from numba.core import caching
from numba.core.runtime import rtsys

import neurogen_ros.compiled.lowering  # noqa: F401  (it teaches numba the lanes)

# Every package that defines a kernel, or a constant that one could use.
KERNEL_PACKAGES = ("formats", "compiled", "network", "encodings", "plants", "tasks")

# Kernels never allocate, so they do without reference counts, which would dominate short calls.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def dispatcher(
    function: Callable[..., Any], *, on_disk: bool = False, ours: bool = True, **options: Any
) -> Any:
    """Return numba's version of a function, which compiles when it is first called.

    On disk a function goes by its qualified name, so each that a factory makes needs its own.
    A function that is not ``ours`` holds a user's code: it may use all of numba, and is short.
    """
    compiled = numba.njit(**_OPTIONS | options)(function)
    if on_disk:
        users_folder = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = cache_folder()  # a cache reads this as it is made
        try:
            compiled._cache = _DispensableCache(function, ours=ours)
        finally:
            numba.config.CACHE_DIR = users_folder
    return compiled


@cache
def cache_folder() -> str:
    """Return a folder named for the source of all kernels.

    numba notices a change only in a kernel's own file, not in the files of what it calls.
    """
    digest = hashlib.sha256(f"{numba.config.BOUNDSCHECK}".encode())
    for package in KERNEL_PACKAGES:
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

    def __init__(self, function: Callable[..., Any], *, ours: bool) -> None:
        super().__init__(function)
        self._ours = ours

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # numba would add a pickle of the closure, which differs in each process.
        return signature, codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # Readying the whole compiler is a quarter of a start, and kernels need none of it.
            if self._ours:
                rtsys.initialize(context)
            else:
                context.refresh()
            loaded = self._load_overload(signature, context)
            # Two processes that add different signatures at once can give them one file.
            if loaded and loaded.signature.args != tuple(signature):
                raise LookupError
        except Exception:  # unpickling has many errors for a file that is cut short
            loaded = None
            with contextlib.suppress(OSError):
                self.flush()
        if loaded is None and self._ours:
            _announce_compiling()
        return loaded

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            super().save_overload(signature, result)
        except RuntimeError:  # Ctrl-C fell in LLVM's callback, so there is no code to save
            pass
        except Exception as error:  # or the index is damaged, and could not be replaced
            _report_unsaved(getattr(error, "strerror", "a file there is damaged"))


@cache
def _report_unsaved(reason: str) -> None:
    logging.getLogger(__name__).warning(
        "Cannot write to %s (%s), so the next start will compile again.", cache_folder(), reason
    )


@cache
def _announce_compiling() -> None:
    logging.getLogger(__name__).info(
        "Compiling kernels, which takes about half a minute; later starts reuse them."
    )
