"""Arrays that a kernel finds by their address.

A design holds hundreds of arrays, and changes by a few at a time. A table of their addresses lets
one call go through them all, with nothing copied. Whoever holds a table must hold its arrays too.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from pleached.runtime.jit import kernel

Addresses = NDArray[np.intp]


def line_addresses(matrix: NDArray[Any]) -> range:
    """Where each line of a C-contiguous matrix starts."""
    size = matrix.shape[1] * matrix.itemsize
    return range(start := _address(matrix), start + len(matrix) * size, size)


@kernel
def _address(matrix: NDArray[Any]) -> int:
    """Several times quicker here than in Python, which builds an object to tell it."""
    return matrix.ctypes.data


def _pointer_to(kind: types.Type) -> Any:
    """For kernels: from an array's address and a place in it, a pointer that can be indexed."""
    pointer = types.CPointer(kind)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        address, start = arguments
        return builder.gep(builder.inttoptr(address, context.get_value_type(pointer)), [start])

    return intrinsic(lambda _, address, start: (pointer(types.intp, types.intp), generate))


singles_at = _pointer_to(types.float32)
shorts_at = _pointer_to(types.uint16)
