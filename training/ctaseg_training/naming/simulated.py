"""Named trees from the simulator, for the bundled atlas and for scoring the namer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ctaseg.images.volume import Volume
from ctaseg_training.simulation.heart.chambers import Chambers
from ctaseg_training.simulation.heart.patient import Patient
from ctaseg_training.simulation.heart.phantom import Case, true_labels


def simulated_labels(
    seeds: Sequence[int], hearts: Sequence[Chambers | None], trees_each: int, spacing: float
) -> Iterator[Volume]:
    """Each seed builds one of the hearts in turn (None is one from code alone), and grows trees on it."""
    for index, seed in enumerate(seeds):
        case, rng = Case.drawn(seed, hearts[index % len(hearts)]), np.random.default_rng([seed, 2])
        for _ in range(trees_each):
            patient = Patient.drawn(case.patient.heart, rng, burden=0)
            yield true_labels(replace(case, patient=patient).painter(spacing))
