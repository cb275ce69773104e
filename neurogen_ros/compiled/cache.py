"""Mark functions as kernels, which are compiled once and then cached.

numba is imported when the first of them is used. So a module can hold both options and kernels,
and still serve ``--help`` at once.
"""

import functools
from collections.abc import Callable
from typing import Any, cast


def kernel[FunctionT: Callable[..., Any]](function: FunctionT) -> FunctionT:
    """Compile a function that Python calls, and keep it on disk."""
    return cast(FunctionT, _Deferred(function, on_disk=True))


def inlined[FunctionT: Callable[..., Any]](function: FunctionT) -> FunctionT:
    """Compile a function that only kernels call, into each of them."""
    return cast(FunctionT, _Deferred(function, forceinline=True, no_cpython_wrapper=True))


def template[FunctionT: Callable[..., Any]](function: FunctionT) -> FunctionT:
    """Expand a function that takes kernels as arguments in its caller, which can then be cached."""
    return cast(FunctionT, _Deferred(function, inline="always"))


class _Deferred:
    """Stands for a numba dispatcher, with the three attributes by which numba knows one."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        functools.update_wrapper(self, function)
        self.py_func, self.targetoptions = function, options

    def __call__(self, *arguments: Any) -> Any:
        return self._dispatcher(*arguments)

    @property
    def _numba_type_(self) -> Any:
        return self._dispatcher._numba_type_

    @functools.cached_property
    def _dispatcher(self) -> Any:
        from neurogen_ros.compiled.jit import dispatcher

        return dispatcher(self.py_func, **self.targetoptions)
