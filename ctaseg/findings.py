"""What the user should know about a scan or its result."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

RESEARCH_USE = "For research use. Not a medical device."


class Severity(StrEnum):
    """In the order in which findings are shown."""

    URGENT = "urgent"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True)
class Finding:
    code: str  # stable, for programs: "ascending-aorta-involved"
    severity: Severity
    message: str  # whole sentences, for people; never a patient identifier

    @classmethod
    def from_json(cls, content: dict[str, str]) -> Self:
        return cls(content["code"], Severity(content["severity"]), content["message"])


def renewed(findings: list[Finding], earlier: Iterable[Finding]) -> list[Finding]:
    """With those earlier ones that no new finding has the code of."""
    codes = {finding.code for finding in findings}
    return most_severe_first(findings + [finding for finding in earlier if finding.code not in codes])


def most_severe_first(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: list(Severity).index(finding.severity))
