"""Which code runs a model's stages, by the `method` in its `model.json`."""

from collections.abc import Callable
from pkgutil import resolve_name

from ctaseg.errors import InputError
from ctaseg.images.volume import Volume
from ctaseg.networks.runner import Model
from ctaseg.progress import Progress
from ctaseg.results.records import Analysis

Method = Callable[[Volume, Model, Progress], Analysis]
"""Takes a scan in HU and the standard orientation. Its labels best lie on a crop of the scan's grid."""

METHODS = {
    "straightened-cascade": "ctaseg.pipelines.dissection.cascade:run",
    "traced-coronaries": "ctaseg.pipelines.coronary.cascade:run",
    "nnunet": "ctaseg.pipelines.nnunet.method:run",
    "resized-boxes": "ctaseg.pipelines.boxes:run",
    "slabs": "ctaseg.pipelines.slabs:run",
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"The model's method '{name}' is unknown. Update CTASeg to use it.")
    return resolve_name(METHODS[name])
