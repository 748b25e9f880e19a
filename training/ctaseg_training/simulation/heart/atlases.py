"""The chambers of real hearts, from the meshes of BodyParts3D and the Human Reference Atlas."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage

from ctaseg.atomic import replacing
from ctaseg_training.simulation.heart.chambers import Chambers
from ctaseg_training.simulation.heart.shapes import GRID, STEP_MM, read

if TYPE_CHECKING:
    from trimesh import Trimesh

TRAINING_ATLASES = ("bodyparts3d", "hra-male")
TEST_ATLAS = "hra-female"
_ADULT_SCALE = {"bodyparts3d": 1.15, "hra-male": 1.2, "hra-female": 1.08}
_VALVE_ABOVE_ANNULUS = np.array([-2.5, -1.0, 4.0])

# For each chamber: its meshes, the thickness of the wall that they include, and the widest opening to close.
_BODYPARTS_CHAMBERS = {
    name: (f"cavity of {name.replace('_', ' ')}", 0.0, 8.0)
    for name in ("left_ventricle", "right_ventricle", "left_atrium", "right_atrium")
}
_HRA_CHAMBERS = {
    "left_ventricle": ("left_ventricle|septum|mitral", 10.0, 36.0),
    "right_ventricle": ("right_ventricle|septum|tricuspid|pulmonary_valve", 3.0, 28.0),
    "left_atrium": ("left_cardiac_atrium", 1.0, 36.0),
    "right_atrium": ("right_cardiac_atrium", 2.0, 48.0),
}


def atlas_chambers(name: str, data: Path, cache: Path) -> Chambers:
    """Read from `cache` if they are there, so that a prepared folder needs neither meshes nor trimesh."""
    file = cache / f"{name}.npz"
    if not file.exists():
        with replacing(file) as draft, draft.open("wb") as stream:
            np.savez_compressed(stream, **asdict(_from_meshes(name, data / "anatomy")))
    return Chambers(**np.load(file))


def _bodyparts_meshes(folder: Path) -> dict[str, "Trimesh"]:
    from trimesh import Trimesh

    arrays = np.load(folder / "bodyparts3d.npz")
    rows = [line.split("\t") for line in (folder / "bodyparts3d.tsv").read_text().lower().splitlines()]
    return {
        name: Trimesh(arrays[f"{key.upper()}_points"], arrays[f"{key.upper()}_triangles"])
        for key, name in rows
        if re.search("cavity of|valve", name)
    }


def _hra_meshes(file: Path) -> dict[str, "Trimesh"]:
    import trimesh

    scene = trimesh.load_scene(file)
    meshes = {node: scene.geometry[scene.graph[node][1]] for node in scene.graph.nodes_geometry}
    to_lps = np.array([[1000, 0, 0], [0, 0, 1000], [0, -1000, 0]])
    return {name: trimesh.Trimesh(mesh.vertices @ to_lps, mesh.faces) for name, mesh in meshes.items()}


def _from_meshes(name: str, folder: Path) -> Chambers:
    from trimesh.sample import sample_surface

    if name == "bodyparts3d":
        meshes, parts = _bodyparts_meshes(folder), _BODYPARTS_CHAMBERS
    else:
        sex = name.removeprefix("hra-")[0].upper()
        meshes, parts = _hra_meshes(folder / "hra-hearts" / f"VH_{sex}_Heart.glb"), _HRA_CHAMBERS

    def surface(pattern: str) -> np.ndarray:
        chosen = [mesh for key, mesh in meshes.items() if re.search(pattern, key)]
        points = [sample_surface(mesh, int(mesh.area * 2), seed=0)[0] for mesh in chosen]
        return np.concatenate(points) * _ADULT_SCALE[name]

    origin = surface("aortic.valve").mean(axis=0) - _VALVE_ABOVE_ANNULUS
    pools = {
        key: _solid(surface(pattern) - origin, hole / 2) + wall
        for key, (pattern, wall, hole) in parts.items()
    }

    def annulus(valve: str, atrium: str) -> np.ndarray:
        """The middle of the part of a valve that is nearest its atrium, which leaves out the cords."""
        points = surface(f"{valve}.valve") - origin
        return points[read(pools[atrium], points).argsort()[: len(points) // 3]].mean(axis=0)

    return Chambers(
        **pools,
        mitral=annulus("mitral", "left_atrium"),
        tricuspid=annulus("tricuspid", "right_atrium"),
        pulmonary=surface("pulmonary.valve").mean(axis=0) - origin,
    )


def _solid(surface: np.ndarray, closing_mm: float) -> np.ndarray:
    """The signed distance to what a surface encloses, once its openings are closed."""
    empty = np.ones(GRID.shape, bool)
    empty[tuple(GRID.to_index(surface).round().astype(int).T)] = False
    swollen = ndimage.binary_fill_holes(ndimage.distance_transform_edt(empty, STEP_MM) <= closing_mm)
    closed = ndimage.distance_transform_edt(swollen, STEP_MM) > closing_mm + STEP_MM / 2
    inside = ndimage.binary_fill_holes(closed)
    distance = ndimage.distance_transform_edt(~inside, STEP_MM) - ndimage.distance_transform_edt(
        inside, STEP_MM
    )
    return ndimage.gaussian_filter(distance, 1.0).astype(np.float32)
