import pytest
import torch

from ctaseg_training.losses import by_its_size


def blob(voxels):
    return (torch.arange(40**3) < voxels).view(1, 40, 40, 40)


def cost(thought, held):
    return float(by_its_size(blob(thought) * 24.0 - 12, blob(held), least_voxels=100))


def test_a_small_thing_costs_about_as_much_as_a_large_one_whether_missed_or_made_up():
    assert cost(2000, 2000) < 0.01
    for wrong in (cost(0, 2000), cost(2000, 0), cost(20_000, 0)):
        assert wrong == pytest.approx(cost(0, 20_000), rel=0.06)
