"""Data sets and fits in the formats of docs/results.md, made from arrays with a known truth."""

import numpy as np
import xarray as xr
from heschl.settings.statistics import StatisticsSettings
from heschl.stats.electrodes import with_tests
from heschl.stats.scores import score_group
from scipy.signal import lfilter

RATE = 50


def noise(rng, shape, memory=3):
    """Unit-variance noise (frame, electrode) with a time constant of `memory` frames."""
    a = np.exp(-1 / memory)
    start = a * rng.standard_normal((1, shape[1]))
    return lfilter([np.sqrt(1 - a**2)], [1, -a], rng.standard_normal(shape), axis=0, zi=start)[0]


def dataset(response, subjects="a", folds=5, halves=None):
    """All frames are tested, in `folds` runs; none trains, as the predictions are planted."""
    frames, electrodes = response.shape
    subjects = np.repeat(list(subjects), electrodes // len(subjects))
    tested = np.arange(frames) * folds // frames == np.arange(folds)[:, None]
    data = xr.Dataset(
        {
            "response": (("time", "electrode"), response, {"units": "µV"}),
            "role": (("fold", "time"), np.where(tested, 3, 0).astype("int8")),
            "name": ("electrode", [f"E{n}" for n in range(electrodes)]),
            "subject": ("electrode", subjects),
            "recording": ("electrode", [f"sub-{subject}" for subject in subjects]),
            "segment_stimulus": ("segment", ["sound"]),
            "segment_start": ("segment", [0]),
            "segment_frames": ("segment", [frames]),
        },
        attrs={"rate": RATE},
    )
    return data if halves is None else data.assign(halves=(("half", "time", "electrode"), halves))


def fit(data, prediction):
    """`prediction` is (frame, electrode), or (seed, frame, electrode)."""
    fold, row = np.nonzero(data["role"].values == 3)
    seeds = np.array(prediction, ndmin=3, dtype="float32")
    return xr.Dataset(
        {
            "prediction": (("seed", "frame", "electrode"), seeds[:, row]),
            "row": ("frame", row),
            "frame_fold": ("frame", fold),
        }
    )


def scored(data, predictions, **settings):
    """Tested scores of `predictions`, by model name, all on the feature set `freq`."""
    fits = {("freq", model): fit(data, values) for model, values in predictions.items()}
    return with_tests(score_group(data, fits), StatisticsSettings(**settings))
