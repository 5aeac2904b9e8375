"""Backward models on simulated scalp signals with a known source."""

import numpy as np
import pytest
from heschl.core.timeline import Segment
from heschl.evaluation.arrays import dataset_from_arrays
from heschl.evaluation.dataset import Dataset
from heschl.evaluation.decoding import decode
from heschl.settings.analyses import DecodingSettings
from heschl.settings.folds import FoldSettings
from planted_fits import noise

RATE, FRAMES, DELAY = 32, 1280, 4
TOPOGRAPHY = np.array([1, -0.5, 0, 0])
SETTINGS = DecodingSettings(lags=(0, 0.25), windows=(1, 8))


def decoded(sounds, responses, competing=""):
    """Every response is a hearing of the first sound."""
    named, sets = dataset_from_arrays({"envelope": sounds}, sounds, RATE, {})
    segments = [Segment.of(named.segments[0].name, FRAMES)] * len(responses)
    trials = Dataset.build(np.float32(np.concatenate(responses)), segments, RATE, {})
    trials = trials.with_sound(np.tile(np.arange(FRAMES), len(responses)))
    rival = named.segments[-1].name if competing else ""
    return decode(trials, sets["envelope"], [rival] * len(responses), SETTINGS, FoldSettings())


def hearings(rng, sound, count=4):
    """The third channel holds only the noise that also hides the first two."""
    source = np.roll(sound, DELAY, axis=0) * TOPOGRAPHY
    shared = (3 * noise(rng, (FRAMES, 1)) * [1, 1, 1, 0] for _ in range(count))
    return [source + common + noise(rng, (FRAMES, 4), 1) for common in shared]


def test_single_trials_the_forward_pattern_and_attention():
    rng = np.random.default_rng(0)
    attended, ignored = noise(rng, (FRAMES, 1), 2), noise(rng, (FRAMES, 1), 2)
    found = decoded([attended, ignored], hearings(rng, attended), competing=True)
    trials = np.split(found["reconstruction"].values[:, 0], 4)
    assert found["r"] == pytest.approx(
        np.mean([np.corrcoef(x, attended[:, 0])[0, 1] for x in trials]), abs=0.01
    )
    assert found["r"] > 0.7 and found["p"] < 1e-10
    pattern = found["pattern"][..., 0]
    assert abs(pattern[0]).idxmax("lag") == DELAY / RATE
    # The decoder must weigh the third channel to cancel the noise, but the source is not there.
    np.testing.assert_allclose(pattern[:, DELAY] / pattern[0, DELAY], TOPOGRAPHY, atol=0.2)
    assert (found["accuracy"] > 0.9).all() and found["windows"][1].values.tolist() == [160, 20]


@pytest.mark.parametrize("silence", [0, -60])
def test_a_competitor_that_falls_silent_does_not_lose_by_default(silence):
    rng = np.random.default_rng(1)
    one, other = abs(noise(rng, (FRAMES, 1), 2)), abs(noise(rng, (FRAMES, 1), 2))
    other[FRAMES // 4 :] = 0
    found = decoded([one + silence, other + silence], hearings(rng, one + other), competing=True)
    assert found["windows"][1, 0] == 40 and found["accuracy"][1, 0] < 0.75


def test_repeats_of_the_wrong_sound_are_at_chance():
    found = []
    for rng in map(np.random.default_rng, range(40)):
        heard, wrong = noise(rng, (FRAMES, 1), 4), noise(rng, (FRAMES, 1), 4)
        found.append(decoded([wrong], hearings(rng, heard)))
    assert sum(one["p"] < 0.05 for one in found) <= 4
    assert np.mean([one["accuracy"][0, 0] for one in found]) == pytest.approx(0.5, abs=0.04)
    assert found[0]["windows"][1].sum() == 0
