"""Splits by patient, so that nobody is on both sides."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass

from ctaseg.errors import InputError
from ctaseg_training.datasets.cache import Case


@dataclass(frozen=True)
class Split:
    training: list[Case]
    held_out: list[Case]


def _patients(cases: list[Case], seed: int) -> list[list[Case]]:
    """Each patient's cases, in an order that does not depend on who else is there."""
    grouped = defaultdict(list)
    for case in cases:
        grouped[case.patient].append(case)
    return [
        grouped[name]
        for name in sorted(grouped, key=lambda name: hashlib.sha256(f"{seed}/{name}".encode()).digest())
    ]


def _without(cases: list[Case], held_out: list[list[Case]]) -> Split:
    patients = {own[0].patient for own in held_out}
    return Split([c for c in cases if c.patient not in patients], [c for c in cases if c.patient in patients])


def balanced_folds(cases: list[Case], count: int, seed: int, marked: Callable[[Case], bool]) -> list[Split]:
    """Each patient is held out once, and the `marked` ones are dealt out evenly."""
    patients = sorted(_patients(cases, seed), key=lambda own: any(map(marked, own)))
    if len(patients) < count:
        raise InputError(f"{count} folds need {count} patients, and only {len(patients)} are usable.")
    return [_without(cases, patients[fold::count]) for fold in range(count)]


def hold_out(cases: list[Case], share: float, seed: int, seen: Collection[str] = ()) -> Split:
    """The data set's own test cases, or else this share of the patients. `seen` scans were learnt from."""
    patients = _patients(cases, seed)
    fresh = [own for own in patients if not any(case.digest in seen for case in own)]
    chosen = [own for own in fresh if any(case.test for case in own)] or fresh[
        : max(round(share * len(patients)), 1)
    ]
    if not fresh and patients:
        raise InputError(
            "The model has already learnt from all these cases, so none can score it. Add new ones."
        )
    if len(chosen) == len(patients):
        raise InputError(
            f"{len(patients)} usable patient(s) cannot be split into some to learn from and some to score. "
            "Add cases, or lower --held-out."
        )
    return _without(cases, chosen)
