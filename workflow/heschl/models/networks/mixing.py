"""Training on a few mixtures of many features or electrodes.

Neighbouring bands of a spectrogram say much the same, and so do the electrodes that follow the
sound, while the others only add noise to the gradient. Mixtures are learned from a fold's training
frames alone, and `unmixing.py` turns the trained weights into ones for the data themselves.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.linalg import qr

from heschl.core.defaults import MANY_ELECTRODES, WEAK_PATTERN
from heschl.core.model import Inputs
from heschl.models.backends.windows import FoldPlan, standardised

MOST_FEATURES = 1024  # above which nothing is mixed, as finding the patterns would take too long
FEWEST_MIXTURES = 32
PATTERNS = 16  # of the features, that are used to find which electrodes follow the sound
PROBES = 150  # lagged copies of those patterns and of their magnitudes
PROBE_SECONDS = 0.4
PROBE_RATE, FEWEST_PROBED = 30, 4000  # frames a second, and in all
CHUNK = 512


def training_rows(plan: FoldPlan) -> np.ndarray:
    """The frames whose responses a fold trains on, ascending."""
    return np.sort(plan.training.layout[plan.training.scored])


def chunks(rows: np.ndarray) -> list[np.ndarray]:
    """`rows` in pieces whose responses fit in the cache."""
    return np.array_split(rows, -(-len(rows) // CHUNK))


def patterns(x: np.ndarray, plan: FoldPlan) -> tuple[np.ndarray, np.ndarray]:
    """The variances and the principal components of the standardised features, largest first."""
    rows = training_rows(plan)
    parts = (standardised(x, part, plan.scales, "x") for part in chunks(rows))
    variances, vectors = np.linalg.eigh(sum(part.T @ part for part in parts) / len(rows))
    return variances[::-1].clip(0), vectors[:, ::-1]


def feature_mixtures(variances: np.ndarray, vectors: np.ndarray, count: int) -> np.ndarray:
    """`(feature, mixture)`, which spans the first `count` patterns.

    Each mixture pools a few similar features, so Adam's steps suit it as they would a feature.
    """
    turn = qr(vectors[:, :count].T, pivoting=True, mode="economic")[0]
    return vectors[:, :count] @ turn / np.sqrt(np.maximum(variances[:count] @ turn**2, 1))


def _probes(inputs: Inputs, plan: FoldPlan, axes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`(row, probe)`: whitened sums of the features' patterns over stretches of the recent past."""
    everything = chunks(np.arange(len(inputs.x)))
    along = np.vstack([standardised(inputs.x, at, plan.scales, "x") @ axes for at in everything])
    size = np.linalg.norm(along, axis=1, keepdims=True)
    sums = np.cumsum(np.hstack([along, abs(along[:, : PATTERNS // 2]), size]), 0, float)
    reach = PROBE_SECONDS * inputs.rate * np.linspace(0, 1, PROBES // sums.shape[1] + 1) ** 2
    edges = np.unique(np.ceil(reach)).astype(int)
    probes = np.hstack(
        [
            (sums[(rows - a).clip(0)] - sums[(rows - b).clip(0)]) / (b - a)
            for a, b in pairwise(edges)
        ],
        dtype=np.float32,
    )
    probes -= probes.mean(axis=0)
    power, vectors = np.linalg.eigh(probes.T @ probes)
    return probes @ (vectors / np.sqrt(power.clip(0) + 0.01 * power.mean() + 1e-12))


def filled(y: np.ndarray, rows: np.ndarray, plan: FoldPlan) -> tuple[np.ndarray, np.ndarray]:
    """The standardised responses, with 0 in their gaps, and where those are."""
    values = standardised(y, rows, plan.scales, "y")
    if (missing := np.isnan(values)).any():
        values[missing] = 0
    return values, missing


def cross_products(
    design: np.ndarray, y: np.ndarray, rows: np.ndarray, plan: FoldPlan
) -> tuple[np.ndarray, np.ndarray, list[tuple[np.ndarray, ...]]]:
    """The products of `design`, `(row, column)`, with the `filled` responses at `rows`.

    Returns
    -------
    cross : ndarray of shape (column, electrode)
    share : ndarray of shape (electrode,)
        The share of `rows` that each electrode has.
    lacking : list
        For each chunk with gaps: its design, the electrodes that have any, and their packed mask.
    """
    cross = np.zeros((design.shape[1], y.shape[1]), np.float32)
    known = np.full(y.shape[1], len(rows))
    lacking: list[tuple[np.ndarray, ...]] = []
    for at in chunks(np.arange(len(rows))):
        values, missing = filled(y, rows[at], plan)
        cross += design[at].T @ values
        if (columns := np.flatnonzero(missing.any(axis=0))).size:
            lacking.append((design[at], columns, np.packbits(missing[:, columns], axis=0)))
            known -= missing.sum(axis=0)
    return cross, (np.maximum(known, 1) / len(rows)).astype(np.float32), lacking


def electrode_mixtures(
    inputs: Inputs, y: np.ndarray, plan: FoldPlan, variances: np.ndarray, vectors: np.ndarray
) -> np.ndarray:
    """`(electrode, mixture)`, orthonormal: those that a quick linear fit predicts best, in order.

    An electrode counts by the variance that the fit explains in it.
    """
    rows = training_rows(plan)
    rows = rows[:: max(1, min(round(inputs.rate / PROBE_RATE), len(rows) // FEWEST_PROBED))]
    axes = vectors[:, :PATTERNS] / np.sqrt(np.maximum(variances[:PATTERNS], WEAK_PATTERN))
    probes = _probes(inputs, plan, axes, rows)
    fitted, share, _ = cross_products(probes, y, rows, plan)
    fitted /= np.sqrt(share)  # so that gaps change no electrode's noise
    weighted = fitted * (fitted**2).sum(axis=0, dtype=float)
    power, left = np.linalg.eigh(weighted @ weighted.T)
    scale = np.sqrt(np.where(power > 1e-10 * power[-1], power, np.inf))
    return (weighted.T @ (left / scale))[:, ::-1].astype(np.float32)


def with_mixtures(
    inputs: Inputs, y: np.ndarray, plans: Sequence[FoldPlan], features: bool, electrodes: bool
) -> list[FoldPlan]:
    """The plans, with mixtures wherever those are much fewer than what they stand for.

    `features` and `electrodes` say whether each may be mixed at all.
    """
    electrodes &= y.shape[1] > MANY_ELECTRODES
    if inputs.x.shape[1] > MOST_FEATURES or not (features or electrodes):
        return list(plans)
    found = [patterns(inputs.x, plan) for plan in plans]
    count = max(int(np.sum(variances > WEAK_PATTERN)) for variances, _ in found)
    result = []
    for plan, own in zip(plans, found, strict=True):
        mixing = {}
        if features and 0 < count <= 0.75 * inputs.x.shape[1]:
            mixing["x"] = feature_mixtures(*own, count)
        if electrodes:
            mixing["y"] = electrode_mixtures(inputs, y, plan, *own)
        result.append(plan._replace(mixing=mixing))
    return result


def for_width(plan: FoldPlan, units: int, widest: int) -> FoldPlan:
    """The plan with a mixture of electrodes for each unit, and zeros up to those of `widest`."""
    if "y" not in plan.mixing:
        return plan
    own = plan.mixing["y"][:, : max(widest, FEWEST_MIXTURES)].copy()
    own[:, max(units, FEWEST_MIXTURES) :] = 0
    return plan._replace(mixing=plan.mixing | {"y": own})
