"""Cutting segments into the windows of fixed size that networks run on.

A layout is `(time, stream)` of frame numbers, with -1 for padding. Streams run side by side, each
with a state of its own. All folds get one shape, so that one compiled step serves them all.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np

from heschl.core.model import TRAIN, VALIDATION, Inputs, Weights, scaling, widen

WARM_UP = 2  # windows of sound that precede a stretch, where its segment has them
FEWEST_STEPS = 10  # in an epoch: little data is cut into smaller batches, not into fewer
FEWEST_STREAMS = 4

AnyArray = Any  # NumPy's on the host, or JAX's on the device


class Selection(NamedTuple):
    """The frames of a minibatch, without their data."""

    layout: AnyArray  # (time, stream)
    since_reset: AnyArray  # (time, stream): frames since the state was reset
    scored: AnyArray  # (scored time, stream): which responses count, at the end of the layout


class Minibatch(NamedTuple):
    """The standardised features and responses of a `Selection`."""

    x: AnyArray  # (time, stream, feature)
    since_reset: AnyArray
    y: AnyArray  # (scored time × stream, electrode); NaN if missing, 0 if not scored
    scored: AnyArray  # (scored time × stream,): 1 or 0
    energy: AnyArray  # Σ y²
    values: AnyArray  # how many responses count
    omitted: AnyArray = 0  # Σ of the responses' squares that y lacks, where it holds mixtures


def training_layouts(
    masks: np.ndarray, segments: np.ndarray, length: int, batch: int
) -> list[np.ndarray]:
    """For each mask, its frames end to end, folded into at most `batch` streams of windows."""
    tapes = [
        np.flatnonzero(widen(mask, segments, before=WARM_UP * length, after=0)) for mask in masks
    ]
    windows = -(-max(map(len, tapes)) // length)
    steps = max(-(-windows // batch), min(FEWEST_STEPS, windows // FEWEST_STREAMS))
    streams = -(-windows // steps)
    size = streams * steps * length
    return [
        np.pad(tape, (0, size - len(tape)), constant_values=-1).reshape(streams, -1).T
        for tape in tapes
    ]


def validation_layouts(
    masks: np.ndarray, frames_since_start: np.ndarray, length: int
) -> list[np.ndarray]:
    """For each mask, streams of `2 * length` frames: the context of a piece, then the piece.

    A piece that begins its segment needs no context, so short segments share a stream.
    """
    layouts = []
    for mask in masks:
        rows = np.flatnonzero(mask)
        begins = (np.diff(rows) > 1) | (frames_since_start[rows[1:]] == 0)
        runs = np.split(rows, np.flatnonzero(begins) + 1)
        streams: list[list[int]] = []
        for piece in (run[k : k + length] for run in runs for k in range(0, len(run), length)):
            context = min(length, frames_since_start[piece[0]])
            if context or not streams or len(streams[-1]) + len(piece) > 2 * length:
                streams.append([-1] * (length - context) + [*range(piece[0] - context, piece[0])])
            streams[-1].extend(piece)
        layouts.append(_side_by_side(streams or [[]], 2 * length))
    widest = max(layout.shape[1] for layout in layouts)
    return [np.pad(a, ((0, 0), (0, widest - a.shape[1])), constant_values=-1) for a in layouts]


def prediction_layout(inputs: Inputs, rows: np.ndarray, length: int) -> np.ndarray:
    """Every segment from its start to the last of `rows` in it, dealt to 1 or 8 streams."""
    wanted = np.zeros(len(inputs.x), bool)
    wanted[rows] = True
    needed = np.flatnonzero(widen(wanted, inputs.segments, before=len(wanted), after=0))
    runs = np.split(needed, np.flatnonzero(inputs.frames_since_start[needed] == 0)[1:])
    streams: list[list[int]] = [[] for _ in range(1 if len(inputs.segments) == 1 else 8)]
    for run in sorted(runs, key=len, reverse=True):
        min(streams, key=len).extend(run)
    return _side_by_side(streams, -(-max(map(len, streams)) // length) * length)


def _side_by_side(streams: list[list[int]], frames: int) -> np.ndarray:
    return np.array([stream + [-1] * (frames - len(stream)) for stream in streams], int).T


def frames_since_reset(layout: np.ndarray, frames_since_start: np.ndarray) -> np.ndarray:
    """Frames since a segment began or the layout jumped, reading stream after stream."""
    rows = layout.T.ravel()
    reset = (np.diff(rows, prepend=-2) != 1) | (frames_since_start[rows] == 0)
    time = np.arange(len(rows))
    since = time - np.maximum.accumulate(np.where(reset, time, 0))
    return since.reshape(layout.T.shape).T.astype(np.int32)


def standardised(values: AnyArray, rows: AnyArray, scales: Weights, name: str) -> AnyArray:
    """`values[rows]`, less the mean and over the scale that `scales` holds for "x" or "y"."""
    picked = values[rows]
    picked -= scales[f"{name}_mean"]
    picked /= scales[f"{name}_scale"]
    return picked


class FoldPlan(NamedTuple):
    """Which frames one fold trains and validates on, and how it standardises and mixes them."""

    scales: Weights
    training: Selection  # with a leading axis of steps
    validation: Selection
    mixing: Weights  # for "x" or "y" or neither: (column, mixture), which training uses instead

    def width(self, name: str) -> int:
        """The columns of a minibatch's "x" or "y"."""
        return self.mixing.get(name, self.scales[f"{name}_mean"]).shape[-1]


