from subprocess import CompletedProcess

import pytest

from fairsweep.report import main


@pytest.fixture
def root(tmp_path):
    return tmp_path / "outputs"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Call the command in this process, and return what a real one would."""

    def call(*args):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("sys.argv", ["report", *map(str, args)])
        status = 0
        try:
            main()
        except SystemExit as stop:
            status = stop.code
        return CompletedProcess(args, status, *capsys.readouterr())

    return call
