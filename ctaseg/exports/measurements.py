"""A result's main figures as one flat list, from which the CSV and the DICOM SR are both made."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ctaseg.labels import LABELS, Branch, Code, Lumen, Task
from ctaseg.results.records import Result


@dataclass(frozen=True)
class Site:
    name: str
    code: Code
    label: int | None = None  # if it is exactly one of our labels


@dataclass(frozen=True)
class Quantity:
    name: str
    code: Code
    unit: str  # UCUM
    derivation: Code | None = None


@dataclass(frozen=True)
class Figure:
    site: Site
    quantity: Quantity
    value: float


_MAXIMUM, _MINIMUM = Code("SCT", "56851009", "Maximum"), Code("SCT", "255605001", "Minimum")
_DIAMETER, _AREA = Code("SCT", "397413000", "Vessel lumen diameter"), Code("SCT", "42798000", "Area")
_VOLUME = Quantity("volume", Code("SCT", "118565006", "Volume"), "ml")
_LENGTH = Quantity("length", Code("SCT", "410668003", "Length"), "mm")
_DISSECTED_LENGTH = Quantity("dissected length", _LENGTH.code, "mm")
_MEDIAN_DIAMETER = Quantity("median lumen diameter", _DIAMETER, "mm", Code("SCT", "373099004", "Median"))
_LARGEST_DIAMETER = Quantity("largest lumen diameter", _DIAMETER, "mm", _MAXIMUM)
_LARGEST_AREA = Quantity("largest lumen area", _AREA, "mm2", _MAXIMUM)
_SMALLEST_AREA = Quantity("smallest lumen area", _AREA, "mm2", _MINIMUM)
_LARGEST_THICKNESS = Quantity(
    "largest extent from flap to wall", Code("SCT", "103355008", "Width"), "mm", _MAXIMUM
)

_AORTA = Site("Aorta", Code("SCT", "15825003", "Aorta"))
_ASCENDING = Site("Ascending aorta", Code("SCT", "54247002", "Ascending aorta"))
_DESCENDING = Site("Descending aorta", Code("SCT", "281130003", "Descending aorta"))
_WHOLE_FALSE_LUMEN = Site("False lumen with its thrombus", LABELS[Task.TBAD][Lumen.FALSE].code)
_DESCENDING_FALSE_LUMEN = Site("False lumen of the descending aorta", _WHOLE_FALSE_LUMEN.code)
_TREE = Site("Coronary tree", LABELS[Task.CORONARY][Branch.OTHER].code)


def figures(result: Result) -> list[Figure]:
    """What is unknown or withheld is left out."""
    rows = _dissection if result.task == Task.TBAD else _coronary
    return [Figure(site, kind, value) for site, kind, value in rows(result.measurements) if value is not None]


def statements(result: Result) -> list[tuple[str, str]]:
    """What is said in words, as (subject, text), the findings first."""
    said = [(f"finding ({finding.severity})", finding.message) for finding in result.findings]
    keys = ("false_lumen_status", "dominance")
    return said + [
        (key.replace("_", " "), result.measurements[key]) for key in keys if key in result.measurements
    ]


_Rows = Iterator[tuple[Site, Quantity, float | None]]


def _site(task: Task, value: int) -> Site:
    return Site(LABELS[task][value].name, LABELS[task][value].code, int(value))


def _dissection(measured: dict[str, Any]) -> _Rows:
    true, false, thrombus = (_site(Task.TBAD, lumen) for lumen in Lumen)
    volumes = measured.get("volumes_ml") or {}
    for site, key in (
        (true, "true_lumen"),
        (false, "false_lumen"),
        (thrombus, "thrombus"),
        (_AORTA, "aorta"),
    ):
        yield site, _VOLUME, volumes.get(key)
    yield _AORTA, _LENGTH, measured.get("centerline_length_mm")
    yield _WHOLE_FALSE_LUMEN, _DISSECTED_LENGTH, measured.get("dissected_length_mm")
    places = (measured.get("maxima") or {}) | {"narrowest": measured.get("narrowest_true_lumen")}
    for site, quantity, key in (
        (_AORTA, _LARGEST_DIAMETER, "aorta_diameter_mm"),
        (_AORTA, _LARGEST_AREA, "aorta_area_mm2"),
        (_ASCENDING, _LARGEST_DIAMETER, "ascending_diameter_mm"),
        (_DESCENDING, _LARGEST_DIAMETER, "descending_diameter_mm"),
        (true, _LARGEST_DIAMETER, "true_lumen_diameter_mm"),
        (true, _LARGEST_AREA, "true_lumen_area_mm2"),
        (true, _SMALLEST_AREA, "narrowest"),
        (_WHOLE_FALSE_LUMEN, _LARGEST_DIAMETER, "false_lumen_diameter_mm"),
        (_WHOLE_FALSE_LUMEN, _LARGEST_AREA, "false_lumen_area_mm2"),
        (_DESCENDING_FALSE_LUMEN, _LARGEST_THICKNESS, "descending_false_lumen_thickness_mm"),
    ):
        yield site, quantity, (places.get(key) or {}).get("value")


def _coronary(measured: dict[str, Any]) -> _Rows:
    for branch in measured.get("branches", []):
        site = _site(Task.CORONARY, branch["label"])
        yield site, _LENGTH, branch["length_mm"]
        yield site, _VOLUME, branch["volume_ml"]
        yield site, _MEDIAN_DIAMETER, branch["median_diameter_mm"]
    yield _TREE, _LENGTH, measured.get("length_mm")
    yield _TREE, _VOLUME, measured.get("volume_ml")
