"""The everyday functions of ``math`` that numba lacks, or that take longer than a robot's step."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from neurogen_ros.compiled.cache import inlined

_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(10, -1, -1))  # Taylor's
# Pi in two parts, of which the first has so few bits that a multiple of it is exact.
_PI_HEAD = float(np.float32(math.pi))
_PI_TAIL = math.pi - _PI_HEAD + math.sin(math.pi)


@inlined
def _sine_past(angle: float, half_turns: float) -> float:
    """Return the sine of what is left of an angle, at most a right angle, within 1e-15."""
    rest = angle - half_turns * _PI_HEAD - half_turns * _PI_TAIL
    total = 0.0
    for index in range(len(_SINE)):
        total = total * (rest * rest) + _SINE[index]
    return total * rest


@inlined
def _sign_after(half_turns: float) -> float:
    return 1.0 if np.rint(half_turns * 0.5) == half_turns * 0.5 else -1.0


def _sin(angle: float) -> float:
    half_turns = np.rint(angle * (1 / math.pi))
    return _sign_after(half_turns) * _sine_past(angle, half_turns)


def _cos(angle: float) -> float:
    half_turns = np.rint(angle * (1 / math.pi) + 0.5)
    return _sign_after(half_turns) * _sine_past(angle, half_turns - 0.5)


def _hypot(first: float, second: float, third: float = 0.0) -> float:
    return math.sqrt(first * first + second * second + third * third)


def _dist(first: Sequence[float], second: Sequence[float]) -> float:
    if len(first) != len(second):
        raise ValueError
    square = 0.0
    for index in range(len(first)):
        square += (first[index] - second[index]) ** 2
    return math.sqrt(square)


def _fmod(value: float, divisor: float) -> float:
    return float(np.fmod(value * 1.0, divisor * 1.0))


def _remainder(value: float, divisor: float) -> float:
    return float(value - divisor * np.rint(value / divisor))


def _isclose(first: float, second: float, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return abs(first - second) <= max(rel_tol * max(abs(first), abs(second)), abs_tol)


def _prod(values: Sequence[float]) -> float:
    product = 1.0
    for value in values:
        product *= value
    return product


def _fsum(values: Sequence[float]) -> float:
    return float(sum(values))


def _log(value: float, base: float = math.e) -> float:
    return math.log(value) / math.log(base)


SUBSTITUTES: dict[Any, Callable[..., Any]] = {
    math.sin: _sin,
    math.cos: _cos,
    math.hypot: _hypot,
    math.fsum: _fsum,
    math.log: _log,
    math.dist: _dist,
    math.fmod: _fmod,
    math.remainder: _remainder,
    math.isclose: _isclose,
    math.prod: _prod,
}
