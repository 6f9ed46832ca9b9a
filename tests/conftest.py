import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parents[1]

os.environ["FAIRSWEEP_DOWNLOAD_FROM"] = ""  # tests download from their own loopback servers only
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["COLUMNS"] = "160"

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("FAIRSWEEP_DATA_DIR", ROOT.parent / "shared" / "data"))
    if not (folder / "german" / "german.csv").exists():
        pytest.skip("needs the published datasets; point FAIRSWEEP_DATA_DIR at them")
    return folder.resolve()


@pytest.fixture
def cli(tmp_path):
    """Run a command as a user would, in an empty folder."""

    def run(*args, module="fairsweep"):
        command = [sys.executable, "-m", module, *map(str, args)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)

    return run
