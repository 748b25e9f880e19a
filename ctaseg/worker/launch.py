"""The script that Slicer runs: `launch.py SCRATCH_FOLDER [PACKAGES_FOLDER]`.

It needs no package, so that it can say what is wrong with any Python, however old or bare.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("CTASeg needs Python 3.11 or newer, and this is " + sys.version.split()[0] + ".")
    if sys.platform != "win32":
        with suppress(PermissionError):  # it leads one already
            os.setsid()  # a group of its own, so that one signal ends all that it starts
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # spinning threads would fight Slicer for the cores
    # In place of this folder: the engine beside the modules, whatever other version the Python has.
    root = Path(__file__).resolve().parents[2]
    scratch, *packages = sys.argv[1:]
    sys.path[:1] = [str(root), str(root / "training"), *packages]  # a clone keeps the simulator apart

    from ctaseg.worker.server import Server

    Server(Path(scratch)).serve()


if __name__ == "__main__":
    main()
