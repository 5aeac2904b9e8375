"""The paper's LSTM. Gates lie side by side in the order input, forget, output, cell."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.linalg import expm
from scipy.special import expit

from heschl.core.defaults import Backend
from heschl.models.backends.choice import operations
from heschl.models.backends.xla import Pair
from heschl.models.networks.network import Network, uniform
from heschl.models.networks.steps import Drop, Tree

FORGET_BIAS = 1.0
RECURRENT_GAIN = 0.3
ORDER = 6  # cells in a delay line
DELAY_SECONDS = 0.2  # that it spans
STEP_SCALE = 6.0
WIDE = 100  # units, above which steps shrink, as more of them add up
GATE_STEP_SCALE = 0.2


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def recur(backend: Backend, weights: Array, x: Array, keep: Array, state: Pair) -> Pair:
    """h and c, `(time, stream, unit)`. Gradients flow from h, and stop at `state`."""
    return tuple(operations(backend).forward(weights, x, keep, state, differentiate=False)[:2])


def _forward(backend: Backend, *given: Tree) -> tuple[Pair, tuple]:
    weights, x, keep, state = jax.custom_derivatives.custom_vjp_primal_tree_values(given)
    h, c, gate_derivatives = operations(backend).forward(
        weights, x, keep, state, differentiate=True
    )
    wanted = [() if one.perturbed else None for one in given[:2]]  # flags that tracing leaves alone
    return (h, c), (wanted, weights, x, keep, state[0], h, gate_derivatives)


def _backward(backend: Backend, saved: tuple, cotangent: Pair) -> tuple:
    dw, dx = (flag is not None for flag in saved[0])
    return *operations(backend).backward(*saved[1:], cotangent[0], dw=dw, dx=dx), None, None


recur.defvjp(_forward, _backward, symbolic_zeros=True)


def delay_line(frames: float) -> tuple[np.ndarray, np.ndarray]:
    """A and B of c ← Ac + Bx, whose `ORDER` states hold the last `frames` of x.

    They hold its Legendre coefficients, so that any delay within that span is a weighted sum of
    them: the Legendre memory unit of Voelker, Kajić & Eliasmith (2019).
    """
    n = np.arange(ORDER)
    signs = np.where(n[:, None] >= n, 1, (-1.0) ** (n[:, None] - n))
    transition = expm(-np.sqrt(np.outer(2 * n + 1, 2 * n + 1)) * signs / frames)
    entry = (n == 0) - transition[:, 0]
    return transition, entry / np.linalg.norm(entry)


@dataclass(frozen=True)
class Lstm(Network):
    """Stacked LSTM layers without peepholes; see `Network` for the parameters."""

    input_weights = "w0"
    input_gain = 0.45
    readout_gain = 6.0
    momentum = 0.8
    tolerance = 0.008

    def initial_params(self, features: int, rate: float, random: np.random.Generator) -> Tree:
        """Random weights, except that the first layer's cells start as delay lines.

        From a purely random start, one layer settles for a leaky integrator of the present sound,
        and never learns a delay.
        """
        params, n = {}, self.units
        for layer, inputs in enumerate([features] + [n] * (self.layers - 1)):
            params[f"w{layer}"] = uniform(random, inputs, 4 * n)
            params[f"u{layer}"] = RECURRENT_GAIN * uniform(random, n, 4 * n)
            params[f"b{layer}"] = np.repeat(np.array([0, FORGET_BIAS, 0, 0], "f"), n)
        transition, entry = delay_line(max(DELAY_SECONDS * rate, 2 * ORDER))
        # At rest the input and output gates are half open, so c ← (forget + U / 4) c + Wx / 2.
        recurrent = 4 * (transition - expit(FORGET_BIAS) * np.eye(ORDER))
        for first in range(0, n - ORDER + 1, ORDER):
            line, cells = slice(first, first + ORDER), slice(3 * n + first, 3 * n + first + ORDER)
            params["u0"][line, cells] = recurrent.T
            params["w0"][:, cells] = params["w0"][:, cells][:, :1] * entry
        return params

    def step_scale(self, name: str) -> float | np.ndarray:
        """Large steps, but small ones from the input to the gates.

        Those weights act at once, and would give a delayed response a spike at lag 0.
        """
        scale = STEP_SCALE * min(1, WIDE / self.units)
        if name != "w0":
            return scale
        return STEP_SCALE * np.repeat([GATE_STEP_SCALE] * 3 + [1], self.units)

    @property
    def family(self) -> Hashable:
        """LSTMs of one depth."""
        return replace(self, units=0)

    def indices_in(self, wider: Network) -> Tree:
        """A unit whose weights are all zero is silent and gets no gradient, so it stays so."""
        own = np.arange(self.units)
        gates = (wider.units * np.arange(4)[:, None] + own).ravel()
        indices: Tree = {"readout": np.append(own, -1)}
        for layer in range(self.layers):
            indices[f"u{layer}"], indices[f"b{layer}"] = np.ix_(own, gates), gates
            indices[f"w{layer}"] = np.ix_(own, gates) if layer else (slice(None), gates)
        return indices

    def initial_state(self, streams: int) -> Tree:
        """Zeros for h and c of each layer."""
        return [tuple(np.zeros((2, streams, self.units), np.float32))] * self.layers

    def body(
        self, params: Tree, state: Tree, x: Array, since_reset: Array, drop: Drop
    ) -> tuple[dict[str, list[Array]], Tree]:
        """As `Network.body`."""
        keep = (since_reset > 0)[..., None].astype(x.dtype)
        hidden, cells = [], []
        for layer, start in enumerate(state):
            weights = jnp.vstack([params[f"{name}{layer}"] for name in "uwb"])
            x, c = recur(self.backend, weights, drop(x), keep, start)
            hidden.append(x)
            cells.append(c)
        state = [(h[-1], c[-1]) for h, c in zip(hidden, cells, strict=True)]
        return {"hidden": hidden, "cell": cells}, state
