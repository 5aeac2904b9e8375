"""Label cells, which learn from the circuit's cells by the same bounded steps of LTP.

A synapse with n steps passes log(1 + n / FLOOR). Each label cell is inhibited, for every input,
by the log of its total strength, so its net drive is the log likelihood of the cells that fired.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from heschl.thalamocortical.circuit import SATURATION

FLOOR = 0.03
MARGIN = 0.5  # a lead per active cell that makes further learning needless
UNIT = 40  # strengths are whole numbers of 1 / UNIT, so that their sums are quick and exact
STRENGTH = np.rint(UNIT * np.log1p(np.arange(SATURATION + 1) / FLOOR)).astype(np.uint8)
STEP_UP = STRENGTH[np.searchsorted(STRENGTH, np.arange(256), "right").clip(max=SATURATION)]
VECTOR = 32  # rows are padded to a multiple of this many labels
NEVER = -1e9  # the drive of a label that was not taught


class Activity(NamedTuple):
    """Utterance u made the distinct cells `cells[u, :counts[u]]` fire."""

    cells: np.ndarray
    counts: np.ndarray


class Readout:
    def __init__(self, steps: np.ndarray) -> None:
        """`steps` is `(cell, label)`."""
        self._totals = steps.sum(axis=0, dtype=np.int64)
        self._strength = np.pad(STRENGTH[steps], ((0, 0), (0, -steps.shape[1] % VECTOR)))

    @property
    def steps(self) -> np.ndarray:
        return np.searchsorted(STRENGTH, self._strength[:, : len(self._totals)]).astype(np.uint8)

    def teach(self, activity: Activity, labels: np.ndarray) -> None:
        """Hear each utterance once. Its label's synapses gain a step, unless it leads clearly."""
        _teach(*activity, labels, self._strength, self._totals)

    def drive(self, activity: Activity) -> np.ndarray:
        """`(utterance, label)`: the log likelihood ratio against all cells being equally likely."""
        return np.array(
            [
                _drive(cells[:count], self._strength, self._totals)
                for cells, count in zip(*activity, strict=True)
            ]
        )


@njit(cache=True)
def _drive(cells: np.ndarray, strength: np.ndarray, totals: np.ndarray) -> np.ndarray:
    excitation = np.zeros(strength.shape[1], np.uint32)
    whole = len(cells) - len(cells) % 4
    for n in range(0, whole, 4):  # four rows a pass, so that their cache misses overlap
        a, b, c, d = cells[n], cells[n + 1], cells[n + 2], cells[n + 3]
        for i in range(len(excitation)):
            excitation[i] += strength[a, i] + strength[b, i] + strength[c, i] + strength[d, i]
    for cell in cells[whole:]:
        excitation += strength[cell]
    drive = np.full(len(totals), NEVER)
    for label, total in enumerate(totals):
        if total:
            inhibition = len(cells) * np.log1p(total / (FLOOR * len(strength)))
            drive[label] = excitation[label] / UNIT - inhibition
    return drive


@njit(cache=True)
def _teach(
    cells: np.ndarray,
    counts: np.ndarray,
    labels: np.ndarray,
    strength: np.ndarray,
    totals: np.ndarray,
) -> None:
    for n, label in enumerate(labels):
        active = cells[n, : counts[n]]
        drive = _drive(active, strength, totals)
        own, drive[label] = drive[label], NEVER
        if totals[label] and own - drive.max() > MARGIN * len(active):
            continue
        gained = 0
        for cell in active:
            gained += strength[cell, label] < STRENGTH[-1]
            strength[cell, label] = STEP_UP[strength[cell, label]]
        totals[label] += gained
