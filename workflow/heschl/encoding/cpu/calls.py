"""The kernels as operations inside JAX programs, with the signatures of `scans.py`."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.experimental.buffer_callback import buffer_callback
from numba import config

from heschl.encoding import cell
from heschl.encoding.cpu import sweeps, tiles
from heschl.encoding.cpu.simd import LANES
from heschl.encoding.cpu.tiles import BLOCK_COLUMNS, BLOCK_ROWS, ROWS, padded
from heschl.encoding.scans import Pair

THREADS: int = config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
WORTH_A_THREAD = 4_000_000  # multiplications


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS)


def _parts(rows: int, work: int) -> int:
    return max(1, min(THREADS, rows // ROWS, work // WORTH_A_THREAD))


def _call(
    kernel: Callable,
    shapes: Sequence[tuple[int, ...]],
    inputs: Sequence[Array],
    scratch: Sequence[int],
    parts: int,
) -> list[Array]:
    """Run `kernel(*outputs, *inputs, *working spaces, (part, parts))` on a thread for each part."""

    def run(arrays: list[np.ndarray], part: int) -> None:
        kernel(*arrays, *map(tiles.room, scratch), (part, parts))

    def callback(context: Any, outputs: Any, *inputs: Any) -> None:
        arrays = list(map(np.asarray, [*outputs, *inputs]))
        others = [_pool().submit(run, arrays, part) for part in range(1, parts)]
        run(arrays, 0)
        for other in others:
            other.result()

    results = [jax.ShapeDtypeStruct(shape, "float32") for shape in shapes]
    call = buffer_callback(callback, results, vmap_method="sequential")
    return call(*(jnp.asarray(array, "float32") for array in inputs))


def _total(shares: Array) -> Array:
    return reduce(jnp.add, shares)  # XLA's own sum over so short an axis is ten times slower


def both_products(y: Array, w: Array, a: Array) -> Pair:
    n, m = w.shape[1], a.shape[1]
    parts = _parts(len(y), y.size * (n + m))
    shapes = (len(y), n), (parts, y.shape[1], m)
    scratch = BLOCK_COLUMNS * padded(n) + BLOCK_ROWS * padded(m)
    yw, ya = _call(tiles.both_products, shapes, (y, w, a), [scratch], parts)
    return yw, _total(ya).T


def forward(weights: Array, x: Array, keep: Array, state: Pair, slopes: bool) -> list[Array]:
    (frames, streams, _), n, depth = x.shape, state[0].shape[1], len(weights)
    states = frames, streams, n
    shapes = states, states, (frames * slopes, streams, -(-n // LANES), cell.SLOPES, LANES)
    scratch = depth * padded(4 * n), streams * 4 * n, streams * depth
    parts = _parts(streams, frames * streams * weights.size)
    return _call(sweeps.forward, shapes, (weights, x, keep, *state), scratch, parts)


def backward(
    weights: Array,
    x: Array,
    keep: Array,
    first: Array,
    h: Array,
    slopes: Array,
    dh: Array,
    dx: bool,
) -> tuple[Array, Array | None]:
    (frames, streams, n), depth = h.shape, len(weights)
    wide, rows = depth - 1 if dx else n, BLOCK_ROWS + streams
    parts = _parts(streams, frames * streams * weights.size)
    shapes = (frames, streams, wide), (parts, 4 * n, depth)
    scratch = 4 * n * padded(wide), rows * 4 * n, *[rows * padded(depth)] * 2, streams * padded(n)
    inputs = weights[:wide].T, x, keep, first, h, slopes, dh
    d_heard, d_weights = _call(sweeps.backward, shapes, inputs, scratch, parts)
    return _total(d_weights).T, d_heard[..., n:] if dx else None
