import numpy as np
import pytest

from ctaseg_training.simulation.aorta.phantom import dissection_phantom
from ctaseg_training.simulation.heart.phantom import coronary_phantom


def rescanned(scan, labels, count):
    """One body with new noise each time, which is far cheaper than new bodies."""
    noises = np.random.default_rng(0).integers(-9, 10, (count, *scan.shape), np.int16)
    return [(scan.with_array(np.maximum(scan.array + noise, -1024)), labels) for noise in noises]


@pytest.fixture(scope="session")
def aortas():
    return rescanned(*dissection_phantom(0, (4.5, 3.5, 3.5)), 3)


@pytest.fixture(scope="session")
def hearts():
    return rescanned(*coronary_phantom(0, 1.5), 3)
