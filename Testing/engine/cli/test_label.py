import json

import numpy as np
import pytest

from ctaseg.cli.app import main
from ctaseg.images.files import read_image, write_image
from ctaseg.images.volume import Volume
from ctaseg.labels import Branch
from support.grown_trees import usual_tree


def label(volume, folder, *options):
    write_image(volume, folder / "mask ä.nrrd", compress=False)
    return main(["label", str(folder / "mask ä.nrrd"), "-o", str(folder / "out"), *options])


def measurements(folder):
    return json.loads((folder / "out" / "result.json").read_text("utf-8"))["measurements"]


@pytest.mark.parametrize("inside", [np.uint8(255), np.float32(0.9)])
def test_a_mask_or_a_map_of_probabilities_gives_the_three_files(tmp_path, inside):
    truth, analysis = usual_tree()
    assert label(truth.with_array((truth.array > 0) * inside), tmp_path) == 0
    written = read_image(tmp_path / "out" / "segmentation.seg.nrrd")
    assert written.same_grid(truth)
    assert (written.array == analysis.labels.array)[truth.array > 0].mean() > 0.98
    assert measurements(tmp_path)["dominance"] == "right"
    assert "<td>LAD</td>" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_values_choose_among_a_maps_labels(tmp_path):
    assert label(usual_tree()[0], tmp_path, "--value", "1", "--value", "5") == 0
    assert {entry["label"] for entry in measurements(tmp_path)["branches"]} == {Branch.RCA, Branch.R_PDA}


def test_a_lost_spacing_withholds_the_figures_until_it_is_given(tmp_path, capsys):
    truth, analysis = usual_tree()
    lost = Volume.axial(truth.array, 1.0)
    assert label(lost, tmp_path) == 0
    assert measurements(tmp_path)["length_mm"] is None
    assert "--spacing" in "".join(capsys.readouterr())
    assert label(lost, tmp_path, "--spacing", "0.6", "0.6", "0.6") == 0
    assert measurements(tmp_path)["length_mm"] == pytest.approx(analysis.measurements["length_mm"], rel=0.02)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((20, 20, 20), np.uint8), "no labelled voxel"),
        (np.arange(-1000, 7000, dtype=np.int16).reshape(20, 20, 20), "is no mask"),
        (np.full((20, 20, 20), np.nan, np.float32), "is no mask"),
    ],
)
def test_what_is_no_mask_is_refused(tmp_path, capsys, array, cause):
    assert label(Volume.axial(array, 1.0), tmp_path) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_the_mask_is_never_replaced_by_its_own_result(tmp_path, capsys):
    mask = tmp_path / "segmentation.seg.nrrd"
    write_image(usual_tree()[0], mask, compress=False)
    assert main(["label", str(mask), "-o", str(tmp_path), "--overwrite"]) == 2
    assert "itself" in capsys.readouterr().err
