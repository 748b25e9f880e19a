import json
import subprocess
import sys
from pathlib import Path

import pytest

IDIOMS = """
import os, runpy, sys
from support.slicer_app.pythonqt import install_qt
application = install_qt()
runpy.run_path(sys.argv.pop(1))
os._exit(0)  # a refused idiom leaves its thread running
"""


def test_every_idiom_behaves_as_in_pythonqt_or_is_refused(slicer_material, tmp_path):
    command = [
        sys.executable,
        "-c",
        IDIOMS,
        slicer_material / "pythonqt_idioms.py",
        tmp_path / "answers.json",
    ]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[1])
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
