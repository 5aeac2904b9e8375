"""Simulated inputs, and the correlation by which answers are compared."""

from functools import cache

import numpy as np

FRAME_RATE = 125
ELECTRODES = 1283
TRAINING_FRAMES = 21_375  # 95% of the film's 180 s of speech


def speech(seconds: float, seed: int = 0) -> np.ndarray:
    """Synthetic speech at 16 kHz, over faint noise."""
    from heschl.simulate.sounds import soundtrack
    from heschl.study.model import Block

    random = np.random.default_rng(seed)
    sound = soundtrack([Block(onset=0, duration=seconds, trial_type="speech")], random)
    return (sound + random.normal(0, 1e-3, len(sound))).astype(np.float32)


def standardised(values: np.ndarray) -> np.ndarray:
    return ((values - values.mean(axis=0)) / values.std(axis=0)).astype(np.float32)


@cache
def encoding_problem(frames: int, electrodes: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """A spectrogram, and noisy responses that each follow one band of it by 20 to 100 ms."""
    from heschl import auditory_spectrogram
    from scipy.signal import lfilter

    random, sound = np.random.default_rng(seed), speech(frames / FRAME_RATE + 1, seed)
    x = standardised(np.cbrt(auditory_spectrogram(sound, 16_000))[:frames])
    tuning = np.exp(-(((np.arange(128)[:, None] - random.uniform(0, 128, electrodes)) / 10) ** 2))
    drive = lfilter([1], [1, -0.6], x @ tuning, axis=0)
    late = np.maximum(np.arange(frames)[:, None] - random.integers(2, 11, electrodes), 0)
    noise = lfilter([1], [1, -0.7], random.normal(size=(frames, electrodes)), axis=0)
    signal = standardised(np.take_along_axis(drive, late, axis=0))
    return x, standardised(random.uniform(0.1, 0.8, electrodes) * signal + standardised(noise))


def correlations(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Pearson's r of each column, over the rows and columns that both have."""
    rows, columns = np.minimum(a.shape, b.shape)
    return (standardised(a[:rows, :columns]) * standardised(b[:rows, :columns])).mean(axis=0)
