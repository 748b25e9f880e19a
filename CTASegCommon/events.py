"""Callbacks without Qt, whose own signals crash Slicer when Python declares them."""

from collections.abc import Callable


class Signal:
    def __init__(self) -> None:
        self._listeners: list[Callable[[], object]] = []

    def connect(self, listener: Callable[[], object]) -> None:
        self._listeners.append(listener)

    def emit(self) -> None:
        for listener in self._listeners:
            listener()
