"""A cross-validated model: its held-out predictions, each fold's weights, and its scores."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from heschl.core.model import TEST, Inputs, Labelled, Model, Weights
from heschl.errors import InputError, hint
from heschl.evaluation.dataset import CHANNEL_LABELS, Dataset
from heschl.io.store import open_netcdf, write_netcdf
from heschl.models.registry import model_spec
from heschl.models.spec import ModelRecipe
from heschl.settings.features import feature_parts
from heschl.settings.statistics import StatisticsSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WEIGHTS, COLUMNS, LEARNED = "model.", "columns.", "learned."  # prefixes of stored variables
PIECE = 2**23  # values that are predicted at a time

Sound = Path | str | tuple[ArrayLike, float] | ArrayLike


class Fit:
    """One model, fitted to one feature set in every fold.

    `heschl.cross_validate` gives one, and so does `heschl.open_results(folder).fit(...)`.

    Parameters
    ----------
    stored
        The contents of a fit's file.
    data
        The data set that it was fitted to. Only `scores` needs it.
    statistics
        The level and the correction by which `scores` calls an electrode significant.
    sets
        The feature sets that it was fitted to, by name. Contrasts and tuning need them.
    """

    def __init__(
        self,
        stored: xr.Dataset,
        data: Dataset | None = None,
        statistics: StatisticsSettings | None = None,
        sets: Mapping[str, xr.Dataset] | None = None,
    ) -> None:
        self.stored, self.data, self.statistics = stored, data, statistics or StatisticsSettings()
        self.sets = sets

    @classmethod
    def assemble(
        cls,
        recipe: ModelRecipe,
        weights: list[Weights],
        described: Labelled,
        inputs: Inputs,
        sets: Mapping[str, xr.Dataset],
        data: Dataset,
        seed: int,
    ) -> Self:
        """Predict each fold's test frames with its weights, and gather all that a fit stores."""
        fold, row = np.nonzero(data.roles == TEST)
        prediction = _held_out(recipe.build(), weights, inputs, fold, row, data)
        made = [json.loads(file.attrs.get("settings", "null")) for file in sets.values()]
        settings = {"model": recipe.name, "source": recipe.source, "fields": recipe.fields}
        stored = xr.Dataset(
            {
                "prediction": (("seed", "frame", "electrode"), prediction, {"units": data.units}),
                "row": ("frame", row),
                "frame_fold": ("frame", fold),
                **data.labels,
                **described,
                **{WEIGHTS + name: _stacked(name, weights) for name in weights[0]},
            },
            attrs={
                "rate": inputs.rate,
                "columns": inputs.x.shape[1],
                "features": "+".join(sets),
                **({"data_digest": data.digest} if data.digest else {}),
                "settings": json.dumps(settings | {"features": made, "seed": seed}),
            },
        )
        if "lag" in stored:
            stored["lag"].attrs["units"] = "s"
        if len(sets) > 1:
            stored = stored.assign_coords(band=list(sets))
        for file in sets.values():
            stored = stored.merge(file[[v for v in file.variables if str(v).startswith(LEARNED)]])
        return cls(label_columns(stored, sets), data)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Open a file under `results/encoding/fits`, of any released format."""
        stored = open_netcdf(path)
        if "frame_fold" not in stored:
            raise InputError(f"{path}: not a fitted model. Name a file under encoding/fits.")
        return cls(stored)

    def save(self, path: Path | str) -> None:
        """Write a NetCDF file, which `Fit.load` and `heschl predict` read."""
        write_netcdf(self.stored, path, settings=self.settings)

    @property
    def settings(self) -> dict[str, Any]:
        """What made the fit: the model's name and fields, the features' recipes and the seed."""
        return json.loads(self.stored.attrs["settings"])

    @property
    def name(self) -> str:
        """The model's name, such as `lagged-ridge`."""
        return self.settings["model"]

    @property
    def features(self) -> str:
        """The feature set's name, such as `freq` or `freq+phonemes`."""
        stored = self.stored.attrs.get("features")
        return stored or "+".join(made["name"] for made in self.settings["features"])

    @property
    def rate(self) -> float:
        """Frames per second."""
        return float(self.stored.attrs["rate"])

    @property
    def folds(self) -> int:
        """The number of folds."""
        return int(self.stored["frame_fold"].max()) + 1

    @cached_property
    def model(self) -> Model:
        """The model, to which `weights` belong."""
        source = model_spec(self.name).source or self.settings["source"]
        return ModelRecipe(name=self.name, source=source, fields=self.settings["fields"]).build()

    def weights(self, fold: int) -> Weights:
        """One fold's weights and scaling."""
        if fold not in range(self.folds):
            raise InputError(f"There is no fold {fold}. Choose from 0 to {self.folds - 1}.")
        names = [str(name) for name in self.stored.data_vars if str(name).startswith(WEIGHTS)]
        return {name.removeprefix(WEIGHTS): self.stored[name][fold].values for name in names}

    def held_out(self, fold: int, electrodes: slice = slice(None)) -> np.ndarray:
        """`(seed, frame, electrode)`: the predictions for a fold's test frames, in time order."""
        frames = slice(*np.searchsorted(self.stored["frame_fold"].values, [fold, fold + 1]))
        return self.stored["prediction"].variable[:, frames, electrodes].values

    @property
    def labels(self) -> dict[str, tuple[str, np.ndarray]]:
        """Who each electrode is, as coordinates."""
        keys = (key for key in (*CHANNEL_LABELS, "condition") if key in self.stored)
        return {key: ("electrode", self.stored[key].values) for key in keys}

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each electrode, with the columns of `scores.tsv`."""
        from heschl.evaluation.scoring import score_fits
        from heschl.stats.electrodes import score_table, with_tests

        if self.data is None:
            raise InputError("Scores need the responses. Open the fit with heschl.open_results.")
        scores = score_fits(self.data, {(self.features, self.name): self})
        return score_table(with_tests(scores, self.statistics))

    def predict(self, sound: Sound, *, fold: int | None = None, **custom: Sound) -> xr.DataArray:
        """The responses that the model expects to a new sound.

        Parameters
        ----------
        sound
            A sound file, a pair `(waveform, rate)`, or the features themselves as a
            `(time, feature)` array.
        fold
            One fold's model; by default the mean of all folds' predictions.
        **custom
            For each feature set that came from your own files, the new sound's array or
            annotation file, as in `phonemes="new.TextGrid"`.

        Returns
        -------
        xarray.DataArray
            `(time, electrode)` in the responses' units, with `time` in seconds.
        """
        from heschl.evaluation.prediction import new_inputs

        inputs = new_inputs(self, sound, custom)
        rows, folds = np.arange(len(inputs.x)), range(self.folds) if fold is None else [fold]
        total = sum(self.model.predict(self.weights(k), inputs, rows).mean(axis=0) for k in folds)
        return xr.DataArray(
            total / len(folds),
            {"time": ("time", rows / self.rate, {"units": "s"}), **self.labels},
            ("time", "electrode"),
            "prediction",
            self.stored["prediction"].attrs,
        )

    @property
    def columns(self) -> dict[str, xr.DataArray]:
        """The labels of each part's columns, with the attribute `feature_axis`."""
        parts = feature_parts(self.features)
        return {
            part: self.stored[COLUMNS + part] for part in parts if COLUMNS + part in self.stored
        }

    def receptive_field(self, part: str | None = None) -> xr.DataArray:
        """A linear model's temporal response function (TRF), or spectrotemporal one (STRF).

        Parameters
        ----------
        part
            For a fit to `a+b`, the set whose field is wanted. It is controlled for the others.

        Returns
        -------
        xarray.DataArray
            `(electrode, lag, feature)`: the weights on standardised features and responses,
            averaged over folds. `lag` is in seconds, and a spectrogram's `feature` in hertz.
        """
        if "receptive_field" not in self.stored:
            raise InputError(
                f"{self.name} has no weights over lags. For a network, run the target `inside` "
                "and open its file."
            )
        return self.labelled(self.stored["receptive_field"], part)

    def labelled(self, field: xr.DataArray, part: str | None = None) -> xr.DataArray:
        """One part of any `(electrode, lag, feature)` field of this fit, with its axes named."""
        field, columns = field.assign_coords(self.labels), self.columns
        if not columns:
            return field.assign_attrs(feature_axis="column")
        if part not in columns and (part or len(columns) > 1):
            raise InputError(f"Name one part of {self.features}. {hint(part or '', columns)}")
        part = part or next(iter(columns))
        start = sum(columns[name].size for name in list(columns)[: list(columns).index(part)])
        own = columns[part]
        field = field.isel(feature=slice(start, start + own.size))
        field = field.assign_coords(feature=("feature", own.values, own.attrs))
        return field.assign_attrs(feature_axis=own.attrs["feature_axis"])

    def plot(self, electrodes: str | int | Sequence[str | int] | None = None) -> Figure:
        """Draw held-out predictions and, for a linear model, receptive fields.

        Parameters
        ----------
        electrodes
            Names such as `G21` or `03: G21`, or indices; by default the four predicted best.
        """
        from heschl.evaluation.plotting import plot_fit

        return plot_fit(self, electrodes)

    def __repr__(self) -> str:
        electrodes = self.stored.sizes["electrode"]
        return f"<Fit: {self.name} on {self.features}, {electrodes} electrodes, {self.folds} folds>"


