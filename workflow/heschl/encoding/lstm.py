"""The paper's LSTM. Gates lie side by side in the order input, forget, output, cell."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from heschl.encoding.network import Network, dense, uniform
from heschl.encoding.steps import Drop, Tree

Pair = tuple[Array, Array]


def _forward(u: Array, b: Array, drive: Array, keep: Array, state: Pair) -> tuple[Pair, tuple]:
    """Also keeps each frame's local derivatives, found while its gates are still in the cache."""
    # One pass gives all four gates, as σ(z) = (1 + tanh(z / 2)) / 2.
    half = np.repeat(np.array([0.5, 0.5, 0.5, 1], "f"), len(u))

    def step(state: Pair, frame: Pair) -> tuple[Pair, Tree]:
        drive, keep = frame
        *gates, g = jnp.split(jnp.tanh((drive + b + keep * (state[0] @ u)) * half), 4, axis=1)
        i, f, o = (0.5 * gate + 0.5 for gate in gates)
        before = keep * state[1]
        c = i * g + f * before
        squashed = jnp.tanh(c)
        h = o * squashed
        by_gate = g * i * (1 - i), before * f * (1 - f), h * (1 - o), i * (1 - g**2)
        return (h, c), (h, c, (by_gate, o - h * squashed, keep * f))

    _, (h, c, slopes) = lax.scan(step, state, (drive, keep))
    return (h, c), (u, keep, state[0], h, slopes)


def _backward(saved: tuple, cotangent: Pair) -> tuple[Array, Array, Array, None, None]:
    """Only dz is found step by step; the gradient of U is then a single product."""
    u, keep, first, h, slopes = saved
    u_t = u.T

    def step(later: Pair, frame: tuple) -> tuple[Pair, Array]:
        dh, keep, ((c_by_i, c_by_f, h_by_o, c_by_g), h_by_c, c_by_before) = frame
        dh = dh + later[0]
        dc = later[1] + dh * h_by_c
        dz = jnp.concatenate([dc * c_by_i, dc * c_by_f, dh * h_by_o, dc * c_by_g], axis=1)
        return (keep * (dz @ u_t), dc * c_by_before), dz

    zero = jnp.zeros_like(first)
    _, dz = lax.scan(step, (zero, zero), (cotangent[0], keep, slopes), reverse=True)
    h_before = keep * jnp.concatenate([first[None], h[:-1]])
    return jnp.tensordot(h_before, dz, ((0, 1), (0, 1))), dz.sum(axis=(0, 1)), dz, None, None


@jax.custom_vjp
def recur(u: Array, b: Array, drive: Array, keep: Array, state: Pair) -> Pair:
    """Hidden and cell states, `(time, stream, unit)`. Gradients flow from h, and stop at `state`.

    `drive` is Wx, and `keep` is 0 at the frames where a segment begins.
    """
    return _forward(u, b, drive, keep, state)[0]


recur.defvjp(_forward, _backward)


@dataclass(frozen=True)
class Lstm(Network):
    def initial(self, features: int, random: np.random.Generator) -> Tree:
        params, n = {}, self.units
        for layer, inputs in enumerate([features] + [n] * (self.layers - 1)):
            params[f"w{layer}"] = uniform(random, inputs, 4 * n)
            params[f"u{layer}"] = uniform(random, n, 4 * n)
            params[f"b{layer}"] = np.repeat(np.array([0, 1, 0, 0], "f"), n)  # forget little
        return params

    def rest(self, streams: int, features: int) -> Tree:
        return [tuple(np.zeros((2, streams, self.units), np.float32))] * self.layers

    def body(
        self, params: Tree, state: Tree, x: Array, age: Array, drop: Drop
    ) -> tuple[dict[str, list[Array]], Tree]:
        keep = (age > 0)[..., None].astype(x.dtype)
        hidden, cell = [], []
        for layer, start in enumerate(state):
            drive = dense(drop(x), params[f"w{layer}"])
            x, c = recur(params[f"u{layer}"], params[f"b{layer}"], drive, keep, start)
            hidden.append(x)
            cell.append(c)
        state = [(h[-1], c[-1]) for h, c in zip(hidden, cell, strict=True)]
        return {"hidden": hidden, "cell": cell}, state
