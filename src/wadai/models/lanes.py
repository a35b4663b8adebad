"""Sixteen float32 values as one Numba value, for kernels whose rows are only a few vectors long.

LLVM's own vectoriser spends most of such a row in set-up and remainder loops. These types lower to
whatever the processor has (AVX-512, AVX2, NEON). Clear Numba's cache after editing this file.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from wadai.core.arrays import Floats
from wadai.core.kernels import intrinsic

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FLAGS = ("reassoc", "contract", "nsz")


def padded_zeros(rows: int, columns: int) -> Floats:
    """Return float32 zeros whose rows are widened to whole vectors and start on cache lines."""
    width = -(-columns // LANES) * LANES
    memory = np.zeros(rows * width + LANES, np.float32)
    skip = -memory.ctypes.data % (4 * LANES) // 4
    return memory[skip : skip + rows * width].reshape(rows, width)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    row, column = (
        context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)
    )
    offset = builder.add(builder.mul(row, builder.extract_value(matrix.shape, 1)), column)
    return builder.bitcast(builder.gep(matrix.data, [offset]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Read `matrix[row, column : column + LANES]` of a C-ordered float32 or int32 matrix."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        read = builder.load(_address(context, builder, signature, arguments), align=4, typ=_VECTOR)
        if matrix.dtype == types.int32:
            return builder.sitofp(builder.bitcast(read, _INTEGERS), _VECTOR)
        return read

    return _lanes(matrix, row, column), emit


@intrinsic
def store(typing: Any, matrix: Any, row: Any, column: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)

    return types.void(matrix, row, column, values), emit


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """Repeat one number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = context.cast(builder, arguments[0], signature.args[0], types.float32)
        first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INTEGERS(None))

    return _lanes(value), emit


@intrinsic
def total(typing: Any, values: Any) -> Any:
    """Add up the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        add = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(add, [ir.FloatType()(0), arguments[0]], fastmath=_FLAGS)

    return types.float32(values), emit


@intrinsic
def running_sum(typing: Any, values: Any) -> Any:
    """Add to each lane all the lanes before it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for shift in (1, 2, 4, 8):
            moved = _INTEGERS(list(range(LANES - shift, 2 * LANES - shift)))
            sums = builder.fadd(sums, builder.shuffle_vector(_VECTOR(None), sums, moved))
        return sums

    return _lanes(values), emit


@intrinsic
def count_up_to(typing: Any, values: Any, limits: Any) -> Any:
    """Count the lanes that are at most their limit."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<=", *arguments), ir.IntType(LANES))
        return builder.ctpop(bits)

    return types.uint16(values, limits), emit


def _define(operation: Any, instruction: str) -> None:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=_FLAGS)

    apply = intrinsic(lambda typing, left, right: (_lanes(left, right), emit))

    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if left == right == _lanes else None

    overload(operation, strict=False)(choose)


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
