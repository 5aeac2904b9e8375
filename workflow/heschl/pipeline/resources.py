"""Memory and run time of jobs, and the limits of the machine that runs them."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from heschl.errors import InputError
from heschl.models.registry import model_recipe, model_spec
from heschl.settings.root import Settings
from heschl.study.model import Recording, Stimulus, Study, is_array

FEATURE_MB = 4e-6 * 128 * 125  # a second of a typical feature set

# Megabytes to start with and for each megabyte of input, and minutes for 200 MB of input.
NEEDS: dict[str, dict[str, float]] = {
    "feature_set": {"base_mb": 1000, "per_input_mb": 3, "minutes": 20},
    "dataset": {"base_mb": 300, "per_input_mb": 2, "minutes": 10},
    "fit_ridge": {"base_mb": 1000, "per_input_mb": 4, "minutes": 30},
    "fit_network": {"base_mb": 1100, "per_input_mb": 5, "minutes": 120},
    "fit_networks": {"base_mb": 1500, "per_input_mb": 10, "minutes": 360},
    "contrast": {"base_mb": 1100, "per_input_mb": 2, "minutes": 30},
    "decoder": {"base_mb": 1000, "per_input_mb": 5, "minutes": 30},
    "group_trfs": {"base_mb": 1000, "per_input_mb": 2, "minutes": 30},
    "generalisation": {"base_mb": 1200, "per_input_mb": 6, "minutes": 240},
    "look_inside": {"base_mb": 900, "per_input_mb": 3, "minutes": 30},
    "statistics": {"base_mb": 600, "per_input_mb": 0.6, "minutes": 5},
    "report": {"base_mb": 800, "per_input_mb": 0.4, "minutes": 5},
}


def size_mb(files: Iterable[Path]) -> float:
    """The megabytes of those files that exist."""
    return sum(file.stat().st_size for file in files if file.exists()) / 1e6


@cache
def stimuli_mb(stimuli: tuple[Stimulus, ...]) -> float:
    """A sound counts as 16-bit samples, however it is compressed, or as its features if more."""
    from heschl.io.sound import sound_samples, sound_seconds

    total = size_mb(one.path for one in stimuli if is_array(one.path))
    for path in (one.path for one in stimuli if not is_array(one.path)):
        with suppress(InputError):  # it is yet to be simulated, or the checks will say why
            total += max(2e-6 * sound_samples(path), FEATURE_MB * sound_seconds(path, exact=False))
    return total


def response_mb(recording: Recording) -> int:
    """Of a long file only what was heard is read. Aligning by an audio channel reads the sounds."""
    sounds = stimuli_mb(recording.stimuli) if recording.audio_channel else 0
    return 700 + round(min(1200, size_mb(recording.files)) + 3 * sounds)


def scoring_threads(study: Study, fits: int) -> int:
    """One for a small study, as only a job with one thread starts from the warm process."""
    return 4 if fits * len(study.recordings) * stimuli_mb(tuple(study.stimuli)) > 500 else 1


def model_mb(name: str, settings: Settings, columns: int) -> float:
    """What a fit needs beyond its data, on features of so many columns."""
    return model_spec(name).megabytes(model_recipe(name, settings).fields, columns)


def feature_columns(file: str) -> int:
    """The columns of a features file; 0 if it cannot be read yet."""
    from heschl.io.store import open_netcdf

    with suppress(InputError), open_netcdf(file) as features:
        return features.sizes["feature"]
    return 0  # the job will say what is wrong with the file


def needs(
    *,
    base_mb: float,
    minutes: float,
    per_input_mb: float = 0,
    users_mb: Callable[[], float] = float,
    extra_mb: Callable[[Any, Any], float] = lambda wildcards, input: 0,
) -> dict[str, Callable]:
    """Resources that grow with the input and with each retry. `minutes` covers 200 MB of input.

    `users_mb` sizes the user's files, which count as input though Snakemake does not know them.
    """

    def mem_mb(wildcards: Any, input: Any, attempt: int) -> int:
        data = per_input_mb * (input.size_mb + users_mb())
        return round((base_mb + data + extra_mb(wildcards, input)) * attempt)

    def runtime(wildcards: Any, input: Any, attempt: int) -> int:
        return round(minutes * max(1, input.size_mb / 200) * attempt)

    return {"mem_mb": mem_mb, "runtime": runtime}
