"""What a command prints when it has written a result."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctaseg.cli.findings import print_findings

if TYPE_CHECKING:
    from ctaseg.results.records import Result


def print_outcome(result: "Result", folder: Path) -> None:
    from ctaseg.results.stored import REPORT

    print_findings(result.findings)
    click.echo(f"Report: {folder / REPORT}")
