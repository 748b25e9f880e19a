"""Splitting a series that holds the same slices several times, and choosing one of them."""

import re
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from ctaseg.errors import InputError
from ctaseg.scans.dicom.attributes import Attributes
from ctaseg.scans.dicom.pixels import read_pixels
from ctaseg.scans.dicom.stack import Stack

QUIET_PHASE_PERCENT = 75  # mid-diastole, when the coronaries move least


def _percent(attributes: Attributes) -> float | None:
    stated = attributes.converted("NominalPercentageOfCardiacPhase")
    if stated is not None:
        return float(stated)
    in_options = re.search(r"TP(\d+)PC", attributes.text("ScanOptions"))  # Siemens
    found = in_options or re.search(r"(\d+(?:\.\d+)?) ?%", attributes.text("ImageComments"))
    return float(found[1]) if found else None


def _number(keyword: str) -> Callable[[Attributes], float | None]:
    return lambda attributes: next(iter(attributes.numbers(keyword)), None)


_MARKS: list[tuple[str, Callable[[Attributes], float | None]]] = [
    ("{:g}%", _percent),
    ("{:g} ms", _number("TriggerTime")),
    ("{:g} ms", lambda attributes: attributes.converted("NominalCardiacTriggerDelayTime")),
    ("time point {:g}", _number("TemporalPositionIdentifier")),
    ("time point {:g}", lambda attributes: attributes.converted("TemporalPositionIndex")),
    ("acquisition {:g}", _number("AcquisitionNumber")),
]


def split_phases(whole: Stack) -> dict[str, Stack]:
    """By the first mark that tells them apart. A series of one phase has the name ""."""
    for name, mark in _MARKS:
        groups = defaultdict(list)
        for frame in whole.frames:
            if (value := mark(frame.attributes)) is None:
                break
            groups[value].append(frame)
        else:
            phases = {name.format(value): Stack.of(groups[value]) for value in sorted(groups)}
            if _are_phases(list(phases.values()), whole):
                return phases
    return {"": whole}


def _are_phases(parts: list[Stack], whole: Stack) -> bool:
    """Phases lie over each other. The slabs of a step-and-shoot scan, also numbered, lie end to end."""
    if len(parts) < 2 or any(part.has_repeats for part in parts):
        return False
    if max(part.length for part in parts) <= 0.75 * whole.length:
        return False
    return whole.has_repeats or all(part.is_even and part.length > whole.length / 4 for part in parts)


def choose_phase(phases: dict[str, Stack], wanted: str | int | None) -> str:
    if wanted is not None:
        return _named(list(phases), str(wanted))
    most = max(len(stack.frames) for stack in phases.values())
    complete = [name for name, stack in phases.items() if len(stack.frames) >= 0.9 * most]
    if len(complete) == 1:
        return complete[0]
    if complete[0].endswith("%"):
        return min(complete, key=lambda name: abs(float(name[:-1]) - QUIET_PHASE_PERCENT))
    return max(complete, key=lambda name: _bright_share(phases[name]))


def _named(names: list[str], wanted: str) -> str:
    if names == [""]:
        raise InputError("The series has only one phase. Leave out --phase.")
    for name in names:
        if wanted.replace(" ", "").lower() in (name.replace(" ", ""), re.sub(r"[^\d.-]", "", name)):
            return name
    raise InputError(f"The series has no phase '{wanted}'. Choose one of: {', '.join(names)}.")


def _bright_share(stack: Stack) -> float:
    """Bone is the same in all passes, so the one with most bright voxels is the arterial one."""
    pixels = read_pixels(stack.frames[:: max(len(stack.frames) // 8, 1)])
    return float(np.mean(pixels > 250))


def phase_of(stack: Stack) -> str | None:
    """The cardiac phase that a series of one phase states."""
    percent = _percent(stack.frames[0].attributes)
    return None if percent is None else f"{percent:g}%"
