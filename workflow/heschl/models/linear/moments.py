"""Sums of products, which are all that ridge regression needs to know of the data."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from heschl.models.linear.lags import Design

CHUNK = 2048  # rows of a design that are built at a time
EXACT_COLUMNS = 256  # up to here XᵀX costs little, and is taken in float64
SHARED_BYTES = 3e8  # memory for the sums that several folds use
TOTAL_BYTES = 1.2e9  # for those and the responses, which leave the sums less if they are large
INNER_FOLDS = 3

Rows = Callable[[np.ndarray], np.ndarray]


def chunks(values: np.ndarray, size: int = CHUNK) -> Iterator[np.ndarray]:
    """Cut `values` along its first axis."""
    return (values[start : start + size] for start in range(0, len(values), size))


def precision(columns: int) -> type:
    """Give the type in which a Gram matrix of so many columns is handled."""
    return np.float64 if columns <= EXACT_COLUMNS else np.float32


def inner_fold(
    used: np.ndarray, count: int = INNER_FOLDS, first_copy: np.ndarray | None = None
) -> np.ndarray:
    """Give each frame its inner fold, which is two contiguous stretches of the frames in use.

    Copies of a sound (see `Inputs.first_copy`) share a fold, or memorising it would pay.
    """
    if first_copy is not None:
        return inner_fold(np.bincount(first_copy, used, len(used)) > 0, count)[first_copy]
    return (np.cumsum(used) - 1) * 2 * count // max(used.sum(), 1) % count


class _Sums(NamedTuple):
    """Sums over rows. Those with y leave out the rows that each electrode misses."""

    n: np.ndarray
    x: np.ndarray  # (column,)
    xx: np.ndarray  # (column, column)
    present: np.ndarray  # (electrode,)
    y: np.ndarray  # (electrode,)
    yy: np.ndarray  # (electrode,)
    xy: np.ndarray  # (column, electrode)
    x_missed: np.ndarray  # (column, electrode), or (column, 1) of zeros


def _add(a: _Sums, b: _Sums) -> _Sums:
    return _Sums(*map(np.add, a, b, strict=True))


def _chunk_sums(x: np.ndarray, y: np.ndarray) -> _Sums:
    """Responses are multiplied about their own mean, so that an offset costs no precision."""
    missing = np.isnan(y)
    gappy = np.flatnonzero(missing.any(axis=0))
    x_missed = np.zeros((x.shape[1], y.shape[1] if gappy.size else 1))
    present = np.full(y.shape[1], len(y))
    if gappy.size:
        x_missed[:, gappy] = x.T @ missing[:, gappy].astype(np.float32)
        present[gappy] -= missing[:, gappy].sum(axis=0)
        y = np.where(missing, 0, y)
    total = y.sum(axis=0, dtype=float)
    shift = (total / np.maximum(present, 1)).astype(np.float32)
    y = (y - shift).astype(np.float32, copy=False)
    if gappy.size:
        y[missing] = 0
    exact: np.ndarray = x.astype(precision(x.shape[1]), copy=False)
    x_sum = x.sum(axis=0, dtype=float)
    xy = (x_sum[:, None] - x_missed) * shift
    xy += x.T @ y
    yy = np.einsum("te,te->e", y, y, dtype=float) + shift * (2 * total - present * shift)
    return _Sums(np.array(len(x)), x_sum, exact.T @ exact, present, total, yy, xy, x_missed)


def _sums(design: Design, response: Rows, rows: np.ndarray) -> _Sums:
    pieces = chunks(rows) if len(rows) else [rows]
    return reduce(_add, (_chunk_sums(design(piece), response(piece)) for piece in pieces))


class Moments(NamedTuple):
    """Sums over each inner fold, measured from the means of them all.

    A response that is missing counts as its electrode's mean.
    """

    n: np.ndarray
    """(block,)"""
    x: np.ndarray
    """(block, column)"""
    y: np.ndarray
    """(block, electrode)"""
    xx: np.ndarray
    """(block, column, column)"""
    xy: np.ndarray
    """(block, column, electrode), in float32."""
    yy: np.ndarray
    """(electrode,), over all blocks."""
    x_mean: np.ndarray
    """(column,)"""
    y_mean: np.ndarray
    """(electrode,)"""
    present: np.ndarray
    """(electrode,): the frames that each electrode has."""


def _centred(blocks: Sequence[_Sums]) -> Moments:
    n, present = np.array([b.n for b in blocks]), np.sum([b.present for b in blocks], axis=0)
    x_mean = np.sum([b.x for b in blocks], axis=0) / max(n.sum(), 1)
    y_mean = np.sum([b.y for b in blocks], axis=0) / np.maximum(present, 1)
    x = np.array([b.x - b.n * x_mean for b in blocks])
    y = np.array([b.y - b.present * y_mean for b in blocks])
    xx, xy = np.stack([b.xx for b in blocks]), np.empty((len(n), *blocks[0].xy.shape), np.float32)
    for k, b in enumerate(blocks):
        xx[k] -= np.stack([b.x, x_mean], 1).astype(xx.dtype) @ np.array([x_mean, x[k]], xx.dtype)
        xy[k] = b.xy - (b.x[:, None] - b.x_missed) * y_mean - np.outer(x_mean, y[k])
    yy = np.maximum(np.sum([b.yy for b in blocks], axis=0) - present * y_mean**2, 0)
    return Moments(n, x, y, xx, xy, yy, x_mean, y_mean, present)


def fold_moments(design: Design, response: Rows, fitted: np.ndarray) -> Iterator[Moments]:
    """Give the moments of each fold's frames.

    Frames that the same folds use are summed once for all of them. Sums are added, never
    subtracted, so that a fold's test responses leave not even a trace of rounding.

    Parameters
    ----------
    design, response : callable
        Give rows of the design and of the responses.
    fitted : ndarray of bool, of shape (fold, time)
        The frames that each fold learns from.
    """
    block = inner_fold(fitted.any(axis=0), first_copy=design.first_copy)
    cell = block
    for mask in fitted:
        cell = np.unique(2 * cell + mask, return_inverse=True)[1]
    _, example, sizes = np.unique(cell, return_index=True, return_counts=True)
    saving = sizes * (fitted[:, example].sum(axis=0) - 1) * (sizes > design.columns // 4)
    electrodes = response(example[:1]).shape[1]
    size = design.columns * (4 * design.columns + 16 * electrodes)
    room = np.clip(TOTAL_BYTES - 4 * len(cell) * electrodes, SHARED_BYTES / 4, SHARED_BYTES)
    best = np.argsort(-saving, kind="stable")[: int(room // size)]
    shared = {c: _sums(design, response, np.flatnonzero(cell == c)) for c in best if saving[c] > 0}
    unshared = ~np.isin(cell, list(shared))

    def block_sums(mask: np.ndarray) -> _Sums:
        parts = [sums for c, sums in shared.items() if mask[example[c]]]
        if (rows := np.flatnonzero(mask & unshared)).size or not parts:
            parts.append(_sums(design, response, rows))
        return reduce(_add, parts)

    for mask in fitted:
        yield _centred([block_sums(mask & (block == k)) for k in range(INNER_FOLDS)])
