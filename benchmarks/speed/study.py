"""The whole encoding study: heschl's workflow in full, against a plain script on the peers."""

import json
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

import numpy as np
from heschl.core.model import TEST, TRAIN, VALIDATION
from heschl.evaluation.dataset import Dataset
from heschl.evaluation.joining import place_features
from heschl.io import layout
from heschl.io.store import open_netcdf
from heschl.pipeline.configuration import load_settings
from heschl.pipeline.study import load_study
from heschl.settings.root import Settings

from benchmarks.speed import plain_study
from benchmarks.speed.harness import Agreement, Result, figure
from benchmarks.speed.inputs import correlations
from benchmarks.speed.usage import usage_table, watched
from benchmarks.speed.worker import Data

SUBJECTS = 3
METHOD = (
    "heschl runs `heschl encoding` in an empty folder, from start-up to the report. The plain "
    f"script is timed in parts and scaled: cleaning on {SUBJECTS} recordings, wavelets on "
    f"{plain_study.MORLET_CHANNELS} channels of each, features on {plain_study.SOUND_SECONDS} s, "
    "and one fold of one feature set with all electrodes. Its LSTMs are those of the row `lstm`, "
    "and stop by heschl's rule. It is one process, with no report, and its imports are not counted."
)


def portable_settings(folder: Path) -> Settings:
    """The folder's settings with absolute paths, so that they can run in an empty one."""
    with chdir(folder):
        settings = load_settings({})
        if not (settings.study.bids and settings.study.soundtrack and settings.study.blocks):
            sys.exit(f"{folder}/config.yaml must set study.bids, soundtrack and blocks.")
        paths = {key: value.resolve() for key, value in settings.study if isinstance(value, Path)}
    return settings.model_copy(update={"study": settings.study.model_copy(update=paths)})


def peer_data(settings: Settings) -> tuple[Data, np.ndarray]:
    """From ./results: what the plain script needs, and heschl's responses on its channels."""
    study = load_study(settings)
    (group,) = study.groups
    sizes = [r.runs[0].signal.with_suffix(".eeg").stat().st_size for r in study.recordings]
    sample, expected = [], []
    for index in np.unique(np.linspace(0, len(sizes) - 1, SUBJECTS).astype(int)):
        recording = study.recordings[index]
        response = open_netcdf(layout.RESPONSES.format(recording=recording.name))["response"]
        expected.append(response[:, : plain_study.MORLET_CHANNELS])
        channels = response["electrode"].values.tolist()  # stands in for cleaning by eye
        signal = str(recording.runs[0].signal)
        sample.append({"signal": signal, "samples": sizes[index], "channels": channels})

    dataset = open_netcdf(layout.DATASET.format(group=group))
    features = open_netcdf(layout.FEATURES.format(features=settings.features[-1]))
    data = Dataset(dataset)
    x = place_features(data.segments, data.rate, [features]).x
    role = dataset["role"].values[0]
    fitted = np.isin(role, (TRAIN, VALIDATION))
    networks = [name.split("-lstm") for name in settings.models if "-lstm" in name]
    markers = study.recordings[0].markers
    data = {
        "recordings": sample,
        "samples": sum(sizes),
        "onsets": [block.onset for block in markers],
        "trial_types": [block.trial_type for block in markers],
        "frames": features.sizes["time"],
        "electrodes": dataset.sizes["electrode"],
        "soundtrack": str(settings.study.soundtrack),
        "features": settings.features,
        "models": settings.models,
        "folds": settings.folds.count,
        "networks": [tuple(map(int, sizes)) for sizes in networks],
        "x": x[fitted],
        "y": np.nan_to_num(dataset["response"].values[fitted]),
        "test_frames": int((role == TEST).sum()),
    }
    return data, np.hstack([own[: data["frames"]] for own in expected])  # without the tails


def race_study(folder: Path, threads: int, theirs: Callable) -> tuple[Result, str]:
    """The result, and tables of where each side's time went."""
    settings = portable_settings(folder)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        given = settings.model_dump(mode="json", exclude_defaults=True)
        Path("config.yaml").write_text(json.dumps(given))
        command = ["encoding", "--cores", str(threads)]
        seconds, usage = watched(command, Path(), threads)
        idle, _ = watched(command, Path(), threads)
        data, expected = peer_data(settings)
    parts = {
        part.__name__: theirs(part, data)
        for part in (plain_study.responses, plain_study.features, plain_study.fits)
    }
    known = np.isfinite(expected).all(axis=1)
    r = correlations(expected[known], parts["responses"][1][known]).min()
    result = Result(
        f"Whole study, {data['electrodes']:,} electrodes",
        "plain script",
        seconds,
        sum(spent for spent, _ in parts.values()),
        Agreement(r >= 0.9, f"responses: lowest r {r:.3f}"),
    )
    shares = ", ".join(f"{name} {figure(spent)} s" for name, (spent, _) in parts.items())
    return result, (
        f"{usage_table(usage)}\nA second run, with nothing to do, takes {idle:.1f} s. "
        f"The plain script, scaled: {shares}.\n"
    )
