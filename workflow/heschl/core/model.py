"""What every encoding model takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

UNUSED, TRAIN, VALIDATION, TEST = range(4)

Weights = dict[str, np.ndarray]
Labelled = dict[str, tuple[tuple[str, ...], np.ndarray]]  # name: (axes, values)


@dataclass(frozen=True)
class Inputs:
    """Features of segments that lie end to end. No model looks across a join."""

    x: np.ndarray  # (time, feature)
    segments: np.ndarray  # (segment,) lengths in frames
    rate: float
    bands: tuple[int, ...] = ()  # columns of each feature set, where several lie side by side
    feature_axes: tuple[str, ...] = ()  # what each set's columns are, as in "frequency (Hz)"
    first_copy: np.ndarray | None = None  # (time,) the first frame that sounds as each one does
    silence: np.ndarray | None = None  # (feature,) the values where no sound plays, if not zeros

    @property
    def in_silence(self) -> np.ndarray:
        """`(feature,)`: the values where no sound plays."""
        return np.zeros(self.x.shape[1], np.float32) if self.silence is None else self.silence

    @property
    def frames_since_start(self) -> np.ndarray:
        """`(time,)`: frames since the segment began."""
        starts = np.cumsum(self.segments) - self.segments
        return np.arange(len(self.x)) - np.repeat(starts, self.segments)


@dataclass(frozen=True)
class FitContext:
    """What a fit needs besides data and settings."""

    seed: int = 0
    checkpoints: Path | None = None
    report: Callable[[str], object] = lambda progress: None


class Model(Protocol):
    """`y` is `(time, electrode)`, NaN where missing; `roles` is `(fold, time)`."""

    def fit(
        self, inputs: Inputs, y: np.ndarray, roles: np.ndarray, run: FitContext
    ) -> list[Weights]:
        """Weights for each fold, which owe nothing to the responses that it tests on."""

    def predict(self, weights: Weights, inputs: Inputs, rows: np.ndarray) -> np.ndarray:
        """`(seed, row, electrode)`, in the response's units."""

    def describe(
        self, fits: list[Weights], inputs: Inputs, y: np.ndarray, roles: np.ndarray
    ) -> Labelled:
        """What to store beside the predictions."""


def safe_std(variance: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The standard deviation, or 1 for a column that is constant to float32's precision."""
    return np.where(variance > 1e-12 * mean**2, np.sqrt(np.abs(variance)), 1)


def scaling(values: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and spread of each column of `values[rows]`, leaving NaN out."""
    count, total, squares = np.zeros((3, values.shape[1]))
    for start in range(0, len(rows), 64):
        # In float64, the squares of float32 values have digits to spare, and need no centring.
        chunk = values[rows[start : start + 64]].astype(float)
        count += len(chunk)
        if np.isnan(sums := np.ones(len(chunk)) @ chunk).any():
            missing = np.isnan(chunk)
            chunk[missing] = 0
            count -= missing.sum(axis=0, dtype=np.int16)
            sums = chunk.sum(axis=0)
        total += sums
        squares += np.einsum("tc,tc->c", chunk, chunk)
    mean, power = np.array([total, squares]) / np.maximum(count, 1)
    return mean.astype(np.float32), safe_std(power - mean**2, mean).astype(np.float32)


def widen(mask: np.ndarray, segments: np.ndarray, *, before: int, after: int) -> np.ndarray:
    """`mask`, with the frames just before and after it that lie in the same segment."""
    ends = np.cumsum(segments)
    time = np.arange(len(mask))
    first = np.maximum(time - after, np.repeat(ends - segments, segments))
    last = np.minimum(time + before + 1, np.repeat(ends, segments))
    counts = np.concatenate([[0], np.cumsum(mask)])
    return counts[last] > counts[first]
