"""Ridge with a penalty search for each electrode, without and with lags. All get float32."""

from typing import Any

import numpy as np

from benchmarks.speed.harness import Agreement, Case
from benchmarks.speed.inputs import (
    ELECTRODES,
    FRAME_RATE,
    TRAINING_FRAMES,
    correlations,
    encoding_problem,
)
from benchmarks.speed.worker import Data, Timer, line_through

PENALTIES = np.geomspace(1, 1e6, 20)
LAGGED_PENALTIES = np.geomspace(1e3, 1e7, 5)  # the useful range, a decade apart
LAG = 0.12  # the default 0.5 s costs heschl the same, and the peers over ten times as much


def problem(small: bool) -> Data:
    train, electrodes = (2500, 48) if small else (TRAINING_FRAMES, ELECTRODES)
    x, y = encoding_problem(train + train // 5, electrodes)
    x = np.ascontiguousarray(x[:, :: 8 if small else 1])
    return {"x": x[:train], "y": y[:train], "x_test": x[train:], "y_test": y[train:]}


def _heschl(data: Data, timed: Timer, lag: float) -> Any:
    from heschl import Ridge

    with timed():
        model = Ridge(lags=lag, penalties=len(PENALTIES)).fit(data["x"], data["y"])
    return model.predict(data["x_test"])


def heschl_ridge(data: Data, timed: Timer) -> np.ndarray:
    return _heschl(data, timed, 0)


def heschl_lagged(data: Data, timed: Timer) -> np.ndarray:
    return _heschl(data, timed, LAG)


def mtrf_fit(x: np.ndarray, y: np.ndarray, lag: float, timed: Timer, repeats: float = 1) -> Any:
    """Five-fold search, from covariances that are computed once."""
    from mtrf import TRF

    # mTRFpy multiplies a penalty by the rate, and its covariances are means over the five trials.
    grid = ((LAGGED_PENALTIES if lag else PENALTIES) / FRAME_RATE / 5).astype(np.float32)
    model, trials = TRF(), (np.array_split(x, 5), np.array_split(y, 5))
    for count, scale in line_through(2, len(grid), len(PENALTIES)):
        with timed(repeats * scale):
            options = {"k": 5, "verbose": False, "reg_per_y_channel": True}
            model.train(*trials, FRAME_RATE, 0, lag, grid[:count], **options)
    return model


def mtrf_ridge(data: Data, timed: Timer) -> np.ndarray:
    return mtrf_fit(data["x"], data["y"], 0, timed).predict([data["x_test"]])[0]


def mtrf_lagged(data: Data, timed: Timer) -> np.ndarray:
    return mtrf_fit(data["x"], data["y"], LAG, timed).predict([data["x_test"]])[0]


def sklearn_ridge(data: Data, timed: Timer) -> np.ndarray:
    from sklearn.linear_model import RidgeCV

    with timed():
        model = RidgeCV(PENALTIES, alpha_per_target=True).fit(data["x"], data["y"])
    return model.predict(data["x_test"])


def himalaya_ridge(data: Data, timed: Timer) -> np.ndarray:
    from himalaya.backend import set_backend
    from himalaya.ridge import RidgeCV

    set_backend("torch")
    x, y = data["x"], data["y"]
    one_fold = [np.split(np.arange(len(x)), [len(x) * 4 // 5])]
    for count, scale in line_through(1, 2, len(PENALTIES)):
        with timed(5 * scale):
            model = RidgeCV(PENALTIES[9::4][:count], cv=one_fold).fit(x, y)
    return np.asarray(model.predict(data["x_test"]))


def mne_lagged(data: Data, timed: Timer) -> np.ndarray:
    from mne import use_log_level
    from mne.decoding import TimeDelayingRidge

    electrodes = data["y"].shape[1]
    for count, scale in line_through(2, electrodes // 16, electrodes):
        with timed(scale), use_log_level("error"):
            model = TimeDelayingRidge(0, LAG, FRAME_RATE, alpha=np.median(LAGGED_PENALTIES))
            model.fit(data["x"], data["y"][:, :count])
    x = data["x_test"]  # MNE's own predict would take longer than the fit
    lagged = [np.pad(x, [(lag, 0), (0, 0)])[: len(x)] for lag in range(model.coef_.shape[2])]
    return np.einsum("ltf,efl->te", lagged, model.coef_, optimize=True)


def as_accurate(ours: np.ndarray, theirs: np.ndarray, data: Data) -> Agreement:
    """Both predict the same thing, and heschl no worse, on the electrodes that the peer fitted."""
    r = [correlations(a[:, : theirs.shape[1]], data["y_test"]).mean() for a in (ours, theirs)]
    alike = np.median(correlations(ours, theirs))
    return Agreement(
        alike >= 0.9 and r[0] >= r[1] - 0.005,
        f"held-out r {r[0]:.3f} against {r[1]:.3f}; predictions r {alike:.3f}",
    )


RIDGE = Case(
    "Ridge",
    "21,375 × 128 → 1,283, with 20 penalties searched for each electrode. himalaya does one fold "
    "of five with 1 and 2 penalties, extended along a line.",
    problem,
    heschl_ridge,
    {"mTRFpy": mtrf_ridge, "scikit-learn": sklearn_ridge, "himalaya": himalaya_ridge},
    as_accurate,
)
LAGGED_RIDGE = Case(
    "Lagged ridge",
    "The same, with lags of 0–120 ms. mTRFpy does 2 and 5 penalties, and MNE, which is charged "
    "for one fit with no search, 2 and 80 electrodes; both are extended along a line.",
    problem,
    heschl_lagged,
    {"mTRFpy": mtrf_lagged, "MNE TimeDelayingRidge": mne_lagged},
    as_accurate,
)
