"""Receptive fields: which fit's to show for each electrode, and a figure of the best."""

from dataclasses import dataclass
from math import ceil

import numpy as np
import xarray as xr

from heschl.report.page import Block, Figure, Heading
from heschl.report.results import Group, Results
from heschl.report.style import DIVERGING, panels

SHOWN = 4  # electrodes in the figure
PREFERRED = 3  # outweighs any difference in r


@dataclass(frozen=True)
class FieldSource:
    """The fields of the linear models, or those from the networks' gradients."""

    results: Results
    gradient: bool
    choice: np.ndarray
    """(electrode,): the fit whose field is shown."""

    @property
    def title(self) -> str:
        return "Gradient receptive field" if self.gradient else "Receptive field"

    def field(self, group: Group, fit: int) -> xr.DataArray:
        """(electrode, lag, feature), not yet read."""
        name = self.results.fits[fit]
        field = (group.inside if self.gradient else group.fits)[name]["receptive_field"]
        features = self.results.features.get(name[0])
        if features is None:  # several sets, side by side
            columns = np.arange(field.sizes["feature"])
            return field.assign_coords(feature=columns).assign_attrs(feature_axis="column")
        return field.assign_coords(feature=features["feature"].values).assign_attrs(
            feature_axis=features.attrs["feature_axis"]
        )


def field_sources(results: Results) -> list[FieldSource]:
    """An electrode shows its best lagged ridge and, on the same features, its best network."""
    first, r = results.groups[0], results.scores["r"].values
    features = results.scores["features"].values
    sources: list[FieldSource] = []
    preferred = np.array([[model == "lagged-ridge"] for _, model in results.fits])
    for gradient, files in (False, first.fits), (True, first.inside):
        able = np.array([["receptive_field" in files.get(fit, ())] for fit in results.fits])
        if able.any():
            choice = np.where(able, r + PREFERRED * preferred, -np.inf).argmax(axis=0)
            sources.append(FieldSource(results, gradient, choice))
            preferred = features[:, None] == features[choice]
    return sources


def pooled(image: np.ndarray, size: int) -> np.ndarray:
    """Neighbours averaged until neither side is longer than `size`."""
    for _ in range(2):
        starts = np.arange(0, len(image), ceil(len(image) / size))
        image = (np.add.reduceat(image, starts) / np.diff(starts, append=len(image))[:, None]).T
    return image


def feature_labels(field: xr.DataArray, columns: list[int]) -> list[str]:
    values = field["feature"].values[columns].tolist()
    return [f"{float(f'{v:.3g}'):g}" if isinstance(v, float) else str(v) for v in values]


def field_blocks(results: Results) -> list[Block]:
    scores, sources = results.scores, field_sources(results)
    if not sources:
        return []
    at = sources[0].choice, np.arange(scores.sizes["electrode"])
    ranked = np.argsort(-scores["r"].values[at])
    electrodes = ranked[scores["significant"].values[at][ranked]][:SHOWN]
    if not len(electrodes):
        return []
    count = len(electrodes)
    figure, axes = panels(count * len(sources), columns=count, height=1.9, width=1 + 1.5 * count)
    for n, ax in enumerate(axes):
        source, e = sources[n // count], electrodes[n % count]
        group, index = results.owner(e)
        field = source.field(group, source.choice[e])[index].load()
        lags, high = 1000 * field["lag"].values, np.abs(field.values).max()
        half, columns = 500 / results.rate, field.sizes["feature"]
        extent = lags[0] - half, lags[-1] + half, -0.5, columns - 0.5
        style: dict = {"cmap": DIVERGING, "vmin": -high, "vmax": high, "interpolation": "none"}
        ax.imshow(field.values.T, origin="lower", aspect="auto", extent=extent, **style)
        ticks = np.unique(np.linspace(0, columns - 1, 4).round().astype(int)).tolist()
        ax.set_yticks(ticks, feature_labels(field, ticks))
        ax.set_xlabel("Lag (ms)")
        if n % count == 0 or field.attrs["feature_axis"] != axes[n - 1].get_label():
            ax.set_ylabel(field.attrs["feature_axis"], fontsize=7)
        ax.set_label(field.attrs["feature_axis"])
        name = f"{scores['subject'].values[e]}: {scores['name'].values[e]}"
        ax.set_title(f"{name}\n{results.label(source.choice[e])}", fontsize=7)
    caption = (
        "Receptive fields of the electrodes predicted best, each on its own scale: red raises the "
        "prediction and blue lowers it. A linear model's field is its weights on standardised "
        "data, and a network's is its mean gradient, less its response to patterns that the sound "
        "hardly holds."
    )
    return [Heading("Receptive fields"), Figure("receptive-fields", figure, caption)]
