"""Progress reports, stage timing and cancellation for one job."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
Listener = Callable[[str, float], None]


class Progress:
    """Tells `listener` the stage and the share of it that is done. The listener cancels by raising."""

    def __init__(self, listener: Listener | None = None) -> None:
        self.seconds: dict[str, float] = {}
        self._listener = listener
        self._stage = ""

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self._stage = name
        started = time.perf_counter()
        self.report(0.0)
        yield
        self.seconds[name] = round(self.seconds.get(name, 0.0) + time.perf_counter() - started, 3)

    def report(self, fraction: float) -> None:
        if self._listener:
            self._listener(self._stage, fraction)

    def track(self, items: Sequence[T]) -> Iterator[T]:
        for done, item in enumerate(items, start=1):
            yield item
            self.report(done / len(items))


STAGES = ("load", "read", "check", "locate", "segment", "measure", "write")
"""The stages of a segmentation in their order, for a bar that spans the whole job."""
