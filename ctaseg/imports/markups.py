"""Centerlines in Slicer's markups files."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ctaseg.images.volume import swap_lps_ras
from ctaseg.imports.structures import Contents, NotAResult, Structure, traced


def read_markups(path: Path) -> Contents:
    content = json.loads(path.read_bytes())
    if not isinstance(content, dict) or "markups" not in content:
        raise NotAResult("it is not a markups file of Slicer's")
    stem = path.stem.removesuffix(".mrk")
    curves = [markup for markup in content["markups"] if markup.get("type") == "Curve"]
    return Contents([line for curve in curves if (line := _line(curve, curve.get("name") or stem))])


def _line(curve: dict[str, Any], name: str) -> Structure | None:
    placed = [p for p in curve.get("controlPoints", []) if p.get("positionStatus", "defined") == "defined"]
    if len(placed) < 2:
        return None
    points = np.array([point["position"] for point in placed], float)
    units = curve.get("coordinateUnits", "mm")
    points *= {"mm": 1, "um": 1e-3}[units if isinstance(units, str) else units[0]]
    radii = [
        m.get("controlPointValues", []) for m in curve.get("measurements", []) if m.get("name") == "Radius"
    ]
    return traced(
        name,
        swap_lps_ras(points) if curve.get("coordinateSystem") == "RAS" else points,
        np.array(radii[0], float) if radii and len(radii[0]) == len(points) else None,
    )
