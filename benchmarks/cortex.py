"""Every model on real auditory cortex, through the workflow.

usage: python benchmarks/cortex.py TRIALS FOLDER
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
from heschl.settings.root import Settings

RUNS = {
    "models": {"features": ["freq"], "models": [*Settings().models, "mlp", "cnn", "ensemble"]},
    "features": {
        "features": ["freq", "envelope", "thalamocortical"],
        "models": ["lagged-ridge", "banded-ridge"],
    },
}


def main(trials: str, folder: str) -> None:
    study = {"study": {"trials": str(Path(trials).resolve()), "rate": 125}, "folds": {"test": 0.2}}
    for name, settings in RUNS.items():
        (work := Path(folder, name)).mkdir(parents=True)
        (work / "config.yaml").write_text(json.dumps(study | settings))
        start = time.perf_counter()
        command = [Path(sys.executable).with_name("heschl"), "--cores", "2"]
        subprocess.run(command, cwd=work, check=True)
        print(f"{name}: {time.perf_counter() - start:.0f} s")
        scores = pd.read_csv(work / "results/encoding/scores.tsv", sep="\t")
        # The ensemble's design was chosen on every third unit.
        unseen = scores.electrode.isin(scores.electrode.unique()[::3]).map({False: 1, True: None})
        scores["r_unseen"] = scores.r * unseen
        columns = {"r": "mean", "r_unseen": "mean", "r_normalised": "median", "significant": "sum"}
        table = scores.groupby(["features", "model"], sort=False).agg(columns)
        print(table.round(3).to_string(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
