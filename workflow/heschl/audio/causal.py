"""Changes of sampling rate that let no frame depend on later sound.

They filter in time, not by FFT, so silence stays exactly zero: a cube root would show the residue.
"""

from functools import lru_cache
from math import ceil

import numba
import numpy as np

LOBES = 16  # of the sinc, each side: flat to 0.44 of the lower rate, 60 dB down from 0.56 of it
PHASES = 1024  # positions between two input samples


def resample_causally(
    audio: np.ndarray, rate: float, new_rate: float, count: int, *, frame: int | None = None
) -> np.ndarray:
    """`count` samples at `new_rate` in float32, with silence after the sound's end.

    A change of rate delays the sound by 16 samples of the lower rate: 1 ms at 16 kHz. With
    `frame`, nothing is delayed; instead the last 16 of each `frame` samples are estimated as if
    the sound kept the value that it has at that frame's end.
    """
    audio = np.ascontiguousarray(audio, dtype=np.float32)
    if rate == new_rate:
        return audio[:count] if count <= len(audio) else np.pad(audio, (0, count - len(audio)))
    step = rate / new_rate
    stretch = max(step, 1.0)
    lead = LOBES * stretch if frame else 0.0
    return _filter(audio, _taps(stretch), step, count, lead, frame or 1)


@lru_cache(maxsize=4)
def _taps(stretch: float) -> np.ndarray:
    """`(phase, tap)`: a Kaiser-windowed sinc over the latest input samples, oldest first."""
    age = np.arange(ceil(2 * LOBES * stretch))[::-1] + np.linspace(0, 1, PHASES + 1)[:, None]
    lobe = age / stretch - LOBES
    taps = np.sinc(lobe) * np.i0(5.65 * np.sqrt(np.maximum(1 - (lobe / LOBES) ** 2, 0)))
    return (taps / taps.sum(axis=1, keepdims=True)).astype(np.float32)


@numba.njit(cache=True, fastmath=True, nogil=True)
def _filter(
    audio: np.ndarray, taps: np.ndarray, step: float, count: int, lead: float, frame: int
) -> np.ndarray:
    resampled = np.empty(count, np.float32)
    for start in range(0, count, frame):
        known = ceil((start + frame) * step - 1e-6)  # input samples before the frame's end
        for n in range(start, min(start + frame, count)):
            place = n * step + lead
            stop = int(place) + 1
            first = stop - taps.shape[1]
            weights = taps[int((place - int(place)) * PHASES + 0.5), max(-first, 0) :]
            samples = audio[max(first, 0) : min(stop, known)]
            total = np.float32(0)
            for tap in range(len(samples)):
                total += weights[tap] * samples[tap]
            if known < stop and known <= len(audio):
                total += weights[len(samples) :].sum() * audio[known - 1]
            resampled[n] = total
    return resampled
