"""The reader's way through the questions of one case: each structure, for each method."""

from pathlib import Path

from ctaseg.labels import LABELS, Branch, Task
from ctaseg.review.book import RatingBook
from ctaseg.review.ratings import (
    Mark,
    Rating,
    Score,
    newest,
    rated_structures,
    ratings_from_json,
    ratings_to_json,
)
from CTASegCommon.room.desk import Desk
from CTASegCommon.scene.case import Case
from CTASegCommon.scene.layer import Layer
from CTASegCommon.settings import settings


class Rater:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._book: RatingBook | None = None
        self.row = self.side = 0
        desk.case_changed.connect(self.reopen)
        desk.files_changed.connect(self.reopen)

    @property
    def sides(self) -> list[Layer]:
        sides = self._desk.case.sides if self._desk.case else []
        # One method alone would give itself away.
        return [] if self._desk.blinded and len(sides) < 2 else sides

    @property
    def labels(self) -> list[int]:
        """Those that are always asked about, and the variants that either method found."""
        task = self._desk.task
        found = {line.label for layer in self.sides for line in layer.result.centerlines}
        found -= {Branch.OTHER, Branch.AORTIC_ROOT} if task == Task.CORONARY else set()
        asked = rated_structures(task)
        return [value for value, label in LABELS[task].items() if label.name in asked or value in found]

    @property
    def current(self) -> tuple[Layer, int] | None:
        sides, labels = self.sides, self.labels
        return (
            (sides[min(self.side, len(sides) - 1)], labels[min(self.row, len(labels) - 1)]) if sides else None
        )

    def rating(self, layer: Layer, label: int) -> Rating | None:
        return self._book.get(layer.method, self._name(label)) if self._book else None

    @property
    def progress(self) -> tuple[int, int]:
        ratings = [self.rating(layer, label) for label in self.labels for layer in self.sides]
        return sum(bool(rating and rating.score != Mark.NOT_RATED) for rating in ratings), len(ratings)

    def choose(self, row: int, side: int) -> None:
        self.row, self.side = row, side
        self._desk.changed.emit()

    def move(self, by: int) -> None:
        """Through the methods of a structure, then on to the next structure."""
        if width := len(self.sides):
            last = len(self.labels) * width - 1
            self.choose(*divmod(min(max(self.row * width + self.side + by, 0), last), width))

    def rate(self, score: Score) -> None:
        """A branch that the patient lacks is absent for both methods."""
        if self._book and (current := self.current):
            layers = self.sides if score == Mark.ABSENT else [current[0]]
            with self._desk.activity.reporting():
                for layer in layers:
                    self._book.rate(layer.method, self._name(current[1]), score)
                self._copy_into_scene()
                self._desk.activity.dismiss()
                self.move(len(layers) - self.side if score == Mark.ABSENT else score != Mark.NOT_RATED)

    def comment(self, text: str) -> None:
        if self._book and (current := self.current):
            with self._desk.activity.reporting():
                self._book.comment(current[0].method, self._name(current[1]), text)
                self._copy_into_scene()
                self._desk.changed.emit()

    def reopen(self) -> None:
        """Takes up the present reader's book, at their first open question."""
        self._book, self.row, self.side = None, 0, 0
        if not (case := self._desk.case) or not case.folder.is_dir():
            return
        with self._desk.activity.reporting():
            saved = self._in_scene(case)
            for reader in {rating.reader for rating in saved}:
                _book_of(case, reader).merge(saved)
            self._book = _book_of(case, settings.reader)
            self._copy_into_scene()
        self.go_to_first_open()

    def go_to_first_open(self) -> None:
        places = [(row, side) for row in range(len(self.labels)) for side in range(len(self.sides))]
        ratings = [self.rating(layer, label) for label in self.labels for layer in self.sides]
        still_open = (p for p, r in zip(places, ratings, strict=True) if r and r.score == Mark.NOT_RATED)
        self.row, self.side = next(still_open, (0, 0))

    def _name(self, label: int) -> str:
        return LABELS[self._desk.task][label].name

    def _in_scene(self, case: Case) -> list[Rating]:
        return ratings_from_json(text) if (text := case.recall("ratings")) else []

    def _copy_into_scene(self) -> None:
        if self._book and (case := self._desk.case):
            case.remember("ratings", ratings_to_json(newest(self._in_scene(case) + self._book.ratings())))


def _book_of(case: Case, reader: str) -> RatingBook:
    """A study keeps its ratings together. Any other case keeps them in its result folder."""
    folder, name = Path(case.recall("study", case.folder)), case.recall("name", case.folder.name)
    return RatingBook(folder, reader, name, bool(case.recall("blinded")))
