"""Compile a task file's ``reward`` and ``done`` into one function of the table."""

import random
import warnings
from collections.abc import Callable
from types import BuiltinFunctionType, CellType, FunctionType, ModuleType
from typing import Any

import numpy as np

from neurogen_ros.compiled.jit import dispatcher
from neurogen_ros.compiled.lanes import WIDTH
from neurogen_ros.errors import NeurogenError
from neurogen_ros.tasks.files import rewriting
from neurogen_ros.tasks.files.definition import TaskCode
from neurogen_ros.tasks.files.mistakes import explained
from neurogen_ros.tasks.files.readers import FLAT, MAX_TURNS, memory_reader, robot_reader
from neurogen_ros.tasks.files.standard import (
    HELPERS,
    SUBSTITUTES,
    EndlessLoopError,
    UnlikePythonError,
)
from neurogen_ros.tasks.files.table import GOING, REWARD, Layout
from neurogen_ros.tasks.files.variables import refuse_unset_variables
from neurogen_ros.user_code import codes_within, fingerprint, place_of, references

_LONGEST_TUPLE = 1000  # numba's limit
# As in Python: dividing by zero or indexing past an end is an error, and a list can be made.
_AS_IN_PYTHON: dict[str, Any] = {"error_model": "python", "boundscheck": True, "_nrt": True}
_INLINED = _AS_IN_PYTHON | {"forceinline": True, "no_cpython_wrapper": True}


class CompiledStep:
    """The user's code for one step of every running lane.

    Attributes:
        address: Of the compiled function, which takes the table as a flat array.
        has_loops: Whether it could take any time.

    Raises:
        NeurogenError: if it cannot be compiled, with the file and the line.
    """

    def __init__(self, code: TaskCode, layout: Layout) -> None:
        self._code, self.has_loops = code, False
        # Two compiled functions with one name would be taken for each other, on disk and in LLVM.
        shown = [(own.name, own.kind.__name__, own.length) for own in layout.shown]
        self._tag = fingerprint((code.digest, code.functions, shown))
        self._sources = {source.path: source for source in code.sources.values()}
        self._codes = {
            (path, plain): changed
            for path, source in self._sources.items()
            for plain, changed in rewriting.rewritten(source).items()
        }
        self._compiled: dict[FunctionType, Any] = {}
        hooks = {"done": _NEVER}
        for name in code.functions.keys() & {"reward", "done"}:
            if not self._is_theirs(code.functions[name]):
                raise code.fault(name, f"{name} must be a plain function of your own")
            hooks[name] = self._frozen(code.functions[name], ())
        step = _step_of(layout, **hooks)
        step.__qualname__ = f"task_step_{self._tag}"
        self._call = dispatcher(
            step, on_disk=True, ours=False, **_AS_IN_PYTHON | {"boundscheck": False}
        )
        try:
            with warnings.catch_warnings(action="ignore"):
                self._call.compile((FLAT,))
        except Exception as error:  # numba has many kinds, and some of Python's own escape it
            raise explained(
                error, code, layout, [own.__code__ for own in self._compiled]
            ) from error
        [result] = self._call.overloads.values()
        self.address: int = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)

    def own_failure(self, table: Any) -> NeurogenError | None:
        """Make a step that failed again, and describe the failure if Python would not have it."""
        try:
            self._call(table.ravel())
        except EndlessLoopError as error:
            place = "{}:{}".format(*error.args)
            return NeurogenError(f"{place}: this loop has not ended after {MAX_TURNS:,} turns")
        except UnlikePythonError as error:
            return self._code.fault("reward", str(error))
        except Exception:  # plain Python will give it a line
            pass
        return None

    def _frozen(self, value: Any, callers: tuple[FunctionType, ...]) -> Any:
        """Return a value that the user's code refers to, in a form that numba takes."""
        if self._is_theirs(getattr(value, "py_func", None)):  # as under numba.njit
            value = value.py_func
        if self._is_theirs(value):
            if value in callers:
                raise NeurogenError(f"{place_of(value)}: {value.__name__} calls itself; use a loop")
            if value not in self._compiled:
                self._compiled[value] = self._compile(value, (*callers, value))
            return self._compiled[value]
        if isinstance(value, ModuleType):
            return ModuleType(value.__name__)  # to be given the attributes that are used
        if isinstance(value, BuiltinFunctionType) and value in SUBSTITUTES:
            return dispatcher(SUBSTITUTES[value], **_INLINED)
        return _as_tuple(value)

    def _is_theirs(self, value: Any) -> bool:
        if not isinstance(value, FunctionType):
            return False
        return (value.__code__.co_filename, value.__code__) in self._codes

    def _compile(self, function: FunctionType, callers: tuple[FunctionType, ...]) -> Any:
        path = function.__code__.co_filename
        refuse_unset_variables(self._sources[path], function.__code__)
        code = self._codes[path, function.__code__]
        used = {name for own in codes_within(code) for name in own.co_names}
        self.has_loops |= not used.isdisjoint(rewriting.LOOP_TESTS)
        names: dict[str, Any] = {}
        for name, value in references(function).items():
            if _is_random(value):
                problem = "may not draw random numbers; setup can, and keep them in memory"
                raise NeurogenError(f"{place_of(function)}: {function.__name__} {problem}")
            names[name] = self._frozen(value, callers)
            owner, _, attribute = name.rpartition(".")
            if owner:
                setattr(names[owner], attribute, names[name])
        names |= HELPERS
        names["__name__"] = __name__  # a cached function imports its module as it is loaded
        cells = tuple(CellType(names.get(name)) for name in code.co_freevars)
        # numba muddles keyword-only arguments, so they become ordinary ones.
        count = code.co_argcount + code.co_kwonlyargcount
        code = code.replace(co_argcount=count, co_kwonlyargcount=0)
        given = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
        copy = FunctionType(code, names, None, tuple(map(_as_tuple, given)), cells)
        copy.__qualname__ = f"{function.__name__}_{len(self._compiled)}_{self._tag}"
        return dispatcher(copy, **_INLINED)


def _never(robot: Any, memory: Any) -> bool:
    return False


_NEVER = dispatcher(_never, **_INLINED)


def _step_of(layout: Layout, reward: Any, done: Any) -> Callable[[Any], None]:
    robot_at, memory_at = robot_reader(layout), memory_reader(layout)

    def step(table: Any) -> None:
        for lane in range(WIDTH):
            if table[GOING * WIDTH + lane]:
                robot, memory = robot_at(table, lane), memory_at(table, lane)
                earned = reward(robot, memory)
                table[REWARD * WIDTH + lane] += earned
                ended = done(robot, memory)
                if ended is not None and ended:
                    table[GOING * WIDTH + lane] = 0.0

    return step


def _is_random(value: Any) -> bool:
    """Compiled code would draw from a generator that no seed reaches."""
    owner = getattr(value, "__self__", value)
    generators = random.Random, np.random.RandomState, np.random.Generator
    return value is random or value is np.random or isinstance(owner, generators)


def _as_tuple(value: Any) -> Any:
    """Return a list or a range as a tuple, which numba takes as a constant."""
    is_short_range = isinstance(value, range) and len(value) <= _LONGEST_TUPLE
    return tuple(map(_as_tuple, value)) if type(value) in (list, tuple) or is_short_range else value
