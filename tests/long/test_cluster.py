"""`make cluster`: a search through a real one-node Slurm, PostgreSQL and an MLflow server.

It needs root and Debian's slurm-wlm, munge, postgresql and iproute2.
"""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.harness import (
    add_plugin,
    daemon,
    files_holding,
    free_port,
    mlflow_runs,
    mlflow_server,
    results,
    start,
    studies,
    trainings,
    wait_until,
)

PASSWORD = "s3cretw0rd"
SLURM_CONF = """\
ClusterName=fairsweep
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=10
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
KillWait=600
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/completed
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=main Nodes=localhost Default=YES State=UP
"""


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


@pytest.fixture
def folder():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en"))] == [], (
        "Slurm listens on every interface, so run this through make cluster"
    )
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture
def slurm(folder, tmp_path, monkeypatch):
    """Yields Slurm's own log of completed jobs."""
    (folder / "slurm.conf").write_text(SLURM_CONF.format(folder=folder))
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
    log = tmp_path / "slurm.log"
    with ExitStack() as running:
        running.enter_context(
            daemon(["munged", "-F", f"--socket={folder}/munge.socket", *files], log)
        )
        wait_until((folder / "munge.socket").exists, 30)
        for name in ("state", "spool"):
            (folder / name).mkdir()
        running.enter_context(daemon(["slurmctld", "-D"], log))
        running.enter_context(daemon(["slurmd", "-D"], log))
        wait_until(lambda: output_of("sinfo", "-h", "-o", "%T") == "idle", 30)
        yield folder / "completed"


@pytest.fixture
def postgres(folder):
    tools, data, port = max(Path("/usr/lib/postgresql").glob("*/bin")), folder / "pg", free_port()
    data.mkdir()
    shutil.chown(data, "postgres")
    (folder / "password").write_text(PASSWORD)
    create = [tools / "initdb", "--auth=scram-sha-256", f"--pwfile={folder / 'password'}", data]
    subprocess.run(create, user="postgres", cwd=folder, check=True, capture_output=True)
    serve = [tools / "postgres", "-D", data, "-h", "127.0.0.1", "-p", str(port), "-k", data]
    with daemon(serve, folder / "postgres.log", user="postgres", cwd=folder):
        wait_until(
            lambda: "accepting" in output_of(tools / "pg_isready", "-h127.0.0.1", f"-p{port}")
        )
        yield f"postgresql+psycopg://postgres:{PASSWORD}@127.0.0.1:{port}/postgres"


def test_a_sweep_that_ends_takes_its_jobs_off_the_cluster(tmp_path, slurm):
    (tmp_path / "gate").write_text("0")
    sweep = start(tmp_path, *add_plugin(tmp_path), "seeds=[0,1,2]", "hydra/launcher=submitit_slurm")
    wait_until(lambda: len(trainings(tmp_path)) == 2)  # the third waits for a core
    sweep.terminate()
    assert "Traceback" not in sweep.communicate()[0]
    wait_until(lambda: not output_of("squeue", "-h"), 60)
    assert "JobState=CANCELLED" in slurm.read_text()
    assert not list(tmp_path.glob("outputs/**/.*.partial*"))


def test_a_preempted_seed_is_requeued(tmp_path, slurm):
    (tmp_path / "gate").write_text("0")
    sweep = start(tmp_path, *add_plugin(tmp_path), "seeds=[0]", "hydra/launcher=slurm")
    wait_until(lambda: trainings(tmp_path))
    job = output_of("squeue", "-h", "-o", "%i")
    subprocess.run(["scancel", "--signal=USR2", job], check=True)
    wait_until(lambda: len(trainings(tmp_path)) == 2 or sweep.poll() is not None)
    assert output_of("squeue", "-h", "-o", "%i") == job
    (tmp_path / "gate").unlink()
    output = sweep.communicate()[0]
    assert sweep.returncode == 0, output


def test_the_command_runs_as_a_slurm_job(tmp_path, slurm):
    words = [*add_plugin(tmp_path), "seeds=[0]", "hydra/launcher=slurm"]
    command = shlex.join([sys.executable, "-m", "fairsweep", *words])
    job = ["sbatch", "--wait", "--mem-per-cpu=2G", "--output=log", f"--wrap={command}"]
    assert subprocess.run(job, cwd=tmp_path).returncode == 0, (tmp_path / "log").read_text()
    assert len(results(tmp_path / "outputs")) == 1


def test_searches_and_grids_run_on_slurm(cli, tmp_path, folder, slurm, postgres, monkeypatch):
    method = [*add_plugin(tmp_path), "seeds=[0,1]"]
    search = [*method, "search=thesis", "hydra.sweeper.n_trials=4"]
    assert cli(*search, "output_dir=local").returncode == 0

    with mlflow_server(folder / "mlflow", free_port()) as address:
        monkeypatch.setenv("FAIRSWEEP_TRACKING_URI", address)
        done = cli(*search, "hydra/launcher=submitit_slurm", f"hydra.sweeper.storage={postgres}")
        print(done.stdout, done.stderr)
        assert done.returncode == 0
        assert results(tmp_path / "outputs") == results(tmp_path / "local")
        assert [trial.state.name for trial in studies(postgres)[0].trials] == ["COMPLETE"] * 4
        jobs, sweeps = mlflow_runs(address)
        searched, seeds = len(results(tmp_path / "local")), len([*tmp_path.glob("local/seeds/*")])
        assert [run.info.status for run in jobs + sweeps] == ["FINISHED"] * (searched + 1)
        wait_until(lambda: slurm.read_text().count("JobState=COMPLETED") == seeds, 30)

        grid = cli("-m", *method, "fairness.trouble=kill,none", "hydra/launcher=slurm")
        print(grid.stdout, grid.stderr)
        assert grid.returncode == 1
        assert "1 of 2 jobs failed" in grid.stdout
        assert len(results(tmp_path / "outputs")) == searched + 1

    assert PASSWORD not in done.stdout + done.stderr
    assert not files_holding(tmp_path, PASSWORD) + files_holding(folder / "mlflow", PASSWORD)
    assert not list(tmp_path.glob("outputs/*.db"))
