"""Small CT volumes with known content, and DICOM series made of them."""

from itertools import permutations, product

import numpy as np
from hypothesis import strategies as st
from pydicom import Dataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid
from scipy.spatial.transform import Rotation

from ctaseg.images.volume import Volume

AXIS_ORDERS = list(product(permutations(range(3)), product((1, -1), repeat=3)))


def small_ct(shape=(12, 20, 24), spacing=(2.5, 0.7, 0.9), vessel_hu=400, seed=0):
    """A noisy body in air, with a bright vessel left of its middle."""
    _, y, x = np.meshgrid(*(np.linspace(-1, 1, size) for size in shape), indexing="ij")
    radius = np.hypot(x, y)
    hu = np.select([np.hypot(x - 0.3, y) < 0.2, radius < 0.7, radius < 0.9], [vessel_hu, 50, -100], -1000)
    hu = hu + np.random.default_rng(seed).normal(0, 12, shape)
    return Volume.axial(hu.clip(-1024).astype(np.int16), spacing, (-10, -20, 30))


def reordered(volume, order, flips):
    """The same anatomy, stored another way."""
    turned = Volume(volume.array.transpose(order), volume.affine[:, [*order, 3]])
    return turned.crop(tuple(slice(None, None, flip) for flip in flips))


@st.composite
def affines(draw):
    """Any orientation, handedness, spacing and origin."""

    def three(low, high):
        return draw(st.tuples(*[st.floats(low, high, allow_subnormal=False)] * 3))

    affine = np.eye(4)
    turn = Rotation.from_euler("xyz", three(-180, 180), degrees=True).as_matrix()
    affine[:3, :3] = turn * three(0.3, 5) * (draw(st.sampled_from([1, -1])), 1, 1)
    affine[:3, 3] = three(-1500, 1500)
    return affine


def assert_same_anatomy(found, expected, atol=1e-3):
    found = found.oriented_like(expected.affine)
    np.testing.assert_allclose(found.affine, expected.affine, atol=atol)
    np.testing.assert_array_equal(found.array, expected.array)


def decimals(values):
    return [f"{value:.6f}" for value in values]


def ct_slices(volume, **attributes):
    """One dataset for each slice, stored as most scanners do: unsigned, with an intercept of -1024."""
    series, directions = generate_uid(), volume.affine[:3, :3] / volume.spacing
    datasets = []
    for index, plane in enumerate(volume.array):
        dataset = Dataset()
        dataset.set_pixel_data((plane + 1024).astype(np.uint16), "MONOCHROME2", 16)
        dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        standard = {
            "SOPClassUID": CTImageStorage,
            "Modality": "CT",
            "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
            "PatientName": "Doe^Jane",
            "PatientID": "P4711",
            "StudyInstanceUID": "1.2.3.4",
            "FrameOfReferenceUID": "1.2.3.5",
            "SeriesInstanceUID": series,
            "SeriesNumber": 1,
            "InstanceNumber": index + 1,
            "ImagePositionPatient": decimals(volume.to_lps((index, 0, 0))),
            "ImageOrientationPatient": decimals([*directions[:, 2], *directions[:, 1]]),
            "PixelSpacing": decimals(volume.spacing[1:]),
            "RescaleSlope": 1,
            "RescaleIntercept": -1024,
        }
        dataset.update(standard | attributes)
        datasets.append(dataset)
    return datasets


def save_slices(datasets, folder, name="IM{:04}"):
    folder.mkdir(parents=True, exist_ok=True)
    for index, dataset in enumerate(datasets):
        dataset.save_as(folder / name.format(index), enforce_file_format=True)
    return folder


def codes(scan):
    return [finding.code for finding in scan.findings]
