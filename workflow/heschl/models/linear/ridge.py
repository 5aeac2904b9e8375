"""Ridge regression over lags, with each electrode's prior and penalty from nested validation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from heschl.core.defaults import BUMPS, LAGS, MAX_COLUMNS, PENALTIES
from heschl.core.model import (
    TRAIN,
    VALIDATION,
    FitContext,
    Inputs,
    Labelled,
    Weights,
    safe_std,
    scaling,
)
from heschl.errors import InputError
from heschl.models.linear.basis import Basis, is_reduced, learn_basis
from heschl.models.linear.gaps import Gaps, alike_electrodes, without_gaps
from heschl.models.linear.lags import Design, check_lags, lag_frames
from heschl.models.linear.moments import Moments, chunks, fold_moments, inner_fold
from heschl.models.linear.priors import LagPriors, lag_priors, triangles
from heschl.models.linear.search import Search, Solution


def fitted_frames(roles: np.ndarray) -> np.ndarray:
    """Mark the frames that ridge learns from; it validates itself, so it takes both kinds."""
    return (roles == TRAIN) | (roles == VALIDATION)


class _GroupFit(NamedTuple):
    """One fold of a group of electrodes that have mostly the same frames."""

    fold: int
    electrodes: np.ndarray
    gaps: Gaps
    frames: np.ndarray  # (time,): those of all the folds that any of the electrodes has
    moments: Moments
    solution: Solution


def _group_fits(
    design: Design, search: Search, y: np.ndarray, fitted: np.ndarray
) -> Iterator[_GroupFit]:
    used, gaps = fitted.any(axis=0), Gaps(y)
    for electrodes in alike_electrodes(gaps, used):
        frames = used & (gaps.count(electrodes) < len(electrodes))
        response = partial(_responses, y, electrodes)
        for fold, moments in enumerate(fold_moments(design, response, fitted & frames)):
            yield _GroupFit(fold, electrodes, gaps, frames, moments, search.solve(moments))


def _responses(y: np.ndarray, electrodes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return y[rows] if len(electrodes) == y.shape[1] else y[rows].take(electrodes, axis=1)


def _same_shapes(fits: list[Weights]) -> list[Weights]:
    """Folds are stored stacked, so those with fewer components or columns are padded."""
    for name in fits[0]:
        shape = np.max([fit[name].shape for fit in fits], axis=0)
        for fit in fits:
            lacking: np.ndarray = shape - fit[name].shape
            if lacking.any():
                fit[name] = np.pad(fit[name], [(0, n) for n in lacking])
    return fits


@dataclass(frozen=True)
class LaggedRidge:
    """A TRF for each electrode, on standardised features.

    Where the inputs have several parts, each part gets its own penalty.

    Parameters
    ----------
    lags : (float, float)
        First and last lag in seconds. At a negative lag the response precedes the feature.
    bumps : int
        Bumps, spaced logarithmically, that the priors which widen with the lag resolve.
    penalties : int
        Points in the grid of penalties.
    """

    lags: tuple[float, float] = LAGS
    bumps: int = BUMPS
    penalties: int = PENALTIES

    def fit(
        self, inputs: Inputs, y: np.ndarray, roles: np.ndarray, run: FitContext
    ) -> list[Weights]:
        """Fit each fold of `roles`, as `Model.fit` describes."""
        fitted, priors = fitted_frames(roles), self.priors(inputs)
        # Folds share their columns and sums, unless a reduction is to be learnt from each one's
        # own frames, or they have too few frames in common to share inner folds.
        if is_reduced(inputs, priors) or 2 * fitted.sum(axis=1).min() < fitted.any(axis=0).sum():
            return _same_shapes([self._fit(inputs, y, mask[None], priors)[0] for mask in fitted])
        return self._fit(inputs, y, fitted, priors)

    def priors(self, inputs: Inputs) -> LagPriors:
        """Make the lag priors for these inputs, or refuse the inputs."""
        if inputs.x.shape[1] > MAX_COLUMNS:
            raise InputError(
                f"there are {inputs.x.shape[1]} features, and the limit is {MAX_COLUMNS}. Use "
                "fewer, and check that time is the first axis."
            )
        first, last = lag_frames(self.lags, inputs.rate)
        longest = int(inputs.segments.max())
        if tuple(self.lags) == LAGS:  # the default suits itself to short trials
            last = min(last, longest - 1)
        else:
            check_lags(self.lags, longest / inputs.rate)
        return lag_priors(first, last, self.bumps, inputs.rate)

    def _prepare(
        self, inputs: Inputs, used: np.ndarray, priors: LagPriors
    ) -> tuple[Basis, np.ndarray, Search]:
        """The columns, the features' mean, and the search, from the frames `used`."""
        rows = np.flatnonzero(used)
        basis, parts = learn_basis(inputs, rows, priors)
        return basis, scaling(inputs.x, rows)[0], Search(parts, self.penalties)

    def _fit(
        self, inputs: Inputs, y: np.ndarray, fitted: np.ndarray, priors: LagPriors
    ) -> list[Weights]:
        basis, centre, search = self._prepare(inputs, fitted.any(axis=0), priors)
        design, electrodes = basis.design(inputs, centre), y.shape[1]
        spread = scaling(inputs.x, np.flatnonzero(fitted.any(axis=0)))[1]
        parts = (len(inputs.bands),) * (len(inputs.bands) > 1)
        fits = [
            {
                "weights": np.zeros((design.columns, electrodes), np.float32),
                "intercept": np.zeros(electrodes, np.float32),
                "penalty": np.full((*parts, electrodes), np.inf, np.float32),
                "scale": np.ones(electrodes, np.float32),
                "feature_scale": spread,
                "silence": inputs.in_silence,
                **basis.stored(),
            }
            for _ in fitted
        ]
        for fold, at, gaps, frames, moments, solution in _group_fits(design, search, y, fitted):
            shared = solution.weights(moments.xy.sum(axis=0))
            mask, fit = fitted[fold] & frames, fits[fold]
            weights, level = without_gaps(shared, solution, moments, design, gaps, at, mask)
            fit["weights"][:, at] = weights
            fit["intercept"][at] = level - (moments.x_mean + basis.steady(centre)) @ weights
            fit["penalty"][..., at] = solution.penalty
            fit["scale"][at] = safe_std(moments.yy / np.maximum(moments.present, 1), level)
        return fits

    def cross_predict(
        self, inputs: Inputs, y: np.ndarray, mask: np.ndarray, fit: Weights | None = None
    ) -> np.ndarray:
        """Predict each inner fold of the frames `mask` from the other inner folds.

        Returns
        -------
        ndarray of shape (time, electrode)
            NaN outside `mask`, and where the response is missing.
        """
        basis, centre, search = self._prepare(inputs, mask, self.priors(inputs))
        design, prediction = basis.design(inputs, centre), np.full(y.shape, np.nan, np.float32)
        for _, at, _, frames, moments, solution in _group_fits(design, search, y, mask[None]):
            for k, rest in enumerate(np.maximum(moments.n.sum() - moments.n, 1)):
                x, level = -moments.x[k] / rest, -moments.y[k] / rest
                xy = moments.xy.sum(axis=0) - moments.xy[k] - rest * np.outer(x, level)
                weights = solution.weights(xy.astype(np.float32), held=k)
                intercept = moments.y_mean + level - (moments.x_mean + x) @ weights
                held = inner_fold(frames, first_copy=inputs.first_copy) == k
                for rows in chunks(np.flatnonzero(frames & held)):
                    prediction[np.ix_(rows, at)] = design(rows) @ weights + intercept
        prediction[np.isnan(y)] = np.nan
        return prediction

    def unpacked(self, weights: Weights, rate: float) -> tuple[Basis, np.ndarray]:
        """Give a fold's basis, and its `(column, electrode)` weights."""
        first, last = lag_frames(self.lags, rate)
        values = weights["weights"]
        if "filters" in weights:
            stored = weights["projection"], weights["filters"], weights["counts"]
            basis = Basis(*stored, first, weights["silence"])
            return basis, values[: basis.counts.sum()]
        # Format 1 holds (triangle × feature, electrode), on triangles of unit area.
        filters = triangles(last - first, self.bumps).astype(np.float32)
        by_feature = values.reshape(filters.shape[1], -1, values.shape[1]).swapaxes(0, 1)
        counts = np.full(len(by_feature), filters.shape[1])
        basis = Basis(
            np.eye(len(counts), dtype=np.float32), filters / filters.sum(0), counts, first
        )
        return basis, by_feature.reshape(values.shape)

    def predict(self, weights: Weights, inputs: Inputs, rows: np.ndarray) -> np.ndarray:
        """Predict `rows` with one fold's weights, as `(1, row, electrode)`."""
        basis, values = self.unpacked(weights, inputs.rate)
        design = basis.design(inputs)
        prediction = np.empty((1, len(rows), values.shape[1]), np.float32)
        for chunk, out in zip(chunks(rows), chunks(prediction[0]), strict=True):
            np.add(design(chunk) @ values, weights["intercept"], out=out)
        return prediction

    def lag_times(self, rate: float) -> np.ndarray:
        """Give the lags of `receptive_field` in seconds. They always include 0."""
        first, last = lag_frames(self.lags, rate)
        return np.arange(min(first, 0), max(last, 0) + 1) / rate

    def receptive_field(self, weights: Weights, rate: float) -> np.ndarray:
        """Give one fold's TRFs as `(electrode, lag, feature)`, in the data's units."""
        basis, values = self.unpacked(weights, rate)
        before = max(basis.first, 0)
        after = len(self.lag_times(rate)) - before - len(basis.filters)
        filters = np.pad(basis.filters, ((before, after), (0, 0)))
        return Basis(basis.projection, filters, basis.counts, basis.first - before).field(values)

    def standard_field(self, weights: Weights, rate: float, electrodes: np.ndarray) -> np.ndarray:
        """Give some electrodes' TRFs in one fold, on standardised features and responses."""
        scaled = weights["weights"][:, electrodes] / weights["scale"][electrodes]
        return self.receptive_field(weights | {"weights": scaled}, rate) * weights["feature_scale"]

    def describe(
        self, fits: list[Weights], inputs: Inputs, y: np.ndarray, roles: np.ndarray
    ) -> Labelled:
        """Give the mean TRF over folds, on standardised data, and the penalties."""
        lags = self.lag_times(inputs.rate)
        field = np.zeros((y.shape[1], len(lags), inputs.x.shape[1]), np.float32)
        for at in chunks(np.arange(len(field)), 64):
            field[at] = sum(self.standard_field(fit, inputs.rate, at) for fit in fits) / len(fits)
        described: Labelled = {
            "receptive_field": (("electrode", "lag", "feature"), field),
            "lag": (("lag",), lags),
        }
        axes = ("fold", "band", "electrode") if inputs.bands[1:] else ("fold", "electrode")
        return described | {"penalty": (axes, np.stack([fit["penalty"] for fit in fits]))}


@dataclass(frozen=True)
class PlainRidge(LaggedRidge):
    """The paper's model, which sees one frame."""

    lags: tuple[float, float] = (0, 0)
