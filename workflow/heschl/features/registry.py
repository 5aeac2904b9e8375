"""The feature sets by name. The Snakefile reads this, so it imports none of them.

A feature module defines

    def extract(stimulus: Stimulus, recipe: Recipe, learned: xr.Dataset) -> xr.DataArray

which returns `(time, feature)` for one stimulus: `frame_count(seconds, recipe.rate)` rows that are
zero in silence, with a `feature` coordinate and the attributes `feature_axis` and `units`. A set
that learns from the study's stimuli also defines

    def learn(stimuli: Sequence[Stimulus], recipe: Recipe) -> xr.Dataset

whose result is saved with the features, and passed to `extract` then and for any new sound. A set
that cannot be made from a stimulus alone defines `extract_all(stimuli, recipe)` in place of both.
"""

from collections.abc import Sequence
from pathlib import Path

from heschl.errors import InputError, hint
from heschl.features.sources import custom_files
from heschl.settings.features import FeatureSettings
from heschl.study.model import Stimulus

MODULES = {
    "time": "heschl.features.time",
    "freq": "heschl.features.freq",
    "smtm": "heschl.features.smtm",
    "envelope": "heschl.features.envelope",
    "thalamocortical": "heschl.features.thalamocortical",
    "given": "heschl.features.given",
}


def feature_module(name: str, extraction: FeatureSettings) -> str:
    """The dotted name of the module that makes a set."""
    if name in MODULES and name in extraction.custom:
        raise InputError(f"extraction.custom: '{name}' is a built-in feature set. Rename yours.")
    if name in extraction.custom:
        return "heschl.features.custom"
    if name not in MODULES:
        valid = [*MODULES, *extraction.custom]
        raise InputError(f"features: unknown feature set '{name}'. {hint(name, valid)}")
    return MODULES[name]


def feature_files(
    name: str, extraction: FeatureSettings, stimuli: Sequence[Stimulus]
) -> list[Path]:
    """The user's files that a set reads."""
    files = [stimulus.path for stimulus in stimuli]
    if name in extraction.custom:
        files += custom_files(extraction.custom[name].path, stimuli)
    return list(dict.fromkeys(files))


def feature_settings(name: str, extraction: FeatureSettings) -> FeatureSettings:
    """`extraction` without the other custom sets, so that adding one reruns nothing else."""
    custom = {key: value for key, value in extraction.custom.items() if key == name}
    return extraction.model_copy(update={"custom": custom})
