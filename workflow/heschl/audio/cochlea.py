"""Lyon's passive cochlea (Lyon 1982; Slaney 1988): a filter cascade under coupled gain control."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numba import njit

from heschl.core.threads import in_threads
from heschl.errors import InputError
from heschl.io.sound import resample

RATE = 16_000
FRAME_RATE = 50
CHANNELS = 84

EAR_Q = 4.0
STEP = 0.125  # between channels, in bandwidths
BREAK_HZ = 1000.0  # bandwidths are constant below this, and proportional above
ZERO_OFFSET = 1.5  # steps from a stage's pole up to its zero
SHARPNESS = 5.0  # of a zero against its pole
PREEMPHASIS_HZ = 300.0
GAIN_SECONDS = (0.64, 0.16, 0.04, 0.01)
GAIN_TARGETS = (0.0032, 0.0016, 0.0008, 0.0004)
GAIN_LIMIT = 0.9  # the most that one stage of gain control takes away

STAGES = CHANNELS + 2  # the outer and middle ear come first
_TINY = np.float32(1e-20)  # keeps silence from decaying into slow subnormal numbers

# The kernel keeps everything in rows of one array. At constant offsets the compiler can see that
# rows do not overlap, and only then does it vectorise the loops over stages.
_LANES, _ROW = 88, 96
_B0, _B1, _B2, _A1, _A2, _Z1, _Z2, _IN, _OUT, _HAIR, _SUM = range(8, 11 * _ROW, _ROW)
_SPREAD, _LOSS, _SIZE = _SUM + _ROW, _SUM + 2 * _ROW, _SUM + 6 * _ROW
_RING = 128  # samples of history; at least STAGES


def _bandwidth(hz: np.ndarray | float) -> np.ndarray:
    return np.hypot(hz, BREAK_HZ) / EAR_Q


_TOP_HZ = RATE / 2 - _bandwidth(RATE / 2) * STEP * (ZERO_OFFSET - 1)


def centre_frequencies() -> np.ndarray:
    """`(84,)` in Hz, from high to low, as the sound travels."""
    places = np.arcsinh(_TOP_HZ / BREAK_HZ) - np.arange(1, CHANNELS + 1) * STEP / EAR_Q
    return BREAK_HZ * np.sinh(places)


def _resonance(hz: float, q: float) -> list[float]:
    radius = np.exp(-np.pi * hz / RATE / q)
    angle = 2 * np.pi * hz / RATE * np.sqrt(1 - 1 / (4 * q**2))
    return [1.0, -2 * radius * np.cos(angle), radius**2]


def _section(zeros: list[float], poles: list[float], gain: float, at_hz: float) -> list[float]:
    z = np.exp(2j * np.pi * at_hz / RATE)
    return [*np.multiply(zeros, gain * abs(np.polyval(poles, z) / np.polyval(zeros, z))), *poles]


@cache
def cascade() -> np.ndarray:
    """The second-order sections `(86, 6)`, in scipy's layout."""
    centres = centre_frequencies()
    widths = _bandwidth(centres)
    notches = centres + widths * STEP * ZERO_OFFSET
    gains = np.r_[centres[0] / centres[1], centres[:-1] / centres[1:]]
    sections = [
        _section([0, 1, -np.exp(-2 * np.pi * PREEMPHASIS_HZ / RATE)], [1, 0, 0], 1, RATE / 4),
        _section([1, 0, -1], _resonance(_TOP_HZ, centres[0] / widths[0]), 1, RATE / 4),
    ]
    for centre, width, notch, gain in zip(centres, widths, notches, gains, strict=True):
        zeros = _resonance(notch, SHARPNESS * notch / width)
        sections.append(_section(zeros, _resonance(centre, centre / width), gain, 0))
    return np.array(sections)


@njit(inline="always")
def _control_gain(w: np.ndarray, stage: int, drive: np.float32, keep: np.float32) -> None:
    """Each channel's loss follows its own output and its neighbours' losses."""
    loss = _LOSS + stage * _ROW
    for c in range(_LANES):
        w[_SPREAD + c] = w[loss + c - 1] + w[loss + c] + w[loss + c + 1]
    for c in range(_LANES):
        w[_HAIR + c] *= np.float32(1) - w[loss + c]
        w[loss + c] = min(w[_HAIR + c] * drive + w[_SPREAD + c] * keep, np.float32(GAIN_LIMIT))
    w[loss - 1], w[loss + STAGES] = w[loss], w[loss + STAGES - 1]


