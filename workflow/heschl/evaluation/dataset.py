"""Responses on one timeline, with a table of its segments and a table of its channels."""

import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from heschl.core.timeline import POOLED, Segment, segment_lengths, segment_starts
from heschl.errors import InputError, hint
from heschl.evaluation.splitters import Splitter, Timeline
from heschl.io.store import open_netcdf, write_netcdf
from heschl.io.timeline import read_segments, segment_variables

# What says who an electrode is, in every stored result, and its value where it is not known.
CHANNEL_LABELS = {"name": "", "subject": "", "recording": "", "region": "", "channel_type": ""}
FRAMES = 2**13  # that are read at a time


class Dataset:
    """Responses to sounds, in segments that lie end to end along time.

    Values stay on disk until they are used, if the data set was loaded from a file.

    Parameters
    ----------
    stored
        The contents of a data set file. `Dataset.build` makes them from arrays.
    """

    def __init__(self, stored: xr.Dataset) -> None:
        self.stored = stored

    @classmethod
    def build(
        cls,
        response: np.ndarray,
        segments: Sequence[Segment],
        rate: float,
        channels: Mapping[str, Any],
        *,
        halves: np.ndarray | None = None,
        units: str = "1",
    ) -> Self:
        """A data set from arrays.

        Parameters
        ----------
        response
            `(time, electrode)`, the mean over repeats; NaN where it is missing.
        segments
            The segments that make up `time`.
        rate
            Frames per second.
        channels
            For each electrode its `name` and, where known, `subject`, `recording`, `region`,
            `channel_type` and `position` (`(electrode, 3)` in mm).
        halves
            `(2, time, electrode)`, the means of the odd and of the even repeats.
        units
            The units of the responses.
        """
        count = response.shape[1]
        stored = xr.Dataset(
            {
                "response": (("time", "electrode"), response, {"units": units}),
                **{
                    key: ("electrode", np.full(count, channels.get(key, unknown), object))
                    for key, unknown in CHANNEL_LABELS.items()
                },
                "position": (
                    ("electrode", "axis"),
                    np.broadcast_to(channels.get("position", np.nan), (count, 3)),
                    {"units": "mm"},
                ),
                **segment_variables(segments, "segment"),
            },
            attrs={"rate": float(rate)},
        )
        if halves is not None:
            stored["halves"] = ("half", "time", "electrode"), halves, {"units": units}
        return cls(stored)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Open a file under `results/encoding/datasets`, of any released format."""
        stored = open_netcdf(path)
        if "segment_frames" not in stored:
            raise InputError(f"{path}: not a data set. Name a file under encoding/datasets.")
        return cls(stored)

    def save(self, path: Path | str, *, settings: object = None) -> None:
        """Write a NetCDF file, with the settings that made the data set."""
        write_netcdf(self.stored, path, settings=settings or {})

    @property
    def rate(self) -> float:
        """Frames per second."""
        return float(self.stored.attrs["rate"])

    @property
    def units(self) -> str:
        """The units of the responses."""
        return self.stored["response"].attrs["units"]

    @property
    def response(self) -> np.ndarray:
        """`(time, electrode)`, the mean over repeats; NaN where it is masked or not recorded."""
        return self.stored["response"].values

    @property
    def has_repeats(self) -> bool:
        """Whether some sounds were heard several times, so that `halves` can be read."""
        return "halves" in self.stored

    def read(self, variable: str, rows: np.ndarray, electrodes: slice | int) -> np.ndarray:
        """Ascending `rows` of `response` or `halves`, without loading the rest."""
        values = self.stored[variable].variable.isel(electrode=electrodes)
        # NetCDF would read a list of indices one by one, so they are read as runs.
        edges = [0, *(np.flatnonzero(np.diff(rows) != 1) + 1), len(rows)]
        runs = [values.isel(time=slice(rows[a], rows[b - 1] + 1)) for a, b in pairwise(edges)]
        return np.concatenate([run.values for run in runs], axis=values.dims.index("time"))

    @property
    def roles(self) -> np.ndarray:
        """`(fold, time)`: whether each frame is unused, trained on, validates or is tested."""
        return self.stored["role"].values

    def with_sound(self, sound: np.ndarray) -> Self:
        """The same data set, with the `Timeline.sound` that says which frames sound the same."""
        return type(self)(self.stored.assign(sound=("time", sound.astype(np.int32))))

    @cached_property
    def timeline(self) -> Timeline:
        """What a `Splitter` needs to know. Without `with_sound`, no frame counts as a copy."""
        response = self.stored["response"].variable
        parts = (response[at : at + FRAMES].values for at in range(0, len(response), FRAMES))
        recorded = ~np.concatenate([np.isnan(part).all(axis=1) for part in parts])
        sound = np.asarray(self.stored.get("sound", np.arange(len(recorded))))
        return Timeline(self.segments, self.rate, recorded, sound)

    def split(self, splitter: Splitter) -> Self:
        """The same data set, with the folds that `splitter` lays out."""
        return self.with_roles(splitter.split(self.timeline))

    def with_roles(self, roles: np.ndarray) -> Self:
        """The same data set, with these `(fold, time)` roles."""
        unsplit = self.stored.drop_dims("fold", errors="ignore")
        digest = zlib.crc32(np.ascontiguousarray(self.response).data, zlib.crc32(roles.tobytes()))
        split = unsplit.assign(role=(("fold", "time"), roles)).assign_attrs(digest=f"{digest:08x}")
        return type(self)(split)

    @property
    def digest(self) -> str | None:
        """A checksum of the responses and folds, by which a fit knows its own data."""
        return self.stored.attrs.get("digest")

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        """The segments, in order along time."""
        return read_segments(self.stored)

    @property
    def condition(self) -> str:
        """The condition that all segments share, or `all`."""
        conditions = {segment.condition for segment in self.segments}
        return conditions.pop() if len(conditions) == 1 else POOLED

    @property
    def labels(self) -> dict[str, tuple[str, np.ndarray]]:
        """Who each electrode is, as variables for the results that are made from this data set."""
        count = self.stored.sizes["electrode"]
        known = {key: self.stored[key].values for key in CHANNEL_LABELS if key in self.stored}
        columns = CHANNEL_LABELS | known | {"condition": self.condition}
        return {
            key: ("electrode", np.broadcast_to(np.asarray(column, str), count).copy())
            for key, column in columns.items()
        }

    @property
    def channels(self) -> pd.DataFrame:
        """A row for each electrode: its labels, and its position `x`, `y`, `z` in mm."""
        table = pd.DataFrame({key: values for key, (_, values) in self.labels.items()})
        table[["x", "y", "z"]] = np.asarray(self.stored.get("position", [np.nan] * 3))
        return table

    @property
    def plays(self) -> pd.DataFrame:
        """A row for each sound: its segment, stimulus, labels and first `row` along time."""
        return pd.DataFrame(
            {"segment": n, **play._asdict(), "condition": segment.condition, "row": first + play.at}
            for n, (segment, first) in enumerate(
                zip(self.segments, segment_starts(self.segments), strict=True)
            )
            for play in segment.plays
        )

    def select(self, **where: str | Sequence[str]) -> Self:
        """The electrodes and the segments that match, as in `select(subject="01", region="STG")`.

        Parameters
        ----------
        **where
            A value, or a list of values, for any label of the channels (`name`, `subject`,
            `recording`, `region`, `channel_type`) or of the sounds (`stimulus`, `trial_type`,
            `condition`). A segment is kept whole if any of its sounds matches.
        """
        channels, plays = self.channels, self.plays
        keys = [*CHANNEL_LABELS, "stimulus", "trial_type", "condition"]
        for key, wanted in where.items():
            if key not in keys:
                raise InputError(f"Cannot select by '{key}'. {hint(key, keys)}")
            if key in CHANNEL_LABELS:
                channels = _matching(channels, key, wanted)
            else:
                plays = _matching(plays, key, wanted)
        kept = np.isin(np.arange(len(self.segments)), plays["segment"])
        rows = np.flatnonzero(np.repeat(kept, segment_lengths(self.segments)))
        stored = self.stored.drop_dims(["segment", "play"], errors="ignore")
        stored = stored.isel(electrode=channels.index).load().isel(time=rows)
        segments = [segment for segment, keep in zip(self.segments, kept, strict=True) if keep]
        return type(self)(stored.assign(segment_variables(segments, "segment")))

    def __repr__(self) -> str:
        frames, electrodes = self.stored["response"].shape
        return (
            f"<Dataset: {electrodes} electrodes, {frames / self.rate:.1f} s at {self.rate:g} Hz "
            f"in {len(self.segments)} segments>"
        )


def _matching(table: pd.DataFrame, key: str, wanted: str | Sequence[str]) -> pd.DataFrame:
    values = np.atleast_1d(wanted).astype(str).tolist()
    for value in values:
        if value not in set(table[key]):
            raise InputError(f"Nothing has {key}='{value}'. {hint(value, table[key].unique())}")
    return table[table[key].isin(values)]
