"""The one-click tools, Undo and Redo, and taking up a case's corrections where they were left."""

from collections.abc import Callable

from slicer.i18n import tr as _

from ctaseg.results.stored import RECORD
from CTASegCommon.jobs.job import Work
from CTASegCommon.room.corrections import Corrections
from CTASegCommon.room.desk import Desk
from CTASegCommon.room.specialty import Tool
from CTASegCommon.scene.case import Case
from CTASegCommon.scene.picking import pick_points
from CTASegCommon.scene.volumes import from_world
from CTASegCommon.settings import settings


class Correcting:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.own: Corrections | None = None
        desk.leaving_case.connect(self._leave)
        desk.case_changed.connect(self._take_up)
        desk.step_changed.connect(self._catch_up)

    def begin(self) -> None:
        """Makes the copy that is corrected, for the Segment Editor."""
        self._start(_("Preparing the editor…"), Corrections.begin)

    def use(self, tool: Tool, value: int = 0) -> None:
        self._start(tool.prompt, lambda own: self._use(own, tool, value))

    def undo(self) -> None:
        self._start(_("Undoing…"), lambda own: own.travel(own.earlier, own.undone))

    def redo(self) -> None:
        self._start(_("Redoing…"), lambda own: own.travel(own.undone, own.earlier))

    def start_over(self) -> None:
        """Back to the automatic result, as one more step that can be undone."""
        self._start(_("Undoing…"), lambda own: own.apply(own.case.automatic.parcel()))

    def change_reader(self) -> None:
        self._leave()
        if case := self._desk.case:
            case.corrected.remove()
        self._take_up()

    async def resume(self) -> None:
        if not (own := self.own) or own.resuming:
            return
        own.resuming = True
        try:
            own.case.ensure_usable()
            await self._give_a_home(own.case)
            if not own.closed and not self._desk.blinded:
                await own.resume()
                await self._rescue_automatic(own)
        finally:
            own.resuming = False

    def _start(self, message: str, work: Callable[[Corrections], Work]) -> None:
        async def when_resumed(own: Corrections) -> None:
            await own.resumed()
            await work(own)

        if own := self.own:
            self._desk.start_on_case(message, lambda _case: when_resumed(own))

    async def _use(self, own: Corrections, tool: Tool, value: int) -> None:
        desk, volume = self._desk, own.case.volume
        points = (
            [from_world(volume, point).tolist() for point in await pick_points(tool.clicks)]
            if tool.clicks
            else []
        )
        if own.closed:  # the clicks were on another scan
            return
        desk.activity.say(_("Correcting…"))
        parcel = own.latest()
        async with desk.scan(volume) as scan:
            reply = await desk.ask(
                "correct", scan=scan, parcel=parcel, tool=tool.key, points=points, value=value
            )
        await own.apply(reply["parcel"], parcel)
        desk.activity.say(reply["summary"])

    async def _give_a_home(self, case: Case) -> None:
        """A scene from another machine names a result folder that is not here."""
        if (case.folder / RECORD).exists():
            return
        folder = self._desk.results_folder / case.folder.name
        if not (folder / RECORD).exists():
            await self._desk.ask("store", parcel=case.automatic.parcel(), folder=folder)
        case.remember("folder", folder)
        case.remember("study", None)
        self._desk.files_changed.emit()

    async def _rescue_automatic(self, own: Corrections) -> None:
        """Edits that another module made to the automatic result become corrections, and it is restored."""
        desk, case, volume = self._desk, own.case, own.case.volume
        edited = None if own.closed else case.automatic.parcel()
        if not edited or edited.voxels.checksum == case.automatic.checksum:
            return
        onto = own.latest() if own.layer.exists else None
        carried = await desk.ask("carry_over", edited=edited, onto=onto, folder=case.folder)
        async with desk.scan(volume) as scan:
            original = await desk.ask("reopen", scan=scan, task=case.task, folder=case.folder)
        await own.apply(carried["parcel"])
        if not own.closed:
            case.automatic.put_labels(original["parcel"], "")
        desk.activity.say(_("Your edits are now corrections. The automatic result is as it was."))

    def _catch_up(self) -> None:
        if self.own:
            self.own.take_in_edits()
            self.own.save_soon()

    def _leave(self) -> None:
        if self.own:
            self.own.close()
        self.own = None

    def _take_up(self) -> None:
        if case := self._desk.case:
            self.own = Corrections(self._desk, case, settings.reader)
            self._desk.activity.start_unseen(self.resume())
