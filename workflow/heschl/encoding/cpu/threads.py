"""Sharing one kernel's work among threads."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache

from numba import config

THREADS: int = config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


@cache
def _worker(part: int) -> ThreadPoolExecutor:
    """A part always has the same thread, which finds its rows still in the cache."""
    return ThreadPoolExecutor(1)


def _apart(work: Callable[[int], None], part: int, parts: int) -> None:
    """Left free, two parts are often woken on one core while XLA's idle threads spin on another."""
    if sys.platform == "linux":
        cores = sorted(os.sched_getaffinity(os.getpid()))
        os.sched_setaffinity(0, cores[part % len(cores) :: parts])
    work(part)


def in_parts(work: Callable[[int], None], parts: int) -> None:
    if parts == 1:
        work(0)
        return
    started = [_worker(part).submit(_apart, work, part, parts) for part in range(parts)]
    for part in wait(started).done:
        part.result()
