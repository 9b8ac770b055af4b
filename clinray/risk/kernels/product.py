"""A float32 matrix product for blocks that are already in the cache, callable inside a compiled loop.

BLAS repacks its operands on every call, which at these sizes costs much of the product, and its rounding depends on
its thread count. Here a tile of the result stays in vector registers while the inner dimension is walked in order.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16  # columns of a tile; LLVM splits them over as many registers as the processor needs


def _tile(height: int) -> Any:
    """An intrinsic for `out[i : i + height, j : j + LANES] += left[i : i + height] @ right[:, j : j + LANES]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)
        kinds, (row, column) = signature.args[:3], arguments[3:]
        arrays = [context.make_array(kinds[i])(context, builder, arguments[i]) for i in range(3)]
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{LANES}f32"
        )

        def element(operand: int, *at: Any) -> Any:
            return cgutils.get_item_pointer(context, builder, kinds[operand], arrays[operand], at)

        def lanes(operand: int, at: Any) -> Any:
            return builder.bitcast(element(operand, at, column), vector.as_pointer())

        rows = [builder.add(row, row.type(i)) for i in range(height)]
        sums = [cgutils.alloca_once_value(builder, builder.load(lanes(2, at), align=4)) for at in rows]
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        with cgutils.for_range(builder, builder.extract_value(arrays[0].shape, 1)) as inner:
            right = builder.load(lanes(1, inner.index), align=4)
            for at, total in zip(rows, sums, strict=True):
                left = builder.insert_element(vector(None), builder.load(element(0, at, inner.index)), row.type(0))
                left = builder.shuffle_vector(left, left, everywhere)
                builder.store(builder.call(multiply_add, [left, right, builder.load(total)]), total)
        for at, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), lanes(2, at), align=4)

    @intrinsic
    def tile(typing: Any, left: Any, right: Any, out: Any, row: Any, column: Any) -> Any:
        if left.dtype == right.dtype == out.dtype == types.float32 and right.layout == out.layout == "C":
            return types.void(left, right, out, types.intp, types.intp), generate
        return None

    return tile


_six_rows, _four_rows, _one_row = _tile(6), _tile(4), _tile(1)


@njit(cache=True, nogil=True)
def add_product(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """`out += left @ right`. `left` may be a transposed view; `out` has a multiple of LANES columns."""
    rows, columns = out.shape
    if columns % LANES or left.shape[0] != rows or right.shape[0] != left.shape[1] or right.shape[1] != columns:
        raise ValueError("shapes do not fit")
    for column in range(0, columns, LANES):
        row = 0
        while row + 6 <= rows:
            _six_rows(left, right, out, row, column)
            row += 6
        if row + 4 <= rows:
            _four_rows(left, right, out, row, column)
            row += 4
        while row < rows:
            _one_row(left, right, out, row, column)
            row += 1
