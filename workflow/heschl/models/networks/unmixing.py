"""From a network that was trained on mixtures to one for the features and electrodes themselves."""

from typing import TYPE_CHECKING

import jax
import numpy as np

from heschl.core.model import Weights
from heschl.models.backends.windows import FoldPlan, Selection, heard
from heschl.models.networks.mixing import cross_products, filled
from heschl.models.networks.steps import activity

if TYPE_CHECKING:
    from heschl.models.networks.network import Network

PENALTIES = np.geomspace(0.1, 1000, 9, dtype=np.float32)
UNUSUAL = 2  # times the median of what the penalty takes from an electrode
FILLINGS = 3  # times that gaps are filled with the predictions so far


def unmixed(net: Network, params: Weights, plan: FoldPlan, x: np.ndarray, y: np.ndarray) -> Weights:
    """`params`, with input weights for each feature and a read-out for each electrode."""
    result = dict(params)
    if "x" in plan.mixing and net.input_weights:
        result[net.input_weights] = plan.mixing["x"] @ params[net.input_weights]
    if "y" in plan.mixing:
        windows = [Selection(*parts) for parts in zip(*plan.training, strict=True)]
        trained, held_out = (
            _predicted(net, params, plan, x, part) for part in (windows, [plan.validation])
        )
        regression = _regression(y, plan, *trained, *held_out)
        result["readout"] = params["readout"] @ regression[:-1]
        result["readout"][-1] += regression[-1]
    return result


def _predicted(
    net: Network, params: Weights, plan: FoldPlan, x: np.ndarray, windows: list[Selection]
) -> tuple[np.ndarray, np.ndarray]:
    """The scored frames of successive windows, and the `(frame, mixture)` predicted there."""
    given, state = jax.device_put(params), net.initial_state(windows[0].layout.shape[1])
    rows, tops = [], []
    for layout, since_reset, scored in windows:
        found, state = activity(net, given, state, heard(x, plan, layout), since_reset)
        rows.append(layout[-len(scored) :][scored])
        tops.append(np.asarray(found["hidden"][-1])[-len(scored) :][scored])
    return np.concatenate(rows), np.vstack(tops) @ params["readout"][:-1] + params["readout"][-1]


def _least_squares(
    design: np.ndarray, y: np.ndarray, rows: np.ndarray, plan: FoldPlan
) -> tuple[np.ndarray, np.ndarray]:
    """The weights of orthonormal columns, and the share of `rows` that each electrode has."""
    cross, share, lacking = cross_products(design, y, rows, plan)
    weights = cross / share
    for _ in range(FILLINGS * bool(lacking)):
        before, weights = weights, cross.copy()
        for part, columns, bits in lacking:
            missing = np.unpackbits(bits, axis=0, count=len(part))
            weights[:, columns] += part.T @ (part @ before[:, columns] * missing)
    return weights, share


def _regression(
    y: np.ndarray,
    plan: FoldPlan,
    rows: np.ndarray,
    trained: np.ndarray,
    held_rows: np.ndarray,
    held_out: np.ndarray,
) -> np.ndarray:
    """`(mixture + 1, electrode)`: a ridge regression of each electrode on the predicted mixtures.

    An electrode's penalty is in inverse proportion to its signal, by a factor that the validation
    frames choose for all.
    """
    centre, level = trained.mean(axis=0), np.float32(len(rows) ** -0.5)
    trained = trained - centre
    power, vectors = np.linalg.eigh((trained.T @ trained).astype(float))
    useful = power > 1e-5 * power[-1]
    whitening = (vectors[:, useful] / np.sqrt(power[useful])).astype(np.float32)
    design = np.pad(trained @ whitening, ((0, 0), (0, 1)), constant_values=level)
    weights, known = _least_squares(design, y, rows, plan)
    weights, mean = weights[:-1], level * weights[-1]

    strength = (power[useful] / np.linalg.norm(power[useful])).astype(np.float32)
    signal = np.outer(strength, known * (strength @ weights**2))
    values, missing = filled(y, held_rows, plan)
    tried, present = (held_out - centre) @ whitening, 1 - missing.sum(axis=0) / max(len(values), 1)
    gram, cross = tried.T @ tried, tried.T @ values - np.outer(tried.sum(axis=0), present * mean)
    best = min(
        (weights * signal / (signal + penalty) for penalty in PENALTIES),
        key=lambda shrunk: np.sum(shrunk * (present * (gram @ shrunk) - 2 * cross)),
    )
    # An electrode with a tuning of its own has far more left over than most do.
    left = known * np.sum((weights - best) ** 2, axis=0)
    usual = np.median(left[left > 0]) if left.any() else 0
    best += (weights - best) * np.maximum(1 - UNUSUAL * usual / np.maximum(left, 1e-20), 0)
    slopes = whitening @ best
    return np.vstack([slopes, mean - centre @ slopes])
