"""The networks' heavy steps as XLA runs them. `cpu/calls.py` has the same three for a CPU.

An LSTM layer's `weights` are [U; W; b], `(unit + input + 1, 4 × unit)`. Other arrays are `(time,
stream, ...)`, and `keep` is 0 at the frames where a segment begins.
"""

from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from heschl.encoding import cell

Pair = tuple[Array, Array]


def both_products(y: Array, w: Array, a: Array) -> Pair:
    """YWᵀ and AᵀY."""
    return y @ w.T, a.T @ y


def forward(weights: Array, x: Array, keep: Array, state: Pair, slopes: bool) -> Any:
    """h, c and, if asked for, the local derivatives that `backward` takes."""
    n = state[0].shape[1]

    def step(state: Pair, frame: Pair) -> tuple[Pair, Any]:
        drive, keep = frame
        z = jnp.split(drive + keep * (state[0] @ weights[:n]), 4, axis=1)
        h, c, local = cell.forward(tuple(z), keep * state[1])
        return (h, c), (h, c, local if slopes else ())

    return lax.scan(step, state, (x @ weights[n:-1] + weights[-1], keep))[1]


def backward(
    weights: Array, x: Array, keep: Array, first: Array, h: Array, slopes: Any, dh: Array, dx: bool
) -> tuple[Array, Array | None]:
    """The gradient of the weights and, if asked for, of x. Only dz is found step by step."""
    n = h.shape[2]

    def step(later: Pair, frame: tuple) -> tuple[Pair, Array]:
        dh, keep, local = frame
        gates, dc = cell.backward(local, dh + later[0], later[1])
        dz = jnp.concatenate(gates, axis=1)
        return (keep * (dz @ weights[:n].T), keep * dc), dz

    zero = jnp.zeros_like(first)
    _, dz = lax.scan(step, (zero, zero), (dh, keep, slopes), reverse=True)
    before = keep * jnp.concatenate([first[None], h[:-1]])
    heard = jnp.concatenate([before, x, jnp.ones_like(keep)], axis=2)
    return jnp.tensordot(heard, dz, ((0, 1), (0, 1))), dz @ weights[n:-1].T if dx else None
