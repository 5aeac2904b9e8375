"""`envelope`: the mean of the auditory spectrogram's channels, and how fast it rises."""

import numpy as np
import xarray as xr

from heschl.features import freq
from heschl.features.frames import labelled
from heschl.features.recipe import Recipe
from heschl.study.model import Stimulus


def extract(stimulus: Stimulus, recipe: Recipe, learned: xr.Dataset) -> xr.DataArray:
    envelope = freq.extract(stimulus, recipe, learned).values.mean(axis=1)
    onsets = np.maximum(np.diff(envelope, prepend=0), 0)
    return labelled(np.stack([envelope, onsets], axis=1), ["envelope", "onsets"], "name")
