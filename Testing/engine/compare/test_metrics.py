import math

import numpy as np
import pytest
from scipy import ndimage

from ctaseg.compare import metrics


def blob(seed):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(20, 28, 24)), 2.5)
    return field > np.quantile(field, 0.75)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(4))
def test_metrics_agree_with_monai(seed):
    import torch

    try:
        from monai import metrics as monai
    except AttributeError as error:  # it uses parts of TorchScript that the newest torch lacks
        pytest.skip(f"MONAI does not load with torch {torch.__version__}: {error}")
    first, second, spacing = blob(seed), blob(seed + 10) | np.roll(blob(seed), 2, 1), (2.5, 0.6, 0.9)
    pair = [torch.from_numpy(mask[None, None]).float() for mask in (first, second)]
    assert metrics.dice(first, second) == pytest.approx(float(monai.compute_dice(*pair)), abs=1e-6)
    assert metrics.iou(first, second) == pytest.approx(float(monai.compute_iou(*pair)), abs=1e-6)
    for ours, percentile in ((metrics.hausdorff, None), (metrics.hd95, 95)):
        expected = monai.compute_hausdorff_distance(*pair, True, percentile=percentile, spacing=spacing)
        assert ours(first, second, spacing) == pytest.approx(float(expected), abs=1e-4)


def test_cl_dice_sees_a_lost_length_and_not_a_thinner_wall():
    thick, thin, half = np.zeros((3, 200, 9, 9), bool)
    thick[:, 1:8, 1:8], thin[:, 3:6, 3:6], half[:100, 1:8, 1:8] = True, True, True
    assert metrics.cl_dice(thick, thin) == 1
    assert metrics.cl_dice(thick, half) == pytest.approx(2 / 3, abs=0.02)


def test_cl_dice_of_a_huge_mask_is_as_on_its_full_grid(monkeypatch):
    whole = np.pad(np.ones((200, 13, 13), bool), 1)
    half = whole & (np.arange(202) < 101)[:, None, None]
    exact = metrics.cl_dice(whole, half)
    monkeypatch.setattr(metrics, "MOST_THINNED_VOXELS", 10_000)
    assert metrics.cl_dice(whole, half) == pytest.approx(exact, abs=0.01)


def test_cl_dice_of_a_shape_that_thinning_erases_is_still_one_with_itself():
    cube = np.pad(np.ones((4, 4, 4), bool), 1)
    assert metrics.cl_dice(cube, cube) == 1


def test_an_empty_mask_scores_zero_and_has_no_distance():
    empty = np.zeros_like(full := blob(0))
    assert metrics.dice(full, empty) == metrics.iou(empty, full) == metrics.cl_dice(full, empty) == 0
    assert math.isnan(metrics.hausdorff(full, empty, 1))
    assert math.isnan(metrics.dice(empty, empty))
