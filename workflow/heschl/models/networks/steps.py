"""The steps of training one network: an update, and the end of an epoch.

They are pure functions of arrays, so that `epochs.py` can compile them alone or inside a loop, and
for one fit or for many.
"""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from heschl.core.defaults import Backend
from heschl.models.backends.choice import operations
from heschl.models.backends.windows import AnyArray, Minibatch
from heschl.models.networks.firing_rates import DEPTH, poisson_error

DIVERGED = 1e3  # predicting the mean has a loss of 1
AVERAGING = 0.1  # the running mean of the parameters spans this last share of the updates
TIE = 1e-5  # validation losses this close favour neither epoch, and the later is kept
GRACE = 2  # idle epochs at the full learning rate
SLOWING = 0.7  # multiplies the learning rate at each further one

Tree = Any
Drop = Callable[[Array], Array]


class Body(Protocol):
    """A network without its read-out. It is hashable, and compiled once for each value."""

    @property
    def dropout(self) -> float:
        """The share of inputs and units that training drops."""

    @property
    def backend(self) -> Backend:
        """Where the arithmetic runs."""

    @property
    def momentum(self) -> float:
        """Adam's β₁."""

    @property
    def tolerance(self) -> float:
        """An epoch is idle unless it adds this share to the variance explained."""

    def initial_state(self, streams: int) -> Tree:
        """The state before any sound."""

    def body(
        self, params: Tree, state: Tree, x: Array, since_reset: Array, drop: Drop
    ) -> tuple[dict[str, list[Array]], Tree]:
        """Each layer's activity over a window, by name, and the state after it."""


class Learner(NamedTuple):
    """What changes at every update."""

    params: Tree  # the body's, and "readout": (unit + 1, electrode)
    average: Tree  # a running mean of `params`, which is what is validated and kept
    step_scales: Tree  # each parameter's multiple of the learning rate
    readout_gain: AnyArray  # a further multiple for each output, which the weight decay lacks
    optimizer: Tree
    state: Tree
    error: AnyArray  # squared error summed over the epoch so far
    values: AnyArray  # the number of values in that sum
    updates: AnyArray
    key: AnyArray
    learning_rate: AnyArray
    weight_decay: AnyArray


class History(NamedTuple):
    """What changes at the end of every epoch."""

    best: Tree  # the parameters with the least validation loss
    train_loss: AnyArray  # (epoch,), NaN for epochs not run
    validation_loss: AnyArray
    epochs: AnyArray
    best_epoch: AnyArray
    loss_to_beat: AnyArray
    idle: AnyArray  # epochs since one beat it
    patience: AnyArray
    diverged: AnyArray

    @property
    def running(self) -> AnyArray:
        """Whether training goes on."""
        limit = self.train_loss.shape[-1]
        return (self.idle < self.patience) & (self.epochs < limit) & ~self.diverged


class Progress(NamedTuple):
    """All that training has done so far, and so all that a checkpoint holds."""

    learner: Learner
    history: History


def _adamw(
    learning_rate: Any, weight_decay: Any, momentum: float = 0
) -> optax.GradientTransformation:
    def matrices(params: Tree) -> Tree:
        return jax.tree.map(lambda values: values.ndim > 1, params)

    return optax.adamw(learning_rate, momentum, weight_decay=weight_decay, mask=matrices)


def start(
    params: Tree,
    step_scales: Tree,
    state: Tree,
    key: np.ndarray,
    *,
    readout_gain: np.ndarray,
    learning_rate: float,
    weight_decay: float,
    max_epochs: int,
    patience: int,
) -> Progress:
    """Training before its first update, in NumPy's arrays, which take no compilation."""
    shapes = jax.eval_shape(_adamw(learning_rate, weight_decay).init, params)
    learner = Learner(
        params=params,
        average=params,
        step_scales=step_scales,
        readout_gain=np.maximum(readout_gain, 1e-6, dtype=np.float32),
        optimizer=jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes),
        state=state,
        error=np.float32(0),
        values=np.float32(0),
        updates=np.int32(0),
        key=key,
        learning_rate=np.float32(learning_rate),
        weight_decay=np.float32(weight_decay),
    )
    history = History(
        best=params,
        train_loss=np.full(max_epochs, np.nan, np.float32),
        validation_loss=np.full(max_epochs, np.nan, np.float32),
        epochs=np.int32(0),
        best_epoch=np.int32(0),
        loss_to_beat=np.float32(np.inf),
        idle=np.int32(0),
        patience=np.int32(patience),
        diverged=np.False_,
    )
    return Progress(learner, history)


def no_dropout(x: Array) -> Array:
    """The `Drop` of prediction."""
    return x


@partial(jax.jit, static_argnames="net")
def activity(net: Body, params: Tree, state: Tree, x: Array, since_reset: Array) -> Tree:
    """`net.body` as it runs in prediction."""
    return net.body(params, state, x, since_reset, no_dropout)


