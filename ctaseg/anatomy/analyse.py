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


def with_spacing_trusted(analysis: Analysis, scan: Volume) -> Analysis:
    """A coronary analysis with its withheld millimetre figures, since the user has given the spacing."""
    from ctaseg.anatomy.coronary.analysis import remeasure

    measured = remeasure(analysis.labels, scan, analysis.centerlines, trust_spacing=True)
    earlier = {
        finding.code: finding for finding in analysis.findings if finding.code != "spacing-implausible"
    }
    measured.findings += [
        f for code, f in earlier.items() if code not in {new.code for new in measured.findings}
    ]
    return measured
