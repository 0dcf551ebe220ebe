"""Instructions that Numba does not offer: for memory, and for the lanes of a vector.

Offsets count elements of a C-contiguous array as if it were flat. They are not checked, and a
negative one does not wrap round: that test would be a third of the work of filling a histogram.

Numba has no vector type, and its automatic vectoriser gives up on loops that carry several running
results. `Lanes` is LLVM's own vector type, which LLVM maps to whatever registers the processor has.
It supports the operators in `_ARITHMETIC` and `_COMPARISONS`; the right operand may be a scalar.
Offsets count elements of a C-contiguous array as if it were flat, and are not checked.
"""

import operator
import sys
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_INT32 = ir.IntType(32)
N_LANES = 16

# LLVM's instruction for integers, and for floats.
_ARITHMETIC = {
    operator.add: ("add", "fadd"),
    operator.sub: ("sub", "fsub"),
    operator.mul: ("mul", "fmul"),
    operator.truediv: (None, "fdiv"),
    operator.and_: ("and_", None),
    operator.rshift: ("ashr", None),
}
_COMPARISONS = {operator.gt: ">", operator.ge: ">=", operator.le: "<=", operator.eq: "=="}


def instruction(define: Callable[..., Any]) -> Callable[..., Any]:
    """A Numba intrinsic. Kernels call it without `define`'s first argument, the typing context."""
    return intrinsic(define)


def address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The pointer meant by an intrinsic's first two arguments, an array and an offset."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]], inbounds=True)


@instruction
def item(_: Any, array: Any, offset: Any) -> Any:
    """`array.flat[offset]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(address(context, builder, signature, arguments))

    return array.dtype(array, types.intp), generate


@instruction
def fetch(_: Any, array: Any, offset: Any) -> Any:
    """`item`, for scattered offsets: it keeps LLVM from using slow gather instructions."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = address(context, builder, signature, arguments)
        return builder.load_atomic(pointer, "unordered", array.dtype.bitwidth // 8)

    return array.dtype(array, types.intp), generate


@instruction
def put(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """`array.flat[offset] = value`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], address(context, builder, signature, arguments))

    return types.none(array, types.intp, array.dtype), generate


@instruction
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start to bring an element into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = builder.bitcast(
            address(context, builder, signature, arguments), cgutils.voidptr_t
        )
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, every_level, as_data = _INT32(0), _INT32(3), _INT32(1)
        builder.call(function, [pointer, for_reading, every_level, as_data])

    return types.none(array, types.intp), generate


@instruction
def store_release(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Store a 64-bit value. A thread that `load_acquire`s it also sees every earlier write."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = address(context, builder, signature, arguments)
        builder.store_atomic(arguments[2], pointer, "release", 8)

    return types.none(array, types.intp, array.dtype), generate


@instruction
def load_acquire(_: Any, array: Any, offset: Any) -> Any:
    """Load a 64-bit value that another thread may `store_release`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(address(context, builder, signature, arguments), "acquire", 8)

    return array.dtype(array, types.intp), generate


@instruction
def yield_processor(_: Any) -> Any:
    """Let another thread run on this core."""
    name = "SwitchToThread" if sys.platform == "win32" else "sched_yield"

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(_INT32, [])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [])

    return types.none(), generate


class Lanes(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, N_LANES))


def _as_lanes(context: Any, builder: Any, value: Any, kind: types.Type, dtype: types.Type) -> Any:
    """`value` itself if it is `Lanes`, or else the scalar in every lane."""
    if isinstance(kind, Lanes):
        return value
    scalar = context.cast(builder, value, kind, dtype)
    blank = ir.Constant(ir.VectorType(scalar.type, N_LANES), None)
    first = builder.insert_element(blank, scalar, ir.IntType(32)(0))
    everywhere = ir.Constant(ir.VectorType(ir.IntType(32), N_LANES), None)
    return builder.shuffle_vector(first, blank, everywhere)


def _define(operation: Any) -> None:
    compares = operation in _COMPARISONS

    def result_type(left: types.Type, right: types.Type) -> Lanes | None:
        if isinstance(left, Lanes) and (right == left or isinstance(right, types.Number)):
            return Lanes(types.boolean) if compares else left
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        dtype = signature.args[0].dtype
        is_float = isinstance(dtype, types.Float)
        left = arguments[0]
        right = _as_lanes(context, builder, arguments[1], signature.args[1], dtype)
        if not compares:
            return getattr(builder, str(_ARITHMETIC[operation][is_float]))(left, right)
        if is_float:
            return builder.fcmp_ordered(_COMPARISONS[operation], left, right)
        compare = builder.icmp_signed if dtype.signed else builder.icmp_unsigned
        return compare(_COMPARISONS[operation], left, right)

    type_callable(operation)(lambda _: result_type)
    lower_builtin(operation, Lanes, Lanes)(generate)
    lower_builtin(operation, Lanes, types.Number)(generate)


for _operation in (*_ARITHMETIC, *_COMPARISONS):
    _define(_operation)


def _lanes_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = context.get_value_type(Lanes(signature.args[0].dtype))
    return builder.bitcast(address(context, builder, signature, arguments), vector.as_pointer())


@instruction
def load(_: Any, array: Any, offset: Any) -> Any:
    """The lanes that start at `offset`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_lanes_address(context, builder, signature, arguments), align=1)

    return Lanes(array.dtype)(array, types.intp), generate


@instruction
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Write lanes of the array's type, or one scalar to them all, from `offset` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        value = _as_lanes(context, builder, arguments[2], lanes, array.dtype)
        builder.store(value, _lanes_address(context, builder, signature, arguments), align=1)

    return types.none(array, types.intp, lanes), generate


@instruction
def broadcast(_: Any, scalar: Any) -> Any:
    """The scalar in every lane."""
    dtype = types.unliteral(scalar)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_lanes(context, builder, arguments[0], dtype, dtype)

    return Lanes(dtype)(dtype), generate


@instruction
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """As `numpy.where`; `chosen` may be a scalar."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = _as_lanes(context, builder, arguments[1], chosen, otherwise.dtype)
        return builder.select(arguments[0], value, arguments[2])

    return otherwise(mask, chosen, otherwise), generate


@instruction
def count(_: Any, mask: Any) -> Any:
    """In how many lanes a comparison holds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.IntType(N_LANES))
        return builder.ctpop(builder.zext(bits, context.get_value_type(types.intp)))

    return types.intp(mask), generate


@instruction
def convert(_: Any, lanes: Any, number_class: Any) -> Any:
    """Lanes as another type: a narrower integer, a wider non-negative one, or a (wider) float."""
    source, target = lanes.dtype, number_class.instance_type

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(target, types.Float):
            cast = builder.fpext if isinstance(source, types.Float) else builder.sitofp
        else:
            cast = builder.trunc if target.bitwidth < source.bitwidth else builder.zext
        return cast(arguments[0], context.get_value_type(Lanes(target)))

    return Lanes(target)(lanes, number_class), generate
