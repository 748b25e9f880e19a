import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given

from ctaseg.errors import InputError
from ctaseg.images.resample import sample
from ctaseg.images.volume import Volume
from ctaseg.scans import Selection, read_scan
from support.ct_files import (
    AXIS_ORDERS,
    affines,
    assert_same_anatomy,
    codes,
    ct_slices,
    decimals,
    reordered,
    save_slices,
    small_ct,
)

CT = small_ct()


def ramp(points):
    return points @ [3.0, 20.0, 10.0]


def ramp_slices(affine, indices):
    """Slices whose every pixel tells where it lies."""
    grid = Volume(np.empty((max(indices) + 1, 40, 12)), affine)
    values = ramp(grid.to_lps(np.moveaxis(np.indices(grid.shape), 0, -1))).round().astype(np.int16)
    slices = ct_slices(grid.with_array(values))
    return [slices[index] for index in indices], grid


def test_all_48_axis_orders_give_the_same_anatomy(tmp_path):
    cube = small_ct((3, 4, 5))
    for number, (order, flips) in enumerate(AXIS_ORDERS):
        folder = save_slices(ct_slices(reordered(cube, order, flips)), tmp_path / str(number))
        assert_same_anatomy(read_scan(folder).volume, cube)


@given(affine=affines())
def test_any_orientation_spacing_and_origin_comes_back(tmp_path_factory, affine):
    volume = Volume(CT.array[:4], affine)
    scan = read_scan(save_slices(ct_slices(volume), tmp_path_factory.mktemp("oblique")))
    assert_same_anatomy(scan.volume, volume)
    assert not scan.findings


def test_positions_decide_over_names_numbers_and_the_thickness_tag(tmp_path):
    slices = ct_slices(CT, SliceThickness=5, SpacingBetweenSlices=7, InstanceNumber=1)
    order = np.random.default_rng(0).permutation(len(slices))
    scan = read_scan(save_slices([slices[index] for index in order], tmp_path))
    assert_same_anatomy(scan.volume, CT)
    assert [int(file.name[2:]) for file in scan.dicom_files] == order.argsort().tolist()


def test_positions_rounded_to_one_decimal_are_not_resampled(tmp_path):
    slices = ct_slices(volume := small_ct(spacing=(0.625, 0.7, 0.7)))
    for dataset in slices:
        dataset.ImagePositionPatient = [round(mm, 1) for mm in dataset.ImagePositionPatient]
    scan = read_scan(save_slices(slices, tmp_path))
    assert_same_anatomy(scan.volume, volume, atol=0.01)
    assert not scan.findings


@pytest.mark.parametrize("degrees", [14, -25])
@pytest.mark.parametrize("indices", [range(10), [0, 1, 2, 3, 5, 7, 9]])
def test_tilted_slices_keep_their_true_places_on_a_grid_with_right_angles(tmp_path, degrees, indices):
    affine, angle = Volume.axial(CT.array, (2, 0.7, 0.9)).affine, np.radians(degrees)
    affine[:3, 1] = 0.7 * np.array([0, np.cos(angle), -np.sin(angle)])
    slices, grid = ramp_slices(affine, indices)
    scan = read_scan(save_slices(slices, tmp_path))
    points = grid.to_lps([(k, j, 5) for k in range(10) for j in range(6, 34)])
    np.testing.assert_allclose(sample(scan.volume, points), ramp(points), atol=1.5)
    assert scan.volume.contains(grid.to_lps([(0, 0, 0), (0, 39, 0), (9, 0, 11), (9, 39, 11)])).all()
    directions = scan.volume.affine[:3, :3] / scan.volume.spacing
    np.testing.assert_allclose(directions.T @ directions, np.eye(3), atol=1e-5)
    assert f"tilted by {abs(degrees)} degrees" in scan.findings[0].message


