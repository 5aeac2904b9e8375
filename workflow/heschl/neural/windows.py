"""A long recording as a series of overlapping spectra, so that memory does not grow with it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import fft

from heschl.errors import InputError

if TYPE_CHECKING:
    from mne.io import BaseRaw

WINDOW_VALUES = 2**23  # samples times channels to hold at once
TAPER = 0.25  # seconds at each end of a window, inside its margin
DROPOUT = 0.05  # seconds for which every channel stands still when nothing was recorded

Stretch = tuple[float, float]


class Window(NamedTuple):
    start: int
    """The first sample, which may lie before the file's."""
    size: int
    frames: slice
    """Which of the wanted times it serves."""


def plan_windows(times: np.ndarray, sfreq: float, channels: int, margin: float) -> Iterator[Window]:
    """Windows of one size that hold the sorted `times`, each at least `margin` from an edge."""
    if not times.size:
        return
    seconds = max(4 * margin, min(32, WINDOW_VALUES / (channels * sfreq)))
    seconds = min(seconds, times[-1] - times[0] + 2 * margin + 1)
    size = fft.next_fast_len(int(seconds * sfreq), real=True)
    first = 0
    while first < len(times):
        start = int(np.floor((times[first] - margin) * sfreq))
        stop = int(np.searchsorted(times, (start + size) / sfreq - margin))
        yield Window(start, size, slice(first, stop))
        first = stop


def read_samples(raw: "BaseRaw", picks: Sequence[int], start: int, stop: int) -> np.ndarray:
    """`(channel, sample)` in volts."""
    span = range(min(picks), max(picks) + 1)
    try:
        if len(span) > 2 * len(picks) or list(picks) == list(span):
            return raw.get_data(list(picks), start, stop, verbose="error")
        # MNE reads an unbroken range of channels several times faster.
        return raw.get_data(list(span), start, stop, verbose="error")[np.subtract(picks, span[0])]
    except Exception as error:  # each of MNE's readers fails in its own way
        raise InputError(
            f"{raw.filenames[0]}: truncated or damaged near {start / raw.info['sfreq']:.0f} s "
            f"({error}). Copy it again."
        ) from error


def read_window(
    raw: "BaseRaw", picks: Sequence[int], window: Window, bad: Sequence[Stretch] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """`(channel, sample)` in float32 less each channel's offset, and which samples are missing.

    Missing are those outside the file, in `bad` stretches, and where all channels drop out.
    """
    sfreq = raw.info["sfreq"]
    start, stop = max(window.start, 0), min(window.start + window.size, raw.n_times)
    inside = slice(start - window.start, stop - window.start)
    missing = np.ones(window.size, bool)
    missing[inside] = False
    for stretch in bad:
        first, last = (max(0, round(edge * sfreq) - window.start) for edge in stretch)
        missing[first : last + 1 if last else 0] = True
    volts = read_samples(raw, picks, start, stop)
    # A large offset would use up the digits of float32.
    offset = np.nan_to_num(volts[:, missing[inside].argmin(), None], posinf=0, neginf=0)
    signal = np.zeros((len(picks), window.size), np.float32)
    with np.errstate(over="ignore"):
        np.subtract(volts, offset, out=signal[:, inside], casting="same_kind")
    missing |= ~np.isfinite(signal).any(axis=0)
    for first, last in runs_of((signal[:, 1:] == signal[:, :-1]).all(axis=0), DROPOUT * sfreq):
        missing[first : last + 1] = True
    return signal, missing


def runs_of(mask: np.ndarray, at_least: float = 1) -> np.ndarray:
    """`(run, 2)`: the start and stop of each run of true values."""
    runs = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return runs[runs[:, 1] - runs[:, 0] >= at_least]


def bridge(signal: np.ndarray, missing: np.ndarray, sfreq: float, lines: np.ndarray) -> None:
    """Fill gaps in place with what the filters ignore: a slow fade and the mains `lines`.

    A step at a gap, or mains that stops there, would ring into the good signal around it.
    """
    signal[:, missing] = 0
    for first, stop in runs_of(missing):
        edges = [edge for edge in (first - 1, stop) if 0 <= edge < len(missing)]
        gap = np.arange(first, stop)
        fills = [_carry_on(signal, missing, edge, gap, sfreq, lines) for edge in edges]
        if fills:
            fade = np.linspace(0, 1, len(gap) + 2, dtype=np.float32)[1:-1]
            signal[:, first:stop] = fills[0] + fade * (fills[-1] - fills[0])


def _carry_on(
    signal: np.ndarray,
    missing: np.ndarray,
    edge: int,
    gap: np.ndarray,
    sfreq: float,
    lines: np.ndarray,
) -> np.ndarray:
    """The value at `edge`, with the mains fitted near it running on into the gap."""

    def waves(samples: np.ndarray) -> np.ndarray:
        phase = 2 * np.pi * np.outer(lines, samples - edge) / sfreq
        return np.concatenate([np.sin(phase), np.cos(phase) - 1]).astype(np.float32)

    near = np.arange(max(1, edge - int(sfreq / 2)), min(len(missing), edge + int(sfreq / 2)))
    near = near[~missing[near] & ~missing[near - 1]]
    if not len(lines) or len(near) < sfreq / 10:
        return signal[:, [edge]]
    # Fitted to differences, in which the slow background weighs little.
    steps = signal[:, near] - signal[:, near - 1]
    weights = steps @ np.linalg.pinv(waves(near) - waves(near - 1), rcond=1e-4)
    return signal[:, [edge]] + weights @ waves(gap)


def spectra(signal: np.ndarray, sfreq: float, top: float) -> np.ndarray:
    """`(channel, bin)` up to `top` Hz. Tapers `signal` in place."""
    ramp = np.sin(np.linspace(0, np.pi / 2, int(TAPER * sfreq), dtype=np.float32)) ** 2
    signal[:, : len(ramp)] *= ramp
    signal[:, -len(ramp) :] *= ramp[::-1]
    return fft.rfft(signal, norm="forward")[:, : int(top * signal.shape[1] / sfreq) + 1]
