"""A numba type that holds one number for each of WIDTH episodes.

Kernels are written as the arithmetic of one episode, and every operator acts on all lanes at
once. Each becomes an LLVM vector instruction, so vectorisation does not rest on the optimiser's
heuristics. All are exact IEEE operations: a lane's result depends neither on its neighbours nor
on the processor. A plain number in an expression stands for the same value in every lane.

There are three kinds of lanes: floats (32 bits), words (32 bits, unsigned, wrapping) and masks.
Python keeps them in arrays of shape [..., WIDTH], which a kernel opens with ``rows``.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing import templates
from numba.extending import intrinsic, lower_builtin, models, register_model
from numba.np.arrayobj import populate_array
from numpy.typing import DTypeLike, NDArray

WIDTH = 32  # two AVX-512 registers, so that one computes while the other waits
_CACHE_LINE = 64  # bytes

Lanes: TypeAlias = Any  # exists only inside kernels
Rows: TypeAlias = NDArray[Any]  # [..., WIDTH]
_Emit: TypeAlias = Callable[..., ir.Value]  # (builder, *operands) -> result


def allocate(*shape: int, dtype: DTypeLike = np.float32) -> Rows:
    """Return zeros of shape [*shape, WIDTH], aligned to a cache line."""
    size = math.prod(shape) * WIDTH * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(*shape, WIDTH)


class _LanesType(types.Type):
    def __init__(self, scalar: types.Type, bits: int) -> None:
        super().__init__(f"lanes({scalar})")
        self.scalar, self.bits = scalar, bits

    @property
    def vector(self) -> ir.VectorType:
        floating = self.scalar == types.float32
        return ir.VectorType(ir.FloatType() if floating else ir.IntType(self.bits), WIDTH)


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, kind.vector)


_FLOATS = _LanesType(types.float32, 32)
_WORDS = _LanesType(types.uint32, 32)
_MASK = _LanesType(types.boolean, 1)


def _register_operation(
    function: Any, emit: _Emit, result: Any, *patterns: tuple[Any, ...]
) -> None:
    """Let kernels call ``function``. Its result is like its operands unless ``result`` is given."""
    is_operator = function in vars(operator).values()

    def kind_of(arguments: tuple[Any, ...]) -> _LanesType | None:
        kinds = (_FLOATS, _WORDS, _MASK) if is_operator else (_FLOATS, _WORDS)
        return next((k for k in kinds if k in arguments), None if is_operator else _FLOATS)

    class Typing(templates.AbstractTemplate):
        key = function

        def generic(self, arguments: tuple[Any, ...], _: Any) -> Any:
            kind = kind_of(arguments)
            return kind and (result or kind)(*arguments)

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> Any:
        kind = kind_of(signature.args)
        assert kind

        def operand(value: ir.Value, given: types.Type) -> ir.Value:
            if isinstance(given, _LanesType):
                return value
            scalar = context.cast(builder, value, given, kind.scalar)
            first = builder.insert_element(kind.vector(None), scalar, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, _WORDS.vector(None))

        return emit(builder, *map(operand, values, signature.args))

    templates.infer_global(function, types.Function(Typing))
    for pattern in patterns:
        lower_builtin(function, *pattern)(lower)


def _primitive(result: Any = None) -> Callable[[_Emit], Callable[..., Lanes]]:
    """Turn a builder of instructions into a function for kernels, which omit ``builder``."""

    def decorate(emit: _Emit) -> Callable[..., Lanes]:
        @functools.wraps(emit)
        def function(*_: Any) -> Lanes:
            raise TypeError(f"{emit.__name__} works only inside a kernel")

        _register_operation(function, emit, result, (types.VarArg(types.Any),))
        return function

    return decorate


def _llvm(name: str) -> _Emit:
    def emit(builder: ir.IRBuilder, *operands: ir.Value) -> ir.Value:
        kind = ir.FunctionType(_FLOATS.vector, [_FLOATS.vector] * len(operands))
        callee = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
        return builder.call(callee, operands)

    emit.__name__ = name
    return emit


def _instruction(for_floats: str, for_words: str, *options: str) -> _Emit:
    def emit(builder: ir.IRBuilder, *operands: ir.Value) -> ir.Value:
        name = for_floats if operands[0].type == _FLOATS.vector else for_words
        return getattr(builder, name)(*options, *operands)

    return emit


_BINARY = (_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)
for _name, _emit in {
    "add": _instruction("fadd", "add"),
    "sub": _instruction("fsub", "sub"),
    "mul": _instruction("fmul", "mul"),
    "truediv": ir.IRBuilder.fdiv,
    "and": ir.IRBuilder.and_,
    "or": ir.IRBuilder.or_,
    "xor": ir.IRBuilder.xor,
    "lshift": ir.IRBuilder.shl,
    "rshift": ir.IRBuilder.lshr,
}.items():
    _register_operation(getattr(operator, f"__{_name}__"), _emit, None, *_BINARY)
    _register_operation(getattr(operator, f"__i{_name}__"), _emit, None, *_BINARY)
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _emit = _instruction("fcmp_ordered", "icmp_unsigned", _symbol)
    _register_operation(getattr(operator, _name), _emit, _MASK, *_BINARY)
_register_operation(operator.neg, ir.IRBuilder.fneg, None, (_LanesType,))
_register_operation(operator.invert, ir.IRBuilder.not_, None, (_LanesType,))

sqrt = _primitive()(_llvm("sqrt"))
absolute = _primitive()(_llvm("fabs"))
floor = _primitive()(_llvm("floor"))
rint = _primitive()(_llvm("rint"))  # to the nearest whole number, halves to even
fma = _primitive()(_llvm("fma"))  # a * b + c, rounded once


@_primitive()
def splat(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    """Return floats that all equal a number."""
    return number


@_primitive()
def where(builder: ir.IRBuilder, mask: ir.Value, yes: ir.Value, no: ir.Value) -> ir.Value:
    """Choose lane by lane."""
    return builder.select(mask, yes, no)


@_primitive(types.uint64)
def lane_bits(builder: ir.IRBuilder, mask: ir.Value) -> ir.Value:
    """Return a number whose bit ``n`` is lane ``n`` of a mask; it is 0 if no lane holds."""
    return builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(64))


@_primitive(types.uint32)
def largest(builder: ir.IRBuilder, words: ir.Value) -> ir.Value:
    """Return the largest of the words, as a plain number."""
    kind = ir.FunctionType(ir.IntType(32), [_WORDS.vector])
    name = f"llvm.vector.reduce.umax.v{WIDTH}i32"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [words])


@_primitive(_WORDS)
def to_words(builder: ir.IRBuilder, floats: ir.Value) -> ir.Value:
    """Convert floats below 2^31 in size, towards zero."""
    return builder.fptosi(floats, _WORDS.vector)


@_primitive(_FLOATS)
def to_floats(builder: ir.IRBuilder, words: ir.Value) -> ir.Value:
    """Convert words below 2^31."""
    return builder.sitofp(words, _FLOATS.vector)


@_primitive(_FLOATS)
def from_bits(builder: ir.IRBuilder, words: ir.Value) -> ir.Value:
    """Return the floats that have these bits."""
    return builder.bitcast(words, _FLOATS.vector)


def _rows(_: Any, array: types.Array) -> Any:
    """View a float32 or uint32 array of shape [..., WIDTH] as an array of lanes, of shape [...]."""
    kind = {types.float32: _FLOATS, types.uint32: _WORDS}[array.dtype]
    view_type = types.Array(kind, array.ndim - 1, "C", aligned=False)

    def emit(context: Any, builder: ir.IRBuilder, _: Any, values: list[ir.Value]) -> ir.Value:
        source = context.make_array(array)(context, builder, values[0])
        view = context.make_array(view_type)(context, builder)
        populate_array(
            view,
            data=builder.bitcast(source.data, view.data.type),
            shape=cgutils.unpack_tuple(builder, source.shape)[:-1],
            strides=cgutils.unpack_tuple(builder, source.strides)[:-1],
            itemsize=4 * WIDTH,
            meminfo=None,
        )
        return view._getvalue()

    return (view_type(array), emit) if array.layout == "C" else None


def _gather(_: Any, table: types.Array, indices: _LanesType) -> Any:
    """Return, as words, the entries of a flat array of unsigned numbers at each lane's index."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, values: list[ir.Value]) -> ir.Value:
        array, words = context.make_array(table)(context, builder, values[0]), _WORDS.vector(None)
        for lane in map(ir.IntType(32), range(WIDTH)):
            index = builder.zext(builder.extract_element(values[1], lane), ir.IntType(64))
            pointer = cgutils.get_item_pointer(
                context, builder, table, array, [index], boundscheck=context.enable_boundscheck
            )
            entry = context.cast(builder, builder.load(pointer), table.dtype, types.uint32)
            words = builder.insert_element(words, entry, lane)
        return words

    return _WORDS(table, indices), emit


gather: Callable[[NDArray[Any], Lanes], Lanes] = intrinsic(_gather)
rows: Callable[[Rows], Any] = intrinsic(_rows)