@njit(cache=True, fastmath=True, nogil=True)
def _listen(
    audio: np.ndarray, ends: np.ndarray, sections: np.ndarray, drive: np.ndarray, keep: np.ndarray
) -> np.ndarray:
    """Sums of the firing rate over frames that end at the samples `ends`.

    Stage c works on the sample that entered c steps ago, so all stages advance at once.
    A ring of their outputs lines them up again for the gain control.
    """
    w = np.zeros(_SIZE, np.float32)
    for row, column in ((_B0, 0), (_B1, 1), (_B2, 2), (_A1, 4), (_A2, 5)):
        w[row : row + STAGES] = sections[:, column]
    ring = np.zeros(2 * _RING * _LANES, np.float32)  # written twice, so that no read wraps
    frames = np.empty((len(ends), CHANNELS), np.float32)
    step, frame = 0, 0
    while frame < len(ends):
        heard = step - STAGES - 1
        oldest = (heard & (_RING - 1)) * _LANES
        for c in range(STAGES):
            w[_HAIR + c] = ring[oldest + c * (_LANES + 1)]
        for c in range(_LANES):
            w[_IN + c] = w[_OUT + c - 1] + _TINY
        w[_OUT - 1] = audio[step] if step < len(audio) else np.float32(0)
        for c in range(_LANES):
            x = w[_IN + c]
            y = w[_B0 + c] * x + w[_Z1 + c]
            w[_Z1 + c] = w[_B1 + c] * x - w[_A1 + c] * y + w[_Z2 + c]
            w[_Z2 + c] = w[_B2 + c] * x - w[_A2 + c] * y
            w[_OUT + c] = y
        newest = ((step - 1) & (_RING - 1)) * _LANES
        for c in range(_LANES):
            ring[newest + c] = ring[newest + _RING * _LANES + c] = max(w[_OUT + c], np.float32(0))
        step += 1
        _control_gain(w, 0, drive[0], keep[0])
        _control_gain(w, 1, drive[1], keep[1])
        _control_gain(w, 2, drive[2], keep[2])
        _control_gain(w, 3, drive[3], keep[3])
        for c in range(_LANES):
            w[_SUM + c] += max(w[_HAIR + c + 1] - w[_HAIR + c + 2], np.float32(0))
        if heard + 1 == ends[frame]:
            for c in range(CHANNELS):
                frames[frame, c] = w[_SUM + c]
            for c in range(_LANES):
                w[_SUM + c] = 0
            frame += 1
    return frames


def cochleagram(audio: np.ndarray, rate: float, frame_rate: float = FRAME_RATE) -> np.ndarray:
    """The mean firing rate in each whole frame (20 ms): `(time, 84)`, from 7.6 kHz down.

    `audio` is `(sample,)` at any rate, and is resampled to 16 kHz. Its level matters, because
    the gain control is not linear.
    """
    audio = np.ascontiguousarray(audio, np.float32)
    if audio.ndim != 1 or not np.isfinite(audio).all():
        raise InputError("audio must be one channel of finite samples, with shape (sample,).")
    if not (rate > 0 and 0 < frame_rate <= RATE):
        raise InputError(f"rate must be positive, and frame_rate between 0 and {RATE}.")
    count = int(len(audio) * frame_rate / rate + 1e-9)
    edges = np.rint(np.arange(count + 1) * (RATE / frame_rate)).astype(np.int64)
    leak = -np.expm1(-1 / (np.array(GAIN_SECONDS) * RATE))
    drive, keep = np.array([leak / GAIN_TARGETS, (1 - leak) / 3], np.float32)
    sums = _listen(resample(audio, rate, RATE), edges[1:], cascade(), drive, keep)
    return sums / np.diff(edges).astype(np.float32)[:, None]


def cochleagrams(sounds: Iterable[np.ndarray], rate: float) -> list[np.ndarray]:
    """The cochleagram of each sound of a corpus, in parallel. The ear starts at rest for each."""
    return in_threads(lambda sound: cochleagram(sound, rate), sounds)
