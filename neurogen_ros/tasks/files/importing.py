"""Run a task file as Python would a script, but on fresh copies of the user's modules.

Python's own caches could hold an older text than the one that is digested and kept.
"""

import ast
import atexit
import contextlib
import gc
import importlib
import importlib.abc
import importlib.util
import io
import os
import sys
import threading
import tokenize
from collections.abc import Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FunctionType, ModuleType
from typing import NamedTuple

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import read_bytes
from neurogen_ros.user_code import explaining, is_users

TASK_MODULE = "__task__"  # the task file's ``__name__``
MAX_SOURCE_BYTES = 2**20

_IMPORTING = threading.Lock()


class Source(NamedTuple):
    """The text of a module, and the file that it was read from."""

    path: str  # as messages give it
    location: str  # the same, absolute: its ``__file__``
    text: str

    def encoded(self) -> bytes:
        """Return the text in the encoding that it declares."""
        encoding, _ = tokenize.detect_encoding(
            io.BytesIO(self.text.encode("ascii", "replace")).readline
        )
        return self.text.encode(encoding)

    @property
    def is_package(self) -> bool:
        """Whether it stands for its folder."""
        return os.path.basename(self.path) == "__init__.py"


def read_source(path: Path) -> Source:
    """Read a Python file, whatever its line endings, in its declared encoding or in UTF-8."""
    try:
        text = importlib.util.decode_source(read_bytes(path, MAX_SOURCE_BYTES))
    except (SyntaxError, UnicodeError):
        text = "\0"
    if "\0" in text:
        raise NeurogenError(f"{path}: not UTF-8 text")
    return Source(str(path), str(path.resolve()), text)


def run_task_file(given: Mapping[str, Source]) -> tuple[ModuleType, dict[str, Source]]:
    """Return the task file's module, and the source of it and of the user's modules that it uses.

    Args:
        given: By module name: the task file's source, and any others to take in place of files.
    """
    importer, path = _Importer(given), given[TASK_MODULE].path
    with (
        _IMPORTING,
        _as_a_new_script(Path(given[TASK_MODULE].location).parent, importer),
        explaining(path),
    ):
        module = importlib.import_module(TASK_MODULE)
        for source in importer.used.values():
            _refuse_late_imports(source, importer)
    return module, importer.used


def flush_open_files(module: ModuleType) -> None:
    """Write out the files that a task's modules hold, before those are collected.

    Their names are in a cycle, where Python may close a file before it empties the file's buffer.
    """
    pending, seen = list[object]([module]), set()
    while pending:
        value = pending.pop()
        if id(value) in seen or isinstance(value, type | FunctionType):
            continue
        seen.add(id(value))
        if isinstance(value, io.IOBase):
            with contextlib.suppress(OSError, ValueError):  # it is closed
                value.flush()
        elif not isinstance(value, ModuleType) or isinstance(value.__loader__, _Importer):
            pending += gc.get_referents(value)


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports the user's modules from their text, and keeps that."""

    def __init__(self, given: Mapping[str, Source]) -> None:
        self._given, self.used = given, dict[str, Source]()

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        source = self._given.get(name)
        if source is None and any(known.startswith(f"{name}.") for known in self._given):
            return ModuleSpec(name, None, is_package=True)  # a folder with no __init__.py
        if source is None:
            specs = (finder.find_spec(name, path) for finder in sys.meta_path if finder is not self)
            found = next(filter(None, specs), None)
            if not (found and found.origin and found.origin.endswith(".py")):
                return None
            if not is_users(found.origin):
                return None
            source = read_source(Path(found.origin))
        folders = [os.path.dirname(source.location)] if source.is_package else None
        spec = ModuleSpec(name, self, origin=source.location, loader_state=source)
        spec.has_location, spec.submodule_search_locations = True, folders
        return spec

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        source = self.used[module.__name__] = module.__spec__.loader_state
        exec(compile(source.text, source.path, "exec", dont_inherit=True), vars(module))


@contextlib.contextmanager
def _as_a_new_script(folder: Path, importer: _Importer) -> Iterator[None]:
    # Our programs skip the last garbage collection, but it closes what a user leaves open.
    atexit.register(gc.unfreeze)
    hidden = {name: sys.modules.pop(name) for name in _users_modules()}
    sys.path.insert(0, str(folder))
    sys.meta_path.insert(0, importer)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        for name in {*_users_modules(), *importer.used}:
            sys.modules.pop(name, None)
        sys.modules.update(hidden)
        sys.meta_path.remove(importer)
        sys.path.remove(str(folder))


def _users_modules() -> list[str]:
    def is_theirs(module: ModuleType) -> bool:
        if file := vars(module).get("__file__"):
            return file.endswith(".py") and is_users(file)
        spec = vars(module).get("__spec__")
        folders = spec and spec.origin is None and spec.submodule_search_locations
        return folders == [] or any(map(is_users, folders or ()))

    modules = {n: m for n, m in sys.modules.copy().items() if type(m) is ModuleType}
    return [name for name, module in modules.items() if name != "__main__" and is_theirs(module)]


def _refuse_late_imports(source: Source, importer: _Importer) -> None:
    """A module of the user's that a function imports would be missing from the digest."""
    functions = [n for n in ast.walk(ast.parse(source.text)) if isinstance(n, ast.FunctionDef)]
    for node in (node for function in functions for node in ast.walk(function)):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [TASK_MODULE if node.level else str(node.module)]
        else:
            continue
        if any(importer.find_spec(name.partition(".")[0]) for name in names):
            raise NeurogenError(
                f"{source.path}:{node.lineno}: import your own modules at the top of the file"
            )
