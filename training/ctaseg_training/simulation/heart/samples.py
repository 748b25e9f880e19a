"""Training samples for the two stages."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import torch

from ctaseg.images.volume import Volume
from ctaseg.labels import TRUNKS
from ctaseg.models.spec import StageSpec
from ctaseg.networks.intensity import input_channels
from ctaseg.pipelines.coronary.regions import Region, Tissue
from ctaseg_training.plan import Sample
from ctaseg_training.simulation import scanner
from ctaseg_training.simulation.fields import log_uniform
from ctaseg_training.simulation.heart.anatomy import Heart, build_heart
from ctaseg_training.simulation.heart.atlases import TRAINING_ATLASES, atlas_chambers
from ctaseg_training.simulation.heart.chambers import drawn_chambers
from ctaseg_training.simulation.heart.painter import Painter
from ctaseg_training.simulation.heart.patient import Patient
from ctaseg_training.simulation.heart.protocol import Protocol
from ctaseg_training.simulation.heart.shapes import GRID
from ctaseg_training.simulation.heart.tubes import Beads

HEART_PATCH = (48, 64, 64)
LUMEN_PATCH = (48, 48, 48)
PATCHES_PER_TREE = 4
_HEART_STREAM = 3


@dataclass(frozen=True)
class Hearts:
    """The hearts to train on: half from code alone, half around the chambers of the training atlases."""

    data: Path
    cache_folder: Path
    count: int

    def pick(self, rng: np.random.Generator) -> Heart:
        return _heart(self.data, self.cache_folder, int(rng.integers(self.count)))


@cache
def _heart(data: Path, folder: Path, number: int) -> Heart:
    rng = np.random.default_rng([_HEART_STREAM, number, 1])
    atlas = (*TRAINING_ATLASES, None, None)[number % 4]
    return build_heart(atlas_chambers(atlas, data, folder) if atlas else drawn_chambers(rng), rng)


def _grid_about(centre: np.ndarray, shape: tuple[int, ...], spacing: np.ndarray) -> Volume:
    origin = centre - ((np.array(shape) - 1) * spacing / 2)[::-1]
    return Volume.axial(np.broadcast_to(np.uint8(0), shape), spacing, origin)


def _true_spacing(stage: StageSpec, rng: np.random.Generator, chance: float, most: float) -> np.ndarray:
    """What the voxels really measure when the header's in-plane spacing may be wrong."""
    error = log_uniform(rng, 1 / most, most) if rng.random() < chance else 1.0
    return np.array(stage.spacing) * [1, error, error]


def heart_sample(hearts: Hearts, stage: StageSpec, rng: np.random.Generator) -> Sample:
    """Part of a chest in any protocol and field of view, with its regions."""
    patient = Patient.drawn(hearts.pick(rng), rng, burden=1.0)
    kind = rng.random()
    protocol = Protocol.cardiac(rng) if kind < 0.5 else Protocol.general(rng, 44.0 if kind > 0.93 else None)
    middle = np.array([15, 10, -10])
    centre = middle + (rng.normal(0, 18, 3) if rng.random() < 0.72 else rng.normal((-20, 0, -35), 60))
    grid = _grid_about(centre, HEART_PATCH, _true_spacing(stage, rng, 0.3, 1.9) * rng.uniform(0.92, 1.1))
    painter = Painter(patient, grid, protocol, rng)
    hu, regions = scanner.blurred(painter.scan(), rng.uniform(0, 0.5, 3)), painter.regions()
    if rng.random() < 0.4:
        _, rows, columns = np.indices((1, *HEART_PATCH[1:]))
        points = grid.to_lps(np.stack([0 * rows, rows, columns], -1).reshape(-1, 3)).T
        unseen = scanner.outside_round_view(points, middle + rng.normal(0, 8, 3), rng.uniform(75, 115))
        hu[:, unseen.reshape(HEART_PATCH[1:])], regions[:, unseen.reshape(HEART_PATCH[1:])] = (
            -1024,
            Region.OUTSIDE,
        )
    if rng.random() < 0.1:
        hu = hu.clip(0, None)
    return input_channels(torch.from_numpy(hu), stage.windows), torch.from_numpy(regions)


