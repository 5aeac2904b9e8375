"""Matrix products with a short side, at close to the processor's peak.

BLAS and XLA rearrange both factors first, which costs as much as multiplying by 20 columns.
Here only the right one is, and a recurrence does so once for all its frames.
"""

from functools import partial
from typing import Any

import numpy as np
from numba import types
from numba.extending import register_jitable

from heschl.encoding.cpu.simd import (
    LANES,
    POINTER,
    inlined,
    kernel,
    load,
    pointer,
    prefetch,
    spread,
    store,
)

ROWS = 4  # a tile is 4 rows by 3 registers, which with its factors fills 16 registers
PANEL = 3 * LANES
LINE = 16  # numbers in a cache line
BLOCK_ROWS, BLOCK_COLUMNS = 96, 432  # of a large factor, that stay in the second cache


@register_jitable
def padded(columns: int) -> int:
    """No fewer than the columns take when packed, in whole cache lines."""
    return (columns + 2 * LANES + LINE - 1) // LINE * LINE


def room(size: int) -> np.ndarray:
    """Working space that starts on a cache line."""
    spare = np.empty(size + LINE, np.float32)
    return spare[-spare.ctypes.data // 4 % LINE :]


@inlined
def _width(left: int) -> int:
    """Of the next panel, given the columns left. Two registers run at full speed; one does not."""
    return 2 * LANES if left <= 2 * LANES or PANEL < left <= 4 * LANES else PANEL


@inlined
def _three(at: Any, count: int) -> Any:
    return load(at, count), load(at + LANES, count - LANES), load(at + 2 * LANES, count - 2 * LANES)


@inlined
def _put(at: Any, count: int, three: Any, width: int) -> None:
    store(at, count, three[0])
    store(at + LANES, count - LANES, three[1])
    if width == PANEL:  # or the compiler drops the third register altogether
        store(at + 2 * LANES, count - 2 * LANES, three[2])


@inlined
def _grown(sums: Any, a: float, b: Any) -> Any:
    factor = spread(a)
    return sums[0] + factor * b[0], sums[1] + factor * b[1], sums[2] + factor * b[2]


@kernel
def pack(b: Any, b_row: int, depth: int, columns: int, panels: Any) -> None:
    """Copy a block into panels of columns, each contiguous and padded with zeros."""
    column = 0
    while column < columns:
        width = _width(columns - column)
        for k in range(depth):
            three = _three(b + k * b_row + column, columns - column)
            _put(panels + column * depth + k * width, PANEL, three, width)
        column += width


@inlined
def _panel(a: Any, b: Any, c: Any, shape: Any, width: int) -> None:
    (a, a_row, a_step), (c, c_row, keep), (rows, depth, columns) = a, c, shape
    for r0 in range(0, rows, ROWS):
        # Past the end, the last row is done again, to the same effect.
        r1, r2, r3 = min(r0 + 1, rows - 1), min(r0 + 2, rows - 1), min(r0 + 3, rows - 1)
        c0, c1, c2, c3 = c + r0 * c_row, c + r1 * c_row, c + r2 * c_row, c + r3 * c_row
        for at in c0, c1, c2, c3:
            for line in range(0, width + LINE - 1, LINE):
                prefetch(at + min(line, width - 1))
        s0 = s1 = s2 = s3 = _three(c, 0)
        for k in range(depth):
            left, right = a + k * a_step, _three(b + k * width, PANEL)
            s0, s1 = _grown(s0, left[r0 * a_row], right), _grown(s1, left[r1 * a_row], right)
            s2, s3 = _grown(s2, left[r2 * a_row], right), _grown(s3, left[r3 * a_row], right)
        if keep:
            s0, s1 = _grown(s0, 1, _three(c0, columns)), _grown(s1, 1, _three(c1, columns))
            s2, s3 = _grown(s2, 1, _three(c2, columns)), _grown(s3, 1, _three(c3, columns))
        _put(c0, columns, s0, width)
        _put(c1, columns, s1, width)
        _put(c2, columns, s2, width)
        _put(c3, columns, s3, width)


_STRIDED, _SUMS = (types.Tuple([POINTER, types.intp, last]) for last in (types.intp, types.boolean))


# Without a signature it would be compiled again for each constant that a caller passes.
@partial(kernel, signature=types.void(_STRIDED, POINTER, _SUMS, types.UniTuple(types.intp, 3)))
def multiply(a: Any, panels: Any, c: Any, shape: tuple[int, int, int]) -> None:
    """C = AB, for `shape` (rows, depth, columns) and B as `pack` left it.

    `a` is (pointer, step between rows, step along them). `c` is (pointer, step between rows,
    whether to add to what is there).
    """
    rows, depth, columns = shape
    column = 0
    while column < columns:
        b, part = panels + column * depth, (c[0] + column, c[1], c[2])
        if _width(columns - column) == PANEL:
            _panel(a, b, part, (rows, depth, columns - column), PANEL)
        else:
            _panel(a, b, part, (rows, depth, columns - column), 2 * LANES)
        column += _width(columns - column)


@inlined
def share(size: int, part: int, parts: int) -> tuple[int, int]:
    return size * part // parts, size * (part + 1) // parts


@kernel
def both_products(
    yw: np.ndarray,
    ya: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    a: np.ndarray,
    panels: np.ndarray,
    part: Any,
) -> None:
    """YW and YᵀA over a share of Y's rows, in one reading of them."""
    first, last = share(len(y), *part)
    wide, n, m = y.shape[1], w.shape[1], a.shape[1]
    w_panels, a_panels = pointer(panels), pointer(panels) + BLOCK_COLUMNS * padded(n)
    blocks = -(-wide // BLOCK_COLUMNS)
    for block in range(blocks):
        left, right = share(wide, block, blocks)
        pack(pointer(w) + left * n, n, right - left, n, w_panels)
        for row in range(first, last, BLOCK_ROWS):
            rows, at = min(BLOCK_ROWS, last - row), pointer(y) + row * wide + left
            sums = pointer(yw) + row * n, n, block > 0
            multiply((at, wide, 1), w_panels, sums, (rows, right - left, n))
            pack(pointer(a) + row * m, m, rows, m, a_panels)
            sums = pointer(ya[part[0]]) + left * m, m, row > first
            multiply((at, 1, wide), a_panels, sums, (right - left, rows, m))
