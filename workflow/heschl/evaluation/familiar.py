"""Which of a study's sounds a transferred network was trained on. Testing on those is refused."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from heschl.core.model import TEST, TRAIN, VALIDATION, widen
from heschl.core.timeline import Segment, segment_lengths
from heschl.errors import InputError
from heschl.evaluation.dataset import Dataset
from heschl.evaluation.fit import LEARNED, Fit
from heschl.evaluation.joining import stimulus_rows
from heschl.io import layout
from heschl.io.files import file_checksum
from heschl.io.store import open_netcdf
from heschl.settings.features import feature_parts
from heschl.study.model import Stimulus

if TYPE_CHECKING:
    from heschl.features.base import Sound

FAMILIAR = "trained_on"  # what a transferred set learns: a mask over the frames of the stimuli
EDGE = 2  # frames at the ends of a trained stretch, which rounding may give to its neighbour


def source_folder(path: Path, fit: Fit) -> tuple[Path, Dataset]:
    """The folder in which the fit at `path` was made, and the data set that it was fitted to."""
    parents, depth = path.resolve().parents, len(Path(layout.FIT).parts) - 1
    if len(parents) > depth:
        file = parents[depth] / layout.DATASET.format(group=parents[1].name)
        digest = fit.stored.attrs.get("data_digest")
        if file.is_file() and (data := Dataset.load(file)).digest == digest:
            return parents[depth], data
    raise InputError(
        f"{path}: the data set that it was fitted to is not beside it, so its training sounds are "
        "unknown. Name the fit where it lies, in the finished results of its own study."
    )


def _source_stimuli(folder: Path, fit: Fit) -> tuple[list[Stimulus], list[int]]:
    file = open_netcdf(folder / layout.FEATURES.format(features=feature_parts(fit.features)[0]))
    if "checksum" not in file:
        raise InputError(f"{folder}: its results do not name their sounds. Run heschl there again.")
    columns = (file[key].values.tolist() for key in ("stimulus", "path", "part"))
    stimuli = [
        Stimulus(name=name, path=folder / path, part=None if part < 0 else part)
        for name, path, part in zip(*columns, strict=True)
    ]
    checksums = zip((one.path for one in stimuli), file["checksum"].values, strict=True)
    for path, checksum in dict(checksums).items():
        if not path.is_file() or file_checksum(path) != checksum:
            raise InputError(
                f"{path}: the transferred networks were trained on this file, which has since gone "
                "or changed. It is needed to keep their sounds out of the test, so put it back."
            )
    return stimuli, file["frames"].values.tolist()


def familiar_frames(path: Path, fit: Fit, sounds: Sequence[Sound]) -> list[np.ndarray]:
    """For each sound, a mask of the frames that any fold of a fit was trained or stopped on.

    Copies count at any gain and in any format, as they do between folds.

    Parameters
    ----------
    path, fit
        A fit inside the results of its study, and its contents. The frames are at its rate.
    sounds
        The sounds of another study.
    """
    # Every fit imports this module, and few need the search for copies.
    from heschl.evaluation.sameness import read_signal, same_frames, sound_signal

    folder, data = source_folder(path, fit)
    stimuli, frames = _source_stimuli(folder, fit)
    signals = [read_signal(stimulus, fit.rate) for stimulus in stimuli]
    for one in sounds:
        stimulus = Stimulus(name=one.name, path=one.path, part=one.part)
        signals.append(
            sound_signal(*one.waveform) if one.waveform else read_signal(stimulus, fit.rate)
        )
    own = [int(len(signal) * fit.rate / rate) + 1 for signal, rate in signals[len(stimuli) :]]
    first = same_frames(signals, frames + own, fit.rate)
    unused = ~np.isin(data.roles, (TRAIN, VALIDATION)).any(axis=0)
    trained = ~widen(unused, segment_lengths(data.segments), before=EDGE, after=EDGE)
    rows = stimulus_rows(data.segments, {s.name: n for s, n in zip(stimuli, frames, strict=True)})
    familiar = np.isin(first[sum(frames) :], first[rows[trained & (rows >= 0)]])
    return np.split(familiar, np.cumsum(own)[:-1])


def refuse_familiar(
    name: str,
    familiar: np.ndarray,
    frames: Mapping[str, int],
    segments: Sequence[Segment],
    tested: np.ndarray,
    rate: float,
) -> None:
    """Raise `InputError` if any tested frame is one that the set `name` was trained on.

    Parameters
    ----------
    name
        The transferred feature set.
    familiar
        A mask over the frames of the stimuli, end to end.
    frames
        The length of each stimulus, by name.
    segments, tested, rate
        The timeline, a mask over it, and its frames per second.
    """
    rows = stimulus_rows(segments, frames)[tested]
    rows = np.unique(rows[(rows >= 0) & (familiar[rows] > 0)])
    if len(rows):
        names = list(dict.fromkeys(np.repeat(list(frames), list(frames.values()))[rows]))
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
        raise InputError(
            f"extraction.transfer.{name}: its networks were trained on {len(rows) / rate:.1f} s "
            f"of this study's test sounds ({listed}), which would inflate the scores. Leave "
            "those sounds out of one of the two studies."
        )


def refuse_familiar_tests(sets: Mapping[str, xr.Dataset], data: Dataset) -> None:
    """As `refuse_familiar`, for the folds of `data` and each transferred set among `sets`."""
    for file in sets.values():
        for key in map(str, file.variables):
            if key.startswith(LEARNED) and key.endswith(f".{FAMILIAR}"):
                frames = dict(zip(file["stimulus"].values, file["frames"].values, strict=True))
                tested, name = (data.roles == TEST).any(axis=0), key.split(".")[1]
                refuse_familiar(name, file[key].values, frames, data.segments, tested, data.rate)
