"""Ending the worker with all that it started. Light: both sides use it."""

import os
import signal
import subprocess
import sys
from contextlib import suppress


def end_tree(pid: int) -> None:
    """`pid` is the worker's, which `launch` made the leader of a process group."""
    if sys.platform == "win32":
        command = ["taskkill", "/F", "/T", "/PID", str(pid)]
        subprocess.run(command, capture_output=True, check=False, creationflags=subprocess.CREATE_NO_WINDOW)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
