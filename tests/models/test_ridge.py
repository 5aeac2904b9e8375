"""Ridge against closed forms: weights, penalties, sums and gaps."""

import subprocess
import sys

import numpy as np
import pytest
from heschl import Ridge
from heschl.core.model import Inputs
from heschl.errors import InputError
from heschl.models.linear import moments, ridge
from heschl.models.linear.gaps import Gaps, alike_electrodes
from heschl.models.linear.lags import Design
from heschl.models.linear.penalties import penalty_grid
from heschl.models.linear.ridge import LaggedRidge, PlainRidge
from ridge_problems import fit_all, problem
from sklearn.base import clone


def kernel_ridge(x, y, penalties):
    """The paper's formula, in float64, on standardised columns."""
    x, y = np.float64(x), np.float64(y)
    scale = np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    z = (x - x.mean(axis=0)) / scale
    columns = [
        z.T @ np.linalg.solve(z @ z.T + penalty * np.eye(len(z)), target - target.mean())
        for target, penalty in zip(y.T, penalties, strict=True)
    ]
    return np.array(columns) / scale


@pytest.mark.parametrize("shape", [(300, 12, 5), (40, 12, 60), (30, 50, 5)])
@pytest.mark.parametrize("degenerate", [False, True])
def test_weights_are_the_kernel_formula(shape, degenerate):
    x, y = problem(*shape)
    if degenerate:
        x[:, 1], x[:, 2], x[:, 3] = x[:, 0], 0, 0.1
    model = Ridge().fit(x, y)
    expected = kernel_ridge(x, y, model.penalty_)
    error = np.linalg.norm(model.coef_ - expected, axis=1) / np.linalg.norm(expected, axis=1)
    assert error.max() < 1e-4
    np.testing.assert_allclose(model.predict(x).mean(axis=0), y.mean(axis=0), rtol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_newton_reaches_the_degrees_of_freedom(seed):
    s = np.append(10 ** np.random.default_rng(seed).uniform(-2, 4, 30), [0, 0])
    freedom = (s / (s + penalty_grid(s, 20)[:, None])).sum(axis=1)
    np.testing.assert_allclose(freedom / (30 - freedom), np.geomspace(0.1 / 29.9, 1000, 20), 1e-6)


@pytest.mark.parametrize("equal_eigenvalues", [False, True])
def test_the_penalty_is_the_best_by_refitting(equal_eigenvalues):
    x, y = problem(300, 12, 5, noise=2)
    if equal_eigenvalues:
        x = np.tile(np.eye(12, dtype=np.float32), (25, 1))
    z = (x - x.mean(axis=0, dtype=float)) / x.std(axis=0, dtype=float)
    grid = penalty_grid(np.linalg.eigvalsh(z.T @ z), 50)
    error, left_out = np.zeros((50, 5)), np.zeros((50, 300, 5))
    for held in moments.inner_fold(np.ones(300, bool)) == np.arange(3)[:, None]:
        a, b = z - z[~held].mean(axis=0), y - y[~held].mean(axis=0, dtype=float)
        for k, penalty in enumerate(grid):
            w = np.linalg.solve(a[~held].T @ a[~held] + penalty * np.eye(12), a[~held].T @ b[~held])
            error[k] += ((a[held] @ w - b[held]) ** 2).sum(axis=0)
            left_out[k, held] = a[held] @ w + y[~held].mean(axis=0)
    fit, inputs = fit_all(PlainRidge(), x, y)
    best = error.argmin(axis=0)
    np.testing.assert_allclose(fit["penalty"], grid[best], rtol=1e-3)
    found = PlainRidge().cross_predict(inputs, y, np.ones(300, bool))
    np.testing.assert_allclose(found, left_out[best, :, range(5)].T, atol=1e-3)


@pytest.mark.parametrize("columns", [12, 300])
@pytest.mark.parametrize(("folds", "memory"), [(1, 3e8), (5, 3e8), (5, 0)])
def test_each_fold_gets_the_moments_of_its_own_frames(columns, folds, memory, monkeypatch):
    monkeypatch.setattr(moments, "SHARED_BYTES", memory)
    x, y = problem(4000, columns, 5)
    y[100:900, 1] = np.nan
    fitted = np.random.default_rng(0).random((folds, 4000)) < 0.9
    found = moments.fold_moments(Design(Inputs(x, [4000], 1), np.eye(1)), y.__getitem__, fitted)
    for mask, sums in zip(fitted, found, strict=True):
        both = np.float64(np.hstack([x, y]))
        both = np.nan_to_num(both - np.nanmean(both[mask], axis=0))
        for k in range(3):
            rows = both[mask & (moments.inner_fold(fitted.any(axis=0)) == k)]
            products = rows[:, :columns].T @ rows
            ours = np.hstack([sums.xx[k], sums.xy[k]])
            np.testing.assert_allclose(ours, products, atol=2e-6 * products.max())


def test_noise_is_penalised_more_than_signal():
    x, y = problem(2000, 12, 5, noise=0.1)
    y[:, 0] = np.random.default_rng(1).normal(size=2000)
    penalty = Ridge().fit(x, y).penalty_
    assert penalty[0] > 100 * penalty[1:].max()


@pytest.mark.parametrize("seed", range(3))
def test_electrodes_with_their_own_gaps_get_exact_weights_from_one_search(seed, monkeypatch):
    searches, solve = [], ridge.Search.solve
    monkeypatch.setattr(ridge.Search, "solve", lambda *a: searches.append(1) or solve(*a))
    random = np.random.default_rng(seed)
    x, y = problem(1500, 12, 8, seed)
    x[200:300, 0] += 20  # a stretch of great leverage
    gappy = y.copy()
    for electrode, start in enumerate([150, *random.integers(0, 1100, 5)], 2):
        gappy[start : start + random.integers(150, 400), electrode] = np.nan
    model = Ridge().fit(x, gappy)
    assert len(searches) == 1
    np.testing.assert_allclose(model.coef_[:2], Ridge().fit(x, y).coef_[:2], atol=1e-5)
    z = x / x.std(axis=0, dtype=float)
    for electrode, kept in enumerate(~np.isnan(gappy.T)):
        a, b = z[kept] - z[kept].mean(axis=0), np.float64(y[kept, electrode])
        w = np.linalg.solve(a.T @ a + model.penalty_[electrode] * np.eye(12), a.T @ b)
        expected = (z - z[kept].mean(axis=0)) @ w + b.mean()
        np.testing.assert_allclose(model.predict(x)[:, electrode], expected, atol=0.01)


def test_only_electrodes_with_other_frames_are_fitted_apart():
    missing = np.zeros((1000, 6), bool)
    missing[500:, :2], missing[:500, 2:4], missing[:, 5] = True, True, True
    missing[10:30, 1], missing[700:720, 3] = True, True
    groups = alike_electrodes(Gaps(np.where(missing, np.nan, 0)), np.ones(1000, bool))
    assert [group.tolist() for group in groups] == [[4], [0, 1], [2, 3]]


@pytest.mark.parametrize("lags", [(0, 0), (-0.02, 0.04)])
@pytest.mark.parametrize("bands", [(), (1, 2)])
def test_flat_empty_and_tiny_electrodes_leave_the_others_as_they_are(lags, bands):
    x, y = problem(600, 3, 5)
    y[:, 0], y[:, 1], y[3:, 2], y[:, 4] = 7, np.nan, np.nan, 1e-13 * y[:, 3]
    model = LaggedRidge(lags)
    found, alone = (
        model.predict(*fit_all(model, x, v, bands=bands), np.arange(600))[0] for v in (y, y[:, 3:4])
    )
    assert np.isfinite(found).all()
    np.testing.assert_allclose(found[:, :2], [[7, 0]] * 600, atol=1e-4)
    np.testing.assert_allclose(found[:, 3:] * [1, 1e13], alone[:, [0, 0]], atol=2e-3)


def test_a_small_fit_loads_neither_jax_nor_scipy():
    script = (
        "import sys, numpy as np; from heschl.models.linear.ridge import *;"
        "x = np.float32(np.random.rand(500, 1));"
        "LaggedRidge().fit(Inputs(x, np.array([500]), 64), x, np.ones((1, 500)), FitContext());"
        "print({'jax', 'scipy', 'xarray'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize("columns", [12, 300])
def test_constant_features_predict_the_mean(columns):
    _, y = problem(300, 12, 5)
    prediction = clone(Ridge()).fit(np.ones((300, columns)), y).predict(np.ones((2, columns)))
    np.testing.assert_allclose(prediction, [y.mean(axis=0)] * 2, rtol=1e-5)


@pytest.mark.parametrize(
    ("model", "change", "cause"),
    [
        (Ridge(), lambda x, y: (x, y.T), "first axis"),
        (Ridge(), lambda x, y: (x * np.nan, y), "NaN"),
        (Ridge(), lambda x, y: (x, y * np.inf), "infinite"),
        (Ridge(lags=62), lambda x, y: (x, y), "seconds"),
        (Ridge(lags=0.5), lambda x, y: (np.tile(x, 700), y), "limit"),
    ],
)
def test_bad_input_is_refused(model, change, cause):
    with pytest.raises(InputError, match=cause):
        model.fit(*change(*problem(300, 12, 5)))
