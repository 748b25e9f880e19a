"""How well readers agree."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np


@dataclass(frozen=True)
class PairAgreement:
    readers: tuple[str, str]
    items: int  # that both rated
    equal: float  # the share with the same score
    within_one: float
    kappa: float | None


@dataclass(frozen=True)
class Agreement:
    pairs: list[PairAgreement]
    items: int  # that all readers rated
    icc: float | None


def weighted_kappa(first: np.ndarray, second: np.ndarray) -> float | None:
    """Cohen's kappa with quadratic weights; undefined where all scores are the same."""
    by_chance = first.var() + second.var() + (first.mean() - second.mean()) ** 2
    return float(1 - np.mean((first - second) ** 2) / by_chance) if by_chance else None


def intraclass_correlation(scores: np.ndarray) -> float | None:
    """Shrout and Fleiss's ICC(2,1) of [items, readers]: absolute agreement of single readers."""
    items, readers = scores.shape
    if items < 2 or readers < 2:
        return None
    item_means, reader_means = scores.mean(axis=1), scores.mean(axis=0)
    between_items, between_readers = readers * item_means.var(ddof=1), items * reader_means.var(ddof=1)
    residuals = scores - item_means[:, None] - reader_means + scores.mean()
    error = (residuals**2).sum() / ((items - 1) * (readers - 1))
    total = between_items + (readers - 1) * error + readers * (between_readers - error) / items
    return float((between_items - error) / total) if total > 1e-12 else None


def agreement(readers: list[str], scores: np.ndarray) -> Agreement:
    """`scores` is [items, readers], with NaN where a reader gave no number."""
    pairs = []
    for a, b in combinations(range(len(readers)), 2):
        first, second = _complete(scores[:, [a, b]]).T
        if first.size:
            gaps = np.abs(first - second)
            shares = float(np.mean(gaps == 0)), float(np.mean(gaps <= 1))
            pairs.append(
                PairAgreement((readers[a], readers[b]), first.size, *shares, weighted_kappa(first, second))
            )
    complete = _complete(scores)
    return Agreement(pairs, len(complete), intraclass_correlation(complete))


def _complete(scores: np.ndarray) -> np.ndarray:
    return scores[~np.isnan(scores).any(axis=1)]
