"""Memory instructions that Numba does not offer.

Offsets count elements of a C-contiguous array as if it were flat. They are not checked, and a
negative one does not wrap round: that test would be a third of the work of filling a histogram.
"""

import sys
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INT32 = ir.IntType(32)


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
