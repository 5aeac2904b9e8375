"""From raw voltages to responses: clean, notch, re-reference, take the band, align."""

import logging
from typing import NamedTuple

import numpy as np
import xarray as xr

from heschl.neural.band import band_amplitude, highest_frequency, wavelet_margin
from heschl.neural.channels import Selection, among
from heschl.neural.cleaning import (
    NOTCH_MARGIN,
    Inspection,
    MeanSpectrum,
    find_mains,
    harmonics,
    notch_gain,
)
from heschl.neural.pooling import Pool, with_electrodes
from heschl.neural.reference import UNKNOWN, Montage, montage
from heschl.neural.runs import OpenRun, open_runs, search_audio
from heschl.neural.windows import Window, bridge, plan_windows, read_window, runs_of, spectra
from heschl.settings.study import Preprocessing
from heschl.study.model import Recording
from heschl.study.sidecars import read_positions

log = logging.getLogger(__name__)

MICRO = 1e6
GUARD = 6  # cycles of the band's lowest frequency by which a gap spoils its neighbours


class Timetable(NamedTuple):
    """The frames that a run serves, in the order of its own clock."""

    time: np.ndarray
    hearing: np.ndarray
    frame: np.ndarray


def raw_responses(
    recording: Recording, frames: dict[str, int], settings: Preprocessing
) -> xr.Dataset:
    """Two passes: the first finds faulty channels, which must not enter the reference."""
    runs, selection = open_runs(recording, frames, settings)
    if recording.audio_channel:
        runs = [search_audio(run, recording.audio_channel, frames, settings.rate) for run in runs]
    positions, space = read_positions(recording.electrodes, recording.coordinates)
    tables = [timetable(run, frames, settings.rate) for run in runs]
    names, types = list(selection.types), list(selection.types.values())
    top = min(max(highest_frequency(settings.band), 130), *(r.raw.info["sfreq"] / 2 for r in runs))

    stated = runs[0].mains if isinstance(settings.notch, str) else settings.notch
    lines = np.concatenate([harmonics(mains, top) for mains in sorted({50, 60, stated or 0})])
    inspection = Inspection(len(names), top, settings.band, lines)
    for run, table in zip(runs, tables, strict=True):
        _inspect(run, table, names, settings, inspection)
    if settings.notch == "auto":
        mains = find_mains(inspection.spectrum, stated)
    else:
        mains = 0 if settings.notch == "none" else settings.notch
    faults = inspection.faults(types)
    reasons = {names[c]: why for c, why in faults.items() if not among(names[c], recording.keep)}
    for name, why in reasons.items():
        log.info("%s: left out %s (%s)", recording.name, name, why)
    wiring = montage(
        selection.without(reasons, recording.name), settings.reference, positions, recording.name
    )

    pool = Pool(frames, len(wiring.electrodes), settings.rate)
    after = MeanSpectrum(len(wiring.electrodes), top)
    for run, table in zip(runs, tables, strict=True):
        _respond(run, table, wiring, mains, settings, pool, after)

    kept = wiring.selection.types
    before = inspection.spectrum.density[[name in kept for name in names]]
    power = MICRO**2 * np.array([np.median(before, axis=0), np.median(after.density, axis=0)])
    electrodes = {name: kept[channels[0]] for name, channels in wiring.electrodes.items()}
    places = [[positions.get(c.casefold(), UNKNOWN) for c in p] for p in wiring.electrodes.values()]
    dataset = with_electrodes(
        pool.dataset(recording.name, "uV Hz-1/2"),
        Selection(electrodes, wiring.selection.excluded),
        np.mean(places, axis=1),
    )
    dataset = dataset.assign_coords(
        cleaning=["before", "after"], frequency=("frequency", after.hertz, {"units": "Hz"})
    ).assign(spectrum=(("cleaning", "frequency"), power, {"units": "uV2 Hz-1"}))
    return _with_clocks(dataset, runs).assign_attrs(
        subject=recording.subject, space=space, source="raw", mains=float(mains)
    )


