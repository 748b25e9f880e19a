import json
import shutil

import pytest

from ctaseg.errors import InputError
from ctaseg.labels import Task
from ctaseg.models.catalogue import BUNDLED, find_model


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(BUNDLED / "tbad", tmp_path / "mödel")


def test_the_bundled_models_are_small_scored_and_credited():
    assert sum(file.stat().st_size for file in BUNDLED.rglob("*")) < 25e6
    for task in Task:
        model = find_model(task)
        assert model.spec.scores
        assert list(model.path.glob("LICENSE*"))


def test_changed_weights_are_refused(copy):
    with (copy / "locate.safetensors").open("ab") as file:
        file.write(b" ")
    with pytest.raises(InputError, match="checksum"):
        find_model(Task.TBAD, copy).weights("locate")


@pytest.mark.parametrize(
    ("change", "cause"), [({"format_version": 99}, "newer CTASeg"), ({"stages": 3}, "damaged")]
)
def test_an_unreadable_description_is_refused(copy, change, cause):
    (copy / "model.json").write_text(json.dumps(json.loads((copy / "model.json").read_bytes()) | change))
    with pytest.raises(InputError, match=cause):
        find_model(Task.TBAD, copy)


def test_a_spacing_that_is_no_number_is_refused(copy):
    (copy / "model.json").write_text((copy / "model.json").read_text().replace("2.5,", "NaN,"))
    with pytest.raises(InputError, match="not a positive number"):
        find_model(Task.TBAD, copy)


def test_a_model_for_the_other_task_is_refused(copy):
    with pytest.raises(InputError, match="is a tbad model"):
        find_model(Task.CORONARY, copy)
