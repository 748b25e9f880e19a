import numpy as np
import pytest

from ctaseg.results.folder import write_result
from support.cases import dissection, measured
from support.slicer_app.user import cells, view_middle


@pytest.fixture
def measuring(segmented):
    segmented.open_step(segmented.steps.MEASURE)
    return segmented


def place(user, name, *points):
    user.unfold(user.panel.measure.landmarks_fold)
    user.choose(user.panel.measure.landmark, name)
    user.click(user.panel.measure.place)
    user.click_in_view(*points)
    user.wait()


def table(user, title):
    return next(table for table in user.panel.measure.from_landmarks.shown if table.title == title)


def test_a_maximum_leads_to_its_place_and_stands_beside_the_thresholds(measuring):
    panel, figures = measuring.panel.measure, measuring.case.automatic.result.measurements
    row = [row[0] for row in cells(panel.maxima)].index("Largest false lumen diameter (mm)")
    measuring.click_cell(panel.maxima, row, 0)
    np.testing.assert_allclose(
        view_middle("CTASegLeft"), figures["maxima"]["false_lumen_diameter_mm"]["point"], atol=0.5
    )
    assert "outer wall" in panel.thresholds.shown[0].rows[0][2]


def test_a_maximum_is_found_in_either_of_two_stretches_of_aorta(user, scan):
    beside = np.full((*scan.shape[:2], 32), -80, np.int16)
    rows, columns = np.indices(beside.shape[1:])
    beside[1:22, np.hypot((rows - 22) * 0.7, (columns - 16) * 0.9) < 12] = 380
    user.segment(scan.with_array(np.concatenate([scan.array, beside], axis=2)))
    user.open_step(user.steps.MEASURE)
    maxima = user.case.automatic.result.measurements["maxima"]
    places = {kind: maxima[f"{kind}_lumen_diameter_mm"] for kind in ("true", "false")}
    assert places["true"]["centerline"] != places["false"]["centerline"]
    for kind, place in places.items():
        row = [row[0] for row in cells(user.panel.measure.maxima)].index(
            f"Largest {kind} lumen diameter (mm)"
        )
        user.click_cell(user.panel.measure.maxima, row, 0)
        np.testing.assert_allclose(view_middle("CTASegSection"), place["point"], atol=0.5)


def test_landmarks_give_the_tear_and_the_feeding_lumen_and_come_back(measuring, scan):
    user, middle = measuring, scan.to_lps([10, 21, 16])
    place(user, "Entry tear", *(middle + np.array([[-3, 0, 0], [3, 0, 0]])))
    place(user, "Celiac", scan.to_lps([6, 10, 15]))
    assert table(user, "Entry tear").rows[0][0] == "6.0"
    assert table(user, "Branch origins").rows == [["Celiac", "True lumen"]]

    user.case.extra("landmarks").SetNthControlPointPosition(
        2, (scan.to_lps([6, 34, 15]) * (-1, -1, 1)).tolist()
    )
    user.app.wait_until(
        lambda: any("False lumen" in str(t.rows) for t in user.panel.measure.from_landmarks.shown)
    )
    user.segment(scan, "Opened again")
    user.open_step(user.steps.MEASURE)
    user.wait()
    assert table(user, "Branch origins").rows == [["Celiac", "False lumen"]]
    user.click(user.panel.measure.remove)
    user.wait()
    assert "Branch origins" not in [table.title for table in user.panel.measure.from_landmarks.shown]


def test_growth_is_measured_against_an_earlier_result(measuring, scan, tmp_path):
    thinner = dissection(scan.affine @ np.diag([1, 0.7, 0.7, 1]))[1]
    write_result(measured(thinner), None, tmp_path / "earlier", report=False)
    measuring.unfold(measuring.panel.measure.growth_fold)
    measuring.do(measuring.panel.measure.earlier, tmp_path, failure="result.json")
    measuring.click(measuring.panel.measure.earlier, tmp_path / "earlier")
    row = next(
        row for row in measuring.panel.measure.growth.shown[0].rows if row[0].startswith("Descending aorta")
    )
    assert float(row[3]) == pytest.approx(6, abs=1)
    assert not measuring.message
