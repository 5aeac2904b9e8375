"""Sharing independent pieces of work among the threads that this process may use."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor


def in_threads[T, R](work: Callable[[T], R], pieces: Iterable[T]) -> list[R]:
    """The result of `work` on each piece, in order. OMP_NUM_THREADS limits the threads."""
    threads = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or os.process_cpu_count()
    with ThreadPoolExecutor(int(threads or 1)) as pool:
        return list(pool.map(work, pieces))
