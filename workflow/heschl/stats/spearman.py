"""Spearman's r on one fold, with Bartlett's variance. Arrays are (electrode, frame)."""

from typing import NamedTuple

import numpy as np
from scipy import fft

MISSING = np.iinfo(np.int32).max


def _sorted(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Integers that are ordered as each row's values are, ascending, and their flat indices.

    Sorting each value with its index in one 64-bit word is twice as fast as `argsort`.
    """
    if values.dtype == np.float32:
        bits = (values + 0).view(np.int32)  # −0 becomes 0
    else:
        bits = np.unique(values, return_inverse=True)[1]
    pairs = np.empty((*values.shape, 2), "<i4")
    pairs[..., 0] = np.arange(values.size, dtype=np.int32).reshape(values.shape)
    pairs[..., 1] = bits ^ (bits >> 31 & MISSING)
    np.copyto(pairs[..., 1], MISSING, where=np.isnan(values))
    pairs.view("<i8")[..., 0].sort(axis=1)
    return pairs[..., 1], pairs[..., 0]


def unit_ranks(values: np.ndarray) -> np.ndarray:
    """Each row's ranks, centred and of unit length, so that a dot product is Spearman's r.

    Ties share their mean rank. NaN, and every frame of a constant row, give 0.
    """
    rows, frames = values.shape
    ascending, order = _sorted(values)
    known = ascending != MISSING
    count = np.count_nonzero(known, axis=1).astype(float)
    ranks = np.arange(frames, dtype=np.float32) - (count[:, None].astype(np.float32) - 1) / 2
    squares = count**3 - count

    tied = np.zeros((rows, frames), bool)  # with the value before
    np.equal(ascending[:, 1:], ascending[:, :-1], out=tied[:, 1:])
    if (later := np.flatnonzero(tied & known)).size:
        starts = np.flatnonzero(np.diff(later, prepend=-2) > 1)
        first, others = later[starts] - 1, np.diff(starts, append=len(later))
        ranks.ravel()[first] += others / 2
        ranks.ravel()[later] = np.repeat(ranks.ravel()[first], others)
        squares -= np.bincount(first // frames, (others + 1.0) ** 3 - others - 1, rows)

    ranks *= (1 / np.sqrt(np.where(squares > 0, squares / 12, 1)))[:, None].astype(np.float32)
    ranks[~known] = 0
    result = np.empty(values.shape, np.float32)
    result.ravel()[order.astype(np.intp)] = ranks
    return result


class FoldScore(NamedTuple):
    """One fit's scores in one fold."""

    r: np.ndarray
    """(electrode, seed)"""
    chance: np.ndarray
    """(electrode,): the part of the seeds' mean r that the expected ranks earn."""
    variance: np.ndarray
    """(electrode,): of the rest of it, if prediction and response are unrelated."""
    influence: np.ndarray
    """(electrode, block): how far each block of frames moves the mean r; a row sums to 0."""


class Observed:
    """A fold's responses, prepared once for all the predictions that are scored against them.

    `expected` holds the ranks that they would have whatever the sound.
    """

    def __init__(self, response: np.ndarray, expected: np.ndarray, blocks: int) -> None:
        length = response.shape[1]
        self.missing = np.isnan(response)
        self.ranks, self._expected = unit_ranks(response), expected
        # Frames that can be scored: two points always correlate fully, and a flat line never.
        recorded = length - self.missing.sum(axis=1)
        self.frames = np.where(self.ranks.any(axis=1) & (recorded > 2), recorded, 0)
        self._edges = np.linspace(0, length, blocks + 1).astype(int)
        self._energy = self._by_block(self.ranks, self.ranks)

        # Bartlett: var r = Σₖ ρx(k) ρy(k) / pairs(k), with ρ(k) = Σₜ z(t) z(t + k). By Parseval
        # that is a weighted sum of the prediction's power, so a prediction costs one FFT.
        self._size = 2 * fft.next_fast_len(length, real=True)
        known = ~self.missing if self.missing.any() else np.ones((1, length))
        pairs = np.maximum(np.rint(self._lagged_products(known.astype(float))), 1)
        weighted = self._lagged_products(self.ranks - expected) / pairs.astype(np.float32)
        kernel = fft.rfft(weighted).real / self._size
        kernel[:, 1:-1] *= 2
        self._kernel = kernel

    def score(self, predictions: np.ndarray) -> FoldScore:
        """Score `predictions` (seed, electrode, frame). A constant one gets r = 0."""
        if self.missing.any():
            predictions = np.where(self.missing, np.nan, predictions)
        seeds = [unit_ranks(prediction) for prediction in predictions]
        products = np.array([self._by_block(ranks, self.ranks) for ranks in seeds])
        r = products.sum(axis=2)
        ranks = seeds[0] if len(seeds) == 1 else np.mean(seeds, axis=0)

        energy = self._by_block(ranks, ranks)
        total = energy.sum(axis=1)
        variance = np.vecdot(self._power(ranks), self._kernel)
        independent = total / np.maximum(self.frames - 1, 1)  # the least that is believed
        share = energy / np.where(total > 0, total, 1)[:, None]
        influence = products.mean(axis=0) - r.mean(axis=0)[:, None] * (share + self._energy) / 2
        chance = np.vecdot(ranks, self._expected)
        return FoldScore(r.T.clip(-1, 1), chance, np.maximum(variance, independent), influence)

    def _by_block(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        blocks = map(slice, self._edges[:-1], self._edges[1:], strict=True)
        return np.stack([np.vecdot(a[:, at], b[:, at]) for at in blocks], axis=1, dtype=float)

    def _power(self, rows: np.ndarray) -> np.ndarray:
        spectrum = fft.rfft(rows, self._size)
        return spectrum.real**2 + spectrum.imag**2

    def _lagged_products(self, rows: np.ndarray) -> np.ndarray:
        return fft.irfft(self._power(rows), self._size)
