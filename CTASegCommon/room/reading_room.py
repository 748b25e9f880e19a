"""All that one module knows and does."""

from slicer.i18n import tr as _

from CTASegCommon.jobs.worker import shared_worker
from CTASegCommon.room.comparing import Comparing
from CTASegCommon.room.correcting import Correcting
from CTASegCommon.room.desk import Desk
from CTASegCommon.room.engine import Engine
from CTASegCommon.room.exporting import Exporting
from CTASegCommon.room.opening import Opening
from CTASegCommon.room.presenter import Presenter
from CTASegCommon.room.rating import Rater
from CTASegCommon.room.segmenting import Segmenting
from CTASegCommon.room.specialty import Specialty
from CTASegCommon.room.study import Studying
from CTASegCommon.settings import settings


class ReadingRoom:
    def __init__(self, specialty: Specialty) -> None:
        self.desk = desk = Desk(specialty, shared_worker())
        self.engine = Engine(desk)
        self.opening = Opening(desk, self.engine)
        self.segmenting = Segmenting(desk, self.engine)
        self.comparing = Comparing(desk)
        self.rater = Rater(desk)
        self.presenter = Presenter(desk, self.comparing, self.rater)
        self.correcting = Correcting(desk)
        self.exporting = Exporting(desk, self.correcting)
        self.study = Studying(desk, self.opening, self.segmenting, self.comparing, self.rater)

    def segment(self) -> None:
        if volume := self.desk.volume:
            work = self.study.segment if self.study.holds(volume) else self.segmenting.segment
            self.desk.start(_("Starting…"), work(volume), volume)

    def change_reader(self, name: str) -> None:
        """Each reader sees their own ratings, corrections and place in the worklist."""
        if name.strip() == settings.reader:
            return
        settings.reader = name
        if self.study.worklist:
            self.study.open(self.study.last_folder)
        else:
            self.correcting.change_reader()
            self.desk.files_changed.emit()
        self.desk.changed.emit()

    def enter(self) -> None:
        self.desk.in_front = True
        self.desk.changed.emit()
        self.desk.activity.start_unseen(self.correcting.resume())

    def exit(self) -> None:
        self.desk.go_to(None)  # back to Slicer's own layout, with the latest result in every view
        self.desk.in_front = False
        self.desk.changed.emit()

    def close(self) -> None:
        self.desk.in_front = False
        self.desk.changed.emit()  # gives back the keys and the views
        self.desk.close()
