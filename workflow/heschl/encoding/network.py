"""What all networks share: standardised data, a linear read-out, and how they are fitted."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

import jax
import numpy as np
from jax import Array

from heschl.encoding import windows
from heschl.encoding.data import TRAIN, VALIDATION, Inputs, Labelled, Run, Weights, scaling
from heschl.encoding.steps import ADAM, Drop, Learner, Tree, Window, advance
from heschl.encoding.training import train

SCALING = ("x_mean", "x_scale", "y_mean", "y_scale")
HISTORY = ("train_loss", "validation_loss", "best_epoch", "hit_limit", "weight_decay")
PREDICTION_WINDOW = 128
LANE_BYTES = 8e9  # of data, for all the fits that share an accelerator


def uniform(random: np.random.Generator, inputs: int, outputs: int) -> np.ndarray:
    return (random.uniform(-1, 1, (inputs, outputs)) / np.sqrt(inputs)).astype(np.float32)


def dense(x: Array, w: Array) -> Array:
    return (x.reshape(-1, len(w)) @ w).reshape(*x.shape[:-1], -1)


def lanes_at_once(lane_bytes: int) -> int:
    """An accelerator is filled with folds, seeds and decays; a CPU core is full with one."""
    return 1 if jax.default_backend() == "cpu" else max(1, int(LANE_BYTES // lane_bytes))


def _stack(lanes: list[Tree]) -> Tree:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *lanes)


@dataclass(frozen=True)
class Network(ABC):
    """A subclass gives the body; see `steps.Body`."""

    layers: int = 1
    units: int = 50
    # Compiled steps are looked up by the network's value, and these two do not change them.
    max_epochs: int = field(default=200, compare=False)
    patience: int = field(default=30, compare=False)
    learning_rate: float = 0.003
    batch: int = 32
    truncation: float = 0.5
    weight_decay: tuple[float, ...] = (0,)
    dropout: float = 0
    seeds: int = 1

    @abstractmethod
    def initial(self, features: int, random: np.random.Generator) -> Tree:
        """The body's starting parameters, by name."""

    @abstractmethod
    def body(
        self, params: Tree, state: Tree, x: Array, age: Array, drop: Drop
    ) -> tuple[dict[str, list[Array]], Tree]: ...

    def rest(self, streams: int, features: int) -> Tree:
        """The state before any sound; every array has streams first."""
        return []

    def fit(self, inputs: Inputs, y: np.ndarray, roles: np.ndarray, run: Run) -> list[Weights]:
        with jax.default_matmul_precision("highest"):
            trials = list(self._trials(inputs, y, roles, run))
        decays = len(self.weight_decay)
        chosen = [
            min(trials[k : k + decays], key=lambda trial: np.nanmin(trial["validation_loss"]))
            for k in range(0, len(trials), decays)
        ]
        return [_stack(chosen[k : k + self.seeds]) for k in range(0, len(chosen), self.seeds)]

    def _trials(
        self, inputs: Inputs, y: np.ndarray, roles: np.ndarray, run: Run
    ) -> Iterator[Weights]:
        """The best weights and the history of each fold, seed and weight decay."""
        x, age = inputs.x, inputs.age
        length = max(1, int(self.truncation * inputs.rate + 1e-6))
        piece = windows.WARM_UP * length
        tapes = windows.training_layouts(roles == TRAIN, inputs.segments, length, self.batch)
        held = windows.validation_layouts(roles == VALIDATION, age, piece)
        ages = [windows.layout_age(tape, age) for tape in tapes]
        gappy = np.isnan(y.sum(axis=1))
        gaps = bool((gappy & ((roles == TRAIN) | (roles == VALIDATION))).any())
        scalings = [
            dict(zip(SCALING, (*scaling(x, rows), *scaling(y, rows)), strict=True))
            for rows in map(np.flatnonzero, roles == TRAIN)
        ]

        def training(fold: int, start: int) -> Window:
            layout, since = (a[fold][start : start + length] for a in (tapes, ages))
            scored = (layout >= 0) & (roles[fold, layout] == TRAIN)
            return windows.make_window(x, y, scalings[fold], layout, since, scored)

        def validation(fold: int) -> tuple[Tree, Window]:
            layout, since = held[fold], windows.layout_age(held[fold], age)
            window = windows.make_window(x, y, scalings[fold], layout, since, layout[piece:] >= 0)
            return self.rest(layout.shape[1], x.shape[1]), window

        lanes = list(product(range(len(roles)), range(self.seeds), self.weight_decay))
        at_once = lanes_at_once(x.nbytes + y.nbytes)
        for first in range(0, len(lanes), at_once):
            together = lanes[first : first + at_once]
            folds = [fold for fold, _, _ in together]
            shape = tapes[0].shape[1], x.shape[1], y.shape[1]
            progress = train(
                self,
                _stack([self._learner(*shape, (run.seed, f, s), d) for f, s, d in together]),
                [
                    jax.device_put(_stack([training(fold, start) for fold in folds]))
                    for start in range(0, len(tapes[0]), length)
                ],
                jax.device_put(_stack([validation(fold) for fold in folds])),
                max_epochs=self.max_epochs,
                patience=self.patience,
                gaps=gaps,
                checkpoint=run.checkpoints and run.checkpoints / f"{first}+{len(together)}.npz",
            )
            history = (
                progress.train_loss,
                progress.validation_loss,
                progress.best_epoch,
                progress.patient(self.patience),
                np.array([decay for _, _, decay in together], float),
            )
            results = progress.best | dict(zip(HISTORY, history, strict=True))
            for lane, fold in enumerate(folds):
                yield scalings[fold] | {name: values[lane] for name, values in results.items()}
            run.report(
                f"fit {first + len(together)} of {len(lanes)}, {progress.epochs.max()} epochs"
            )

    def _learner(
        self, streams: int, features: int, electrodes: int, seed: tuple[int, ...], decay: float
    ) -> Learner:
        random = np.random.default_rng(seed)
        params = self.initial(features, random)
        params["readout"] = np.zeros((self.units + 1, electrodes), np.float32)
        adam = jax.tree.map(lambda a: np.zeros(a.shape, a.dtype), jax.eval_shape(ADAM.init, params))
        key: Tree = random.integers(2**32, size=2, dtype=np.uint32)
        error, rate, decay = np.array([0, self.learning_rate, decay], np.float32)
        return Learner(params, adam, self.rest(streams, features), error, key, rate, decay)

    @staticmethod
    def members(weights: Weights) -> Iterator[Weights]:
        """Each seed's parameters and scaling."""
        for seed in range(len(weights["readout"])):
            yield {name: values[seed] for name, values in weights.items() if name not in HISTORY}

    def activity(self, member: Weights, inputs: Inputs, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Each kind of state, `(layer, row, unit)`, carried from the start of its segment."""
        layout = windows.prediction_layout(inputs, rows, PREDICTION_WINDOW)
        age = windows.layout_age(layout, inputs.age)
        slot = np.full(len(inputs.x) + 1, -1)
        slot[rows] = np.arange(len(rows))
        params, state = jax.device_put(member), self.rest(layout.shape[1], inputs.x.shape[1])
        found: dict[str, np.ndarray] = {}
        for start in range(0, len(layout), PREDICTION_WINDOW):
            frames = slice(start, start + PREDICTION_WINDOW)
            x = windows.standardised(inputs.x, layout[frames], member, "x")
            with jax.default_matmul_precision("highest"):
                activity, state = advance(self, params, state, x, age[frames])
            slots = slot[layout[frames]]
            for name, layers in activity.items():
                if name not in found:
                    found[name] = np.empty((len(layers), len(rows), self.units), np.float32)
                found[name][:, slots[slots >= 0]] = np.stack(layers)[:, slots >= 0]
        return found

    def predict(self, weights: Weights, inputs: Inputs, rows: np.ndarray) -> np.ndarray:
        predictions = []
        for member in self.members(weights):
            h = self.activity(member, inputs, rows)["hidden"][-1]
            readout = member["readout"] * member["y_scale"]
            predictions.append(h @ readout[:-1] + (readout[-1] + member["y_mean"]))
        return np.stack(predictions)

    def describe(
        self, fits: list[Weights], inputs: Inputs, y: np.ndarray, roles: np.ndarray
    ) -> Labelled:
        history = {name: np.stack([fit[name] for fit in fits]) for name in HISTORY}
        epochs = np.isfinite(history["validation_loss"]).sum(axis=2).max()
        return {
            name: (("fold", "seed", "epoch"), values[..., :epochs])
            if values.ndim == 3
            else (("fold", "seed"), values)
            for name, values in history.items()
        }
