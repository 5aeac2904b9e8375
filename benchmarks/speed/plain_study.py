"""The encoding study as a plain script on the peers, timed on parts and scaled to the whole."""

from pathlib import Path

import numpy as np

from benchmarks.speed.inputs import FRAME_RATE, standardised
from benchmarks.speed.ridges import LAG, mtrf_fit
from benchmarks.speed.signals import morlet_band
from benchmarks.speed.torch_lstm import TUNED, onednn_is_faster, timed_curve, training
from benchmarks.speed.worker import Data, Timer, threads

SOUND_SECONDS = 30
MORLET_CHANNELS = 2  # of each subject


def responses(data: Data, timed: Timer) -> np.ndarray:
    """`(time, electrode)` on the soundtrack's clock, for a few channels of a few recordings."""
    import mne_bids
    from scipy.stats import siegelslopes

    sample = data["recordings"]
    share = sum(recording["samples"] for recording in sample) / data["samples"]
    frames = np.arange(data["frames"]) / FRAME_RATE
    columns = []
    for recording in sample:
        with timed(1 / share):
            path = mne_bids.get_bids_path_from_fname(recording["signal"])
            raw = mne_bids.read_raw_bids(path, verbose="error")
            raw.pick(recording["channels"]).load_data(verbose="error")
            if raw.info["sfreq"] > 512:
                raw.resample(512, method="polyphase", n_jobs=threads(), verbose="error")
            mains = raw.info["line_freq"]
            raw.notch_filter(np.arange(mains, 160, mains), n_jobs=threads(), verbose="error")
            raw.set_eeg_reference(ch_type=raw.get_channel_types(unique=True), verbose="error")
        with timed(data["electrodes"] / (MORLET_CHANNELS * len(sample))):
            band = morlet_band(raw.get_data(range(MORLET_CHANNELS)), raw.info["sfreq"])
        events = raw.annotations
        heard = events.onset[np.isin(events.description, data["trial_types"])]
        times = np.polyval(siegelslopes(heard, data["onsets"]), frames) * FRAME_RATE
        columns += [np.interp(times, np.arange(len(band)), column) for column in band.T]
    return np.transpose(columns)


def modulations(spectrogram: np.ndarray) -> np.ndarray:
    """No peer has these, so this is the toolbox's method on scipy's FFT."""
    from scipy import fft

    frames = len(spectrogram)
    size = fft.next_fast_len(frames + 500)
    spectrum = fft.fft2(spectrogram.astype(np.float32), (size, 256))[:, :128]
    columns = []
    for rate in np.geomspace(0.25, 40, 16):
        u = rate * np.arange(frames) / FRAME_RATE
        gain = fft.fft(u**2 * np.exp(-3.5 * u) * np.sin(2 * np.pi * u), size).astype(np.complex64)
        gains = [gain / abs(gain).max() * (sign * fft.fftfreq(size) > 0) for sign in (1, -1)]
        sweeps = fft.ifft(np.array(gains)[..., None] * spectrum, axis=1, workers=threads())
        for scale in np.geomspace(0.25, 4, 8):
            v = (np.arange(128) * 24 / 256 / scale).astype(np.float32)
            output = fft.ifft(
                sweeps[:, :frames] * (v**2 * np.exp(1 - v**2)), 256, workers=threads()
            )
            columns.append(abs(output[..., :128]).mean(axis=(0, 2)))
    return np.transpose(columns)


def features(data: Data, timed: Timer) -> None:
    import soundfile
    from naplib.features import auditory_spectrogram
    from scipy.signal import resample_poly

    with timed():
        audio, rate = soundfile.read(Path(data["soundtrack"]), always_2d=True)
        audio = resample_poly(audio.mean(axis=1), 16_000, rate)
    part = audio[: SOUND_SECONDS * 16_000]
    with timed(len(audio) / len(part) * bool({"freq", "smtm"} & set(data["features"]))):
        spectrogram = np.cbrt(auditory_spectrogram(part, 16_000, tc=8))
    with timed(len(audio) / len(part) * ("smtm" in data["features"])):
        modulations(spectrogram)


def fits(data: Data, timed: Timer) -> None:
    """One fold on one feature set, with all electrodes: the cost of a fit is not linear in them."""
    from scipy.stats import rankdata

    x, y, test = standardised(data["x"]), standardised(data["y"]), data["test_frames"]
    repeats = data["folds"] * len(data["features"])
    for model, lag in ("ridge", 0), ("lagged-ridge", LAG):
        if model in data["models"]:
            fitted = mtrf_fit(x, y, lag, timed, repeats)
            with timed(repeats):
                fitted.predict([x[:test]])
    for sizes in data["networks"]:
        onednn = onednn_is_faster(x, y, *sizes)
        with timed(repeats):
            timed_curve(training(x, y, *sizes, TUNED, onednn))
    with timed(repeats * len(data["models"])):
        ranks = [standardised(rankdata(part, axis=0)) for part in (y[:test], y[-test:])]
        np.mean(ranks[0] * ranks[1], axis=0)
