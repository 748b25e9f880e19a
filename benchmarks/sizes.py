"""The three sizes of input that every feature is timed at: the same anatomy in fewer or more voxels."""

import click
import numpy as np

from ctaseg.images.resample import axial_grid, corners
from ctaseg.images.volume import Volume

SIZES = {"small": (0.6, 0.5, 0.5), "usual": (1, 1, 1), "tenfold": (2.5, 2, 2)}

size_option = click.option("--size", default="usual", type=click.Choice(list(SIZES)))


def resized(volume: Volume, size: str) -> Volume:
    """By repeating or skipping voxels."""
    grid = axial_grid(corners(volume), volume.spacing / SIZES[size])
    rows = (np.arange(new) * old // new for new, old in zip(grid.shape, volume.shape, strict=True))
    return grid.with_array(volume.array[np.ix_(*rows)])
