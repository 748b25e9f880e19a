"""The report of a result, as one page that needs no other file."""

from importlib import import_module

from jinja2 import Environment, PackageLoader

from ctaseg import __version__
from ctaseg.findings import RESEARCH_USE
from ctaseg.images.volume import Volume
from ctaseg.labels import Task
from ctaseg.results.records import Result

_TASK_MODULES = {Task.TBAD: "ctaseg.reports.dissection", Task.CORONARY: "ctaseg.reports.coronary"}
_TITLES = {Task.TBAD: "Aortic dissection", Task.CORONARY: "Coronary arteries"}


def render_report(result: Result, scan: Volume | None) -> str:
    """`scan` is in HU, on the labels' grid; a mask that came without one gets no CT pictures."""
    sections = import_module(_TASK_MODULES[result.task]).sections(result, scan)
    template = Environment(loader=PackageLoader("ctaseg.reports", "."), autoescape=True).get_template(
        "page.html"
    )
    return template.render(
        title=_TITLES[result.task], result=result, sections=sections, notice=RESEARCH_USE, version=__version__
    )
