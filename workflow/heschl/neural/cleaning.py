"""Faulty channels and the mains."""

from collections.abc import Sequence

import numpy as np
from scipy import fft
from scipy.special import ndtr

from heschl.neural.band import Band
from heschl.neural.windows import bridge, spectra

STEP = 0.5  # Hz between the bins of a mean spectrum
NOTCH_HALF_WIDTH = 1.0  # Hz
NOTCH_EDGE = 0.25  # Hz; a Gaussian edge, so that the ringing dies out within NOTCH_MARGIN
NOTCH_MARGIN = 2.25  # seconds
FLAT_SHARE = 0.1  # of the time
CLIPPED_SHARE = 0.01  # of the samples
# Amplitudes in the band, against the median channel of the type. The upper quartile decides the
# first two, since a strong response is brief; the root mean square decides the last.
QUIET, NOISY, BURSTS = 1 / 20, 5, 20


class MeanSpectrum:
    """Each channel's power density, averaged over windows."""

    def __init__(self, channels: int, top: float) -> None:
        self.top = top
        self.hertz = np.arange(STEP, top - STEP, STEP)
        self._sum = np.zeros((channels, len(self.hertz)))
        self._seconds = 0.0

    def add(self, spectrum: np.ndarray, seconds: float, recorded: float) -> None:
        """`spectrum` is of a window of `seconds`, of which `recorded` hold signal."""
        edges = np.ceil((np.append(self.hertz, self.hertz[-1] + STEP) - STEP / 2) * seconds)
        edges = edges.astype(int)
        power = np.square(abs(spectrum[:, : edges[-1]]), dtype=float)
        sums = np.add.reduceat(power, edges[:-1], axis=1)
        self._sum += 2 * seconds**2 * sums / np.diff(edges)
        self._seconds += recorded

    @property
    def density(self) -> np.ndarray:
        """`(channel, frequency)` in V²/Hz."""
        return self._sum / max(self._seconds, 1e-9)


class Inspection:
    """Gathers, window by window, what shows a channel to be faulty.

    The mains is not known yet, so `lines` holds all that it might be.
    """

    def __init__(self, channels: int, top: float, band: Band, lines: np.ndarray) -> None:
        self.spectrum = MeanSpectrum(channels, top)
        self._band, self._lines = band, lines
        self._samples = 0
        self._nan, self._flat, self._clipped, self._usual, self._power = np.zeros((5, channels))

    def add(self, signal: np.ndarray, missing: np.ndarray, sfreq: float) -> None:
        """One window, `(channel, sample)`, which is overwritten."""
        recorded = np.compress(~missing, signal, axis=1)
        count, seconds = recorded.shape[1], len(missing) / sfreq
        if count < sfreq / 10:
            return
        low, high = recorded.min(axis=1), recorded.max(axis=1)
        finite = np.isfinite(low) & np.isfinite(high)
        extreme = (recorded == low[:, None]) | (recorded == high[:, None])
        held = extreme[:, 1:] & (recorded[:, 1:] == recorded[:, :-1])
        self._samples += count
        self._nan += ~finite
        self._flat += count * (low == high)
        self._clipped += np.count_nonzero(held, axis=1) * (low < high)

        signal[~finite] = 0
        bridge(signal, missing, sfreq, np.empty(0))
        spectrum = spectra(signal, sfreq, self.spectrum.top)
        self.spectrum.add(spectrum, seconds, count / sfreq)
        bins = np.arange(int(self._band[0] * seconds), int(self._band[1] * seconds) + 1)
        size = fft.next_fast_len(max(len(bins), int(20 * seconds)))
        in_band = spectrum[:, bins] * notch_gain(bins / seconds, self._lines)
        amplitude = abs(fft.ifft(in_band, size, norm="forward")).astype(float)
        amplitude = amplitude[:, ~missing[np.arange(size) * len(missing) // size]]
        self._usual += count * np.quantile(amplitude, 0.75, axis=1)
        self._power += count * (amplitude**2).mean(axis=1)

    def faults(self, types: Sequence[str]) -> dict[int, str]:
        """The reason to leave out each faulty channel."""
        faults = {}
        for channel, clipped in enumerate(self._clipped / max(1, self._samples)):
            if self._nan[channel]:
                faults[channel] = "holds NaN or infinity"
            elif self._flat[channel] > FLAT_SHARE * self._samples:
                faults[channel] = "flat"
            elif clipped > CLIPPED_SHARE:
                faults[channel] = f"clipped in {clipped:.0%} of samples"
        for kind in set(types):
            peers = [c for c, other in enumerate(types) if other == kind and c not in faults]
            if not self._usual[peers].any():
                continue
            usual, peak = (
                x / np.median(x) for x in (self._usual[peers], self._power[peers] ** 0.5)
            )
            for channel, ratio, bursts in zip(peers, usual, peak, strict=True):
                if ratio < QUIET:
                    faults[channel] = f"flat: {ratio:.1%} of the median amplitude in the band"
                elif ratio > NOISY or bursts > BURSTS:
                    times = max(ratio, bursts)
                    faults[channel] = f"noisy: {times:.0f} times the median amplitude in the band"
        return faults


def find_mains(spectrum: MeanSpectrum, stated: float | None) -> float:
    """The stated frequency, unless only another shows in the spectrum. 0 if there is none."""
    hertz, density = spectrum.hertz, spectrum.density
    density = density[density.any(axis=1)]

    def peak(line: float) -> float:
        distance = abs(hertz - line)
        on, beside = density[:, distance <= STEP], density[:, (distance > 2) & (distance < 5)]
        if not on.size:
            return 0
        return np.quantile(on.max(axis=1) / np.median(beside, axis=1), 0.75)

    peaks = {mains: max(peak(mains), peak(2 * mains)) for mains in (50, 60, stated or 50)}
    clearest = max(peaks, key=lambda mains: peaks[mains])
    if stated:
        return clearest if peaks[clearest] > 10 and peaks[stated] < 2 else stated
    return clearest if peaks[clearest] > 2 else 0


def harmonics(mains: float, top: float) -> np.ndarray:
    return np.arange(mains, top, mains) if mains else np.empty(0)


def notch_gain(hertz: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Zero-phase gain: a half at 1 Hz from each line, and under 1 in 1,000 within 0.2 Hz."""
    distance = abs(np.subtract.outer(hertz, lines))
    return ndtr((distance - NOTCH_HALF_WIDTH) / NOTCH_EDGE).prod(axis=1).astype(np.float32)
