import numpy as np
import pytest
from heschl import auditory_spectrogram
from heschl.audio.causal import resample_causally
from heschl.audio.filterbank import design, gain
from heschl.audio.spectrogram import FREQUENCIES
from heschl.errors import InputError
from scipy.signal import lfilter, sosfilt


def plain_spectrogram(audio):
    roots, factors = design()
    filtered = [
        factor
        * sosfilt([np.r_[np.poly([z, z.conj()]), np.poly([p, p.conj()])] for p, z in r], audio)
        for r, factor in zip(np.moveaxis(roots, 2, 0), factors, strict=True)
    ]
    rectified = np.maximum(-np.diff(filtered, axis=0), 0)
    return lfilter([1], [1, -np.exp(-1 / 128)], rectified)[:, 127::128].T


def test_agrees_with_the_toolbox(data):
    reference = np.load(data / "nsl/reference.npz")
    ours, theirs = auditory_spectrogram(reference["audio"], 16_000), reference["spectrogram"]
    r = [np.corrcoef(a, b)[0, 1] for a, b in zip(ours.T, theirs.T, strict=True)]
    assert np.median(r) >= 0.995 and min(r) >= 0.97
    np.testing.assert_allclose(ours.mean(axis=0), theirs.mean(axis=0), rtol=0.15)
    roots, factors = design()
    gains = factors[:, None] * gain(roots, reference["filter_hz"])
    np.testing.assert_allclose(gains, reference["filter_gain"], atol=0.1)


def test_equals_its_plain_twin():
    audio = np.random.default_rng(0).normal(size=8000)
    np.testing.assert_allclose(auditory_spectrogram(audio, 16_000), plain_spectrogram(audio), 2e-3)


@pytest.mark.parametrize("rate", [8000, 16_000, 22_050, 48_828.125])
@pytest.mark.parametrize("frame_rate", [50, 125, 999.41])
def test_a_tone_has_its_place_and_level_at_any_rate(rate, frame_rate):
    def tone(rate):
        return np.sin(2 * np.pi * 1000 * np.arange(round(0.5 * rate)) / rate)

    spectrogram = auditory_spectrogram(tone(rate), rate, frame_rate=frame_rate)
    assert spectrogram.shape == (int(0.5 * frame_rate), 128)
    assert abs(np.log2(FREQUENCIES[spectrogram[-1].argmax()] / 1000)) < 0.1
    level = auditory_spectrogram(tone(16_000), 16_000)[-1].sum()
    assert spectrogram[-1].sum() == pytest.approx(level, rel=0.05)


def test_silence_is_exactly_zero_before_and_after_a_sound():
    audio = np.zeros(3 * 44_100)
    audio[44_100:45_000] = np.random.default_rng(1).normal(size=900)
    spectrogram = auditory_spectrogram(audio, 44_100)
    assert spectrogram[125].all()
    assert not spectrogram[:125].any() and not spectrogram[-10:].any()


@pytest.mark.parametrize("rate", [8000, 22_050, 48_828, 96_000])
def test_resampling_keeps_a_tone_and_states_its_delay(rate):
    def tone(seconds):
        return np.sin(2 * np.pi * 3000 * seconds)

    audio, seconds = tone(np.arange(rate) / rate), np.arange(8000) / 16_000
    delayed = resample_causally(audio, rate, 16_000, 8000)
    expected = tone(seconds - 16 / min(rate, 16_000))
    np.testing.assert_allclose(delayed[128:], expected[128:], atol=5e-3)
    framed = resample_causally(audio, rate, 16_000, 8000, frame=128)
    exact = (np.arange(8000) >= 128) & (np.arange(8000) % 128 < 96)
    np.testing.assert_allclose(framed[exact], tone(seconds)[exact], atol=5e-3)
    assert np.corrcoef(framed, tone(seconds))[0, 1] > 0.99


def test_resampling_removes_what_would_alias():
    audio = np.sin(2 * np.pi * 9100 * np.arange(44_100) / 44_100)
    assert np.abs(resample_causally(audio, 44_100, 16_000, 15_000)[100:]).max() < 2e-3


@pytest.mark.parametrize(
    ("audio", "rate", "cause"),
    [(np.ones((900, 2)), 8000, "shape"), ([0, np.nan], 8000, "NaN"), (np.ones(900), 0, "rate")],
)
def test_refuses_bad_input(audio, rate, cause):
    with pytest.raises(InputError, match=cause):
        auditory_spectrogram(audio, rate)