def _dropout(share: float, learner: Learner) -> Drop:
    """Drop the same units for a whole window, as memory would otherwise average the noise away."""
    calls = count()

    def drop(x: Array) -> Array:
        key = jax.random.fold_in(jax.random.fold_in(learner.key, learner.updates), next(calls))
        return x * jax.random.bernoulli(key, 1 - share, x.shape[1:]) / (1 - share)

    return drop if share else no_dropout


def _error(
    net: Body, params: Tree, h: Array, batch: Minibatch, gaps: bool, differentiate: bool
) -> tuple[Array, Array, Array]:
    """The summed error, and −½ its gradient for `h` and for the read-out."""
    if DEPTH not in params:
        error, dh, dw = operations(net.backend).squared_error(
            h, params["readout"], batch, gaps, differentiate
        )
        return error + batch.omitted, dh, dw
    with_gradient = jax.value_and_grad(poisson_error, (0, 1))
    error, (dh, dw) = with_gradient(h, params["readout"], params[DEPTH], batch)
    return error, -dh / 2, -dw / 2


def gradient(
    net: Body, params: Tree, state: Tree, batch: Minibatch, gaps: bool, drop: Drop
) -> tuple[Array, Tree, Tree]:
    """The summed error, the gradient of its mean, and the state after the window."""

    def top(params: Tree) -> tuple[Array, Tree]:
        activity, after = net.body(params, state, batch.x, batch.since_reset, drop)
        return drop(activity["hidden"][-1]), after

    h, pull_back, state = jax.vjp(top, params, has_aux=True)
    error, dh, dw = _error(net, params, h.reshape(-1, h.shape[2]), batch, gaps, differentiate=True)
    downhill = pull_back(dh.reshape(h.shape))[0] | {"readout": dw}
    return error, jax.tree.map(lambda d: -2 / jnp.maximum(batch.values, 1) * d, downhill), state


def update(net: Body, gaps: bool, learner: Learner, batch: Minibatch) -> Learner:
    """One step of AdamW. `gaps` says whether any response may be NaN."""
    drop = _dropout(net.dropout, learner)
    error, grads, state = gradient(net, learner.params, learner.state, batch, gaps, drop)
    adamw: Any = _adamw(learner.learning_rate, learner.weight_decay, net.momentum)
    decaying = learner.params | {"readout": learner.params["readout"] / learner.readout_gain}
    step, optimizer = adamw.update(grads, learner.optimizer, decaying)
    step["readout"] *= learner.readout_gain
    params = optax.apply_updates(
        learner.params, jax.tree.map(jnp.multiply, step, learner.step_scales)
    )
    return learner._replace(
        params=params,
        average=optax.incremental_update(
            params, learner.average, 1 / (1 + AVERAGING * learner.updates)
        ),
        optimizer=optimizer,
        state=state,
        error=learner.error + error,
        values=learner.values + batch.values,
        updates=learner.updates + 1,
    )


def validation_loss(net: Body, gaps: bool, params: Tree, batch: Minibatch) -> Array:
    """The mean squared error on the end of a window, whose start only warms the state up."""
    state = net.initial_state(batch.x.shape[1])
    h = net.body(params, state, batch.x, batch.since_reset, no_dropout)[0]["hidden"][-1]
    rows = h.reshape(-1, h.shape[2])[-len(batch.scored) :]
    error = _error(net, params, rows, batch, gaps, differentiate=False)[0]
    return error / jnp.maximum(batch.values, 1)


def finish_epoch(net: Body, gaps: bool, progress: Progress, held_out: Minibatch) -> Progress:
    """Validate, keep the best parameters, and slow down if the epoch gained nothing.

    The history of a fit that has stopped stays as it is, while others in its batch go on.
    """
    learner, before = progress
    trained = learner.error / jnp.maximum(learner.values, 1)
    loss = validation_loss(net, gaps, learner.average, held_out)
    best = (before.epochs == 0) | (loss < jnp.nanmin(before.validation_loss) + TIE)
    gained = loss < before.loss_to_beat
    after = before._replace(
        best=_choose(best, learner.average, before.best),
        train_loss=before.train_loss.at[before.epochs].set(trained),
        validation_loss=before.validation_loss.at[before.epochs].set(loss),
        epochs=before.epochs + 1,
        best_epoch=jnp.where(best, before.epochs, before.best_epoch),
        loss_to_beat=jnp.where(gained, loss - net.tolerance * abs(1 - loss), before.loss_to_beat),
        idle=jnp.where(gained, 0, before.idle + 1),
        diverged=~(jnp.isfinite(loss) & (trained < DIVERGED)),
    )
    learner = learner._replace(
        # Each stream begins an epoch where the one before it ended the last.
        state=jax.tree.map(lambda values: jnp.roll(values, 1, axis=0), learner.state),
        error=jnp.zeros_like(trained),
        values=jnp.zeros_like(trained),
        learning_rate=learner.learning_rate * jnp.where(after.idle > GRACE, SLOWING, 1),
    )
    return Progress(learner, _choose(before.running, after, before))


def _choose(condition: Array, chosen: Tree, otherwise: Tree) -> Tree:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), chosen, otherwise)
