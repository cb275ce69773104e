"""The numba type behind ``lanes``, and the LLVM instructions of each of its operations."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing import templates
from numba.extending import lower_builtin, models, register_model

from neurogen_ros.compiled import lanes
from neurogen_ros.compiled.lanes import WIDTH

type _Emit = Callable[..., ir.Value]  # (builder, *operands) -> result
type _Definition = Callable[..., tuple[Any, _Emit] | None]
_ANY_ARGUMENTS = (types.VarArg(types.Any),)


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
_KINDS = {types.float32: _FLOATS, types.uint32: _WORDS}
_INDEX = ir.IntType(64)
_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)


def defines(function: Any, *patterns: tuple[Any, ...]) -> Callable[[_Definition], None]:
    """Let kernels call ``function``, as the decorated definition says.

    That takes the arguments' types, and returns the result's type and ``emit(context, builder,
    *values)``; or None, if it has no meaning for them.
    """

    def register(definition: _Definition) -> None:
        class Typing(templates.AbstractTemplate):
            key = function

            def generic(self, arguments: tuple[Any, ...], _: Any) -> Any:
                defined = definition(*arguments)
                return defined and defined[0](*arguments)

        def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
            defined = definition(*signature.args)
            assert defined
            return defined[1](context, builder, *values)

        templates.infer_global(function, types.Function(Typing))
        for pattern in patterns or [_ANY_ARGUMENTS]:
            lower_builtin(function, *pattern)(lower)

    return register


def _register_operation(
    function: Any, instruction: _Emit, result: Any = None, *patterns: tuple[Any, ...]
) -> None:
    """Define an operation on lanes. Its result is like its operands unless ``result`` is given."""
    is_operator = function in vars(operator).values()
    kinds = (_FLOATS, _WORDS, _MASK) if is_operator else (_FLOATS, _WORDS)

    @defines(function, *patterns)
    def _(*arguments: types.Type) -> tuple[Any, _Emit] | None:
        kind = next((k for k in kinds if k in arguments), None if is_operator else _FLOATS)
        if kind is None:
            return None

        def emit(context: Any, builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
            def operand(value: ir.Value, given: types.Type) -> ir.Value:
                if isinstance(given, _LanesType):
                    return value
                scalar = context.cast(builder, value, given, kind.scalar)
                first = builder.insert_element(kind.vector(None), scalar, ir.IntType(32)(0))
                return builder.shuffle_vector(first, first, _WORDS.vector(None))

            return instruction(builder, *map(operand, values, arguments))

        return result or kind, emit


def _llvm(name: str, result: ir.Type = _FLOATS.vector) -> _Emit:
    def emit(builder: ir.IRBuilder, *operands: ir.Value) -> ir.Value:
        kind = ir.FunctionType(result, [operand.type for operand in operands])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)

    return emit


def _instruction(for_floats: str, for_words: str, *options: str) -> _Emit:
    def emit(builder: ir.IRBuilder, *operands: ir.Value) -> ir.Value:
        name = for_floats if operands[0].type == _FLOATS.vector else for_words
        return getattr(builder, name)(*options, *operands)

    return emit


def _conversion(name: str, kind: _LanesType) -> tuple[_Emit, _LanesType]:
    return lambda builder, value: getattr(builder, name)(value, kind.vector), kind


def _choose(builder: ir.IRBuilder, mask: ir.Value, yes: ir.Value, no: ir.Value) -> ir.Value:
    """Select, and keep LLVM from making that a masked store, which takes a Zen 3 many cycles."""
    chosen, fence = builder.select(mask, yes, no), _llvm(f"llvm.arithmetic.fence.v{WIDTH}f32")
    return fence(builder, chosen) if chosen.type == _FLOATS.vector else chosen


def _mask_as_number(builder: ir.IRBuilder, mask: ir.Value) -> ir.Value:
    return builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), _INDEX)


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

for _function, _name in {
    lanes.sqrt: "sqrt",
    lanes.absolute: "fabs",
    lanes.floor: "floor",
    lanes.rint: "rint",
    lanes.fma: "fma",
}.items():
    _register_operation(_function, _llvm(f"llvm.{_name}.v{WIDTH}f32"))
_register_operation(lanes.splat, lambda _, number: number)
_register_operation(lanes.where, _choose)
_register_operation(lanes.lane_bits, _mask_as_number, types.uint64)
_register_operation(
    lanes.largest, _llvm(f"llvm.vector.reduce.umax.v{WIDTH}i32", ir.IntType(32)), types.uint32
)
_register_operation(lanes.to_words, *_conversion("fptosi", _WORDS))
_register_operation(lanes.to_floats, *_conversion("sitofp", _FLOATS))
_register_operation(lanes.from_bits, *_conversion("bitcast", _FLOATS))
_register_operation(lanes.to_bits, *_conversion("bitcast", _WORDS))


@defines(lanes.first_lane)
def _first_lane(bits: types.Integer) -> tuple[Any, _Emit]:
    return bits, lambda _, builder, value: builder.cttz(value, ir.IntType(1)(0))


def _align_stack(function: ir.Function) -> None:
    """Keep the vectors that overflow the registers from straddling two cache lines."""
    function.attributes.add("nounwind")  # llvmlite writes no alignment among no other attributes
    function.attributes.alignstack = lanes.CACHE_LINE


@defines(lanes.rows)
def _rows(array: types.Array) -> tuple[Any, _Emit] | None:
    kind = _KINDS[array.dtype]
    view_type = types.Array(kind, array.ndim - 1, "C", aligned=False)

    def emit(context: Any, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        _align_stack(builder.function)
        source = context.make_array(array)(context, builder, value)
        view = context.make_array(view_type)(context, builder)
        context.populate_array(
            view,
            data=builder.bitcast(source.data, view.data.type),
            shape=cgutils.unpack_tuple(builder, source.shape)[:-1],
            strides=cgutils.unpack_tuple(builder, source.strides)[:-1],
            itemsize=4 * WIDTH,
            meminfo=None,
        )
        return view._getvalue()

    return (view_type, emit) if array.layout == "C" else None


def _entry_at(context: Any, builder: ir.IRBuilder, kind: Any, array: ir.Value, index: Any) -> Any:
    own = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(
        context, builder, kind, own, [index], boundscheck=context.enable_boundscheck
    )


@defines(lanes.gather)
def _gather(table: types.Array, _: _LanesType) -> tuple[Any, _Emit]:
    def emit(context: Any, builder: ir.IRBuilder, value: ir.Value, indices: ir.Value) -> ir.Value:
        entries = _KINDS[table.dtype].vector(None)
        for lane in map(ir.IntType(32), range(WIDTH)):
            index = builder.zext(builder.extract_element(indices, lane), _INDEX)
            entry = builder.load(_entry_at(context, builder, table, value, index))
            entries = builder.insert_element(entries, entry, lane)
        return entries

    return _KINDS[table.dtype], emit


def _lanes_pointer(context: Any, builder: ir.IRBuilder, kind: Any, *values: ir.Value) -> ir.Value:
    array, first = values
    _entry_at(context, builder, kind, array, builder.add(first, _INDEX(WIDTH - 1)))  # is in bounds
    pointer = _entry_at(context, builder, kind, array, first)
    return builder.bitcast(pointer, _KINDS[kind.dtype].vector.as_pointer())


@defines(lanes.lanes_at)
def _lanes_at(array: types.Array, _: types.Integer) -> tuple[Any, _Emit] | None:
    def emit(context: Any, builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        return builder.load(_lanes_pointer(context, builder, array, *values), align=4)

    return (_KINDS[array.dtype], emit) if array.layout == "C" else None


@defines(lanes.store_at)
def _store_at(array: types.Array, *_: types.Type) -> tuple[Any, _Emit] | None:
    def emit(context: Any, builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        builder.store(values[2], _lanes_pointer(context, builder, array, *values[:2]), 4)
        return context.get_dummy_value()

    return (types.none, emit) if array.layout == "C" else None


def _doubles_at(context: Any, builder: ir.IRBuilder, row: types.Array, value: ir.Value) -> ir.Value:
    data = context.make_array(row)(context, builder, value).data
    return builder.bitcast(data, _DOUBLES.as_pointer())


@defines(lanes.store_doubles)
def _store_doubles(row: types.Array, _: _LanesType) -> tuple[Any, _Emit] | None:
    def emit(context: Any, builder: ir.IRBuilder, value: ir.Value, floats: ir.Value) -> ir.Value:
        builder.store(builder.fpext(floats, _DOUBLES), _doubles_at(context, builder, row, value), 8)
        return context.get_dummy_value()

    return (types.none, emit) if row == types.float64[::1] else None


@defines(lanes.load_doubles)
def _load_doubles(row: types.Array) -> tuple[Any, _Emit] | None:
    def emit(context: Any, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        doubles = builder.load(_doubles_at(context, builder, row, value), align=8)
        return builder.fptrunc(doubles, _FLOATS.vector)

    return (_FLOATS, emit) if row == types.float64[::1] else None


def _register_row_update(function: Any, updated: _Emit) -> None:
    """Define ``function(row, source)``, which sets a row of doubles from itself and another."""

    @defines(function)
    def _(row: types.Array, source: types.Array) -> tuple[Any, _Emit] | None:
        def emit(context: Any, builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
            places = [_doubles_at(context, builder, row, value) for value in values]
            result = updated(builder, *(builder.load(place, align=8) for place in places))
            builder.store(result, places[0], 8)
            return context.get_dummy_value()

        return (types.none, emit) if row == source == types.float64[::1] else None


_register_row_update(lanes.copy_doubles, lambda builder, row, source: source)
_register_row_update(lanes.add_doubles, ir.IRBuilder.fadd)


@defines(lanes.fails_at)
def _fails_at(_: types.Integer, table: types.Array) -> tuple[Any, _Emit] | None:
    flat = types.float64[::1]

    def emit(context: Any, builder: ir.IRBuilder, address: ir.Value, value: ir.Value) -> ir.Value:
        source, view = (
            context.make_array(table)(context, builder, value),
            context.make_array(flat)(context, builder),
        )
        context.populate_array(
            view,
            data=source.data,
            shape=[source.nitems],
            strides=[source.itemsize],
            itemsize=source.itemsize,
            meminfo=None,
        )
        kind = context.call_conv.get_function_type(types.none, [flat])
        function = builder.inttoptr(address, kind.as_pointer())
        arguments = [view._getvalue()]
        status, _ = context.call_conv.call_function(
            builder, function, types.none, [flat], arguments
        )
        return status.is_error

    return (types.boolean, emit) if table.layout == "C" and table.dtype == types.float64 else None
