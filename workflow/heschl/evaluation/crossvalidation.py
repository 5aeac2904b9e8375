"""Fitting models in every fold. The workflow and `heschl.cross_validate` both call this."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any

import xarray as xr

from heschl.core.model import FitContext, Inputs, Labelled, Weights
from heschl.evaluation.dataset import Dataset
from heschl.evaluation.familiar import refuse_familiar_tests
from heschl.evaluation.fit import Fit
from heschl.evaluation.joining import place_features
from heschl.evaluation.splitters import copies_within
from heschl.models.registry import model_spec
from heschl.models.spec import ModelRecipe


def fit_folds(
    recipes: Sequence[ModelRecipe],
    sets: Mapping[str, xr.Dataset],
    data: Dataset,
    context: FitContext,
) -> Iterator[Fit]:
    """Fit each model to the same features. Networks that can train as one batch do so.

    Parameters
    ----------
    recipes
        The models.
    sets
        The contents of the features files, by name; several lie side by side.
    data
        The responses, with their folds.
    context
        The seed, and where to keep checkpoints and to report progress.
    """
    refuse_familiar_tests(sets, data)
    inputs = place_features(data.segments, data.rate, list(sets.values()))
    inputs = replace(inputs, first_copy=copies_within(data.timeline, data.roles))
    families: dict[object, list[ModelRecipe]] = defaultdict(list)
    for recipe in recipes:
        model: Any = recipe.build()
        families[model.family if model_spec(recipe.name).is_network else recipe.name].append(recipe)
    for family in families.values():
        # The responses have left memory by the time the predictions, which are as large, come.
        for recipe, weights, described in _fit_family(family, inputs, data, context):
            yield Fit.assemble(recipe, weights, described, inputs, sets, data, context.seed)


def _fit_family(
    recipes: list[ModelRecipe], inputs: Inputs, data: Dataset, context: FitContext
) -> list[tuple[ModelRecipe, list[Weights], Labelled]]:
    """Each model's weights for each fold, and what it says of them."""
    models: list[Any] = [recipe.build() for recipe in recipes]
    y, roles = data.response, data.roles
    if context.checkpoints:  # a checkpoint is resumed only by the same work
        work = sha256(f"{tuple(recipes)!r}{context.seed}{inputs.rate}".encode())
        for array in inputs.x, inputs.segments, y, roles:
            work.update(array.data)
        context = replace(context, checkpoints=context.checkpoints / work.hexdigest()[:16])
    if len(models) > 1:
        found = models[0].fit_family(models, inputs, y, roles, context)
    else:
        found = [models[0].fit(inputs, y, roles, context)]
    return [
        (recipe, weights, model.describe(weights, inputs, y, roles))
        for recipe, model, weights in zip(recipes, models, found, strict=True)
    ]