@pytest.mark.parametrize("name", ["shear-without-tilt-tag", "uneven-gaps"])
def test_real_irregular_slices_are_found_at_their_own_positions(data, name):
    scan = read_scan(data / "formats/geometry" / name)
    for file in scan.dicom_files:
        image = sitk.ReadImage(file)
        pixels = [(i, j, 0) for i in range(150, 350, 10) for j in range(150, 350, 10)]
        points = np.array([image.TransformIndexToPhysicalPoint(pixel) for pixel in pixels])
        expected, down = np.array([image[pixel] for pixel in pixels]), scan.volume.affine[:3, 1]
        # Interpolation smooths the noise, so look for the best fit among shifts by half a pixel.
        errors = [
            np.abs(sample(scan.volume, points + shift * down) - expected).mean() for shift in (0, -0.5, 0.5)
        ]
        assert errors[0] < min(errors[1:])
    assert scan.description["resampled"]


def test_a_missing_stretch_is_named(data):
    scan = read_scan(data / "formats/geometry/uneven-gaps")
    assert scan.volume.shape[0] == 5
    assert "between z = 28.1 and 38.1 mm" in scan.findings[-1].message


def test_a_lasting_change_of_spacing_is_resampled_and_not_called_missing(tmp_path):
    slices, grid = ramp_slices(Volume.axial(CT.array, (1, 0.7, 0.9)).affine, [0, 2, 4, 6, 8, 13, 18, 23, 28])
    scan = read_scan(save_slices(slices, tmp_path))
    points = grid.to_lps([(k, 9, 5) for k in range(29)])
    np.testing.assert_allclose(sample(scan.volume, points), ramp(points), atol=1)
    assert codes(scan) == ["uneven-slices"]


def test_a_wide_gap_is_not_filled_with_a_blend_of_its_two_ends(tmp_path):
    slices = ct_slices(CT)
    scan = read_scan(save_slices(slices[:3] + slices[9:], tmp_path))
    np.testing.assert_array_equal(scan.volume.array, CT.array[[0, 1, 2, 2, 2, 2, 9, 9, 9, 9, 10, 11]])
    assert "missing-slices" in codes(scan)


def test_repeated_positions_are_refused(data):
    with pytest.raises(InputError, match="repeated slice positions"):
        read_scan(data / "formats/geometry/not-a-volume")


@pytest.mark.parametrize(
    "fault", [{"ImagePositionPatient": ""}, {"ImageOrientationPatient": [0] * 6}, {"PixelSpacing": [0, 0]}]
)
def test_an_unusable_position_is_refused_by_file(tmp_path, fault):
    slices = ct_slices(CT)
    slices[4].update(fault)
    with pytest.raises(InputError, match=r"no usable position.*IM0004"):
        read_scan(save_slices(slices, tmp_path))


def test_series_past_the_limit_are_refused_from_their_headers(tmp_path):
    with pytest.raises(InputError, match="60000 x 60000 x 12 voxels; the limit"):
        read_scan(save_slices(ct_slices(CT, Rows=60000, Columns=60000), tmp_path))
    slices = ct_slices(CT, Rows=512, Columns=512)
    slices[-1].ImagePositionPatient = decimals([-10, -20, 90000])
    with pytest.raises(InputError, match="With its gaps filled"):
        read_scan(save_slices(slices, tmp_path))


def test_enhanced_multi_frame_ct_has_its_geometry_and_rescaling(data):
    path = data / "formats/encodings/eCT_Supplemental.dcm"
    scan = read_scan(path)
    np.testing.assert_allclose(scan.volume.spacing, (10, 0.388672, 0.388672))
    first_frame = round(scan.volume.to_index((99.5, -301.5, -159))[0])
    np.testing.assert_allclose(scan.volume.to_lps((first_frame, 1, 1)), (99.111328, -301.111328, -159))
    stored = pydicom.dcmread(path).pixel_array.astype(int)
    np.testing.assert_array_equal(scan.volume.array[[first_frame, 1 - first_frame]], stored - 1024)
    assert scan.dicom_files == [path]


def test_a_given_spacing_replaces_the_headers_and_is_recorded(tmp_path):
    scan = read_scan(save_slices(ct_slices(CT), tmp_path), Selection(spacing=(0.4, 0.5, 0.6)))
    assert_same_anatomy(scan.volume, Volume.axial(CT.array, (0.6, 0.5, 0.4), (-10, -20, 30)))
    assert (codes(scan), scan.description["spacing_given"]) == (["spacing-given"], [0.4, 0.5, 0.6])
    with pytest.raises(InputError, match="three positive numbers"):
        read_scan(tmp_path, Selection(spacing=(0.4, 0, float("nan"))))
