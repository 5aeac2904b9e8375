"""Fit one model to one feature set, on every fold."""

import hashlib
import json
import logging
import shutil
from pathlib import Path

import numpy as np
import xarray as xr

from heschl.encoding.data import TEST, Run
from heschl.encoding.saved import Recipe, dataset_inputs, pack
from heschl.errors import InputError
from heschl.stages import layout
from heschl.store import open_netcdf, write_netcdf


def run(*, group: str, features: str, model: str, recipe: Recipe, seed: int, code: str) -> None:
    """`code` is a digest of the model's source, which a checkpoint must match to be resumed."""
    names = {"group": group, "features": features, "model": model}
    title = f"{model} on {features} ({group})"
    dataset = open_netcdf(layout.DATASET.format(**names))
    sets = {
        name: open_netcdf(layout.FEATURES.format(features=name)) for name in features.split("+")
    }
    inputs = dataset_inputs(dataset, list(sets.values()))
    y, roles = dataset["response"].values, dataset["role"].values

    state = hashlib.sha256(f"{recipe!r}{seed}{code}{inputs.rate}".encode())
    for array in inputs.x, inputs.segments, y, roles:
        state.update(array.data)
    checkpoints = Path(layout.CHECKPOINT.format(**names))
    log = logging.getLogger(__name__)
    how = Run(seed, checkpoints / state.hexdigest()[:16], lambda news: log.info(f"{title}: {news}"))
    estimator = recipe.build()
    try:
        fits = estimator.fit(inputs, y, roles, how)
    except InputError as error:
        raise InputError(f"{title}: {error}") from error

    fold, row = np.nonzero(roles == TEST)
    prediction = np.concatenate(
        [estimator.predict(weights, inputs, row[fold == k]) for k, weights in enumerate(fits)], 1
    )
    if not np.isfinite(prediction).all():
        raise InputError(f"{title}: the predictions overflowed. Rescale the features or responses.")

    units = {"units": dataset["response"].attrs["units"]}
    result = xr.Dataset(
        {
            "prediction": (("seed", "frame", "electrode"), prediction, units),
            "row": ("frame", row),
            "frame_fold": ("frame", fold),
            **{name: dataset[name] for name in ("name", "subject", "recording")},
            **estimator.describe(fits, inputs, y, roles),
            **pack(fits),
        },
        attrs={"rate": inputs.rate, "columns": inputs.x.shape[1]},
    )
    if "lag" in result:
        result["lag"].attrs["units"] = "s"
    if len(sets) > 1:
        result = result.assign_coords(band=list(sets))
    for file in sets.values():
        result = result.merge(file[[v for v in file.variables if str(v).startswith("learned.")]])
    made = [json.loads(file.attrs["settings"]) for file in sets.values()]
    settings = {"model": model, "fields": recipe.fields, "features": made, "seed": seed}
    write_netcdf(result, layout.FIT.format(**names), settings=settings)
    shutil.rmtree(checkpoints, ignore_errors=True)
