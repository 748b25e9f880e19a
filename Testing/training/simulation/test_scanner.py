import numpy as np
import pytest

from ctaseg_training.simulation.scanner import moved


@pytest.fixture
def vessel():
    rows, columns = np.ogrid[-24:24, -24:24]
    return np.repeat(400 * np.exp(-(rows**2 + columns**2) / 8, dtype=np.float32)[None], 4, axis=0)


def test_a_heart_at_rest_is_seen_as_it_is(vessel):
    np.testing.assert_allclose(moved(np.random.default_rng(0), vessel, 0), vessel, atol=0.01)


def test_motion_smears_a_vessel_and_casts_shadows_but_keeps_its_contrast(vessel):
    seen = moved(np.random.default_rng(0), vessel, 12)
    assert seen.max() < 0.9 * vessel.max() and seen.min() < -10
    assert seen.sum() == pytest.approx(vessel.sum(), rel=0.1)
