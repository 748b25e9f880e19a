import json
import runpy
import sys

import pytest


def test_every_idiom_behaves_as_in_pythonqt_or_is_refused(
    application, slicer_material, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "argv", ["idioms", str(tmp_path / "answers.json")])
    runpy.run_path(str(slicer_material / "pythonqt_idioms.py"))
    answers = json.loads((tmp_path / "answers.json").read_text())
    real = json.loads((slicer_material / "pythonqt_answers.json").read_text())
    assert {
        idiom: answer for idiom, answer in answers.items() if answer not in (real[idiom], "!RefusedError")
    } == {}
    assert sum(answers[idiom] == real[idiom] for idiom in real) >= 41


def test_an_exception_in_a_slot_is_reported_and_does_not_reach_the_caller(application, monkeypatch):
    import qt

    reported = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, _error, _traceback: reported.append(kind))
    button = qt.QPushButton()
    button.connect("clicked()", lambda: 1 / 0)
    button.click()
    assert reported == [ZeroDivisionError]


def test_a_misspelt_property_is_an_error(application):
    import qt

    with pytest.raises(AttributeError):
        qt.QLabel().wordwrap = True
