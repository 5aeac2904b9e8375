"""Lagged ridge blended with a bag of regularised convolutional networks.

Each network stops on a different part of the non-test frames. Those parts, predicted by that
network and by a ridge that did not see them, also set each electrode's share of the blend.
"""

from dataclasses import dataclass, replace

import numpy as np

from heschl.core.defaults import Backend
from heschl.core.model import TRAIN, VALIDATION, FitContext, Inputs, Labelled, Weights, widen
from heschl.models.linear.ridge import LaggedRidge, fitted_frames, inner_fold
from heschl.models.networks.adaptation import adapted, adapted_in_format_1, learn_pooling
from heschl.models.networks.cnn import Cnn
from heschl.models.networks.firing_rates import are_rates
from heschl.models.networks.lanes import fit_family
from heschl.models.networks.spectral_cnn import SpectralCnn

MEMBERS = 5
PARTS = 10  # of the non-test frames, of which each member validates on one
GUARD_SECONDS = 0.25
NET = "net."
NETWORK = SpectralCnn(
    layers=5, units=40, patience=15, learning_rate=0.01, batch=16, weight_decay=(1.0,), dropout=0.1
)


def bag_roles(mask: np.ndarray, inputs: Inputs) -> np.ndarray:
    """`(member, time)` roles in which each member validates on another part of `mask`."""
    guard = min(round(GUARD_SECONDS * inputs.rate), mask.sum() // 50)
    held = mask & (inner_fold(mask, PARTS) == (np.arange(MEMBERS) * PARTS // MEMBERS)[:, None])
    near = np.array([widen(h, inputs.segments, before=guard, after=guard) for h in held])
    return TRAIN * (mask & ~near) + VALIDATION * held


def network_share(y: np.ndarray, linear: np.ndarray, network: np.ndarray) -> np.ndarray:
    """Least-squares share of the networks: the mean of each electrode's own and that of all."""
    step, missed = network - linear, y - linear
    weight = 1 / np.maximum(np.nansum(missed**2, axis=0, dtype=float), 1e-60)
    along, length = (np.nansum(step * a, axis=0, dtype=float) * weight for a in (missed, step))
    own, common = along / np.maximum(length, 1e-12), along.sum() / max(length.sum(), 1e-12)
    return (np.clip(own, 0, 1) + np.clip(common, 0, 1)) / 2


@dataclass(frozen=True)
class Ensemble:
    """The model to choose when only the accuracy of prediction matters.

    Parameters
    ----------
    lags, bumps, penalties
        As for `LaggedRidge`.
    max_epochs, backend, mixtures
        As under `networks` in the settings. The networks' other settings are fixed.
    """

    lags: tuple[float, float] = LaggedRidge.lags
    bumps: int = LaggedRidge.bumps
    penalties: int = LaggedRidge.penalties
    max_epochs: int = Cnn.max_epochs
    backend: Backend = "auto"
    mixtures: bool = True

    @property
    def ridge(self) -> LaggedRidge:
        """The linear member."""
        return LaggedRidge(self.lags, self.bumps, self.penalties)

    def _network(self, inputs: Inputs, weights: Weights) -> tuple[Cnn, Inputs]:
        """The members' architecture, and their features."""
        if "pooling" not in weights:
            return Cnn(units=32, backend=self.backend), adapted_in_format_1(inputs)
        net = replace(
            NETWORK,
            max_epochs=self.max_epochs,
            backend=self.backend,
            mixtures=self.mixtures,
            bands=int(weights["bands"]),
        )
        return net, adapted(inputs, weights)

    def fit(
        self, inputs: Inputs, y: np.ndarray, roles: np.ndarray, run: FitContext
    ) -> list[Weights]:
        """Fit each fold of `roles`, as `Model.fit` describes."""
        masks, fits = fitted_frames(roles), self.ridge.fit(inputs, y, roles, run)
        pooling = learn_pooling(inputs, np.flatnonzero(masks.any(axis=0)))
        net, heard = self._network(inputs, pooling)
        bags = np.array([bag_roles(mask, inputs) for mask in masks], np.int8)
        rates = np.repeat([are_rates(y, mask) for mask in masks], MEMBERS, axis=0)
        trained = iter(fit_family([net], heard, y, np.concatenate(bags), run, rates)[0])
        for fit, mask, bag in zip(fits, masks, bags, strict=True):
            members = [next(trained) for _ in bag]
            held = [np.flatnonzero(role == VALIDATION) for role in bag]
            pairs, rows = zip(members, held, strict=True), np.concatenate(held)
            network = np.concatenate([net.predict(member, heard, own)[0] for member, own in pairs])
            linear = self.ridge.cross_predict(inputs, y, mask, fit)[rows]
            fit["share"] = network_share(y[rows], linear, network).astype(np.float32)
            fit |= {NET + name: np.concatenate([m[name] for m in members]) for name in members[0]}
            fit |= pooling
        return fits

    def predict_networks(self, weights: Weights, inputs: Inputs, rows: np.ndarray) -> np.ndarray:
        """`(row, electrode)`: the mean prediction of one fold's networks."""
        net, heard = self._network(inputs, weights)
        members = list(net.members(_of_networks(weights)))
        total = net.predict_member(members[0], heard, rows)
        for member in members[1:]:
            total += net.predict_member(member, heard, rows)
        return total / len(members)

    def predict(self, weights: Weights, inputs: Inputs, rows: np.ndarray) -> np.ndarray:
        """Predict `rows` with one fold's weights, as `(1, row, electrode)`."""
        linear = self.ridge.predict(weights, inputs, rows)
        return linear + weights["share"] * (self.predict_networks(weights, inputs, rows) - linear)

    def first_activity(self, weights: Weights, inputs: Inputs) -> dict[str, np.ndarray]:
        """The `Network.activity` of one fold's first network, at every frame."""
        net, heard = self._network(inputs, weights)
        return net.first_activity(_of_networks(weights), heard)

    def states(self, weights: Weights, inputs: Inputs, rows: np.ndarray) -> np.ndarray:
        """`(row, member × unit)`: the top layers of one fold, as features for another study."""
        net, heard = self._network(inputs, weights)
        return net.states(_of_networks(weights), heard, rows)

    def describe(
        self, fits: list[Weights], inputs: Inputs, y: np.ndarray, roles: np.ndarray
    ) -> Labelled:
        """Each electrode's share of the networks in the blend."""
        return {"network_share": (("fold", "electrode"), np.stack([fit["share"] for fit in fits]))}


def _of_networks(weights: Weights) -> Weights:
    return {name.removeprefix(NET): v for name, v in weights.items() if name.startswith(NET)}
