import numpy as np
import pytest
from heschl import auditory_spectrogram, modulation_energy
from heschl.audio.modulations import RATES, SCALES
from heschl.errors import InputError


def plain_energy(spectrogram, rate, scale):
    """One filter, at every frame and channel, by one long two-dimensional transform."""
    size = 2 * len(spectrogram) + 4000
    u = rate * np.arange(np.ceil(4 * 125 / rate)) / 125
    response = u**2 * np.exp(-3.5 * u) * np.sin(2 * np.pi * u)
    temporal = np.fft.fft(response - response.mean(), size)
    v = np.maximum(np.fft.fftfreq(256, 1 / 24), 0) / scale
    spectrum = np.fft.fft2(spectrogram, (size, 256)) * v**2 * np.exp(1 - v**2)
    sweeps = [temporal * (sign * np.fft.fftfreq(size) > 0) for sign in (1, -1)]
    outputs = [
        np.fft.ifft2(spectrum * sweep[:, None])[: len(spectrogram), :128] for sweep in sweeps
    ]
    return np.abs(outputs).mean(axis=(0, 2)) / np.abs(temporal).max()


def test_agrees_with_the_toolbox(data):
    reference = np.load(data / "nsl/reference.npz")
    theirs = reference["modulation"].reshape(8, 2, 16, -1).mean(axis=1)
    ours = modulation_energy(reference["spectrogram"]).reshape(-1, 16, 8)
    np.testing.assert_allclose(np.r_[RATES, SCALES], np.r_[reference["rates"], reference["scales"]])
    for rate in np.flatnonzero(RATES > 0.6):
        for scale in range(1, 7):
            assert np.corrcoef(ours[:, rate, scale], theirs[scale, rate])[0, 1] >= 0.98


@pytest.mark.parametrize("seconds", [0.3, 41])
def test_equals_its_plain_twin_within_and_across_blocks(seconds):
    rng = np.random.default_rng(0)
    loudness = np.repeat(rng.random(int(seconds * 10)) ** 2, 1600)
    spectrogram = np.cbrt(auditory_spectrogram(loudness * rng.normal(size=len(loudness)), 16_000))
    ours = modulation_energy(spectrogram).reshape(-1, 16, 8)
    for rate, scale in [(0, 0), (4, 7), (8, 2), (13, 5), (15, 3)]:
        plain = plain_energy(spectrogram, RATES[rate], SCALES[scale])
        assert np.abs(ours[:, rate, scale] - plain).max() < 0.04 * plain.max()
        assert np.linalg.norm(ours[:, rate, scale] - plain) < 0.03 * np.linalg.norm(plain)


@pytest.mark.parametrize(("rate", "scale", "sweep"), [(5, 3, 1), (9, 6, -1), (13, 4, 1)])
def test_a_moving_ripple_excites_its_own_filter(rate, scale, sweep):
    seconds, octaves = np.arange(1500)[:, None] / 125, np.arange(128) / 24
    ripple = np.cos(2 * np.pi * (RATES[rate] * seconds + sweep * SCALES[scale] * octaves))
    energy = modulation_energy(ripple)[750]
    assert energy.argmax() == 8 * rate + scale
    assert energy.max() == pytest.approx(1 / 4, rel=0.1)  # half the amplitude, in one sweep of two


@pytest.mark.parametrize("frames", [0, 1, 300])
def test_silence_of_any_length_gives_zero(frames):
    np.testing.assert_array_equal(
        modulation_energy(np.zeros((frames, 128))), np.zeros((frames, 128))
    )


def test_refuses_a_transposed_spectrogram():
    with pytest.raises(InputError, match=r"\(time, 128\)"):
        modulation_energy(np.ones((128, 300)))
