"""What is wrong with the chosen feature sets, found without computing any from sound."""

from collections.abc import Sequence

from heschl.errors import InputError, collecting
from heschl.features.recipe import Recipe
from heschl.features.registry import feature_module
from heschl.settings.features import FeatureSettings
from heschl.study.model import Study, is_array


def problems(names: Sequence[str], extraction: FeatureSettings, study: Study) -> list[str]:
    found: list[str] = []
    for name in names:
        with collecting(found):
            _check(name, extraction, study)
    return found


def _check(name: str, extraction: FeatureSettings, study: Study) -> None:
    module = feature_module(name, extraction)
    if name in extraction.custom:
        from heschl.features.extraction import study_features  # slow to import, seldom needed

        recipe = Recipe(name=name, module=module, rate=study.rate, extraction=extraction)
        if study.stimuli:
            study_features(study.stimuli, recipe)
        return
    for stimulus in study.stimuli:
        if name == "given" and not is_array(stimulus.path):
            raise InputError(
                f"{stimulus.path}: is a sound, but the feature set 'given' needs stimuli that are "
                "arrays. Choose freq, or put your own features under extraction.custom."
            )
        if name != "given" and is_array(stimulus.path):
            raise InputError(
                f"{stimulus.path}: is an array, but the feature set '{name}' needs sound. "
                "Set `features: [given]`, or name sound files as the stimuli."
            )
