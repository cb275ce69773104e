"""Users' own functions: which code is theirs, whether it has changed, and where it went wrong."""

import contextlib
import dis
import hashlib
import importlib.util
import numbers
import os
import random
import sysconfig
import traceback
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.episodes import LARGEST_MEASURE

_NOT_THEIRS = (sysconfig.get_path("stdlib") + os.sep, os.path.dirname(__file__) + os.sep, "<frozen")
_DEEPEST = 40  # levels of objects within objects


def is_users(path: str) -> bool:
    """Return whether a file belongs neither to Python, to an installed library nor to us."""
    installed = {"site-packages", "dist-packages"} & set(path.split(os.sep))
    return not (installed or path.startswith(_NOT_THEIRS))


def codes_within(code: CodeType) -> Iterator[CodeType]:
    """Yield some code, and that of each function defined in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_within(constant)


def references(function: FunctionType) -> dict[str, Any]:
    """Return the values that a function takes from outside, with dotted names for modules'."""
    codes, found = list(codes_within(function.__code__)), {}
    attributes = sorted({name for code in codes for name in code.co_names})

    def add(name: str, value: Any, above: tuple[ModuleType, ...] = ()) -> None:
        found[name] = value
        if isinstance(value, ModuleType) and value not in above:
            own = vars(value)
            for attribute in attributes:
                if attribute in own and _is_lasting(own[attribute], value):
                    add(f"{name}.{attribute}", own[attribute], (*above, value))

    for code in codes:
        for step in dis.get_instructions(code):
            if step.opname == "LOAD_GLOBAL" and step.argval in function.__globals__:
                add(step.argval, function.__globals__[step.argval])
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # it is not set yet
            add(name, cell.cell_contents)
    return found


def fingerprint(value: Any, known_files: Collection[str] = (), folder: str = "") -> str:
    """Return a digest of a value, and of all the user's code and data that it leads to.

    Code from ``known_files`` counts by its place, since its bytes vary with Python's version. A
    path counts from ``folder``, so that a copy of that gives the same digest.
    """
    digest, seen = hashlib.sha256(), dict[int, Any]()

    def add(item: Any, depth: int) -> None:
        if item is None or isinstance(item, numbers.Number | str | bytes):
            shown = item.removeprefix(folder) if isinstance(item, str) else item
            digest.update(repr(shown).encode() + b",")
        elif isinstance(item, set | frozenset):
            add(sorted(fingerprint(member, known_files, folder) for member in item), depth + 1)
        elif isinstance(item, tuple) or (id(item) not in seen and depth < _DEEPEST):
            seen[id(item)] = item  # held, so that its id is not given to another
            digest.update(f"{type(item).__name__}(".encode())
            for part in _parts(item, known_files, outermost=not depth):
                add(part, depth + 1)
            digest.update(b")")

    add(value, 0)
    return digest.hexdigest()[:16]


def is_finite(value: Any, limit: float = LARGEST_MEASURE) -> bool:
    """Return whether a value is one number, by default one that a measure can hold."""
    return isinstance(value, numbers.Real | np.bool_) and abs(value) < limit  # type: ignore[operator]


def place_of(function: Any) -> str:
    """Return the file and line of a function, or a word for any other callable."""
    function = getattr(function, "func", function)  # as of a partial
    code = getattr(function, "__code__", None) or getattr(function.__call__, "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else "fitness"


@contextlib.contextmanager
def explaining(place: str) -> Iterator[None]:
    """Turn a mistake in the user's code into one line, at its last frame there or at ``place``."""
    try:
        yield
    except NeurogenError:
        raise
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if is_users(f.filename)]
        words = f"{type(error).__name__}: {error}".removesuffix(": ")
        if isinstance(error, SyntaxError) and error.filename:
            place, words = f"{error.filename}:{error.lineno or 1}", f"SyntaxError: {error.msg}"
        elif frames:
            place = f"{frames[-1].filename}:{frames[-1].lineno}"
        raise NeurogenError(f"{place}: {' '.join(words.split()):.300}") from error


def _is_lasting(value: Any, module: ModuleType) -> bool:
    """Leave out a library's changing state, such as ``sys.argv``."""
    constant = isinstance(value, numbers.Number | tuple | np.ndarray | ModuleType)
    return constant or callable(value) or is_users(vars(module).get("__file__") or "<frozen")


def _parts(value: Any, known_files: Collection[str], *, outermost: bool) -> Any:
    """Return what a value is made of."""
    match value:
        case tuple() | list():
            return value
        case Mapping():
            return value.items()
        case np.ndarray() if not value.dtype.hasobject:
            return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
        case os.PathLike():
            return [os.fspath(value)]
        case random.Random() | np.random.RandomState() if _is_shared(value):
            return []
        case CodeType():
            return value.co_code, value.co_consts, value.co_names
        case FunctionType(__code__=code):
            if code.co_filename in known_files or is_users(code.co_filename) or outermost:
                body = _span(code) if code.co_filename in known_files else (code, _imported(code))
                defaults = value.__defaults__, value.__kwdefaults__
                return body, defaults, references(value), vars(value)
            return value.__qualname__, vars(value).get("__wrapped__")
        case type():
            own = [
                item
                for base in value.__mro__
                if _is_users_class(base)
                for item in vars(base).items()
            ]
            return value.__qualname__, [(n, v) for n, v in own if callable(v) or n[:2] != "__"]
        case ModuleType():
            return [value.__name__]
        case property():
            return [value.fget]
    if wrapped := getattr(value, "__wrapped__", None) or getattr(value, "__func__", None):
        return wrapped, getattr(value, "__self__", None)
    try:
        return [value.__reduce_ex__(4)]  # its state, as copying would take it
    except Exception:  # a lock, a file or the like
        return []


def _is_shared(generator: Any) -> bool:
    """Libraries' objects refer to these two, which each process seeds anew."""
    draws: tuple[Any, ...] = random.random, np.random.random
    return any(generator is draw.__self__ for draw in draws)


def _span(code: CodeType) -> tuple[Any, ...]:
    """Tell apart the functions of one name in a file, even on one line."""
    places = [
        (line, start) for line, _, start, end in code.co_positions() if line and start and end
    ]
    within_line = min(places, default=code.co_consts)  # in Python 3.12, `lambda: 1` has no columns
    return code.co_qualname, code.co_firstlineno, code.co_name == "<lambda>" and within_line


def _imported(code: CodeType) -> list[bytes]:
    """Return the text of the user's modules that a function imports as it runs."""
    steps = (step for own in codes_within(code) for step in dis.get_instructions(own))
    texts = []
    for name in (step.argval for step in steps if step.opname == "IMPORT_NAME"):
        with contextlib.suppress(ImportError, ValueError, OSError):
            spec = importlib.util.find_spec(name)
            if spec and spec.origin and is_users(spec.origin):
                texts.append(Path(spec.origin).read_bytes())
    return texts


def _is_users_class(kind: type) -> bool:
    functions = [value for value in vars(kind).values() if isinstance(value, FunctionType)]
    named = kind.__module__ in ("__main__", "__task__")
    return named or any(is_users(function.__code__.co_filename) for function in functions)
