"""MetaImage (.mha, .mhd)."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ctaseg.images.formats.stored import ImageFile
from ctaseg.images.volume import Volume


def open_file(path: Path) -> ImageFile:
    reader = sitk.ImageFileReader()
    reader.SetImageIO("MetaImageIO")
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    if reader.GetDimension() != 3 or reader.GetNumberOfComponents() != 1:
        raise ValueError(f"it is a {reader.GetDimension()}D or colour image, not a 3D volume of plain values")
    matrix = np.eye(4)
    matrix[:3, :3] = np.reshape(reader.GetDirection(), (3, 3)) * reader.GetSpacing()
    matrix[:3, 3] = reader.GetOrigin()
    return ImageFile((1, *reader.GetSize()[::-1]), matrix, lambda: sitk.GetArrayFromImage(reader.Execute()))


def write(volume: Volume, path: Path, metadata: Mapping[str, str], compress: bool) -> None:
    image, matrix, spacing = sitk.GetImageFromArray(volume.array), volume.ijk_to_lps, volume.spacing[::-1]
    image.SetSpacing(spacing.tolist())
    image.SetDirection((matrix[:3, :3] / spacing).ravel().tolist())
    image.SetOrigin(matrix[:3, 3].tolist())
    sitk.WriteImage(image, str(path), useCompression=compress, compressionLevel=1)
