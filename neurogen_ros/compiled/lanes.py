"""A type for kernels that holds one number for each of WIDTH episodes.

Kernels are written as the arithmetic of one episode, and every operator acts on all lanes at
once. Each becomes an LLVM vector instruction, so vectorisation does not rest on the optimiser's
heuristics. All are exact IEEE operations: a lane's result depends neither on its neighbours nor
on the processor. A plain number in an expression stands for the same value in every lane.

There are three kinds of lanes: floats (32 bits), words (32 bits, unsigned, wrapping) and masks.
Python keeps them in arrays of shape [..., WIDTH], which a kernel opens with ``rows``.

This module declares the operations, and ``lowering`` gives numba their instructions.
"""

import math
from typing import Any, NoReturn, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

WIDTH = 32  # two AVX-512 registers, so that one computes while the other waits
CACHE_LINE = 64  # bytes

type Rows = NDArray[Any]  # [..., WIDTH]
type Operand = Lanes | float


class Lanes(Protocol):
    """Exists only inside kernels. A comparison gives a mask."""

    def __add__(self, other: Operand) -> "Lanes": ...
    def __radd__(self, other: Operand) -> "Lanes": ...
    def __sub__(self, other: Operand) -> "Lanes": ...
    def __mul__(self, other: Operand) -> "Lanes": ...
    def __truediv__(self, other: Operand) -> "Lanes": ...
    def __rtruediv__(self, other: Operand) -> "Lanes": ...
    def __neg__(self) -> "Lanes": ...
    def __lt__(self, other: Operand) -> "Lanes": ...
    def __le__(self, other: Operand) -> "Lanes": ...
    def __gt__(self, other: Operand) -> "Lanes": ...
    def __ge__(self, other: Operand) -> "Lanes": ...
    def __eq__(self, other: Operand) -> "Lanes": ...  # type: ignore[override]
    def __and__(self, other: Operand) -> "Lanes": ...
    def __or__(self, other: Operand) -> "Lanes": ...
    def __xor__(self, other: Operand) -> "Lanes": ...
    def __invert__(self) -> "Lanes": ...
    def __lshift__(self, other: int) -> "Lanes": ...
    def __rshift__(self, other: int) -> "Lanes": ...


class LanesArray(Protocol):
    """What ``rows`` returns."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: Any) -> Lanes: ...
    def __setitem__(self, index: Any, value: Lanes) -> None: ...


def allocate(*shape: int, dtype: DTypeLike = np.float32) -> Rows:
    """Return zeros of shape [*shape, WIDTH], aligned to a cache line."""
    size = math.prod(shape) * WIDTH * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(*shape, WIDTH)


def only_in_kernels() -> NoReturn:
    """Stand for the body of an operation that numba supplies."""
    raise TypeError("this works only inside a kernel")


def rows(array: Rows) -> LanesArray:
    """View a float32 or uint32 array of shape [..., WIDTH] as an array of lanes, of shape [...]."""
    only_in_kernels()


def gather(table: NDArray[Any], indices: Lanes) -> Lanes:
    """Return the entries of a flat float32 or uint32 array at each lane's index."""
    only_in_kernels()


def lanes_at(array: NDArray[Any], first: Any) -> Lanes:
    """Return WIDTH entries of such an array, from any index on."""
    only_in_kernels()


def store_at(array: NDArray[Any], first: Any, values: Lanes) -> None:
    """Replace them."""
    only_in_kernels()


def splat(number: float) -> Lanes:
    """Return floats that all equal a number."""
    only_in_kernels()


def where(mask: Lanes, yes: Operand, no: Operand) -> Lanes:
    """Choose lane by lane."""
    only_in_kernels()


def sqrt(floats: Lanes) -> Lanes:
    """Return the square root."""
    only_in_kernels()


def absolute(floats: Lanes) -> Lanes:
    """Return the size."""
    only_in_kernels()


def floor(floats: Lanes) -> Lanes:
    """Round downwards."""
    only_in_kernels()


def rint(floats: Lanes) -> Lanes:
    """Round to the nearest whole number, halves to even."""
    only_in_kernels()


def fma(first: Operand, second: Operand, addend: Operand) -> Lanes:
    """Return ``first * second + addend``, rounded once."""
    only_in_kernels()


def lane_bits(mask: Lanes) -> np.uint64:
    """Return a number whose bit ``n`` is lane ``n`` of a mask; it is 0 if no lane holds."""
    only_in_kernels()


def first_lane(bits: np.uint64) -> np.uint64:
    """Return the lowest lane among some ``lane_bits``."""
    only_in_kernels()


def largest(words: Lanes) -> int:
    """Return the largest of the words, as a plain number."""
    only_in_kernels()


def to_words(floats: Lanes) -> Lanes:
    """Convert floats below 2^31 in size, towards zero."""
    only_in_kernels()


def to_floats(words: Lanes) -> Lanes:
    """Convert words below 2^31."""
    only_in_kernels()


def from_bits(words: Lanes) -> Lanes:
    """Return the floats that have these bits."""
    only_in_kernels()


def to_bits(floats: Lanes) -> Lanes:
    """Return the bits of floats, as words."""
    only_in_kernels()


def store_doubles(row: Rows, floats: Lanes) -> None:
    """Write floats to a float64 array of shape [WIDTH]."""
    only_in_kernels()


def load_doubles(row: Rows) -> Lanes:
    """Return a float64 array of shape [WIDTH], rounded to floats."""
    only_in_kernels()


def copy_doubles(row: Rows, source: Rows) -> None:
    """Copy one float64 array of shape [WIDTH] to another."""
    only_in_kernels()


def add_doubles(row: Rows, source: Rows) -> None:
    """Add one float64 array of shape [WIDTH] to another."""
    only_in_kernels()


def fails_at(address: int, table: Rows) -> bool:
    """Call a compiled ``function(float64[::1])`` on an array. Return whether it raised."""
    only_in_kernels()
