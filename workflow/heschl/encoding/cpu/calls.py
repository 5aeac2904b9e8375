"""The kernels as operations inside JAX programs, with the signatures of `scans.py`."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.experimental.buffer_callback import buffer_callback

from heschl.encoding import cell
from heschl.encoding.cpu import products, sweeps
from heschl.encoding.cpu.products import BLOCK_ROWS, packed_size, rounded
from heschl.encoding.cpu.simd import LANES
from heschl.encoding.cpu.threads import THREADS, in_parts
from heschl.encoding.cpu.tiles import ROWS
from heschl.encoding.scans import Pair

WORTH_A_THREAD = 10_000_000  # multiplications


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

    def callback(context: Any, outputs: Any, *inputs: Any) -> None:
        arrays = list(map(np.asarray, [*outputs, *inputs]))
        in_parts(lambda part: kernel(*arrays, *map(products.room, scratch), (part, parts)), parts)

    results = [jax.ShapeDtypeStruct(shape, "float32") for shape in shapes]
    call = buffer_callback(callback, results, vmap_method="sequential")
    return call(*(jnp.asarray(array, "float32") for array in inputs))


def _total(shares: Array) -> Array:
    return reduce(jnp.add, shares)  # XLA's own sum over so short an axis is ten times slower


def both_products(y: Array, w: Array, a: Array) -> Pair:
    (n, wide), m = w.shape, a.shape[1]
    parts = _parts(len(y), y.size * (n + m))
    shapes = (len(y), n), (parts, m, wide)
    yw, ay = _call(products.both_products, shapes, (y, w, a), [packed_size(wide, n)], parts)
    return yw, _total(ay)


def forward(weights: Array, x: Array, keep: Array, state: Pair, slopes: bool) -> list[Array]:
    (frames, streams, _), n, depth = x.shape, state[0].shape[1], len(weights)
    states = frames, streams, n
    shapes = states, states, (frames * slopes, streams, -(-n // LANES), cell.SLOPES, LANES)
    scratch = streams * 4 * n, streams * depth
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
    shapes = (frames, streams, wide), (parts, depth, 4 * n)
    scratch = packed_size(4 * n, wide), rows * 4 * n, rows * depth, streams * rounded(n, LANES)
    inputs = weights, x, keep, first, h, slopes, dh
    d_heard, d_weights = _call(sweeps.backward, shapes, inputs, scratch, parts)
    return _total(d_weights), d_heard[..., n:] if dx else None
