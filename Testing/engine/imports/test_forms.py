"""Each form of export, made to its standard or with the faults that workstations are known for."""

import json
import shutil
import zlib
from dataclasses import replace
from pkgutil import resolve_name

import numpy as np
import pytest
from pydicom import Dataset, dcmread, uid
from pydicom.encaps import encapsulate
from skimage.measure import marching_cubes

from ctaseg.compare.metrics import dice
from ctaseg.errors import InputError
from ctaseg.exports import export
from ctaseg.images.files import write_image
from ctaseg.images.volume import Volume, swap_lps_ras
from ctaseg.imports import FrameMismatch, read_other
from ctaseg.labels import Task
from ctaseg.results.folder import write_result
from ctaseg.scans import Scan
from support.cases import as_dicom, assert_same_place, dissection, unmeasured
from support.ct_files import codes, ct_slices, save_slices

CT, LABELS = dissection()
TRUE = LABELS.with_array((LABELS.array == 1).astype(np.uint8))


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    return as_dicom(CT, tmp_path_factory.mktemp("ct"))


@pytest.fixture(scope="module")
def ours(scan, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ours")
    export(unmeasured(LABELS), scan, ["seg", "rtstruct", "stl"], folder)
    return folder


def saved(dataset, path):
    dataset.save_as(path, enforce_file_format=True)
    return path


def item(**attributes):
    dataset = Dataset()
    dataset.update(attributes)
    return dataset


def mesh(value):
    indices, triangles, _, _ = marching_cubes(LABELS.array == value, 0.5)
    return LABELS.to_lps(indices), triangles


def test_one_object_for_each_segment_is_read_from_a_folder_or_a_zip(tmp_path, scan):
    for value in (1, 2, 3):
        export(
            unmeasured(LABELS.with_array(LABELS.array * (LABELS.array == value))),
            scan,
            "seg",
            tmp_path / f"x/{value}",
        )
    shutil.copytree(scan.dicom_files[0].parent, tmp_path / "x/ct")
    (tmp_path / "x/Thumbs.db").write_bytes(b"junk")
    for path in (tmp_path / "x", shutil.make_archive(tmp_path / "導出 ä", "zip", tmp_path / "x")):
        other = read_other(path, scan)
        assert (other.task, other.findings) == (Task.TBAD, [])
        assert_same_place(other.labels, LABELS)


@pytest.mark.parametrize(
    "missing", ["PlaneOrientationSequence", "PixelMeasuresSequence", "PlanePositionSequence"]
)
def test_a_sloppy_seg_takes_what_it_lacks_from_the_scan(tmp_path, ours, scan, missing):
    seg = dcmread(ours / "segmentation.dcm")
    seg.SegmentSequence[0].SegmentAlgorithmName = ""
    for group in [*seg.SharedFunctionalGroupsSequence, *seg.PerFrameFunctionalGroupsSequence]:
        group.pop(missing, None)
        for derivation in group.get("DerivationImageSequence", []):
            derivation.SourceImageSequence[0].ReferencedFrameNumber = 0
    path = saved(seg, tmp_path / "sloppy")
    assert_same_place(read_other(path, scan).labels, LABELS)
    with pytest.raises(InputError, match=r"'sloppy'.*DICOM series"):
        read_other(path, CT)


def test_a_seg_that_states_its_thickness_for_its_spacing_has_no_stripes(tmp_path, ours, scan):
    seg = dcmread(ours / "segmentation.dcm")
    measures = seg.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0]
    measures.SliceThickness = measures.SpacingBetweenSlices = 3
    assert_same_place(read_other(saved(seg, tmp_path / "thick.dcm"), scan).labels, LABELS)


def test_a_seg_with_deflated_frames_is_read(tmp_path, ours, scan):
    seg = dcmread(ours / "segmentation.dcm")
    bits = np.unpackbits(np.frombuffer(seg.PixelData, np.uint8), bitorder="little")
    frames = bits[: seg.NumberOfFrames * seg.Rows * seg.Columns].reshape(seg.NumberOfFrames, -1)
    seg.PixelData = encapsulate([zlib.compress(np.packbits(f, bitorder="little"), wbits=-15) for f in frames])
    seg.file_meta.TransferSyntaxUID = uid.JPEGLSLossless  # pydicom cannot write the newer syntax
    content = saved(seg, tmp_path / "a.dcm").read_bytes()
    (tmp_path / "a.dcm").write_bytes(content.replace(uid.JPEGLSLossless.encode(), b"1.2.840.10008.1.2.8.1\0"))
    assert_same_place(read_other(tmp_path / "a.dcm", scan).labels, LABELS)


