import multiprocessing
import os
from contextlib import ExitStack

import pandas as pd

from fairsweep.export import write
from fairsweep.files import atomic
from fairsweep.results.workspace import Workspace


def hidden(folder):
    return sorted(folder.rglob(".*.partial*"))


def kill_while_writing(*paths):
    def writer():
        with ExitStack() as writing:
            for path in paths:
                scratch = writing.enter_context(atomic(path))
                scratch.write_text("half") if path.suffix else (scratch / "a").mkdir(parents=True)
            os._exit(1)

    process = multiprocessing.get_context("fork").Process(target=writer)
    process.start()
    process.join()


def age(folder):
    for path in hidden(folder):
        os.utime(path, (0, 0))


def test_what_killed_writers_left_goes_and_what_is_being_written_stays(tmp_path):
    workspace = Workspace(tmp_path)
    names = ["mlflow.db", "jobs/a/result.json", "jobs/a/models", "cache/b/c.npz", "seeds/dead"]
    names += ["cache/trained/dead"]
    kill_while_writing(*(tmp_path / name for name in names))
    assert len(hidden(tmp_path)) == 6
    workspace.tidy()
    assert len(hidden(tmp_path)) == 4  # only of a seed is it known at once

    with (
        workspace.lock("slow"),
        atomic(workspace.seeds / "slow") as seed,
        atomic(workspace.cache / "trained" / "slow") as model,
    ):
        seed.mkdir()
        model.mkdir()
        age(tmp_path)
        with atomic(workspace.jobs / "a" / "curves.parquet") as curves:
            curves.touch()
            workspace.tidy()
            assert hidden(tmp_path) == [model, curves, seed]


def test_an_export_clears_up_after_a_killed_one_and_spares_other_files(tmp_path):
    kill_while_writing(tmp_path / "scores.csv")
    (mine := tmp_path / ".notes.partial.txt").touch()
    age(tmp_path)
    write(pd.DataFrame({"node": [1]}), tmp_path / "scores.csv")
    assert hidden(tmp_path) == [mine]
