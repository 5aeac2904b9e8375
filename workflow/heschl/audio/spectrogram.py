"""The auditory spectrogram of the NSL model (Chi, Ru & Shamma 2005), with a linear hair cell."""

from functools import cache

import numba
import numpy as np
from numpy.typing import ArrayLike

from heschl.audio.causal import resample_causally
from heschl.audio.filterbank import CENTRES, PER_OCTAVE, RATE, design
from heschl.core.timeline import frame_count
from heschl.errors import InputError
from heschl.settings.features import HIGHEST_TOP, LOWEST_TOP

FRAME_RATE = 125
FREQUENCIES = CENTRES[:-1]
INTEGRATION = 0.008  # seconds
LANES = 136  # the 129 filters, rounded up to whole SIMD registers
FACTOR, STATE, OUTPUT, LEVEL = (row * LANES for row in (16, 17, 25, 26))
QUIET = 1e-15  # states below this are set to zero, long before they turn denormal and slow


def channel_frequencies(top: float | None = None) -> np.ndarray:
    """The centre of each channel in Hz, 24 to the octave from 180 Hz.

    Parameters
    ----------
    top
        The last channel is the one nearest to this frequency. Default: the model's own, 7040 Hz.
    """
    if top is None:
        return FREQUENCIES
    if not LOWEST_TOP / 1.02 <= top <= HIGHEST_TOP * 1.02:  # the channels nearest to the limits
        raise InputError(f"top={top:g}: give a frequency from {LOWEST_TOP} to {HIGHEST_TOP} Hz.")
    count = round(PER_OCTAVE * np.log2(top / CENTRES[0])) + 1
    return 440 * 2 ** ((np.arange(count) - 31) / PER_OCTAVE)


def auditory_spectrogram(
    audio: ArrayLike, rate: float, *, frame_rate: float = FRAME_RATE, top: float | None = None
) -> np.ndarray:
    """The uncompressed auditory spectrogram of a sound.

    Frame k is the state at (k + 1) / frame_rate, and depends on no later sound. Integration takes
    8 ms, or one frame if that is longer.

    Parameters
    ----------
    audio
        The waveform, `(sample,)`.
    rate
        Its sampling rate in Hz.
    frame_rate
        Frames per second of the result.
    top
        The frequency of the highest channel in Hz. Default: 7040 Hz, which gives the model's own
        128 channels. A higher top adds channels and leaves those 128 as they are.

    Returns
    -------
    numpy.ndarray
        `(time, channel)` in float32. `channel_frequencies(top)` gives the channels' centres.
    """
    audio = np.asarray(audio, dtype=np.float32)
    if audio.ndim != 1:
        raise InputError(f"audio has shape {audio.shape}. Pass (sample,): average its channels.")
    if not (rate > 0 and 0 < frame_rate <= RATE):
        raise InputError(f"rate must be above 0, and frame_rate between 0 and {RATE} Hz.")
    if not np.isfinite(audio).all():
        raise InputError("audio holds NaN or infinite samples. Replace them with silence.")
    extra = len(channel_frequencies(top)) - 128
    if extra <= 0:
        return _filterbank_output(audio, rate, frame_rate, RATE)[:, : 128 + extra]
    # The same digital filters, run faster, sit that many channels higher.
    higher = _filterbank_output(audio, rate, frame_rate, RATE * 2 ** (extra / PER_OCTAVE))
    higher = higher[:, -extra:].copy()
    return np.hstack([_filterbank_output(audio, rate, frame_rate, RATE), higher])


def _filterbank_output(
    audio: np.ndarray, rate: float, frame_rate: float, filter_rate: float
) -> np.ndarray:
    frames = frame_count(len(audio) / rate, frame_rate)
    ends = np.round(np.arange(frames + 1) * filter_rate / frame_rate).astype(np.int64)
    sound = resample_causally(audio, rate, filter_rate, ends[-1])
    decay = np.exp(-1 / (filter_rate * max(INTEGRATION, 1 / frame_rate)))
    spectrogram = _cochlea(sound, ends, _coefficients(), np.float32(decay))
    # A steady sound has the toolbox's level, however long the integration.
    spectrogram *= np.float32((1 - decay) / (1 - np.exp(-1 / (RATE * INTEGRATION))))
    return spectrogram


@cache
def _coefficients() -> np.ndarray:
    """Flat `(17, LANES)`: a1, a2, b1, b2 of each section, then the filter's factor."""
    roots, factor = design()
    rows = np.stack([-2 * roots.real, np.abs(roots) ** 2], axis=2).reshape(16, -1)
    table = np.pad(np.vstack([rows, factor]), [(0, 0), (0, LANES - len(factor))])
    return table.astype(np.float32).ravel()


@numba.njit(cache=True, fastmath=True, nogil=True)
def _cochlea(
    sound: np.ndarray, ends: np.ndarray, table: np.ndarray, decay: np.float32
) -> np.ndarray:
    """Filters, lateral inhibition, half-wave rectifier and leaky integrator, sample by sample."""
    spectrogram = np.empty((len(ends) - 1, 128), np.float32)
    # One flat array with constant offsets lets the compiler prove that its rows do not overlap,
    # and so run eight filters per instruction.
    work = np.zeros(LEVEL + LANES, np.float32)
    work[:STATE] = table
    zero = np.float32(0)
    for frame in range(len(spectrogram)):
        for x in sound[ends[frame] : ends[frame + 1]]:
            for lane in range(LANES):
                y = x * work[FACTOR + lane]
                for section in range(4):
                    c, s = 4 * section * LANES + lane, STATE + 2 * section * LANES + lane
                    z = y + work[s]
                    work[s] = work[s + LANES] + work[c + 2 * LANES] * y - work[c] * z
                    work[s + LANES] = work[c + 3 * LANES] * y - work[c + LANES] * z
                    y = z
                work[OUTPUT + lane] = y
            for lane in range(128):
                inhibited = work[OUTPUT + lane] - work[OUTPUT + lane + 1]
                work[LEVEL + lane] = decay * work[LEVEL + lane] + max(inhibited, zero)
        for place in range(STATE, LEVEL + LANES):
            work[place] = work[place] if abs(work[place]) > np.float32(QUIET) else zero
        for lane in range(128):
            spectrogram[frame, lane] = work[LEVEL + lane]
    return spectrogram
