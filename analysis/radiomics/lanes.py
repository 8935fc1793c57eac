"""`WIDTH` numbers at a time, for kernels.

An organ's rows are some 30 voxels long, which is too short for the loops that the compiler vectorises itself.
Inside a kernel, `load` gives a vector that takes +, -, * and the functions below, with another such
vector or a number on the right. Nothing checks bounds: `at` counts items from the start of a
contiguous array, which must have `WIDTH` of them to spare.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from analysis.volume import Array

# Cached kernels do not notice a change to this file: delete __pycache__ after one.
WIDTH = 32


def load(array: Array, at: int) -> Array:
    return array.ravel()[at : at + WIDTH].copy()


def store(array: Array, at: int, lanes: Array) -> None:
    array.ravel()[at : at + WIDTH] = lanes


def equal(left: Array, right: Array | int) -> Array:
    """Ones and zeros, of the operands' own integer type."""
    return np.asarray(left == right, left.dtype)


def greater(left: Array, right: Array | int) -> Array:
    """The greater of each pair of unsigned integers."""
    return np.maximum(left, right)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), WIDTH))


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    return builder.bitcast(first, context.get_value_type(_Lanes(kind.dtype)).as_pointer())


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_pointer(context, builder, signature.args[0], *values), align=1)


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _pointer(context, builder, signature.args[0], *values[:2]), align=1)
    return context.get_dummy_value()


def _define(function: Any, on_integers: Callable[..., Any], on_floats: Any = None) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (kind, other), (left, right) = signature.args, values
        if other != kind:
            number, first = context.cast(builder, right, other, kind.dtype), ir.IntType(32)(0)
            one = builder.insert_element(left, number, first)
            right = builder.shuffle_vector(one, one, ir.VectorType(first.type, WIDTH)(None))
        return (on_floats if kind.dtype in types.real_domain else on_integers)(builder, left, right)

    type_callable(function)(lambda _: lambda left, right: left if isinstance(left, _Lanes) else None)
    lower_builtin(function, _Lanes, types.Any)(lower)


register_model(_Lanes)(_Model)
type_callable(load)(lambda _: lambda array, at: _Lanes(array.dtype) if array.layout == "C" else None)
lower_builtin(load, types.Array, types.Integer)(_load)
type_callable(store)(lambda _: lambda array, at, lanes: types.none if array.layout == "C" else None)
lower_builtin(store, types.Array, types.Integer, _Lanes)(_store)
_define(operator.add, ir.IRBuilder.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.mul, ir.IRBuilder.fmul)
_define(equal, lambda b, left, right: b.zext(b.icmp_unsigned("==", left, right), left.type))
_define(greater, lambda b, left, right: b.select(b.icmp_unsigned(">", left, right), left, right))
