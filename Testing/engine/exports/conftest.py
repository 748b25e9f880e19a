import pytest

from support.cases import as_dicom, dissection, measured


@pytest.fixture(scope="package")
def scan(tmp_path_factory):
    return as_dicom(dissection()[0], tmp_path_factory.mktemp("series"), AccessionNumber="ACC77")


@pytest.fixture(scope="package")
def result():
    return measured(dissection()[1])


@pytest.fixture(autouse=True)
def no_source_is_remembered(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("CTASEG_STATE", str(tmp_path_factory.mktemp("state")))
