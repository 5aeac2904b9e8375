"""A logarithm of the spectrogram that is zero in silence, and the same at any recording level."""

from collections.abc import Sequence

import numpy as np

POOLING = 3  # channels, the SD of a Gaussian: 0.3 octave at half height, about a critical band
FLOOR = 0.15  # of the typical level
SILENCE = 1e-3  # of a sound's loudest frame


def log_floor(spectrograms: Sequence[np.ndarray]) -> float:
    """The amplitude below which the logarithm turns linear: 16 dB under the typical level.

    Each channel's level is averaged as a cube root over the frames that hold sound, so neither
    pauses nor a few loud sounds move it far. `spectrograms` are uncompressed `(time, channel)`.
    """
    total, frames = np.zeros(spectrograms[0].shape[1]), 0
    for spectrogram in spectrograms:
        loudness = spectrogram.sum(axis=1)
        sounding = loudness > SILENCE * loudness.max(initial=0)
        total += np.cbrt(spectrogram[sounding]).sum(axis=0, dtype=float)
        frames += int(sounding.sum())
    return float(FLOOR * np.mean((total / frames) ** 3)) if frames else 1.0


def log_compress(spectrogram: np.ndarray, floor: float) -> np.ndarray:
    """log(1 + amplitude / floor) of `(time, channel)`, with amplitude the RMS over a critical band.

    A logarithm of single channels would magnify the dips between harmonics, and predicts cortex
    less well.
    """
    channel = np.arange(spectrogram.shape[1])
    distance = np.abs(channel[:, None] - channel) / POOLING
    weights = np.exp(-0.5 * distance**2) * (distance < 4)
    weights = (weights / weights.sum(axis=0)).astype(np.float32)
    # Squares of a sound's dying tail would be subnormal numbers, which are slow.
    relative = np.where(spectrogram > 1e-12 * floor, spectrogram / floor, 0)
    power = np.square(relative, out=relative) @ weights
    return np.log1p(np.sqrt(power, out=power), out=power)