def heard(x: AnyArray, plan: FoldPlan, rows: AnyArray) -> AnyArray:
    """What a network is given at `rows`: the standardised features, or their mixtures."""
    features = standardised(x, rows.ravel(), plan.scales, "x")
    if "x" in plan.mixing:
        features = features @ plan.mixing["x"]
    return features.reshape(*rows.shape, -1)


def _mixed(known: AnyArray, gaps: AnyArray, mixing: AnyArray) -> AnyArray:
    """The mixtures at full size despite gaps; NaN where most of one is missing."""
    if gaps is None:
        return known @ mixing
    where: Any = np.where if isinstance(known, np.ndarray) else jnp.where
    present = 1 - gaps.astype(np.float32) @ mixing**2
    return known @ mixing / where(present > 0.5, present, np.nan)


def gather(x: AnyArray, y: AnyArray, plan: FoldPlan, selection: Selection) -> Minibatch:
    """The data of `selection`: on the host from NumPy's arrays, and on the device from JAX's."""
    layout, scored = selection.layout, selection.scored.ravel()
    targets = standardised(y, layout[-len(selection.scored) :].ravel(), plan.scales, "y")
    xp: Any = np if isinstance(targets, np.ndarray) else jnp
    if xp is np:
        targets[~scored] = 0
    else:
        targets = jnp.where(scored[:, None], targets, 0)
    known, gaps, count = targets, None, scored.sum() * y.shape[1]
    whole = xp.vdot(known, known)
    if xp is jnp or np.isnan(whole):
        gaps = xp.isnan(targets)
        known, count = xp.where(gaps, 0, targets), count - xp.count_nonzero(gaps)
        whole = xp.vdot(known, known)
    energy = whole
    if "y" in plan.mixing:
        targets = _mixed(known, gaps, plan.mixing["y"])
        energy = xp.nansum(targets**2)
    return Minibatch(
        heard(x, plan, layout),
        selection.since_reset,
        targets,
        scored.astype(np.float32),
        energy,
        count.astype(np.float32),
        whole - energy,
    )


def plan_folds(
    inputs: Inputs, y: np.ndarray, roles: np.ndarray, truncation: float, batch: int
) -> list[FoldPlan]:
    """A plan for each row of `roles`, in windows of `truncation` seconds."""
    length, since_start = max(1, int(truncation * inputs.rate + 1e-6)), inputs.frames_since_start
    tapes = training_layouts(roles == TRAIN, inputs.segments, length, batch)
    held_out = validation_layouts(roles == VALIDATION, since_start, WARM_UP * length)
    plans = []
    for trained, tape, held in zip(roles == TRAIN, tapes, held_out, strict=True):
        rows = np.flatnonzero(trained)
        (x_mean, x_scale), (y_mean, y_scale) = scaling(inputs.x, rows), scaling(y, rows)
        scales = {"x_mean": x_mean, "x_scale": x_scale, "y_mean": y_mean, "y_scale": y_scale}
        whole = tape, frames_since_reset(tape, since_start), (tape >= 0) & trained[tape]
        training = Selection(*(part.reshape(-1, length, tape.shape[1]) for part in whole))
        scored = held[len(held) // 2 :] >= 0
        validation = Selection(held, frames_since_reset(held, since_start), scored)
        plans.append(FoldPlan(scales, training, validation, {}))
    return plans
