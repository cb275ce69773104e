"""Hand functions to numba, with a cache on disk that is writable and never stale."""

import atexit
import contextlib
import fcntl
import hashlib
import logging
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import IO, Any

import numba
import numba.cpython.hashing  # it defines the only symbols that cached code would lack
import platformdirs
from numba.core import caching
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

import neurogen_ros.compiled.lowering  # noqa: F401  (it teaches numba the lanes)
from neurogen_ros.compiled.inlining import InlinedCompiler

# Every package that defines a kernel, or a constant that one could use.
KERNEL_PACKAGES = ("formats", "compiled", "network", "encodings", "plants", "tasks")

# Kernels never allocate, so they do without reference counts, which would dominate short calls.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_LONGEST_TURN = 60.0  # s that a process waits for another to compile a kernel


def dispatcher(
    function: Callable[..., Any], *, on_disk: bool = False, ours: bool = True, **options: Any
) -> Any:
    """Return numba's version of a function, which compiles when it is first called.

    On disk a function goes by its qualified name, so each that a factory makes needs its own.
    A function that is not ``ours`` holds a user's code, which is too short to announce.
    """
    if options.get("forceinline"):
        options["pipeline_class"] = InlinedCompiler
    compiled = numba.njit(**_OPTIONS | options)(function)
    if on_disk:
        with global_compiler_lock:  # or two threads could restore each other's setting
            users_folder = numba.config.CACHE_DIR
            numba.config.CACHE_DIR = cache_folder()  # a cache reads this as it is made
            try:
                compiled._cache = _DispensableCache(function, ours=ours)
            finally:
                numba.config.CACHE_DIR = users_folder
        compiled.compile = _in_turn(
            compiled.compile, f"{function.__module__}.{function.__qualname__}"
        )
    return compiled


def _in_turn(compile_or_load: Callable[[Any], Any], name: str) -> Callable[[Any], Any]:
    """Have processes that need a kernel at once wait for the first, and load what it compiles."""

    def in_turn(signature: Any) -> Any:
        # numba's lock comes first, or two threads could each hold one and wait for the other.
        with global_compiler_lock, contextlib.ExitStack() as held:
            with contextlib.suppress(OSError):  # as on a full disk
                _await_lock(held.enter_context(Path(cache_folder(), f"{name}.lock").open("a")))
            return compile_or_load(signature)

    return in_turn


def _await_lock(file: IO[str]) -> None:
    """Take a lock, or go on without it, since whoever holds it may have been suspended."""
    deadline = time.monotonic() + _LONGEST_TURN
    while time.monotonic() < deadline:
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(0.01)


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
            # numba would ready the whole compiler, which takes longer than all the rest of this.
            rtsys.initialize(context)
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
        "Compiling kernels, which takes up to half a minute; later starts reuse them."
    )
