"""Sixteen numbers handled as one value, so that sixteen features are worked on at once.

Numba has no vector type, and its automatic vectoriser gives up on loops that carry several running
results. `Lanes` is LLVM's own vector type, which LLVM maps to whatever registers the processor has.
It supports the operators in `_ARITHMETIC` and `_COMPARISONS`; the right operand may be a scalar.
Offsets count elements of a C-contiguous array as if it were flat, and are not checked.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from pleached.runtime.intrinsics import address, instruction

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
