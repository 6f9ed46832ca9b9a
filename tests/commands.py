"""Run commands as a user would, each in a process of its own."""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from multiprocessing import forkserver
from pathlib import Path

from fairsweep.execution.processes import LIBRARIES

PRELOADED = [*LIBRARIES, "hydra", "optuna", "mlflow.store.tracking.sqlalchemy_store"]
PRELOADED += ["joblib", "plotly.offline", "rich.progress", "scipy.special"]
SECONDS = 600


def run_cold(folder, module, words):
    """In a new interpreter."""
    command = [sys.executable, "-m", module, *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=SECONDS)


@contextmanager
def warm_runner():
    """Yields the like of `run_cold`, whose processes begin with other people's libraries loaded.

    Importing them is three quarters of the cost of a small command.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)

    def run(folder, module, words):
        with tempfile.TemporaryDirectory() as scratch:
            outputs = [Path(scratch, name) for name in ("stdout", "stderr")]
            surroundings = (folder, dict(os.environ), outputs)
            process = context.Process(target=_become, args=(module, words, *surroundings))
            process.start()
            try:
                process.join(SECONDS)
                assert process.exitcode is not None, f"{module} {words} did not end"
            finally:
                process.kill()
            texts = [path.read_text() for path in outputs]
        return subprocess.CompletedProcess([module, *words], process.exitcode, *texts)

    yield run
    forkserver._forkserver._stop()  # waiting for it keeps its CPU time in that of the tests


def _become(module, words, folder, environment, outputs):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    for descriptor, path in enumerate(outputs, start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.path.insert(0, str(folder))
    sys.argv[1:] = words
    runpy.run_module(module, run_name="__main__", alter_sys=True)
