"""The separate labels of a label volume."""

from scipy import ndimage

from ctaseg.images.volume import Box, Volume


def label_boxes(labels: Volume) -> dict[int, Box]:
    """The part of the array that holds each value above zero, in rising order."""
    outer = labels.occupied_box()
    boxes = ndimage.find_objects(labels.array[outer]) if labels.array[outer].size else []
    return {
        value: tuple(slice(o.start + s.start, o.start + s.stop) for o, s in zip(outer, box, strict=True))
        for value, box in enumerate(boxes, start=1)
        if box
    }


def label_masks(labels: Volume) -> dict[int, Volume]:
    """Each label as a boolean volume that is cropped to it."""
    crops = {value: labels.crop(box) for value, box in label_boxes(labels).items()}
    return {value: crop.with_array(crop.array == value) for value, crop in crops.items()}
