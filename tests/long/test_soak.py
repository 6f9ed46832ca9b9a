"""`make soak`: a long grid that is killed again and again must end like an undisturbed one."""

import os
import random
import signal
import time
from contextlib import suppress

import pandas as pd
import psutil

from tests.harness import mlflow_runs, results, start

JOBS, KILLS = 200, 20
GRID = ["-m", "dataset.nodes=300", "trainer.epochs=40", "seeds=[0,1]"]
GRID += ["augmenter.delta=range(0.3,0.5,0.01)", "augmenter.attribute_rate=range(0.05,0.55,0.05)"]


def finished(outputs):
    return len(list(outputs.glob("jobs/*/result.json")))


def family(sweep):
    with suppress(psutil.NoSuchProcess):
        return [parent := psutil.Process(sweep.pid), *parent.children(recursive=True)]
    return []


def megabytes(sweep):
    with suppress(psutil.NoSuchProcess):
        return sum(member.memory_info().rss for member in family(sweep)) / 2**20
    return 0


def test_twenty_kills_change_nothing(tmp_path):
    calm, rough = tmp_path / "calm", tmp_path / "rough"
    with (tmp_path / "log").open("w") as log:
        began, memory = time.monotonic(), {}
        sweep = start(tmp_path, *GRID, "output_dir=calm", stdout=log)
        while sweep.poll() is None:
            memory[finished(calm)] = megabytes(sweep)
            time.sleep(0.2)
        assert sweep.returncode == 0
        calm_seconds, began = time.monotonic() - began, time.monotonic()

        rng = random.Random(0)
        victims = ["everything", "the controller", "one child"]
        for kill, mark in enumerate(sorted(rng.choices(range(JOBS - 30), k=KILLS))):
            if sweep.poll() is not None:
                sweep = start(tmp_path, *GRID, "output_dir=rough", stdout=log)
                time.sleep(rng.uniform(0, 4))  # sometimes into start-up and the making of stores
            victim = victims[kill % 3]
            while kill and sweep.poll() is None and finished(rough) < mark:
                time.sleep(0.02)
            time.sleep(rng.uniform(0, 0.3))
            if victim == "one child":
                while not (children := family(sweep)[1:]):
                    assert sweep.poll() is None
                    time.sleep(0.05)
                rng.choice(children).kill()
            else:
                (os.killpg if victim == "everything" else os.kill)(sweep.pid, signal.SIGKILL)
                assert sweep.wait() == -signal.SIGKILL
        sweep.wait()
        assert start(tmp_path, *GRID, "output_dir=rough", stdout=log).wait() == 0
        rough_seconds = time.monotonic() - began

    assert len(results(calm)) == JOBS
    assert results(rough) == results(calm)
    for path in calm.glob("jobs/*/*.parquet"):
        assert pd.read_parquet(path).equals(pd.read_parquet(rough / path.relative_to(calm)))
    assert not list(rough.glob("jobs/*/failure.json"))
    jobs, sweeps = mlflow_runs(rough)
    assert (len(jobs), len(sweeps)) == (JOBS, 1)
    assert {run.info.status for run in jobs + sweeps} == {"FINISHED"}

    early = max(size for done, size in memory.items() if done <= 50)
    late = max(size for done, size in memory.items() if 150 <= done < JOBS)
    print(f"\nundisturbed: {calm_seconds:.0f} s; with {KILLS} kills: {rough_seconds:.0f} s")
    print(f"peak memory in the first and last 50 jobs: {early:.0f} and {late:.0f} MB")
    assert late < 1.05 * early
