"""Backward models: a feature set reconstructed from one recording's channels, on single trials."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy.ndimage import binary_opening

from heschl.core.model import TEST, Inputs, scaling
from heschl.core.timeline import segment_lengths, segment_starts
from heschl.errors import InputError
from heschl.evaluation.dataset import Dataset
from heschl.evaluation.joining import place_features
from heschl.evaluation.scoring import score_fits
from heschl.evaluation.splitters import Contiguous, copies_within
from heschl.io.timeline import segment_variables
from heschl.models.linear.backward import reconstruct
from heschl.settings.analyses import DecodingSettings
from heschl.settings.folds import FoldSettings
from heschl.stats.ceiling import pearson
from heschl.stats.electrodes import chance_test
from heschl.stats.matching import against_competitor, against_other_stretches, windows

MODEL = "lagged-ridge"
OUTLIER = 3  # standard deviations


def decode(
    trials: Dataset,
    target: xr.Dataset,
    competing: Sequence[str],
    settings: DecodingSettings,
    folds: FoldSettings,
) -> xr.Dataset:
    """Reconstruct a feature set in every fold, and score the reconstructions.

    Parameters
    ----------
    trials
        One recording under one condition, with a segment for each hearing, marked by `mark_sound`.
    target
        The contents of the features file to reconstruct.
    competing
        For each segment, the stimulus that played at the same time; empty if none did.
    settings, folds
        The decoder's lags and windows, and the folds.

    Returns
    -------
    xarray.Dataset
        `r`, `feature_r`, `p`, `trials`, the forward `pattern(electrode, lag, feature)`, `accuracy`
        and `windows` by `(against, window)`, and the held-out `reconstruction(time, feature)`.
    """
    rate, lengths = trials.rate, segment_lengths(trials.segments)
    first, last = settings.lags
    # The decoder reads responses from outside its own frames, so the guard must cover its lags.
    guard = max(folds.guard, last - first, abs(first), abs(last))
    roles = Contiguous(folds.model_copy(update={"guard": guard})).split(trials.timeline)
    tested = roles == TEST
    heard = place_features(trials.segments, rate, [target]).x

    mean, scale = scaling(trials.response, np.arange(len(heard)))
    # A gap gets the channel's mean, and an outlier cannot outweigh the other channels.
    responses = np.nan_to_num((trials.response - mean) / scale).clip(-OUTLIER, OUTLIER)
    inputs = Inputs(responses, lengths, rate, first_copy=copies_within(trials.timeline, roles))
    reconstruction = reconstruct(inputs, heard, roles, settings.lags)

    trial = np.repeat(np.arange(len(lengths)), lengths)
    fold = np.where(tested.any(axis=0), tested.argmax(axis=0), -1)
    by_trial = _trial_scores(heard, reconstruction, trial, fold)
    lags = np.arange(round(first * rate), round(last * rate) + 1)
    pattern = (
        _pattern(responses, _centred(reconstruction, fold), trial, lags) * scale[:, None, None]
    )
    result = xr.Dataset(
        {
            "r": by_trial.mean(axis=1).mean(),
            "feature_r": ("feature", by_trial.mean(axis=0).filled(np.nan)),
            "trials": len(by_trial),
            "p": _p_value(trials, heard, reconstruction, roles),
            "pattern": (("electrode", "lag", "feature"), pattern, {"units": trials.units}),
            "reconstruction": (("time", "feature"), reconstruction),
            **segment_variables(trials.segments, "segment"),
        },
        {"lag": ("lag", lags / rate, {"units": "s"}), "feature": target["feature"].variable},
    )
    return result.merge(_matching(trials, target, competing, reconstruction, settings.windows))


def _centred(values: np.ndarray, piece: np.ndarray) -> np.ndarray:
    """`values` less their mean within each piece; 0 where `piece` is negative."""
    result = np.zeros_like(values)
    for one in np.unique(piece[piece >= 0]):
        result[piece == one] = values[piece == one] - values[piece == one].mean(axis=0)
    return result


def _trial_scores(
    heard: np.ndarray, reconstruction: np.ndarray, trial: np.ndarray, fold: np.ndarray
) -> np.ma.MaskedArray:
    """`(trial, feature)`: Pearson's r, masked where the feature does not vary in the trial.

    Each fold's part of a trial is centred apart, as the folds' intercepts say nothing of the trial.
    """
    scores = []
    for rows in np.split(np.arange(len(trial)), np.flatnonzero(np.diff(trial)) + 1):
        rows = rows[fold[rows] >= 0]
        if len(rows) > 2 and (varies := np.ptp(heard[rows], axis=0) > 0).any():
            pair = (_centred(values[rows], fold[rows]) for values in (heard, reconstruction))
            scores.append(np.where(varies, pearson(*pair), np.nan))
    if not scores:
        raise InputError("decoding.targets: the target never varies in a trial. Choose another.")
    return np.ma.masked_invalid(scores)


@dataclass(frozen=True)
class _Reconstruction:
    values: np.ndarray
    roles: np.ndarray

    def held_out(self, fold: int, electrodes: slice) -> np.ndarray:
        return self.values[None, self.roles[fold] == TEST, electrodes]


def _p_value(
    trials: Dataset, heard: np.ndarray, reconstruction: np.ndarray, roles: np.ndarray
) -> float:
    """The encoding models' test, on the mean reconstruction of each sound.

    Repeats share their response, and so their luck: counting each would overstate the evidence.
    With several columns, it is the least p value, Bonferroni corrected.
    """
    distinct = list(dict.fromkeys(trials.segments))
    starts = dict(zip(distinct, segment_starts(distinct), strict=True))
    place = np.concatenate([starts[one] + np.arange(one.frames) for one in trials.segments])
    frames, known = place.max() + 1, ~np.isnan(reconstruction[:, 0])
    total, target = np.zeros((2, frames, heard.shape[1]), np.float32)
    np.add.at(total, place[known], reconstruction[known])
    target[place] = heard
    mean = total / np.maximum(np.bincount(place[known], minlength=frames), 1)[:, None]
    merged = np.zeros((len(roles), frames), np.int8)
    for own, role in zip(merged, roles, strict=True):
        np.maximum.at(own, place, role)
    data = Dataset.build(target, distinct, trials.rate, {}).with_roles(merged)
    p = chance_test(score_fits(data, {("", MODEL): _Reconstruction(mean, merged)}))["p"]
    return min(1.0, p.min() * p.size)


def _pattern(
    responses: np.ndarray, reconstruction: np.ndarray, trial: np.ndarray, lags: np.ndarray
) -> np.ndarray:
    """The forward pattern (Haufe et al. 2014): the responses regressed on the reconstruction.

    A decoder's own weights also cancel noise, so they can be large where there is no signal.
    """
    time, pattern = np.arange(len(trial)), []
    for lag in lags:
        later = (time + lag).clip(0, len(time) - 1)
        inside = (trial[later] == trial) & (later == time + lag)
        pattern.append(responses[later].T @ (reconstruction * inside[:, None]))
    return np.stack(pattern, axis=1) / np.maximum((reconstruction**2).sum(axis=0), 1e-30)


def _pauses(sound: Inputs) -> np.ndarray:
    """`(time,)`: silences of a second or more, against which any talker would win."""
    size = np.abs(sound.x - sound.in_silence).sum(axis=1)
    silent = size <= 0.01 * size[size > 0].mean() if size.any() else size == 0
    return binary_opening(silent, np.ones(round(sound.rate), bool))


def _matching(
    trials: Dataset,
    target: xr.Dataset,
    competing: Sequence[str],
    reconstruction: np.ndarray,
    seconds: Sequence[float],
) -> xr.Dataset:
    """Match-mismatch accuracy for each window length."""
    segments = trials.segments
    rivals = [
        one._replace(plays=tuple(play._replace(stimulus=name) for play in one.plays if name))
        for one, name in zip(segments, competing, strict=True)
    ]
    talkers = [place_features(own, trials.rate, [target]) for own in (segments, rivals)]
    heard, rival = (talker.x for talker in talkers)
    sound = trials.timeline.sound
    usable = ~np.isnan(reconstruction[:, 0]) & (sound >= 0)
    named = np.repeat([bool(name) for name in competing], segment_lengths(segments))
    contested = ~_pauses(talkers[0]) & ~_pauses(talkers[1]) & named
    outcomes = np.zeros((2, 2, len(seconds)))
    for n, duration in enumerate(seconds):
        size, joins = max(round(duration * trials.rate), 3), segment_starts(segments)
        rows = windows(usable, joins, size)
        outcomes[:, 0, n] = against_other_stretches(reconstruction[rows], heard[rows], sound[rows])
        rows = windows(usable & contested, joins, size)
        outcomes[:, 1, n] = against_competitor(reconstruction[rows], heard[rows], rival[rows])
    axes = "against", "window"
    return xr.Dataset(
        {"accuracy": (axes, outcomes[0]), "windows": (axes, outcomes[1].astype(int))},
        {
            "against": ["other stretches", "competing sound"],
            "window": ("window", list(seconds), {"units": "s"}),
        },
    )
