"""Installing and checking the packages that the engine needs. pyproject.toml is the one list of them."""

import os
import platform
import re
import shutil
import subprocess
import sys
import time
import tomllib
from importlib import metadata
from pathlib import Path

from ctaseg.errors import InputError
from ctaseg.progress import Progress

PROJECT_FILE = Path(__file__).resolve().parents[2] / "pyproject.toml"
TORCH_INDEX = "https://download.pytorch.org/whl/"
# Slicer's launcher puts its own VTK libraries first on the search path, where a second VTK would meet them.
TAKEN_FROM_SLICER = ("vtk",)
_STEPS_OF_PIP = 45  # about one for each package


def requirements() -> dict[str, str]:
    """By the package's name. Markers are left to pip."""
    lines = tomllib.loads(PROJECT_FILE.read_text("utf-8"))["project"]["dependencies"]
    return {re.split(r"[^\w.-]", line)[0]: line for line in lines}


def check_packages(progress: Progress) -> None:
    """Raises ImportError with what is missing or too old. torch must also compute."""
    faults = [fault for name, line in requirements().items() if (fault := _fault(name, line))]
    if faults:
        raise ImportError("; ".join(faults[:3]) + ("; and more" if faults[3:] else ""))
    try:
        from ctaseg.networks.device import CPU, device_fault

        fault = device_fault(CPU)
    except Exception as error:  # a half-installed torch fails in any way
        fault = f"{type(error).__name__}: {error}"
    if fault:
        raise ImportError(f"torch does not work ({fault})")


def _fault(name: str, line: str) -> str | None:
    try:
        version = metadata.version(name)
    except metadata.PackageNotFoundError:
        return None if ";" in line or name in TAKEN_FROM_SLICER else f"{name} is missing"
    oldest = re.search(r">=\s*([\d.]+)", line)
    if oldest and _numbers(version) < _numbers(oldest[1]):
        return f"{name} {version} is older than {oldest[1]}"
    return None


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def torch_build(gpus: str) -> str:
    """The build that suits the first GPU in nvidia-smi's lines of `driver version, compute capability`."""
    found = re.match(r"(\d+)[\d.]*, *(\d+\.\d+)", gpus)
    if not found:
        return "cpu"
    driver, capability = int(found[1]), float(found[2])
    if driver >= 580 and capability >= 7.5:  # CUDA 13 dropped the older cards
        return "cu130"
    if driver >= 528:
        return "cu128" if capability >= 10 else "cu126"
    return "cpu"


def _listed_gpus() -> str:
    if not (program := shutil.which("nvidia-smi")):
        return ""
    query = [program, "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    return subprocess.run(query, capture_output=True, text=True, errors="replace", check=False).stdout


def pip_arguments(wheels: str) -> list[str]:
    wanted = [line for name, line in requirements().items() if name not in TAKEN_FROM_SLICER]
    if wheels:
        return ["--no-index", "--find-links", wheels, *wanted]
    if platform.system() == "Darwin":
        return wanted
    return ["--extra-index-url", TORCH_INDEX + torch_build(_listed_gpus()), *wanted]


def install(progress: Progress, folder: str, wheels: str = "") -> None:
    """Into `folder` alone, which appears whole or not at all. `wheels` is a folder to install from."""
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        raise InputError(
            "Slicer for macOS is an Intel program, for which PyTorch is no longer made. On Apple silicon, "
            "install CTASeg in a Python from Homebrew (pip install .), and name it in Settings > Python."
        )
    target = Path(folder)
    workshop = target.with_name(target.name + "+")
    shutil.rmtree(workshop, ignore_errors=True)
    workshop.mkdir(parents=True, exist_ok=True)
    try:
        with progress.stage("install"):
            _run_pip(["--target", str(workshop / "n"), *pip_arguments(wheels)], workshop, progress)
        if target.exists():
            target.rename(workshop / "old")
        (workshop / "n").rename(target)
    finally:
        shutil.rmtree(workshop, ignore_errors=True)


def _run_pip(arguments: list[str], workshop: Path, progress: Progress) -> None:
    command = [sys.executable, "-u", "-m", "pip", "install", "--only-binary=:all:", "--no-input", *arguments]
    # pip unpacks in the temporary folder first, whose usual path is too long for torch on Windows.
    environment = os.environ | {"TMPDIR": str(workshop), "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    log = workshop / "pip.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=environment) as pip,
    ):
        try:
            while pip.poll() is None:  # a long download prints nothing, and must not pass for a hang
                steps = len(re.findall(rb"^(?:Collecting|Processing)", log.read_bytes(), re.MULTILINE))
                progress.report(min(steps / _STEPS_OF_PIP, 0.9))
                time.sleep(0.3)
        finally:
            pip.kill()
    said = log.read_text("utf-8", "replace")
    print(said, file=sys.stderr)
    if pip.returncode:
        cause = next(iter(re.findall(r"^ERROR: (.*)", said, re.MULTILINE)), said.strip().rpartition("\n")[2])
        raise InputError(f"The packages could not be installed. pip said: {cause}")
