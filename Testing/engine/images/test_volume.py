from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from ctaseg.images.resample import axial_grid, binned, corners, resample, resample_labels, sample
from ctaseg.images.volume import Volume

SLOPE = np.array([3.0, -2.0, 5.0])


def triples(low, high):
    return st.tuples(*[st.floats(low, high)] * 3)


@st.composite
def ramps(draw):
    """Volumes of any orientation whose values are one linear function of the patient's coordinates."""
    turn = Rotation.from_euler("xyz", draw(triples(-20, 20)), degrees=True).as_matrix()
    flips = draw(st.tuples(*[st.sampled_from([-1, 1])] * 3))
    order = list(draw(st.sampled_from(list(permutations(range(3))))))
    affine = np.eye(4)
    affine[:3, :3], affine[:3, 3] = turn[:, order] * flips * draw(triples(0.8, 2)), draw(triples(-200, 200))
    grid = Volume(np.empty((24, 26, 28)), affine)
    return grid.with_array(ramp_on(grid))


def ramp_on(grid):
    return (grid.to_lps(np.moveaxis(np.indices(grid.shape), 0, -1)) @ SLOPE).astype(np.float32)


@given(ramps())
def test_reorienting_moves_no_voxel_and_can_be_undone(volume):
    standard = volume.standard()
    assert np.allclose(standard.array, ramp_on(standard), atol=0.01)
    assert (standard.affine[[2, 1, 0], [0, 1, 2]] / standard.spacing > 0.7).all()
    assert standard.oriented_like(volume.affine).same_grid(volume)


@given(ramps())
def test_cropping_and_binning_keep_values_in_place(volume):
    for part in (volume.crop(np.s_[3:20:2, ::-1, 5:]), binned(volume, 4.0)):
        assert np.allclose(part.array, ramp_on(part), atol=0.01)


@given(ramps())
def test_resampling_and_sampling_agree_with_the_patients_coordinates(volume):
    middle = corners(volume).mean(axis=0)
    resampled = resample(volume, axial_grid(middle, 2.0, margin_mm=4))
    assert np.allclose(resampled.array, ramp_on(resampled), atol=0.02)
    assert sample(volume, [middle, middle + 500]) == pytest.approx([middle @ SLOPE, -1000], abs=0.02)


@given(ramps())
def test_labels_of_a_reoriented_crop_return_to_their_voxels(volume):
    labels = np.zeros(volume.shape, np.uint8)
    labels[4:9, 5:20, 7:11] = np.arange(1, 5)
    crop = volume.with_array(labels).crop(np.s_[2:12, 5:22, 1:11]).standard()
    assert np.array_equal(resample_labels(crop, volume).array, labels)


def test_slicers_matrix_is_converted_to_lps():
    volume = Volume.from_ijk_to_ras(np.zeros((2, 3, 4)), np.diag([1, 2, 3, 1]))
    assert volume.to_lps((1, 2, 3)) == pytest.approx((-3, -4, 3))
    assert np.array_equal(volume.ijk_to_ras, np.diag([1, 2, 3, 1]))


@pytest.mark.parametrize("move", [resample, resample_labels])
def test_resampling_by_slabs_leaves_no_seams(monkeypatch, move):
    source = Volume.axial(np.random.default_rng(0).integers(0, 9, (9, 12, 14), np.uint8), (2.1, 1.0, 1.3))
    turned = np.eye(4)
    turned[:3, :3], turned[:3, 3] = 0.7 * Rotation.from_rotvec((0.1, 0.2, 0.3)).as_matrix(), (-6, -1, 0)
    grid = Volume(np.zeros((40, 15, 16)), source.affine @ turned)
    whole = move(source, grid).array
    monkeypatch.setattr("ctaseg.images.resample._SLAB_VOXELS", 1)
    assert np.allclose(move(source, grid).array, whole, atol=1e-3)
    assert len(np.unique(whole)) > 8
