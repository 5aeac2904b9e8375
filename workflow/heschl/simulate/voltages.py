"""Raw voltages: a 1/f background, a common signal, the mains, and planted responses."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

# Root-mean-square microvolts.
BACKGROUND, COMMON, MAINS, RESPONSE = 40.0, 30.0, 15.0, 32.0
FAULTS = {"noisy": 12.0, "flat": 0.0, "artefact": 15.0}  # factors on a channel's background


def voltages(
    roles: Sequence[str],
    sources: Sequence[tuple[tuple[int, int], np.ndarray]],
    time: np.ndarray,
    sfreq: float,
    mains: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """`(channel, sample)` in µV. `roles` are keys of FAULTS or anything else for a good channel.

    A source is a pair of channels and its drive at each sample. Like a dipole, it
    reaches the two with opposite signs, so the common average carries none of it to the others.
    """
    size = fft.next_fast_len(len(time), real=True)
    hertz = fft.rfftfreq(size, 1 / sfreq).astype(np.float32)

    def noise(shape: np.ndarray) -> np.ndarray:
        spectrum = rng.standard_normal(2 * len(hertz), np.float32).view(np.complex64) * shape
        samples = fft.irfft(spectrum, size)[: len(time)]
        return samples / samples.std()

    background = (hertz > 0.3) / np.hypot(hertz, 4)
    carrier = ((hertz > 55) & (hertz < 140)).astype(np.float32)
    phase = 2 * np.pi * (mains + rng.uniform(-0.03, 0.03)) * time
    hum = sum(np.sin(n * phase) / n**2 for n in (1, 2, 3) if n * mains < sfreq / 2)
    hum = (MAINS * np.sqrt(2) * hum).astype(np.float32)
    common = COMMON * noise(background)

    signal = np.empty((len(roles), len(time)), np.float32)
    for channel, role in zip(signal, roles, strict=True):
        gain = FAULTS.get(role, rng.uniform(0.85, 1.15))
        channel[:] = gain * BACKGROUND * noise(background)
        channel += (gain > 0) * (common + rng.uniform(0.5, 1.5) * hum)
    for (positive, negative), drive in sources:
        response = RESPONSE * drive * noise(carrier)
        signal[positive] += response
        signal[negative] -= response
    return signal