def _held_out(
    model: Model,
    weights: list[Weights],
    inputs: Inputs,
    fold: np.ndarray,
    row: np.ndarray,
    data: Dataset,
) -> np.ndarray:
    """`(seed, frame, electrode)`: each of `row` as its `fold` predicts it, a piece at a time."""
    prediction, size = np.empty(0), max(PIECE // data.stored.sizes["electrode"], 1)
    for k, own in enumerate(weights):
        frames = np.flatnonzero(fold == k)
        for at in np.split(frames, range(size, len(frames), size)):
            part = model.predict(own, inputs, row[at])
            if not np.isfinite(part).all():
                raise InputError("the predictions overflowed. Rescale the features or responses.")
            if not prediction.size:
                prediction = np.empty((len(part), len(row), part.shape[2]), part.dtype)
            prediction[:, at] = part
    return prediction


def label_columns(stored: xr.Dataset, sets: Mapping[str, xr.Dataset]) -> xr.Dataset:
    """A fit's contents, with the labels of each feature set's columns."""
    return stored.assign(
        {
            COLUMNS + name: (
                f"{COLUMNS}{name}.feature",
                file["feature"].values,
                file["feature"].attrs | {"feature_axis": file.attrs["feature_axis"]},
            )
            for name, file in sets.items()
        }
    )


def _stacked(name: str, weights: Sequence[Weights]) -> tuple[tuple[str, ...], np.ndarray]:
    values = np.stack([own[name] for own in weights])
    return ("fold", *(f"{WEIGHTS}{name}.{axis}" for axis in range(values.ndim - 1))), values
