"""Matrix products with a short side, at close to the processor's peak.

BLAS and XLA rearrange both factors first, which costs as much as multiplying by 20 columns.
Here the large factor is read where it lies.
"""

from functools import partial
from typing import Any

import numpy as np
from numba import types
from numba.extending import register_jitable

from heschl.encoding.cpu import tiles
from heschl.encoding.cpu.simd import LANES, POINTER, inlined, kernel, pointer, prefetch
from heschl.encoding.cpu.tiles import GROUP, LEFT, LINE, RIGHT, ROWS, SHAPE, SUMS, WIDTH

BLOCK_ROWS = 64  # of a large factor, that stay in the second cache
SLOTS = LANES // GROUP  # columns in a grouped register


@register_jitable
def rounded(count: int, unit: int) -> int:
    return -(-count // unit) * unit


@register_jitable
def packed_size(depth: int, columns: int) -> int:
    return rounded(depth, GROUP) * rounded(columns, SLOTS)


def room(size: int) -> np.ndarray:
    """Working space that starts on a cache line."""
    spare = np.empty(size + LINE, np.float32)
    return spare[-spare.ctypes.data // 4 % LINE :]


@inlined
def share(size: int, part: int, parts: int) -> tuple[int, int]:
    return size * part // parts, size * (part + 1) // parts


@inlined
def _panel(columns: int, column: int, unit: int) -> tuple[int, int]:
    """The registers and the columns of the panel at `column`. Panels are about equally wide."""
    left = -((column - columns) // unit)
    width = left // -(-left // WIDTH)
    return width, min(width * unit, columns - column)


@kernel
def pack(b: Any, b_row: int, depth: int, columns: int, panels: Any) -> None:
    """Rearrange B, `(columns, depth)`, for `multiply_transposed`."""
    column = 0
    while column < columns:
        width, count = _panel(columns, column, SLOTS)
        for k in range(0, depth, GROUP):
            for j in range(width * SLOTS):
                source = b + (column + j) * b_row + k
                if j < count and k + GROUP <= depth:
                    first, second, third, fourth = source[0], source[1], source[2], source[3]
                    panels[0], panels[1], panels[2], panels[3] = first, second, third, fourth
                else:
                    for i in range(GROUP):
                        panels[i] = source[i] if j < count and k + i < depth else 0
                panels = panels + GROUP
        column += count


@inlined
def _multiply(grouped: bool, a: Any, b: Any, c: Any, shape: Any, ahead: Any) -> None:
    rows, depth, columns = shape
    unit, steps = (SLOTS, -(-depth // GROUP)) if grouped else (LANES, depth)
    fetch, count = ahead
    pace = min(LINE, -(-count // (-(-rows // ROWS) * -(-columns // (WIDTH * unit)) * steps)))
    column = 0
    while column < columns:
        width, count = _panel(columns, column, unit)
        for row in range(0, rows, ROWS):
            left, sums = (a[0] + row * a[1], a[1], a[2]), (c[0] + row * c[1] + column, c[1], c[2])
            size = min(ROWS, rows - row), depth, count
            for r in range(size[0]):
                for line in range(0, count + LINE - 1, LINE):
                    prefetch(sums[0] + r * c[1] + min(line, count - 1))
            if grouped:
                right = b[0] + column * steps * GROUP, width * LANES
                tiles.grouped(width, left, right, sums, size, (fetch, pace))
            else:
                tiles.plain(width, left, (b[0] + column, b[1]), sums, size, (fetch, pace))
            fetch = fetch + steps * pace
        column += count


# Without a signature these would be compiled again for each constant that a caller passes.
@partial(kernel, signature=types.void(LEFT, RIGHT, SUMS, SHAPE, RIGHT))
def multiply(a: Any, b: Any, c: Any, shape: Any, ahead: Any) -> None:
    """C = AB, with arguments as `tiles.py` names them.

    `ahead` is a pointer and a count of numbers, which are brought into the cache meanwhile.
    """
    _multiply(False, a, b, c, shape, ahead)


@partial(kernel, signature=types.void(RIGHT, POINTER, SUMS, SHAPE, RIGHT))
def multiply_transposed(a: Any, panels: Any, c: Any, shape: Any, ahead: Any) -> None:
    """C = ABᵀ, for B as `pack` left it."""
    _multiply(True, (a[0], a[1], GROUP), (panels, 0), c, shape, ahead)


@kernel
def both_products(
    yw: np.ndarray,
    ay: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    a: np.ndarray,
    panels: np.ndarray,
    part: Any,
) -> None:
    """YWᵀ and AᵀY over a share of Y's rows, in one reading of them."""
    first, last = share(len(y), *part)
    wide, n, m = y.shape[1], len(w), a.shape[1]
    pack(pointer(w), wide, wide, n, pointer(panels))
    for row in range(first, last, BLOCK_ROWS):
        rows, block = min(BLOCK_ROWS, last - row), (pointer(y) + row * wide, wide)
        coming, half = block[0] + rows * wide, rows * wide // 2
        sums = pointer(yw) + row * n, n, False
        multiply_transposed(block, pointer(panels), sums, (rows, wide, n), (coming, half))
        sums = pointer(ay[part[0]]), wide, row > first
        multiply((pointer(a) + row * m, 1, m), block, sums, (m, rows, wide), (coming + half, half))
