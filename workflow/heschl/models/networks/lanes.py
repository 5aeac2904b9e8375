"""Fitting networks. A lane is one network on one fold, with one seed and one weight decay."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import jax
import numpy as np

from heschl.core.model import TRAIN, VALIDATION, FitContext, Inputs, Weights
from heschl.models.backends.choice import check_backend, uses_kernels
from heschl.models.backends.windows import FoldPlan, heard, plan_folds
from heschl.models.networks import epochs, firing_rates, mixing, steps
from heschl.models.networks.training import Countdown, train
from heschl.models.networks.unmixing import unmixed

if TYPE_CHECKING:
    from heschl.models.networks.network import Network

HISTORY = ("train_loss", "validation_loss", "best_epoch", "hit_limit", "weight_decay")
SAMPLE = 512  # frames from which the features' correlations are judged
LANE_BYTES = 8e9  # of working memory, for all the lanes that share an accelerator


class Lane(NamedTuple):
    """One fit."""

    net: Network
    fold: int
    seed: int
    decay: float


class _FoldStart(NamedTuple):
    """What a fold's data say about how its lanes should start."""

    rate: float
    input_strength: float
    constants: Weights  # parameters that are not trained


def _sample(plan: FoldPlan) -> np.ndarray:
    rows = mixing.training_rows(plan)
    return rows[:: -(-len(rows) // SAMPLE)]


def _input_strength(x: np.ndarray, plan: FoldPlan) -> float:
    """The standard deviation of the standardised features along their strongest pattern.

    Adam moves every weight by about the same step. Over correlated features those steps add up,
    by this factor, and would saturate the units.
    """
    sample = heard(x, plan, _sample(plan))
    return max(1.0, float(np.linalg.norm(sample, 2) / np.sqrt(len(sample))))


def _output_size(y: np.ndarray, plan: FoldPlan) -> np.ndarray:
    """The spread of each mixture of electrodes, which the read-out's steps must suit."""
    if "y" not in plan.mixing:
        return np.ones(1, np.float32)
    return (mixing.filled(y, _sample(plan), plan)[0] @ plan.mixing["y"]).std(axis=0)


def _zero_depth(plan: FoldPlan, rates: np.ndarray) -> Weights:
    depth = np.maximum(plan.scales["y_mean"] / plan.scales["y_scale"], firing_rates.LEAST_DEPTH)
    return {firing_rates.DEPTH: depth * rates}


def lanes_at_once(net: Network, plan: FoldPlan) -> int:
    """An accelerator is filled with many lanes; a CPU core is full with one."""
    if jax.default_backend() == "cpu":
        return 1
    frames = plan.training.layout[0].size + plan.validation.layout.size
    columns = len(plan.scales["x_mean"]) + len(plan.scales["y_mean"])
    return max(1, int(LANE_BYTES // (4 * frames * (3 * columns + 24 * net.layers * net.units))))


def fit_family(
    nets: Sequence[Network],
    inputs: Inputs,
    y: np.ndarray,
    roles: np.ndarray,
    run: FitContext,
    rates: np.ndarray | None = None,
) -> list[list[Weights]]:
    """Fit networks that differ in width and in nothing else.

    Parameters
    ----------
    nets : sequence of Network
        Networks of one `family`.
    inputs, y, roles, run
        As for `Model.fit`.
    rates : ndarray of shape (fold, electrode), optional
        Marks the electrodes that are to be fitted as firing rates.

    Returns
    -------
    list of list of Weights
        Each network's weights for each fold. Every array has a leading axis of seeds.
    """
    net = nets[0]
    check_backend(net.backend)
    plans = plan_folds(inputs, y, roles, net.truncation, net.batch)
    as_rates = rates if rates is not None and rates.any() else None
    if net.mixtures:
        plans = mixing.with_mixtures(inputs, y, plans, bool(net.input_weights), as_rates is None)
    starts = [
        _FoldStart(
            inputs.rate,
            _input_strength(inputs.x, plan),
            {} if as_rates is None else _zero_depth(plan, as_rates[fold]),
        )
        for fold, plan in enumerate(plans)
    ]
    used = np.isin(roles, (TRAIN, VALIDATION))
    gaps = bool((np.isnan(y @ np.ones(y.shape[1], y.dtype)) & used).any())
    grid = product(nets, range(len(roles)), range(net.seeds), net.weight_decay)
    with jax.default_matmul_precision("highest"):
        trials = _trials([Lane(*lane) for lane in grid], plans, starts, inputs.x, y, gaps, run)

        def best() -> Weights:
            candidates = [next(trials) for _ in net.weight_decay]
            return min(candidates, key=lambda trial: np.nanmin(trial["validation_loss"]))

        return [[epochs.stack([best() for _ in range(net.seeds)]) for _ in roles] for _ in nets]


def _widest(lanes: Sequence[Lane]) -> Network:
    return max((lane.net for lane in lanes), key=lambda net: net.units)


def _trials(
    lanes: list[Lane],
    plans: list[FoldPlan],
    starts: list[_FoldStart],
    x: np.ndarray,
    y: np.ndarray,
    gaps: bool,
    run: FitContext,
) -> Iterator[Weights]:
    """The best weights, the scaling and the history of each lane."""
    at_once = lanes_at_once(_widest(lanes), plans[0])
    countdown = Countdown(len(lanes), at_once, run.report)
    shared = None if uses_kernels(lanes[0].net.backend) else jax.device_put((x, y))
    for first in range(0, len(lanes), at_once):
        together = lanes[first : first + at_once]
        net = _widest(together)
        own_plans = [
            mixing.for_width(plans[one.fold], one.net.units, net.units) for one in together
        ]
        history = train(
            epochs.stack(
                [
                    _start(lane, net, plan, starts[lane.fold], _output_size(y, plan), run.seed)
                    for lane, plan in zip(together, own_plans, strict=True)
                ]
            ),
            epochs.on_device(net, gaps, shared[0], shared[1], own_plans)
            if shared
            else epochs.from_host(net, gaps, x, y, own_plans[0]),
            run.checkpoints and run.checkpoints / f"{first}+{len(together)}.npz",
            countdown,
        )
        curves = {
            "train_loss": history.train_loss,
            "validation_loss": history.validation_loss,
            "best_epoch": history.best_epoch,
            "hit_limit": history.idle < history.patience,
            "weight_decay": np.array([lane.decay for lane in together], float),
        }
        for k, (lane, plan) in enumerate(zip(together, own_plans, strict=True)):
            best = unmixed(net, {name: own[k] for name, own in history.best.items()}, plan, x, y)
            indices = lane.net.indices_in(net)
            yield (
                plan.scales
                | {name: values[indices.get(name, ...)] for name, values in best.items()}
                | {name: values[k] for name, values in curves.items()}
            )


def _start(
    lane: Lane,
    widest: Network,
    plan: FoldPlan,
    fold: _FoldStart,
    output_size: np.ndarray,
    seed: int,
) -> steps.Progress:
    """The lane's starting point, among zeros where `widest` has more units."""
    features, electrodes = plan.width("x"), plan.width("y")
    net, random = lane.net, np.random.default_rng((seed, lane.fold, lane.seed))
    shapes = widest.initial_params(features, fold.rate, np.random.default_rng(0))
    params, scales = (jax.tree.map(np.zeros_like, shapes) for _ in range(2))
    indices = net.indices_in(widest)
    for name, values in net.initial_params(features, fold.rate, random).items():
        gain = net.input_gain / fold.input_strength if name == net.input_weights else 1
        params[name][indices.get(name, ...)] = gain * values
        scales[name][indices.get(name, ...)] = gain * net.step_scale(name)
    params["readout"] = np.zeros((widest.units + 1, electrodes), np.float32)
    scales["readout"] = np.float32(net.step_scale("readout"))
    return steps.start(
        params | fold.constants,
        scales | dict.fromkeys(fold.constants, np.float32(0)),
        widest.initial_state(plan.training.layout.shape[2]),
        random.integers(2**32, size=2, dtype=np.uint32),
        readout_gain=net.readout_gain * output_size,
        learning_rate=net.learning_rate,
        weight_decay=lane.decay,
        max_epochs=net.max_epochs,
        patience=net.patience,
    )
