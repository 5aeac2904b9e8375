"""What all networks share: standardised data, a linear read-out, and prediction."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import jax
import numpy as np
from jax import Array

from heschl.core import defaults
from heschl.core.model import FitContext, Inputs, Labelled, Weights
from heschl.models.backends import windows
from heschl.models.networks import firing_rates, steps
from heschl.models.networks.lanes import HISTORY, fit_family
from heschl.models.networks.steps import Drop, Tree

PREDICTION_WINDOW = 128


def uniform(random: np.random.Generator, inputs: int, outputs: int) -> np.ndarray:
    """`(input, output)` starting weights, within ±1 / √inputs."""
    return (random.uniform(-1, 1, (inputs, outputs)) / np.sqrt(inputs)).astype(np.float32)


def dense(x: Array, w: Array) -> Array:
    """`x @ w` as one plain matrix product, however many leading axes `x` has."""
    return (x.reshape(-1, len(w)) @ w).reshape(*x.shape[:-1], -1)


@dataclass(frozen=True)
class Network(ABC):
    """A body that all electrodes share, and a linear read-out for each.

    A subclass gives `initial_params` and `body`, and `initial_state` if it has memory.

    Parameters
    ----------
    layers, units : int
        The depth, and the width of each layer.
    max_epochs, patience, learning_rate, batch, truncation, weight_decay, dropout, seeds, backend
        As under `networks` in the settings.
    mixtures : bool
        Whether to train on mixtures of the features and electrodes; see `mixing.py`.
    """

    layers: int = 1
    units: int = 50
    # Compiled steps are looked up by the network's value, and these two do not change them.
    max_epochs: int = field(default=defaults.MAX_EPOCHS, compare=False)
    patience: int = field(default=defaults.PATIENCE, compare=False)
    learning_rate: float = defaults.LEARNING_RATE
    batch: int = defaults.BATCH
    truncation: float = defaults.TRUNCATION
    weight_decay: tuple[float, ...] = (0,)
    dropout: float = 0
    seeds: int = 1
    backend: defaults.Backend = "auto"
    mixtures: bool = True

    input_weights: ClassVar[str | None] = None
    """The parameter that multiplies the features, if its size is to suit their correlations."""
    input_gain: ClassVar[float] = 1.0
    """Its size and its steps, for features whose strongest pattern has unit variance."""
    momentum: ClassVar[float] = 0.9
    tolerance: ClassVar[float] = 0.002
    """As `steps.Body` describes these two."""
    readout_gain: ClassVar[float] = 1.0
    """Lengthens the read-out's steps. It starts at zero, and passes no gradient until it grows."""

    @abstractmethod
    def initial_params(self, features: int, rate: float, random: np.random.Generator) -> Tree:
        """The body's starting parameters by name, for so many features and frames a second."""

    @abstractmethod
    def body(
        self, params: Tree, state: Tree, x: Array, since_reset: Array, drop: Drop
    ) -> tuple[dict[str, list[Array]], Tree]:
        """Run the network over a window.

        Parameters
        ----------
        params, state
            As `initial_params` and `initial_state` give them.
        x : Array of shape (time, stream, feature)
            Standardised features.
        since_reset : Array of shape (time, stream)
            How many earlier frames belong to the same stretch of sound. No others may count.
        drop : callable
            Applies dropout in training, and nothing in prediction.

        Returns
        -------
        activity : dict
            Under "hidden", each layer's `(time, stream, unit)`. Other kinds of state may follow.
        state
            The state after the window.
        """

    def initial_state(self, streams: int) -> Tree:
        """The state before any sound; every array has streams first."""
        return []

    def step_scale(self, name: str) -> float | np.ndarray:
        """The multiple of the learning rate that a parameter gets, or each of its columns."""
        return 1.0

    @property
    def family(self) -> Hashable:
        """Networks of one family can be trained as one batch, inside the widest of them."""
        return self

    def indices_in(self, wider: Network) -> Tree:
        """Index of each parameter inside the matching array of a wider network of the family.

        A parameter that fills its array is left out.
        """
        return {}

    fit_family = staticmethod(fit_family)

    def fit(
        self, inputs: Inputs, y: np.ndarray, roles: np.ndarray, run: FitContext
    ) -> list[Weights]:
        """Fit each fold of `roles`, as `Model.fit` describes."""
        return fit_family([self], inputs, y, roles, run)[0]

    @staticmethod
    def members(weights: Weights) -> Iterator[Weights]:
        """Each seed's parameters and scaling, from one fold's weights."""
        for seed in range(len(weights["readout"])):
            yield {name: values[seed] for name, values in weights.items() if name not in HISTORY}

    def _run(
        self, member: Weights, inputs: Inputs, rows: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, dict[str, list[Array]]]]:
        """Window by window: where its frames lie in `rows`, their mask, and the activity."""
        layout = windows.prediction_layout(inputs, rows, PREDICTION_WINDOW)
        since_reset = windows.frames_since_reset(layout, inputs.frames_since_start)
        slot = np.full(len(inputs.x) + 1, -1)
        slot[rows] = np.arange(len(rows))
        params, state = jax.device_put(member), self.initial_state(layout.shape[1])
        for start in range(0, len(layout), PREDICTION_WINDOW):
            frames = slice(start, start + PREDICTION_WINDOW)
            x = windows.standardised(inputs.x, layout[frames], member, "x")
            with jax.default_matmul_precision("highest"):
                activity, state = steps.activity(self, params, state, x, since_reset[frames])
            slots = slot[layout[frames]]
            yield slots[slots >= 0], slots >= 0, activity

    def activity(self, member: Weights, inputs: Inputs, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Each kind of state, `(layer, row, unit)`, carried from the start of its segment."""
        found: dict[str, np.ndarray] = {}
        for slots, wanted, activity in self._run(member, inputs, rows):
            for name, layers in activity.items():
                if name not in found:
                    found[name] = np.empty((len(layers), len(rows), self.units), np.float32)
                found[name][:, slots] = np.stack(layers)[:, wanted]
        return found

    def first_activity(self, weights: Weights, inputs: Inputs) -> dict[str, np.ndarray]:
        """The `activity` of one fold's first seed, at every frame."""
        return self.activity(next(self.members(weights)), inputs, np.arange(len(inputs.x)))

    def top_layer(self, member: Weights, inputs: Inputs, rows: np.ndarray) -> np.ndarray:
        """`(row, unit)`: the states that the read-out takes."""
        top = np.empty((len(rows), self.units), np.float32)
        for slots, wanted, activity in self._run(member, inputs, rows):
            top[slots] = np.asarray(activity["hidden"][-1])[wanted]
        return top

    def predict_member(self, member: Weights, inputs: Inputs, rows: np.ndarray) -> np.ndarray:
        """`(row, electrode)`: one seed's prediction, in the response's units."""
        prediction = self.top_layer(member, inputs, rows) @ member["readout"][:-1]
        prediction += member["readout"][-1]
        if firing_rates.DEPTH in member:
            prediction = firing_rates.rectified(prediction, member[firing_rates.DEPTH], np)
        prediction *= member["y_scale"]
        prediction += member["y_mean"]
        return prediction

    def predict(self, weights: Weights, inputs: Inputs, rows: np.ndarray) -> np.ndarray:
        """Predict `rows` with one fold's weights, as `(seed, row, electrode)`."""
        each = [self.predict_member(member, inputs, rows) for member in self.members(weights)]
        return np.stack(each) if each[1:] else each[0][None]

    def states(self, weights: Weights, inputs: Inputs, rows: np.ndarray) -> np.ndarray:
        """`(row, seed × unit)`: the top layers of one fold, as features for another study."""
        return np.hstack([self.top_layer(one, inputs, rows) for one in self.members(weights)])

    def describe(
        self, fits: list[Weights], inputs: Inputs, y: np.ndarray, roles: np.ndarray
    ) -> Labelled:
        """The learning curves, and where each fit stopped."""
        history = {name: np.stack([fit[name] for fit in fits]) for name in HISTORY}
        epochs = np.isfinite(history["validation_loss"]).sum(axis=2).max()
        return {
            name: (("fold", "seed", "epoch"), values[..., :epochs])
            if values.ndim == 3
            else (("fold", "seed"), values)
            for name, values in history.items()
        }
