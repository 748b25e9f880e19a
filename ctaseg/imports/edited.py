"""Our own segmentation after Slicer has saved over it, perhaps cropped, in layers and with other values."""

from pathlib import Path

from ctaseg.errors import InputError
from ctaseg.images.volume import Volume
from ctaseg.imports.grids import painted
from ctaseg.imports.names import match_name
from ctaseg.imports.other import in_painting_order
from ctaseg.imports.structures import Structure
from ctaseg.imports.volumes import read_volume
from ctaseg.labels import LABELS, Task


def read_edited_labels(path: Path, task: Task, grid: Volume) -> Volume:
    masks = [(_value(s, task, path), s.mask) for s in read_volume(path).structures if s.mask]
    return painted(grid, in_painting_order(masks, task))


def _value(structure: Structure, task: Task, path: Path) -> int:
    """The name comes before the code, since typing a new name in Slicer leaves the old code in place."""
    for value in (match_name(structure.name, None, task), match_name("", structure.code, task)):
        if value in LABELS[task]:
            return value
    if structure.bare_value and structure.number in LABELS[task]:  # saved by an editor that keeps no names
        return structure.number
    names = ", ".join(label.name for label in LABELS[task].values())
    raise InputError(f"{path} has a segment '{structure.name}'. Delete it, or name it one of: {names}.")
