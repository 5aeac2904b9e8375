"""The exported functions on inputs of several sizes. Each entry makes its input, then a call."""

import resource
from collections.abc import Callable
from functools import partial

import heschl
import numpy as np

from benchmarks.speed.worker import Data, Timer

RANDOM = np.random.default_rng(0)


def noise(*shape: float) -> np.ndarray:
    return RANDOM.standard_normal([int(size) for size in shape], np.float32)


def lengths(seconds: float, pieces: int) -> np.ndarray:
    """Unequal pieces that last `seconds` in all."""
    shares = RANDOM.uniform(1, 3, pieces)
    return seconds * shares / shares.sum()


def band(seconds: float, channels: int, rate: float) -> Callable:
    import mne

    info = mne.create_info(channels, rate, "ecog")
    raw = mne.io.RawArray(noise(channels, seconds * rate), info, verbose=False)
    return lambda: heschl.high_frequency_band(raw)


def of_sound(function: str, seconds: float, rate: float, pieces: int = 1) -> Callable:
    sounds = [noise(length * rate) / 10 for length in lengths(seconds, pieces)]
    return lambda: [getattr(heschl, function)(sound, rate) for sound in sounds]


def modulations(seconds: float, pieces: int = 1) -> Callable:
    spectrograms = [abs(noise(length * 125, 128)) for length in lengths(seconds, pieces)]
    return lambda: list(map(heschl.modulation_energy, spectrograms))


def estimator(
    name: str, options: dict, seconds: float, electrodes: int, pieces: int = 1
) -> Callable:
    frames = lengths(seconds, pieces) * 125
    x, y = ([noise(count, columns) for count in frames] for columns in (128, electrodes))
    return lambda: getattr(heschl, name)(**options).fit(x, y).predict(x)


def analysis(name: str, seconds: float, electrodes: int, pieces: int = 1) -> Callable:
    """On a set of 32 columns and one of 4, which every tenth electrode follows."""
    frames = lengths(seconds, pieces) * 125
    bands, events, y = ([noise(n, width) for n in frames] for width in (32, 4, electrodes))
    for response, heard in zip(y, bands, strict=True):
        response[5:, ::10] += heard[:-5, :1]

    def fitted() -> heschl.Fit:
        sets = {"bands": bands, "events": events}
        return heschl.cross_validate("lagged-ridge", sets, y, rate=125)

    if name == "cross_validate":
        return lambda: fitted().scores
    return partial(getattr(heschl, name), fitted())


def described(seconds: float, rate: float, pieces: int = 1) -> Callable:
    sounds = [noise(length * rate) / 10 for length in lengths(seconds, pieces)]
    return lambda: heschl.sound_features(sounds, rate)


def memory(sequences: int) -> Callable:
    words = RANDOM.integers(26, size=(sequences, 10)).tolist()

    def store_and_recall() -> list:
        circuit = heschl.ThalamocorticalMemory()
        for word in words:
            circuit.store(word)
        return [circuit.recall(word[:5]) for word in words]

    return store_and_recall


SOUNDS = {
    "small": {"seconds": 2, "rate": 8000},
    "paper": {"seconds": 390, "rate": 22_050},
    "odd": {"seconds": 1500, "rate": 48_828, "pieces": 500},
    "tenfold": {"seconds": 3900, "rate": 22_050},
}
STUDIES = {
    "small": {"seconds": 20, "electrodes": 16},
    "paper": {"seconds": 180, "electrodes": 1283},
    "odd": {"seconds": 1500, "electrodes": 16, "pieces": 500},
    "many": {"seconds": 180, "electrodes": 5000},
    "tenfold": {"seconds": 1800, "electrodes": 1283},
}
FUNCTIONS: dict[str, tuple[Callable, dict[str, dict]]] = {
    "high_frequency_band": (
        band,
        {
            "small": {"seconds": 10, "channels": 16, "rate": 999.41},
            "paper": {"seconds": 390, "channels": 86, "rate": 512},
            "odd": {"seconds": 390, "channels": 16, "rate": 2048},
            "many": {"seconds": 10, "channels": 5000, "rate": 512},
            "tenfold": {"seconds": 3900, "channels": 86, "rate": 512},
        },
    ),
    "auditory_spectrogram": (partial(of_sound, "auditory_spectrogram"), SOUNDS),
    "cochleagram": (partial(of_sound, "cochleagram"), SOUNDS),
    "modulation_energy": (
        modulations,
        {size: {k: v for k, v in shape.items() if k != "rate"} for size, shape in SOUNDS.items()},
    ),
    "Ridge()": (partial(estimator, "Ridge", {}), STUDIES),
    "Ridge(lags=0.5)": (partial(estimator, "Ridge", {"lags": 0.5}), STUDIES),
    "LSTM(max_epochs=5)": (partial(estimator, "LSTM", {"max_epochs": 5}), STUDIES),
    "sound_features": (described, SOUNDS),
    **{
        name: (partial(analysis, name), STUDIES)
        for name in ("cross_validate", "contrasts", "tuning")
    },
    "ThalamocorticalMemory": (
        memory,
        {size: {"sequences": n} for size, n in [("small", 10), ("paper", 100), ("tenfold", 1000)]},
    ),
}


def measure(data: Data, timed: Timer) -> tuple[float, float]:
    """Times a first call. Returns the seconds of a second, and the process's peak memory in MB."""
    prepare, shapes = FUNCTIONS[data["function"]]
    call, again = prepare(**shapes[data["size"]]), Timer()
    for timer in timed, again:
        with timer():
            call()
    return again.seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1.024e-3
