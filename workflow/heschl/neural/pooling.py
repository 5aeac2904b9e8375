"""Averaging the repeats of each stimulus into the contents of a responses file."""

from collections import Counter

import numpy as np
import xarray as xr

from heschl.errors import InputError
from heschl.neural.channels import Selection


class Pool:
    """Sums responses as they arrive, the odd and the even repeats apart."""

    def __init__(self, frames: dict[str, int], electrodes: int, rate: float) -> None:
        self.frames, self.rate = frames, rate
        self.repeats: Counter[str] = Counter()
        self._starts = dict(zip(frames, np.cumsum([0, *frames.values()]), strict=False))
        # Pages of zeros take no memory until they are written, so an unused half is free.
        self._sums = np.zeros((2, sum(frames.values()), electrodes), np.float32)
        self._counts = np.zeros((2, sum(frames.values()), 1), np.float32)

    def new_repeat(self, stimulus: str) -> tuple[int, int]:
        """The half that takes the next hearing of `stimulus`, and the row of its first frame."""
        self.repeats[stimulus] += 1
        return (self.repeats[stimulus] - 1) % 2, self._starts[stimulus]

    def add(self, half: int, rows: np.ndarray, values: np.ndarray) -> None:
        """`values` is `(row, electrode)`; no row comes twice."""
        self._sums[half, rows] += values
        self._counts[half, rows] += 1

    def dataset(self, name: str, units: str) -> xr.Dataset:
        """The means, NaN where nothing was added. Uses up the sums."""
        if not self._counts.any():
            raise InputError(f"{name}: every frame is marked bad or missing. Leave it out.")
        sums, counts = self._sums, self._counts
        repeats = [self.repeats[stimulus] for stimulus in self.frames]
        lengths = list(self.frames.values())
        response = sums.sum(axis=0) if max(repeats) > 1 else sums[0]
        variables = {
            "response": (("time", "electrode"), response, {"units": units}),
            "frames": ("stimulus", lengths),
            "repeats": ("stimulus", repeats),
        }
        with np.errstate(invalid="ignore"):
            response /= counts.sum(axis=0)
            if max(repeats) > 1:
                sums /= counts
                sums[:, np.repeat(repeats, lengths) == 1] = np.nan
                variables["halves"] = (("half", "time", "electrode"), sums, {"units": units})
        time = np.concatenate([np.arange(length) for length in lengths]) / self.rate
        coords = {"time": ("time", time, {"units": "s"}), "stimulus": list(self.frames)}
        return xr.Dataset(variables, coords, {"rate": self.rate})


def with_electrodes(
    dataset: xr.Dataset, selection: Selection, positions: np.ndarray | None = None
) -> xr.Dataset:
    """Adds who the electrodes are, and which channels were left out."""
    if positions is None:
        positions = np.full((len(selection.types), 3), np.nan)
    return dataset.assign_coords(
        electrode=list(selection.types),
        axis=list("xyz"),
        excluded=np.array(list(selection.excluded), str),
    ).assign(
        channel_type=("electrode", list(selection.types.values())),
        position=(("electrode", "axis"), positions, {"units": "mm"}),
        reason=("excluded", np.array(list(selection.excluded.values()), str)),
    )
