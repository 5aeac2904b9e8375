"""Sums of products, which are all that ridge regression needs to know of the data."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

CHUNK = 1024
EXACT_COLUMNS = 512  # up to here XᵀX costs little, and is taken in float64

Rows = Callable[[np.ndarray], np.ndarray]


class Moments(NamedTuple):
    """Products about the rows' own means, so that large offsets cost no precision."""

    n: jax.Array
    x_mean: jax.Array  # (column,)
    y_mean: jax.Array  # (electrode,)
    xx: jax.Array  # (column, column)
    xy: jax.Array  # (column, electrode), float32
    yy: jax.Array  # (electrode,)


@jax.jit
def merge(a: Moments, b: Moments) -> Moments:
    """The moments of both sets of rows (Chan, Golub and LeVeque's update)."""
    n = a.n + b.n
    share = b.n / jnp.maximum(n, 1)
    dx, dy, weight = b.x_mean - a.x_mean, b.y_mean - a.y_mean, a.n * share
    return Moments(
        n,
        a.x_mean + share * dx,
        a.y_mean + share * dy,
        a.xx + b.xx + weight * jnp.outer(dx, dx),
        a.xy + b.xy + jnp.outer((weight * dx).astype("float32"), dy.astype("float32")),
        a.yy + b.yy + weight * dy**2,
    )


def total(parts: Iterable[Moments]) -> Moments:
    first, *rest = parts
    for part in rest:
        first = merge(first, part)
    return first


def _gram(x: jax.Array) -> jax.Array:
    """XᵀX. XLA does not use its symmetry, so a wide one is split to skip the lower blocks."""
    if x.shape[1] <= EXACT_COLUMNS // 2:
        return x.T @ x
    left, right = jnp.array_split(x, 2, axis=1)
    corner = left.T @ right
    return jnp.block([[_gram(left), corner], [corner.T, _gram(right)]])


@jax.jit
def _add_chunk(moments: Moments, x: jax.Array, y: jax.Array, n: jax.Array) -> Moments:
    real = (jnp.arange(len(x)) < n).astype("float32")
    if x.shape[1] <= EXACT_COLUMNS:
        x = x.astype("float64")
    # Measuring from the first row keeps a constant column exactly constant.
    x0, y0 = x[0], y[0]
    x, y = (x - x0) * real[:, None], (y - y0) * real[:, None]
    x_mean, y_mean = real @ x / n, real @ y / n
    x = (x - x_mean.astype(x.dtype)) * real[:, None]
    xy = x.astype("float32").T @ y
    yy = real @ y**2 - n * y_mean**2
    return merge(moments, Moments(n, x0 + x_mean, y0 + y_mean, _gram(x), xy, yy))


def empty(columns: int, electrodes: int) -> Moments:
    n, x, y = np.zeros(()), np.zeros(columns), np.zeros(electrodes)
    xx, xy = np.zeros((columns, columns)), np.zeros((columns, electrodes), np.float32)
    return Moments(*jax.device_put((n, x, y, xx, xy, y)))


def accumulate(moments: Moments, design: Rows, response: Rows, rows: np.ndarray) -> Moments:
    """Add `rows`, in chunks of one size so that one compilation serves any length."""
    for start in range(0, len(rows), CHUNK):
        chunk = rows[start : start + CHUNK]
        padded = np.pad(chunk, (0, CHUNK - len(chunk)), mode="edge")
        moments = _add_chunk(moments, design(padded), response(padded), np.float64(len(chunk)))
        moments.n.block_until_ready()  # or queued chunks would pile up in memory
    return moments