def timetable(run: OpenRun, frames: dict[str, int], rate: float) -> Timetable:
    """Without the frames that lie outside the file or in a stretch marked bad."""
    indices = [np.arange(frames[hearing.stimulus.name]) for hearing in run.hearings]
    times = [h.clock.at(index / rate) for h, index in zip(run.hearings, indices, strict=True)]
    hearing = np.repeat(np.arange(len(indices)), [len(index) for index in indices])
    time, frame = np.concatenate(times), np.concatenate(indices)
    order = np.argsort(time, kind="stable")
    end = run.raw.n_times / run.raw.info["sfreq"]
    order = order[_clear_of(time[order], [(-np.inf, 0), *run.bad, (end, np.inf)])]
    return Timetable(time[order], hearing[order], frame[order])


def _clear_of(times: np.ndarray, stretches: np.ndarray | list[tuple[float, float]]) -> np.ndarray:
    clear = np.ones(len(times), bool)
    for first, stop in np.searchsorted(times, stretches):
        clear[first:stop] = False
    return clear


def _windows(
    run: OpenRun, table: Timetable, channels: int, settings: Preprocessing
) -> list[Window]:
    margin = max(NOTCH_MARGIN, wavelet_margin(settings.band, settings.rate))
    return list(plan_windows(table.time, run.raw.info["sfreq"], channels, margin))


def _inspect(
    run: OpenRun, table: Timetable, names: list[str], settings: Preprocessing, found: Inspection
) -> None:
    sfreq = run.raw.info["sfreq"]
    for window in _windows(run, table, len(names), settings):
        signal, missing = read_window(run.raw, run.picks(names), window, run.bad)
        # A channel is judged by the time in which it is needed.
        first, last = (table.time[window.frames][[0, -1]] * sfreq - window.start).astype(int)
        missing[:first] = missing[last + 1 :] = True
        found.add(signal, missing, sfreq)


def _respond(
    run: OpenRun,
    table: Timetable,
    wiring: Montage,
    mains: float,
    settings: Preprocessing,
    pool: Pool,
    after: MeanSpectrum,
) -> None:
    sfreq, names = run.raw.info["sfreq"], list(wiring.selection.types)
    top = min(max(highest_frequency(settings.band), after.top), sfreq / 2)
    lines = harmonics(mains, top)
    slots = [pool.new_repeat(hearing.stimulus.name) for hearing in run.hearings]
    for window in _windows(run, table, len(names), settings):
        signal, missing = read_window(run.raw, run.picks(names), window, run.bad)
        missing |= ~np.isfinite(signal).all(axis=0)
        bridge(signal, missing, sfreq, lines)
        seconds = window.size / sfreq
        spectrum = wiring.apply(spectra(signal, sfreq, top))
        spectrum *= notch_gain(np.arange(spectrum.shape[1]) / seconds, lines)
        after.add(spectrum, seconds, (~missing).sum() / sfreq)

        time, hearing, frame = (column[window.frames] for column in table)
        time = time - window.start / sfreq
        amplitude = MICRO * band_amplitude(spectrum, seconds, settings.band, time, settings.rate)
        guard = GUARD / settings.band[0]
        good = _clear_of(time, runs_of(missing) / sfreq + [-guard, guard])
        for index in np.unique(hearing):
            half, first = slots[index]
            own = good & (hearing == index)
            pool.add(half, first + frame[own], amplitude[own])


def _with_clocks(dataset: xr.Dataset, runs: list[OpenRun]) -> xr.Dataset:
    clocks = [clock for run in runs for _, clock in run.hearings if len(clock.used) > 1]
    if not clocks:
        return dataset
    return dataset.assign(
        clock_residual=("marker", np.concatenate([c.residual for c in clocks]), {"units": "s"}),
        marker_time=("marker", np.concatenate([c.marker_time for c in clocks]), {"units": "s"}),
        marker_used=("marker", np.concatenate([c.used for c in clocks])),
    ).assign_attrs(drift_ppm=float(np.median([clock.drift_ppm for clock in clocks])))
