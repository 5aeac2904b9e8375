"""Faulty channels and the mains."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

STEP = 0.5  # Hz between the bins of a mean spectrum
NOTCH_HALF_WIDTH = 1.0  # Hz
NOTCH_EDGE = 0.25  # Hz; a Gaussian edge, so that the ringing dies out within NOTCH_MARGIN
NOTCH_MARGIN = 2.25  # seconds
FLAT_SHARE = 0.1  # of the time
CLIPPED_SHARE = 0.01  # of the samples
QUIET, NOISY = 1 / 20, 5  # amplitude in the band, against the median channel of the type


class MeanSpectrum:
    """Each channel's power density, averaged over windows."""

    def __init__(self, channels: int, top: float) -> None:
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
    """Gathers, window by window, what shows a channel to be faulty."""

    def __init__(self, channels: int, top: float) -> None:
        self.spectrum = MeanSpectrum(channels, top)
        self._samples = 0
        self._nan, self._flat, self._clipped = np.zeros((3, channels))

    def add(self, signal: np.ndarray) -> None:
        """`signal (channel, sample)` holds recorded samples only."""
        if not signal.size:
            return
        low, high = signal.min(axis=1, keepdims=True), signal.max(axis=1, keepdims=True)
        self._samples += signal.shape[1]
        self._nan += ~(np.isfinite(low) & np.isfinite(high))[:, 0]
        self._flat += (low == high)[:, 0] * signal.shape[1]
        extreme = (signal == low) | (signal == high)
        held = extreme[:, 1:] & (signal[:, 1:] == signal[:, :-1])
        self._clipped += np.count_nonzero(held, axis=1) * (low < high)[:, 0]

    def faults(
        self, types: Sequence[str], band: tuple[float, float], lines: Sequence[float]
    ) -> dict[int, str]:
        """The reason to leave out each faulty channel."""
        faults = {}
        for channel in range(len(types)):
            if self._nan[channel]:
                faults[channel] = "holds NaN or infinity"
            elif self._flat[channel] > FLAT_SHARE * self._samples:
                faults[channel] = "flat"
            elif self._clipped[channel] > CLIPPED_SHARE * self._samples:
                faults[channel] = (
                    f"clipped in {self._clipped[channel] / self._samples:.0%} of samples"
                )
        hertz = self.spectrum.hertz
        weights = notch_gain(hertz, lines) ** 2 * (hertz >= band[0]) * (hertz <= band[1] + STEP)
        amplitude = np.sqrt(self.spectrum.density @ weights)
        for kind in set(types):
            peers = [c for c, other in enumerate(types) if other == kind and c not in faults]
            typical = np.median(amplitude[peers]) if peers else 0
            for channel in peers if typical else []:
                ratio = amplitude[channel] / typical
                if not QUIET <= ratio <= NOISY:
                    word = "noisy" if ratio > 1 else "flat"
                    faults[channel] = f"{word}: {ratio:.2g} times the median amplitude in the band"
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


def notch_gain(hertz: np.ndarray, lines: Sequence[float]) -> np.ndarray:
    """Zero-phase gain: a half at 1 Hz from each line, and under 1 in 1,000 within 0.2 Hz."""
    distance = abs(np.subtract.outer(hertz, lines))
    return ndtr((distance - NOTCH_HALF_WIDTH) / NOTCH_EDGE).prod(axis=1).astype(np.float32)
