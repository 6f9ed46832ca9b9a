"""Time a search as its user waits for it, in a new folder. Run it on idle cores.

python -m benchmarks.search dataset=credit_rebuilt search=methods search.minutes=1
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import joblib
import psutil

from benchmarks.timing import figure, table
from fairsweep.evaluation.metrics import HEADLINE, METRICS
from fairsweep.files import Json

POLL_SECONDS = 0.2


def timed(overrides: list[str], folder: Path) -> tuple[float | None, float, float]:
    """Seconds to the first recommendation, to the end, and of CPU in all of its processes."""
    start, first, used = time.perf_counter(), None, {}
    command = psutil.Popen([sys.executable, "-m", "fairsweep", *overrides, f"output_dir={folder}"])
    while command.poll() is None:
        with suppress(psutil.NoSuchProcess):  # killed workers reach no parent's account
            for process in (command, *command.children(recursive=True)):
                used[process.pid] = sum(process.cpu_times()[:2])
        if first is None and recommendation(folder).get("folder"):
            first = time.perf_counter() - start
        time.sleep(POLL_SECONDS)
    if command.returncode:
        raise subprocess.CalledProcessError(command.returncode, command.args)
    return first, time.perf_counter() - start, sum(used.values())


def recommendation(folder: Path) -> Json:
    path = next(folder.glob("sweeps/*/recommendation.json"), None)
    return json.loads(path.read_bytes()) if path else {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("overrides", nargs="+")
    overrides = parser.parse_args().overrides
    with tempfile.TemporaryDirectory() as folder:
        first, wall, cpu = timed(overrides, Path(folder))
        found = recommendation(Path(folder))
    rows = [
        ["First recommendation", f"{figure(first)} s" if first else "at the end"],
        ["Whole command", f"{figure(wall)} s"],
        ["Cores in use", f"{cpu / wall:.2f} of {joblib.cpu_count()}"],
    ]
    if model := found["model"]:
        rows += [[f"Test {METRICS[m].label}", f"{model['test'][m]['value']:.1f}"] for m in HEADLINE]
    rows.append(["Verdict", found["verdict"]["finding"] if found["verdict"] else "none"])
    table(f"`{' '.join(overrides)}`:", ["Measure", "Value"], rows)


if __name__ == "__main__":
    main()
