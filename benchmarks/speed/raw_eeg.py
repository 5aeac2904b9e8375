"""A group's raw EEG, to forward and backward scores: the workflow against MNE and mTRFpy."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import soundfile
from scipy.signal import fftconvolve, lfilter

from benchmarks.speed.harness import Agreement, Result, confined
from benchmarks.speed.usage import usage_table, watched

LISTENERS, STORIES, SECONDS, PAUSE = 20, 10, 180, 2
SAMPLING, RATE, AUDIO = 512, 64, 16_000
METHOD = (
    f"{LISTENERS} listeners hear {STORIES} stories of {SECONDS} s, on 64 channels at {SAMPLING} "
    f"Hz. Both sides filter to 0.5-8 Hz, resample to {RATE} Hz, take the average reference, and "
    "fit forward and backward models in five folds with a nested search for the penalty. heschl "
    "also looks for bad channels, blinks and bursts, and tests its scores. The script runs on one "
    "listener for each core, side by side, and is scaled; its scores are compared on those."
)
PEER = f"""
import sys
import mne, numpy as np, soundfile
from mtrf import TRF
from mtrf.stats import nested_crossval
raw = mne.io.read_raw_fif(sys.argv[1] + "_eeg.fif", preload=True, verbose=False)
raw.resample({RATE}, method="polyphase", verbose=False).filter(0.5, 8, verbose=False)
eeg = raw.set_eeg_reference(verbose=False).get_data().T
eeg = np.float32(eeg / eeg.std())
xs, ys = [], []
for story in range({STORIES}):
    x = abs(soundfile.read(f"{{story}}.wav")[0]).reshape(-1, {AUDIO // RATE}).mean(1) ** 0.6
    xs.append(np.float32((x - x.mean()) / x.std())[:, None])
    ys.append(eeg[({PAUSE} + story * {SECONDS + PAUSE}) * {RATE} :][: len(x)])
for direction, lags in (1, (0, 0.5)), (-1, (-0.1, 0.4)):
    grid = [0.1, 10, 1000]
    print(nested_crossval(TRF(direction), xs, ys, {RATE}, *lags, grid, k=5, verbose=False)[0].mean())
"""  # noqa: E501


def write_study(folder: Path, listeners: int, seconds: int) -> None:
    """Noise that is modulated as speech is, and EEG that follows it faintly."""
    random, lag = np.random.default_rng(0), np.arange(SAMPLING // 2) / SAMPLING
    onsets = PAUSE + np.arange(STORIES) * (SECONDS + PAUSE)
    heard = np.zeros((onsets[-1] + SECONDS + PAUSE) * SAMPLING)
    for story, onset in enumerate(onsets):
        knots = np.abs(random.normal(size=seconds * 10))
        level = np.interp(np.arange(seconds * AUDIO) / AUDIO * 10, range(len(knots)), knots)
        soundfile.write(folder / f"{story}.wav", level * random.normal(0, 0.05, len(level)), AUDIO)
        at = np.arange(seconds * SAMPLING)
        heard[onset * SAMPLING + at] = level[at * AUDIO // SAMPLING] ** 0.6
    montage = mne.channels.make_standard_montage("biosemi64")
    info = mne.create_info(montage.ch_names, SAMPLING, "eeg").set_montage(montage)
    rows = ["subject,stimulus,response,onset"]
    for listener in range(listeners):
        trf = np.sin(2 * np.pi * lag / random.uniform(0.15, 0.25)) * np.exp(-lag / 0.12)
        source = fftconvolve(heard - heard.mean(), trf)[: len(heard)]
        sources = random.standard_normal((20, len(heard)), np.float32)
        sources = lfilter([0.2], [1, -0.98], sources)
        sources[0] += 0.15 * source / source.std()
        eeg = np.float32(random.normal(size=(64, 20))) @ np.float32(sources)
        eeg += 2 * random.standard_normal(eeg.shape, np.float32)
        name = f"{listener}_eeg.fif"
        mne.io.RawArray(3e-6 * eeg, info, verbose=False).save(folder / name, verbose=False)
        rows += [f"{listener},{story}.wav,{name},{onset}" for story, onset in enumerate(onsets)]
    (folder / "trials.csv").write_text("\n".join(rows))
    settings = {
        "study": {"trials": "trials.csv", "channel_types": ["eeg"]},
        "preprocessing": {"rate": RATE, "notch": "none"},
        "features": ["envelope"],
        "models": ["lagged-ridge"],
        "decoding": {"targets": ["envelope"]},
    }
    (folder / "config.yaml").write_text(json.dumps(settings))


def race_raw(peers: Path, threads: int, quick: bool) -> tuple[Result, str]:
    """The result, and a table of where heschl's time went."""
    listeners = threads if quick else LISTENERS
    with tempfile.TemporaryDirectory() as scratch:
        write_study(folder := Path(scratch), listeners, 20 if quick else SECONDS)
        ours, usage = watched(["statistics", "decoding", f"--cores={threads}"], folder, threads)
        start = time.perf_counter()
        single = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        scripts = [
            confined(
                [peers, "-c", PEER, str(n)], threads, single, cwd=folder, stdout=subprocess.PIPE
            )
            for n in range(threads)
        ]
        answers = [script.communicate()[0].split() for script in scripts]
        theirs = (time.perf_counter() - start) * listeners / threads
        if any(script.returncode for script in scripts):
            sys.exit("The script on MNE and mTRFpy failed; see above.")
        own = [
            pd.read_csv(folder / f"results/{kind}/scores.tsv", sep="\t")
            .query(f"subject < {threads}")[column]
            .mean()
            for kind, column in [("encoding", "r_pearson"), ("decoding", "r")]
        ]
    expected = np.array(answers, float).mean(axis=0)
    evidence = "r forward {:.3f} against {:.3f}, backward {:.3f} against {:.3f}"
    agreement = Agreement(
        bool((own >= expected - 0.005).all()), evidence.format(*np.ravel([own, expected], "F"))
    )
    title = f"Raw EEG of {listeners} listeners, forward and backward"
    return Result(title, "MNE and mTRFpy", ours, theirs, agreement), usage_table(usage)