@pytest.mark.parametrize("name", ["segmentation.dcm", "rtstruct.dcm"])
def test_an_export_of_thick_slices_fills_the_thin_ones_of_another_reconstruction(ours, name):
    affine = CT.affine @ np.diag([1 / 3, 1, 1, 1])
    affine[:3, 3] = CT.to_lps([-1 / 3, 0, 0])
    thin = Volume(np.repeat(CT.array, 3, axis=0), affine)
    np.testing.assert_array_equal(
        read_other(ours / name, thin).labels.array, np.repeat(LABELS.array, 3, axis=0)
    )


def test_an_rtstruct_needs_no_scan(ours):
    labels = read_other(ours / "rtstruct.dcm", None).labels
    expected = np.count_nonzero(LABELS.array) * LABELS.voxel_ml
    assert np.count_nonzero(labels.array) * labels.voxel_ml == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("keyword", "kind"), [("LongTrianglePointIndexList", "<u4"), ("TrianglePointIndexList", "<u2")]
)
def test_a_surface_segmentation_counts_its_points_from_one(tmp_path, ours, scan, keyword, kind):
    dataset = dcmread(ours / "segmentation.dcm", stop_before_pixels=True)
    dataset.SOPClassUID = uid.SurfaceSegmentationStorage
    dataset.SurfaceSequence = []
    for value, segment in enumerate(dataset.SegmentSequence, start=1):
        points, triangles = mesh(value)
        segment.ReferencedSurfaceSequence = [item(ReferencedSurfaceNumber=value)]
        surface = item(
            SurfaceNumber=value,
            SurfacePointsSequence=[item(PointCoordinatesData=points.astype("<f4").tobytes())],
            SurfaceMeshPrimitivesSequence=[item(**{keyword: (triangles + 1).astype(kind).tobytes()})],
        )
        dataset.SurfaceSequence.append(surface)
    assert_same_place(read_other(saved(dataset, tmp_path / "surface.dcm"), scan).labels, LABELS)


def write_obj(path, meshes, comment=""):
    lines, count = [f"# {comment}"], 0
    for name, (points, triangles) in meshes.items():
        lines += [f"o {name}", *("v {} {} {}".format(*point) for point in points)]
        lines += ["f {0}//{0} {1}//{1} {2}//{2}".format(*corners) for corners in triangles + count + 1]
        count += len(points)
    path.write_text("\n".join(lines))
    return path


def test_the_objects_of_an_obj_file_keep_their_names(tmp_path, scan):
    path = write_obj(tmp_path / "all.obj", {"TL": mesh(1), "FL": mesh(2), "Thrombus": mesh(3)})
    assert_same_place(read_other(path, scan).labels, LABELS)


@pytest.mark.parametrize(
    ("ending", "writer"),
    [
        ("stl", "vtkIOGeometry:vtkSTLWriter"),
        ("ply", "vtkIOPLY:vtkPLYWriter"),
        ("vtp", "vtkIOXML:vtkXMLPolyDataWriter"),
    ],
)
def test_a_surface_is_named_by_its_file(tmp_path, scan, ending, writer):
    reader, writer = (
        resolve_name("vtkmodules.vtkIOGeometry:vtkOBJReader")(),
        resolve_name(f"vtkmodules.{writer}")(),
    )
    points, triangles = mesh(1)
    text = [*("v {} {} {}".format(*p) for p in points), *("f {} {} {}".format(*t) for t in triangles + 1), ""]
    (tmp_path / "a.obj").write_text("\n".join(text))
    reader.SetFileName(str(tmp_path / "a.obj"))
    writer.SetInputConnection(reader.GetOutputPort())
    writer.SetFileName(str(tmp_path / f"Jörg true lumen.{ending}"))
    writer.Write()
    assert_same_place(read_other(tmp_path / f"Jörg true lumen.{ending}", scan).labels, TRUE)


