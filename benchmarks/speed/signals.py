"""The high-frequency band, the auditory spectrogram and Lyon's cochlea."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.speed.harness import Agreement, Case
from benchmarks.speed.inputs import ELECTRODES, FRAME_RATE, correlations, speech
from benchmarks.speed.worker import Data, Timer, threads

FILM_SECONDS = 390
ISOLET_UTTERANCES = 7797


def voltages(small: bool) -> Data:
    from scipy.signal import lfilter

    shape = (8, 20 * 512) if small else (32, FILM_SECONDS * 512)
    return {"signal": 1e-5 * lfilter([1], [1, -0.95], np.random.default_rng(0).normal(size=shape))}


def heschl_band(data: Data, timed: Timer) -> np.ndarray:
    import mne
    from heschl import high_frequency_band

    signal = data["signal"]
    raw = mne.io.RawArray(signal, mne.create_info(len(signal), 512, "ecog"), verbose=False)
    with timed(ELECTRODES / len(signal)):
        return high_frequency_band(raw).values


def morlet_band(signal: np.ndarray, sfreq: float) -> np.ndarray:
    """`(time, channel)` at 125 Hz. The amplitude is kept at 250 Hz or more, or it would alias."""
    from mne.filter import resample
    from mne.time_frequency import tfr_array_morlet

    step = int(sfreq // 250)
    options = {"output": "power", "decim": step, "n_jobs": threads(), "verbose": False}
    power = tfr_array_morlet(signal[None], sfreq, np.arange(60, 121), 10.67, **options)[0]
    amplitude = np.sqrt(power).mean(axis=1)
    return resample(amplitude, FRAME_RATE * step, sfreq, method="polyphase", verbose=False).T


def mne_band(data: Data, timed: Timer) -> np.ndarray:
    with timed(ELECTRODES / 4):
        return morlet_band(data["signal"][:4], 512)


def same_band(ours: np.ndarray, theirs: np.ndarray, data: Data) -> Agreement:
    r = correlations(ours[FRAME_RATE:-FRAME_RATE], theirs[FRAME_RATE:]).min()
    return Agreement(r >= 0.999, f"lowest r {r:.4f}")


def film(small: bool) -> Data:
    return {"audio": speech(5 if small else FILM_SECONDS)}


def heschl_spectrogram(data: Data, timed: Timer) -> np.ndarray:
    from heschl import auditory_spectrogram

    with timed():
        return auditory_spectrogram(data["audio"], 16_000)


def naplib_spectrogram(data: Data, timed: Timer) -> np.ndarray:
    from naplib.features import auditory_spectrogram

    minute = data["audio"][: 60 * 16_000].astype(float)
    with timed(len(data["audio"]) / len(minute)):
        return auditory_spectrogram(minute, 16_000, frame_len=8, tc=8)


def same_spectrogram(ours: np.ndarray, theirs: np.ndarray, data: Data) -> Agreement:
    r = correlations(ours, theirs)
    middle, lowest = np.median(r), r.min()
    return Agreement(
        middle >= 0.98 and lowest >= 0.9, f"median r {middle:.3f}, lowest {lowest:.3f}"
    )


def corpus(small: bool) -> Data:
    """Utterances of 0.4 to 0.8 s."""
    lengths = np.random.default_rng(0).integers(6400, 12_800, 4 if small else 60)
    return {"sounds": np.split(speech(lengths.sum() / 16_000), np.cumsum(lengths)[:-1])}


def heschl_cochlea(data: Data, timed: Timer) -> np.ndarray:
    from heschl.audio.cochlea import cochleagrams

    with timed(ISOLET_UTTERANCES / len(data["sounds"])):
        return cochleagrams(data["sounds"], 16_000)[0]


def lyon_cochlea(data: Data, timed: Timer) -> np.ndarray:
    from lyon.calc import LyonCalc
    from lyon.utils import design_lyon_filters, epsilon_from_tau

    ear, sounds = LyonCalc(), [sound.astype(float) for sound in data["sounds"]]
    with timed(ISOLET_UTTERANCES / len(sounds)), ThreadPoolExecutor(threads()) as pool:
        list(pool.map(lambda sound: ear.lyon_passive_ear(sound, 16_000, 320, ear_q=4), sounds))
    # That call smooths its frames over 60 ms, so the comparison takes plain means of its stages.
    waves, _ = ear.soscascade(sounds[0][:6400], design_lyon_filters(16_000, 4, 1 / 8)[0])
    gains = [(0.0032 / 2**n, epsilon_from_tau(0.64 / 4**n, 16_000)) for n in range(4)]
    firing, _ = ear.agc(waves.clip(0), np.array(gains))
    return (firing[:, 1:-1] - firing[:, 2:]).clip(0).reshape(20, 320, -1).mean(axis=1)


def same_cochleagram(ours: np.ndarray, theirs: np.ndarray, data: Data) -> Agreement:
    error = np.linalg.norm(ours[: len(theirs)] - theirs) / np.linalg.norm(theirs)
    return Agreement(error < 0.01, f"relative error {error:.1g}")


BAND = Case(
    "High-frequency band",
    "390 s at 512 Hz. heschl does 32 channels and MNE 4, with a job per thread; both are scaled "
    "to 1,283.",
    voltages,
    heschl_band,
    {"MNE Morlet": mne_band},
    same_band,
)
SPECTROGRAM = Case(
    "Auditory spectrogram",
    "390 s at 16 kHz. naplib does the first minute, scaled.",
    film,
    heschl_spectrogram,
    {"naplib": naplib_spectrogram},
    same_spectrogram,
)
COCHLEA = Case(
    "Lyon cochleagram",
    "60 utterances of 0.4 to 0.8 s, scaled to 7,797. lyon runs in a pool of threads.",
    corpus,
    heschl_cochlea,
    {"lyon": lyon_cochlea},
    same_cochleagram,
)
