"""What a model would predict even from the wrong sound.

All sounds begin, so responses share a time course after their onsets, and so do artefacts of the
trigger. A score counts as evidence only as far as it exceeds what that time course earns.
"""

import numpy as np

from heschl.stats.spearman import unit_ranks

ONSET_SECONDS = 2.0


class OnsetAverage:
    """The mean rank of the test responses at each frame after a segment's start.

    `response` is a fold's (frame, electrode), at the data set's `rows` and electrodes `at`.
    """

    def __init__(self, segments: np.ndarray, rate: float, electrodes: int) -> None:
        self._age = np.concatenate([np.arange(length) for length in segments])
        self._span = round(ONSET_SECONDS * rate)
        self._total, self._count = np.zeros((2, self._span, electrodes), np.float32)

    def early(self, rows: np.ndarray) -> np.ndarray:
        return self._age[rows] < self._span

    def add(self, response: np.ndarray, rows: np.ndarray, at: slice) -> None:
        early = self.early(rows)
        ranks, known, _ = _standard_ranks(response, early)
        by_age = np.float32(self._age[rows][early] == np.arange(self._span)[:, None])
        self._total[:, at] += by_age @ ranks
        self._count[:, at] += by_age @ known

    def of_other_sounds(self, response: np.ndarray, rows: np.ndarray, at: slice) -> np.ndarray:
        """For each frame, the mean over the other test sounds, on the scale of `unit_ranks`."""
        expected, early = np.zeros(response.shape, np.float32), self.early(rows)
        if early.any():
            age = self._age[rows][early]
            ranks, known, scale = _standard_ranks(response, early)
            others = np.maximum(self._count[age, at] - 1, 1)
            expected[early] = known * (self._total[age, at] - ranks) / others / scale
        return expected


def _standard_ranks(response: np.ndarray, early: np.ndarray) -> tuple[np.ndarray, ...]:
    """Early frames' ranks at unit variance, which of them were recorded, and the scale."""
    known = ~np.isnan(response)
    scale = np.sqrt(np.maximum(known.sum(axis=0), 1), dtype=np.float32)
    return unit_ranks(response.T.copy()).T[early] * scale, known[early], scale