def test_tubes_that_overlap_and_triangles_that_face_either_way_give_a_solid(tmp_path, scan):
    (points, triangles), (outer, around) = mesh(1), marching_cubes(LABELS.array > 0, 0.5)[:2]
    nested = np.vstack([points, LABELS.to_lps(outer)]), np.vstack([triangles, around + len(points)])
    found = read_other(write_obj(tmp_path / "TL.obj", {"TL": nested}), scan).labels
    np.testing.assert_array_equal(found.array, LABELS.array > 0)
    triangles[::3] = triangles[::3, ::-1]
    assert_same_place(
        read_other(write_obj(tmp_path / "TL.obj", {"TL": (points, triangles)}), scan).labels, TRUE
    )


def test_a_surface_with_open_ends_is_filled(tmp_path, scan):
    points, triangles = mesh(1)
    height = CT.to_index(points)[triangles, 0]
    tube = triangles[((height > 0.9) & (height < 21.1)).all(axis=1)]
    found = read_other(write_obj(tmp_path / "TL.obj", {"TL": (points, tube)}), scan).labels
    assert dice(found.array[2:21] > 0, TRUE.array[2:21] > 0) > 0.99


@pytest.mark.parametrize(("comment", "told"), [("SPACE=RAS", False), ("", True)])
def test_a_surface_in_ras_is_turned_and_the_user_told_if_it_was_inferred(tmp_path, scan, comment, told):
    points, triangles = mesh(1)
    other = read_other(
        write_obj(tmp_path / "a.obj", {"TL": (swap_lps_ras(points), triangles)}, comment), scan
    )
    assert_same_place(other.labels, TRUE)
    assert ("export-read-as-ras" in codes(other)) == told


def test_bare_label_values_are_taken_as_ours_with_a_warning_and_can_be_changed(tmp_path, scan):
    write_image(LABELS.with_array(LABELS.array.astype(np.float32)), tmp_path / "case.nii.gz")
    other = read_other(tmp_path / "case.nii.gz", scan)
    assert_same_place(other.labels, LABELS)
    assert "export-values-assumed" in codes(other)
    swapped = read_other(tmp_path / "case.nii.gz", scan, matches={"Label 1": 2, "label 2": 1, "Label 3": 0})
    np.testing.assert_array_equal(swapped.labels.array, np.array([0, 2, 1, 0])[LABELS.array])
    with pytest.raises(InputError, match=r"holds no 'Label 9'.*'Label 1'"):
        read_other(tmp_path / "case.nii.gz", scan, matches={"Label 9": 1})


def test_thrombus_wins_over_a_false_lumen_that_includes_it_and_a_whole_aorta_is_left_out(tmp_path, scan):
    masks = {
        "aorta": LABELS.array > 0,
        "TL": LABELS.array == 1,
        "FL": LABELS.array > 1,
        "FLT": LABELS.array == 3,
    }
    for name, mask in masks.items():
        write_image(LABELS.with_array(mask.astype(np.uint8) * 255), tmp_path / f"{name}.mha")
    write_image(CT, tmp_path / "ct.nrrd")
    other = read_other(tmp_path, scan)
    assert other.matches == {"aorta": 0, "TL": 1, "FL": 2, "FLT": 3}
    assert_same_place(other.labels, LABELS)


@pytest.mark.parametrize("background", [-1024, 0])
def test_a_masked_copy_of_the_ct_is_a_mask(tmp_path, scan, background):
    masked = CT.with_array(np.where(TRUE.array, CT.array, background).astype(np.int16))
    write_image(masked, tmp_path / "result.nrrd")
    for path in (tmp_path / "result.nrrd", save_slices(ct_slices(masked), tmp_path / "series")):
        assert_same_place(read_other(path, scan, Task.TBAD).labels, TRUE)


def test_the_scan_itself_is_no_export(scan):
    with pytest.raises(InputError, match="nothing masked out"):
        read_other(scan.dicom_files[0].parent, scan, Task.TBAD)


