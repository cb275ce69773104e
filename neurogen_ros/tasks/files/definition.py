"""What a task file defines."""

import difflib
import inspect
import keyword
import os
import re
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from neurogen_ros.errors import NeurogenError, nearest
from neurogen_ros.plants import PLANTS
from neurogen_ros.tasks.files.importing import (
    TASK_MODULE,
    Source,
    flush_open_files,
    read_source,
    run_task_file,
)
from neurogen_ros.user_code import fingerprint

MAX_MEMORY = 64
DEFAULT_PLANT = "khepera"

_ARGUMENTS = {
    "reward": ("robot", "memory"),
    "done": ("robot", "memory"),
    "setup": ("start", "memory", "random"),
    "fitness": ("measures",),
}
_CONSTANTS = ("MEMORY", "INPUTS", "LAMPS", "PLANT")
_SETS = re.compile(r"(?:def +)?(\w+)")  # the name with which a line begins


class TaskCode:
    """A task file, once it has been run and its names checked.

    Attributes:
        sources: Of the file and of the user's modules that it imports, by module name.
        functions: Those of ``reward``, ``done``, ``setup`` and ``fitness`` that it has.
        digest: Of the sources, and of every value that those functions use.

    Raises:
        NeurogenError: for a mistake, with its file and line.
    """

    def __init__(self, sources: Mapping[str, Source]) -> None:
        module, self.sources = run_task_file(sources)
        weakref.finalize(self, flush_open_files, module)
        self.path, names = self.sources[TASK_MODULE].path, vars(module)
        lines = enumerate(self.sources[TASK_MODULE].text.split("\n"), 1)
        self._lines = {own[1]: number for number, line in lines if (own := _SETS.match(line))}
        self._refuse_misspellings(names)
        if "reward" not in names:
            raise NeurogenError(f"{self.path}: a task file must define reward(robot, memory)")
        self.functions = {n: self._function(n, names[n]) for n in _ARGUMENTS if n in names}
        self.memory = self._names("MEMORY", names.get("MEMORY", ()))
        self.inputs, self.lamps = (
            self._in_memory(n, names.get(n, ())) for n in ("INPUTS", "LAMPS")
        )
        self.names_plant = "PLANT" in names
        self.plant = str(names.get("PLANT", DEFAULT_PLANT))
        if self.plant not in PLANTS:
            problem = f"no plant {self.plant!r}; the nearest is {nearest(self.plant, PLANTS)}"
            raise self.fault("PLANT", problem)
        texts = sorted((name, source.text) for name, source in self.sources.items())
        defined = self.functions, self.memory, self.inputs, self.lamps, self.plant
        self.digest = fingerprint(
            (texts, defined),
            [own.path for own in self.sources.values()],
            os.path.dirname(self.sources[TASK_MODULE].location),
        )

    @classmethod
    def read(cls, path: Path) -> "TaskCode":
        """Load a file."""
        return cls({TASK_MODULE: read_source(path)})

    def __reduce__(self) -> tuple[Any, ...]:
        return TaskCode, (self.sources,)

    def place(self, name: str) -> str:
        """Return the file, and the line at which it sets a name."""
        return f"{self.path}:{self._lines[name]}" if name in self._lines else self.path

    def fault(self, name: str, problem: str) -> NeurogenError:
        """Describe a problem with one of the file's names."""
        return NeurogenError(f"{self.place(name)}: {problem}")

    def copies(self) -> dict[Path, bytes]:
        """Return the content of each file, by where it must lie for the task file to find it."""
        copies = {}
        for name, source in self.sources.items():
            parts = Path(self.path).stem if name == TASK_MODULE else name.replace(".", "/")
            file = f"{parts}/__init__.py" if source.is_package else f"{parts}.py"
            copies[Path(file)] = source.encoded()
        return copies

    def _refuse_misspellings(self, names: Mapping[str, Any]) -> None:
        """A name that is nearly one of ours, and that nothing uses, would be ignored."""
        text, ours = self.sources[TASK_MODULE].text, (*_ARGUMENTS, *_CONSTANTS)
        for name in names.keys() - ours:
            alike = _ARGUMENTS if callable(names[name]) else _CONSTANTS
            unset = {own.lower(): own for own in alike if own not in names}
            meant = difflib.get_close_matches(name.lower(), unset, n=1, cutoff=0.75)
            unused = len(re.findall(rf"(?<![.\w]){name}\b(?!\.)", text)) == 1
            parked = re.match(rf"({'|'.join(ours)})[_\d]", name)  # as is fitness_old
            if meant and unused and not parked and self.place(name) != self.path:
                raise self.fault(name, f"nothing uses {name}; did you mean {unset[meant[0]]}?")

    def _function(self, name: str, value: Any) -> Callable[..., Any]:
        try:
            inspect.signature(value).bind(*_ARGUMENTS[name])
        except (TypeError, ValueError):
            wanted = f"{name}({', '.join(_ARGUMENTS[name])})"
            raise self.fault(name, f"{name} must be a function {wanted}") from None
        function: Callable[..., Any] = getattr(value, "py_func", value)  # as under numba.njit
        return function

    def _in_memory(self, constant: str, value: Any) -> tuple[str, ...]:
        names = self._names(constant, value)
        if unknown := [name for name in names if name not in self.memory]:
            raise self.fault(constant, f"{constant} has {unknown[0]!r}, which is not in MEMORY")
        return names

    def _names(self, constant: str, value: Any) -> tuple[str, ...]:
        names = (value,) if isinstance(value, str) else value  # ("battery") lacks its comma
        if not isinstance(names, tuple | list) or not all(map(_is_plain_name, names)):
            raise self.fault(
                constant, f'{constant} must be a tuple of names, as ("battery", "laps")'
            )
        if len(set(names)) < len(names):
            raise self.fault(constant, f"{constant} has a name twice")
        if len(names) > MAX_MEMORY:
            raise self.fault(constant, f"{constant} is past the limit of {MAX_MEMORY} names")
        return tuple(names)


def _is_plain_name(name: Any) -> bool:
    plain = isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)
    return plain and not name.startswith("_") and len(name) <= 100