def lumen_sample(hearts: Hearts, stage: StageSpec, rng: np.random.Generator) -> Sample:
    """Several patches of one newly grown tree, each scanned in its own way. See `as_batch`."""
    patient = Patient.drawn(hearts.pick(rng), rng, burden=max(rng.uniform(-1.5, 4.5), 0), severe=True)
    inputs, targets = zip(*(_lumen_patch(patient, stage, rng) for _ in range(PATCHES_PER_TREE)), strict=True)
    return torch.stack(inputs), torch.stack(targets)


def as_batch(inputs: torch.Tensor, targets: torch.Tensor, _: np.random.Generator) -> Sample:
    return inputs.flatten(0, 1), targets.flatten(0, 1)


def _place(patient: Patient, rng: np.random.Generator) -> np.ndarray:
    """Mostly arteries, with more than their share of ostia; else what can be mistaken for them."""
    arteries, kind = patient.tree.arteries, rng.random()
    if kind < 0.1:
        return rng.choice([artery.points[6] for artery in arteries if artery.parent is None])
    if kind < 0.68:
        chosen = [artery.points for artery in arteries if kind > 0.18 or artery.label in TRUNKS]
        return rng.choice(np.concatenate(chosen))
    if kind < 0.81:
        return rng.choice(patient.veins.centres)
    near_wall = np.abs(patient.heart.solid[::4, ::4, ::4] + 1) < 9
    if kind < 0.86:  # where the sternum, ribs and mammary arteries lie against the heart
        near_wall[:, near_wall.any(axis=(0, 2)).argmax() + 2 :] = False
    walls = np.argwhere(near_wall)
    return patient.pose.to_scanner(GRID.to_lps(4 * rng.choice(walls))[None])[0]


def _lumen_patch(patient: Patient, stage: StageSpec, rng: np.random.Generator) -> Sample:
    gated = rng.random() < 0.82
    protocol = Protocol.cardiac(rng) if gated else Protocol.general(rng)
    protocol = replace(protocol, noise=protocol.noise * rng.uniform(0.6, 1.1))  # resampling smooths the noise
    centre = _place(patient, rng) + rng.uniform(-6, 6, 3)
    grid = _grid_about(centre, LUMEN_PATCH, _true_spacing(stage, rng, 0.15, 1.45))
    painter = Painter(patient, grid, protocol, rng)
    hu, target = painter.scan(), _lumen_target(painter)
    if rng.random() < (0.12 if gated else 0.6):
        hu = scanner.moved(rng, hu, rng.uniform(1, 4.5 if gated else 9) / stage.spacing[1])
    if rng.random() < 0.12:  # a step between two heartbeats
        slab, shift = slice(int(rng.integers(8, 40)), None), tuple(rng.integers(-3, 4, 2))
        hu[slab], target[:, slab] = np.roll(hu[slab], shift, (1, 2)), np.roll(target[:, slab], shift, (2, 3))
        hu[slab] *= rng.uniform(0.85, 1.1)
    if rng.random() < 0.1:
        hu = hu.clip(0, None)
    blood = protocol.aorta * rng.uniform(0.92, 1.08)
    return input_channels(torch.from_numpy(hu), stage.windows, blood), torch.from_numpy(target)


def _lumen_target(painter: Painter) -> np.ndarray:
    """Two layers: each voxel's tissue, and whether an artery's axis passes through it."""
    target, arteries = np.zeros((2, *LUMEN_PATCH), np.uint8), painter.patient.arteries
    if painter.veins is not None:
        target[0][painter.veins < 0] = Tissue.VEIN
    if (lesions := arteries.lesions.distance(painter.grid, 0.0)) is not None:
        target[0][lesions < 0] = Tissue.PLAQUE
    if painter.lumen is not None:
        target[0][painter.lumen < 0] = Tissue.LUMEN
        axes = painter.grid.to_index(Beads.joined(arteries.lumens).centres).round().astype(int)
        target[1][tuple(axes[((axes >= 0) & (axes < LUMEN_PATCH)).all(axis=1)].T)] = 1
    return target * (painter.aorta() > 0)
