"""The paper's LSTM. Gates lie side by side in the order input, forget, output, cell."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from heschl.encoding.network import Network, dense, uniform
from heschl.encoding.steps import Drop, Tree

Pair = tuple[Array, Array]


def _gates(z: Array) -> Array:
    """σ on three quarters and tanh on the last, in one pass: σ(z) = (1 + tanh(z / 2)) / 2."""
    half = np.repeat(np.array([0.5, 0.5, 0.5, 1], "f"), z.shape[-1] // 4)
    return jnp.tanh(z * half) * half + (1 - half)


def _forward(u: Array, drive: Array, keep: Array, state: Pair) -> tuple[Pair, tuple]:
    def step(state: Pair, frame: Pair) -> tuple[Pair, Tree]:
        drive, keep = frame
        gates = _gates(drive + keep * (state[0] @ u))
        i, f, o, g = jnp.split(gates, 4, axis=1)
        c = i * g + f * keep * state[1]
        h = o * jnp.tanh(c)
        return (h, c), (h, c, gates)

    _, (h, c, gates) = lax.scan(step, state, (drive, keep))
    return (h, c), (u, keep, state, h, c, gates)


def _backward(saved: tuple, cotangent: Pair) -> tuple[Array, Array, None, None]:
    """Only dz is found step by step; the gradient of U is then a single product."""
    u, keep, state, h, c, gates = saved
    h_before, c_before = (
        keep * jnp.concatenate([first[None], rest[:-1]])
        for first, rest in zip(state, (h, c), strict=True)
    )
    u_t = u.T

    def step(later: Pair, frame: tuple) -> tuple[Pair, Array]:
        dh, c, c_before, gates, keep = frame
        i, f, o, g = jnp.split(gates, 4, axis=1)
        squashed = jnp.tanh(c)
        dh = dh + later[0]
        dc = later[1] + dh * o * (1 - squashed**2)
        dz = jnp.concatenate(
            [
                dc * g * i * (1 - i),
                dc * c_before * f * (1 - f),
                dh * squashed * o * (1 - o),
                dc * i * (1 - g**2),
            ],
            axis=1,
        )
        return (keep * (dz @ u_t), keep * dc * f), dz

    zero = jnp.zeros_like(state[0])
    _, dz = lax.scan(step, (zero, zero), (cotangent[0], c, c_before, gates, keep), reverse=True)
    return jnp.tensordot(h_before, dz, ((0, 1), (0, 1))), dz, None, None


@jax.custom_vjp
def recur(u: Array, drive: Array, keep: Array, state: Pair) -> Pair:
    """Hidden and cell states, `(time, stream, unit)`. Gradients flow from h, and stop at `state`.

    `drive` is Wx + b, and `keep` is 0 at the frames where a segment begins.
    """
    return _forward(u, drive, keep, state)[0]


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
            drive = dense(drop(x), params[f"w{layer}"], params[f"b{layer}"])
            x, c = recur(params[f"u{layer}"], drive, keep, start)
            hidden.append(x)
            cell.append(c)
        state = [(h[-1], c[-1]) for h, c in zip(hidden, cell, strict=True)]
        return {"hidden": hidden, "cell": cell}, state
