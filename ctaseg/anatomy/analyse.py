"""Measuring either task's labels again, after they were edited."""

from ctaseg.images.volume import Volume
from ctaseg.labels import Task
from ctaseg.results.records import Analysis


def analyse(task: Task, labels: Volume, scan: Volume | None, previous: Analysis | None = None) -> Analysis:
    """`previous` is the analysis from before the edit, if there is one. The labels stay as they are."""
    previous = previous or Analysis(labels)
    if task == Task.TBAD:
        from ctaseg.anatomy.aorta import analysis as aorta

        return aorta.remeasure(labels, previous.centerlines)
    from ctaseg.anatomy.coronary import analysis as coronary

    # No edit makes a wrong spacing right, or takes back the one that the user gave.
    withhold = previous.measurements.get("millimetres_withheld")
    return coronary.remeasure(labels, scan, previous.centerlines, withhold=withhold)


def with_spacing_trusted(analysis: Analysis, scan: Volume) -> Analysis:
    """A coronary analysis with its withheld millimetre figures, since the user has given the spacing."""
    from ctaseg.anatomy.coronary.analysis import remeasure

    measured = remeasure(analysis.labels, scan, analysis.centerlines, withhold=False)
    earlier = {
        finding.code: finding for finding in analysis.findings if finding.code != "spacing-implausible"
    }
    measured.findings += [
        f for code, f in earlier.items() if code not in {new.code for new in measured.findings}
    ]
    return measured
