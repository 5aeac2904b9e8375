"""Studies of several shapes, as a lab would bring them: sounds, recordings and a trials table."""

import json
from pathlib import Path
from typing import NamedTuple

import mne
import numpy as np
import soundfile

from benchmarks.wide.functions import lengths, noise

PAUSE = 1  # seconds before and after each sound
CONFIG = {"models": ["ridge", "lagged-ridge", "1-lstm20"], "networks": {"max_epochs": 5}}


class Shape(NamedTuple):
    seconds: float
    sounds: int
    subjects: int
    channels: int
    rate: float


SHAPES = {
    "small": Shape(seconds=60, sounds=2, subjects=1, channels=16, rate=2048),
    "paper": Shape(seconds=180, sounds=6, subjects=15, channels=86, rate=512),
    "odd": Shape(seconds=1500, sounds=500, subjects=1, channels=16, rate=2048),
    "many": Shape(seconds=180, sounds=6, subjects=20, channels=250, rate=512),
    "tenfold": Shape(seconds=1800, sounds=6, subjects=15, channels=86, rate=512),
}


def write_study(folder: Path, shape: Shape) -> None:
    """Noise throughout: what the signals hold does not change the work."""
    seconds = lengths(shape.seconds, shape.sounds)
    onsets = np.cumsum(seconds + PAUSE) - seconds
    for number, length in enumerate(seconds):
        soundfile.write(folder / f"{number}.wav", noise(length * 44_100) / 10, 44_100)
    info = mne.create_info([f"G{n + 1}" for n in range(shape.channels)], shape.rate, "ecog")
    rows = ["subject,stimulus,response,onset"]
    for subject in range(1, shape.subjects + 1):
        signal = 2e-5 * noise(shape.channels, (onsets[-1] + seconds[-1] + PAUSE) * shape.rate)
        name = f"{subject}_ieeg.fif"
        mne.io.RawArray(signal, info, verbose=False).save(folder / name, verbose=False)
        rows += [f"{subject},{n}.wav,{name},{onset:.4f}" for n, onset in enumerate(onsets)]
    (folder / "trials.csv").write_text("\n".join(rows))
    study = {"study": {"trials": "trials.csv"}, "preprocessing": {"notch": 50}}
    (folder / "config.yaml").write_text(json.dumps(study | CONFIG))
