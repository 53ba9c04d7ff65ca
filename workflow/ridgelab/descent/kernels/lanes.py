"""Several float64 lanes as one value inside a kernel.

Numba vectorises a sum only if it may reorder it, and the order would then depend on the
processor. Here the order is part of the source, and no operations are fused, so a kernel rounds
alike everywhere. LLVM maps the lanes to whatever registers the machine has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ridgelab.numerics.rows import Array

WIDTH = 8
WIDE = 32
"""The lanes of one AVX-512 register, and as many as AVX2 can keep in registers throughout a loop.
Both fix the order of a sum, so neither may depend on the processor."""
_INDEX = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, count: int) -> None:
        super().__init__(f"lanes{count}")
        self.count = count


_LANES = _Lanes(WIDTH)


def _vector(lanes: _Lanes) -> Any:
    return ir.VectorType(ir.DoubleType(), lanes.count)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, _vector(lanes))


def padded(values: Array, at_least: int = 0) -> Array:
    """Copy an array, with zeros up to whole lanes on the last axis, aligned to a cache line."""
    shape = (*values.shape[:-1], max(math.ceil(values.shape[-1] / WIDTH) * WIDTH, at_least))
    size = math.prod(shape)
    memory = np.zeros(size + WIDTH)
    start = -memory.ctypes.data % 64 // 8
    copy = memory[start : start + size].reshape(shape)
    copy[..., : values.shape[-1]] = values
    return copy


def _address(context: Any, builder: Any, signature: Any, args: Any, lanes: _Lanes) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _vector(lanes).as_pointer())


def _shuffle(builder: Any, order: Any, *vectors: Any) -> Any:
    mask = ir.Constant(ir.VectorType(_INDEX, len(order)), list(order))
    return builder.shuffle_vector(vectors[0], vectors[-1], mask)


def _reading(lanes: _Lanes, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, lanes), align=8)

    return lanes(array, types.intp), emit


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """Read the lanes that start at a flat offset of a C-contiguous array."""
    return _reading(_LANES, array)


@intrinsic
def load_wide(_: Any, array: Any, offset: Any) -> Any:
    """Read `WIDE` lanes, as `load` reads `WIDTH`."""
    return _reading(_Lanes(WIDE), array)


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Write lanes at a flat offset of a C-contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, lanes), align=8)

    return types.none(array, types.intp, lanes), emit


@intrinsic
def repeat(_: Any, value: Any) -> Any:
    """Put one number in every lane."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(_vector(_LANES), None), args[0], _INDEX(0))
        return _shuffle(builder, [0] * WIDTH, first)

    return _LANES(types.float64), emit


def _fold(builder: Any, vector: Any, count: int) -> Any:
    """Add a vector's halves until `count` lanes are left."""
    while (half := vector.type.count // 2) >= count:
        low = range(half)
        high = range(half, 2 * half)
        vector = builder.fadd(_shuffle(builder, low, vector), _shuffle(builder, high, vector))
    return vector


def _sums(builder: Any, vector: Any, count: int) -> list[Any]:
    folded = _fold(builder, vector, count)
    return [builder.extract_element(folded, _INDEX(lane)) for lane in range(count)]


@intrinsic
def narrow(_: Any, wide: Any) -> Any:
    """Add `WIDE` lanes down to `WIDTH`."""
    return _LANES(wide), lambda _, builder, __, args: _fold(builder, args[0], WIDTH)


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """Add the lanes up."""
    return types.float64(_LANES), lambda _, builder, __, args: _sums(builder, args[0], 1)[0]


@intrinsic
def totals(_: Any, a: Any, b: Any) -> Any:
    """Return `total` of two values for little more than the price of one, by interleaving them."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        even = [lane + side for lane in range(0, WIDTH, 2) for side in (0, WIDTH)]
        odd = [lane + 1 for lane in even]
        pairs = builder.fadd(_shuffle(builder, even, *args), _shuffle(builder, odd, *args))
        return context.make_tuple(builder, signature.return_type, _sums(builder, pairs, 2))

    return types.UniTuple(types.float64, 2)(_LANES, _LANES), emit


@intrinsic
def lesser(_: Any, a: Any, b: Any) -> Any:
    """Take the smaller number in each lane."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *args), *args)

    return _LANES(_LANES, _LANES), emit


@intrinsic
def any_below(_: Any, a: Any, b: Any) -> Any:
    """Say whether any lane of `a` is below that of `b`."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        marks = builder.bitcast(builder.fcmp_ordered("<", *args), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", marks, marks.type(0))

    return types.boolean(_LANES, _LANES), emit


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    """Make an operator on two values of equal lanes into one LLVM instruction."""

    def result_type(a: Any, b: Any) -> Any:
        return a if isinstance(a, _Lanes) and a == b else None

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args)

    type_callable(symbol)(lambda _: result_type)
    lower_builtin(symbol, _Lanes, _Lanes)(emit)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.truediv, "fdiv")
_define(operator.mul, "fmul")
