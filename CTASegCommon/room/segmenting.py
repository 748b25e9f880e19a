"""From a volume to a case in the scene."""

from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from ctaseg.errors import Cancelled, InputError
from ctaseg.results.stored import REPORT, corrected_folder
from CTASegCommon import application
from CTASegCommon.application import Node
from CTASegCommon.room.desk import Desk
from CTASegCommon.room.engine import Engine
from CTASegCommon.scene.case import Case
from CTASegCommon.scene.nodes import in_scene
from CTASegCommon.scene.volumes import state_of
from CTASegCommon.settings import settings


class Segmenting:
    def __init__(self, desk: Desk, engine: Engine) -> None:
        self._desk, self._engine = desk, engine

    async def segment(self, volume: Node, folder: Path | None = None, **facts: Any) -> Case:
        """A result that is in the folder already is reopened. `facts` are for the case to remember."""
        arguments = {"results": self._desk.results_folder, "name": volume.GetName(), "folder": folder}
        return await self._make_case(volume, "segment", arguments | self._engine.choices, facts)

    def open_result(self, folder: str) -> None:
        """One that the command line or another reader made of the selected volume."""
        volume, arguments = self._desk.volume, {"task": self._desk.task, "folder": folder}
        self._desk.start(_("Opening the result…"), self._make_case(volume, "reopen", arguments, {}), volume)

    def open_report(self) -> None:
        async def work(case: Case) -> None:
            own = corrected_folder(case.folder, settings.reader)
            folder = own if case.latest.result.corrected and own.is_dir() else case.folder
            await self.write_report(case.volume, folder)
            application.open_outside(folder / REPORT)

        self._desk.start_on_case(_("Writing the report…"), work)

    async def write_report(self, volume: Node, folder: Path) -> None:
        if not (folder / REPORT).exists():
            async with self._desk.scan(volume) as scan:
                await self._desk.ask("report", background=True, scan=scan, folder=folder)

    async def _make_case(
        self, volume: Node, request: str, arguments: dict[str, Any], facts: dict[str, Any]
    ) -> Case:
        desk, before, case = self._desk, state_of(volume), None
        try:
            await self._engine.ensure_packages()
            async with desk.scan(volume) as scan:
                reply = await desk.ask(request, desk.activity.follow, scan=scan, **arguments)
            _ensure_unchanged(volume, before)
            case = Case.create(volume, desk.task, folder=reply["folder"], **facts)
            case.automatic.put_labels(reply["parcel"], case.title_of(case.automatic))
            await case.automatic.update_curves()
            _ensure_unchanged(volume, before)
        except BaseException:
            desk.forget_scan()
            if case:
                case.remove()
            raise
        self._publish(case, reply["reopened"])
        return case

    def _publish(self, case: Case, reopened: bool) -> None:
        desk = self._desk
        earlier = [old for old in Case.all() if old.task == case.task and old.volume is case.volume]
        case.remember("ready", True)
        if case.volume is not desk.volume:
            desk.activity.say(
                _("'{name}' is segmented. Select it to see the result.").format(name=case.volume.GetName())
            )
        elif reopened:
            desk.activity.say(_("This scan was segmented before, so its result was reopened."))
        desk.select(desk.volume)
        for old in earlier:  # all of it is on disk
            if old.node is not case.node:
                old.remove()
        desk.activity.start_unseen(self.write_report(case.volume, case.folder))


def _ensure_unchanged(volume: Node, before: object) -> None:
    if not in_scene(volume):
        raise Cancelled
    if state_of(volume) != before:
        message = _(
            "'{name}' changed while it was being segmented, so the result was not shown. Segment it again."
        )
        raise InputError(message.format(name=volume.GetName()))
