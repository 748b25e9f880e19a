import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given

from ctaseg.errors import InputError
from ctaseg.findings import Finding, Severity
from ctaseg.labels import LABELS, Task
from ctaseg.results import folder as result_folder
from ctaseg.results.folder import read_result, write_corrected, write_result
from ctaseg.results.records import Centerline
from ctaseg.results.stored import corrected_folder, corrected_folders, read_record
from ctaseg.results.terminology import terminology
from support.cases import dissection, measured, unmeasured
from support.ct_files import affines

CT, LUMENS = dissection()
TERMINOLOGY = Path(__file__).resolve().parents[3] / "Resources" / "Terminology" / "CTASeg.term.json"


@pytest.fixture(scope="module")
def result():
    return measured(LUMENS)


@pytest.fixture
def folder(tmp_path, result):
    write_result(result, CT, tmp_path / "结果 ä", report=False)
    return tmp_path / "结果 ä"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def in_another_process(script, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_a_result_comes_back_as_it_was_written(tmp_path, result):
    bridged = Centerline("bridge", 1, np.eye(3), np.array([1, np.nan, 2]), parent=0)
    write_result(
        replace(result, centerlines=[*result.centerlines, bridged], seconds={"read": 1.5}), CT, tmp_path
    )
    assert sorted(contents(tmp_path)) == ["report.html", "result.json", "segmentation.seg.nrrd"]
    back = read_result(tmp_path)
    np.testing.assert_array_equal(back.labels.array, LUMENS.array)
    np.testing.assert_array_equal(back.centerlines[-1].radii, bridged.radii)
    assert (back.measurements, back.findings, back.model) == (
        result.measurements,
        result.findings,
        result.model,
    )
    assert (list(back.seconds), back.corrected, back.centerlines[-1].parent) == (["read", "write"], False, 0)


@given(affine=affines())
def test_itk_finds_the_labels_in_place_on_any_grid(tmp_path_factory, affine):
    labels, folder = replace(LUMENS, affine=affine), tmp_path_factory.mktemp("grid")
    write_result(unmeasured(labels), None, folder, report=False)
    image = sitk.ReadImage(folder / "segmentation.seg.nrrd")
    np.testing.assert_array_equal(sitk.GetArrayViewFromImage(image), labels.array)
    np.testing.assert_allclose(
        image.TransformIndexToPhysicalPoint((3, 20, 9)), labels.to_lps((9, 20, 3)), atol=1e-6
    )


def test_a_failure_while_writing_leaves_the_earlier_result(folder, result, monkeypatch):
    before = contents(folder)

    def fail(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(result_folder, "write_json", fail)
    with pytest.raises(OSError, match="No space"):
        write_result(replace(result, labels=LUMENS.with_array(LUMENS.array // 2)), None, folder, report=False)
    assert contents(folder) == before


def test_corrections_lie_beside_the_automatic_result_and_apart_for_each_reader(folder, result):
    before = contents(folder)
    targets = [
        write_corrected(result, None, folder, name, report=False) for name in ("A/B", "A:B", " a/b ", "")
    ]
    assert targets[0] == targets[2] == corrected_folder(folder, "A/B")
    assert corrected_folders(folder) == sorted(set(targets))
    assert len(set(targets)) == 3
    assert read_result(targets[0]).corrected
    assert contents(folder) == before


def test_a_corrected_result_is_replaced_only_when_asked_and_even_then_kept(folder, result):
    corrected = write_corrected(result, None, folder, report=False)
    for target in (folder, corrected):
        with pytest.raises(InputError, match="a person has corrected"):
            write_result(result, None, target, report=False)
    write_result(result, None, folder, overwrite=True, report=False)
    assert corrected_folders(folder) == []
    assert read_result(*folder.glob("replaced-*")).corrected


def test_an_automatic_result_is_replaced_but_a_segmentation_of_unknown_origin_is_not(folder, result):
    write_result(replace(result, device="cuda"), None, folder, report=False)
    assert read_record(folder)["device"] == "cuda"
    (folder / "result.json").unlink()
    with pytest.raises(InputError, match="overwrite"):
        write_result(result, None, folder, report=False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format_version": 2}', "newer CTASeg"),
        ('{"format_version": 1}', "damaged"),
        ("[", "damaged"),
        ("[]", "damaged"),
    ],
)
def test_a_record_that_cannot_be_read_is_refused_with_the_cause(folder, text, cause):
    (folder / "result.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_result(folder)


def test_the_record_is_read_with_numpy_alone(folder):
    script = """
import json, pathlib, sys
before = set(sys.modules)
from ctaseg.results.stored import read_without_labels
read_without_labels(pathlib.Path(sys.argv[1]))
packages = {name.split(".")[0] for name in set(sys.modules) - before}
print(json.dumps(sorted(packages - sys.stdlib_module_names)))
"""
    assert in_another_process(script, folder) == ["ctaseg", "numpy"]


SAVE_OVER_IN_SLICER = """
import json, sys, slicer
scene = slicer.vtkMRMLScene()
terms = slicer.vtkSlicerTerminologiesModuleLogic()
terms.LoadTerminologyFromFile(sys.argv[2])
node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
storage = scene.AddNewNodeByClass("vtkMRMLSegmentationStorageNode")
storage.SetFileName(sys.argv[1])
assert storage.ReadData(node)
segmentation, seen = node.GetSegmentation(), []
for segment in map(segmentation.GetSegment, segmentation.GetSegmentIDs()):
    entry = slicer.vtkSlicerTerminologyEntry()
    assert terms.DeserializeTerminologyEntry(segment.GetTerminology(), entry)
    colour = [round(255 * channel) for channel in segment.GetColor()]
    seen.append([segment.GetName(), colour, entry.GetTypeObject().GetCodeValue()])
segmentation.RemoveSegment("tbad_2")
segmentation.GetSegment("tbad_3").SetName("False lumen")
storage.SetCropToMinimumExtent(True)
assert storage.WriteData(node)
print(json.dumps(seen))
"""


def test_slicer_knows_the_segments_and_what_it_saves_over_them_counts_as_a_correction(folder, result):
    gap = Finding("missing-slices", Severity.WARNING, "Slices are missing.")
    write_result(replace(result, findings=[gap]), CT, folder, report=False)
    seen = in_another_process(SAVE_OVER_IN_SLICER, folder / "segmentation.seg.nrrd", TERMINOLOGY)
    assert seen == [
        [label.name, list(label.colour), label.code.value] for label in LABELS[Task.TBAD].values()
    ]
    with pytest.raises(InputError, match="a person has corrected"):
        write_result(result, None, folder, report=False)
    edited = read_result(folder)
    assert edited.corrected
    assert gap.code in [finding.code for finding in edited.findings]
    assert edited.labels.same_grid(LUMENS)
    np.testing.assert_array_equal(edited.labels.array, np.array([0, 1, 0, 2])[LUMENS.array])
    assert edited.measurements["volumes_ml"]["false_lumen"] == result.measurements["volumes_ml"]["thrombus"]


def test_the_terminology_file_is_current():
    assert json.loads(TERMINOLOGY.read_bytes()) == terminology(), "see ctaseg/results/terminology.py"


def test_each_code_means_what_pydicom_says():
    from pydicom.sr._concepts_dict import concepts

    for code in (label.code for table in LABELS.values() for label in table.values()):
        if code.scheme != "FMA":  # the conus branch, which DICOM does not list
            known = [entry[code.value][0] for entry in concepts[code.scheme].values() if code.value in entry]
            assert code.meaning.casefold() in map(str.casefold, known)
