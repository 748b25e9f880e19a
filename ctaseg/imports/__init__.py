"""Another tool's result, in any of its usual forms, placed on the scan and given our names."""

from ctaseg.imports.convert import convert_segmentation
from ctaseg.imports.files import is_segmentation
from ctaseg.imports.other import Other, read_other
from ctaseg.imports.placement import FrameMismatch

__all__ = ["FrameMismatch", "Other", "convert_segmentation", "is_segmentation", "read_other"]
