"""Fixtures that all tests share."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real scans, anatomy and format samples, which is not part of the repository."""
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("CTASEG_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip("no test data: set CTASEG_TEST_DATA")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _own_state_folder(tmp_path_factory):
    """Keeps the tests' notes out of the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CTASEG_STATE", str(tmp_path_factory.mktemp("state")))
        yield
