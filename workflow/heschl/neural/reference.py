"""Re-referencing: from channels to electrodes."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from heschl.neural.channels import Selection

UNKNOWN = [np.nan] * 3


class Montage(NamedTuple):
    selection: Selection
    """The channels that it reads."""
    electrodes: dict[str, tuple[str, ...]]
    """Each electrode's channel, or pair of channels."""
    reference: str

    def apply(self, signal: np.ndarray) -> np.ndarray:
        """`(channel, ...)` to `(electrode, ...)`, for samples or spectra. May overwrite."""
        if self.reference == "bipolar":
            places = {name: place for place, name in enumerate(self.selection.types)}
            first, second = np.array([[places[n] for n in p] for p in self.electrodes.values()]).T
            return signal[first] - signal[second]
        types = np.array(list(self.selection.types.values()))
        for kind in set(types) if self.reference == "average" else ():
            signal[types == kind] -= signal[types == kind].mean(axis=0)
        return signal


def montage(
    selection: Selection, reference: str, positions: dict[str, list[float]], name: str
) -> Montage:
    """Leaves out the channels that have nothing to be referred to."""
    electrodes: dict[str, tuple[str, ...]] = {channel: (channel,) for channel in selection.types}
    if reference == "bipolar":
        electrodes = {"-".join(pair): pair for pair in _neighbours(selection.types, positions)}
    elif reference == "average":
        types = list(selection.types.values())
        electrodes = {c: (c,) for c, kind in selection.types.items() if types.count(kind) > 1}
    used = {channel for channels in electrodes.values() for channel in channels}
    reason = f"no partner for the {reference} reference"
    alone = {channel: reason for channel in selection.types if channel not in used}
    return Montage(selection.without(alone, name), electrodes, reference)


def _neighbours(types: dict[str, str], positions: dict[str, list[float]]) -> list[tuple[str, str]]:
    """Contacts with consecutive numbers on one shaft, strip or grid row."""
    shafts: dict[tuple[str, ...], dict[int, str]] = defaultdict(dict)
    for name, kind in types.items():
        if parts := re.fullmatch(r"(.*?)(\d+)(\D*)", name):
            shafts[kind, parts[1], parts[3]][int(parts[2])] = name
    pairs = []
    for contacts in shafts.values():
        own = [(contacts[n], contacts[n + 1]) for n in sorted(contacts) if n + 1 in contacts]
        places = np.array([[positions.get(c.casefold(), UNKNOWN) for c in pair] for pair in own])
        gaps = np.linalg.norm(np.diff(places.reshape(-1, 2, 3), axis=1)[:, 0], axis=1)
        # The end of one row of a grid is far from the start of the next.
        limit = 2.5 * np.median(gaps[gaps > 0]) if any(gaps > 0) else np.inf
        pairs += [pair for pair, gap in zip(own, gaps, strict=True) if not gap > limit]
    return pairs
