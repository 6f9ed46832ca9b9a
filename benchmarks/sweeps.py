"""Time whole commands: what a second core gains, and what a job costs beyond its training."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def timed(jobs: int, epochs: int, workers: int) -> tuple[float, float]:
    """The wall time of a grid of one-seed jobs in a new folder, and the part spent training."""
    with tempfile.TemporaryDirectory() as folder:
        rates = ",".join(str(0.1 + job / 1000) for job in range(jobs))
        grid = [f"augmenter.attribute_rate={rates}", f"trainer.epochs={epochs}", "seeds=[0]"]
        command = [sys.executable, "-m", "fairsweep", "-m", f"hydra.launcher.n_jobs={workers}"]
        start = time.perf_counter()
        subprocess.run([*command, *grid], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        wall = time.perf_counter() - start
        files = Path(folder).glob("outputs/jobs/*/result.json")
        results = [json.loads(path.read_bytes()) for path in files]
    return wall, sum(result["runs"][0]["train_seconds"] for result in results)


def main() -> None:
    wall, training = timed(42, 5, 1)
    print(f"42 short jobs: {wall - training:.1f} s beyond training, start-up included")
    (one, _), (two, _) = timed(10, 4000, 1), timed(10, 4000, 2)
    print(f"Ten equal jobs: {one:.0f} s on one worker, {two:.0f} s on two: {one / two:.2f}x")


if __name__ == "__main__":
    main()
