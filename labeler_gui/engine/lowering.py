"""Teach numba the functions of `kernels.py`. LLVM turns their vectors into whatever registers the CPU has."""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model, typeof_impl

from .kernels import LANES, kernel, load, spread, store, total

_VECTOR, _INDEX = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)


def compiled(function: Callable[..., Any]) -> Any:
    return numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")(function)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


_lanes = _Lanes()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _shuffled(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, LANES), lanes))


@intrinsic
def _load(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _lanes(array, types.intp), generate


@intrinsic
def _store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _lanes), generate


@intrinsic
def _spread(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), arguments[0], _INDEX(0))
        return _shuffled(builder, first, [0] * LANES)

    return _lanes(types.float32), generate


@intrinsic
def _total(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        for apart in (4, 2, 1):
            vector = builder.fadd(vector, _shuffled(builder, vector, [lane ^ apart for lane in range(LANES)]))
        return builder.extract_element(vector, _INDEX(0))

    return types.float32(_lanes), generate


def _arithmetic(instruction: str) -> Callable[[Any, Any], Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["fast"])

    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanes(_lanes, _lanes), generate

    return lambda a, b: (lambda a, b: apply(a, b)) if a == b == _lanes else None


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
typeof_impl.register(kernel)(lambda value, _: numba.typeof(value.compiled))  # so that kernels can call each other
overload(load)(lambda array, at: lambda array, at: _load(array, at))
overload(store)(lambda array, at, lanes: lambda array, at, lanes: _store(array, at, lanes))
overload(spread)(lambda number: lambda number: _spread(number))
overload(total)(lambda lanes: lambda lanes: _total(lanes))
overload(operator.add)(_arithmetic("fadd"))
overload(operator.mul)(_arithmetic("fmul"))
