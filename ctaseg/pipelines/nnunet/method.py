"""A brought model between our coarse stage and our measurements."""

from ctaseg.errors import InputError
from ctaseg.images.resample import axial_grid, corners, resample
from ctaseg.images.volume import Volume
from ctaseg.labels import Task
from ctaseg.networks.runner import Model, Stage
from ctaseg.pipelines.coronary.locate import locate
from ctaseg.pipelines.finishing import analysed
from ctaseg.pipelines.nnunet.prediction import predict
from ctaseg.progress import Progress
from ctaseg.results.records import Analysis

COARSE = "locate"


def _expected(scan: Volume, task: Task, stage: Stage, progress: Progress) -> Volume | None:
    """Refuses nothing: where this stage finds no anatomy, the brought model looks everywhere."""
    if task == Task.CORONARY:
        try:
            return locate(scan, stage, progress).territory
        except InputError:
            return None
    coarse = resample(scan, axial_grid(corners(scan), stage.spec.spacing))
    return coarse.with_array(stage.predict(coarse.array, progress)[0] < 0.5)


def labels_of(scan: Volume, model: Model, progress: Progress) -> Volume:
    folds = [stage for name, stage in model.stages.items() if name != COARSE]
    with progress.stage("locate"):
        coarse = model.stages.get(COARSE)
        expected = _expected(scan, model.folder.spec.task, coarse, progress) if coarse else None
    with progress.stage("segment"):
        return predict(scan, folds, expected, progress)


def run(scan: Volume, model: Model, progress: Progress) -> Analysis:
    known = next(iter(model.stages.values())).spec.options["labels"]
    return analysed(labels_of(scan, model, progress), scan, model, progress, known)
