"""Serve MLflow's UI, for this machine only."""

import argparse
import os
import socket
import warnings
from contextlib import suppress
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
STORES = {  # as `mlflow server` tells its workers
    "_MLFLOW_SERVER_FILE_STORE": f"sqlite:///{own_runs.STORE}",
    "_MLFLOW_SERVER_REGISTRY_STORE": f"sqlite:///{own_runs.STORE}",
    "_MLFLOW_SERVER_ARTIFACT_ROOT": "artifacts",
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
    with _listen(arguments.port) as listener:
        os.chdir(store.parent)
        os.environ.update(SECLUDED | STORES)
        warnings.simplefilter("ignore")
        from fairsweep.tracking import clients, server

        clients.local_client(store.parent)  # refuses another version's, and follows a move
        page = RUNS_PAGE.format(own_runs.latest_experiment(store.parent))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/{page}"
        with suppress(KeyboardInterrupt):
            server.serve(listener, lambda: print(f"Open {address}\nStop with Ctrl-C.", flush=True))


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise UserError(
            f"Port {port} cannot be used ({reason}). Name another with --port."
        ) from None


if __name__ == "__main__":
    main()
