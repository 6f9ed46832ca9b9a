import subprocess
import sys

import pytest

WITHOUT_TORCH = (
    "import runpy, sys; sys.modules['torch'] = None; "
    "runpy.run_module(sys.argv.pop(1), run_name='__main__')"
)
MEANT = "error: fairness.lrr: fairness=nifty has no such setting. Did you mean fairness.lr?\n"


def without_torch(*words):
    command = [sys.executable, "-c", WITHOUT_TORCH, *words]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("module", ["", ".audit", ".predict", ".embed", ".report", ".tables"])
def test_help_needs_no_torch(module):
    done = without_torch(f"fairsweep{module}", "--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert f"fairsweep{module}" in done.stdout


@pytest.mark.parametrize("flags", [[], ["--cfg", "job"], ["--help"]])
def test_a_mistyped_key_gets_one_answer_and_needs_no_torch(flags):
    done = without_torch("fairsweep", *flags, "fairness.lrr=1")
    assert (done.returncode, done.stderr) == (2, MEANT)


API = "import fairsweep; fairsweep.run('synthetic', 'dataset.nodes=200', 'trainer.epochs=5')"
GRID = "-m dataset.nodes=200 trainer.epochs=40 seeds=[0] fairness=none"


def test_output_that_has_no_greek_letters_stops_no_command(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    commands = [f"fairsweep {GRID}", f"fairsweep.audit {GRID}", "fairsweep.report outputs"]
    for words in [*(["-m", *each.split()] for each in [*commands, "fairsweep -h"]), ["-c", API]]:
        done = subprocess.run([sys.executable, *words], cwd=tmp_path, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b""), words
    assert list(tmp_path.glob("outputs/sweeps/*/report.html"))
