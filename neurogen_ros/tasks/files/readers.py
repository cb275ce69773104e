"""What compiled task files call: readers of the table, the test that ends a loop, and casts."""

from typing import Any

import llvmlite.binding
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic

from neurogen_ros.compiled.lanes import WIDTH
from neurogen_ros.compiled.workers import HALT
from neurogen_ros.tasks.files.table import FIRST_MEMORY, Layout

MAX_TURNS = 10_000_000  # of one loop in one step
FLAT = types.float64[::1]  # the table

# By name, since its address differs in each process that loads the code from the cache.
_HALT_SYMBOL = "neurogen_ros_halt"
llvmlite.binding.add_symbol(_HALT_SYMBOL, HALT.ctypes.data)


def _entry(context: Any, builder: ir.IRBuilder, values: list[ir.Value], row: int) -> ir.Value:
    """Return a pointer to a row's entry. The values are the table and the lane."""
    data = context.make_array(FLAT)(context, builder, values[0]).data
    return builder.gep(data, [builder.add(values[1], values[1].type(row * WIDTH))], inbounds=True)


def robot_reader(layout: Layout) -> Any:
    """Return a function that builds ``robot``. LLVM then drops the attributes that go unused."""
    scalars = {float: types.float64, int: types.int64, bool: types.boolean}
    kinds = [
        scalars[own.kind] if own.length is None else types.UniTuple(scalars[own.kind], own.length)
        for own in layout.shown
    ]
    robot = types.NamedTuple(kinds, layout.robot_type)

    def emit(context: Any, builder: ir.IRBuilder, _: Any, values: list[ir.Value]) -> ir.Value:
        rows = iter(range(layout.first_shown, layout.rows))

        def read(kind: types.Type) -> ir.Value:
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, [read(own) for own in kind])
            number = builder.load(_entry(context, builder, values, next(rows)))
            return context.cast(builder, number, types.float64, kind)

        return read(robot)

    return intrinsic(lambda _, table, lane: (robot(table, types.intp), emit))


def memory_reader(layout: Layout) -> Any:
    """Return a function that gives ``memory``: a record whose fields lie a row apart."""
    row = WIDTH * 8  # bytes
    fields = [(n, {"type": types.float64, "offset": i * row}) for i, n in enumerate(layout.memory)]
    memory = types.Record(fields, len(fields) * row, aligned=False)

    def emit(context: Any, builder: ir.IRBuilder, _: Any, values: list[ir.Value]) -> ir.Value:
        first = _entry(context, builder, values, FIRST_MEMORY)
        return builder.bitcast(first, context.get_value_type(memory))

    return intrinsic(lambda _, table, lane: (memory(table, types.intp), emit))


def _stop_test(_: Any, turns: types.Integer) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, _: Any, values: list[ir.Value]) -> ir.Value:
        byte, module = ir.IntType(8), builder.module
        flag = module.globals.get(_HALT_SYMBOL) or ir.GlobalVariable(module, byte, _HALT_SYMBOL)
        halted = cgutils.is_not_null(builder, builder.load_atomic(flag, "monotonic", 1))
        return builder.or_(halted, builder.icmp_signed(">", values[0], values[0].type(MAX_TURNS)))

    return types.boolean(types.int64), emit


def _of_one_kind(typing: Any, value: types.Type) -> Any:
    """Give the items of a tuple one type, if they can have one. Anything else stays as it is."""
    result = value
    if isinstance(value, types.Tuple) and len(value):
        common = typing.unify_types(*map(types.unliteral, value))
        result = types.UniTuple(common, len(value)) if common else value

    def emit(context: Any, builder: ir.IRBuilder, _: Any, values: list[ir.Value]) -> ir.Value:
        cast = context.cast(builder, values[0], value, result)
        return impl_ret_borrowed(context, builder, result, cast)

    return result(value), emit


def _wholeness(_: Any, value: types.Type) -> Any:
    whole = isinstance(value, types.Integer | types.Boolean)
    return types.boolean(value), lambda context, *_: context.get_constant(types.boolean, whole)


def _fused(_: Any, a: types.Float, b: types.Float, c: types.Float) -> Any:
    """Return a * b + c, rounded once."""
    signature = types.float64(types.float64, types.float64, types.float64)
    return signature, lambda _, builder, __, values: builder.fma(*values)


must_stop, uniform, is_whole, fma = map(intrinsic, (_stop_test, _of_one_kind, _wholeness, _fused))
