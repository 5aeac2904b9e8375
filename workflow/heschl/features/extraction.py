"""Runs a feature module: over a study's stimuli, or over one new sound."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import numpy as np
import xarray as xr

from heschl.errors import InputError
from heschl.features.frames import require_same_columns
from heschl.features.recipe import Recipe
from heschl.study.model import Stimulus

LEARNED = "learned."


def study_features(stimuli: Sequence[Stimulus], recipe: Recipe) -> xr.Dataset:
    """The contents of a features file. Each stimulus starts from silence."""
    module = import_module(recipe.module)
    learned = module.learn(stimuli, recipe) if hasattr(module, "learn") else xr.Dataset()
    if hasattr(module, "extract_all"):
        parts = module.extract_all(stimuli, recipe)
    else:
        parts = [module.extract(stimulus, recipe, learned) for stimulus in stimuli]
    require_same_columns(parts, [stimulus.path for stimulus in stimuli], recipe.name)
    features = np.concatenate([part.values for part in parts], dtype=np.float32)
    time = np.concatenate([np.arange(len(part)) for part in parts]) / recipe.rate
    dataset = xr.Dataset(
        {
            "features": (("time", "feature"), features, {"units": parts[0].attrs["units"]}),
            "frames": ("stimulus", [len(part) for part in parts]),
        },
        coords={
            "time": ("time", time, {"units": "s"}),
            "stimulus": [stimulus.name for stimulus in stimuli],
            **parts[0].coords,
        },
        attrs={"rate": recipe.rate, "feature_axis": parts[0].attrs["feature_axis"]},
    )
    # Dimensions are renamed too, so that they clash with nothing in a fit that copies them.
    return dataset.merge(
        learned.rename({name: f"{LEARNED}{name}" for name in {*learned.variables, *learned.dims}})
    )


def new_features(path: Path, settings: str, saved: xr.Dataset) -> xr.DataArray:
    """`(time, feature)` of a new sound (or array, for `given`), made as the study's were.

    `settings` is that attribute of the features file, and `saved` any data set that holds its
    `learned.*` variables.
    """
    recipe = Recipe.model_validate_json(settings)
    module = import_module(recipe.module)
    if not hasattr(module, "extract"):
        raise InputError(
            f"{path}: the set '{recipe.name}' comes from your own files, so it cannot be made for "
            "a new sound. Choose a fit on another feature set."
        )
    learned = saved[[name for name in saved.variables if str(name).startswith(LEARNED)]].load()
    learned = learned.rename(
        {name: str(name).removeprefix(LEARNED) for name in {*learned.variables, *learned.dims}}
    )
    stimulus = Stimulus(name=path.stem, path=path)
    return module.extract(stimulus, recipe, learned).astype(np.float32)
