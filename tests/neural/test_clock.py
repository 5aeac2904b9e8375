import numpy as np
import pytest
from heschl.errors import InputError
from heschl.neural.clock import fit_clock, marker_clocks
from heschl.study.model import Block
from heschl.study.sidecars import read_events

ONSETS = 30.0 * np.arange(13)
KINDS = ["music", "speech"] * 6 + ["music"]
BLOCKS = [Block(onset=o, duration=30, trial_type=k) for o, k in zip(ONSETS, KINDS, strict=True)]
TRUE = 4.25 + ONSETS * (1 + 190e-6)


def clocks(onsets, kinds=KINDS):
    rows = [{"onset": o, "trial_type": k} for o, k in zip(onsets, kinds, strict=True)]
    return marker_clocks(BLOCKS, [{"onset": 0.1, "trial_type": "start task"}, *rows], "events.tsv")


@pytest.mark.parametrize("error", [0.016, -0.05, 0.7, 12, -45])
@pytest.mark.parametrize("marker", [0, 1, 6, 12])
def test_one_wrong_marker_does_not_move_the_clock(marker, error):
    (clock,) = clocks(TRUE + error * (np.arange(13) == marker))
    np.testing.assert_allclose(clock.at(ONSETS), TRUE, atol=1e-6)


def test_random_clocks_are_recovered():
    rng = np.random.default_rng(0)
    for _ in range(200):
        true = rng.uniform(0, 100) + ONSETS * (1 + rng.uniform(-1e-3, 1e-3))
        marked = true + rng.normal(0, 0.001, 13)
        marked[rng.integers(13)] += rng.choice([-1, 1]) * rng.uniform(0.02, 5)
        assert abs(fit_clock(ONSETS, marked, "").at(ONSETS) - true).max() < 0.003


def test_markers_on_a_coarse_grid_all_count():
    for marked in (ONSETS + 0.0625 * (ONSETS > 300), ONSETS + 0.0625 * (ONSETS > 60)):
        assert fit_clock(ONSETS, marked, "").used.all()


@pytest.mark.parametrize("lost", [0, 5, 12])
def test_a_missing_marker(lost):
    (clock,) = clocks(np.delete(TRUE, lost), np.delete(KINDS, lost))
    assert clock.offset == pytest.approx(4.25)


def test_a_false_start_and_a_second_showing():
    assert clocks([1.0, *TRUE], ["MUSIC", *KINDS])[0].offset == pytest.approx(4.25)
    offsets = [clock.offset for clock in clocks([*TRUE, *TRUE + 500], KINDS * 2)]
    assert offsets == pytest.approx([4.25, 504.25])


@pytest.mark.parametrize(
    "marked",
    [
        TRUE + np.random.default_rng(0).normal(0, 0.5, 13),
        TRUE + 0.5 * (ONSETS > 300),
        TRUE + 9 * (ONSETS > 150),
        TRUE * 25 / 24,
        TRUE * 1000,
    ],
    ids=["scatter", "late pause", "long pause", "other frame rate", "milliseconds"],
)
def test_markers_that_fit_no_line_stop_the_run(marked):
    with pytest.raises(InputError, match="events.tsv: the markers fit no line"):
        clocks(marked)
    with pytest.raises(InputError, match="events.tsv"):
        clocks(np.delete(marked, 3), np.delete(KINDS, 3))


def test_ambiguous_markers_are_refused():
    with pytest.raises(InputError, match="in several"):
        clocks(TRUE[:11], KINDS[:11])


def test_every_real_clock_fits(data):
    files = sorted(data.glob("ds003688/sub-*/*/ieeg/*film*events.tsv"))
    assert len(files) > 35
    for path in files:
        (clock,) = marker_clocks(BLOCKS, read_events(path), path)
        assert -20 < clock.drift_ppm < 210 and abs(clock.residual).max() < 0.05, path
