"""Runs contenders on request, in heschl's environment or the peers'.

A contender is `function(data, timed) -> answer`. Only its `with timed():` blocks count. A block
that does part of the work says by how much to scale it: `with timed(4):`.
"""

import os
import pickle
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Data = dict[str, Any]


class Timer:
    def __init__(self) -> None:
        self.seconds = 0.0

    @contextmanager
    def __call__(self, scale: float = 1) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds += scale * (time.perf_counter() - start)


Contender = Callable[[Data, Timer], Any]


def threads() -> int:
    return int(os.environ["OMP_NUM_THREADS"])


def line_through(few: int, more: int, wanted: int) -> list[tuple[int, float]]:
    """Sizes and scales that extend two timings to `wanted`, counting fixed costs only once."""
    weight = (wanted - few) / (more - few)
    return [(few, 1 - weight), (more, weight)]


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what the libraries print must not mix with the replies
    while sys.stdin.buffer.peek(1):
        contender, data = pickle.load(sys.stdin.buffer)
        timer = Timer()
        answer = contender(data, timer)
        pickle.dump((timer.seconds, answer), replies)
        replies.flush()


if __name__ == "__main__":
    serve()
