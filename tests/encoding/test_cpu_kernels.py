"""The numba kernels against XLA and NumPy, on shapes that end part of the way through a tile."""

import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numba
import numpy as np
import pytest
from heschl.encoding import scans
from heschl.encoding.cpu import calls, products
from heschl.encoding.cpu.simd import LANES, load, pointer, store
from heschl.encoding.cpu.tiles import ROWS, WIDTH


@pytest.fixture(params=range(12))
def random(request, monkeypatch):
    """Each seed also shares the work among another number of threads."""
    monkeypatch.setattr(calls, "THREADS", 1 + request.param % 3)
    monkeypatch.setattr(calls, "WORTH_A_THREAD", 1)
    return np.random.default_rng(request.param)


@pytest.fixture(autouse=True)
def fenced_working_space(monkeypatch):
    """It starts as NaN, which spoils whatever reads it unwritten, and must stay so past its end."""
    fences = []

    def room(size):
        space = np.full(size + 256, np.nan, np.float32)
        fences.append(space[size:])
        return space[:size]

    monkeypatch.setattr(products, "room", room)
    yield
    assert np.isnan(fences).all()


def sizes(random, *limits):
    return [int(limit ** random.uniform()) for limit in limits]


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=2e-5 * np.abs(expected).max())


def test_both_products(random):
    rows, wide, n, m = sizes(random, 700, 3000, 130, 130)
    y, w, a = (random.standard_normal(shape, "f") for shape in [(rows, wide), (n, wide), (rows, m)])
    yw, ay = calls.both_products(y, w, a)
    assert_close(yw, np.float64(y) @ w.T)
    assert_close(ay, np.float64(a).T @ y)


def test_every_tile_keeps_to_its_arrays():
    random = np.random.default_rng(0)

    def among_nan(*shape):
        space = np.full(np.prod(shape) + 256, np.nan, np.float32)
        space[128:-128] = random.integers(-9, 9, np.prod(shape))
        return space[128:-128].reshape(shape)

    for wide in range(1, 2 * WIDTH * LANES + 2):
        for short in range(1, ROWS + 2):
            rows, n = short + products.BLOCK_ROWS * (wide % 2), 1 + wide // 3
            shapes = (rows, n), (1, short, wide), (rows, wide), (n, wide), (rows, short)
            yw, ay, y, w, a = arrays = [among_nan(*shape) for shape in shapes]
            products.both_products(*arrays, products.room(products.packed_size(wide, n)), (0, 1))
            np.testing.assert_array_equal(yw, y @ w.T)
            np.testing.assert_array_equal(ay[0], a.T @ y)
            assert [np.isnan(result.base).sum() for result in (yw, ay)] == [256, 256]


@pytest.mark.parametrize(("lanes", "features"), [(8, "+avx,+avx2,+fma"), (4, "")])
def test_narrower_registers(lanes, features):
    if lanes >= LANES:
        pytest.skip("the other tests use this processor's widest")
    processor = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "not narrower"]
    assert subprocess.run(command, env=os.environ | processor, check=False).returncode == 0


def test_sweeps(random):
    frames, streams, n, m = sizes(random, 70, 150, 110, 140)
    weights = random.standard_normal((n + m + 1, 4 * n), "f") * np.float32((n + m) ** -0.5)
    x, dh = (random.standard_normal((frames, streams, size), "f") for size in (m, n))
    keep = np.float32(random.uniform(size=(frames, streams, 1)) > 0.1)
    state, dx = tuple(random.standard_normal((2, streams, n), "f")), bool(random.integers(2))

    def both_ways(kernels):
        h, c, slopes = kernels.forward(weights, x, keep, state, True)
        gradients = kernels.backward(weights, x, keep, state[0], h, slopes, dh, dx)
        return jax.tree.leaves(
            (h, c, kernels.forward(weights, x, keep, state, False)[:2], gradients)
        )

    for actual, expected in zip(both_ways(calls), jax.jit(lambda: both_ways(scans))(), strict=True):
        assert_close(actual, expected)


def test_tanh_is_accurate_and_keeps_nan():
    @numba.njit
    def tanh(x, y):
        for at in range(0, len(x), LANES):
            store(pointer(y) + at, len(x) - at, jnp.tanh(load(pointer(x) + at, len(x) - at)))

    x = np.geomspace(1e-20, 1e20, 100_001)
    x = np.float32(np.r_[x, -x, 0, np.inf, -np.inf, np.nan, 0.5])
    y = np.full(len(x) + 1, 7, np.float32)
    tanh(x, y)
    np.testing.assert_allclose(y[:-1], np.tanh(np.float64(x)), rtol=4e-7)
    assert y[-1] == 7
