"""Measuring either task's labels again, after they were edited."""

from ctaseg.images.volume import Volume
from ctaseg.labels import Task
from ctaseg.results.records import Analysis, Centerline


def analyse(task: Task, labels: Volume, scan: Volume | None, previous: list[Centerline]) -> Analysis:
    """`previous` are the centerlines from before the edit, if there are any. The labels stay as they are."""
    if task == Task.TBAD:
        from ctaseg.anatomy.aorta import analysis as aorta

        return aorta.remeasure(labels, previous)
    from ctaseg.anatomy.coronary import analysis as coronary

    return coronary.remeasure(labels, scan, previous)
