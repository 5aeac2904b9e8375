"""The models by name. The Snakefile reads this, so it imports none of them.

To add a model, write a class that follows `heschl.core.model.Model` and give it a line in `MODELS`.
Users name theirs under `custom_models`.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from heschl.core.defaults import MAX_LAYERS, MAX_UNITS
from heschl.errors import InputError, hint
from heschl.models.spec import Fields, ModelRecipe, ModelSpec
from heschl.settings.features import single_sets
from heschl.settings.root import Settings


def _ridge_megabytes(fields: Fields, columns: int) -> float:
    """At the paper's 125 Hz and 1,300 electrodes; `NEEDS` adds what grows with the data."""
    first, last = fields.get("lags", (0, 0))
    lags = 1 + 125 * (max(last, 0) - min(first, 0))
    sums = min(lags * columns, 1536 if lags > 1 else 2048) / 3
    principal_axes = 48e-6 * columns**2  # six float64 matrices, for the eigendecomposition
    return sums + principal_axes + 4e-6 * 1300 * lags * columns  # the last is the TRFs


def _network_megabytes(fields: Fields, columns: int) -> float:
    layers, units = fields.get("layers", 0), fields.get("units", 0)
    weights = 4 * units * (columns + 2 * layers * units)
    frames = fields["batch"] * fields["truncation"] * 125
    return 90e-6 * weights + 40e-6 * frames * layers * units


MODELS = {
    "ridge": ModelSpec(
        "heschl.models.linear.ridge:PlainRidge",
        "linear",
        "was a ridge regression on the features of the present frame.",
        ("ridge.penalties",),
        context=False,
        megabytes=_ridge_megabytes,
    ),
    "lagged-ridge": ModelSpec(
        "heschl.models.linear.ridge:LaggedRidge",
        "linear",
        "was a temporal response function: a ridge regression on the features at lags of {lags}, "
        "averaged for each electrode over five smoothness priors and all penalties by their "
        "evidence in the training data.",
        ("ridge",),
        megabytes=_ridge_megabytes,
    ),
    "banded-ridge": ModelSpec(
        "heschl.models.linear.banded:BandedRidge",
        "linear",
        "was a ridge regression on all feature sets at lags of {lags}, with a penalty for each.",
        ("ridge",),
        joint=True,
        megabytes=_ridge_megabytes,
    ),
    "mlp": ModelSpec(
        "heschl.models.networks.mlp:Mlp",
        "feedforward",
        "was a multilayer perceptron with two layers of 64 GELU units, on the features of the "
        "present frame.",
        ("networks",),
        context=False,
        megabytes=_network_megabytes,
    ),
    "cnn": ModelSpec(
        "heschl.models.networks.cnn:Cnn",
        "feedforward",
        "was a causal convolutional network of six residual layers with 48 units, which saw 64 "
        "frames.",
        ("networks",),
        megabytes=_network_megabytes,
    ),
    "ensemble": ModelSpec(
        "heschl.models.ensemble:Ensemble",
        "ensemble",
        "blended a lagged ridge regression with five causal convolutional networks, each stopped "
        "on another part of the training data. Spectrograms reached the networks through gain "
        "control and filters shared across frequency. Sparse, non-negative responses were fitted "
        "as firing rates, with a rectified output and a Poisson loss.",
        ("ridge", "networks.max_epochs", "networks.backend", "networks.mixtures"),
        megabytes=_ridge_megabytes,
    ),
    r"(?P<layers>[1-9]\d*)-lstm(?P<units>[1-9]\d*)": ModelSpec(
        "heschl.models.networks.lstm:Lstm",
        "recurrent",
        "was an LSTM network of {layers} × {units} units with a linear read-out.",
        ("networks",),
        megabytes=_network_megabytes,
    ),
}


def _built_in(name: str) -> tuple[ModelSpec, dict[str, int]] | None:
    for pattern, spec in MODELS.items():
        if match := re.fullmatch(pattern, name):
            return spec, {key: int(value) for key, value in match.groupdict().items()}
    return None


def model_spec(name: str) -> ModelSpec:
    """What is known of a model. Any that is not built in is a user's, of the kind `other`."""
    found = _built_in(name)
    return found[0] if found else ModelSpec(source="")


def model_sizes(name: str) -> dict[str, int]:
    """The numbers in a model's name, such as the layers and units of `2-lstm50`."""
    found = _built_in(name)
    return found[1] if found else {}


def model_recipe(name: str, settings: Settings) -> ModelRecipe:
    """How to build the model `name` with these settings.

    Raises
    ------
    InputError
        If there is no such model, or it is past the limits.
    """
    if name in settings.custom_models:
        return _custom_recipe(name, settings)
    if not _built_in(name):
        plain = (pattern for pattern in MODELS if "(" not in pattern)
        valid = [*Settings().models, *plain, *settings.custom_models]
        raise InputError(f"models: unknown model '{name}'. {hint(name, valid)}")
    spec, fields = model_spec(name), Fields(model_sizes(name))
    if fields.get("layers", 0) > MAX_LAYERS or fields.get("units", 0) > MAX_UNITS:
        raise InputError(
            f"models: '{name}' is past the limit of {MAX_LAYERS} layers and {MAX_UNITS} units. "
            "Choose a smaller one."
        )
    for source in spec.settings:
        section, _, key = source.partition(".")
        fields |= getattr(settings, section).model_dump(include={key} if key else None)
    return ModelRecipe(name=name, source=spec.source, fields=fields)


def _custom_recipe(name: str, settings: Settings) -> ModelRecipe:
    recipe = ModelRecipe(name=name, source=settings.custom_models[name])
    if _built_in(name):
        raise InputError(f"custom_models: '{name}' is a built-in model. Rename yours.")
    if not Path(recipe.code).is_file():
        raise InputError(f"custom_models: there is no file {recipe.code}. Check the path.")
    return recipe


def planned_fits(features: Sequence[str], models: Sequence[str]) -> list[tuple[str, str]]:
    """Every (features, model) pair. A joint model's features are all the sets, joined by +."""
    joint = [model for model in models if model_spec(model).joint]
    parts = single_sets(features)
    if joint and len(parts) < 2:
        raise InputError(f"models: '{joint[0]}' needs two feature sets or more. Add one.")
    alone = [(name, model) for name in features for model in models if model not in joint]
    return alone + [("+".join(parts), model) for model in joint]
