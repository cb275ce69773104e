"""Elementary functions and noise on lanes, built from exact operations alone."""

import math

import numpy as np

from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import (
    Lanes,
    Operand,
    absolute,
    first_lane,
    fma,
    from_bits,
    rint,
    splat,
    to_bits,
    to_floats,
    to_words,
    where,
)

# Taylor coefficients, highest power first.
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(5, -1, -1))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(5, -1, -1))
_ARCTANGENT = tuple((-1) ** n / (2 * n + 1) for n in range(7, -1, -1))
_POWER_OF_TWO = tuple(math.log(2) ** n / math.factorial(n) for n in range(6, -1, -1))

_SIGN_BIT = 0x80000000
_BYTE_DEVIATION = math.sqrt((256**2 - 1) / 6)  # of the difference of two random bytes
NOISE_LIMIT = 255 / _BYTE_DEVIATION  # no draw is larger


@inlined
def next_lane(bits: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Return the first lane among some ``lane_bits``, and the bits of the others."""
    return first_lane(bits), bits & (bits - np.uint64(1))


@inlined
def digested(digest: np.uint64, word: np.uint64) -> np.uint64:
    """Return a digest that one more word has been mixed into."""
    digest = (digest ^ word) * np.uint64(0xBF58476D1CE4E5B9)
    digest = (digest ^ digest >> np.uint64(31)) * np.uint64(0x94D049BB133111EB)
    return digest ^ digest >> np.uint64(29)


@inlined
def minimum(first: Lanes, second: Operand) -> Lanes:
    """Return the smaller; ``second`` if ``first`` is NaN."""
    return where(first < second, first, second)


@inlined
def maximum(first: Lanes, second: Operand) -> Lanes:
    """Return the larger; ``second`` if ``first`` is NaN."""
    return where(first > second, first, second)


@inlined
def clip(value: Lanes, low: Operand, high: Operand) -> Lanes:
    """Limit a value to [low, high]."""
    return minimum(maximum(value, low), high)


@inlined
def times_sign(value: Lanes, other: Lanes) -> Lanes:
    """Return a value, negated where another is negative."""
    return from_bits(to_bits(value) ^ (to_bits(other) & _SIGN_BIT))


@inlined
def dot(ax: Lanes, ay: Lanes, bx: Lanes, by: Lanes) -> Lanes:
    """Return the scalar product of two plane vectors."""
    return fma(ax, bx, ay * by)


@inlined
def cross(ax: Lanes, ay: Lanes, bx: Lanes, by: Lanes) -> Lanes:
    """Return the cross product, which is positive if b lies anticlockwise of a."""
    return fma(ax, by, -(ay * bx))


@inlined
def turned(x: Lanes, y: Lanes, cos: Operand, sin: Operand) -> tuple[Lanes, Lanes]:
    """Return the product of two plane vectors as complex numbers: either, turned by the other."""
    return fma(x, cos, -(y * sin)), fma(y, cos, x * sin)


@inlined
def _polynomial(coefficients: tuple[float, ...], value: Lanes) -> Lanes:
    total = splat(coefficients[0])
    for index in range(1, len(coefficients)):
        total = fma(total, value, coefficients[index])
    return total


@inlined
def sin_cos(angle: Lanes) -> tuple[Lanes, Lanes]:
    """Return the sine and cosine, within 6e-7, of an angle of at most a right angle."""
    square = angle * angle
    return angle * _polynomial(_SINE, square), _polynomial(_COSINE, square)


@inlined
def angle_of(cos: Lanes, sin: Lanes) -> Lanes:
    """Return the angle of a unit vector, from -pi to pi and within 1e-6."""
    across, along = absolute(sin), absolute(cos)
    # The tangent of half the angle to the nearest axis is small enough for a short series.
    tangent = minimum(across, along) / (maximum(across, along) + 1.0)
    angle = tangent * _polynomial(_ARCTANGENT, tangent * tangent) * 2.0
    angle = where(across > along, -angle + math.pi / 2, angle)
    angle = where(cos < 0.0, -angle + math.pi, angle)
    return where(sin < 0.0, -angle, angle)


@inlined
def logistic(value: Lanes) -> Lanes:
    """Return 1 / (1 + exp(-value)), within 2e-7."""
    exponent = clip(value * (-1 / math.log(2)), -60.0, 60.0)
    whole = rint(exponent)
    two_to_the_whole = from_bits((to_words(whole) + 127) << 23)
    return 1.0 / fma(two_to_the_whole, _polynomial(_POWER_OF_TWO, exponent - whole), 1.0)


@inlined
def noise_pair(key: Lanes, counter: int) -> tuple[Lanes, Lanes]:
    """Return two independent triangular draws of mean 0 and deviation 1.

    They depend on nothing but the trial's key and the counter. The mixing constants are those of
    Wellons's ``lowbias32`` hash.
    """
    bits = (key + counter * 0x9E3779B9) ^ (key >> 7)  # no key's stream is a shift of another's
    bits = (bits ^ (bits >> 16)) * 0x7FEB352D
    bits = (bits ^ (bits >> 15)) * 0x846CA68B
    bits ^= bits >> 16
    sums = (bits & 0x00FF00FF) + ((bits >> 8) & 0x00FF00FF)  # of two bytes, in each half
    return _standardised(sums & 0xFFFF), _standardised(sums >> 16)


@inlined
def _standardised(byte_sum: Lanes) -> Lanes:
    return fma(to_floats(byte_sum), 1 / _BYTE_DEVIATION, -NOISE_LIMIT)
