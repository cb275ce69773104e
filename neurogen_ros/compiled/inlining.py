"""Compile a function that only kernels call no further than they need it.

numba would make machine code of each such function, though only its copy within a kernel ever runs.
"""

from collections.abc import Callable
from typing import Any

from numba.core import codegen, compiler


class InlinedCompiler(compiler.Compiler):
    """numba's own pipeline, into a library that is only ever linked into others."""

    def compile_extra(self, func: Callable[..., Any]) -> Any:
        """Compile a Python function."""
        self.state.library = _LinkedLibrary(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


class _LinkedLibrary(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Leave that to the passes over the whole module, which follow."""
        module.data_layout = self._codegen._data_layout

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # which keeps a copy
        for function in self.get_defined_functions():
            function.linkage = "available_externally"  # of which LLVM makes no code
        super()._finalize_final_module()
