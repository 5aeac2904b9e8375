"""The commonest job: TRFs for a group of EEG listeners from arrays, timed as whole processes."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.speed.harness import ROUNDS, Agreement, Result, confined

LISTENERS, REPEATS, FRAMES, CHANNELS, RATE = 16, 10, 3200, 64, 64
METHOD = (
    f"{LISTENERS} listeners hear one {FRAMES // RATE} s passage {REPEATS} times, on {CHANNELS} "
    "channels. Every side loads the arrays, averages the repeats, fits lags of 0-0.5 s in five "
    "folds with a nested search for the penalty, and scores them. Start-up and imports count."
)
LOAD = f"""
import numpy as np
x = np.load("envelope.npy")
eeg = [
    np.mean([np.load(f"{{s}}-{{k}}.npy") for k in range({REPEATS})], axis=0)
    for s in range({LISTENERS})
]
"""
LIBRARY = f"""{LOAD}
import heschl
fit = heschl.cross_validate("lagged-ridge", x, np.hstack(eeg), rate={RATE})
print(fit.scores["r_pearson"].mean())
"""
MTRF = f"""{LOAD}
from mtrf import TRF
xs, r = np.array_split((x - x.mean()) / x.std(), 5), []
for y in eeg:
    ys = np.array_split((y - y.mean(0)) / y.std(0), 5)
    for k in range(5):
        model, grid = TRF(), np.geomspace(1e-2, 1e4, 7)
        model.train(xs[:k] + xs[k + 1:], ys[:k] + ys[k + 1:], {RATE}, 0, 0.5, grid, k=-1, verbose=False)
        r.append(model.predict([xs[k]], [ys[k]])[1])
print(np.mean(r))
"""  # noqa: E501


def _write_study(folder: Path) -> None:
    random, lag = np.random.default_rng(0), np.arange(24) / RATE
    envelope = np.abs(lfilter([1], [1, -0.85], random.normal(size=FRAMES)))
    np.save(folder / "envelope.npy", np.float32(envelope[:, None]))
    rows = []
    for listener in range(LISTENERS):
        trf = np.sin(2 * np.pi * lag / random.uniform(0.15, 0.25)) * np.exp(-lag / 0.12)
        source = lfilter(trf, [1], envelope - envelope.mean())[:, None]
        signal = 0.15 * source / source.std() * random.normal(size=CHANNELS)
        for repeat in range(REPEATS):
            noise = lfilter([1], [1, -0.8], random.normal(size=signal.shape), axis=0)
            np.save(folder / f"{listener}-{repeat}.npy", np.float32(signal + noise))
            rows.append((listener, "envelope.npy", f"{listener}-{repeat}.npy"))
    table = pd.DataFrame(rows, columns=["subject", "stimulus", "response"])
    table.to_csv(folder / "trials.tsv", sep="\t", index=False)
    study = {"trials": "trials.tsv", "rate": RATE}
    settings = {"study": study, "features": ["given"], "models": ["lagged-ridge"]}
    (folder / "config.yaml").write_text(json.dumps(settings))


def _timed(command: list, folder: Path, threads: int) -> tuple[float, str]:
    start = time.perf_counter()
    run = confined(command, threads, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    output, errors = run.communicate()
    if run.returncode:
        sys.exit(errors.decode()[-3000:])
    return time.perf_counter() - start, output.decode()


def race_group(peers: Path, threads: int) -> list[Result]:
    """The workflow and `heschl.cross_validate`, each against an mTRFpy script."""
    heschl = Path(sys.executable).with_name("heschl")
    commands = {
        "the workflow": [heschl, "statistics", "--forceall", "--cores", str(threads)],
        "`cross_validate`": [sys.executable, "-c", LIBRARY],
        "mTRFpy": [peers, "-c", MTRF],
    }
    with tempfile.TemporaryDirectory() as scratch:
        _write_study(folder := Path(scratch))
        runs = [
            {name: _timed(command, folder, threads) for name, command in commands.items()}
            for _ in range(ROUNDS)
        ]
        scores = pd.read_csv(folder / "results/encoding/scores.tsv", sep="\t")
    seconds = {name: median(run[name][0] for run in runs) for name in commands}
    r = {name: float(runs[0][name][1] or scores["r_pearson"].mean()) for name in commands}
    return [
        Result(
            f"An EEG group through {name}",
            "mTRFpy",
            seconds[name],
            seconds["mTRFpy"],
            Agreement(r[name] >= r["mTRFpy"] - 0.005, f"r {r[name]:.3f} against {r['mTRFpy']:.3f}"),
        )
        for name in list(commands)[:2]
    ]
