"""Networks that train on mixtures must still serve each feature and electrode."""

from dataclasses import replace

import numpy as np
import pytest
from heschl import LSTM
from heschl.core.model import TEST, TRAIN, VALIDATION, FitContext, Inputs
from heschl.models.backends.windows import plan_folds
from heschl.models.networks import lanes, mixing
from heschl.models.networks.cnn import Cnn
from heschl.models.networks.lstm import Lstm
from scipy.ndimage import gaussian_filter

FRAMES, ELECTRODES = 6000, 300
ROLES = np.repeat(np.int8([TRAIN, VALIDATION, TEST]), [4400, 600, 1000])[None]
TESTED = np.flatnonzero(ROLES[0] == TEST)
NET = Lstm(units=20, max_epochs=15)


def planted():
    """Forty electrodes follow a band, one alone follows rare clicks, and the rest share noise."""
    random = np.random.default_rng(0)
    bands = gaussian_filter(random.normal(size=(FRAMES, 40)), (2, 5))
    clicks = np.float32(random.random((FRAMES, 1)) < 0.02)
    signal = np.zeros((FRAMES, ELECTRODES))
    signal[:, :40] = np.roll(bands / bands.std(), 3, axis=0)
    signal[:, 40] = 7 * clicks[:, 0]
    y = signal + 0.5 * random.normal(size=signal.shape)
    y[:, 41:] += random.normal(size=(FRAMES, 40)) @ random.normal(size=(40, ELECTRODES - 41))
    inputs = Inputs(np.hstack([bands, clicks], dtype="f"), np.array([FRAMES]), 125)
    return inputs, np.float32(3 * y + 100), 3 * signal[TESTED, :41] + 100


def fitted(net, inputs, y):
    return net.predict(net.fit(inputs, y, ROLES, FitContext())[0], inputs, TESTED)[0]


def explained(prediction, truth):
    return 1 - np.mean((prediction[:, :41] - truth) ** 2, axis=0) / truth.var(axis=0)


@pytest.mark.parametrize("net", [NET, Cnn(layers=3, units=20, max_epochs=15)], ids=["lstm", "cnn"])
def test_each_electrode_gets_its_own_signal_in_its_own_units(net):
    inputs, y, truth = planted()
    plans = plan_folds(inputs, y, ROLES, 0.5, 12)
    (plan,) = mixing.with_mixtures(inputs, y, plans, features=True, electrodes=True)
    assert plan.width("x") < 15 and mixing.for_width(plan, 20, 20).width("y") == 32
    prediction = fitted(net, inputs, y)
    assert explained(prediction, truth).min() > 0.85
    assert (prediction[:, 41:].std(axis=0) < 0.1 * y[:, 41:].std(axis=0)).all()


def test_gaps_do_not_shrink_or_shift_a_prediction():
    inputs, y, truth = planted()
    y[:2500, :20] = y[4400:4700, 10:30] = y[:, -1] = np.nan
    y[inputs.x[:, 35] > inputs.x[:, 35].std(), 35] = np.nan  # its loudest moments
    y[:, -2] = 5
    prediction = fitted(NET, inputs, y)
    assert explained(prediction, truth).min() > 0.85
    assert (prediction[:, -2:] == [5, 0]).all()


@pytest.mark.parametrize(("own", "gain", "missed"), [(1, 0.5, 0), (20, 1, 3500)])
def test_a_tuning_that_few_electrodes_have_is_found(own, gain, missed):
    random = np.random.default_rng(1)
    x = gaussian_filter(random.normal(size=(FRAMES, 32)), 2)
    late = np.roll(x / x.std(), 5, axis=0)
    y = random.normal(size=(FRAMES, ELECTRODES))
    y[:, 100:200] += late[:, random.integers(8, size=100)]
    y[:, :own] += gain * late[:, [28]]
    y[:missed, :own] = np.nan
    prediction = fitted(NET, Inputs(np.float32(x), np.array([FRAMES]), 125), np.float32(y))
    assert np.corrcoef(prediction[:, 0], late[TESTED, 28])[0, 1] > 0.7


def test_training_goes_on_when_the_responsive_electrodes_miss_the_validation_frames():
    inputs, y, truth = planted()
    y[4400:5000, :41] = np.nan
    assert np.median(explained(fitted(NET, inputs, y), truth)) > 0.85


def test_the_estimator_validates_on_frames_that_have_a_response():
    inputs, y, _ = planted()
    y[5000:] = np.nan
    model = LSTM(units=20, max_epochs=3).fit(inputs.x, y[:, :40])
    assert 0.1 < model.validation_loss_[-1] < model.validation_loss_[0]


def test_weak_patterns_get_weights_only_without_mixtures():
    inputs, y, _ = planted()
    weakest = np.linalg.eigh(np.corrcoef(inputs.x[:4400].T))[1][:, :20]
    sizes = [
        np.linalg.norm(weakest.T @ net.fit(inputs, y[:, :5], ROLES, FitContext())[0]["w0"][0])
        for net in (replace(NET, max_epochs=1, mixtures=one) for one in (True, False))
    ]
    assert sizes[0] < 0.01 * sizes[1]


def test_test_responses_change_nothing():
    inputs, y, _ = planted()
    net = replace(NET, max_epochs=2)
    before = fitted(net, inputs, y)
    y[TESTED] = y[TESTED[::-1]] + 50
    np.testing.assert_array_equal(fitted(net, inputs, y), before)


def test_the_loss_is_that_of_all_electrodes():
    inputs, y, _ = planted()
    (fit,) = NET.fit(inputs, y, ROLES, FitContext())
    rows = np.flatnonzero(ROLES[0] == VALIDATION)
    loss = np.mean(((NET.predict(fit, inputs, rows)[0] - y[rows]) / fit["y_scale"]) ** 2)
    assert np.nanmin(fit["validation_loss"]) == pytest.approx(loss, abs=0.02) and loss < 0.95


def test_a_batch_on_a_device_gives_the_same_as_single_fits(monkeypatch):
    inputs, y, _ = planted()
    y[1000:1200, ::3] = np.nan
    nets = [Lstm(units=units, max_epochs=2) for units in (12, 40)]
    alone = [fitted(net, inputs, y) for net in nets]
    monkeypatch.setattr(lanes, "lanes_at_once", lambda *_: 2)
    batch = lanes.fit_family(
        [replace(n, backend="xla") for n in nets], inputs, y, ROLES, FitContext()
    )
    for net, (fit,), expected in zip(nets, batch, alone, strict=True):
        np.testing.assert_allclose(net.predict(fit, inputs, TESTED)[0], expected, atol=0.05)


@pytest.mark.parametrize("still", ["features", "responses"])
def test_constant_data_predict_the_mean(still):
    inputs, y, _ = planted()
    (inputs.x if still == "features" else y)[:] = 2
    prediction = fitted(replace(NET, max_epochs=2), inputs, y)
    assert (abs(prediction - y[:4400].mean(axis=0)) <= 0.1 * y.std(axis=0)).all()
