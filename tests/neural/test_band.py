import mne
import numpy as np
import pytest
from heschl.errors import InputError
from heschl.neural.band import high_frequency_band
from scipy.interpolate import CubicSpline
from scipy.signal import fftconvolve, firwin


def raw_of(volts, sfreq):
    return mne.io.RawArray(volts, mne.create_info(len(volts), sfreq, "ecog"), verbose="error")


def morlet(raw, band=(60, 120), rate=125):
    """MNE's transform, low-passed and read at the frames' times."""
    sfreq, centres = raw.info["sfreq"], np.arange(band[0], band[1] + 1.0)
    kernel = firwin(2 * int(16 * sfreq / rate) + 1, rate / 2, fs=sfreq)
    for channel in raw.get_data():
        wavelets = mne.time_frequency.tfr_array_morlet(
            channel[None, None], sfreq, centres, 10.67, output="complex", verbose="error"
        )
        amplitude = fftconvolve(abs(wavelets[0, 0]).mean(axis=0), kernel, "same")
        yield CubicSpline(raw.times, amplitude / np.sqrt(sfreq))


def assert_agrees(raw, **options):
    ours = high_frequency_band(raw, **options)
    inner = ours.sel(time=slice(0.5, raw.times[-1] - 0.5))  # MNE pads the ends with zeros
    for column, theirs in zip(inner.values.T, morlet(raw, **options), strict=True):
        assert np.corrcoef(column, theirs(inner.time))[0, 1] >= 0.999
        assert column.mean() == pytest.approx(theirs(inner.time).mean(), rel=0.01)


@pytest.mark.parametrize(
    ("sfreq", "options"),
    [(512, {}), (2048, {}), (1000, {"band": (70, 150), "rate": 100}), (512, {"band": (13, 30)})],
)
def test_agrees_with_morlet(sfreq, options):
    volts = np.random.default_rng(0).normal(0, 1e-6, (2, 40 * sfreq))
    volts[1] = volts[1].cumsum()
    assert_agrees(raw_of(volts, sfreq), **options)


@pytest.mark.parametrize("name", ["ecog", "seeg"])
def test_agrees_with_morlet_on_real_recordings(data, name):
    assert_agrees(mne.io.read_raw(data / f"ieeg/{name}.edf", verbose="error").crop(0, 8))


def test_an_offset_changes_nothing_even_at_the_ends():
    volts = np.random.default_rng(1).normal(0, 1e-6, (1, 5120))
    plain, shifted = (high_frequency_band(raw_of(volts + offset, 512)) for offset in (0, 5))
    assert plain.shape == (1250, 1)
    np.testing.assert_allclose(shifted, plain, rtol=1e-3)


def test_threads_change_nothing(monkeypatch):
    raw, found = raw_of(np.random.default_rng(1).normal(0, 1e-6, (9, 5120)), 512), []
    for threads in 1, 3, 8:
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        found.append(high_frequency_band(raw).values)
    np.testing.assert_array_equal(found[1:], [found[0]] * 2)


def test_refusals():
    with pytest.raises(InputError, match="256 Hz, too low .* 107 Hz or below"):
        high_frequency_band(raw_of(np.ones((1, 999)), 256))
    volts = np.random.default_rng(1).normal(size=(2, 999))
    volts[0, 500] = np.nan
    with pytest.raises(InputError, match="NaN"):
        high_frequency_band(raw_of(volts, 512))
