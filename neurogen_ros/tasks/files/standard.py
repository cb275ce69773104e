"""The everyday functions of ``math`` that numba lacks, or has only in part."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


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
    math.fsum: _fsum,
    math.log: _log,
    math.dist: _dist,
    math.fmod: _fmod,
    math.remainder: _remainder,
    math.isclose: _isclose,
    math.prod: _prod,
}
