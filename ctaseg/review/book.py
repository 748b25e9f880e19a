"""Ratings on disk: one file for each reader and case, so that no two readers write the same file."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ctaseg.errors import InputError
from ctaseg.names import file_name, folded
from ctaseg.review.ratings import Rating, Score, newest, ratings_from_json
from ctaseg.review.stored import store

ENDING = ".ratings.json"


def read_ratings(folder: Path) -> list[Rating]:
    """Those of all readers and cases, at any depth below this folder."""
    files = sorted(Path(folder).rglob(f"[!.]*{ENDING}"))  # a kill can leave a hidden draft
    return newest(rating for file in files for rating in ratings_from_json(file.read_bytes(), file))


def reader_folder(folder: Path, reader: str) -> Path:
    if not reader.strip():
        raise InputError("Enter the reader's name first: ratings are saved under it.")
    return Path(folder) / "readers" / file_name(folded(reader))


class RatingBook:
    """One reader's ratings of one case. A change is on disk when its call returns."""

    def __init__(self, folder: Path, reader: str, case: str, blinded: bool = False) -> None:
        self.path = reader_folder(folder, reader) / f"{file_name(case)}{ENDING}"
        self.reader, self.case, self.blinded = " ".join(reader.split()), case, blinded
        self._ratings = self._read()

    def ratings(self) -> list[Rating]:
        return list(self._ratings)

    def get(self, method: str, structure: str) -> Rating:
        blank = Rating(self.reader, self.case, method, structure)
        return next((rating for rating in self._ratings if rating.key == blank.key), blank)

    def rate(self, method: str, structure: str, score: Score) -> None:
        self._ratings = self._read()  # the same reader may have a second window open
        self._change(replace(self.get(method, structure), score=score, blinded=self.blinded))

    def comment(self, method: str, structure: str, text: str) -> None:
        self._ratings = self._read()
        self._change(replace(self.get(method, structure), comment=text))

    def merge(self, ratings: Iterable[Rating]) -> None:
        """Take this reader's ratings of this case from a saved scene, unless newer ones are on disk."""
        own = [rating for rating in ratings if rating.key[:2] == (folded(self.reader), self.case)]
        self._ratings = self._read()
        if own:
            self._save(own + self._ratings)

    def _change(self, rating: Rating) -> None:
        now = datetime.now(UTC)
        if rating.time:  # another machine's clock may be ahead
            now = max(now, datetime.fromisoformat(rating.time) + timedelta(microseconds=1))
        self._save([*self._ratings, replace(rating, time=now.isoformat(timespec="microseconds"))])

    def _read(self) -> list[Rating]:
        return ratings_from_json(self.path.read_bytes(), self.path) if self.path.exists() else []

    def _save(self, ratings: list[Rating]) -> None:
        kept = newest(ratings)
        store(self.path, {"ratings": [asdict(rating) for rating in kept]})
        self._ratings = kept
