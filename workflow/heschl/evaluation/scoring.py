"""Score all the fits of a data set, a fold at a time and in pieces that bound memory."""

from collections.abc import Iterator, Mapping
from typing import Protocol

import numpy as np
import xarray as xr

from heschl.core.model import TEST
from heschl.core.threads import in_threads
from heschl.evaluation.dataset import Dataset
from heschl.stats.ceiling import noise_ceiling, pearson, signal_share
from heschl.stats.onsets import OnsetAverage
from heschl.stats.significance import fold_mean, fold_overlap
from heschl.stats.spearman import FoldScore, Observed

FitName = tuple[str, str]  # features, model
BLOCKS = 20  # stretches of test frames, over all folds, that an electrode's intervals rest on
READ, CACHED = 2**23, 2**17  # values read from a file, and worked on, at a time
ROWS = 8  # the fewest electrodes in a piece, as the FFT is vectorised over them
WIDE = 256  # electrodes, which make rows long enough for NumPy to sum quickly


class Predictions(Protocol):
    """Whatever has predictions for each fold's test frames, as a `Fit` does."""

    def held_out(self, fold: int, electrodes: slice) -> np.ndarray:
        """`(seed, frame, electrode)`."""


def _slices(count: int, size: int) -> Iterator[slice]:
    size = max(size, 1)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


class _Fold:
    """`Observed` for arrays as they are stored, (frame, electrode), in pieces that fit a cache."""

    def __init__(self, response: np.ndarray, expected: np.ndarray, blocks: int) -> None:
        self._pieces = list(_slices(response.shape[1], max(CACHED // len(response), ROWS)))
        self._observed = in_threads(
            lambda at: Observed(response[:, at].T.copy(), expected[:, at].T.copy(), blocks),
            self._pieces,
        )
        self.frames = np.concatenate([observed.frames for observed in self._observed])

    def score(self, predictions: np.ndarray) -> FoldScore:
        def of_piece(n: int) -> FoldScore:
            return self._observed[n].score(predictions[:, :, self._pieces[n]].swapaxes(1, 2).copy())

        scores = in_threads(of_piece, range(len(self._pieces)))
        return FoldScore(*map(np.concatenate, zip(*scores, strict=True)))


def _mean_pearson(response: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """`(electrode,)`: over the seeds."""
    pieces = _slices(response.shape[1], WIDE)
    parts = in_threads(lambda at: pearson(response[:, at], predictions[..., at]), pieces)
    return np.hstack(parts).mean(axis=0)


def score_fits(data: Dataset, fits: Mapping[FitName, Predictions]) -> xr.Dataset:
    """Scores by fit, electrode and fold, ready for `heschl.stats.electrodes.with_tests`.

    Parameters
    ----------
    data
        The responses, with the folds that the fits used.
    fits
        By the names of their feature set and model.
    """
    roles, electrodes = data.roles, len(data.channels)
    folds = len(roles)
    blocks = max(BLOCKS // folds, 2)
    seed_r: list[np.ndarray] = [np.empty(0)] * len(fits)
    chance, variance, linear_r, repeated_r = np.zeros((4, len(fits), electrodes, folds))
    influence = np.zeros((len(fits), electrodes, folds, blocks), np.float32)
    frames, weight, half_r, half_variance, half_weight, share = np.zeros((6, electrodes, folds))

    pieces = [
        (fold, rows, at)
        for fold, rows in enumerate(map(np.flatnonzero, roles == TEST))
        for at in _slices(electrodes, READ // max(len(rows), 1))
        if len(rows)
    ]
    onsets = OnsetAverage(data.segments, data.rate, electrodes)
    for _, rows, at in pieces:
        if onsets.matters(rows):
            onsets.add(data.read("response", rows, at), rows, at)

    for fold, rows, at in pieces:
        response = data.read("response", rows, at)
        expected = onsets.of_other_sounds(response, rows, at)
        observed, repeated = _Fold(response, expected, blocks), None
        frames[at, fold], weight[at, fold] = observed.frames, observed.frames / len(rows)
        if data.has_repeats:
            odd, even = data.read("halves", rows, at)
            once = np.isnan(odd + even)
            # A ceiling holds only for the frames that it was measured on.
            repeated = np.where(once, np.nan, response)
            half = _Fold(np.where(once, np.nan, odd), 0 * expected, blocks)
            score = half.score(even[None])
            half_r[at, fold], half_variance[at, fold] = score.r[:, 0], score.variance
            half_weight[at, fold] = half.frames / len(rows)
            share[at, fold] = signal_share(repeated, odd, even)
        for n, fit in enumerate(fits.values()):
            prediction, here = fit.held_out(fold, at), (n, at, fold)
            if not seed_r[n].size:
                seed_r[n] = np.zeros((electrodes, len(prediction), folds))
            score = observed.score(prediction)
            seed_r[n][at, :, fold], chance[here], variance[here], influence[here] = score
            linear_r[here] = _mean_pearson(response, prediction)
            if repeated is not None:
                repeated_r[here] = _mean_pearson(repeated, prediction)

    ceiling = noise_ceiling(share, half_r, half_variance, half_weight)
    by_seed = [fold_mean(r, weight[:, None]) for r in seed_r]
    return xr.Dataset(
        {
            "fold_r": (("fit", "electrode", "fold"), [r.mean(axis=1) for r in seed_r]),
            "fold_chance": (("fit", "electrode", "fold"), chance),
            "fold_variance": (("fit", "electrode", "fold"), variance),
            "influence": (("fit", "electrode", "fold", "block"), influence),
            "fold_frames": (("electrode", "fold"), frames),
            "fold_weight": (("electrode", "fold"), weight),
            "overlap": ("electrode", np.full(electrodes, fold_overlap(roles))),
            "seed_r": (("fit", "electrode", "seed"), _padded(by_seed)),
            "r_pearson": (("fit", "electrode"), fold_mean(linear_r, weight)),
            "ceiling": ("electrode", ceiling),
            "r_normalised": (("fit", "electrode"), fold_mean(repeated_r, half_weight) / ceiling),
        },
        {
            "features": ("fit", [features for features, _ in fits]),
            "model": ("fit", [model for _, model in fits]),
            **data.labels,
        },
    )


def _padded(by_seed: list[np.ndarray]) -> list[np.ndarray]:
    most = max(r.shape[1] for r in by_seed)
    return [np.pad(r, ((0, 0), (0, most - r.shape[1])), constant_values=np.nan) for r in by_seed]
