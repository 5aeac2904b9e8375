"""Set the results of a simulated study beside what was planted.

usage, in the folder of the run: python benchmarks/planted.py DATASET/truth.tsv
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

RESULTS = Path("results/encoding")
KEYS = ["recording", "electrode"]


def peaks(path: Path) -> pd.DataFrame:
    """Where each electrode's receptive field peaks, once neighbouring features are pooled."""
    file = xr.open_dataset(path)
    field = file.receptive_field.rolling(feature=9, center=True, min_periods=1).mean()
    hertz = xr.open_dataset(RESULTS / "features/freq.nc").feature.values
    peak = field.argmax(["lag", "feature"])
    found = {
        "recording": file.recording,
        "electrode": file["name"],
        "hertz": hertz[peak["feature"]],
        "lag": file.lag.values[peak["lag"]],
        "seconds": file.get("integration_time", np.nan),
    }
    return pd.DataFrame(found).assign(model=path.stem)


def main(truth_file: str) -> None:
    truth = pd.read_csv(truth_file, sep="\t")
    scores, causes = (
        pd.read_csv(RESULTS / f"{name}.tsv", sep="\t").merge(truth, on=KEYS)
        for name in ("scores", "causes")
    )
    print(scores.pivot_table(["r", "significant"], ["features", "model"], "kind").round(3))
    print(pd.crosstab(causes.kind, causes.cause))
    files = [*RESULTS.glob("inside/*/freq/*.nc"), *RESULTS.glob("fits/*/freq/lagged-ridge.nc")]
    found = pd.concat(map(peaks, files)).merge(truth[truth.kind != "none"], on=KEYS)
    errors = found.assign(
        octaves_off=abs(np.log2(found.hertz / found.best_frequency)),
        lag_off=abs(found.lag - found.latency),
        seconds_off=abs(found.seconds - found.integration_time),
    )
    columns = ["octaves_off", "lag_off", "integration_time", "seconds", "seconds_off"]
    print(errors.groupby(["model", "kind"])[columns].median().round(3))


if __name__ == "__main__":
    with pd.option_context("display.width", 200, "display.max_columns", None):
        main(sys.argv[1])
