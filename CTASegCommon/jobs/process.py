"""A child process that is read line by line, as its output arrives."""

import logging
from collections.abc import Callable

import qt

_KEPT_BYTES = 4000


class ChildProcess:
    """`ended` gets a clause that says how, and is never called after `kill`."""

    def __init__(self, heard: Callable[[bytes], None], ended: Callable[[str], None]) -> None:
        self._heard, self._ended = heard, ended
        self._unfinished_line = self._complaints = b""
        self._process = qt.QProcess()
        self._slots: dict[str, Callable[..., None]] = {
            "readyReadStandardOutput()": self._read_output,
            "readyReadStandardError()": self._read_complaints,
            "finished(int,QProcess::ExitStatus)": self._finished,
            "errorOccurred(QProcess::ProcessError)": self._failed,
        }
        for signal, slot in self._slots.items():
            self._process.connect(signal, slot)

    def start(self, command: list[str], environment: dict[str, str]) -> None:
        variables = qt.QProcessEnvironment()
        for name, value in environment.items():
            variables.insert(name, value)
        self._program = command[0]
        self._process.setProcessEnvironment(variables)
        self._process.start(command[0], command[1:])

    def write(self, content: bytes) -> None:
        self._process.write(qt.QByteArray(content))

    def kill(self) -> None:
        for signal, slot in self._slots.items():
            self._process.disconnect(signal, slot)
        self._process.closeWriteChannel()  # a worker that outlives its launcher ends on this
        self._process.kill()
        self._process.waitForFinished(100)

    def _read_output(self) -> None:
        content = self._unfinished_line + self._process.readAllStandardOutput().data()
        *lines, self._unfinished_line = content.split(b"\n")
        for line in lines:
            self._heard(line)

    def _read_complaints(self) -> None:
        if content := self._process.readAllStandardError().data():
            logging.info("CTASeg worker: %s", content.decode(errors="replace").rstrip())
            self._complaints = (self._complaints + content)[-_KEPT_BYTES:]

    def _finished(self, code: int, status: int) -> None:
        self._read_complaints()
        how = "it was killed or crashed" if status == qt.QProcess.CrashExit else f"exit status {code}"
        last_words = self._complaints.decode(errors="replace").strip().splitlines()[-1:]
        self._ended(": ".join([how, *last_words]))

    def _failed(self, error: int) -> None:
        if error == qt.QProcess.FailedToStart:
            self._ended(f"{self._program} could not be started")
