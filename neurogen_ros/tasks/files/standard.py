"""What compiled task files get in place of the functions of Python and of ``math``.

numba lacks some, and gives NaN where others would raise. A few take longer than a robot's step.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from neurogen_ros.compiled.cache import inlined
from neurogen_ros.tasks.files.readers import fma, is_whole, must_stop, uniform


class EndlessLoopError(Exception):
    """A loop made too many turns, or was halted. The arguments are its file and its line."""


class UnlikePythonError(Exception):
    """Compiled code cannot give what Python would. The argument says what to write instead."""


_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(10, -1, -1))  # Taylor's
_PI_TAIL = math.sin(math.pi)  # what math.pi lacks of pi


@inlined
def _sine_past(angle: float, half_turns: float) -> float:
    """Return the sine of what is left of an angle, at most a right angle, within 1e-15."""
    rest = fma(half_turns, -_PI_TAIL, fma(half_turns, -math.pi, angle))
    square = rest * rest
    # Two short chains, since the robot's next step waits for the result.
    even, odd = _SINE[0], _SINE[1]
    for index in range(2, len(_SINE) - 1, 2):
        even = fma(even, square * square, _SINE[index])
        odd = fma(odd, square * square, _SINE[index + 1])
    sine: float = fma(odd, square, fma(even, square * square, _SINE[-1])) * rest
    return min(max(sine, -1.0), 1.0)  # rounding may not take it out of asin's domain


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


def _dist(one: Sequence[float], other: Sequence[float]) -> float:
    first, second = uniform(one), uniform(other)
    if len(first) != len(second):
        raise ValueError
    square = 0.0
    for index in range(len(first)):
        square += (first[index] - second[index]) ** 2
    return math.sqrt(square)


def _fmod(value: float, divisor: float) -> float:
    if not divisor:
        raise ValueError
    return float(np.fmod(value * 1.0, divisor * 1.0))


def _remainder(value: float, divisor: float) -> float:
    return float(value - divisor * np.rint(value / divisor))


def _isclose(first: float, second: float, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return abs(first - second) <= max(rel_tol * max(abs(first), abs(second)), abs_tol)


def _prod(values: Sequence[float]) -> float:
    product = 1.0
    for value in uniform(values):
        product *= value
    return product


def _fsum(values: Sequence[float]) -> float:
    return float(sum(uniform(values)))


def _log(value: float, base: float = math.e) -> float:
    if value <= 0 or base <= 0:
        raise ValueError
    return math.log(value) / math.log(base)


def _sqrt(value: float) -> float:
    if value < 0:
        raise ValueError
    return math.sqrt(value)


def _cbrt(value: float) -> float:
    return math.copysign(abs(value) ** (1 / 3), value)


def _factorial(value: int) -> float:
    return float(np.rint(math.gamma(value + 1)))


def _float(value: float) -> float:
    return value * 1.0


def _power(base: float, exponent: float) -> float:
    if is_whole(base) and is_whole(exponent) and exponent < 0:
        raise UnlikePythonError("a whole number has a negative power; write 2.0 ** k, not 2 ** k")
    return base**exponent


def _math_pow(base: float, exponent: float) -> float:
    result = math.pow(base * 1.0, exponent * 1.0)
    if not math.isfinite(result):
        raise ValueError
    return result


def _goes_on() -> bool:
    if must_stop(0):
        raise EndlessLoopError("", 0)
    return True


def _checked(function: Callable[[float], float]) -> Callable[[float], float]:
    def checked(value: float) -> float:
        result = function(value)
        if math.isfinite(value) and not math.isfinite(result):
            raise ValueError
        return result

    checked.__qualname__ = f"checked_{function.__name__}"
    return checked


_PARTIAL = "acos acosh asin atanh cosh exp expm1 gamma log10 log1p log2 sinh"  # of limited domain

HELPERS: dict[str, Any] = {
    "_EndlessLoop": EndlessLoopError,
    "_must_stop": must_stop,
    "_uniform": uniform,
    **{own.__name__: inlined(own) for own in (_float, _power, _goes_on)},
}
SUBSTITUTES: dict[Any, Callable[..., Any]] = {
    **{getattr(math, name): _checked(getattr(math, name)) for name in _PARTIAL.split()},
    math.sqrt: _sqrt,
    math.cbrt: _cbrt,
    math.pow: _math_pow,
    math.factorial: _factorial,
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
