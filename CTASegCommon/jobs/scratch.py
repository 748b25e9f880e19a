"""The folder through which voxels pass to the worker. Nothing stays in it."""

import os
import shutil
import tempfile
from pathlib import Path

from CTASegCommon import application


class Scratch:
    def __init__(self) -> None:
        # The name lets a later worker sweep up after a Slicer that was killed together with its own.
        self.root = Path(
            tempfile.mkdtemp(prefix=f"CTASeg-{os.getpid()}-", dir=application.temporary_folder())
        )

    def folder(self) -> tempfile.TemporaryDirectory[str]:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(dir=self.root, ignore_cleanup_errors=True)

    def remove(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
