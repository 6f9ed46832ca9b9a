"""Real processes and real stores for the tests of sweeps."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from fairsweep.ui import SECLUDED

SMALL = ["dataset.nodes=200", "trainer.epochs=5"]
PLUGIN = Path(__file__).parent / "plugin"


def add_plugin(folder):
    """Give a folder the `troubled` method, and return the arguments that use it."""
    shutil.copytree(PLUGIN, folder, dirs_exist_ok=True)
    return ["--config-dir=conf", "fairness=troubled", *SMALL]


def trainings(folder):
    """One line for each time that the `troubled` method began to train."""
    log = folder / "trainings.log"
    return log.read_text().splitlines() if log.exists() else []


def start(folder, *args, **options):
    """Start fairsweep in a process group of its own, as a terminal would."""
    return subprocess.Popen(
        [sys.executable, "-m", "fairsweep", *args],
        cwd=folder,
        stdout=options.pop("stdout", subprocess.PIPE),
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        **options,
    )


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def results(output_dir):
    """Each job's result, without the one thing that may differ between runs."""
    found = {}
    for path in sorted(output_dir.glob("jobs/*/result.json")):
        found[path.parent.name] = result = json.loads(path.read_text())
        for run in result["runs"]:
            del run["train_seconds"]
    return found


def mlflow_client(store):
    from mlflow import MlflowClient

    return MlflowClient(store if isinstance(store, str) else f"sqlite:///{store / 'mlflow.db'}")


def mlflow_runs(store):
    """The runs of jobs, and those of sweeps."""
    client = mlflow_client(store)
    experiment = client.get_experiment_by_name("fairsweep")
    runs = client.search_runs([experiment.experiment_id]) if experiment else []
    sweeps = [run for run in runs if run.data.tags["folder"].startswith("sweeps/")]
    return [run for run in runs if not run.data.tags["folder"].startswith("sweeps/")], sweeps


def studies(store):
    import optuna

    storage = store if isinstance(store, str) else f"sqlite:///{store / 'optuna.db'}"
    names = optuna.get_all_study_names(storage)
    return [optuna.load_study(study_name=name, storage=storage) for name in names]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def answers(address):
    with suppress(OSError):
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address).status
    return None


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


@contextmanager
def daemon(command, log, **options):
    with log.open("a") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        kill_tree(process)


@contextmanager
def mlflow_server(folder, port):
    folder.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "mlflow", "server", "--host=127.0.0.1", f"--port={port}"]
    command += [f"--backend-store-uri=sqlite:///{folder / 'server.db'}", "--workers=1"]
    with daemon(command, folder / "log", cwd=folder, env=os.environ | SECLUDED):
        wait_until(lambda: answers(f"http://127.0.0.1:{port}/health"))
        yield f"http://127.0.0.1:{port}"


def files_holding(folder, secret):
    return [p for p in folder.rglob("*") if p.is_file() and secret.encode() in p.read_bytes()]
