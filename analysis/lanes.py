"""`WIDTH` numbers at a time, for kernels.

An organ's rows and a network's channels are some 30 long, which is too short for the loops that the compiler
vectorises itself. Inside a kernel, `load` gives a vector that takes +, -, * and the functions below, with another
such vector or a number on the right. Nothing checks bounds: `at` counts items from the start of a contiguous
array, which must have `WIDTH` of them to spare.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import lower_builtin, models, register_model, type_callable

from analysis.volume import Array

# Cached kernels do not notice a change to this file: delete __pycache__ after one.
WIDTH = 32


def load(array: Array, at: int) -> Array:
    return array.ravel()[at : at + WIDTH].copy()


def store(array: Array, at: int, lanes: Array) -> None:
    array.ravel()[at : at + WIDTH] = lanes


def zeros() -> Array:
    """Of type float32."""
    return np.zeros(WIDTH, np.float32)


def multiply_add(left: Array, right: Array | float, total: Array) -> Array:
    """`left * right + total` for float32, in one instruction and with one rounding where the processor can."""
    return np.asarray(left * right + total, np.float32)


def aligned_zeros(*shape: int) -> Array:
    """A float32 array that starts on a cache line, since a load across two is slower. Not for use in a kernel."""
    block = np.zeros(math.prod(shape) + WIDTH, np.float32)
    return block[-block.ctypes.data // block.itemsize % WIDTH :][: math.prod(shape)].reshape(shape)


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


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any]:
    """The first two, with a number on the right put into every lane."""
    (kind, other), (left, right) = signature.args[:2], values[:2]
    if other == kind:
        return left, right
    number, first = context.cast(builder, right, other, kind.dtype), ir.IntType(32)(0)
    one = builder.insert_element(left, number, first)
    return left, builder.shuffle_vector(one, one, ir.VectorType(first.type, WIDTH)(None))


def _multiply_add(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = values[0].type
    fused = get_or_insert_function(
        builder.module, ir.FunctionType(kind, [kind] * 3), f"llvm.fmuladd.v{WIDTH}f32"
    )
    return builder.call(fused, [*_operands(context, builder, signature, values), values[2]])


def _define(function: Any, on_integers: Callable[..., Any], on_floats: Any = None) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operation = on_floats if signature.args[0].dtype in types.real_domain else on_integers
        return operation(builder, *_operands(context, builder, signature, values))

    type_callable(function)(lambda _: lambda left, right: left if isinstance(left, _Lanes) else None)
    lower_builtin(function, _Lanes, types.Any)(lower)


register_model(_Lanes)(_Model)
type_callable(load)(lambda _: lambda array, at: _Lanes(array.dtype) if array.layout == "C" else None)
lower_builtin(load, types.Array, types.Integer)(_load)
type_callable(store)(lambda _: lambda array, at, lanes: types.none if array.layout == "C" else None)
lower_builtin(store, types.Array, types.Integer, _Lanes)(_store)
type_callable(zeros)(lambda _: lambda: _Lanes(types.float32))
lower_builtin(zeros)(lambda context, _, signature, __: context.get_constant_null(signature.return_type))
type_callable(multiply_add)(lambda _: lambda left, right, total: _Lanes(types.float32))
lower_builtin(multiply_add, _Lanes(types.float32), types.Any, _Lanes(types.float32))(_multiply_add)
_define(operator.add, ir.IRBuilder.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.mul, ir.IRBuilder.fmul)
_define(equal, lambda b, left, right: b.zext(b.icmp_unsigned("==", left, right), left.type))
_define(greater, lambda b, left, right: b.select(b.icmp_unsigned(">", left, right), left, right))
