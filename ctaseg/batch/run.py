"""Running one loaded model over many studies."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ctaseg.batch.cohort import urgent_of, write_cohort
from ctaseg.batch.ledger import Entry, Status, read_entry, stamp_of, write_entry
from ctaseg.batch.ranks import Rank
from ctaseg.errors import Cancelled, InputError
from ctaseg.results.folder import ensure_replaceable
from ctaseg.results.origin import remember_source
from ctaseg.results.stored import RECORD, REPORT, SEGMENTATION, read_record
from ctaseg.review.cases import Case, find_cases
from ctaseg.scans import Scan, Selection, check_scan, read_scan

if TYPE_CHECKING:
    from ctaseg.pipelines.segmenter import Segmenter


@dataclass(frozen=True)
class Outcome:
    name: str
    status: Status
    cause: str = ""
    urgent: str = ""  # the findings that cannot wait for the table
    is_earlier: bool = False  # done by an earlier run


def find_studies(folder: Path, output: Path) -> list[Case]:
    """Each subfolder, image file or zip in `folder`, except one that the results go into."""
    if output.resolve() == folder.resolve():
        raise InputError("The results would land among the scans. Give another folder for them.")
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file. Give a folder for the results.")
    cases = [case for case in find_cases(folder) if not output.resolve().is_relative_to(case.scan.resolve())]
    if not cases:
        raise InputError(f"{folder} holds no studies. Give a folder with a subfolder or image file for each.")
    return cases


@dataclass(frozen=True)
class Batch:
    segmenter: "Segmenter"
    output: Path
    selection: Selection = field(default_factory=Selection)
    overwrite: bool = False  # run finished studies again, and replace corrected results too
    rank: Rank = field(default_factory=Rank)

    def share(self, studies: list[Case]) -> list[Case]:
        return studies[self.rank.index :: self.rank.count]

    def run(self, studies: list[Case], listener: Callable[[Outcome], None] | None = None) -> list[Outcome]:
        """Segments this process's share. The table covers all studies, and is written even after Ctrl-C."""
        outcomes = []
        try:
            for outcome in self._outcomes(self.share(studies)):
                outcomes.append(outcome)
                if listener:
                    listener(outcome)
        finally:
            write_cohort([case.name for case in studies], self.output)
        return outcomes

    def _outcomes(self, studies: list[Case]) -> Iterator[Outcome]:
        waiting = []
        for case in studies:
            if self._is_done(case):
                yield Outcome(case.name, Status.DONE, is_earlier=True)
            else:
                waiting.append(case)
        # A study that ended an earlier run, as by taking all memory, must not keep the rest from theirs.
        waiting.sort(key=lambda case: read_entry(self.output / case.name).status == Status.STARTED)
        with ThreadPoolExecutor(1) as reader:
            readings = [reader.submit(self._read, case) for case in waiting[:1]]
            for index, case in enumerate(waiting):
                readings += [reader.submit(self._read, ahead) for ahead in waiting[index + 1 : index + 2]]
                yield self._segment(case, readings.pop(0))

    def _stamp(self, case: Case) -> str:
        return stamp_of(
            case.scan, f"{self.segmenter.task} {self.segmenter.model.folder.checksum} {self.selection}"
        )

    def _is_done(self, case: Case) -> bool:
        folder = self.output / case.name
        entry = read_entry(folder)
        if self.overwrite or entry.status != Status.DONE:
            return False
        try:
            read_record(folder)
            is_whole = all((folder / name).is_file() for name in (SEGMENTATION, RECORD, REPORT))
            return is_whole and entry.stamp == self._stamp(case)
        except (InputError, OSError):
            return False

    def _read(self, case: Case) -> tuple[Scan, str]:
        folder = self.output / case.name
        if not self.overwrite:
            ensure_replaceable(folder)
        write_entry(folder, Entry(Status.STARTED))
        stamp = self._stamp(case)
        return check_scan(read_scan(case.scan, self.selection)), stamp

    def _segment(self, case: Case, reading: Future[tuple[Scan, str]]) -> Outcome:
        folder, urgent = self.output / case.name, ""
        try:
            scan, stamp = reading.result()
            result = self.segmenter.segment(scan, folder, overwrite=self.overwrite)
            remember_source(folder, case.scan)
            urgent = urgent_of(result)
            entry = Entry(Status.DONE, stamp)
        except Cancelled:
            raise
        except InputError as error:
            entry = Entry(Status.REFUSED, cause=str(error))
        except Exception as error:  # whatever one study does, the rest go on
            entry = Entry(Status.FAILED, cause=f"{type(error).__name__}: {error}")
        if not folder.is_file():
            write_entry(folder, entry)
        return Outcome(case.name, entry.status, entry.cause, urgent)
