"""Serve MLflow's UI, for this machine only."""

import argparse
import os
import sys
from pathlib import Path

from fairsweep.errors import UserError
from fairsweep.exits import exit_on_user_error
from fairsweep.tracking import own_runs

RUNS_PAGE = "#/experiments/{}/runs?workflowType=machine_learning"  # the home page is about traces
# As it comes, MLflow's server sends telemetry, fetches a catalogue, and contacts Docker if on PATH.
SECLUDED = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_ENABLE_ASSISTANT_SANDBOX": "false",
    "PYTHONWARNINGS": "ignore",
    "PATH": os.devnull,
}


@exit_on_user_error
def main() -> None:
    parser = argparse.ArgumentParser(prog="fairsweep ui", description=__doc__)
    parser.add_argument(
        "output_dir", metavar="OUTPUT_DIR", type=Path, nargs="?", default=Path("outputs")
    )
    parser.add_argument("--port", type=int, default=5000)
    arguments = parser.parse_args()
    store = arguments.output_dir.expanduser().resolve() / own_runs.STORE
    if not store.exists():
        raise UserError(f"{store} does not exist yet; run a job first")
    own_runs.follow_move(store.parent)
    page = RUNS_PAGE.format(own_runs.latest_experiment(store.parent))
    print(f"Open http://127.0.0.1:{arguments.port}/{page}\nStop with Ctrl-C.", flush=True)
    os.chdir(store.parent)
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri=sqlite:///mlflow.db"]
    command += ["--host=127.0.0.1", f"--port={arguments.port}", "--workers=1"]
    command += ["--uvicorn-opts=--log-level warning"]
    os.execve(sys.executable, command, os.environ | SECLUDED)


if __name__ == "__main__":
    main()
