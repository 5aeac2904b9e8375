"""Fit the table in heschl/audio/filterbank.py to the NSL toolbox's magnitude responses.

Usage: python scripts/fit_filterbank.py REFERENCE.npz, a file with filter_gain (129, n) at
filter_hz (n,). No sound is used, so agreement on a spectrogram is an independent check.
"""

import sys

import numpy as np
from heschl.audio.filterbank import design, gain
from scipy.optimize import least_squares

# (octaves, log damping) of each pole and zero: a sharp peak, a notch above it, a long low slope.
START = [
    [[0.05, -3.6], [0.1, -3.7]],
    [[0, -2.4], [0.25, -1.3]],
    [[-0.3, -1.4], [0, 1.5]],
    [[-2, 0.3], [-3, -0.3]],
]


def main(path: str) -> None:
    reference = np.load(path)
    hz, target = reference["filter_hz"][::4], reference["filter_gain"][:, ::4]
    start = np.stack([START, np.zeros_like(START)], axis=-1)

    def misfit(change: np.ndarray) -> np.ndarray:
        roots, factor = design(start + change.reshape(start.shape))
        error = (factor[:, None] * gain(roots, hz) - target) / np.sqrt(target + 0.02)
        return np.r_[error.ravel(), 0.05 * change]

    shape = start.ravel() + least_squares(misfit, np.zeros(start.size), max_nfev=60).x
    for row in shape.reshape(-1, 4).round(4):
        print(f"        {row.tolist()},")


if __name__ == "__main__":
    main(sys.argv[1])
