"""A raw recording's headers and tables: its electrodes, and when it heard what."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from mne.io import BaseRaw

from heschl.errors import InputError, collecting, hint
from heschl.neural.band import check_rate
from heschl.neural.channels import Selection, among, describe_channels, select_channels
from heschl.neural.clock import Clock, marker_clocks
from heschl.neural.formats import open_raw
from heschl.neural.windows import Stretch, read_samples
from heschl.settings.study import Preprocessing
from heschl.study.lengths import check_size
from heschl.study.model import Recording, Run, Stimulus
from heschl.study.sidecars import BAD, bad_stretch, is_bad, read_events, read_json

OVERHANG = 0.5  # seconds of a sound that may lie outside the recording, or under the next sound


class Hearing(NamedTuple):
    stimulus: Stimulus
    clock: Clock


class OpenRun(NamedTuple):
    run: Run
    raw: BaseRaw
    hearings: list[Hearing]
    """Empty while an audio channel has not been searched."""
    bad: list[Stretch]
    mains: float | None
    """As the files state it."""

    def picks(self, names: list[str]) -> list[int]:
        places = {name: place for place, name in enumerate(self.raw.ch_names)}
        return [places[name] for name in names]


def open_runs(
    recording: Recording, frames: dict[str, int], settings: Preprocessing
) -> tuple[list[OpenRun], Selection]:
    """Raises every problem at once. `frames` may lack the stimuli that are unreadable."""
    problems: list[str] = []
    runs, channels = [], []
    for run in recording.runs:
        raw = None
        hearings: list[Hearing] = []
        bad: list[Stretch] = []
        stated = ""
        with collecting(problems):
            hearings, bad = _from_tables(run, recording)
        with collecting(problems):
            stated = str(read_json(run.sidecars).get("PowerLineFrequency"))
        with collecting(problems):
            raw = open_raw(run.signal)
            check_rate(str(run.signal), raw.info["sfreq"], settings.band)
        if raw is None:
            continue
        with collecting(problems):
            channels.append(describe_channels(raw, run, recording))
            if (audio := recording.audio_channel) and not among(audio, raw.ch_names):
                raise InputError(
                    f"study.audio_channel: {run.signal} has no '{audio}'. "
                    f"{hint(audio, raw.ch_names)}"
                )
        mains = float(stated) if stated.replace(".", "", 1).isdigit() else raw.info["line_freq"]
        runs.append(OpenRun(run, raw, hearings, bad + _annotated(raw), mains))
        with collecting(problems):
            _check_hearings(runs[-1], frames, settings.rate)
    if len(channels) == len(recording.runs):
        with collecting(problems):
            selection = select_channels(channels, recording)
            total = sum(frames.get(stimulus.name, 0) for stimulus in recording.stimuli)
            sfreq = max(run.raw.info["sfreq"] for run in runs)
            check_size(recording.name, total, len(selection.types), sfreq)
    if problems:
        raise InputError(*problems)
    return runs, selection


def search_audio(run: OpenRun, channel: str, frames: dict[str, int], rate: float) -> OpenRun:
    """`run` with the hearings that its audio channel shows."""
    from heschl.neural.audio_channel import SLACK, AudioChannel

    onsets = defaultdict(list)
    edges = []
    for trial in run.run.trials:
        onsets[trial.stimulus].append(trial.onset)
        if trial.onset is None:
            edges += [0, np.inf]
        else:
            end = trial.onset + frames[trial.stimulus.name] / rate
            edges += [trial.onset - 2 * SLACK, end + 2 * SLACK]
    pick = [name.casefold() for name in run.raw.ch_names].index(channel.casefold())
    audio = AudioChannel(run.raw, pick, (min(edges), max(edges)), run.run.signal)
    hearings: list[Hearing] = []
    problems: list[str] = []
    for stimulus, stated in onsets.items():
        with collecting(problems):
            hearings += [Hearing(stimulus, clock) for clock in audio.find(stimulus.path, stated)]
    if problems:
        raise InputError(*problems)
    run = run._replace(hearings=sorted(hearings, key=lambda hearing: hearing.clock.offset))
    _check_hearings(run, frames, rate)
    return run


def _from_tables(run: Run, recording: Recording) -> tuple[list[Hearing], list[Stretch]]:
    events = read_events(run.events) if run.events else []
    blocks = [*run.bad, *(bad_stretch(row) for row in events if is_bad(row))]
    bad = [(block.onset, block.onset + block.duration) for block in blocks]
    hearings = []
    for trial in () if recording.audio_channel else run.trials:
        if trial.onset is None:
            clocks = marker_clocks(recording.markers, events, run.events)
        else:
            clocks = [Clock(trial.onset)]
        hearings += [Hearing(trial.stimulus, clock) for clock in clocks]
    return hearings, bad


def _annotated(raw: BaseRaw) -> list[Stretch]:
    notes = raw.annotations
    onsets = notes.onset - raw.first_time
    return [
        (onset, onset + duration)
        for onset, duration, text in zip(onsets, notes.duration, notes.description, strict=True)
        # BrainVision's marks come as "Comment/BAD_muscle" or "Bad Interval/...".
        if any(BAD.match(part) for part in text.split("/"))
    ]


def _check_hearings(run: OpenRun, frames: dict[str, int], rate: float) -> None:
    source, sfreq = run.run.signal, run.raw.info["sfreq"]
    seconds = run.raw.n_times / sfreq
    spans = [
        (clock.offset, float(clock.at(frames[stimulus.name] / rate)), stimulus.name)
        for stimulus, clock in run.hearings
        if stimulus.name in frames
    ]
    for start, stop, name in spans:
        if start < -OVERHANG or stop > seconds + min(OVERHANG, (stop - start) / 2):
            raise InputError(
                f"{source}: holds {seconds:.1f} s, but {name} plays from {start:.1f} to "
                f"{stop:.1f} s. If the recording is truncated, copy it again; otherwise check "
                "the sound's length, and that onsets are seconds from the first sample."
            )
    for (start, stop, name), (following, _, other) in pairwise(spans):
        if following < stop - min(OVERHANG, (stop - start) / 2):
            raise InputError(
                f"{run.run.events or source}: {other} starts at {following:.2f} s, while {name} "
                f"plays until {stop:.2f} s. Delete a doubled row, correct the onsets, or cut the "
                "sound to what was played."
            )
    if spans:  # a header can promise more than the file holds
        last = int(np.clip(spans[-1][1] * sfreq, 1, run.raw.n_times))
        read_samples(run.raw, [0], last - 1, last)
