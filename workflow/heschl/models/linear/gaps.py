"""Electrodes that miss different frames, fitted with one shared decomposition."""

from collections.abc import Iterator

import numpy as np

from heschl.models.linear.lags import Design
from heschl.models.linear.moments import Moments, chunks
from heschl.models.linear.search import Solution

ALIKE = 0.3  # the share of frames in which an electrode may differ from the first of its group
TOLERANCE = 1e-4  # of the fitted values, relative to their size
MOST_STEPS = 50
GAP_CHUNK = 512  # short, so that few electrodes have a gap in any one


class Gaps:
    """Where `(time, electrode)` responses are missing, at one bit a value."""

    def __init__(self, y: np.ndarray) -> None:
        self.electrodes = y.shape[1]
        self._bits = np.vstack([np.packbits(np.isnan(part), axis=1) for part in chunks(y)])

    def at(self, rows: np.ndarray) -> np.ndarray:
        """`(row, electrode)`."""
        return np.unpackbits(self._bits[rows], axis=1, count=self.electrodes).view(bool)

    def count(self, electrodes: np.ndarray) -> np.ndarray:
        """`(time,)`: how many of these electrodes miss each frame."""
        chosen = np.packbits(np.isin(np.arange(self.electrodes), electrodes))
        return np.bitwise_count(self._bits & chosen).sum(axis=1)


def alike_electrodes(gaps: Gaps, used: np.ndarray) -> Iterator[np.ndarray]:
    """Group the electrodes that have mostly the same frames, among those that are `used`.

    An electrode that has none is in no group.
    """
    if not gaps.count(everyone := np.arange(gaps.electrodes))[used].any():
        yield everyone
        return
    parts = chunks(np.flatnonzero(used))
    bits = np.vstack([np.packbits(~gaps.at(rows), axis=0) for rows in parts])
    frames = np.bitwise_count(bits).sum(axis=0, dtype=int)
    left = np.flatnonzero(frames)
    while left.size:
        fullest = left[frames[left].argmax()]
        differing = np.bitwise_count(bits[:, left] ^ bits[:, [fullest]]).sum(axis=0)
        alike = differing <= ALIKE * frames[fullest]
        yield left[alike]
        left = left[~alike]


def without_gaps(
    weights: np.ndarray,
    solution: Solution,
    moments: Moments,
    design: Design,
    gaps: Gaps,
    group: np.ndarray,
    fitted: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Correct weights that took each missing response for its electrode's mean.

    The shared solution inverts A = XᵀX + Λ over all frames, but an electrode needs A − M, where
    M is XᵀX over the frames that it misses. Conjugate gradients solve that, with A⁻¹ as the
    preconditioner. They take a few steps, each of which reads only the missing frames. The
    intercept is one more column, which is not penalised.

    Parameters
    ----------
    weights : ndarray of shape (column, electrode)
        The shared solution's weights.
    solution, moments, design
        What they were made from.
    gaps, group
        Where responses are missing, and which of those electrodes the weights are for.
    fitted : ndarray of bool, of shape (time,)
        The frames of the moments.

    Returns
    -------
    weights : ndarray of shape (column, electrode)
        As if each electrode had been fitted on its own frames alone.
    level : ndarray of shape (electrode,)
        The prediction at the design's mean.
    """
    frames, centre = max(moments.n.sum(), 1), moments.x_mean.astype(np.float32)
    gappy = np.flatnonzero(moments.present < moments.n.sum())
    if not gappy.size:
        return weights, moments.y_mean

    def missed(vectors: np.ndarray, electrodes: np.ndarray) -> np.ndarray:
        """M times `(electrode, column + 1)` vectors."""
        product, columns = np.zeros_like(vectors), group[electrodes]
        for rows in chunks(np.flatnonzero(fitted & (gaps.count(columns) > 0)), GAP_CHUNK):
            missing = gaps.at(rows).take(columns, axis=1)
            hit = np.flatnonzero(missing.any(axis=0))
            x = design(rows)
            x -= centre
            filled = (vectors[hit, :-1] @ x.T + vectors[hit, -1:]) * missing[:, hit].T
            product[hit] += np.column_stack([filled @ x, filled.sum(axis=1)])
        return product

    solved = np.pad(weights.T, ((0, 0), (0, 1)))
    size = np.einsum("ce,bce->e", weights, moments.xy, dtype=float)
    active, residual = gappy, missed(solved[gappy], gappy)
    step, pushed, previous = np.zeros_like(residual), np.zeros_like(residual), np.ones(len(gappy))
    for _ in range(MOST_STEPS):
        guess = solution.weights(np.ascontiguousarray(residual[:, :-1].T), active)
        guess = np.column_stack([guess.T, residual[:, -1] / np.float32(frames)])
        energy = np.einsum("ec,ec->e", residual, guess, dtype=float)
        if not (going := energy > TOLERANCE**2 * size[active]).any():
            break
        carry = (energy / previous).astype(np.float32)[:, None]
        # `pushed` is A times the step, known without A because A times the guess is the residual.
        step, pushed = (guess + carry * step)[going], (residual + carry * pushed)[going]
        active, residual, previous = active[going], residual[going], energy[going]
        image = pushed - missed(step, active)
        curvature = np.einsum("ec,ec->e", step, image, dtype=float)
        length = (previous / np.where(curvature > 0, curvature, np.inf)).astype(np.float32)[:, None]
        solved[active] += length * step
        residual -= length * image
    return solved[:, :-1].T, moments.y_mean + solved[:, -1]
