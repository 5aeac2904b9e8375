"""Cochleagrams to the features of spectral linear prediction."""

import numpy as np
import xarray as xr

from heschl.stages.letters_files import Corpus
from heschl.stages.letters_layout import PREDICTION
from heschl.store import write_netcdf
from heschl.thalamocortical.prediction import PAPER_ORDER, VIEWS, cepstra, describe


def run() -> None:
    cochleagrams = Corpus().cochleagrams()
    features = np.stack([describe(cochleagrams, view) for view in VIEWS])
    coefficients = cepstra(np.concatenate(cochleagrams), PAPER_ORDER)
    prediction = xr.Dataset(
        {
            "features": (("view", "utterance", "frame", "feature"), features),
            "coefficients": (("time", "coefficient"), coefficients),
        }
    )
    write_netcdf(prediction, PREDICTION, settings={})
