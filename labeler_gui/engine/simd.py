"""Vector instructions for numba kernels.

A pixel holds few labels, and numba does not vectorise such short loops. So labels are padded to a multiple of
`LANES`, and handled that many at a time.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 4
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function that releases the GIL, and keep it on disk."""
    return cast(F, numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")(function))


@intrinsic
def add_scaled(_: Any, target: Any, at: Any, weight: Any, source: Any, start: Any) -> Any:
    """target[at : at + LANES] += weight * source[start : start + LANES], on contiguous float32 arrays."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def address(array: int, index: int) -> Any:
            data = context.make_array(signature.args[array])(context, builder, arguments[array]).data
            return builder.bitcast(builder.gep(data, [arguments[index]]), _VECTOR.as_pointer())

        scale = ir.Constant(_VECTOR, None)
        for lane in range(LANES):
            scale = builder.insert_element(scale, arguments[2], ir.IntType(32)(lane))
        product = builder.fmul(scale, builder.load(address(3, 4), align=4), flags=["fast"])
        total = builder.fadd(builder.load(address(0, 1), align=4), product, flags=["fast"])
        builder.store(total, address(0, 1), align=4)

    return types.void(target, types.intp, types.float32, source, types.intp), generate


@kernel
def exponentiate(values: np.ndarray) -> None:
    """exp in place, as a Taylor series of x / 64 squared six times. Good to 1e-4 within the clamp of ±40."""
    f = np.float32
    for i in range(values.size):
        x = min(max(values[i], f(-40)), f(40)) * f(1 / 64)
        y = f(1 / 24) + x * (f(1 / 120) + x * (f(1 / 720) + x * f(1 / 5040)))
        y = f(1) + x * (f(1) + x * (f(1 / 2) + x * (f(1 / 6) + x * y)))
        for _ in range(6):
            y *= y
        values[i] = y
