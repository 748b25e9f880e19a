"""The fine step: the Dense-U-Net's view of every voxel in which an artery can be."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import torch

from ctaseg.images.resample import axial_grid, corners, resample
from ctaseg.images.volume import Box, Volume
from ctaseg.images.voxels import indices_of
from ctaseg.networks.runner import Stage
from ctaseg.pipelines.coronary.locate import Located
from ctaseg.pipelines.coronary.regions import Tissue
from ctaseg.progress import Progress

MARGIN = 4  # voxels at a tile's faces that only give context
_NEGLIGIBLE_LOGIT = -4.5
_SIZE_MULTIPLE = 8
_FAINTEST_PEAK = 0.3
_NEIGHBOURHOOD = np.array(list(product((-1, 0, 1), repeat=3)))


@dataclass(frozen=True, eq=False)
class Evidence:
    """All on one fine grid. The chances are zero wherever lumen and plaque are negligible."""

    hu: Volume
    lumen: np.ndarray
    plaque: np.ndarray
    vein: np.ndarray
    blood_hu: float

    @cached_property
    def sharpened(self) -> np.ndarray:
        """The chance of lumen as a share of its peak nearby, so that a faint twig is not lost whole."""
        indices = indices_of(self.lumen > _FAINTEST_PEAK / 4)
        around = (indices[:, None] + _NEIGHBOURHOOD).reshape(-1, 3).T
        peaks = self.lumen.take(np.ravel_multi_index(around, self.lumen.shape, mode="clip")).reshape(-1, 27)
        shares = np.zeros(self.lumen.shape, np.float32)
        shares[tuple(indices.T)] = self.lumen[tuple(indices.T)] / peaks.max(axis=1).clip(2 * _FAINTEST_PEAK)
        return shares


def odds_of_artery(logits: torch.Tensor) -> torch.Tensor:
    """The log odds of lumen or of plaque against background, from logits [n, Tissue, z, y, x]."""
    return torch.maximum(logits[:, Tissue.LUMEN], logits[:, Tissue.PLAQUE]) - logits[:, Tissue.BACKGROUND]


def gather_evidence(scan: Volume, located: Located, stage: Stage, progress: Progress) -> Evidence:
    territory = located.territory
    territory = territory.crop(territory.occupied_box())
    span = np.clip(corners(territory), corners(scan).min(axis=0), corners(scan).max(axis=0))
    hu = resample(scan, axial_grid(span, stage.spec.spacing))
    # For each axis, the coarse voxel that each fine one lies in.
    diagonal = np.arange(max(hu.shape))[:, None].repeat(3, axis=1)
    coarse = (
        np.rint(territory.to_index(hu.to_lps(diagonal))).astype(int).clip(0, np.array(territory.shape) - 1)
    )
    lookup = [coarse[:size, axis] for axis, size in enumerate(hu.shape)]
    lumen, plaque, vein = np.zeros((3, *hu.shape), np.float32)
    evidence = Evidence(hu, lumen, plaque, vein, located.blood_hu)
    for core in progress.track(_cores(territory.array, lookup, stage.spec.tile)):
        indices, chances = _predict(hu.array, core, stage, located.blood_hu)
        wanted = territory.array[tuple(table[along] for table, along in zip(lookup, indices, strict=True))]
        for chance, tissue in ((lumen, Tissue.LUMEN), (plaque, Tissue.PLAQUE), (vein, Tissue.VEIN)):
            chance[indices] = chances[:, tissue] * wanted
    return evidence


def _cores(territory: np.ndarray, lookup: list[np.ndarray], tile: tuple[int, ...]) -> list[Box]:
    """Boxes that cover the territory without overlap, each shrunk to the part of it that they hold."""
    cuts = [
        np.array_split(np.arange(len(table)), -(-len(table) // (edge - 2 * MARGIN)))
        for table, edge in zip(lookup, tile, strict=True)
    ]
    cores = []
    for spans in product(*cuts):
        cells = [table[span] for table, span in zip(lookup, spans, strict=True)]
        held = np.nonzero(territory[tuple(slice(own[0], own[-1] + 1) for own in cells)])
        if held[0].size:
            kept = [
                span[np.isin(own - own[0], used)] for span, own, used in zip(spans, cells, held, strict=True)
            ]
            cores.append(tuple(slice(int(span[0]), int(span[-1]) + 1) for span in kept))
    return cores


@torch.inference_mode()
def _predict(
    hu: np.ndarray, core: Box, stage: Stage, blood_hu: float
) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    """The voxels of `core` that may be more than background, and their chances [n, Tissue]."""
    spans, padding, inner = [], [], []
    for span, size in zip(core, hu.shape, strict=True):
        length = span.stop - span.start
        edge = -(-(length + 2 * MARGIN) // _SIZE_MULTIPLE) * _SIZE_MULTIPLE
        before = (edge - length) // 2
        first, last = span.start - before, span.start - before + edge
        spans.append(slice(max(first, 0), min(last, size)))
        padding.append((max(-first, 0), max(last - size, 0)))
        inner.append(slice(before, before + length))
    tile = np.pad(hu[tuple(spans)], padding, mode="edge")
    logits = stage.logits(stage.inputs(tile, blood_hu)[None])[:, :, *inner]
    found = torch.nonzero(odds_of_artery(logits)[0] > _NEGLIGIBLE_LOGIT, as_tuple=True)
    indices = tuple(along.cpu().numpy() + span.start for along, span in zip(found, core, strict=True))
    return indices, logits[0].movedim(0, -1)[found].softmax(1).cpu().numpy()
