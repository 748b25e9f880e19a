"""What a command prints when it has written a result."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctaseg.findings import Severity

if TYPE_CHECKING:
    from ctaseg.results.records import Result

_COLOURS = {Severity.URGENT: "red", Severity.WARNING: "yellow"}


def print_outcome(result: "Result", folder: Path) -> None:
    from ctaseg.results.stored import REPORT

    for finding in result.findings:
        click.echo(click.style(f"{finding.severity}: ", fg=_COLOURS.get(finding.severity)) + finding.message)
    click.echo(f"Report: {folder / REPORT}")
