"""Train the circuit on all category sequences, and save the recogniser."""

import json

import numpy as np

from heschl.stages.letters_files import Corpus
from heschl.stages.letters_layout import CATEGORIES, MODEL
from heschl.store import open_netcdf, write_netcdf
from heschl.thalamocortical.recognizer import learn_circuit
from heschl.thalamocortical.saving import pack, unpack_areas


def run() -> None:
    corpus, saved = Corpus(), open_netcdf(CATEGORIES)
    settings = json.loads(saved.attrs["settings"])
    rng = np.random.default_rng([settings["seed"], 1])
    recognizer = learn_circuit(unpack_areas(saved), saved["category"].values, corpus.labels, rng)
    model = pack(recognizer, corpus.names.tolist()).assign_attrs(
        simulated=corpus.saved.attrs["simulated"]
    )
    write_netcdf(model, MODEL, settings=settings)
