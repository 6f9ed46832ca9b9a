"""Time whole commands: what a second core or a GPU gains, and what a job costs beyond training.

python -m benchmarks.sweeps [--gpu "dataset=bail fairness=nifty" ...] [--jobs 16]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import figure, table


def timed(jobs: int, *overrides: str) -> tuple[float, float]:
    """The wall time of a grid in a new folder, and the sum of its seeds' training times."""
    with tempfile.TemporaryDirectory() as folder:
        decays = ",".join(f"{1e-5 + job * 1e-8:.8f}" for job in range(jobs))
        command = [sys.executable, "-m", "fairsweep", "-m", f"fairness.weight_decay={decays}"]
        start = time.perf_counter()
        subprocess.run([*command, *overrides], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        wall = time.perf_counter() - start
        files = Path(folder).glob("outputs/jobs/*/result.json")
        runs = [run for path in files for run in json.loads(path.read_bytes())["runs"]]
    return wall, sum(run["train_seconds"] for run in runs)


def on_cores() -> None:
    def grid(jobs: int, epochs: int, workers: int) -> tuple[float, float]:
        words = f"trainer.epochs={epochs}", f"hydra.launcher.n_jobs={workers}"
        return timed(jobs, *words, "seeds=[0]", "device=cpu")

    wall, training = grid(42, 5, 1)
    print(f"42 short jobs: {wall - training:.1f} s beyond training, start-up included")
    (one, _), (two, _) = grid(10, 4000, 1), grid(10, 4000, 2)
    print(f"Ten equal jobs: {one:.0f} s on one worker, {two:.0f} s on two: {one / two:.2f}x")


def on_both(jobs: int, overrides: str) -> list[str]:
    gpu, cpu = (timed(jobs, *overrides.split(), f"device={each}")[0] for each in ("cuda", "cpu"))
    return [f"`{overrides}`", figure(gpu), figure(cpu), f"{figure(cpu / gpu)}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--gpu", nargs="+", metavar="OVERRIDES", help="grids for GPU and cores")
    parser.add_argument("--jobs", type=int, default=16, help="in each of those grids")
    arguments = parser.parse_args()
    if not arguments.gpu:
        return on_cores()
    rows = (on_both(arguments.jobs, overrides) for overrides in arguments.gpu)
    table(f"Seconds for {arguments.jobs} jobs:", ["Grid", "GPU", "All cores", "Ratio"], rows)


if __name__ == "__main__":
    main()