def test_a_secondary_capture_is_a_picture_and_never_a_mask(tmp_path, scan):
    pixels = np.random.default_rng(0).integers(0, 255, (8, 9, 3), np.uint8)
    capture = item(
        SOPClassUID=uid.SecondaryCaptureImageStorage, PatientID="P4711", SeriesDescription="LAD CPR"
    )
    capture.set_pixel_data(pixels, "RGB", 8)
    other = read_other(saved(capture, tmp_path / "sc.dcm"), scan, Task.CORONARY)
    ((caption, picture),) = other.pictures
    assert (caption, other.has_mask, other.labels.array.any()) == ("LAD CPR", False, False)
    np.testing.assert_array_equal(picture, pixels)
    capture.PatientID = "someone else"
    with pytest.raises(FrameMismatch):
        read_other(saved(capture, tmp_path / "sc.dcm"), scan, Task.CORONARY)


@pytest.mark.parametrize("name", ["segmentation.dcm", "rtstruct.dcm"])
@pytest.mark.parametrize("change", [{"PatientID": "P0815"}, {"FrameOfReferenceUID": "1.2.9"}])
def test_another_patient_or_frame_is_overlaid_only_when_asked(tmp_path, ours, name, change):
    stranger = as_dicom(CT, tmp_path, **change)
    with pytest.raises(FrameMismatch, match="another") as refusal:
        read_other(ours / name, stranger)
    assert "4711" not in str(refusal.value)
    assert "export-of-other-frame" in codes(read_other(ours / name, stranger, trust_frame=True))


def test_a_results_description_is_enough_to_notice_another_frame(tmp_path, ours):
    description = as_dicom(CT, tmp_path, FrameOfReferenceUID="1.2.9").description
    with pytest.raises(FrameMismatch):
        read_other(ours / "segmentation.dcm", Scan(LABELS, description=description))


def test_an_export_of_another_phase_is_said_to_be(tmp_path, ours):
    assert codes(read_other(ours / "segmentation.dcm", as_dicom(CT, tmp_path))) == ["export-of-other-series"]


def shifted(volume, offset):
    affine = volume.affine.copy()
    affine[:3, 3] += offset
    return Volume(volume.array, affine)


def test_an_export_beside_the_scan_or_its_vessels_is_never_overlaid_silently(ours):
    path = ours / "surface-True-lumen.stl"
    assert codes(read_other(path, CT)) == ["export-unverified"]
    assert "export-partly-outside" in codes(read_other(path, shifted(CT, (0, 0, 30))))
    assert "export-off-vessels" in codes(read_other(path, CT.with_array(CT.array.clip(max=60))))
    with pytest.raises(FrameMismatch, match="outside the scan"):
        read_other(path, shifted(CT, (0, 0, 300)), trust_frame=True)


def test_a_result_folder_is_an_export_and_another_scans_is_said_to_be(tmp_path, scan):
    write_result(unmeasured(LABELS), CT, tmp_path, report=False)
    other = read_other(tmp_path, scan)
    assert_same_place(other.labels, LABELS)
    assert "export-of-other-scan" not in codes(other)
    assert "export-of-other-scan" in codes(read_other(tmp_path, replace(scan, volume=dissection(seed=1)[0])))


@pytest.mark.parametrize("name", ["segmentation.dcm", "rtstruct.dcm", "surface-True-lumen.stl"])
@pytest.mark.parametrize("share", [0.5, 0.97])
def test_a_truncated_file_is_refused_by_name(tmp_path, ours, scan, name, share):
    content = (ours / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(len(content) * share)])
    with pytest.raises(InputError, match=name):
        read_other(tmp_path / name, scan)


def test_a_surface_in_micrometres_is_refused_before_memory_is_taken(tmp_path, scan):
    points, triangles = mesh(1)
    with pytest.raises(InputError, match="limit"):
        read_other(write_obj(tmp_path / "TL.obj", {"TL": (points * 1000, triangles)}), scan)


def test_an_empty_or_foreign_file_is_refused_with_the_cause(tmp_path, scan):
    write_image(LABELS.with_array(LABELS.array * 0), tmp_path / "empty.nrrd")
    (tmp_path / "notes.json").write_text(json.dumps({"a": 1}))
    for name, cause in (("empty.nrrd", "empty"), ("notes.json", "not a markups file"), ("gone", "no file")):
        with pytest.raises(InputError, match=cause):
            read_other(tmp_path / name, scan, Task.TBAD)
