"""Runs of 64 float32s as values in compiled loops, which LLVM keeps in as many vector registers as they need.

`load(matrix, row, group)` is `matrix[row, 64 * group : 64 * (group + 1)]`. Runs are added with `+`, and multiplied by a
float32 with `*`. A set of their lanes is a uint64.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

LANES = 64
Run: TypeAlias = Any
intrinsic: Any = extending.intrinsic  # Its callers don't pass the first argument, which its annotations overlook.
_VECTOR, _SET = ir.VectorType(ir.FloatType(), LANES), ir.IntType(LANES)
_ZEROS = ir.Constant(_VECTOR, None)
_FUSABLE = ("contract",)  # A product and a sum may become one instruction, but are never reordered.


class _RunType(types.Type):
    pass


_RUN, _MATRIX = _RunType("run of lanes"), types.Array(types.float32, 2, "C")


@register_model(_RunType)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _RunType) -> None:
        super().__init__(manager, kind, _VECTOR)


def _emits(signature: Any, emit: Callable[..., Any]) -> tuple[Any, Callable[..., Any]]:
    """What an intrinsic returns. `emit` gets the builder and the arguments, with a run's place as one pointer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if signature.args[0] == _MATRIX:
            matrix, row, group, *rest = arguments
            at = [row, builder.mul(group, group.type(LANES))]
            array = context.make_array(_MATRIX)(context, builder, matrix)
            first = cgutils.get_item_pointer(context, builder, _MATRIX, array, at)
            arguments = [builder.bitcast(first, _VECTOR.as_pointer()), *rest]
        result = emit(builder, *arguments)
        return context.get_dummy_value() if signature.return_type == types.void else result

    return signature, generate


@intrinsic
def load(typing: Any, matrix: Any, row: Any, group: Any) -> Any:
    return _emits(_RUN(_MATRIX, types.intp, types.intp), lambda builder, place: builder.load(place, align=4))


@intrinsic
def store(typing: Any, matrix: Any, row: Any, group: Any, run: Any) -> Any:
    signature = types.void(_MATRIX, types.intp, types.intp, _RUN)
    return _emits(signature, lambda builder, place, run: builder.store(run, place, align=4))


@intrinsic
def prefetch(typing: Any, matrix: Any, row: Any, group: Any) -> Any:
    """Ask for a run's cache lines, and go on without waiting. It may reach past the matrix."""

    def emit(builder: Any, place: Any) -> None:
        first, number = builder.bitcast(place, cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [first.type, number, number, number])
        ask = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for line in range(0, 4 * LANES, 64):  # to be read, kept near, as data
            builder.call(ask, [builder.gep(first, [number(line)]), number(0), number(3), number(1)])

    return _emits(types.void(_MATRIX, types.intp, types.intp), emit)


@intrinsic
def above_zero(typing: Any, run: Any) -> Any:
    """The set of lanes that are above 0."""
    return _emits(types.uint64(_RUN), lambda builder, run: builder.bitcast(_is_positive(builder, run), _SET))


@intrinsic
def gated(typing: Any, run: Any, gate: Any) -> Any:
    """`run` where `gate` is above 0, and 0 elsewhere. So `gated(run, run)` is ReLU."""
    return _emits(_RUN(_RUN, _RUN), lambda builder, run, gate: builder.select(_is_positive(builder, gate), run, _ZEROS))


@intrinsic
def lowest(typing: Any, lanes: Any) -> Any:
    """The first lane of a set that is not empty."""
    return _emits(types.int64(types.uint64), lambda builder, lanes: builder.cttz(lanes, cgutils.true_bit))


@intrinsic
def count(typing: Any, lanes: Any) -> Any:
    return _emits(types.int64(types.uint64), lambda builder, lanes: builder.ctpop(lanes))


@intrinsic
def _sum(typing: Any, left: Any, right: Any) -> Any:
    return _emits(_RUN(_RUN, _RUN), lambda builder, left, right: builder.fadd(left, right, flags=_FUSABLE))


@intrinsic
def _scaled(typing: Any, scale: Any, run: Any) -> Any:
    def emit(builder: Any, scale: Any, run: Any) -> Any:
        first = builder.insert_element(_ZEROS, scale, ir.IntType(32)(0))
        everywhere = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
        return builder.fmul(everywhere, run, flags=_FUSABLE)

    return _emits(_RUN(types.float32, _RUN), emit)


@overload(operator.add, strict=False)
def _plus(left: Any, right: Any) -> Any:
    return (lambda left, right: _sum(left, right)) if left == right == _RUN else None


@overload(operator.mul, strict=False)
def _times(scale: Any, run: Any) -> Any:
    return (lambda scale, run: _scaled(scale, run)) if run == _RUN else None


def _is_positive(builder: Any, run: Any) -> Any:
    return builder.fcmp_ordered(">", run, _ZEROS)
