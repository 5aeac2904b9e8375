"""The amplitude of a band, such as high gamma: the mean amplitude of Gabor wavelets 1 Hz apart."""

from functools import lru_cache

import numpy as np
from numba import njit
from scipy import fft

from heschl.core.threads import in_threads
from heschl.neural.resampling import resampler

CYCLES = 4 * 2 * np.pi / np.sqrt(8 * np.log(2))  # a FWHM of 4 wavelengths, in MNE's terms: 10.67
REACH = 4.5  # standard deviations of a wavelet that are kept
PIECE = 128  # samples of all parts that fit in the processor's cache
GROUP = 5  # parts whose weights, for two wavelets, fit in its registers
BATCH = 4  # channels to a task, since the FFT is vectorised over rows in fours

Band = tuple[float, float]


def highest_frequency(band: Band) -> float:
    """The highest frequency that the band's wavelets reach."""
    return band[1] * (1 + REACH / CYCLES)


def band_amplitude(
    spectrum: np.ndarray, seconds: float, band: Band, times: np.ndarray, rate: float
) -> np.ndarray:
    """`(time, channel)` at `times` within a window whose spectrum is `(channel, bin)`."""
    spectrum = spectrum[:, : int(highest_frequency(band) * seconds) + 1]
    first, basis, mix = _wavelets(seconds, spectrum.shape[1], band)
    # An amplitude is wider in frequency than its wavelet; at half this rate it would alias.
    size = PIECE * fft.next_fast_len(int(np.ceil(2 * band[1] * seconds / PIECE)), real=True)
    amplitude = np.zeros((len(spectrum), size), np.float32)

    def fill(start: int) -> None:
        channels = spectrum[start : start + BATCH, None, first:]
        shifted = np.zeros((len(channels), len(basis), size), np.complex64)
        # Moving the band down to 0 Hz changes phases only.
        np.multiply(basis, channels, out=shifted[..., : basis.shape[1]])
        for k, parts in enumerate(fft.ifft(shifted, norm="forward", overwrite_x=True)):
            _add_mean_amplitude(amplitude[start + k], parts, mix)

    in_threads(fill, range(0, len(spectrum), BATCH))
    step = seconds / size
    return resampler(times / step, min(1, rate * step), size) @ amplitude.T


@njit(cache=True, fastmath=True, nogil=True)
def _add_mean_amplitude(total: np.ndarray, parts: np.ndarray, mix: np.ndarray) -> None:
    """Add to `total (sample)` the mean over wavelets of |mix @ parts|.

    Parts go in groups of a fixed size, so that the loops over samples are vectorised, and wavelets
    in pairs, which share their loads. Both are padded with zeros.
    """
    wavelets, count = mix.shape
    padded = np.zeros((wavelets + wavelets % 2, count + -count % GROUP), np.float32)
    for k in range(wavelets):  # a slice assignment takes seconds to compile
        for p in range(count):
            padded[k, p] = mix[k, p]
    piece = np.zeros((padded.shape[1], 2 * PIECE), np.float32)  # real parts, then imaginary
    a, b = np.empty(2 * PIECE, np.float32), np.empty(2 * PIECE, np.float32)
    share = np.float32(1 / wavelets)
    for start in range(0, len(total), PIECE):
        out = total[start : start + PIECE]
        for p in range(count):
            part = parts[p, start : start + PIECE]
            for t in range(PIECE):
                piece[p, t], piece[p, PIECE + t] = part[t].real, part[t].imag
        for k in range(0, wavelets, 2):
            a[:] = b[:] = 0
            for first in range(0, count, GROUP):
                group = piece[first : first + GROUP]
                a_mix, b_mix = padded[k, first:], padded[k + 1, first:]
                for t in range(2 * PIECE):
                    a_sum, b_sum = a[t], b[t]
                    for p in range(GROUP):
                        a_sum += a_mix[p] * group[p, t]
                        b_sum += b_mix[p] * group[p, t]
                    a[t], b[t] = a_sum, b_sum
            for t in range(PIECE):
                u = PIECE + t
                pair = np.sqrt(a[t] * a[t] + a[u] * a[u]) + np.sqrt(b[t] * b[t] + b[u] * b[u])
                out[t] += share * pair


@lru_cache(maxsize=4)
def _wavelets(seconds: float, bins: int, band: Band) -> tuple[int, np.ndarray, np.ndarray]:
    """The wavelets' gains from bin `first` on, as `mix (wavelet, part) @ basis (part, bin)`.

    Neighbours overlap so much that a quarter as many parts give every wavelet to 1 in 1,000,
    and only the parts need an inverse FFT. Wavelets have equal energy, as in MNE.
    """
    centres = np.linspace(*band, round(band[1] - band[0]) + 1)[:, None]
    widths = centres / CYCLES
    first = int(band[0] * (1 - REACH / CYCLES) * seconds)
    hertz = np.arange(first, bins) / seconds
    gains = np.exp(-0.5 * ((hertz - centres) / widths) ** 2) * np.sqrt(2 / np.sqrt(np.pi) / widths)
    power, vectors = np.linalg.eigh(gains @ gains.T)
    mix = vectors[:, power > 1e-7 * power[-1]]
    return first, (mix.T @ gains).astype(np.complex64), np.ascontiguousarray(mix, np.float32)
