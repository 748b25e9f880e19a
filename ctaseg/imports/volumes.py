"""Label volumes, Slicer's .seg.nrrd, and copies of the CT in which all else is masked out."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ctaseg.images.files import image_stem, read_layers, read_metadata
from ctaseg.images.parts import label_masks
from ctaseg.images.volume import Volume
from ctaseg.imports.grids import empty_grid
from ctaseg.imports.structures import Contents, NotAResult, Structure
from ctaseg.results.terminology import code_in_entry

_HIGHEST_LABEL = 2**16 - 1
_BACKGROUND_SHARE = 0.05  # no value of a scan's noisy tissue is as common as this
_MOST_MASKED_SHARE = 0.2


def read_volume(path: Path) -> Contents:
    layers, metadata = read_layers(path), read_metadata(path)
    grid = empty_grid(layers[0].shape, layers[0].affine)
    if "Segment0_ID" in metadata or "Segment0_Name" in metadata:
        return Contents(list(_segments(layers, metadata)), grid)
    if len(layers) > 1:
        raise NotAResult(f"it holds {len(layers)} volumes that have no names")
    return Contents(structures_in(layers[0], image_stem(path)), grid)


def structures_in(volume: Volume, name: str) -> list[Structure]:
    """A volume of one label, or a masked CT, takes `name`; several labels are known by their values."""
    sample = volume.array[tuple(slice(None, None, size // 128 + 1) for size in volume.shape)]
    if not np.isfinite(sample).all():
        raise NotAResult("it holds values that are not numbers")
    values, counts = np.unique(sample, return_counts=True)
    background = values[counts > _BACKGROUND_SHARE * sample.size]
    if values[0] >= 0 and (labels := _as_labels(volume)):
        masks = label_masks(labels)
        if len(masks) == 1:
            return [Structure(name, mask, number=value) for value, mask in masks.items()]
        return [Structure(f"Label {v}", mask, number=v, bare_value=True) for v, mask in masks.items()]
    if 1 - np.isin(sample, background).mean() > _MOST_MASKED_SHARE:
        raise NotAResult("it is a whole scan, with nothing masked out")
    if values[0] >= 0 and values[-1] <= 1:  # probabilities
        inside = volume.with_array(volume.array >= 0.5)
    else:
        inside = volume.with_array(np.logical_and.reduce([volume.array != value for value in background]))
    return [Structure(name, _cropped(inside))]


def _as_labels(volume: Volume) -> Volume | None:
    """Labels are whole numbers in patches, while a CT's noise makes neighbours differ."""
    occupied = volume.crop(volume.occupied_box())
    array = occupied.array
    if not array.size:
        return occupied
    if array.max() > _HIGHEST_LABEL or (array.dtype.kind == "f" and (array != array.round()).any()):
        return None
    both = (array[..., 1:] > 0) & (array[..., :-1] > 0)
    if np.count_nonzero(both & (array[..., 1:] != array[..., :-1])) > 0.5 * np.count_nonzero(both):
        return None
    return occupied.with_array(array.astype(np.uint16)) if array.dtype.kind == "f" else occupied


def _cropped(mask: Volume) -> Volume | None:
    crop = mask.crop(mask.occupied_box())
    return crop.with_array(crop.array.copy()) if crop.array.size else None


def _segments(layers: list[Volume], metadata: dict[str, str]) -> Iterator[Structure]:
    masks = [label_masks(layer) for layer in layers]
    for index in sorted({int(found[1]) for key in metadata if (found := re.match(r"Segment(\d+)_", key))}):
        prefix = f"Segment{index}_"
        fields = {key.removeprefix(prefix): text for key, text in metadata.items() if key.startswith(prefix)}
        # Old versions of Slicer gave each segment a layer of its own, and wrote neither field.
        layer, value = (
            int(fields.get("Layer", index if len(layers) > 1 else 0)),
            int(fields.get("LabelValue", 1)),
        )
        entry = re.search(r"TerminologyEntry:([^|]*)", fields.get("Tags", ""))
        yield Structure(
            fields.get("Name") or f"Segment {index + 1}",
            masks[layer].get(value),
            code=code_in_entry(entry[1]) if entry else None,
            number=value,
        )
