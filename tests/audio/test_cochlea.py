import numpy as np
import pytest
from heschl.audio import cochlea
from heschl.audio.cochlea import centre_frequencies, cochleagram, cochleagrams
from heschl.errors import InputError
from scipy.signal import sosfilt


def plain_cochlea(audio):
    """The firing rate at every sample: one filter after another, then one sample after another."""
    stages = []
    for section in cochlea.cascade():
        audio = sosfilt(section[None], audio)
        stages.append(audio.clip(0))
    firing = np.array(stages).T
    for seconds, target in zip(cochlea.GAIN_SECONDS, cochlea.GAIN_TARGETS, strict=True):
        leak, loss = 1 - np.exp(-1 / (seconds * 16_000)), np.zeros(86)
        for sample in firing:
            sample *= 1 - loss
            near = np.convolve(np.r_[loss[0], loss, loss[-1]], np.ones(3) / 3, "valid")
            loss = np.minimum(sample * leak / target + (1 - leak) * near, 0.9)
    return (firing[:, 1:-1] - firing[:, 2:]).clip(0)


def tone(hz, rate=16_000, level=1e-3):
    return level * np.sin(2 * np.pi * hz * np.arange(rate // 2) / rate)


@pytest.mark.parametrize("level", [1e-3, 0.5])
def test_it_matches_a_plain_simulation(level):
    audio = level * np.random.default_rng(0).standard_normal(1700)
    expected = plain_cochlea(audio)[:1600].reshape(5, 320, 84).mean(axis=1)
    np.testing.assert_allclose(cochleagram(audio, 16_000), expected, atol=1e-3 * expected.max())


def test_the_channels_are_those_of_the_lyon_package():
    np.testing.assert_allclose(centre_frequencies()[[0, -1]], [7629.792, 136.142], atol=1e-3)


@pytest.mark.parametrize("hz", [500, 1500, 3000])
def test_a_tone_peaks_near_its_own_place_at_any_sampling_rate(hz):
    firing = cochleagram(tone(hz), 16_000)
    assert abs(np.log2(centre_frequencies()[firing[-1].argmax()] / hz)) < 0.5
    other = cochleagram(tone(hz, 44_100), 44_100)
    np.testing.assert_allclose(other[1:-1], firing[1:-1], atol=0.02 * firing.max())


def test_gain_control_compresses():
    quiet, loud = (cochleagram(tone(1000, level=level), 16_000)[-1].max() for level in (1e-3, 0.1))
    assert 1 < loud / quiet < 5


def test_sounds_of_a_corpus_do_not_affect_each_other():
    sounds = [tone(300, level=1), tone(900)[:1000], np.zeros(100)]
    together = cochleagrams(sounds, 16_000)
    assert [len(one) for one in together] == [25, 3, 0]
    np.testing.assert_array_equal(together[1], cochleagram(sounds[1], 16_000))


@pytest.mark.parametrize("audio", [np.zeros((999, 2)), np.full(999, np.nan)])
def test_bad_audio_is_refused(audio):
    with pytest.raises(InputError, match="one channel of finite samples"):
        cochleagram(audio, 16_000)
