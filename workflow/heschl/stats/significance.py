"""From scores to p values, and their corrections for many tests."""

import numpy as np
from scipy.special import stdtr, stdtrit

from heschl.core.model import TEST, TRAIN

LEVEL = 0.05  # of every interval, and of the comparisons between models


def p_above_chance(r: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """The one-sided t-test of a correlation between `frames` independent pairs."""
    df = np.maximum(frames - 2, 1e-3)
    t = r * np.sqrt(df / np.maximum(1 - r**2, 1e-12))
    return np.where(frames > 2, stdtr(df, -t), 1.0)


def fold_mean(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The weighted mean over the last axis; 0 where no fold has weight."""
    return (values * weight).sum(axis=-1) / np.maximum(weight.sum(axis=-1), 1e-12)


def fold_overlap(roles: np.ndarray) -> float:
    """The share of a fold's training frames that other folds test on; `roles` is (fold, time)."""
    training = roles == TRAIN
    return float((training & (roles == TEST).any(axis=0)).sum() / max(training.sum(), 1))


def effective_frames(variance: np.ndarray, weight: np.ndarray, overlap: np.ndarray) -> np.ndarray:
    """Independent frames that the mean r over folds is worth; arrays are (..., electrode, fold).

    Chance agreement between two folds' test frames raises both folds' scores, as each trains on
    the other's. For a linear model that multiplies the variance by 1 + `overlap` (electrode,),
    the share of a fold's training frames that other folds test on.
    """
    of_mean = fold_mean(variance * weight, weight) / np.maximum(weight.sum(axis=-1), 1e-12)
    return 1 + 1 / np.where(of_mean > 0, of_mean * (1 + overlap), np.inf)


def bonferroni(p: np.ndarray) -> np.ndarray:
    """Adjusted along the last axis."""
    return np.minimum(p * p.shape[-1], 1)


def fdr(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's adjustment, along the last axis."""
    order = np.argsort(-p, axis=-1)  # SciPy has this too, but takes a second to import
    scaled = np.take_along_axis(p, order, -1) * p.shape[-1] / np.arange(p.shape[-1], 0, -1)
    return np.take_along_axis(np.minimum.accumulate(scaled, -1), order.argsort(axis=-1), -1)


def corrected(p: np.ndarray, correction: str) -> np.ndarray:
    """Adjusted along the last axis, by the method that `statistics.correction` names."""
    return {"bonferroni": bonferroni, "fdr": fdr}[correction](p)


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjustment of one family. NaN stays NaN."""
    order = np.argsort(p)
    scaled = p[order] * np.arange(len(p), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1)[order.argsort()]


def bounded(r: np.ndarray | float, end: np.ndarray | float) -> np.ndarray:
    """One end of a symmetric interval around `r`, moved to Fisher's z so that it lies within ±1."""
    r = np.clip(r, -1 + 1e-9, 1 - 1e-9)
    return np.tanh(np.arctanh(r) + (end - r) / (1 - r**2))


def t_test(mean: np.ndarray, error: np.ndarray, df: np.ndarray) -> tuple[np.ndarray, ...]:
    """The interval's two ends and the two-sided p; all NaN without a degree of freedom."""
    df = np.where(df > 0, df, np.nan)
    margin = stdtrit(df, 1 - LEVEL / 2) * error
    return mean - margin, mean + margin, 2 * stdtr(df, -np.abs(mean) / np.maximum(error, 1e-12))
